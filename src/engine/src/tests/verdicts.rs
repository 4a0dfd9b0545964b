//! One pair's verdict, and the further attempts at it.

use super::{Bench, ms, target};
use crate::Ending::{Exited, Signalled};
use crate::fake::Script;
use crate::{Reason, RunOptions, Stream};
use serde_json::json;
use std::io::ErrorKind;
use std::net::{Ipv4Addr, Ipv6Addr};

fn server() -> Script {
    Script::listens(0)
}

fn client() -> Script {
    Script::exits(100, 0)
}

fn judge(server: Script, client: Script) -> String {
    Bench::pair([server], [client]).one().summary()
}

#[test]
fn a_pass_waits_only_for_the_programs_and_the_watch() {
    let bench = Bench::pair([server()], [client()]);
    assert_eq!(bench.one().summary(), "0: passed");
    assert_eq!(bench.now(), ms(2 + 100 + 50));
}

#[test]
fn groups_of_tests_are_named_only_for_a_status_that_is_made_of_their_bits() {
    assert_eq!(judge(server(), Script::exits(1, 10)), "10: client exited 10: structs, exceptions");
    for other in [1, 2, 111, 255] {
        assert_eq!(
            judge(server(), Script::exits(1, other)),
            format!("{other}: client exited {other}")
        );
    }
    let crash = Script::default().ends(1, Signalled(11));
    let killed = "-11: client was killed by signal 11 (SIGSEGV)";
    assert_eq!(judge(server(), crash.clone()), killed);
    assert!(judge(server().on_signal(0, Exited(3)), crash).starts_with(killed));
}

#[test]
fn only_running_out_of_time_is_a_time_out() {
    let bench = Bench::pair([server()], [Script::default()]);
    let hung = bench.one();
    assert_eq!(hung.summary(), "128: client timed out after 5 s");
    assert!(hung.verdict().timed_out());
    assert_eq!(bench.now(), ms(2 + 5000 + 50));

    let own = Bench::pair([server()], [Script::exits(1, 128)]).one();
    assert_eq!((own.verdict().code(), own.verdict().timed_out()), (128, false));
    assert_eq!(judge(server(), Script::exits(5000, 0)), "0: passed");
}

#[test]
fn a_server_has_until_its_delay_to_listen() {
    let slow = Bench::of(target("a", json!({"delay": 15})), [Script::listens(7000)], [client()]);
    assert_eq!(slow.one().summary(), "0: passed");
    assert_eq!(slow.starts_of("a-client"), 1);
    assert!(slow.now() <= ms(7000 + 25 + 150));

    let never = Bench::pair([Script::listens(5001)], [client()]);
    assert_eq!(never.one().summary(), "64: server did not listen within 5 s");
    assert_eq!((never.now(), never.starts_of("a-client")), (ms(5000), 0));
}

#[test]
fn a_server_that_exits_first_fails_at_once() {
    let bench = Bench::pair([Script::exits(30, 0)], [client()]);
    assert_eq!(bench.one().summary(), "64: server exited 0 before it listened");
    assert_eq!(bench.now(), ms(30));
}

#[test]
fn a_server_is_watched_for_50_ms_after_the_client() {
    let early = "64: server exited 0 before it was told to stop";
    assert_eq!(judge(server().ends(50, Exited(0)), client()), early);
    assert_eq!(judge(server().ends(152, Exited(0)), client()), early);
    assert_eq!(judge(server().ends(153, Exited(0)), client()), "0: passed");
    assert!(judge(server().ends(50, Exited(0)), Script::exits(100, 2)).starts_with("66: "));
}

#[test]
fn good_endings_follow_the_stop_signal() {
    let code = |ending| {
        let a = target("a", json!({"stop_signal": 2}));
        Bench::of(a, [server().on_signal(10, ending)], [client()]).one().verdict().code()
    };
    assert_eq!([Exited(0), Signalled(2), Exited(130)].map(code), [0; 3]);
    assert_eq!([Exited(3), Signalled(1), Exited(129), Signalled(6)].map(code), [64; 4]);
}

#[test]
fn a_server_that_does_not_stop_is_killed_after_the_grace() {
    assert_eq!(judge(server().on_signal(2000, Exited(0)), client()), "0: passed");
    let bench = Bench::pair([server().on_signal(60_000, Exited(0))], [client()]);
    let killed = "64: server did not end within 2 s of signal 1 (SIGHUP), and was killed";
    assert_eq!(bench.one().summary(), killed);
    assert_eq!(bench.now(), ms(152 + 2000));
}

