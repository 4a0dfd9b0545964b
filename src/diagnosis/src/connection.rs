//! One connection as a bystander follows it: who has said what, and who is owed an answer.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::fmt::{self, Display, Formatter};
use std::sync::Arc;
use std::time::Duration;
use thrift_cross_idl::Service;
use thrift_cross_matrix::{PerRole, Role};
use thrift_cross_wire::service::{Call, METHODS, Reply, Unset};
use thrift_cross_wire::{Decoder, Direction, Encoding, Stack};

/// Why a server might refuse a call that is well-formed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unusual {
    NotAsDeclared,
    LacksArgument,
    HasIrregularValue,
    LacksService,
    LacksHeader,
    OtherSequenceInHeader,
    LacksVersion,
}

impl Display for Unusual {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::NotAsDeclared => "is not as the IDL declares it",
            Self::HasIrregularValue => "has a value that some languages refuse",
            Self::LacksArgument => "lacks an argument",
            Self::LacksService => "names no service",
            Self::LacksHeader => "has no header",
            Self::OtherSequenceInHeader => "has another sequence id in its header",
            Self::LacksVersion => "has no version",
        })
    }
}

/// A call that has been read.
#[derive(Clone, Debug)]
pub(crate) struct Asked {
    pub number: usize,
    pub turn: usize,
    pub method: String,
    /// The service to which it is multiplexed. The reply leaves this name out.
    pub service: Option<String>,
    pub sequence: i32,
    /// The case has an IDL, and the call is not multiplexed to another service.
    pub is_declared: bool,
    /// `None` if ThriftTest does not say what its answer is.
    pub call: Option<Call>,
    pub encoding: Encoding,
    pub has_version: bool,
    pub bytes: Vec<u8>,
    pub sent: Duration,
    /// From when on an answer can be expected, after the sleep that oneway calls ask for.
    pub due: Duration,
    pub unusual: Option<Unusual>,
}

impl Asked {
    /// The place in this call that matches `offset` in its reply.
    pub fn offset_like(&self, offset: usize) -> usize {
        // The compact protocol needs a further byte for the result's field id, which is 0.
        let longer_id = usize::from(self.encoding == Encoding::Compact);
        let name_and_colon = self.service.as_ref().map_or(0, |name| name.len() + 1);
        (offset + name_and_colon).saturating_sub(longer_id)
    }

    /// Whether the right answer is the first argument.
    pub fn expects_echo(&self) -> bool {
        self.call.as_ref().is_some_and(|call| {
            matches!(call.answer(Unset::LeftOut), Some(Reply::Result(result))
                if result.field(0) == call.arguments.field(1))
        })
    }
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
    pub index: usize,
    pub method_names: MethodNames,
    /// Of what each side sends. `None` after a violation, if it cannot be read, or once it is over.
    pub decoders: PerRole<Option<Decoder>>,
    /// That side can send no more.
    pub has_finished: PerRole<bool>,
    /// What the decoders held when they were dropped.
    left_unfinished: PerRole<Option<(usize, Option<String>)>>,
    pub sent_bytes: PerRole<u64>,
    /// The inflated bytes of an unfinished message, when they were last counted.
    pub held_bytes: PerRole<usize>,
    pub last_sent: PerRole<Duration>,
    pub last_sender: Option<Role>,
    /// How often one side has sent something after the other.
    pub changes_of_sender: usize,
    pub unanswered: VecDeque<Asked>,
    /// Calls of another service that may be oneway, and may still be answered.
    pub overtaken: Vec<Asked>,
    /// The server has sent a result for a call that the decoder could not read.
    pub answered_unread_call: bool,
    /// The last that was answered, to whose reply any stray bytes belong.
    pub answered: Option<Asked>,
    /// The last oneway call.
    pub oneway: Option<Asked>,
    /// HTTP requests less responses, once there has been one.
    pub open_requests: Option<isize>,
    /// That side has said in HTTP that this connection is not to be used again.
    pub is_spent: PerRole<bool>,
    /// The first close or reset, unless that came with stopping the server.
    pub end: Option<End>,
}

