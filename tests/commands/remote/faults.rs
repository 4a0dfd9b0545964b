//! Agents that cannot be reached or are lost, and runners that are.

use super::{Places, both_ways, only};
use crate::support::{ACTOR, Project, RUNNER, eventually, signal, target, with};
use serde_json::json;
use std::os::unix::process::CommandExt;
use std::process::Child;

fn never_greets(command: &str, words: &str) {
    both_ways(&[target("a", "serve", "call")], &[], |places| {
        let ran = places.wait_for(places.command(command, &["--client=a,b@x"]).spawn().unwrap());
        places.expect(&ran, &[("a-a", ""), ("agent@x-agent@x", words)]);
        assert!(!(ran.stdout + &ran.stderr).contains('\u{1b}'));
    });
}

#[test]
fn an_agent_that_does_not_greet_fails_the_run_and_the_other_cases_go_on() {
    let banner = format!(r#"sh -c 'printf "Welcome\033[2J\n"; exec "$0" agent' '{RUNNER}'"#);
    never_greets(&banner, r#"it printed "Welcome\u{1b}[2J" in place of a greeting"#);
    never_greets("no-such-program", "cannot run no-such-program");
    never_greets(
        r#"sh -c 'printf "Denied\033[2J\n" >&2; exit 255'"#,
        "(exit status 255) without a greeting: Denied",
    );
    never_greets("echo thrift-cross agent 99", "it speaks version 99");
    never_greets(&format!("'{RUNNER}' agent --config nowhere"), "nowhere: cannot read it");
    never_greets(&format!(r#"sh -c 'exec "$0" agent </dev/null' '{RUNNER}'"#), "docker run -i");
    never_greets("ssh 'unclosed", "a quote that is not closed");
}

#[test]
fn list_does_not_pass_off_a_part_for_the_whole() {
    both_ways(&[target("a", "serve", "call")], &[], |places| {
        let ran = places.here.run(&["list", "--remote=x=false"]);
        assert!(
            ran.code == Some(1) && ran.stdout.is_empty() && ran.stderr.contains("agent x"),
            "{ran:?}"
        );
        for words in [&["list-cases"][..], &["run", "--test-filter=a-a_*"]] {
            let ran = places.here.run(&[&["suite"], words, &["--remote=x=false"]].concat());
            assert_eq!(ran.code, Some(1), "{ran:?}");
        }
    });
}

#[test]
fn a_command_that_has_not_greeted_ends_with_the_runner() {
    both_ways(&[target("a", "serve", "call")], &[], |places| {
        let wrapper = format!("'{}' hide:hang run:mark:started+hang", ACTOR.display());
        for (earlier, number) in [libc::SIGINT, libc::SIGKILL].into_iter().enumerate() {
            let mut runner = places.command(&wrapper, &[]).process_group(0).spawn().unwrap();
            eventually("its child starts", || places.here.marks("started") > earlier);
            // Ctrl-C reaches the whole group.
            let is_ctrl_c = number == libc::SIGINT;
            signal(if is_ctrl_c { runner.id().wrapping_neg() } else { runner.id() }, number);
            runner.wait().unwrap();
            eventually("all of it ends", || places.here.processes().is_empty());
        }
    });
}

#[test]
fn what_a_command_has_started_beside_its_agent_ends_with_the_run() {
    both_ways(&[target("a", "serve", "call")], &[target("b", "serve", "call")], |places| {
        let wrapper =
            format!(r#"sh -c 'sleep 1000 <&- >&- 2>&- & exec "$@"' sh {}"#, places.agent());
        let ran = places.command(&wrapper, &[]).output().unwrap();
        assert_eq!((ran.status.code(), places.here.processes()), (Some(0), vec![]), "{ran:?}");
    });
}

#[test]
fn a_target_that_is_named_like_a_silent_agent_is_none() {
    let values = json!({"protocols": ["greeting"], "transports": ["link"]});
    let project = Project::new([with(target("agent@x", "serve", "call"), values)]);
    assert_eq!(project.run(&["suite", "list-cases"]).code, Some(0));
    assert_eq!(project.run(&["run"]).code, Some(0));
    assert_eq!(project.run(&["run", "--rerun-failed"]).code, Some(0));
}

#[test]
fn no_rerun_makes_up_for_an_agent_that_did_not_greet() {
    both_ways(&[target("a", "serve", "call")], &[target("b", "serve", "call")], |places| {
        places.wait_for(places.command("false", &[]).spawn().unwrap());
        assert_eq!(places.here.json("results.json")["details"][1]["silent_agent"], true);
        let ran = places.here.run(&["run", "--rerun-failed"]);
        assert!(ran.code == Some(1) && ran.stderr.contains("no verdict"), "{ran:?}");
    });
}

/// Both of the agent's cases are known failures, and are under way until `go` is marked. `test`
/// is also given the agent's process.
fn under_way(test: impl Fn(&Places, Child, u32) + Sync) {
    let there = target("b", "hide:hang trap:0 serve", "hide:hang mark:up hang");
    let here = with(target("a", "serve", "mark:up await:go:1 call"), json!({"timeout": 100}));
    both_ways(&[here], &[there], |places| {
        let known = ["a-b@x_binary_buffered-ip", "b@x-a_binary_buffered-ip"];
        places.here.write("known_failures_Linux.json", json!(known).to_string());
        let agent = format!(r#"sh -c 'echo $$ >agent; exec "$@"' sh {}"#, places.agent());
        let parallel = if places.interface == ["run"] { "--jobs=3" } else { "--parallel=3" };
        let runner = places.command(&agent, &[parallel]).process_group(0).spawn().unwrap();
        eventually("all cases are under way", || {
            places.here.marks("up") + places.there.marks("up") == 3
        });
        test(places, runner, places.here.read("agent").trim().parse().unwrap());
    });
}

#[test]
fn the_cases_of_a_lost_agent_are_not_excused() {
    under_way(|places, runner, agent| {
        signal(agent, libc::SIGKILL);
        places.here.write("go", "\n");
        let ran = places.wait_for(runner);
        let words = "agent x was lost: the link was closed";
        places.expect(&ran, &[("a-a", ""), ("a-b@x", words), ("b@x-a", words)]);
    });
}

#[test]
fn the_agent_ends_its_programs_when_the_runner_is_killed() {
    under_way(|places, runner, _| {
        signal(runner.id(), libc::SIGKILL);
        places.wait_for(runner);
    });
}

#[test]
fn ctrl_c_stops_an_agents_server_in_good_order() {
    under_way(|places, runner, _| {
        signal(runner.id().wrapping_neg(), libc::SIGINT);
        assert_ne!(places.wait_for(runner).code, Some(0));
        assert!(places.messages().is_empty());
        assert!(
            places.here.read("log/b@x-a_binary_buffered-ip_server.log").contains("Return code: 0")
        );
    });
}

#[test]
fn a_failure_while_the_agent_was_out_of_touch_is_tried_again() {
    let pair = with(target("a", "serve", "mark:up await:go:1 call"), json!({"timeout": 2}));
    both_ways(&[only("client", pair.clone())], &[only("server", pair)], |places| {
        let agent = format!(r#"sh -c 'echo $$ >agent; exec "$@"' sh {}"#, places.agent());
        let runner = places.command(&agent, &[]).spawn().unwrap();
        eventually("the client starts", || places.here.marks("up") == 1);
        let agent = places.here.read("agent").trim().parse().unwrap();
        signal(agent, libc::SIGSTOP);
        places.here.write("go", "\n");
        std::thread::sleep(std::time::Duration::from_secs(4));
        signal(agent, libc::SIGCONT);
        places.expect(&places.wait_for(runner), &[("a@x-a", "")]);
    });
}
