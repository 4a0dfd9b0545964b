//! Groups unexpected failures under the few causes that explain them.
//!
//! Every set of values under which nearly all cases fail is a candidate. Of those, the causes are
//! the ones that give the shortest description of which cases failed.

mod candidates;
mod choice;
mod facet;

use crate::standing::symptom;
pub use facet::Facet;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::fmt;
use thrift_cross_results::CaseResult;

/// Cases are positions in the list that was given to [`Triage::new`].
#[derive(Debug, Default)]
pub struct Triage<'a> {
    /// The largest first. They may overlap.
    pub causes: Vec<Cause<'a>>,
    /// The unexpected failures that fit no cause.
    pub singles: Vec<usize>,
}

#[derive(Debug)]
pub struct Cause<'a> {
    /// What the cases have in common. Empty if the whole run fails.
    pub terms: Vec<(Facet, &'a str)>,
    pub failures: Vec<usize>,
    /// The cases that have these values and pass all the same.
    pub passes: usize,
    /// The commonest way in which they fail.
    pub symptom: String,
    pub example: usize,
}

impl<'a> Triage<'a> {
    /// A known failure that fails is left out: it speaks neither for a cause nor against one.
    pub fn new(cases: &'a [CaseResult]) -> Self {
        if !cases.iter().any(CaseResult::is_unexpected_failure) {
            return Self::default();
        }
        let candidates = candidates::find(cases);
        let (chosen, explanations) = choice::choose(&candidates, cases);
        let causes = chosen.into_iter().map(|at| &candidates[at]).map(|candidate| {
            let failures: Vec<_> = candidate.failures.iter().map(|&case| case as usize).collect();
            // An example that another cause explains as well could show that one's fault.
            let own = failures.iter().copied().filter(|&case| explanations[case] == 1);
            let (symptom, example) =
                commonest_symptom(cases, own).unwrap_or_else(|| (String::new(), failures[0]));
            Cause {
                terms: candidate.terms.clone(),
                failures,
                passes: candidate.passes,
                symptom,
                example,
            }
        });
        let mut causes: Vec<_> = causes.collect();
        causes.sort_by_key(|cause| (Reverse(cause.failures.len()), cause.example));
        let is_single =
            |&case: &usize| explanations[case] == 0 && cases[case].is_unexpected_failure();
        Self { causes, singles: (0..cases.len()).filter(is_single).collect() }
    }
}

/// The symptom, and the first case that has it.
fn commonest_symptom(
    cases: &[CaseResult],
    failures: impl Iterator<Item = usize>,
) -> Option<(String, usize)> {
    let mut symptoms = HashMap::new();
    for case in failures {
        symptoms.entry(symptom(&cases[case])).or_insert((0, case)).0 += 1;
    }
    let total: usize = symptoms.values().map(|&(count, _)| count).sum();
    let commonest = symptoms.into_iter().max_by_key(|&(_, (count, first))| (count, Reverse(first)));
    let (symptom, (count, first)) = commonest?;
    Some((if count == total { symptom } else { format!("most often: {symptom}") }, first))
}

impl Cause<'_> {
    /// "client nodejs + transport http".
    pub fn title(&self) -> String {
        let terms: Vec<_> =
            self.terms.iter().map(|(facet, value)| format!("{facet} {value}")).collect();
        if terms.is_empty() { "the whole run".into() } else { terms.join(" + ") }
    }
}

impl fmt::Display for Cause<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (failed, total) = (self.failures.len(), self.failures.len() + self.passes);
        write!(formatter, "{}: {failed} of {total} fail ({})", self.title(), self.symptom)
    }
}
