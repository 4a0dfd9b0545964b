//! How far a case got before it failed.

use serde::{Deserialize, Serialize};
use std::fmt;
use thrift_cross_engine::{Fault, Verdict};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    ServerStart,
    Client,
    Timeout,
    ClientCheck,
    ServerStop,
    IdlComparison,
}

impl Stage {
    /// That of its first fault, of which later ones may be effects.
    pub fn of(verdict: &Verdict) -> Option<Self> {
        Some(match verdict.faults.first().filter(|_| !verdict.could_not_run())? {
            Fault::ServerEndedFirst(_)
            | Fault::ServerNeverListened { .. }
            | Fault::PortHeldByOther { .. } => Stage::ServerStart,
            Fault::IdlsDiffer(_) => Stage::IdlComparison,
            Fault::ClientTimedOut { .. } => Stage::Timeout,
            Fault::ClientCannotFail { .. } | Fault::ClientNotOneway(_) => Stage::ClientCheck,
            Fault::ServerEndedEarly(_)
            | Fault::ServerEndedBadly(_)
            | Fault::SharedServerEnded(_)
            | Fault::ServerIgnoredStop { .. } => Stage::ServerStop,
            _ => Stage::Client,
        })
    }
}

/// Completes "it failed ...".
impl fmt::Display for Stage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Stage::ServerStart => "at the server's start",
            Stage::Client => "in the client's tests",
            Stage::Timeout => "by a time-out",
            Stage::ClientCheck => "with a client that cannot fail",
            Stage::ServerStop => "at the server's end",
            Stage::IdlComparison => "in the comparison of the IDLs",
        })
    }
}
