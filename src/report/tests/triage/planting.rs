//! Plants random causes in a matrix, and judges whether triage names exactly those.

use fastrand::Rng;
use std::collections::BTreeSet;
use thrift_cross_matrix::CaseId;
use thrift_cross_report::Triage;
use thrift_cross_results::{CaseResult, Details, Logs};

/// Dimensions, each with the value that it must have.
pub type Planted<'a> = Vec<(usize, &'a str)>;

pub fn results(ids: &[CaseId], mut fails: impl FnMut(usize, &CaseId) -> bool) -> Vec<CaseResult> {
    let result = |(position, id): (usize, &CaseId)| {
        let passed = !fails(position, id);
        let code = if passed { 0 } else { 8 };
        CaseResult {
            id: id.clone(),
            passed,
            code,
            logs: Logs::NotKept,
            details: Details::default(),
        }
    };
    ids.iter().enumerate().map(result).collect()
}

fn members(ids: &[CaseId], cause: &Planted<'_>) -> BTreeSet<usize> {
    let has = |id: &CaseId| cause.iter().all(|&(dimension, value)| id.values()[dimension] == value);
    (0..ids.len()).filter(|&case| has(&ids[case])).collect()
}

/// One to three values of a random case, so that a cause is never empty.
fn random_cause<'a>(ids: &'a [CaseId], random: &mut Rng) -> Planted<'a> {
    let values = ids[random.usize(..ids.len())].values();
    let size = random.usize(1..=3);
    random.choose_multiple(values.into_iter().enumerate(), size)
}

/// Whether triage finds one to three planted causes and up to five stray failures.
///
/// Two sets of values that select the same cases are the same cause, but triage must not use more
/// values than were planted. A draw is repeated if a cause adds fewer than two failures to the
/// others, since nothing in the results then shows that it exists.
pub fn trial(ids: &[CaseId], seed: u64) -> bool {
    let mut random = Rng::with_seed(seed);
    let planted = loop {
        let causes = (0..random.usize(1..=3)).map(|_| random_cause(ids, &mut random));
        let causes: Vec<_> = causes.map(|cause| (members(ids, &cause), cause.len())).collect();
        let is_own =
            |case: &&usize| causes.iter().filter(|(all, _)| all.contains(case)).count() == 1;
        if causes.iter().all(|(cases, _)| cases.iter().filter(is_own).count() >= 2) {
            break causes;
        }
    };
    let is_caused = |case: &usize| planted.iter().any(|(cases, _)| cases.contains(case));
    let strays = (0..random.usize(..=5)).map(|_| random.usize(..ids.len()));
    let strays: BTreeSet<_> = strays.filter(|case| !is_caused(case)).collect();

    let cases = results(ids, |case, _| is_caused(&case) || strays.contains(&case));
    let triage = Triage::new(&cases);
    let is_named = |(cases, terms): &(BTreeSet<usize>, usize)| {
        let mut exact = triage.causes.iter().filter(|found| found.passes == 0);
        exact.any(|found| found.failures.iter().eq(cases) && found.terms.len() <= *terms)
    };
    triage.causes.len() == planted.len()
        && planted.iter().all(is_named)
        && triage.singles.iter().eq(&strays)
}
