//! Nothing outlives its case, or the runner.

use super::{Interface, Trial, both_ways, expect, protocols};
use crate::support::{ACTOR, RUNNER, Ran, eventually, side, signal, target, with};
use serde_json::{Value, json};
use std::fs;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Child;

#[test]
fn a_child_that_is_left_behind_is_ended_and_reported() {
    for how in ["spawn", "daemon", "hide"] {
        let leave = format!("{how}:ignore+mark:up+hang await:up:1");
        expect(target("a", "serve", &format!("{leave} call")), 0, "left behind: actor");
        expect(target("a", &format!("{leave} serve"), "call"), 0, "left behind: actor");
    }
}

#[test]
fn the_end_of_one_case_spares_the_helpers_of_another() {
    let mut slow = target("slow", "run:hide:serve hang", "mark:up await:quick:8 sleep:200 call");
    slow["protocols"] = json!(["slow"]);
    let quick = target("quick", "serve", "await:up:1 call mark:quick");
    both_ways(&[slow, with(quick, json!({"protocols": protocols(8)}))], |trial| {
        trial.expect(trial.parallel(3), 0, "");
    });
}

/// Three cases on socket files, whose clients hang and whose programs hide in every way.
fn busy(server_first: &str) -> [Value; 1] {
    let hide = "daemon:ignore+mark:up+hang hide:ignore+mark:up+hang";
    let server = format!("{server_first} note:flags {hide} run:ignore+serve");
    let client = format!("ignore {hide} call mark:up hang");
    [with(target("a", &server, &client), json!({"protocols": protocols(3), "sockets": ["domain"]}))]
}

impl Trial {
    fn start_busy(&self) -> Child {
        let runner = self.parallel(2).process_group(0).spawn().unwrap();
        eventually("two cases are under way", || self.project.marks("up") == 10);
        assert_eq!(self.socket_files(), 2);
        runner
    }

    fn socket_files(&self) -> usize {
        let flags = self.project.read("flags");
        let paths =
            flags.split_whitespace().filter_map(|flag| flag.strip_prefix("--domain-socket="));
        paths.filter(|path| Path::new(path).exists()).count()
    }

    fn assert_interrupted(&self, runner: Child) -> Ran {
        let ran = Ran::from(runner.wait_with_output().unwrap());
        assert_eq!((self.project.processes(), self.socket_files()), (vec![], 0), "{ran:#?}");
        assert!(!matches!(ran.code, Some(0) | None), "{ran:#?}");
        let results = self.project.json("results.json");
        assert_eq!((&results["partial"], &results["results"]), (&json!(true), &json!([])));
        ran
    }
}

#[test]
fn a_signal_stops_the_run_in_good_order() {
    for number in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        both_ways(&busy("trap:0"), |trial| {
            let runner = trial.start_busy();
            signal(runner.id(), number);
            let ran = trial.assert_interrupted(runner);
            let log = trial.project.read("log/a-a_p0_buffered-domain_server.log");
            assert!(log.contains("Return code: 0"), "the server had no chance to stop: {log}");
            if trial.interface == Interface::Run {
                assert_eq!(ran.code, Some(128 + number));
            }
        });
    }
}

#[test]
fn a_second_interrupt_does_not_wait_for_the_grace() {
    both_ways(&busy("ignore"), |trial| {
        let runner = trial.start_busy();
        let before = trial.project.processes().len();
        signal(runner.id(), libc::SIGINT);
        eventually("the clients are ended", || trial.project.processes().len() < before);
        signal(runner.id(), libc::SIGINT);
        trial.assert_interrupted(runner);
        let log = trial.project.read("log/a-a_p0_buffered-domain_server.log");
        assert!(!log.contains("did not end within"), "{log}");
    });
}

#[test]
fn nothing_survives_a_killed_runner() {
    for whole_group in [false, true] {
        both_ways(&busy("ignore"), |trial| {
            let mut runner = trial.start_busy();
            let target = if whole_group { runner.id().wrapping_neg() } else { runner.id() };
            signal(target, libc::SIGKILL);
            runner.wait().unwrap();
            eventually("all is gone", || {
                trial.project.processes().is_empty() && trial.socket_files() == 0
            });
        });
    }
}

#[test]
fn an_orphan_that_has_only_one_of_the_marks_does_not_survive_a_killed_runner() {
    let without_limit = json!({"command": ["prlimit", "--locks=100", &*ACTOR, "run:daemon:hang", "mark:up", "hang"]});
    for client in [side("run:hide:hang mark:up hang"), without_limit] {
        both_ways(&[with(target("a", "serve", ""), json!({"client": client}))], |trial| {
            let mut runner = trial.command().spawn().unwrap();
            eventually("the orphan has lost its parent", || trial.project.marks("up") == 1);
            signal(runner.id(), libc::SIGKILL);
            runner.wait().unwrap();
            eventually("all is gone", || trial.project.processes().is_empty());
        });
    }
}

#[test]
fn nothing_survives_when_every_process_that_looks_like_the_runner_is_killed() {
    both_ways(&busy("ignore"), |trial| {
        let mut runner = trial.start_busy();
        let mut tree = vec![runner.id()];
        let mut alike = Vec::new();
        while let Some(pid) = tree.pop() {
            let read =
                |file: &str| fs::read_to_string(format!("/proc/{pid}/{file}")).unwrap_or_default();
            tree.extend(
                read(&format!("task/{pid}/children")).split(' ').flat_map(str::parse::<u32>),
            );
            let is_actor = read("comm") == "actor\n";
            let same_file =
                fs::read_link(format!("/proc/{pid}/exe")).is_ok_and(|exe| exe == *RUNNER);
            alike.extend(
                (!is_actor && (same_file || read("cmdline").contains("thrift-cross")))
                    .then_some(pid),
            );
        }
        alike.iter().rev().for_each(|&pid| signal(pid, libc::SIGKILL));
        runner.wait().unwrap();
        eventually("all is gone", || trial.project.processes().is_empty());
    });
}
