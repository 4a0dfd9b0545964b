//! Clients that end badly, and programs that cannot be started.

use super::{Interface, both_ways, expect, make_executable, protocols};
use crate::support::{ACTOR, eventually, target, with};
use serde_json::json;
use std::process::Stdio;

#[test]
fn what_a_client_prints_does_not_run_it_again() {
    let client = r"mark:runs err:No\x20such\x20file\x20or\x20directory call";
    both_ways(&[target("a", "serve", client)], |trial| {
        trial.expect(trial.command(), 0, "No such file or directory");
        assert_eq!(trial.project.marks("runs"), 2, "for its case, and to see that it can fail");
    });
}

#[test]
fn a_client_that_cannot_fail_passes_no_case() {
    let changes = |command: &serde_json::Value| json!({"client": {"command": command}, "protocols": protocols(3)});
    let wrapper = json!(["sh", "-c", r#""$@"; exit 0"#, "sh", &*ACTOR, "call"]);
    for command in [json!(["true"]), wrapper] {
        for socket in ["ip", "domain", "abstract"] {
            let target = with(target("a", "serve", ""), changes(&command));
            expect(with(target, json!({"sockets": [socket]})), 64, "passes with no working server");
        }
    }
}

#[test]
fn a_client_is_checked_with_its_first_values_in_a_run_of_many_batches_and_the_log_says_so() {
    let many = with(target("a", "serve", "mark:runs call"), json!({"protocols": protocols(60)}));
    both_ways(&[many], |trial| {
        trial.expect(trial.command(), 0, "also started against a listener that hangs up");
        assert_eq!(trial.project.marks("runs"), 60 + 30);
    });
}

#[test]
fn a_program_that_is_still_being_written_is_waited_for() {
    let client = json!({"client": {"command": ["fresh", "call"]}});
    both_ways(&[with(target("a", "listen mark:up serve", ""), client)], |trial| {
        let fresh = trial.project.path().join("fresh");
        std::fs::copy(&*ACTOR, &fresh).unwrap();
        let writer = std::fs::File::options().append(true).open(fresh).unwrap();
        let runner = trial.command().spawn().unwrap();
        eventually("the server listens", || trial.project.marks("up") == 1);
        std::thread::sleep(std::time::Duration::from_millis(200));
        drop(writer);
        trial.conclude(runner, 0, "");
    });
}

#[test]
fn a_killed_client_is_named_with_its_signal() {
    expect(target("a", "serve", "raise:11"), -11, "client was killed by signal 11 (SIGSEGV)");
}

#[test]
fn only_a_hang_is_called_a_time_out() {
    let hang = with(target("a", "serve", "ignore hang"), json!({"timeout": 0.3}));
    for (target, timed_out) in [(hang, true), (target("a", "serve", "exit:128"), false)] {
        both_ways(&[target], |trial| {
            let ran = trial.expect(trial.command(), 128, "");
            assert_eq!(ran.stdout.contains("timed out"), timed_out, "{ran:#?}");
            if trial.interface == Interface::Run {
                assert_eq!(ran.stdout.contains("failure(timeout)"), timed_out, "{ran:#?}");
            }
        });
    }
}

#[test]
fn standard_input_is_empty_whatever_the_runner_has() {
    both_ways(&[target("a", "stdin serve", "stdin call")], |trial| {
        let mut runner = trial.command().stdin(Stdio::piped()).spawn().unwrap();
        let _held_open = runner.stdin.take();
        trial.conclude(runner, 0, "");
    });
}

#[test]
fn a_program_that_cannot_be_executed_fails_and_says_why() {
    let client = with(target("a", "serve", ""), json!({"client": {"command": ["script"]}}));
    both_ways(&[client], |trial| {
        trial.project.write("script", "#!/bin/sh\n");
        trial.expect(trial.command(), 64, "script is not executable: it has no run bit");
        make_executable(&trial.project, "script", "#!/bin/sh\r\n");
        trial.expect(trial.command(), 64, "its interpreter or loader is missing");
        make_executable(&trial.project, "script", "exit 0\n");
        trial.expect(trial.command(), 64, "neither a program for this machine nor a #! script");
    });
}

#[test]
fn python_is_the_interpreter_that_the_variable_names() {
    let client = with(target("a", "serve", ""), json!({"client": {"command": ["python"]}}));
    both_ways(&[client], |trial| {
        make_executable(&trial.project, "chosen", "#!/bin/sh\nexit 5\n");
        let mut command = trial.command();
        command.env("PYTHON", "./chosen");
        trial.expect(command, 5, "base types, containers");
    });
}
