//! Groups diagnosed cases by who is at fault, and in what.

use crate::category::counted;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use thrift_cross_matrix::CaseId;
use thrift_cross_results::{Blame, BlameKind, masked};

#[derive(Debug)]
pub struct BlameGroup<'a> {
    /// The blame is the first one's.
    cases: Vec<&'a CaseId>,
    blame: &'a Blame,
}

/// The same for cases in which the same program is wrong in the same way.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct BlameKey {
    culprit: String,
    kind: BlameKind,
    method: Option<String>,
    /// Only where the kind says nothing.
    sentence: Option<String>,
}

impl BlameKey {
    pub fn of(id: &CaseId, blame: &Blame) -> Self {
        use BlameKind::{BrokenTransport, HttpStatus, Other, SpentConnection};
        let strikes_any_call = matches!(blame.kind, BrokenTransport | HttpStatus | SpentConnection);
        Self {
            culprit: blame.culprit(id),
            kind: blame.kind,
            method: blame.method.clone().filter(|_| !strikes_any_call),
            sentence: (blame.kind == Other).then(|| masked(&blame.sentence)),
        }
    }
}

/// The largest first, and those that name no side last.
pub fn blame_groups<'a>(
    cases: impl Iterator<Item = (&'a CaseId, &'a Blame)>,
) -> Vec<BlameGroup<'a>> {
    let mut groups = BTreeMap::new();
    for (id, blame) in cases {
        let pair = (!blame.names_a_side()).then_some((&id.server, &id.client));
        let group = groups.entry((BlameKey::of(id, blame), pair));
        group.or_insert(BlameGroup { cases: Vec::new(), blame }).cases.push(id);
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort_by_key(|group| (!group.blame.names_a_side(), Reverse(group.cases.len())));
    groups
}

impl BlameGroup<'_> {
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
    fn kind_and_method_make_a_group_but_a_transport_breaks_at_any_call() {
        let blames = [
            (BlameKind::HttpStatus, "testVoid", "reply 1"),
            (BlameKind::HttpStatus, "testBinary", "reply 2"),
            (BlameKind::Closed, "testUuid", "the server reset the connection"),
            (BlameKind::Closed, "testUuid", "the server closed the connection"),
            (BlameKind::Closed, "testI64", "the server closed the connection"),
            (BlameKind::Other, "testI64", "one thing"),
            (BlameKind::Other, "testI64", "another"),
        ];
        let blames = blames.map(|(kind, method, sentence)| Blame {
            kind,
            method: Some(method.into()),
            sentence: sentence.into(),
            ..Blame::default()
        });
        let id = CaseId::from(["a"; 5]);
        let groups = blame_groups(blames.iter().map(|blame| (&id, blame)));
        assert_eq!(groups.iter().map(|it| it.cases.len()).collect::<Vec<_>>(), [2, 2, 1, 1, 1]);
    }
}
