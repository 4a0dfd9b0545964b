//! The known failures that a run's results call for.

use std::collections::HashSet;
use thrift_cross_matrix::KnownFailures;
use thrift_cross_results::{CaseResult, Results};

/// A program that could not be executed says nothing about its cases.
fn ran(results: &Results) -> impl Iterator<Item = &CaseResult> {
    results.judged.iter().filter(|case| !case.details.could_not_run)
}

/// `known` and every case that failed.
pub fn merged_failures(mut known: KnownFailures, results: &Results) -> KnownFailures {
    known.names.extend(ran(results).filter(|case| !case.passed).map(|case| case.id.name()));
    known
}

/// Every case that failed, and the entries of `known` whose cases exist but did not run.
pub fn overwritten_failures(
    mut known: KnownFailures,
    results: &Results,
    exists: impl Fn(&str) -> bool,
) -> KnownFailures {
    let tried: HashSet<_> = ran(results).map(|case| case.id.name()).collect();
    known.names.retain(|name| exists(name) && !tried.contains(name));
    merged_failures(known, results)
}
