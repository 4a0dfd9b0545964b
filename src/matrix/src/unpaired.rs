//! Finds what a file offers in vain, since no side of the other role offers it too.

use crate::role::Role;
use crate::side::Side;
use crate::source::{Author, quote};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

/// A sentence for each value of `sides` that none of `partners` has, and for each side that is not
/// `paired` for another reason.
pub(crate) fn describe(
    role: Role,
    sides: &[Arc<Side>],
    partners: &[Arc<Side>],
    paired: &[bool],
) -> BTreeSet<String> {
    let mut offered_by_service = HashMap::<_, HashSet<_>>::new();
    for partner in partners {
        offered_by_service.entry(partner.service_name()).or_default().extend(partner.offered());
    }
    let nothing = HashSet::new();
    let mut sentences = BTreeSet::new();
    for (side, is_paired) in
        sides.iter().zip(paired).filter(|(side, _)| side.author == Author::User)
    {
        let lacks =
            |what: &str| format!("{role} {}: no {} {what}", quote(&side.name), role.other());
        let offered = match offered_by_service.get(side.service_name()) {
            Some(offered) => offered,
            None if partners.is_empty() => &nothing,
            None => {
                sentences.insert(lacks(&format!("has the service {}", side.service_name())));
                continue;
            }
        };
        let mut alone = side.offered().filter(|value| !offered.contains(value)).peekable();
        if alone.peek().is_none() && !is_paired {
            sentences.insert(lacks("shares a protocol, a transport and a socket with it"));
        }
        sentences
            .extend(alone.map(|(kind, value)| lacks(&format!("has the {kind} {}", quote(value)))));
    }
    sentences
}
