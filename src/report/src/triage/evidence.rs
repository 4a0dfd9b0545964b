//! Splits and joins the causes that the matrix's values suggest, by blame and by error lines.

use super::facet::Facet;
use crate::blame_groups::BlameKey;
use std::collections::{BTreeMap, HashSet};
use thrift_cross_matrix::{CaseId, DIMENSIONS, Role};
use thrift_cross_results::{CaseResult, masked};

pub(super) type Terms<'a> = Vec<(Facet, &'a str)>;

/// Failures that seem to have one cause.
#[derive(Clone, Debug)]
pub(super) struct Group<'a> {
    pub terms: Terms<'a>,
    /// The terms of the groups that were joined to it.
    pub joined: Vec<Terms<'a>>,
    pub failures: Vec<usize>,
    pub passes: usize,
}

/// Who reported the error, and its line without what differs between cases. A server's log counts
/// only where the client's has no error, since servers report every connection that breaks.
pub(super) fn error(case: &CaseResult) -> Option<(Role, String)> {
    let lines = case.details.error_lines.as_deref()?;
    let role = [Role::Client, Role::Server].into_iter().find(|&it| !lines[it].is_empty())?;
    let layers = [&case.id.protocol, &case.id.transport, &case.id.socket];
    let values: Vec<_> = layers.iter().flat_map(|it| it.split('-')).collect();
    let line = masked(&lines[role]);
    let words = line.split(|it: char| !it.is_alphanumeric()).filter(|it| !values.contains(it));
    Some((role, words.collect::<Vec<_>>().join(" ")))
}

/// What failures of one cause have in common.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Mark {
    Blame(BlameKey),
    /// With the target that printed it, where that matters.
    ErrorLine(Option<String>, String),
}

fn blame(case: &CaseResult) -> Option<Mark> {
    let blame = case.details.blame.as_deref().filter(|blame| blame.names_a_side())?;
    Some(Mark::Blame(BlameKey::of(&case.id, blame)))
}

/// The failures of each error line, the commonest first.
pub(super) fn by_error(cases: &[CaseResult], failures: &[usize]) -> Vec<Vec<usize>> {
    let mut parts = BTreeMap::<_, Vec<_>>::new();
    failures.iter().for_each(|&case| parts.entry(error(&cases[case])).or_default().push(case));
    let mut parts: Vec<_> = parts.into_values().collect();
    parts.sort_by_key(|part| std::cmp::Reverse(part.len()));
    parts
}

/// The values that all these cases have.
pub(super) fn shared_terms<'a>(cases: &'a [CaseResult], failures: &[usize]) -> Terms<'a> {
    let value = |case: usize, dimension: usize| cases[case].id.values()[dimension];
    let shared = (0..DIMENSIONS.len()).filter_map(|dimension| {
        let first = value(*failures.first()?, dimension);
        let is_shared = failures.iter().all(|&case| value(case, dimension) == first);
        is_shared.then_some((Facet { dimension, side: None }, first))
    });
    shared.collect()
}

/// The server or the client that all these cases have.
pub(super) fn shared_targets<'a>(cases: &'a [CaseResult], failures: &[usize]) -> Terms<'a> {
    let mut shared = shared_terms(cases, failures);
    shared.retain(|(facet, _)| Role::BOTH.into_iter().any(|role| facet.names_target_of(role)));
    shared
}

pub(super) fn has_terms(id: &CaseId, terms: &[(Facet, &str)]) -> bool {
    terms.iter().all(|(facet, value)| facet.part(id.values()[facet.dimension]) == *value)
}

impl<'a> Group<'a> {
    /// One group for each fault among its failures.
    pub fn split(self, cases: &'a [CaseResult]) -> Vec<Self> {
        let shared = shared_terms(cases, &self.failures);
        let has_one = |role: Role| shared.iter().any(|(facet, _)| facet.names_target_of(role));
        let mut parts: Vec<(Option<Mark>, Vec<usize>)> = Vec::new();
        for part in by_error(cases, &self.failures) {
            let error = error(&cases[part[0]]);
            // Each partner of one faulty program has its own words for that fault.
            let telling = error.filter(|(role, _)| !has_one(role.other()) || has_one(*role));
            let usual = part
                .iter()
                .find_map(|&case| blame(&cases[case]))
                .or_else(|| telling.map(|(_, line)| Mark::ErrorLine(None, line)));
            for case in part {
                let mark = blame(&cases[case]).or_else(|| usual.clone());
                match parts.iter_mut().find(|(known, _)| *known == mark) {
                    Some((_, failures)) => failures.push(case),
                    None => parts.push((mark, vec![case])),
                }
            }
        }
        // Failures without evidence of their own stay with the largest part.
        if let Some(at) = parts.iter().position(|it| it.0.is_none()).filter(|_| parts.len() > 1) {
            let (_, mut silent) = parts.remove(at);
            parts[0].1.append(&mut silent);
        }
        if parts.len() == 1 {
            return vec![self];
        }
        parts.into_iter().map(|(_, failures)| self.part(cases, &shared, failures)).collect()
    }

    fn part(
        &self,
        cases: &'a [CaseResult],
        of_whole: &Terms<'a>,
        mut failures: Vec<usize>,
    ) -> Self {
        failures.sort_unstable();
        let own =
            shared_terms(cases, &failures).into_iter().filter(|term| !of_whole.contains(term));
        let mut terms: Terms<'a> = own.chain(self.terms.iter().copied()).collect();
        terms.sort_by_key(|(facet, _)| facet.dimension);
        terms.dedup_by_key(|(facet, _)| facet.dimension);
        let passes = cases.iter().filter(|case| case.passed && has_terms(&case.id, &terms)).count();
        Self { terms, joined: Vec::new(), failures, passes }
    }

    /// What another group of the same cause would have too: its blame, or an error of a program
    /// that its terms name.
    fn marks(&self, cases: &[CaseResult]) -> HashSet<Mark> {
        let blames = self.failures.iter().filter_map(|&case| blame(&cases[case]));
        let commonest = by_error(cases, &self.failures).first().and_then(|it| error(&cases[it[0]]));
        let own_error = commonest.and_then(|(role, line)| {
            let (_, target) = self.terms.iter().find(|(facet, _)| facet.names_target_of(role))?;
            let names_partner = self.terms.iter().any(|it| it.0.names_target_of(role.other()));
            (!names_partner).then(|| Mark::ErrorLine(Some((*target).into()), line))
        });
        blames.chain(own_error).collect()
    }
}

/// Makes one group of those that have the same evidence.
pub(super) fn join<'a>(cases: &[CaseResult], groups: Vec<Group<'a>>) -> Vec<Group<'a>> {
    let mut joined: Vec<(HashSet<Mark>, Group<'a>)> = Vec::new();
    for group in groups {
        let marks = group.marks(cases);
        let Some((_, earlier)) = joined.iter_mut().find(|it| !it.0.is_disjoint(&marks)) else {
            joined.push((marks, group));
            continue;
        };
        earlier.failures.extend(group.failures);
        earlier.failures.sort_unstable();
        earlier.failures.dedup();
        earlier.passes += group.passes;
        if group.terms != earlier.terms && !earlier.joined.contains(&group.terms) {
            earlier.joined.push(group.terms);
        }
    }
    joined.into_iter().map(|(_, group)| group).collect()
}
