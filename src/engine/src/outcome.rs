//! What became of a case and of each attempt at it.

use crate::command::Command;
use crate::platform::Stray;
use crate::verdict::{Unbuilt, Verdict};
use std::time::Duration;
use thrift_cross_matrix::{PerRole, Role};
use thrift_cross_vocabulary::Finding;

/// Why an attempt was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Reason {
    #[error("first attempt")]
    First,
    #[error("retry after a failure")]
    Retry,
    #[error("another port, because the server's port was taken")]
    PortTaken,
    #[error("rerun with less load, because the machine was crowded or paused")]
    Crowded,
    #[error("rerun on a fresh server, after a failure on a reused one")]
    FreshServer,
    #[error("rerun, because the server has opened a further socket")]
    FurtherSocket,
    /// Conformance checks share servers unasked, so this does not count as a rerun.
    #[error("confirmation on a fresh server, of what a shared one showed")]
    Confirmation,
}

impl Reason {
    pub fn is_rerun(self) -> bool {
        matches!(self, Reason::Crowded | Reason::FreshServer | Reason::FurtherSocket)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Attempt {
    pub reason: Reason,
    pub verdict: Verdict,
    pub server: Command,
    pub client: Command,
    /// The same two at [`Address::placeholder`](thrift_cross_matrix::Address::placeholder), in
    /// which form many cases share them.
    pub at_placeholder: PerRole<Command>,
    pub duration: Duration,
    /// Processes that a program left behind. They were ended, and do not change the verdict.
    pub strays: Vec<(Role, Stray)>,
    /// Of a conformance check, and no fault.
    pub broken_should: Option<Box<Finding>>,
}

impl Attempt {
    /// What the reference peer or the relay found wrong with a side.
    pub fn finding(&self) -> Option<&Finding> {
        self.verdict.finding().or(self.broken_should.as_deref())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Skip {
    #[error("disabled, as a known failure; --run-disabled runs it")]
    Disabled,
    #[error("{platform} has no Unix sockets")]
    NoUnixSockets { platform: &'static str },
    #[error("no Unix socket was tested: both programs used the TCP port in its place")]
    UsedTcp,
    #[error("not tested: {0}")]
    NotTested(String),
    /// The side under test breaks this more basic conformance check.
    #[error("not tested: blocked by `{0}`")]
    BlockedBy(String),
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

    /// Only those that follow a failure count. Any other has made sure of a pass.
    pub fn reruns(&self) -> usize {
        let follows_failure =
            |two: &&[Attempt]| two[1].reason.is_rerun() && !two[0].verdict.passed();
        self.attempts.windows(2).filter(follows_failure).count()
    }

    pub fn duration(&self) -> Duration {
        self.attempts.iter().map(|attempt| attempt.duration).sum()
    }
}
