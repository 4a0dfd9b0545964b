//! Groups diagnosed cases by who is at fault, and in what.

use crate::category::counted;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use thrift_cross_matrix::Case;
use thrift_cross_results::{Blame, CaseResult, masked};

#[derive(Debug)]
pub struct FaultGroup<'a> {
    /// The values of each case. The blame is the first one's.
    cases: Vec<[&'a str; 5]>,
    blame: &'a Blame,
}

/// Empty if the case was not diagnosed.
pub(crate) fn blame_lines(case: &CaseResult) -> Vec<String> {
    case.details.blame.iter().flat_map(|blame| blame.lines(case.id.values())).collect()
}

/// The same for cases in which the same program is wrong in the same way.
pub(crate) fn fault_key(values: [&str; 5], blame: &Blame) -> String {
    format!("{}: {}", blame.culprit(values), masked(&blame.sentence))
}

/// The largest first, and those that name no side last.
pub fn fault_groups<'a>(
    cases: impl Iterator<Item = ([&'a str; 5], &'a Blame)>,
) -> Vec<FaultGroup<'a>> {
    let mut groups = BTreeMap::new();
    for (values, blame) in cases {
        let pair = (!blame.names_a_side()).then(|| (values[0], values[1]));
        let group = groups.entry((fault_key(values, blame), pair));
        group.or_insert(FaultGroup { cases: Vec::new(), blame }).cases.push(values);
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort_by_key(|group| (!group.blame.names_a_side(), Reverse(group.cases.len())));
    groups
}

impl FaultGroup<'_> {
    /// Lists at most `names` of its cases.
    pub fn lines(&self, names: usize) -> Vec<String> {
        let mut lines = self.blame.lines(self.cases[0]);
        lines[0] += &format!(" ({})", counted(self.cases.len(), "case", "cases"));
        lines[1..].iter_mut().for_each(|line| line.insert_str(0, "  "));
        let names = self.cases.iter().take(names);
        lines.extend(names.map(|&values| format!("  - {}", Case::name_of(values))));
        lines
    }
}
