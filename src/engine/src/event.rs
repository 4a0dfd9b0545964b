//! The one stream of events that every consumer of the engine reads.

use crate::command::Command;
use crate::ending::Ending;
use crate::outcome::{Attempt, Outcome, Reason};
use crate::platform::Stream;
use std::time::Duration;
use thrift_cross_matrix::{Case, Role};
use thrift_cross_relay::Traffic;

#[derive(Clone, Copy, Debug)]
pub struct Event<'a> {
    /// The case's position in the list given to [`crate::Engine::run`], where it may stand twice.
    pub index: usize,
    pub case: &'a Case,
    pub kind: EventKind<'a>,
}

/// Every case gets `CaseStarted`, then any number of attempts, then `CaseFinished`, even if it is
/// skipped or interrupted. The other events come between `AttemptStarted` and `AttemptFinished`,
/// but for the notes of a case that compares IDLs.
#[derive(Clone, Copy, Debug)]
pub enum EventKind<'a> {
    CaseStarted,
    /// `number` counts from 1.
    AttemptStarted {
        number: usize,
        reason: Reason,
    },
    /// Also sent for a server that an earlier attempt started. Not sent for a program that could not
    /// be started.
    ProgramStarted {
        role: Role,
        command: &'a Command,
    },
    /// Any bytes, in pieces that split no UTF-8 character but may split a line.
    Output {
        role: Role,
        stream: Stream,
        bytes: &'a [u8],
    },
    /// Follows the program's last output. Not sent for a server that is kept for the next case.
    ProgramEnded {
        role: Role,
        ending: Ending,
        duration: Duration,
    },
    /// The engine's own remark on a program, as one sentence.
    Note {
        role: Role,
        text: &'a str,
    },
    /// Only with [`crate::RunOptions::records_traffic`].
    Traffic {
        connection: usize,
        from: Role,
        traffic: Traffic<'a>,
    },
    AttemptFinished(&'a Attempt),
    CaseFinished(&'a Outcome),
}
