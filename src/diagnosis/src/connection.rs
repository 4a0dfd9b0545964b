//! One connection as a bystander follows it: who has said what, and who is owed an answer.

use std::collections::VecDeque;
use std::time::Duration;
use thrift_cross_matrix::Role;
use thrift_cross_wire::service::Call;
use thrift_cross_wire::{Decoder, Direction, Stack};

/// A call that has been read.
#[derive(Clone, Debug)]
pub(crate) struct Asked {
    pub number: usize,
    pub turn: usize,
    pub method: String,
    pub sequence: i32,
    /// `None` if the service does not say what its answer is.
    pub call: Option<Call>,
    pub bytes: Vec<u8>,
    pub sent: Duration,
    /// From when on an answer can be expected, after the sleep that oneway calls ask for.
    pub due: Duration,
    /// Why a server might refuse it, though it is well-formed.
    pub oddity: Option<&'static str>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct End {
    pub by: Role,
    pub at: Duration,
    pub is_reset: bool,
}

impl End {
    pub fn verb(self) -> &'static str {
        if self.is_reset { "reset" } else { "closed" }
    }
}

pub(crate) struct Connection {
    /// Of what the server and the client send. `None` after a fault, or if it cannot be read.
    pub decoders: [Option<Decoder>; 2],
    pub sent_bytes: [u64; 2],
    pub last_sent: [Duration; 2],
    pub unanswered: VecDeque<Asked>,
    /// The last that was answered, to whose reply any stray bytes belong.
    pub answered: Option<Asked>,
    /// The last oneway call.
    pub oneway: Option<Asked>,
    /// HTTP requests less responses, once there has been one.
    pub open_requests: Option<isize>,
    /// HTTP has said that this connection is not to be used again.
    pub is_spent: [bool; 2],
    /// The first close or reset, unless that came with stopping the server.
    pub end: Option<End>,
}

impl Connection {
    pub fn new(stack: Option<Stack>, at: Duration) -> Self {
        let decoder = |direction| stack.map(|stack| Decoder::new(stack, direction));
        Self {
            decoders: [Direction::Replies, Direction::Calls].map(decoder),
            sent_bytes: [0; 2],
            last_sent: [at; 2],
            unanswered: VecDeque::new(),
            answered: None,
            oneway: None,
            open_requests: None,
            is_spent: [false; 2],
            end: None,
        }
    }

    /// Replies may come in any order, and many clients give every call the same sequence id.
    pub fn take_call(&mut self, method: &str, sequence: i32) -> Option<Asked> {
        let is_meant = |asked: &Asked| asked.method == method && asked.sequence == sequence;
        let position = self.unanswered.iter().position(is_meant);
        if position.is_none() && self.oneway.as_ref().is_some_and(|it| it.method == method) {
            return self.oneway.take();
        }
        self.unanswered.remove(position.unwrap_or(0))
    }

    /// A client that closes its half while a call is open may still be reading.
    pub fn is_abandoned(&self) -> bool {
        self.end.is_some_and(|end| end.by == Role::Client) && self.unanswered.is_empty()
    }

    /// How many bytes of an unfinished message `role` has sent, and its method if that shows.
    pub fn unfinished(&self, role: Role) -> Option<(usize, Option<String>)> {
        let unfinished = self.decoders[role as usize].as_ref()?.unfinished()?;
        let named = unfinished.head.map(|head| bare_name(&head.name).into());
        Some((unfinished.bytes.len(), named.or_else(|| method_in(unfinished.bytes))))
    }
}

/// Without the service of a multiplexed call.
pub(crate) fn bare_name(name: &str) -> &str {
    name.split_once(':').map_or(name, |(_, method)| method)
}

/// The method whose name stands at the start of a message that cannot be read.
pub(crate) fn method_in(bytes: &[u8]) -> Option<String> {
    const START_BYTES: usize = 400;
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(START_BYTES)]);
    let names = thrift_cross_wire::service::METHODS.iter().map(|method| method.name);
    names.filter(|name| start.contains(name)).max_by_key(|name| name.len()).map(String::from)
}
