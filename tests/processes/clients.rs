//! Clients that end badly, and programs that cannot be started.

use crate::support::{target, with};
use crate::{Interface, both_ways, expect, make_executable};
use serde_json::json;
use std::process::Stdio;

#[test]
fn what_a_client_prints_does_not_run_it_again() {
    let client = r"mark:runs err:No\x20such\x20file\x20or\x20directory call";
    both_ways(&[target("a", "serve", client)], |trial| {
        trial.expect(trial.command(), 0, "No such file or directory");
        assert_eq!(trial.project.marks("runs"), 1);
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
