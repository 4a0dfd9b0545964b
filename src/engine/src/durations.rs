//! How long a case is likely to take, by those that have finished.

use std::cell::RefCell;
use std::collections::HashMap;
use std::time::Duration;
use thrift_cross_matrix::{CaseId, digest};

/// Cases that differ only in their protocol, which hardly changes how long they take. It has a part
/// for each side, with the transport and the socket.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Kind([u64; 2]);

impl Kind {
    pub fn of(id: &CaseId) -> Self {
        let [server, client, _, transport, socket] = id.values();
        Self([digest([server, "", transport, socket]), digest(["", client, transport, socket])])
    }
}

/// A kind that has not been seen counts as slower than any that has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Estimate {
    Seen(Duration),
    /// What the slower of its sides has taken with other partners.
    FromSides(Duration),
    Unknown,
}

/// Of all runs of an engine.
#[derive(Default)]
pub(crate) struct Durations {
    last_of_kind: RefCell<HashMap<Kind, Duration>>,
    /// The least, since a longer one may have been its partner's doing.
    least_of_side: RefCell<HashMap<u64, Duration>>,
}

impl Durations {
    pub fn record(&self, kind: Kind, duration: Duration) {
        self.last_of_kind.borrow_mut().insert(kind, duration);
        for side in kind.0 {
            let mut sides = self.least_of_side.borrow_mut();
            sides.entry(side).and_modify(|it| *it = duration.min(*it)).or_insert(duration);
        }
    }

    pub fn estimate(&self, kind: Kind) -> Estimate {
        if let Some(&last) = self.last_of_kind.borrow().get(&kind) {
            return Estimate::Seen(last);
        }
        let sides = self.least_of_side.borrow();
        let slower = kind.0.iter().filter_map(|side| sides.get(side).copied()).max();
        slower.map_or(Estimate::Unknown, Estimate::FromSides)
    }
}
