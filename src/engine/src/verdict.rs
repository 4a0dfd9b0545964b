//! The code of an attempt, and the words that explain it.

use crate::ending::{Ending, Signal};
use crate::outcome::Unbuilt;
use std::fmt;
use std::net::SocketAddr;
use std::time::Duration;
use thrift_cross_matrix::Role;

/// Set if the client never ran, or the server misbehaved.
pub const CODE_ERROR: i32 = 64;
pub const CODE_TIMEOUT: i32 = 128;

const STATUS_BITS: [(i32, &str); 8] = [
    (1, "base types"),
    (2, "structs"),
    (4, "containers"),
    (8, "exceptions"),
    (16, "reserved bit 16"),
    (32, "reserved bit 32"),
    (CODE_ERROR, "unknown or set-up failed"),
    (CODE_TIMEOUT, "bit 128"),
];

/// The groups of tests that a client's exit status marks as failed.
pub fn failed_groups(status: i32) -> Vec<&'static str> {
    let is_bits = (0..=255).contains(&status);
    let set = STATUS_BITS.iter().filter(|(bit, _)| is_bits && status & bit != 0);
    set.map(|&(_, group)| group).collect()
}

/// One thing that went wrong.
#[derive(Clone, Debug, PartialEq)]
pub enum Fault {
    /// A missing program that may not be skipped.
    Unbuilt(Unbuilt),
    CannotStart {
        role: Role,
        cause: String,
    },
    /// The runner could not get a port, or learn who listens.
    SetUp {
        cause: String,
    },
    ServerEndedFirst(Ending),
    ServerNeverListened {
        delay: Duration,
    },
    PortHeldByOther {
        port: u16,
    },
    ClientFailed(Ending),
    ClientTimedOut {
        timeout: Duration,
    },
    /// Goes with a failed client: the server could not be reached at 127.0.0.1.
    ListenedOnlyOn(Vec<SocketAddr>),
    /// Goes with a failed client: the server took its port in place of its Unix socket.
    ListenedOnPort(u16),
    ServerEndedEarly(Ending),
    ServerEndedBadly(Ending),
    ServerIgnoredStop {
        signal: i32,
        grace: Duration,
    },
    Interrupted,
}

impl Fault {
    fn code(&self) -> i32 {
        match self {
            Fault::ClientFailed(ending) => ending.code(),
            Fault::ClientTimedOut { .. } => CODE_TIMEOUT,
            Fault::ListenedOnlyOn(_) | Fault::ListenedOnPort(_) => 0,
            _ => CODE_ERROR,
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Fault::Unbuilt(unbuilt) => unbuilt.fmt(f),
            Fault::CannotStart { role, cause } => write!(f, "{role} could not be started: {cause}"),
            Fault::SetUp { cause } => write!(f, "the runner could not set the case up: {cause}"),
            Fault::ServerEndedFirst(ending) => write!(f, "server {ending} before it listened"),
            Fault::ServerNeverListened { delay } => {
                write!(f, "server did not listen within {} s", delay.as_secs_f64())
            }
            Fault::PortHeldByOther { port } => {
                write!(f, "port {port} is held by a process that the server did not start")
            }
            Fault::ClientFailed(ending) => match failed_groups(ending.code()).join(", ") {
                groups if groups.is_empty() => write!(f, "client {ending}"),
                groups => write!(f, "client {ending}: {groups}"),
            },
            Fault::ClientTimedOut { timeout } => {
                write!(f, "client timed out after {} s", timeout.as_secs_f64())
            }
            Fault::ListenedOnlyOn(addresses) => {
                let family = if addresses.iter().all(SocketAddr::is_ipv6) { " (IPv6)" } else { "" };
                let shown: Vec<_> = addresses.iter().map(SocketAddr::to_string).collect();
                write!(f, "server listened only on {}{family}, not on 127.0.0.1", shown.join(", "))
            }
            Fault::ListenedOnPort(port) => {
                write!(f, "server listened on TCP port {port}, not on its Unix socket")
            }
            Fault::ServerEndedEarly(ending) => {
                write!(f, "server {ending} before it was told to stop")
            }
            Fault::ServerEndedBadly(ending) => write!(f, "server {ending} when told to stop"),
            Fault::ServerIgnoredStop { signal, grace } => write!(
                f,
                "server did not end within {} s of {}, and was killed",
                grace.as_secs_f64(),
                Signal(*signal)
            ),
            Fault::Interrupted => f.write_str("the run was interrupted"),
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
        codes.fold(0, |code, more| if code < 0 { code } else { code | more })
    }

    /// Unlike a client that exits 128 by itself.
    pub fn timed_out(&self) -> bool {
        self.faults.iter().any(|fault| matches!(fault, Fault::ClientTimedOut { .. }))
    }

    /// A program could not be executed at all, which no known-failure entry excuses.
    pub fn could_not_run(&self) -> bool {
        self.faults.iter().any(|fault| {
            matches!(fault, Fault::Unbuilt(_) | Fault::CannotStart { .. } | Fault::SetUp { .. })
        })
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
