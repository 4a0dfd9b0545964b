//! Groups unexpected failures under the few causes that explain them.
//!
//! Every set of values under which nearly all cases fail is a candidate. Of those, the causes are
//! the ones that give the shortest description of which cases failed.

mod candidates;
mod choice;
mod facet;
mod trends;

use crate::category::symptom;
pub use facet::Facet;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::fmt;
use thrift_cross_matrix::DIMENSIONS;
use thrift_cross_results::CaseResult;
pub use trends::Trend;

/// Cases are positions in the list that was given to [`Triage::new`].
#[derive(Debug, Default)]
pub struct Triage<'a> {
    /// The largest first. They may overlap.
    pub causes: Vec<Cause<'a>>,
    /// The unexpected failures that fit no cause.
    pub singles: Vec<usize>,
    /// Values that fail far more often than others, where no one cause says why.
    pub trends: Vec<Trend<'a>>,
}

#[derive(Debug)]
pub struct Cause<'a> {
    /// What the cases have in common. Empty if the whole run fails.
    pub terms: Vec<(Facet, &'a str)>,
    /// If the whole run fails, as a rerun of failures may, the values that all its cases have.
    shared: Vec<String>,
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
            let is_whole_run = candidate.terms.is_empty();
            Cause {
                terms: candidate.terms.clone(),
                shared: if is_whole_run { shared_values(cases, &failures) } else { Vec::new() },
                failures,
                passes: candidate.passes,
                symptom,
                example,
            }
        });
        let mut causes: Vec<_> = causes.collect();
        causes.sort_by_key(|cause| (Reverse(cause.failures.len()), cause.example));
        let trends = unexplained_trends(cases, &causes);
        Self { causes, singles: choice::singles(cases, &explanations), trends }
    }
}

/// The values that stand out once each cause that has most of a value's failures is set aside.
fn unexplained_trends<'a>(cases: &'a [CaseResult], causes: &[Cause<'_>]) -> Vec<Trend<'a>> {
    let mut open: Vec<_> = cases.iter().map(CaseResult::is_unexpected_failure).collect();
    loop {
        let trends = trends::find(cases, (0..cases.len()).filter(|&case| open[case]));
        let explains = |cause: &Cause<'_>, trend: &Trend<'_>| {
            let shared = cause.failures.iter().filter(|&&at| open[at] && trend.has(&cases[at]));
            // Three causes of one size in one value are a pattern; two are not.
            5 * shared.count() >= 2 * trend.failures
        };
        let explaining = causes.iter().filter(|cause| {
            cause.terms.len() <= 1 || trends.iter().any(|trend| explains(cause, trend))
        });
        let explained: Vec<_> =
            explaining.flat_map(|cause| &cause.failures).filter(|&&case| open[case]).collect();
        if explained.is_empty() {
            return trends.into_iter().map(|trend| trend.recounted(cases)).collect();
        }
        explained.into_iter().for_each(|&case| open[case] = false);
    }
}

/// The values that all these cases have.
fn shared_values(cases: &[CaseResult], failures: &[usize]) -> Vec<String> {
    let value = |case: usize, dimension: usize| cases[case].id.values()[dimension];
    let shared = DIMENSIONS.iter().enumerate().filter_map(|(dimension, name)| {
        let first = value(*failures.first()?, dimension);
        let is_shared = failures.iter().all(|&case| value(case, dimension) == first);
        is_shared.then(|| format!("{name} {first}"))
    });
    shared.collect()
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
        match (terms.is_empty(), self.shared.is_empty()) {
            (false, _) => terms.join(" + "),
            (true, true) => "the whole run".into(),
            (true, false) => format!("the whole run, which is all {}", self.shared.join(" + ")),
        }
    }
}

impl fmt::Display for Cause<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (failed, total) = (self.failures.len(), self.failures.len() + self.passes);
        write!(formatter, "{}: {failed} of {total} fail ({})", self.title(), self.symptom)
    }
}
