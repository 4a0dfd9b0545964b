//! The code of an attempt, and the words that explain it.

use crate::ending::{Ending, Signal};
use crate::platform::Absence;
use std::fmt;
use std::net::SocketAddr;
use std::time::Duration;
use thrift_cross_idl::Difference;
use thrift_cross_matrix::Role;
use thrift_cross_vocabulary::Finding;

/// Set if the client never ran, or the server misbehaved.
pub const CODE_ERROR: i32 = 64;
pub const CODE_TIMEOUT: i32 = 128;

const STATUS_BITS: [(i32, &str); 5] = [
    (1, "base types"),
    (2, "structs"),
    (4, "containers"),
    (8, "exceptions"),
    (CODE_ERROR, "unknown or set-up failed"),
];

/// The groups of tests that a client's exit status marks as failed. A status with any other bit is
/// not made of these, and 1 and 2 are what most runtimes give for any error at all.
pub fn failed_groups(status: i32) -> Vec<&'static str> {
    let all: i32 = STATUS_BITS.iter().map(|(bit, _)| bit).sum();
    let is_bits = status > 2 && status & !all == 0;
    let set = STATUS_BITS.iter().filter(|(bit, _)| is_bits && status & bit != 0);
    set.map(|&(_, group)| group).collect()
}

/// What a client's exit status can say, beyond that it failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExitStatusIs {
    /// ThriftTest's clients set a bit for each group of tests.
    FailedGroups,
    Any,
}

/// A side whose program is not there to be started.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unbuilt {
    pub role: Role,
    pub target: String,
    pub absence: Absence,
}

impl fmt::Display for Unbuilt {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { role, target, absence } = self;
        match absence {
            _ if !absence.is_not_built() => {
                write!(formatter, "{role} {target} cannot run: {absence}")
            }
            _ => write!(formatter, "{role} {target} is not built: {absence}"),
        }
    }
}

/// One thing that went wrong.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Fault {
    /// A missing program that may not be skipped.
    #[error("{0}")]
    Unbuilt(Unbuilt),
    #[error("{role} could not be started: {cause}")]
    CannotStart { role: Role, cause: String },
    /// The runner could not get a port, or learn who listens.
    #[error("the runner could not set the case up: {cause}")]
    SetUp { cause: String },
    #[error("{0}")]
    AgentLost(String),
    #[error("server {0} before it listened")]
    ServerEndedFirst(Ending),
    #[error("server did not listen within {} s", .delay.as_secs_f64())]
    ServerNeverListened { delay: Duration },
    #[error("port {port} is held by a process that the server did not start")]
    PortHeldByOther { port: u16 },
    #[error("client {}", with_groups(*.0, *.1))]
    ClientFailed(Ending, ExitStatusIs),
    #[error("client timed out after {} s", .timeout.as_secs_f64())]
    ClientTimedOut { timeout: Duration },
    #[error(
        "client passes with no working server: it also exits 0 against one that hangs up{}",
        if *.has_idl { "" } else { "; if it makes only oneway calls, give its target the key \"idl\"" }
    )]
    ClientCannotFail { has_idl: bool },
    /// Of a client that has exited 0 without a reply. The text says what that side did.
    #[error("client passes without a reply, but it {0}")]
    ClientNotOneway(String),
    #[error("server did not take the oneway calls: it {0}")]
    OnewayCallsNotTaken(String),
    /// By the reference peer, or by the relay in that side's place, of the other side.
    #[error("{}", .finding.summary())]
    Reported { by: Role, finding: Box<Finding> },
    /// No other case of the run would say so.
    #[error(
        "{} breaks `{check}`, which this check needs and the selection leaves out",
        .role.map_or("the pair", Role::as_str)
    )]
    BreaksNeededCheck { role: Option<Role>, check: String },
    /// This and the next only explain why a client failed.
    #[error("server listened only on {}, not on 127.0.0.1", listed(.0))]
    ListenedOnlyOn(Vec<SocketAddr>),
    #[error("server listened on TCP port {0}, not on its Unix socket")]
    ListenedOnPort(u16),
    #[error("server {0} before it was told to stop")]
    ServerEndedEarly(Ending),
    #[error("server {0} when told to stop")]
    ServerEndedBadly(Ending),
    #[error("server did not end within {} s of {}, and was killed", .grace.as_secs_f64(), Signal(*.signal))]
    ServerIgnoredStop { signal: i32, grace: Duration },
    /// A fresh server has not done the same with this check alone.
    #[error("{0}, once it had also served the checks before this one")]
    SharedServerEnded(Box<Fault>),
    #[error("the IDLs differ: {}", first_few(.0))]
    IdlsDiffer(Vec<Difference>),
    #[error("the run was interrupted")]
    Interrupted,
}

