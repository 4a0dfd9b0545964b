//! The order in which cases are listed.
//!
//! The test manager sends them 50 at a time, and waits for the slowest of each batch. So cases of
//! like length stand together.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::time::Duration;
use thrift_cross_matrix::{Case, Matrix};
use thrift_cross_results::Results;

/// The protocol hardly changes how long a case takes. With the client last, the cases that could
/// share a server stay close.
fn kind([server, client, _, transport, socket]: [&str; 5]) -> [&str; 4] {
    [server, transport, socket, client]
}

/// Slowest first by the `earlier` results, and else kind by kind in the matrix's order. A case
/// that they lack counts as the slowest of its kind, or of all.
pub(crate) fn listed<'a>(matrix: &'a Matrix, earlier: &Results) -> Vec<&'a Case> {
    let (mut of_case, mut of_kind) = (HashMap::new(), HashMap::new());
    for case in &earlier.judged {
        let took = Duration::try_from_secs_f64(case.details.seconds).unwrap_or_default();
        of_case.insert(case.id.values(), took);
        let slowest: &mut Duration = of_kind.entry(kind(case.id.values())).or_default();
        *slowest = took.max(*slowest);
    }
    let mut servers = HashMap::new();
    let mut cases: Vec<_> = matrix.cases().collect();
    cases.sort_by_cached_key(|case| {
        let (values, next) = (case.values(), servers.len());
        let took = of_case.get(&values).or_else(|| of_kind.get(&kind(values)));
        (
            Reverse(took.copied().unwrap_or(Duration::MAX)),
            *servers.entry(values[0]).or_insert(next),
            kind(values),
        )
    });
    cases
}
