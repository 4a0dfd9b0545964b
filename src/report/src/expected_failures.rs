//! The known failures that a run's results call for.

use crate::patterns::shortest_entries;
use std::collections::HashSet;
use thrift_cross_matrix::{Case, CaseList, Definition, Matrix};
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
            names.filter(|name| !definition.flaky.covers(name))
        };
        let mut failed: Vec<_> = names(false).collect();
        let mut passed: HashSet<_> = names(true).collect();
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
        let still_true = |entry: &String| {
            let (passed, others): (Vec<_>, Vec<_>) =
                self.matrix.listed_by(entry).partition(|case| self.passed.contains(case.name()));
            match self.passed.contains(entry) {
                true => Vec::new(),
                false if self.is_beyond_matrix(entry) => vec![entry.clone()],
                false if passed.is_empty() && !others.is_empty() => vec![entry.clone()],
                false => shortest_entries(self.matrix, &others),
            }
        };
        self.with_failures(self.known.entries.iter().flat_map(still_true).collect())
    }

    /// The cases of [`Self::overwritten`], in few entries.
    pub fn shortest(&self) -> CaseList {
        let (mut entries, within): (Vec<_>, Vec<_>) =
            self.overwritten().entries.into_iter().partition(|it| self.is_beyond_matrix(it));
        let cases: Vec<&Case> = within.iter().flat_map(|it| self.matrix.listed_by(it)).collect();
        entries.extend(shortest_entries(self.matrix, &cases));
        entries.sort_unstable();
        self.known.with_entries(entries)
    }

    /// Whether it may stand for cases of an agent that is absent, or the filters leave it alone.
    fn is_beyond_matrix(&self, entry: &str) -> bool {
        (self.matrix.may_define(entry) && !self.matrix.defines(entry))
            || self.matrix.may_cover_only_absent_agent(entry)
            || (self.is_filtered && self.matrix.listed_by(entry).next().is_none())
    }

    /// A file that was sorted stays so. In any other, new entries come last.
    fn with_failures(&self, entries: Vec<String>) -> CaseList {
        let kept = self.known.with_entries(entries);
        let added = self.failed.iter().filter(|name| !kept.covers(name));
        let mut entries: Vec<_> = kept.entries.iter().chain(added).cloned().collect();
        if self.known.entries.is_sorted() {
            entries.sort_unstable();
        }
        kept.with_entries(entries)
    }
}
