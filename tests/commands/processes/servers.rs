//! Servers that start or end badly.

use super::{both_ways, expect, protocols};
use crate::support::{Project, eventually, not_tested, target, with};
use serde_json::json;
use std::net::TcpListener;

#[test]
fn a_server_may_listen_late_and_long_after_it_binds() {
    let changes = json!({"delay": 15, "sockets": ["ip", "domain", "abstract"]});
    both_ways(&[with(target("a", "bind sleep:7000 serve", "mark:runs call"), changes)], |trial| {
        trial.expect(trial.parallel(3), 0, "");
        assert_eq!(trial.project.marks("runs"), 2 * 3);
    });
}

#[test]
fn a_server_that_never_listens_fails_at_its_delay() {
    let never = with(target("a", "bind hang", "call"), json!({"delay": 0.3}));
    expect(never, 64, "server did not listen within 0.3 s");
}

#[test]
fn a_server_that_exits_first_fails_without_the_wait() {
    let gone = with(target("a", "exit:0", "call"), json!({"delay": 100_000}));
    expect(gone, 64, "server exited 0 before it listened");
}

/// The actor exits at a connection that sends nothing, and sets no `SO_REUSEADDR`.
#[test]
fn a_delicate_server_passes_again_and_again() {
    let changes = json!({"protocols": protocols(20), "sockets": ["ip", "domain", "abstract"]});
    both_ways(&[with(target("a", "mark:starts serve", "call"), changes)], |trial| {
        trial.expect(trial.command(), 0, "");
        assert_eq!(trial.project.marks("starts"), 60);
    });
}

#[test]
fn a_server_behind_a_wrapper_is_recognised() {
    for wrapper in ["run:serve", "run:daemon:serve hang", "run:hide:serve hang"] {
        expect(target("a", wrapper, "call"), 0, "");
    }
}

#[test]
fn a_server_on_another_address_is_pointed_out() {
    expect(target("a", "bind:127.0.0.2 serve", "call"), 64, "server listened only on 127.0.0.2:");
    if TcpListener::bind("[::1]:0").is_ok() {
        expect(target("a", "bind:::1 serve", "call"), 64, "server listened only on [::1]:");
    } else {
        not_tested("a server on ::1, since this machine has no IPv6");
    }
}

#[test]
fn a_case_of_a_unix_socket_passes_only_over_that_socket() {
    let on_unix = |server, client, delay: f64| {
        let changes = json!({"sockets": ["domain", "abstract"], "delay": delay});
        with(target("a", server, client), changes)
    };
    for server in ["tcp serve", "spawn:tcp+serve sleep:100 serve"] {
        both_ways(&[on_unix(server, "tcp call", 1.0)], |trial| {
            trial.command().output().unwrap();
            let results = trial.project.json("results.json");
            let reason = results["skipped"][1]["reason"].as_str().unwrap();
            assert!(trial.codes().is_empty() && reason.starts_with("no Unix socket was tested"));
        });
    }
    expect(on_unix("tcp serve", "exit:4", 0.5), 4, "containers; server listened on TCP port");
    expect(on_unix("tcp bind hang", "tcp call", 0.5), 64, "did not listen within");
    let late = "spawn:tcp+serve await:dialling:1 listen mark:open serve";
    let late =
        with(on_unix(late, "mark:dialling await:open:1 call", 0.5), json!({"sockets": ["domain"]}));
    expect(late, 64, "did not listen within");
    both_ways(&[on_unix("spawn:tcp+serve sleep:300 serve", "mark:runs call", 15.0)], |trial| {
        trial.expect(trial.command(), 0, "");
        assert_eq!(trial.project.marks("runs"), 2 * 3, "with its port, without, and checked");
    });
}

