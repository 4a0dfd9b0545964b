//! The order in which cases are listed.
//!
//! The test manager sends them 50 at a time, and waits for the slowest of each batch. So cases of
//! like length stand together.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::time::Duration;
use thrift_cross_engine::Engine;
use thrift_cross_matrix::{Case, Matrix};
use thrift_cross_results::Results;

/// The slowest come last.
fn durations(results: &Results) -> Vec<([&str; 5], Duration)> {
    let took = |seconds| Duration::try_from_secs_f64(seconds).unwrap_or_default();
    let judged = results.judged.iter().map(|case| (case.id.values(), took(case.details.seconds)));
    let mut durations: Vec<_> = judged.collect();
    durations.sort_by_key(|&(_, took)| took);
    durations
}

/// So that the slowest start first within a Run too.
pub(crate) fn tell_engine(engine: &Engine, earlier: &Results) {
    durations(earlier).into_iter().for_each(|(values, took)| engine.note_duration(values, took));
}

/// Slowest first by the `earlier` results. A case that they lack counts as the slowest of those that
/// differ from it only in their protocol, or of all.
pub(crate) fn listed<'a>(matrix: &'a Matrix, earlier: &Results) -> Vec<&'a Case> {
    let kind = |[server, client, _, transport, socket]: [_; 5]| [server, client, transport, socket];
    let durations = durations(earlier);
    let of_kind: HashMap<_, _> =
        durations.iter().map(|&(values, took)| (kind(values), took)).collect();
    let of_case: HashMap<_, _> = durations.into_iter().collect();
    let mut servers = HashMap::new();
    let mut cases: Vec<_> = matrix.cases().collect();
    cases.sort_by_cached_key(|case| {
        let values @ [server, client, protocol, transport, socket] = case.values();
        let took = of_case.get(&values).or_else(|| of_kind.get(&kind(values)));
        let next = servers.len();
        // The two programs and the transport decide most. With the transport before the client,
        // a Run still has several clients for a reused server.
        let shape = (*servers.entry(server).or_insert(next), transport, client, protocol, socket);
        (Reverse(took.copied().unwrap_or(Duration::MAX)), shape)
    });
    cases
}
