//! Groups diagnosed cases by who is at fault, and in what.

use crate::category::counted;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use thrift_cross_matrix::CaseId;
use thrift_cross_results::{Blame, CaseResult, masked};

#[derive(Debug)]
pub struct FaultGroup<'a> {
    /// The blame is the first one's.
    cases: Vec<&'a CaseId>,
    blame: &'a Blame,
}

/// Empty if the case was not diagnosed.
pub(crate) fn blame_lines(case: &CaseResult) -> Vec<String> {
    case.details.blame.iter().flat_map(|blame| blame.lines(&case.id)).collect()
}

/// The same for cases in which the same program is wrong in the same way.
pub(crate) fn fault_key(id: &CaseId, blame: &Blame) -> String {
    // A fault of the transport strikes whichever call comes, and a close is a reset if bytes were unread.
    let fault = blame.sentence.rsplit("of the connection: ").next().unwrap_or_default();
    format!("{}: {}", blame.culprit(id), masked(&fault.replace(" reset ", " closed ")))
}

/// The largest first, and those that name no side last.
pub fn fault_groups<'a>(
    cases: impl Iterator<Item = (&'a CaseId, &'a Blame)>,
) -> Vec<FaultGroup<'a>> {
    let mut groups = BTreeMap::new();
    for (id, blame) in cases {
        let pair = (!blame.names_a_side()).then_some((&id.server, &id.client));
        let group = groups.entry((fault_key(id, blame), pair));
        group.or_insert(FaultGroup { cases: Vec::new(), blame }).cases.push(id);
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
        lines.extend(names.map(|id| format!("  - {}", id.name())));
        lines
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_fault_is_one_group_at_any_call_of_a_transport_and_however_it_closes() {
        let blames = [
            "testVoid, reply 1, byte 0 of the connection: expected HTTP status 200",
            "testBinary, reply 2, byte 90 of the connection: expected HTTP status 200",
            "testUuid, call 10: the server reset the connection",
            "testUuid, call 12: the server closed the connection",
            "testI64, call 12: the server closed the connection",
        ];
        let blames = blames.map(|it| Blame { sentence: it.into(), ..Blame::default() });
        let id = CaseId::from(["a"; 5]);
        let groups = fault_groups(blames.iter().map(|blame| (&id, blame)));
        assert_eq!(groups.iter().map(|it| it.cases.len()).collect::<Vec<_>>(), [2, 2, 1]);
    }
}
