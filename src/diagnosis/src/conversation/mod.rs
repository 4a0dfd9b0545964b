//! Reads a recording into calls and replies, and notes what is wrong with each.

mod bytes;
mod declared;
mod messages;

use crate::clue::Clue;
use crate::connection::{Asked, Connection, MethodNames, Unusual};
use crate::excerpt::Notation;
use crate::idls::Idls;
use crate::recording::{Entry, MOST_BYTES, Recording};
use futures_lite::future::yield_now;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;
use thrift_cross_matrix::PerRole;
use thrift_cross_matrix::Role::{self, Client, Server};
use thrift_cross_results::Turn;
use thrift_cross_wire::service::{self, Method};
use thrift_cross_wire::{Encoding, Kind, Received, Stack};

pub(crate) const MOST_TURNS: usize = 20_000;
/// The receiver has answered, the sender has gone on, and the receiver has answered again.
const CHANGES_THAT_SHOW_ACCEPTANCE: usize = 3;

/// Which service a conversation is held to.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Service {
    #[default]
    ThriftTest,
    /// Its answers cannot be judged, even where a method has the name of one of ThriftTest's.
    Other,
}

/// Bytes that some libraries refuse and others read.
pub(crate) struct Borderline {
    pub clue: Clue,
    connection: usize,
    /// The connection's count when they were sent.
    changes_of_sender: usize,
    pub is_over_limit: bool,
    /// The decoder could not go on after them.
    pub hides_the_rest: bool,
}

pub(crate) struct LastReply {
    pub turn: usize,
    pub asked: Asked,
    pub says_unknown_method: bool,
}

#[derive(Default)]
pub(crate) struct Conversation {
    /// `None` if the bytes cannot be read.
    stack: Option<Stack>,
    pub service: Service,
    /// What the messages of another service are held to, if the case says.
    pub idls: Option<Idls>,
    pub turns: Vec<Turn>,
    pub connections: BTreeMap<usize, Connection>,
    /// The first thing that each side got wrong.
    pub mistakes: PerRole<Option<Clue>>,
    /// The first of each side.
    pub borderline: PerRole<Option<Borderline>>,
    /// The server's first mistake in each method. A client may have put up with the earlier ones.
    pub server_mistakes: BTreeMap<String, Clue>,
    /// The server's first mistake is a wrong value, which excuses no wrong bytes after it.
    pub is_wrong_value: bool,
    /// The first thing that is allowed, but that the other side may not have put up with.
    pub doubt: Option<Clue>,
    /// The server has answered a call without a version in kind.
    pub both_lack_version: bool,
    /// The kinds of unusual call that the server has answered.
    accepted_calls: Vec<Unusual>,
    /// The method and the turn of each.
    pub calls: Vec<(String, usize)>,
    /// The methods for which the server has sent a result.
    pub answered_methods: BTreeSet<String>,
    /// The multiplexed services for which it has sent one.
    pub answered_services: BTreeSet<String>,
    /// The first multiplexed service that was called and that the IDL does not have.
    pub undeclared_service: Option<String>,
    /// The methods that the client has sent with the type Oneway.
    pub oneway_methods: BTreeSet<String>,
    pub right_answers: usize,
    /// The latest reply.
    pub last_reply: Option<LastReply>,
    /// The server has sent a `TApplicationException`.
    pub has_refusal: bool,
    /// The call whose answer took longest, and how long.
    pub slowest: Option<(Duration, Asked)>,
    /// How long some call was waiting for its answer, in all.
    pub server_time: Duration,
    /// The recording or its decoding has reached a limit, so the end is missing.
    pub is_cut: bool,
    /// The connection whose entry is being read, counted from 1.
    current_connection: usize,
    decoded_bytes: usize,
    last_answer: Duration,
    /// Until when oneway calls have told the server to sleep.
    asleep_until: Duration,
}

impl Conversation {
    /// Other tasks get their turn after each message. It stops early once `is_late` says so.
    pub async fn read(
        recording: &Recording,
        stack: Option<Stack>,
        idls: Option<&Idls>,
        is_late: &dyn Fn() -> bool,
    ) -> Self {
        let as_other =
            Self { stack, service: Service::Other, idls: idls.cloned(), ..Self::default() };
        if idls.is_some_and(|idls| !idls.are_thrift_test()) {
            return as_other.read_entries(recording, is_late).await;
        }
        let conversation = Self { stack, ..Self::default() }.read_entries(recording, is_late).await;
        let too_large = conversation.borderline.client.iter().filter(|it| it.is_over_limit);
        let unread = too_large.filter_map(|it| it.clue.method.as_ref());
        let read = conversation.calls.iter().map(|(method, _)| method);
        if read.chain(unread).all(|method| Method::named(method).is_some()) {
            return conversation;
        }
        drop(conversation);
        as_other.read_entries(recording, is_late).await
    }

