//! Several runners at once, and a crowded machine.

use super::{both_ways, protocols, through, with_mount};
use crate::support::{Project, Ran, eventually, target, with};
use serde_json::json;
use std::collections::HashSet;

const ONE_CORE: &str = r#"exec taskset -c "$(taskset -pc $$ | sed 's/.*: //; s/[-,].*//')""#;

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

/// On one core, so that it is a crowd whatever the machine.
#[test]
fn clients_that_all_want_the_cpu_at_once_do_not_time_out() {
    let changes = json!({"protocols": protocols(16), "timeout": 1});
    let crowd = target("a", "mark:s await:s:16 serve", "mark:up await:up:16 burn:100 call");
    both_ways(&[with(crowd, changes)], |trial| {
        trial.expect(through(ONE_CORE, &trial.parallel(16)), 0, "other cases may have held it up");
    });
}

#[test]
fn the_load_is_known_where_proc_loadavg_is_a_dummy() {
    let crowd = target("a", "mark:s burn:50 serve", "call");
    both_ways(&[with(crowd, json!({"protocols": protocols(30)}))], |trial| {
        trial.project.write("dummy", "0.00 0.00 0.00 0/0 0\n");
        let pinned = through(ONE_CORE, &trial.command());
        let Some(mut command) = with_mount("--bind dummy /proc/loadavg", &pinned) else { return };
        let mut runner = command.spawn().unwrap();
        let mut most = 0;
        eventually("the run ends", || {
            most = most.max(trial.project.processes().len());
            runner.try_wait().unwrap().is_some()
        });
        trial.conclude(runner, 0, "");
        assert!(most < 20, "{most} processes ran at once");
    });
}
