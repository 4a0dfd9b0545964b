//! Groups unexpected failures under the few causes that explain them.
//!
//! Every set of values under which nearly all cases fail is a candidate. Of those, the causes are
//! the ones that give the shortest description of which cases failed. Blame and error lines then
//! split and join them.

mod candidates;
mod choice;
mod evidence;
mod facet;
mod pattern;
mod trends;

use crate::category::symptom;
use crate::conformance::is_explained_by_table;
use evidence::{Group, Terms};
pub use facet::Facet;
use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::fmt;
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
    /// Otherwise any program that is in every failure, though the terms and the run allow others.
    shared: Terms<'a>,
    /// The values of other cases that have the same blame or error.
    joined: Vec<Terms<'a>>,
    pub failures: Vec<usize>,
    /// The cases that have these values and pass all the same.
    pub passes: usize,
    /// The commonest way in which they fail.
    pub symptom: String,
    pub example: usize,
}

impl<'a> Triage<'a> {
    /// A known failure that fails is left out: it speaks neither for a cause nor against one.
    /// Nor is a cause given where the conformance table has the whole account.
    pub fn new(cases: &'a [CaseResult]) -> Self {
        let is_open =
            |&at: &usize| cases[at].is_unexpected_failure() && !is_explained_by_table(&cases[at]);
        if !(0..cases.len()).any(|at| is_open(&at)) {
            return Self::default();
        }
        let candidates = candidates::find(cases);
        let (chosen, explanations) = choice::choose(&candidates, cases);
        let groups = chosen.into_iter().map(|at| &candidates[at]).flat_map(|candidate| {
            let failures = candidate.failures.iter().map(|&case| case as usize).collect();
            let terms = candidate.terms.clone();
            let passes = candidate.passes;
            Group { terms, joined: Vec::new(), failures, passes }.split(cases)
        });
        let (groups, alone): (Vec<_>, Vec<_>) = groups.partition(|group| group.failures.len() > 1);
        let mut singles = choice::singles(cases, &explanations);
        singles.extend(alone.iter().flat_map(|group| &group.failures));
        singles.sort_unstable();
        singles.dedup();
        let causes = evidence::join(cases, groups).into_iter();
        let mut causes: Vec<_> =
            causes.map(|group| Cause::new(cases, group, &explanations)).collect();
        causes.sort_by_key(|cause| (Reverse(cause.failures.len()), cause.example));
        let trends = unexplained_trends(cases, &causes);
        causes.retain(|cause| cause.failures.iter().any(is_open));
        singles.retain(is_open);
        Self { causes, singles, trends }
    }
}

/// The most telling first: an example of each cause, the single failures, then each further error
/// line within a cause, whose blame may split it.
pub fn failures_to_diagnose(cases: &[CaseResult]) -> Vec<usize> {
    let Triage { causes, singles, .. } = Triage::new(cases);
    let has_conversation = |&at: &usize| cases[at].has_conversation();
    let others = causes.iter().flat_map(|cause| {
        let failures = Vec::from_iter(cause.failures.iter().copied().filter(has_conversation));
        let parts = evidence::by_error(cases, &failures).into_iter();
        parts.filter(|part| !part.contains(&cause.example)).map(|part| part[0])
    });
    causes
        .iter()
        .map(|cause| cause.example)
        .chain(singles)
        .chain(others)
        .filter(has_conversation)
        .collect()
}

/// The first known failure of each pair and error line.
pub fn known_failures_to_diagnose(cases: &[CaseResult]) -> Vec<usize> {
    let mut known: Vec<_> =
        (0..cases.len()).filter(|&at| !cases[at].passed && cases[at].as_expected()).collect();
    // So that the same ones are taken in each run, and can be compared.
    known.sort_by_key(|&at| &cases[at].id);
    let mut seen = std::collections::HashSet::new();
    known.retain(|&at| {
        seen.insert((&cases[at].id.server, &cases[at].id.client, evidence::error(&cases[at])))
    });
    known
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

impl<'a> Cause<'a> {
    fn new(cases: &'a [CaseResult], group: Group<'a>, explanations: &[u32]) -> Self {
        let Group { terms, joined, failures, passes } = group;
        // An example that another cause explains as well could show that one's fault.
        let own = || failures.iter().copied().filter(|&case| explanations[case] == 1);
        let (symptom, usual) = commonest_symptom(cases, own())
            .or_else(|| commonest_symptom(cases, failures.iter().copied()))
            .unwrap_or_default();
        let blame = |case: usize| cases[case].details.blame.as_deref();
        let blamed = own().filter_map(|case| Some((!blame(case)?.names_a_side(), case))).min();
        let example = blamed.map_or(usual, |(_, case)| case);
        let is_news = |term: &(Facet, &str)| {
            let is_named = joined.iter().chain([&terms]).any(|terms| terms.contains(term));
            !is_named && !cases.iter().all(|case| evidence::has_terms(&case.id, &[*term]))
        };
        let shared = match terms.is_empty() {
            true => evidence::shared_terms(cases, &failures),
            false => {
                evidence::shared_targets(cases, &failures).into_iter().filter(is_news).collect()
            }
        };
        Self { terms, shared, joined, failures, passes, symptom, example }
    }

    /// "client nodejs + transport http".
    pub fn title(&self) -> String {
        let words = |terms: &Terms<'_>| {
            let terms: Vec<_> =
                terms.iter().map(|(facet, value)| format!("{facet} {value}")).collect();
            terms.join(" + ")
        };
        let parts: Vec<_> = [&self.terms].into_iter().chain(&self.joined).collect();
        let own = with_alternatives(&parts)
            .unwrap_or_else(|| Vec::from_iter(parts.into_iter().map(words)).join(", and "));
        match (self.terms.is_empty(), self.shared.is_empty()) {
            (false, true) => own,
            (false, false) => format!("{own}, all with {}", words(&self.shared)),
            (true, true) => "the whole run".into(),
            (true, false) => format!("the whole run, which is all {}", words(&self.shared)),
        }
    }
}

/// "server nodejs + client cpp or go", if the parts differ in only one value.
fn with_alternatives(parts: &[&Terms<'_>]) -> Option<String> {
    let facets = |terms: &Terms<'_>| Vec::from_iter(terms.iter().map(|&(facet, _)| facet));
    let shared = facets(parts.first()?);
    if parts.iter().any(|terms| facets(terms) != shared) {
        return None;
    }
    let values_at = |at: usize| BTreeSet::from_iter(parts.iter().map(|terms| terms[at].1));
    let values: Vec<_> = (0..shared.len()).map(values_at).collect();
    let term = |(facet, values)| format!("{facet} {}", Vec::from_iter(values).join(" or "));
    (values.iter().filter(|values| values.len() > 1).count() == 1)
        .then(|| Vec::from_iter(shared.into_iter().zip(values).map(term)).join(" + "))
}

impl fmt::Display for Cause<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let failed = self.failures.len();
        let total = self.failures.len() + self.passes;
        write!(formatter, "{}: {failed} of {total} fail ({})", self.title(), self.symptom)
    }
}
