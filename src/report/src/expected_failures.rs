//! The known failures that a run's results call for.

use crate::patterns::shortest_entries;
use std::cell::LazyCell;
use std::collections::HashSet;
use thrift_cross_matrix::{Case, CaseList, Definition, Matrix, NameSet};
use thrift_cross_results::Results;

pub struct ExpectedFailures<'a> {
    known: &'a CaseList,
    matrix: &'a Matrix,
    /// In the order of their names.
    failed: Vec<String>,
    /// Every time that they ran.
    passed: HashSet<String>,
    is_filtered: bool,
}

impl<'a> ExpectedFailures<'a> {
    /// With `only` some cases, the others count as not run, and no entry goes for naming no case.
    pub fn new(
        definition: &'a Definition,
        matrix: &'a Matrix,
        results: &Results,
        only: Option<&[&Case]>,
    ) -> Self {
        let only = only.map(|cases| cases.iter().map(|case| case.id()).collect::<HashSet<_>>());
        // A program that could not be executed says nothing about its cases, nor does a flaky case.
        let names = |passed| {
            let ran = results.judged.iter().filter(|case| !case.details.could_not_run);
            let ran = ran.filter(|case| only.as_ref().is_none_or(|only| only.contains(&case.id)));
            let names = ran.filter(move |case| case.passed == passed).map(|case| case.id.name());
            definition.flaky.not_covered(names.collect())
        };
        let mut failed = names(false);
        let mut passed = HashSet::from_iter(names(true));
        failed.sort_unstable();
        failed.iter().for_each(|name| _ = passed.remove(name));
        Self {
            known: &definition.known_failures,
            matrix,
            failed,
            passed,
            is_filtered: only.is_some(),
        }
    }

    /// The known failures, and every case that failed.
    pub fn merged(&self) -> CaseList {
        self.with_failures(self.known.entries.clone())
    }

    /// Every case that failed, and the known failures that exist but did not run. A pattern that
    /// covers a pass gives way to narrower ones.
    pub fn overwritten(&self) -> CaseList {
        let all = self.matrix.all_cases();
        let passes = NameSet::new(all.len(), |case| self.passed.contains(all[case].name()));
        // Patterns may overlap, and a case needs only one narrower entry.
        let mut without_entry = NameSet::new(all.len(), |case| !passes.contains(case));
        let index = self.matrix.name_index();
        let mut entries = Vec::new();
        for entry in self.known.entries.iter().filter(|&entry| !self.passed.contains(entry)) {
            if self.matrix.defines(entry) || self.is_beyond_matrix(entry) {
                entries.push(entry.clone());
            } else if self.matrix.is_unused_entry(entry) {
                continue;
            } else if index.matching_among(entry, &passes).next().is_none() {
                entries.push(entry.clone());
            } else {
                let others: Vec<_> = index.matching_among(entry, &without_entry).collect();
                let listed = LazyCell::new(|| Vec::from_iter(index.matching(entry)));
                let is_allowed =
                    |case| !passes.contains(case) && listed.binary_search(&case).is_ok();
                entries.extend(shortest_entries(self.matrix, &others, is_allowed));
                without_entry.remove(&others);
            }
        }
        self.with_failures(entries)
    }

    /// The cases of [`Self::overwritten`], in few entries.
    pub fn shortest(&self) -> CaseList {
        let (mut entries, within): (Vec<_>, Vec<_>) =
            self.overwritten().entries.into_iter().partition(|it| self.is_beyond_matrix(it));
        let mut is_listed = vec![false; self.matrix.all_cases().len()];
        let listed = self.matrix.positions_listed_by_any(&Vec::from_iter(&within));
        listed.into_iter().for_each(|case| is_listed[case] = true);
        let cases: Vec<_> = (0..is_listed.len()).filter(|&case| is_listed[case]).collect();
        entries.extend(shortest_entries(self.matrix, &cases, |case| is_listed[case]));
        entries.sort_unstable();
        self.known.with_entries(entries)
    }

    /// Whether it may stand for cases of an agent that is absent, or the filters leave it alone.
    fn is_beyond_matrix(&self, entry: &str) -> bool {
        (self.matrix.may_define(entry) && !self.matrix.defines(entry))
            || self.matrix.may_cover_only_absent_agent(entry)
            || (self.is_filtered && self.matrix.is_unused_entry(entry))
    }

    /// A file that was sorted stays so. In any other, new entries come last.
    fn with_failures(&self, entries: Vec<String>) -> CaseList {
        let kept = self.known.with_entries(entries);
        let mut entries = [kept.entries.clone(), kept.not_covered(self.failed.clone())].concat();
        if self.known.entries.is_sorted() {
            entries.sort_unstable();
        }
        kept.with_entries(entries)
    }
}
