//! What the reference peer's findings make of a verdict. The rules are Fuchsia's, where a server is
//! killed with no warning, so that its output is all there is to go by.

use super::{Bench, target};
use crate::fake::Script;
use crate::{Outcome, Reason, Rules, Stream};
use serde_json::json;
use thrift_cross_matrix::PEER_PROGRAM;
use thrift_cross_vocabulary::{CheckSpec, ClientMust, Level};

pub(super) fn checks() -> Vec<CheckSpec> {
    let basic = |name| CheckSpec {
        name,
        level: Level::Must,
        rule: "A rule.",
        source: "a source",
        protocols: &[],
        transports: &[],
        tests_servers: true,
        client_must: Some(ClientMust::Pass),
        runs_over_tls: false,
        timeout_seconds: 4,
        may_hang: false,
        server_flags: &[],
        client_needs: Vec::new(),
    };
    let must = |name| CheckSpec { client_needs: vec![basic("usual-replies")], ..basic(name) };
    let to_notice = |name| CheckSpec {
        level: Level::Should,
        client_must: Some(ClientMust::Fail),
        ..basic(name)
    };
    vec![
        must("unknown-fields"),
        must("uuid"),
        basic("usual-replies"),
        CheckSpec { may_hang: true, ..must("huge-length") },
        CheckSpec { client_must: Some(ClientMust::Fail), ..must("wrong-value") },
        CheckSpec { level: Level::Should, ..must("empty-frame") },
        CheckSpec { client_needs: vec![to_notice("wrong-first")], ..to_notice("wrong-second") },
        CheckSpec { server_flags: &["--string-limit=50"], ..must("string-limit") },
    ]
}

/// The program `a` against the peer, which has `check` if that is not empty.
fn outcome(peer_is: &str, check: &str, peer: Script, other: Script) -> Outcome {
    let flag = (!check.is_empty()).then(|| format!("--check={check}"));
    let command: Vec<_> = [PEER_PROGRAM.to_owned()].into_iter().chain(flag).collect();
    let peer_target = target("a", json!({ peer_is: {"command": command} }));
    let mut bench = Bench::new(Rules::FUCHSIA, [peer_target]);
    bench.definition.checks = checks();
    let other_is = if peer_is == "server" { "a-client" } else { "a-server" };
    // A second start is the control, with usual replies.
    bench
        .platform
        .scripts(PEER_PROGRAM, [peer, Script::listens(0)])
        .scripts(other_is, [other, Script::exits(20, 0)]);
    bench.one()
}

fn of_client(check: &str, printed: &str, status: i32) -> Outcome {
    // A finding may arrive in pieces.
    let (start, end) = printed.split_at(printed.len() / 3);
    let server = Script::listens(0).prints(5, Stream::Stderr, start).prints(6, Stream::Stderr, end);
    outcome("server", check, server, Script::exits(20, status))
}

fn of_server(check: &str, printed: &str, status: i32, server: Script) -> Outcome {
    outcome("client", check, Script::exits(20, status).prints(5, Stream::Stderr, printed), server)
}

#[test]
fn the_server_fails_a_client_that_exits_0() {
    let outcome = of_client("", "FAILED the call\n  received: ff\n  fault:    a bad bool\n", 0);
    assert_eq!(outcome.summary(), "64: the call: a bad bool");
    assert_eq!(outcome.attempts[0].finding().unwrap().received, "ff");
    assert_eq!(of_client("", "closing a connection: reset\n", 0).summary(), "0: passed");
}

#[test]
fn another_program_cannot_report() {
    let server = Script::listens(0).prints(5, Stream::Stderr, "FAILED something\n");
    assert_eq!(Bench::pair([server], [Script::exits(20, 0)]).one().summary(), "0: passed");
}

#[test]
fn a_client_has_to_pass_on_unusual_replies_and_fail_on_wrong_ones() {
    let tested = "TESTED the reply to m\n";
    let wrong = "WRONG ON PURPOSE the reply to m\n";
    let skipped = "skipped: not tested: the client made no call that it applies to";
    for (check, printed, status, expected) in [
        ("unknown-fields", tested, 0, "0: passed"),
        (
            "unknown-fields",
            tested,
            1,
            "65: the client failed after the reply to m; client exited 1",
        ),
        ("unknown-fields", "", 0, skipped),
        ("unknown-fields", "", 1, "1: client exited 1"),
        ("wrong-value", wrong, 1, "0: passed"),
        ("wrong-value", wrong, 0, "64: the client passed after the reply to m"),
        ("wrong-value", &format!("{wrong}FAILED its bytes\n"), 1, "0: passed"),
        ("wrong-value", wrong, 127, "127: client exited 127"),
        ("wrong-value", "", 0, skipped),
        ("wrong-value", "", 1, "1: client exited 1"),
    ] {
        assert_eq!(of_client(check, printed, status).summary(), expected, "{check} {printed}");
    }
}

#[test]
fn a_further_socket_does_not_cost_a_check_its_report() {
    let late = || Script::listens(0).also_listens(10, std::net::Ipv6Addr::LOCALHOST.into());
    let reached = late().prints(5, Stream::Stderr, "WRONG ON PURPOSE the reply to m\n");
    let noticed = outcome("server", "wrong-value", reached, Script::exits(20, 1));
    assert_eq!((&*noticed.summary(), noticed.reasons()), ("0: passed", vec![Reason::First]));
    let missed = outcome("server", "unknown-fields", late(), Script::exits(20, 1));
    assert_eq!(missed.reasons(), [Reason::First, Reason::FurtherSocket]);
}

#[test]
fn a_broken_should_is_kept_and_passes() {
    let dies = Script::listens(0).ends(10, crate::Ending::Exited(1));
    for (outcome, words) in [
        (
            of_client("empty-frame", "TESTED the reply to m\n", 1),
            "the client failed after the reply to m",
        ),
        (
            of_server("empty-frame", "SHOULD m\n  fault: no reply\n", 0, Script::listens(0)),
            "m: no reply",
        ),
        (
            of_server("empty-frame", "SHOULD m\n  fault: no reply\n", 0, dies),
            "; server exited 1 before",
        ),
    ] {
        assert_eq!(outcome.summary(), "0: passed");
        let summary = outcome.attempts[0].finding().unwrap().summary();
        assert!(summary.contains(words), "{summary}");
    }
}

#[test]
fn a_server_passes_a_check_only_if_it_was_tested() {
    let summary =
        |printed, status| of_server("uuid", printed, status, Script::listens(0)).summary();
    assert_eq!(summary("TESTED uuid\n", 0), "0: passed");
    assert_eq!(summary("NOT TESTED it lacks m\n", 0), "skipped: not tested: it lacks m");
    assert_eq!(summary("", 0), "skipped: not tested: the reference client made no check");
    assert_eq!(summary("FAILED m\n  fault: wrong\n", 1), "1: m: wrong; client exited 1");
}

#[test]
fn a_server_that_refuses_the_flag_of_a_check_is_not_tested() {
    let summary = |check, status| of_server(check, "", 0, Script::exits(5, status)).summary();
    let skipped = "skipped: not tested: the server does not start with --string-limit=50";
    assert_eq!(summary("string-limit", 2), skipped);
    assert_eq!(summary("string-limit", 127), "64: server exited 127 before it listened");
    assert_eq!(summary("uuid", 2), "64: server exited 2 before it listened");
}
