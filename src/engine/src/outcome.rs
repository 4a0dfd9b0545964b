//! What became of a case and of each attempt at it.

use crate::command::Command;
use crate::platform::{Absence, Stray};
use crate::verdict::Verdict;
use std::fmt;
use std::time::Duration;
use thrift_cross_matrix::Role;

/// Why an attempt was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    First,
    /// The attempt before failed, and `--retry-count` allows another.
    Retry,
    /// The server could not have its port. Neither a retry nor a rerun.
    PortTaken,
    /// A rerun: the attempt before may have been decided by a crowded machine.
    Crowded,
    /// A rerun: the attempt before failed on a server that had served other clients.
    FreshServer,
}

impl Reason {
    pub fn is_rerun(self) -> bool {
        matches!(self, Reason::Crowded | Reason::FreshServer)
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Reason::First => "first attempt",
            Reason::Retry => "retry after a failure",
            Reason::PortTaken => "another port, because the server's port was taken",
            Reason::Crowded => "rerun with room, because the machine was crowded or paused",
            Reason::FreshServer => "rerun on a fresh server, after a failure on a reused one",
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Attempt {
    pub reason: Reason,
    pub verdict: Verdict,
    pub server: Command,
    pub client: Command,
    pub duration: Duration,
    /// Processes that a program left behind. They were ended, and do not change the verdict.
    pub strays: Vec<(Role, Stray)>,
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
            Absence::NotExecutable(_) => write!(formatter, "{role} {target} cannot run: {absence}"),
            _ => write!(formatter, "{role} {target} is not built: {absence}"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Skip {
    #[error("disabled, as a known failure; --run-disabled runs it")]
    Disabled,
    #[error("{platform} has no Unix sockets")]
    NoUnixSockets { platform: &'static str },
    #[error("{0}")]
    NotBuilt(Unbuilt),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Status {
    /// Passed or failed. If there are attempts, this is the last one's verdict.
    Judged(Verdict),
    Skipped(Skip),
    /// The run was stopped before the case had a verdict.
    Interrupted,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    pub status: Status,
    /// Empty if no program could be tried. An attempt that was interrupted is the last.
    pub attempts: Vec<Attempt>,
}

impl Outcome {
    /// A pass after retries is flaky.
    pub fn retries(&self) -> usize {
        self.attempts.iter().filter(|attempt| attempt.reason == Reason::Retry).count()
    }

    pub fn reruns(&self) -> usize {
        self.attempts.iter().filter(|attempt| attempt.reason.is_rerun()).count()
    }

    pub fn duration(&self) -> Duration {
        self.attempts.iter().map(|attempt| attempt.duration).sum()
    }
}
