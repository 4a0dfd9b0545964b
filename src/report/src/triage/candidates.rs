//! Finds every set of values under which all cases, or nearly all, fail.

use super::facet::Facet;
use std::collections::HashMap;
use thrift_cross_matrix::Numbering;
use thrift_cross_results::CaseResult;

/// All five values would name a single case.
const MOST_TERMS: usize = 4;
/// At least four cases in five must fail under a cause.
const FAILURES_FOR_EACH_PASS: usize = 4;

/// Whether these counts are enough to speak of a cause.
pub(super) fn is_convincing(failures: usize, passes: usize) -> bool {
    failures >= 2 && failures >= FAILURES_FOR_EACH_PASS * passes
}

#[derive(Debug)]
pub(super) struct Candidate<'a> {
    pub terms: Vec<(Facet, &'a str)>,
    /// Ascending.
    pub failures: Vec<u32>,
    pub passes: usize,
}

/// One facet's value for every case.
struct Column<'a> {
    facet: Facet,
    values: Vec<&'a str>,
    of_case: Vec<u32>,
}

impl<'a> Column<'a> {
    /// `None` for a half that is always the whole.
    fn new(facet: Facet, numbering: &Numbering<'a>) -> Option<Self> {
        let wholes = &numbering.values[facet.dimension];
        if facet.side.is_some() && wholes.iter().all(|&whole| facet.part(whole) == whole) {
            return None;
        }
        let mut values = Vec::new();
        let mut numbers = HashMap::new();
        let number = |&whole: &&'a str| {
            *numbers.entry(facet.part(whole)).or_insert_with_key(|&part| {
                values.push(part);
                values.len() as u32 - 1
            })
        };
        let parts: Vec<_> = wholes.iter().map(number).collect();
        let of_case =
            numbering.rows.iter().map(|row| parts[row[facet.dimension] as usize]).collect();
        Some(Self { facet, values, of_case })
    }

    /// For each value with several failures among these cases, its failures and its passes.
    fn split(&self, failures: &[u32], passes: &[u32]) -> Vec<Group<'a>> {
        let value_of = |case: &u32| self.of_case[*case as usize];
        let mut sorted = failures.to_vec();
        sorted.sort_by_key(value_of);
        let runs = sorted.chunk_by(|a, b| value_of(a) == value_of(b)).filter(|run| run.len() > 1);
        let mut groups = Vec::new();
        let mut group_of_value = vec![usize::MAX; self.values.len()];
        for run in runs {
            let value = value_of(&run[0]) as usize;
            group_of_value[value] = groups.len();
            groups.push(Group { value: self.values[value], failures: run.into(), passes: vec![] });
        }
        for case in if groups.is_empty() { &[] } else { passes } {
            if let Some(group) = groups.get_mut(group_of_value[value_of(case) as usize]) {
                group.passes.push(*case);
            }
        }
        groups
    }
}

struct Group<'a> {
    value: &'a str,
    failures: Vec<u32>,
    passes: Vec<u32>,
}

pub(super) fn find(cases: &[CaseResult]) -> Vec<Candidate<'_>> {
    let numbering: Numbering<'_> = cases.iter().map(|case| &case.id).collect();
    let columns: Vec<_> = Facet::all().filter_map(|facet| Column::new(facet, &numbering)).collect();
    let those = |is: fn(&CaseResult) -> bool| -> Vec<u32> {
        (0..).zip(cases).filter(|(_, case)| is(case)).map(|(position, _)| position).collect()
    };
    let failures = those(CaseResult::is_unexpected_failure);
    let passes = those(|case| case.passed);
    let mut search = Search { columns: &columns, terms: Vec::new(), found: Vec::new() };
    search.visit(failures, &passes, 1.0);
    search.found
}

struct Search<'a, 'columns> {
    columns: &'columns [Column<'a>],
    /// What the cases being visited have in common, in the order of the dimensions.
    terms: Vec<(Facet, &'a str)>,
    found: Vec<Candidate<'a>>,
}

impl Search<'_, '_> {
    /// A part of a candidate is one itself only if it has at most half the share of passes.
    fn visit(&mut self, failures: Vec<u32>, passes: &[u32], most_passing: f64) {
        let passing = passes.len() as f64 / (passes.len() + failures.len()) as f64;
        let is_candidate = is_convincing(failures.len(), passes.len()) && passing <= most_passing;
        let most_passing = if is_candidate { passing / 2.0 } else { most_passing };
        // Where nothing passes, a further term could only say less.
        if !passes.is_empty() && self.terms.len() < MOST_TERMS {
            let last = self.terms.last().map(|(facet, _)| facet.dimension);
            for column in self.columns.iter().filter(|one| Some(one.facet.dimension) > last) {
                for group in column.split(&failures, passes) {
                    // A term that leaves out no pass adds nothing.
                    if group.passes.len() < passes.len() {
                        self.terms.push((column.facet, group.value));
                        self.visit(group.failures, &group.passes, most_passing);
                        self.terms.pop();
                    }
                }
            }
        }
        if is_candidate {
            let terms = self.terms.clone();
            self.found.push(Candidate { terms, failures, passes: passes.len() });
        }
    }
}