fn with_groups(ending: Ending, status_is: ExitStatusIs) -> String {
    let groups = failed_groups(ending.code()).join(", ");
    if groups.is_empty() || status_is == ExitStatusIs::Any {
        return ending.to_string();
    }
    format!("{ending}: {groups}")
}

fn first_few(differences: &[Difference]) -> String {
    const SHOWN: usize = 3;
    let mut parts = Vec::from_iter(differences.iter().take(SHOWN).map(Difference::to_string));
    if differences.len() > SHOWN {
        parts.push(format!("and {} more in the log", differences.len() - SHOWN));
    }
    parts.join("; ")
}

fn listed(addresses: &[SocketAddr]) -> String {
    let family = if addresses.iter().all(SocketAddr::is_ipv6) { " (IPv6)" } else { "" };
    addresses.iter().map(SocketAddr::to_string).collect::<Vec<_>>().join(", ") + family
}

impl Fault {
    pub(crate) fn set_up(cause: std::io::Error) -> Self {
        Fault::SetUp { cause: cause.to_string() }
    }

    fn code(&self) -> i32 {
        match self {
            Fault::ClientFailed(ending, _) => ending.code(),
            Fault::ClientTimedOut { .. } => CODE_TIMEOUT,
            Fault::ListenedOnlyOn(_) | Fault::ListenedOnPort(_) => 0,
            // The client's exit status has the bits, if it has failed.
            Fault::Reported { by: Role::Client, .. } => 0,
            _ => CODE_ERROR,
        }
    }
}

/// A pass is a verdict without faults.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Verdict {
    pub faults: Vec<Fault>,
}

impl Verdict {
    pub fn passed(&self) -> bool {
        self.faults.is_empty()
    }

    /// The client's status, or 128 for a time-out, with 64 set for a fault of the server.
    /// A negative code names a signal or a kill, and has no bits.
    pub fn code(&self) -> i32 {
        let codes = self.faults.iter().map(Fault::code);
        match codes.fold(0, |code, more| if code < 0 { code } else { code | more }) {
            0 if !self.passed() => CODE_ERROR,
            code => code,
        }
    }

    /// Unlike a client that exits 128 by itself.
    pub fn timed_out(&self) -> bool {
        self.faults.iter().any(|fault| matches!(fault, Fault::ClientTimedOut { .. }))
    }

    /// A program could not be executed at all, which no known-failure entry excuses.
    pub fn could_not_run(&self) -> bool {
        self.faults.iter().any(|fault| match fault {
            Fault::Unbuilt(_)
            | Fault::CannotStart { .. }
            | Fault::SetUp { .. }
            | Fault::AgentLost(_) => true,
            Fault::ServerEndedFirst(ending) | Fault::ClientFailed(ending, _) => {
                ending.means_not_executable()
            }
            _ => false,
        })
    }

    pub(crate) fn finding(&self) -> Option<&Finding> {
        self.faults.iter().find_map(|fault| match fault {
            Fault::Reported { finding, .. } => Some(&**finding),
            _ => None,
        })
    }

    pub(crate) fn started_late(&self) -> bool {
        self.faults.iter().any(|fault| matches!(fault, Fault::ServerNeverListened { .. }))
    }

    pub(crate) fn interrupted(&self) -> bool {
        self.faults.contains(&Fault::Interrupted)
    }
}

impl From<Fault> for Verdict {
    fn from(fault: Fault) -> Self {
        Self { faults: vec![fault] }
    }
}

/// The faults on one line.
impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.passed() {
            return formatter.write_str("passed");
        }
        let faults: Vec<_> = self.faults.iter().map(Fault::to_string).collect();
        formatter.write_str(&faults.join("; "))
    }
}
