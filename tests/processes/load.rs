//! Several runners at once, and a crowded machine.

use crate::support::{Project, Ran, target, with};
use crate::{both_ways, protocols};
use serde_json::json;
use std::collections::HashSet;

#[test]
fn runners_side_by_side_share_no_port_or_socket() {
    const RUNNERS: usize = 4;
    const CASES: usize = 12;
    let meeting = Project::empty();
    let flags = meeting.path().join("flags").display().to_string();
    let projects: Vec<_> = (0..RUNNERS)
        .map(|id| {
            // No client dials before every server of every runner holds its address.
            let client = format!("await:{flags}:{} call", RUNNERS * CASES);
            let changes = json!({
                "env": {"ID": id.to_string()},
                "protocols": protocols(CASES / 3),
                "sockets": ["ip", "domain", "abstract"],
            });
            Project::new([with(target("a", &format!("note:{flags} serve"), &client), changes)])
        })
        .collect();
    let start = |project: &Project| project.command(&["run", "-j", &CASES.to_string()]).spawn();
    for runner in projects.iter().map(start).collect::<Vec<_>>() {
        let ran = Ran::from(runner.unwrap().wait_with_output().unwrap());
        assert_eq!(ran.code, Some(0), "{ran:#?}");
    }
    let flags = meeting.read("flags");
    let ports: HashSet<_> =
        flags.split_whitespace().filter(|flag| flag.starts_with("--port")).collect();
    assert_eq!(ports.len(), RUNNERS * CASES);
}

#[test]
fn clients_that_all_want_the_cpu_at_once_do_not_time_out() {
    let cases = 12 * std::thread::available_parallelism().map_or(1, |cores| cores.get().min(4));
    let client = format!("mark:up await:up:{cases} burn:100 call");
    let changes = json!({"protocols": protocols(cases), "timeout": 1});
    both_ways(
        &[with(target("a", &format!("mark:s await:s:{cases} serve"), &client), changes)],
        |trial| {
            trial.expect(trial.parallel(cases), 0, "");
        },
    );
}
