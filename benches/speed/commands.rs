//! Everything else that a user calls, on small and large inputs.

use crate::Args;
use crate::measure::{self, Cost};
use crate::support::{Project, side, target, with};
use serde_json::{Value, json};
use std::process::Command;

fn show(label: &str, cost: &Cost) {
    let cpu = (cost.own_cpu + cost.children_cpu) * 1000.0;
    let peak = cost.peak_mb().map(|peak| format!("{peak:>7.1} MB")).unwrap_or_default();
    println!("{label:<52}{:>10.1} ms{cpu:>8.0} ms of CPU{peak}", cost.wall * 1000.0);
}

pub fn time_command(args: &Args, label: &str, code: i32, command: &mut Command) {
    let cost = args.median(|| measure::cost(command));
    assert_eq!(cost.code, Some(code), "{command:?}");
    show(label, &cost);
}

fn time_line(args: &Args, project: &Project, code: i32, line: &str) {
    time_command(args, line, code, &mut project.command(&line.split(' ').collect::<Vec<_>>()));
}

/// Ten languages, of which one has a client that always fails: a hundred cases for each protocol.
pub fn languages(protocols: usize) -> Project {
    let protocols: Vec<_> = (0..protocols).map(|number| format!("protocol{number}")).collect();
    Project::new((0..10).map(|number| {
        let client = if number == 3 { "call out:mismatch exit:2" } else { "call" };
        with(target(&format!("language{number}"), "serve", client), json!({"protocols": protocols}))
    }))
}

fn time_matrix(args: &Args, cases: usize) {
    println!("{cases} cases:");
    let project = languages(cases / 100);
    for line in ["list", "list --format json", "list --pairwise", "suite list-cases"] {
        time_line(args, &project, 0, line);
    }
    let whole = measure::cost(&mut project.command(&["run", "--junit", "junit.xml"]));
    show("run --junit junit.xml (once)", &whole);
    println!("    the runner's CPU: {:.2} ms a case", whole.own_cpu * 1000.0 / cases as f64);
    if cases <= 10_000 {
        for shard in ["1", "2"] {
            project.run(&["run", "--shard", &format!("{shard}/2"), "--output-dir", shard]);
        }
        time_line(args, &project, 1, "merge 1 2 --output-dir merged --junit junit.xml");
    }
    time_line(args, &project, 0, "run -U overwrite");

    let names = project.run(&["list"]).stdout;
    project.write("known_failures_Linux.json", Value::from_iter(names.lines()).to_string());
    time_command(args, "suite run, every case skipped", 0, &mut project.command(&["suite", "run"]));
}

/// `name` with a `*` in place of each letter that `is_left_out`.
fn with_stars(name: &str, mut is_left_out: impl FnMut(usize) -> bool) -> String {
    name.chars()
        .enumerate()
        .map(|(at, letter)| if is_left_out(at) { '*' } else { letter })
        .collect()
}

fn one_gap(name: &str) -> String {
    let start = fastrand::usize(..name.len());
    with_stars(name, |at| (start..start + 8).contains(&at))
}

fn many_gaps(name: &str) -> String {
    with_stars(name, |_| fastrand::bool())
}

/// Every name matches all of it but its end, which makes it the slowest to rule out.
fn near_miss(name: &str) -> String {
    with_stars(name, |at| name.as_bytes()[at].is_ascii_digit() || fastrand::bool()) + "*l*"
}

pub fn time_patterns(args: &Args) {
    let project = languages(100);
    project.run(&["run", "--no-diagnosis"]);
    let names = project.run(&["list"]).stdout;
    let shapes = [one_gap, many_gaps, near_miss];
    fastrand::seed(1);
    for (label, shape) in ["one gap", "many gaps", "near misses"].into_iter().zip(shapes) {
        println!("{label}:");
        let patterns = Value::from_iter(names.lines().map(shape));
        project.write("known_failures_Linux.json", patterns.to_string());
        for line in ["list", "run -P overwrite", "run -P shortest"] {
            time_line(args, &project, 0, line);
        }
    }
}

fn time_floods(args: &Args) {
    println!("1 GB of output:");
    // After the call, or the check that a client can fail would print it all again.
    let one = Project::new([target("a", "serve", "call flood:1000000000")]);
    let protocols: Vec<_> = (0..100).map(|number| number.to_string()).collect();
    let changes = json!({"protocols": protocols, "client": side("call flood:10000000")});
    let many = Project::new([with(target("a", "serve", ""), changes)]);
    let lines = Project::new([target("a", "serve", "call chatter:10000000")]);
    for (project, source) in [(one, "one case"), (many, "100 cases"), (lines, "a write a line")] {
        for line in [&["run"][..], &["suite", "run"]] {
            let label = format!("{}, from {source}", line.join(" "));
            time_command(args, &label, 0, &mut project.command(line));
        }
    }
}

fn time_upstream(args: &Args) {
    let Some((folder, project)) = args.test_folder().zip(args.in_checkout()) else { return };
    println!("Apache Thrift's matrix:");
    time_command(args, "test.py --dry-run", 0, args.test_py(&folder).arg("--dry-run"));
    for line in ["list", "run --dry-run", "list --format json", "suite list-cases"] {
        time_line(args, &project, 0, line);
    }
    for name in ["ref", "cpp", "rs"] {
        let regex = format!("^{name}-{name}_binary_buffered-ip$");
        let mut pair =
            project.command(&["run", "--with-reference", "--output-dir", "out", "-R", &regex]);
        time_command(args, &format!("run, one {name} pair"), 0, &mut pair);
    }
}

pub fn time(args: &Args) {
    time_upstream(args);
    for cases in [100, 10_000, 100_000] {
        time_matrix(args, cases);
    }
    time_floods(args);
}