#[test]
fn a_client_that_comes_before_a_further_socket_has_an_attempt_of_its_own() {
    if TcpListener::bind("[::1]:0").is_err() {
        return not_tested("a further socket, since this machine has no IPv6");
    }
    let server = "bind:::1 listen await:n:1 bind:127.0.0.1 listen mark:open serve";
    both_ways(&[target("a", server, "mark:n await:open:1 first:1:tries:raise:11 call")], |trial| {
        trial.expect(trial.command(), 0, "the server has opened a further socket");
        let details = &trial.project.json("results.json")["details"][0];
        assert_eq!((&details["attempts"][0]["code"], &details["reruns"]), (&json!(-11), &json!(1)));
    });
}

#[test]
fn no_known_failure_excuses_a_script_whose_program_is_missing() {
    let script = json!({"server": {"command": ["sh", "-c", "./not-built"]}});
    let project = Project::new([with(target("a", "", "call"), script)]);
    project.write("known_failures_Linux.json", r#"["a-a_binary_buffered-ip"]"#);
    let ran = project.run(&["run"]);
    assert!(ran.code == Some(1) && ran.stdout.contains("server exited 127"), "{ran:#?}");
}

#[test]
fn a_taken_port_is_changed_up_to_three_times() {
    for (refusals, code) in [(3, 0), (4, 64)] {
        let server =
            format!(r"first:{refusals}:n:run:err:Address\x20already\x20in\x20use+exit:1 serve");
        both_ways(&[target("a", &server, "call")], |trial| {
            trial.expect(trial.command(), code, "another port");
            assert_eq!(trial.project.marks("n"), 4);
        });
    }
}

#[test]
fn no_client_is_sent_to_a_stranger_on_the_server_s_port() {
    both_ways(&[target("a", "note:flags await:go:1 serve", "mark:runs call")], |trial| {
        let runner = trial.command().spawn().unwrap();
        eventually("the server starts", || trial.project.marks("flags") == 1);
        let flags = trial.project.read("flags");
        let port: u16 = flags.trim().rsplit_once("--port=").unwrap().1.parse().unwrap();
        let stranger = TcpListener::bind(("127.0.0.1", port)).unwrap();
        std::thread::sleep(std::time::Duration::from_millis(200));
        trial.project.write("go", "\n");
        trial.conclude(runner, 0, "another port");
        stranger.set_nonblocking(true).unwrap();
        assert!(stranger.accept().is_err());
        assert_eq!(trial.project.marks("runs"), 1 + 1);
    });
}

#[test]
fn a_server_that_dies_spoils_a_pass() {
    let early = "before it was told to stop";
    expect(target("a", "accept mark:done raise:11", "call await:done:1"), 64, early);
    expect(target("a", "accept sleep:20 exit:0", "call"), 64, early);
    expect(target("a", "accept run:sleep:20 exit:0", "call"), 64, early);
    expect(target("a", "accept alarm:30 hang", "call"), 64, "by signal 14 (SIGALRM) before it");
    expect(target("a", "trap:3 serve", "call"), 64, "server exited 3 when told to stop");
}

#[test]
fn a_server_that_will_not_stop_is_killed() {
    let both = [target("a", "ignore serve", "call"), target("b", "accept raise:19", "call")];
    both_ways(&both, |trial| {
        trial.expect(trial.parallel(4), 64, "did not end within 2 s");
    });
}

#[test]
fn the_stop_signal_is_the_one_that_was_asked_for() {
    for server in ["serve", "trap:130 serve"] {
        expect(with(target("a", server, "call"), json!({"stop_signal": 2})), 0, "");
    }
    expect(target("a", "trap:130 serve", "call"), 64, "exited 130 when told to stop");
}

#[test]
fn a_leased_port_is_free_however_many_programs_are_being_started() {
    let many = with(target("a", "serve", "call"), json!({"protocols": super::protocols(1000)}));
    let project = crate::support::Project::new([many]);
    assert_eq!(project.run(&["run", "-j", "16"]).code, Some(0));
    assert!(!project.read("results.json").contains("port_taken"));
}
