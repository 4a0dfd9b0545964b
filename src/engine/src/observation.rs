//! What an attempt saw happen. Nothing here says whether that is good.

use crate::command::Command;
use crate::ending::Ending;
use crate::platform::{Listener, Stray};
use crate::verdict::Fault;
use std::time::Duration;
use thrift_cross_matrix::{PerRole, Role, SocketKind};
use thrift_cross_vocabulary::{Findings, OnewayCalls, Relayed};

pub(crate) struct Observation {
    pub course: Course,
    /// What the reference peer printed in each role, where its findings count.
    pub findings: PerRole<Findings>,
    pub commands: PerRole<Command>,
    pub strays: Vec<(Role, Stray)>,
    pub conditions: Conditions,
    /// For a confirmation, how the shared server had ended.
    pub shared_server_end: Option<ServerEnd>,
}

/// How far the attempt got.
#[derive(Clone, Debug)]
pub(crate) enum Course {
    /// The runner could not see it through, so it says nothing of the pair.
    CutShort(Fault),
    ServerEndedFirst(Ending),
    ServerNeverListened,
    PortHeldByOther {
        port: u16,
    },
    ClientRan(ClientRun),
}

#[derive(Clone, Debug)]
pub(crate) struct ClientRun {
    pub client_end: ClientEnd,
    /// `None` while the server still runs.
    pub server_end: Option<ServerEnd>,
    pub port: u16,
    /// Where the server listened when the client started.
    pub listeners_before: Vec<Listener>,
    /// Where it listened after the client. This is not asked again after a pass over TCP.
    pub listeners_after: Vec<Listener>,
    /// If the traffic has passed through a relay that can read it.
    pub relayed: Option<Relayed>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ClientEnd {
    Ended(Ending),
    TimedOut,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum ServerEnd {
    Early(Ending),
    /// A server is killed where there is no `signal`.
    WhenTold {
        signal: Option<i32>,
        ending: Ending,
    },
    IgnoredStop {
        signal: i32,
        grace: Duration,
    },
}

/// What the machine and its other users had to do with an attempt. These decide on reruns, and
/// never on a verdict.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Conditions {
    pub port_was_taken: bool,
    /// Load or a shortage may have caused what was seen.
    pub was_crowded: bool,
    pub was_paused: bool,
    /// The pair waited so long for a CPU that it may have tripped a time limit of its own.
    pub was_starved: bool,
    /// Other cases ran at the same time.
    pub had_company: bool,
}

impl Conditions {
    /// A pause or a lack of CPU may trip a time limit of the programs' own.
    pub fn may_cause_failure(self) -> bool {
        self.was_crowded || self.was_paused || self.was_starved
    }
}

impl ClientEnd {
    pub const SUCCESS: Self = Self::Ended(Ending::Exited(0));

    /// A client that timed out has not ended at all.
    pub fn is_failed_ending(self) -> bool {
        self != Self::SUCCESS && self != Self::TimedOut
    }
}

impl ClientRun {
    pub fn oneway_calls(&self) -> Option<&OnewayCalls> {
        self.relayed.as_ref()?.oneway.as_ref()
    }
}

impl Course {
    pub fn client_run(&self) -> Option<&ClientRun> {
        match self {
            Course::ClientRan(client_run) => Some(client_run),
            _ => None,
        }
    }
}

/// Whether the server listens on the kind of socket that its case is about.
pub(crate) fn listens_on(kind: SocketKind, listeners: &[Listener]) -> bool {
    let wants_tcp = kind == SocketKind::Tcp;
    listeners.iter().any(|listener| listener.ours && listener.address.is_some() == wants_tcp)
}
