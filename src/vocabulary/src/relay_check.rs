//! The checks of a user's own pair, which the runner's relay makes, and what the relay then saw.

use crate::check::CheckSpec;
use crate::finding::Finding;
use std::sync::Arc;

/// One check, as it tests one side of a pair.
#[derive(Clone, Debug)]
pub struct RelayCheck {
    pub spec: CheckSpec,
    pub tested: Tested,
    /// Those that the pair must pass before it can be said to break this one, the most basic first.
    pub needs: Vec<Arc<RelayCheck>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tested {
    Server,
    Client,
    /// Nothing is changed, so a failure names no side.
    Pair,
}

impl Tested {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Server => "server",
            Self::Client => "client",
            Self::Pair => "pair",
        }
    }
}

/// What the relay saw in one attempt.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Relayed {
    pub check: CheckCourse,
    /// `None` if the client's own exit status has to tell whether the server works.
    pub oneway: Option<OnewayCalls>,
}

/// What became of the check that the relay was to make.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum CheckCourse {
    /// Nothing was changed, or found wrong.
    #[default]
    AsUsual,
    /// The check has not come into play, for this reason.
    Idle(String),
    /// A message was changed, and the pair has to pass. The finding shows the last such message.
    Changed {
        last: Box<Finding>,
        /// Whether a pass shows that the side has taken one: a oneway call may still be unread.
        is_taken: bool,
    },
    /// A message breaks the check's rule.
    Broken(Box<Finding>),
    /// The attempt says nothing of the check, however it has ended.
    Void(String),
}

/// The calls of a client that has no reply by which to judge its server.
#[derive(Clone, Debug, PartialEq)]
pub enum OnewayCalls {
    /// All were whole and oneway, and the server took them.
    Taken,
    /// Completes "the server ...".
    ServerAtFault(String),
    /// Completes "the client ...".
    ClientAtFault(String),
}
