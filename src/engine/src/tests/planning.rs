//! Which cases are skipped, and when a missing program is a failure instead.

use super::{Bench, summaries, target};
use crate::fake::Script;
use crate::{Absence, EventKind, Rules};
use serde_json::json;

const B_SERVER: &str = "server b is not built: there is no program b-server in the fake";
const B_CLIENT: &str = "client b is not built: there is no program b-client in the fake";

/// Only `a` is built. The cases are a-a, a-b, b-a and b-b.
fn half_built() -> Bench {
    let bench = Bench::new(Rules::LINUX, [target("a", json!({})), target("b", json!({}))]);
    bench.platform.scripts("a-server", [Script::listens(0)]);
    bench.platform.scripts("a-client", [Script::exits(1, 0)]);
    bench
}

#[test]
fn a_language_that_is_not_built_is_skipped() {
    let [client, server] = [B_CLIENT, B_SERVER].map(|why| format!("skipped: {why}"));
    assert_eq!(summaries(&half_built().run()), ["0: passed", &client, &server, &server]);
}

#[test]
fn one_batch_of_unbuilt_cases_is_not_the_whole_matrix() {
    let bench = half_built();
    let engine = bench.engine();
    let mut seen = Vec::new();
    let batch: Vec<_> = engine.matrix().cases().skip(3).collect();
    bench.platform.block_on(engine.run(&batch, &bench.options, |event| {
        if let EventKind::CaseFinished(outcome) = event.kind {
            seen.push(outcome.summary());
        }
    }));
    assert_eq!(seen, [format!("skipped: {B_SERVER}")]);
}

#[test]
fn it_fails_if_it_was_named() {
    let mut bench = half_built();
    bench.selection.client = vec!["a,b".into()];
    let outcomes = bench.run();
    assert_eq!(summaries(&outcomes)[..2], ["0: passed", &format!("64: {B_CLIENT}")]);
    assert!(outcomes[1].verdict().could_not_run());
}

#[test]
fn it_fails_if_nothing_that_was_selected_can_run() {
    let mut bench = half_built();
    bench.selection.regex = "^b-a".parse().ok();
    assert_eq!(bench.one().summary(), format!("64: {B_SERVER}"));
}

#[test]
fn a_missing_run_bit_fails_even_beside_an_unbuilt_partner() {
    let bench = half_built();
    bench.platform.absent("b-client", Absence::NotExecutable("/b".into()));
    let failed = "64: client b cannot run: /b is not executable: it has no run bit";
    assert_eq!(summaries(&bench.run())[1..], [failed, &format!("skipped: {B_SERVER}"), failed]);
}

#[test]
fn a_known_failure_runs_only_on_request() {
    let mut bench = Bench::pair([Script::listens(0)], [Script::exits(1, 0)]);
    bench.definition.known_failures.entries.push("a-a_binary_buffered-ip".into());
    assert!(bench.one().summary().starts_with("skipped: disabled"));
    bench.options.run_known_failures = true;
    assert_eq!(bench.one().summary(), "0: passed");
}