    async fn read_entries(mut self, recording: &Recording, is_late: &dyn Fn() -> bool) -> Self {
        let method_names = MethodNames::of(self.idls.as_ref().map(|idls| idls.for_names(Client)));
        for entry in &recording.bursts() {
            let known = self.connections.remove(&entry.connection);
            let mut connection = known.unwrap_or_else(|| {
                Connection::new(entry.connection, self.stack, method_names.clone(), entry.at)
            });
            let client_runs = recording.client_ended.is_none_or(|ended| entry.at <= ended);
            self.current_connection = entry.connection + 1;
            self.follow(&mut connection, entry, client_runs);
            loop {
                // A few compressed bytes can hold any number of messages.
                self.is_cut =
                    self.decoded_bytes > MOST_BYTES || self.turns.len() >= MOST_TURNS || is_late();
                if self.is_cut || !self.decode_one(&mut connection, entry) {
                    break;
                }
                yield_now().await;
            }
            connection.drop_decoders_if_over();
            self.connections.insert(entry.connection, connection);
            if self.is_cut {
                break;
            }
        }
        self.is_cut |= recording.is_full;
        self
    }

    /// Whether these bytes can be held against their sender.
    pub fn is_mistake(&self, bytes: &Borderline) -> bool {
        let connection = &self.connections[&bytes.connection];
        if connection.changes_of_sender >= bytes.changes_of_sender + CHANGES_THAT_SHOW_ACCEPTANCE {
            return false;
        }
        // Only ThriftTest's messages are known to be small. One that is too large for the decoder
        // can be too large for the recording too, which then lacks the receiver's answer.
        !bytes.is_over_limit
            || (self.is_thrift_test(&bytes.clue)
                && !self.is_cut
                && !connection.answered_unread_call)
    }

    /// Whether the client has called ThriftTest and no other service, if only in the bytes of `clue`.
    pub fn is_thrift_test(&self, clue: &Clue) -> bool {
        let names_its_method = clue.method.as_deref().and_then(Method::named).is_some();
        self.service == Service::ThriftTest && (!self.calls.is_empty() || names_its_method)
    }

    /// Whether the two sides may have spoken the JSON protocol.
    pub fn may_be_json(&self) -> bool {
        self.stack.is_none_or(|stack| stack.encoding == Encoding::Json)
    }

    /// What the server may have minded in `asked`. What it has answered before does not count.
    pub fn excuse_for(&self, asked: &Asked) -> Option<Unusual> {
        asked.unusual.filter(|unusual| !self.accepted_calls.contains(unusual))
    }

    fn notation_of_connection(&self) -> Notation {
        self.stack.map_or(Notation::Hex, Notation::of_connection)
    }

    fn notation_of_messages(&self) -> Notation {
        self.stack.map_or(Notation::Hex, |stack| Notation::of_message(stack.encoding))
    }

    fn add_turn(&mut self, from: Role, text: String, bytes: String) -> usize {
        let from = from.as_str().into();
        let connection = self.current_connection;
        self.turns.push(Turn { from, connection, text, bytes, at_fault: false });
        self.turns.len() - 1
    }

    /// A turn whose bytes are shown as they were on the connection.
    fn say(&mut self, from: Role, text: String, bytes: &[u8]) -> usize {
        self.add_turn(from, text, self.notation_of_connection().start_of(bytes))
    }

    fn say_message(
        &mut self,
        from: Role,
        title: &str,
        received: &Received,
        is_declared: bool,
    ) -> usize {
        self.decoded_bytes += received.bytes().len();
        let message = &received.message;
        let declared = self.idls.as_ref().filter(|_| is_declared).map(|idls| idls.for_names(from));
        let values = match (declared, self.service) {
            (Some(declared), _) => service::show_as(declared, &service::typed(declared, received)),
            (None, Service::Other) if message.head.kind != Kind::Exception => {
                message.body.to_string()
            }
            _ => service::show(message),
        };
        let bytes = Notation::of_message(received.encoding).start_of(received.bytes());
        self.add_turn(from, format!("{title}: {} {values}", message.head.name), bytes)
    }

    fn at_last_turn(&self, clue: Clue) -> Clue {
        Clue { turn: self.turns.len().checked_sub(1), ..clue }
    }

    fn note_mistake(&mut self, role: Role, clue: Clue) {
        let clue = self.at_last_turn(clue);
        if let Some(method) = clue.method.clone().filter(|_| role == Server) {
            self.server_mistakes.entry(method).or_insert_with(|| clue.clone());
        }
        self.mistakes[role].get_or_insert(clue);
    }

    fn note_doubt(&mut self, clue: Clue) {
        self.doubt.get_or_insert(clue);
    }

    fn borderline(&self, connection: &Connection, entry: &Entry, clue: Clue) -> Borderline {
        Borderline {
            clue: self.at_last_turn(clue),
            connection: entry.connection,
            changes_of_sender: connection.changes_of_sender,
            is_over_limit: false,
            hides_the_rest: false,
        }
    }
}
