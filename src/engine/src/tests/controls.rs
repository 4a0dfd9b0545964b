//! The further attempts that show whether a pass means anything.

use super::{Bench, cases, parallel, peer, summaries, target};
use crate::Ending::{Exited, OutOfMemory};
use crate::fake::Script;
use crate::{Reason, Rules, RunOptions, Stream};
use serde_json::json;
use thrift_cross_matrix::PEER_PROGRAM;

const CANNOT_FAIL: &str = "64: client passes with no working server: it also exits 0 against one that hangs up; \
     if it makes only oneway calls, give its target the key \"idl\"";

#[test]
fn a_pass_counts_only_if_the_client_can_fail() {
    for (unanswered, summary) in
        [(Script::exits(3000, 0), CANNOT_FAIL), (Script::default(), "0: passed")]
    {
        let bench = Bench::of(cases(3), [Script::listens(0)], [Script::exits(100, 0)]);
        bench.platform.set_unanswered(unanswered);
        assert_eq!(summaries(&bench.run()), [summary; 3]);
    }
}

#[test]
fn a_client_that_cannot_fail_costs_a_reused_server_no_rerun() {
    let clients = ["b", "c"].map(|name| target(name, json!({"server": null})));
    let server = target("a", json!({"client": null}));
    let bench = Bench::new(Rules::LINUX, clients.into_iter().chain([server]))
        .with(RunOptions { reuse_servers: true, ..parallel(1) });
    bench.platform.scripts("a-server", [Script::listens(0)]);
    bench.platform.scripts("b-client", [Script::exits(1, 0)]);
    bench.platform.scripts("c-client", [Script::exits(1, 0)]);
    bench.platform.set_unanswered(Script::exits(1, 0));
    let outcomes = bench.run();
    assert_eq!(summaries(&outcomes), [CANNOT_FAIL; 2]);
    assert_eq!(outcomes[0].reasons(), [Reason::First]);
}

/// The client `a` against a reference server that gives a wrong reply. `right_servers` are the
/// starts with right replies, and a second case keeps the machine busy.
fn on_wrong_replies<const S: usize, const C: usize>(
    right_servers: [Script; S],
    clients: [Script; C],
) -> (String, Vec<Reason>) {
    let command = [PEER_PROGRAM, "--check=wrong-value"];
    let checked = target("a", json!({"server": {"command": command}}));
    let other = target("b", json!({"protocols": ["other"]}));
    let mut bench = Bench::new(Rules::LINUX, [checked, other]).with(parallel(2));
    bench.definition.checks = peer::checks();
    let mut right_servers = right_servers.into_iter();
    bench.platform.program(PEER_PROGRAM, move |command| {
        match command.args.iter().any(|arg| arg == "--check=wrong-value") {
            true => Script::listens(0).prints(5, Stream::Stderr, "WRONG ON PURPOSE a reply\n"),
            false => right_servers.next().expect("no further control"),
        }
    });
    bench.platform.scripts("a-client", clients);
    bench.platform.scripts("b-server", [Script::listens(0)]);
    bench.platform.scripts("b-client", [Script::exits(4000, 0)]);
    let outcome = bench.run().remove(0);
    (outcome.summary(), outcome.reasons())
}

fn fails() -> Script {
    Script::exits(20, 1)
}

fn passes() -> Script {
    Script::exits(20, 0)
}

#[test]
fn a_client_has_noticed_a_wrong_reply_only_if_it_passes_on_right_ones() {
    let judged =
        |client| on_wrong_replies([Script::listens(0), Script::listens(0)], [fails(), client]).0;
    assert_eq!(judged(passes()), "0: passed");
    let skipped = "skipped: not tested: blocked by `usual-replies`";
    assert_eq!(judged(fails()), skipped);
}

#[test]
fn how_the_server_of_a_control_ends_says_nothing_of_the_client() {
    let server = Script::listens(0).on_signal(0, Exited(3));
    assert_eq!(on_wrong_replies([server], [fails(), passes()]).0, "0: passed");
}

#[test]
fn a_control_whose_port_was_taken_gets_another() {
    let taken = Script::exits(5, 1).prints(1, Stream::Stderr, "EADDRINUSE");
    let outcome = on_wrong_replies([taken, Script::listens(0)], [fails(), fails(), passes()]);
    assert_eq!(outcome, ("0: passed".into(), vec![Reason::First, Reason::PortTaken]));
}

#[test]
fn a_control_that_load_may_have_failed_runs_again() {
    let starved = Script::exits(1000, 64).busy(0.1, 0.9);
    for disturbed in [starved, Script::default().ends(10, OutOfMemory)] {
        let servers = [Script::listens(0), Script::listens(0)];
        let outcome = on_wrong_replies(servers, [fails(), disturbed, fails(), passes()]);
        assert_eq!(outcome, ("0: passed".into(), vec![Reason::First, Reason::Crowded]));
    }
}

#[test]
fn a_control_whose_server_does_not_start_gives_no_pass() {
    let outcome = on_wrong_replies([Script::exits(5, 1)], [fails()]);
    assert_eq!(outcome.0, "64: server exited 1 before it listened");
}
