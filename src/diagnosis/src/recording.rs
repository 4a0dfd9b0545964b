//! What passed between two programs in one attempt, and how that attempt ended.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::time::Duration;
use thrift_cross_engine::text::printable;
use thrift_cross_engine::{EventKind, Fault, Verdict};
use thrift_cross_matrix::{PerRole, Role};
use thrift_cross_relay::Traffic;
use thrift_cross_results::{Truncation, UsualLines};

/// Of what is recorded, and again of what is decoded from it.
pub(crate) const MOST_BYTES: usize = 8 << 20;
/// What an entry counts for besides its bytes, which bounds their number.
const ENTRY_BYTES: usize = 64;
const BURST: Duration = Duration::from_millis(20);
const OUTPUT_BYTES: usize = 32 << 10;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Action {
    Connected,
    Sent(Vec<u8>),
    Closed,
    Reset,
}

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub at: Duration,
    pub connection: usize,
    pub from: Role,
    pub action: Action,
}

#[derive(Debug, Default)]
pub(crate) struct Recording {
    pub entries: Vec<Entry>,
    /// By connection.
    stalls: BTreeMap<usize, PerRole<Vec<Range<Duration>>>>,
    bytes: usize,
    /// It has reached its size, and lacks what came later.
    pub is_full: bool,
    pub client_ended: Option<Duration>,
    /// When it was last added to.
    pub ended: Duration,
    pub verdict: Verdict,
    /// The most time that the client had.
    pub timeout: Duration,
    client_output: Vec<u8>,
    later_output: Option<Truncation>,
    /// The latest pieces, each with the time at which it was read.
    server_output: VecDeque<(Duration, Vec<u8>)>,
    server_output_bytes: usize,
}

impl Recording {
    /// Keeps only the last attempt.
    pub fn add_event(&mut self, at: Duration, event: EventKind<'_>) {
        match event {
            EventKind::AttemptStarted { .. } => *self = Self::default(),
            EventKind::ProgramEnded { role: Role::Client, .. } => self.client_ended = Some(at),
            EventKind::Traffic { connection, from, traffic } => {
                self.add(at, connection, from, traffic);
            }
            EventKind::Output { role: Role::Client, bytes, .. } => {
                let new = || Truncation::new(OUTPUT_BYTES, OUTPUT_BYTES);
                self.client_output.extend(self.later_output.get_or_insert_with(new).push(bytes));
            }
            EventKind::Output { role: Role::Server, bytes, .. } => {
                self.add_server_output(at, bytes)
            }
            EventKind::CaseFinished(_) => {
                self.client_output
                    .extend(self.later_output.iter_mut().flat_map(|it| it.take_tail().1));
            }
            _ => {}
        }
        self.ended = at;
    }

    pub fn add(&mut self, at: Duration, connection: usize, from: Role, traffic: Traffic<'_>) {
        let length = if let Traffic::Bytes(bytes) = traffic { bytes.len() } else { 0 };
        self.is_full |= self.bytes + length + ENTRY_BYTES > MOST_BYTES;
        if self.is_full {
            return;
        }
        self.bytes += length + ENTRY_BYTES;
        let action = match traffic {
            Traffic::Connected => Action::Connected,
            Traffic::Bytes(bytes) => Action::Sent(bytes.into()),
            Traffic::Finished => Action::Closed,
            Traffic::Reset => Action::Reset,
            Traffic::Stalled => {
                return self.stalls.entry(connection).or_default()[from].push(at..Duration::MAX);
            }
            Traffic::Resumed => {
                if let Some(stall) = self.stalls.entry(connection).or_default()[from].last_mut() {
                    stall.end = at;
                }
                return;
            }
        };
        self.entries.push(Entry { at, connection, from, action });
    }

    /// The times in which `receiver` took no bytes, though some were waiting. The last may be endless.
    pub fn stalls(&self, connection: usize, receiver: Role) -> &[Range<Duration>] {
        self.stalls.get(&connection).map_or(&[], |stalls| &stalls[receiver])
    }

    pub fn add_server_output(&mut self, at: Duration, bytes: &[u8]) {
        while self.server_output_bytes > OUTPUT_BYTES
            && let Some((_, oldest)) = self.server_output.pop_front()
        {
            self.server_output_bytes -= oldest.len();
        }
        self.server_output_bytes += bytes.len();
        self.server_output.push_back((at, bytes.into()));
    }

    /// The entries, with the pieces joined that one side has sent in one go.
    pub fn bursts(&self) -> Vec<Entry> {
        let mut bursts: Vec<Entry> = Vec::new();
        for entry in &self.entries {
            let goes_on = |last: &&mut Entry| {
                (last.connection, last.from) == (entry.connection, entry.from)
                    && entry.at - last.at < BURST
            };
            match (bursts.last_mut().filter(goes_on).map(|last| &mut last.action), &entry.action) {
                (Some(Action::Sent(bytes)), Action::Sent(more)) => bytes.extend(more),
                _ => bursts.push(entry.clone()),
            }
        }
        bursts
    }

    pub fn client_error(&self, usual: &UsualLines) -> Option<String> {
        usual.error_line(&printable(&self.client_output))
    }

    /// An error that the server printed in this time, and not before.
    pub fn server_error(&self, time: Range<Duration>, usual: &UsualLines) -> Option<String> {
        let printed = |time: Range<Duration>| {
            let pieces = self.server_output.iter().filter(|(at, _)| time.contains(at));
            printable(&pieces.flat_map(|(_, bytes)| bytes).copied().collect::<Vec<_>>())
        };
        let mut usual = usual.clone();
        usual.add(&printed(Duration::ZERO..time.start));
        usual.error_line(&printed(time))
    }
}

/// How the client failed, if it did, by its own ending or by the reference server's word.
pub(crate) fn client_fault(verdict: &Verdict) -> Option<&Fault> {
    let find = |is_meant: fn(&&Fault) -> bool| verdict.faults.iter().find(is_meant);
    find(|it| matches!(it, Fault::ClientFailed(..) | Fault::ClientTimedOut { .. }))
        .or_else(|| find(|it| matches!(it, Fault::Reported { by: Role::Server, .. })))
}

/// How the server ended by itself, if it did.
pub(crate) fn server_death(verdict: &Verdict) -> Option<&Fault> {
    verdict.faults.iter().find(|fault| matches!(fault, Fault::ServerEndedEarly(_)))
}

/// How the server failed to take the calls of a client that expects no reply, if it did.
pub(crate) fn calls_not_taken(verdict: &Verdict) -> Option<&Fault> {
    verdict.faults.iter().find(|fault| matches!(fault, Fault::OnewayCallsNotTaken(_)))
}