#[test]
fn a_taken_port_is_changed_three_times() {
    let taken = |words| Script::exits(5, 1).prints(1, Stream::Stderr, words);
    let split = taken("bind: Address al").prints(2, Stream::Stderr, "ready in use");
    let bench =
        Bench::pair([split, taken("Could not bind"), taken("EADDRINUSE"), server()], [client()]);
    let outcome = bench.one();
    assert_eq!(outcome.summary(), "0: passed");
    assert_eq!(outcome.reasons()[1..], [Reason::PortTaken; 3]);
    assert_eq!((outcome.retries(), outcome.reruns()), (0, 0));
    assert_ne!(outcome.attempts[0].server.args, outcome.attempts[1].server.args);

    let always = Bench::pair([taken("address already in use")], [client()]).one();
    assert_eq!((always.verdict().code(), always.attempts.len()), (64, 4));
}

#[test]
fn those_words_mean_nothing_once_the_server_listens() {
    let chatty = server().prints(0, Stream::Stdout, "EADDRINUSE").ends(50, Exited(1));
    assert_eq!(Bench::pair([chatty], [client()]).one().reasons(), [Reason::First]);
}

#[test]
fn no_client_is_sent_to_a_stranger() {
    let squatted =
        Script { listens: vec![(ms(0), Ipv4Addr::LOCALHOST.into(), false)], ..<_>::default() };
    let silent_exit = squatted.clone().ends(9, Exited(1));
    let bench = Bench::pair([squatted, silent_exit, server()], [client()]);
    let outcome = bench.one();
    let held = "port 9090 is held by a process that the server did not start";
    assert_eq!(outcome.attempts[0].verdict.to_string(), held);
    assert_eq!(outcome.reasons()[1..], [Reason::PortTaken; 2]);
    assert_eq!((outcome.summary(), bench.starts_of("a-client")), ("0: passed".into(), 1));
}

#[test]
fn a_failure_says_where_an_unreachable_server_listened() {
    let ipv6 = Script::default().also_listens(0, Ipv6Addr::LOCALHOST.into());
    assert_eq!(judge(ipv6.clone(), client()), "0: passed");
    let said = judge(ipv6, Script::exits(1, 64));
    assert!(said.ends_with("listened only on [::1]:9090 (IPv6), not on 127.0.0.1"), "{said}");
}

#[test]
fn a_client_that_came_between_two_sockets_gets_one_more_attempt_on_that_server() {
    let sockets = Script::listens(20).also_listens(0, Ipv6Addr::LOCALHOST.into());
    let sockets = sockets.also_listens(70, Ipv4Addr::new(127, 0, 0, 2).into());
    for status in [0, 3] {
        let bench =
            Bench::pair([sockets.clone()], [Script::exits(1, 64), Script::exits(1, status)]);
        let outcome = bench.one();
        assert_eq!((outcome.verdict().code(), outcome.reruns()), (status, 1));
        assert_eq!(outcome.reasons(), [Reason::First, Reason::FurtherSocket]);
        assert_eq!(bench.starts_of("a-server"), 1);
    }
}

#[test]
fn retries_stop_at_a_pass_or_at_their_count() {
    let retried = |retry_count| {
        let clients = [Script::exits(1, 1), Script::exits(1, 2), client()];
        let options = RunOptions { retry_count, ..RunOptions::default() };
        let outcome = Bench::pair([server()], clients).with(options).one();
        (outcome.verdict().code(), outcome.retries())
    };
    assert_eq!([0, 1, 5].map(retried), [(1, 0), (2, 1), (0, 2)]);
}

#[test]
fn a_program_that_cannot_start_is_no_ordinary_failure() {
    let refused = Script { start_error: Some(ErrorKind::PermissionDenied), ..Script::default() };
    let outcome = Bench::pair([server()], [refused]).one();
    assert_eq!(outcome.summary(), "64: client could not be started: permission denied");
    assert!(outcome.verdict().could_not_run());
    for (status, could_not_run) in [(1, false), (126, true), (127, true)] {
        let exits = Script::exits(0, status);
        for bench in [Bench::pair([exits.clone()], [client()]), Bench::pair([server()], [exits])] {
            assert_eq!(bench.one().verdict().could_not_run(), could_not_run);
        }
    }
}
