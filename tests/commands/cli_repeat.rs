//! Repeating cases, and watching their output.

use crate::cli_support::{HTTP_FAILS, assert_has, expect, project, set_known};
use crate::support::{Project, Ran, eventually, signal, target};
use std::io::{BufRead, BufReader};

fn client(steps: &str) -> Project {
    Project::new([target("a", "out:ready serve", steps)])
}

#[test]
fn repeat_ends_in_a_tally_and_keeps_the_logs_of_the_failures() {
    let project = client("call first:2:runs:exit:1");
    let ran = expect(&project, 1, "run --repeat 7 -j 1 --no-diagnosis");
    assert!(ran.stdout.ends_with("\n2 of 7 failed\n"), "{}", ran.stdout);
    let files = std::fs::read_dir(project.path().join("log")).unwrap().flatten();
    let logs = files.filter(|file| file.file_name().to_string_lossy().ends_with("_client.log"));
    assert_eq!((logs.count(), project.marks("runs")), (2, 7));
    assert_has(&project.read("log/a-a_binary_buffered-ip~2_client.log"), "client exited 1");
    assert_has(&expect(&project, 0, "run --repeat 2").stdout, "0 newly failing, 1 newly passing");
}

#[test]
fn repetitions_run_side_by_side() {
    let project = client("call mark:begun await:begun:3");
    assert!(expect(&project, 0, "run --repeat 3 -j 3").stdout.ends_with("\n0 of 3 failed\n"));
}

#[test]
fn of_several_cases_each_that_failed_has_its_own_tally() {
    let ran = expect(&project(HTTP_FAILS), 1, "run a-b_* --repeat 2");
    let end = "\n  a-b_binary_http-ip: 2 of 2 failed\n2 of 4 failed\n";
    assert!(ran.stdout.ends_with(end), "{}", ran.stdout);
}

#[test]
fn until_failure_stops_at_the_first_and_is_not_partial() {
    let project = client("call first:4:runs:exit:0 exit:1");
    let ran = expect(&project, 0, "run --until-failure --repeat 2 -j 1");
    assert!(ran.stdout.ends_with("\n0 of 2 failed\n"), "{}", ran.stdout);
    let ran = expect(&project, 1, "run --until-failure -j 1");
    assert!(ran.stdout.ends_with("\n1 of 3 failed\n"), "{}", ran.stdout);
    assert_eq!(project.json("results.json")["partial"], false);
    assert_eq!(project.processes(), [0; 0]);
}

#[test]
fn a_known_failure_stops_the_rounds_only_among_its_like() {
    let project = project(HTTP_FAILS);
    set_known(&project, &["*-b_*_http-*".into()]);
    for (cases, end) in [("a-b_*", "\n3 of 6 failed\n"), ("a-b_*_http-*", "\n1 of 1 failed\n")] {
        let ran = expect(&project, 0, &format!("run {cases} --until-failure --repeat 3 -j 1"));
        assert!(ran.stdout.ends_with(end), "{}", ran.stdout);
    }
}

#[test]
fn until_failure_ends_at_a_signal_or_if_nothing_runs() {
    let project = client("call mark:runs");
    let runner = project.command(&["run", "--until-failure"]).spawn().unwrap();
    eventually("some rounds", || project.marks("runs") > 3);
    signal(runner.id(), libc::SIGINT);
    assert_eq!(Ran::from(runner.wait_with_output().unwrap()).code, Some(130));
    assert_has(&expect(&project, 0, "run --until-failure -o").stdout, "0 of 0 failed");
}

#[test]
fn stream_shows_both_programs_while_they_run() {
    let project = client("call err:red\\x1b await:seen:1");
    let mut runner = project.command(&["run", "--stream"]).spawn().unwrap();
    let mut lines = BufReader::new(runner.stdout.take().unwrap()).lines().map(Result::unwrap);
    let first: Vec<_> = lines.by_ref().take(3).collect();
    assert_eq!(first, ["==> a-a_binary_buffered-ip", "[server] ready", "[client] red\\x1b"]);
    project.write("seen", "\n");
    assert_eq!(lines.last().unwrap(), "0 failed of 1 tests in total.");
    assert!(runner.wait().unwrap().success());
}

#[test]
fn until_failure_does_not_wait_for_a_case_that_is_skipped() {
    let unbuilt =
        crate::support::with(target("b", "", ""), serde_json::json!({"workdir": "absent"}));
    let project = Project::new([target("a", "serve", "exit:1"), unbuilt]);
    set_known(&project, &["a-a_*".into()]);
    expect(&project, 0, "run --until-failure --repeat 50 -j 1");
    let failures = project.json("results.json")["results"].as_array().unwrap().len();
    assert!((1..50).contains(&failures), "{failures}");
}
