//! A cause as entries for the known failures, so that cases which did not run are covered too.

use super::evidence::{Terms, has_terms, shared_targets, shared_terms};
use super::{Cause, Facet};
use std::array;
use std::collections::BTreeSet;
use thrift_cross_matrix::{ANY, CaseId, DIMENSIONS, NameIndex, Role};
use thrift_cross_results::CaseResult;

/// For each of a case's values, what may stand in its place in a pattern.
type Choices = [BTreeSet<String>; DIMENSIONS.len()];

impl Cause<'_> {
    /// Patterns that match its failures, and no case without its values. They keep what the whole
    /// run has in common, and a program that is in every failure, since nothing is known of the
    /// others. There are none if that cannot be written.
    pub fn patterns(&self, cases: &[CaseResult]) -> Vec<String> {
        let of_run = shared_terms(cases, &Vec::from_iter(0..cases.len()));
        let of_part = |terms: &Terms<'_>| {
            let mut failures = self.failures.clone();
            failures.retain(|&case| has_terms(&cases[case].id, terms));
            let terms = [&terms[..], &of_run, &shared_targets(cases, &failures)].concat();
            exact_patterns(&terms, cases)
        };
        let parts: Option<Vec<_>> =
            [&self.terms].into_iter().chain(&self.joined).map(of_part).collect();
        parts.unwrap_or_default().concat()
    }
}

/// A `*` may take in a separator, so that `*-c_*` matches the client `c_glib` too. Spelling out one
/// more of the values prevents that.
fn exact_patterns(terms: &Terms<'_>, cases: &[CaseResult]) -> Option<Vec<String>> {
    if terms.is_empty() {
        return None;
    }
    let ids = || cases.iter().map(|case| &case.id);
    let own: Vec<_> = ids().filter(|id| has_terms(id, terms)).collect();
    let others = ids().cloned().chain(neighbours(&own, cases)).filter(|id| !has_terms(id, terms));
    let others = NameIndex::new(others.map(|id| id.name()));
    let own_names = NameIndex::new(own.iter().map(|id| id.name()));

    let mut widest: Choices = array::from_fn(|_| [ANY.into()].into());
    for (facet, value) in terms {
        widest[facet.dimension] = spellings(*facet, value, terms);
    }
    let spelled_out = |dimension: usize| {
        let mut choices = widest.clone();
        choices[dimension] = own.iter().map(|id| id.values()[dimension].into()).collect();
        choices
    };
    let candidates = [widest.clone()].into_iter().chain((0..DIMENSIONS.len()).map(spelled_out));
    let candidates = candidates.map(|choices| {
        let mut patterns = combinations(&choices);
        // An entry that names no case would be reported as stale.
        patterns.retain(|pattern| own_names.matching(pattern).next().is_some());
        patterns
    });
    let is_exact = |patterns: &Vec<String>| {
        !own_names.matched_by_any(patterns).contains(&false)
            && !others.matched_by_any(patterns).contains(&true)
    };
    candidates.filter(is_exact).min_by_key(Vec::len)
}

/// Each of `own` with one value replaced by another of the run. A subset lacks most such cases.
fn neighbours(own: &[&CaseId], cases: &[CaseResult]) -> Vec<CaseId> {
    let mut neighbours = Vec::new();
    for dimension in 0..DIMENSIONS.len() {
        for value in BTreeSet::from_iter(cases.iter().map(|case| case.id.values()[dimension])) {
            neighbours.extend(own.iter().map(|id| {
                let mut values = id.values();
                values[dimension] = value;
                CaseId::from(values)
            }));
        }
    }
    neighbours
}

/// One side's half of a value stands alone where both sides have it, and else beside the other's.
fn spellings(facet: Facet, value: &str, terms: &Terms<'_>) -> BTreeSet<String> {
    let half = |side| {
        let wanted = Facet { side, ..facet };
        terms.iter().find(|(facet, _)| *facet == wanted).map(|&(_, value)| value)
    };
    if let Some(whole) = half(None) {
        return [whole.into()].into();
    }
    let [server, client] = Role::BOTH.map(|role| half(Some(role)).unwrap_or(ANY));
    let is_alike = [server, client].iter().all(|&half| half == value || half == ANY);
    is_alike.then(|| value.into()).into_iter().chain([format!("{server}-{client}")]).collect()
}

fn combinations(choices: &Choices) -> Vec<String> {
    let mut shapes = vec![[ANY; DIMENSIONS.len()]];
    for (dimension, values) in choices.iter().enumerate() {
        let with = |mut shape: [_; DIMENSIONS.len()], value| {
            shape[dimension] = value;
            shape
        };
        let with_each = |&shape| values.iter().map(move |value| with(shape, value.as_str()));
        shapes = shapes.iter().flat_map(with_each).collect();
    }
    shapes.into_iter().map(|shape| CaseId::from(shape).name()).collect()
}