impl Connection {
    pub fn new(
        index: usize,
        stack: Option<Stack>,
        method_names: MethodNames,
        at: Duration,
    ) -> Self {
        let decoder = |direction| Some(Decoder::new(stack?, direction).with_optional_version());
        Self {
            index,
            method_names,
            has_finished: PerRole::default(),
            left_unfinished: PerRole::default(),
            decoders: PerRole {
                server: decoder(Direction::Replies),
                client: decoder(Direction::Calls),
            },
            sent_bytes: PerRole::default(),
            held_bytes: PerRole::default(),
            last_sent: PerRole { server: at, client: at },
            last_sender: None,
            changes_of_sender: 0,
            unanswered: VecDeque::new(),
            overtaken: Vec::new(),
            answered_unread_call: false,
            answered: None,
            oneway: None,
            open_requests: None,
            is_spent: PerRole::default(),
            end: None,
        }
    }

    pub fn count_sent(&mut self, from: Role, bytes: usize, at: Duration) {
        self.sent_bytes[from] += bytes as u64;
        self.last_sent[from] = at;
        if self.last_sender.replace(from) == Some(from.other()) {
            self.changes_of_sender += 1;
        }
    }

    /// Replies may come in any order, and many clients give every call the same sequence id.
    pub fn take_call(&mut self, method: &str, sequence: i32) -> Option<Asked> {
        let is_meant = |asked: &Asked| asked.method == method && asked.sequence == sequence;
        let position = self.unanswered.iter().position(is_meant);
        if position.is_none()
            && let Some(position) = self.overtaken.iter().position(is_meant)
        {
            return Some(self.overtaken.remove(position));
        }
        if position.is_none() && self.oneway.as_ref().is_some_and(|it| it.method == method) {
            return self.oneway.take();
        }
        self.unanswered.remove(position.unwrap_or(0))
    }

    /// The calls before this one are no longer known to be owed a reply.
    pub fn overtake(&mut self, answered: &Asked) {
        let earlier = self.unanswered.partition_point(|asked| asked.number < answered.number);
        self.overtaken.extend(self.unanswered.drain(..earlier));
    }

    /// A decoder of zlib is large, and a client may open thousands of connections.
    pub fn drop_decoders_if_over(&mut self) {
        if self.has_finished.server && self.has_finished.client {
            self.left_unfinished = PerRole::from_fn(|role| self.unfinished(role));
            self.decoders = PerRole { server: None, client: None };
        }
    }

    /// A client that closes its half while a call is open may still be reading.
    pub fn is_abandoned(&self) -> bool {
        self.end.is_some_and(|end| end.by == Role::Client) && self.unanswered.is_empty()
    }

    /// Whether all that the client has sent has been read as whole calls.
    pub fn is_between_calls(&self) -> bool {
        self.decoders.client.is_some() && self.unfinished(Role::Client).is_none()
    }

    /// Its end, if that was the server's doing.
    pub fn ended_by_server(&self) -> Option<End> {
        self.end.filter(|end| end.by == Role::Server)
    }

    /// How many bytes of an unfinished message `role` has sent, and its method if that shows.
    pub fn unfinished(&self, role: Role) -> Option<(usize, Option<String>)> {
        let Some(decoder) = &self.decoders[role] else { return self.left_unfinished[role].clone() };
        let unfinished = decoder.unfinished()?;
        let named = unfinished.head.map(|head| bare_name(&head.name).into());
        Some((
            unfinished.bytes.len(),
            named.or_else(|| self.method_names.first_in(unfinished.bytes)),
        ))
    }
}

/// Without the service of a multiplexed call.
pub(crate) fn bare_name(name: &str) -> &str {
    name.split_once(':').map_or(name, |(_, method)| method)
}

/// The methods that a client may call.
#[derive(Clone)]
pub(crate) struct MethodNames(Arc<[String]>);

impl MethodNames {
    /// Without a service, those of ThriftTest.
    pub fn of(service: Option<&Service>) -> Self {
        Self(match service {
            Some(service) => service.methods().map(|method| method.name.clone()).collect(),
            None => METHODS.iter().map(|method| method.name.into()).collect(),
        })
    }

    /// The one that stands at the start of a message that cannot be read.
    pub fn first_in(&self, bytes: &[u8]) -> Option<String> {
        const START_BYTES: usize = 400;
        let start = String::from_utf8_lossy(&bytes[..bytes.len().min(START_BYTES)]);
        let found =
            self.0.iter().filter_map(|name| Some((start.find(name)?, Reverse(name.len()), name)));
        found.min().map(|(_, _, name)| name.clone())
    }
}
