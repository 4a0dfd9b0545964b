//! The order in which cases are listed.
//!
//! The test manager sends them 50 at a time, and waits for the slowest of each batch. So cases of
//! like length stand together.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::time::Duration;
use thrift_cross_engine::{Engine, Kind};
use thrift_cross_matrix::{Case, CaseId, Matrix};
use thrift_cross_results::Results;

/// How long each case took in an earlier run. The slowest come last.
#[derive(Default)]
pub(crate) struct EarlierDurations(Vec<(CaseId, Duration)>);

impl EarlierDurations {
    pub fn of(results: Results) -> Self {
        let took = |seconds| Duration::try_from_secs_f64(seconds).unwrap_or_default();
        let judged = results.judged.into_iter().map(|case| (case.id, took(case.details.seconds)));
        let mut durations: Vec<_> = judged.collect();
        durations.sort_by_key(|&(_, took)| took);
        Self(durations)
    }

    /// So that the slowest start first within a Run too.
    pub fn tell(&self, engine: &Engine) {
        self.0.iter().for_each(|(id, took)| engine.note_duration(id, *took));
    }

    /// Slowest first. A case that did not run counts as the slowest of its kind, or of all.
    pub fn listed<'a>(&self, matrix: &'a Matrix) -> Vec<&'a Case> {
        let of_kind: HashMap<_, _> = self.0.iter().map(|(id, took)| (Kind::of(id), took)).collect();
        let of_case: HashMap<_, _> = self.0.iter().map(|(id, took)| (id, took)).collect();
        let mut servers = HashMap::new();
        let mut cases: Vec<_> = matrix.cases().collect();
        cases.sort_by_cached_key(|&case| {
            let id @ CaseId { server, client, protocol, transport, socket } = case.id();
            let took = of_case.get(id).or_else(|| of_kind.get(&Kind::of(id)));
            let next = servers.len();
            // The two programs and the transport decide most. With the transport before the
            // client, a Run still has several clients for a reused server.
            let server = *servers.entry(server).or_insert(next);
            let shape = (server, transport, client, protocol, socket);
            // Only whole seconds count, so that quick cases stay beside those that share their server.
            (Reverse(took.map_or(u64::MAX, |took| took.as_secs())), shape)
        });
        cases
    }
}
