//! One server for successive clients.

use super::{Bench, parallel, summaries, target};
use crate::Ending::Exited;
use crate::fake::Script;
use crate::{EventKind, Reason, Rules, RunOptions};
use serde_json::json;
use thrift_cross_matrix::Role;

const FRESH: [Reason; 2] = [Reason::First, Reason::FreshServer];

/// The server `a` with the clients a, b and c, which pass, and d, which is not built.
fn bench<const N: usize>(servers: [Script; N]) -> Bench {
    let clients = ["b", "c", "d"].map(|name| target(name, json!({"server": null})));
    let bench = Bench::new(Rules::LINUX, [target("a", json!({}))].into_iter().chain(clients));
    bench.platform.scripts("a-server", servers);
    for client in ["a-client", "b-client", "c-client"] {
        bench.platform.scripts(client, [Script::exits(10, 0)]);
    }
    bench.with(RunOptions { reuse_servers: true, ..parallel(4) })
}

#[test]
fn the_server_ends_within_the_last_case_that_runs() {
    let bench = bench([Script::listens(0)]);
    let mut ended_in = Vec::new();
    let outcomes = bench.watch(|_, event| {
        if let EventKind::ProgramEnded { role: Role::Server, .. } = event.kind {
            ended_in.push(event.index);
        }
    });
    assert_eq!(summaries(&outcomes[..3]), ["0: passed"; 3]);
    assert_eq!((ended_in, bench.starts_of("a-server")), (vec![2], 1));
}

#[test]
fn another_configuration_gets_another_server() {
    let a = target("a", json!({"transports": ["buffered", "framed"]}));
    let bench = Bench::of(a, [Script::listens(0)], [Script::exits(1, 0)]);
    let bench = bench.with(RunOptions { reuse_servers: true, ..parallel(1) });
    bench.run();
    assert_eq!(bench.starts_of("a-server"), 2);
}

#[test]
fn a_failure_on_a_used_server_counts_only_on_a_fresh_one() {
    let bench = bench([Script::listens(0)]);
    bench.platform.scripts("b-client", [Script::exits(1, 4), Script::exits(1, 0)]);
    bench.platform.scripts("c-client", [Script::exits(1, 4)]);
    let outcomes = bench.run();
    assert_eq!((outcomes[1].verdict().code(), outcomes[1].reasons()), (0, FRESH.into()));
    assert_eq!((outcomes[2].verdict().code(), outcomes[2].reasons()), (4, vec![Reason::First]));
}

#[test]
fn a_bad_ending_counts_against_the_last_case() {
    let outcomes = bench([Script::listens(0).on_signal(0, Exited(3))]).run();
    assert_eq!((outcomes[2].verdict().code(), outcomes[2].reasons()), (64, FRESH.into()));
}

#[test]
fn a_known_failure_cannot_excuse_the_ending_of_a_server_that_others_used() {
    let mut bench = bench([Script::listens(0).on_signal(0, Exited(3))]);
    bench.definition.known_failures.entries.push("a-c_binary_buffered-ip".into());
    bench.options.run_known_failures = true;
    assert_eq!(bench.run()[1].verdict().code(), 64);
}

#[test]
fn a_server_that_dies_is_not_handed_on() {
    let outcomes = bench([Script::listens(0).ends(30, Exited(1)), Script::listens(0)]).run();
    let codes: Vec<_> =
        outcomes[..3].iter().map(|each| (each.verdict().code(), each.reruns())).collect();
    assert_eq!(codes, [(64, 0), (0, 0), (0, 0)]);
}

#[test]
fn an_interruption_stops_the_kept_server() {
    let mut endings = Vec::new();
    let outcomes = bench([Script::listens(0)]).watch(|engine, event| match event.kind {
        EventKind::CaseFinished(_) if event.index == 0 => engine.interrupt(),
        EventKind::ProgramEnded { role: Role::Server, ending, .. } => endings.push(ending.code()),
        _ => {}
    });
    assert_eq!(summaries(&outcomes[..3]), ["0: passed", "interrupted", "interrupted"]);
    assert_eq!(endings, [-1]);
}
