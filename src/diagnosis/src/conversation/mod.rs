//! Reads a recording into calls and replies, and notes what is wrong with each.

mod declared;

use crate::clue::Clue;
use crate::connection::{Asked, Connection, End, MethodNames, Unusual, bare_name};
use crate::excerpt::Notation;
use crate::idls::Idls;
use crate::recording::{Action, Entry, MOST_BYTES, Recording};
use futures_lite::future::yield_now;
use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::time::Duration;
use thrift_cross_matrix::PerRole;
use thrift_cross_matrix::Role::{self, Client, Server};
use thrift_cross_results::{BlameKind, Turn};
use thrift_cross_wire::service::{self, Call, Method, Reply};
use thrift_cross_wire::{
    Decoded, Encoding, Envelope, Kind, Received, Stack, Value, Violation, ViolationKind,
};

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

    fn follow(&mut self, connection: &mut Connection, entry: &Entry, client_runs: bool) {
        let Entry { at, from, .. } = *entry;
        let number = self.current_connection;
        match &entry.action {
            Action::Connected => drop(self.say(from, format!("opens connection {number}"), &[])),
            // What the server says to a client that has left cannot be why that failed.
            Action::Sent(bytes)
                if from == Server && (!client_runs || connection.is_abandoned()) =>
            {
                let text = format!("sends {} bytes, after the client has left", bytes.len());
                self.say(from, text, bytes);
            }
            Action::Sent(bytes) => self.take_bytes(connection, entry, bytes),
            Action::Closed | Action::Reset => {
                let end = End { by: from, at, is_reset: entry.action == Action::Reset };
                // An HTTP response without a length ends with its connection.
                if let (Server, Action::Closed, Some(decoder)) =
                    (from, &entry.action, &mut connection.decoders.server)
                {
                    decoder.close();
                }
                connection.has_finished[from] = true;
                connection.has_finished[from.other()] |= end.is_reset;
                let verb = if end.is_reset { "resets" } else { "closes" };
                self.say(from, format!("{verb} connection {number}"), &[]);
                connection.end =
                    connection.end.or_else(|| (client_runs || from == Client).then_some(end));
            }
        }
    }

    fn take_bytes(&mut self, connection: &mut Connection, entry: &Entry, bytes: &[u8]) {
        let from = entry.from;
        if from == Client && connection.is_spent.server && connection.is_between_calls() {
            self.reuse_spent(connection, bytes);
        }
        connection.count_sent(from, bytes.len(), entry.at);
        match &mut connection.decoders[from] {
            Some(decoder) => decoder.push(bytes),
            None => drop(self.say(from, format!("sends {} bytes", bytes.len()), bytes)),
        }
    }

    /// Gives whether `entry` may hold more.
    fn decode_one(&mut self, connection: &mut Connection, entry: &Entry) -> bool {
        let Some(decoder) = &mut connection.decoders[entry.from] else { return false };
        match (decoder.next_event(), &entry.action) {
            (Ok(Some(event)), _) => {
                self.take_event(connection, entry, event);
                return true;
            }
            // An unfinished message can be far larger than its compressed bytes, and stays in memory.
            (Ok(None), _) if self.stack.is_some_and(|stack| stack.zlib) => {
                let held = decoder.unfinished().map_or(0, |it| it.bytes.len());
                self.decoded_bytes += held;
                self.decoded_bytes -= mem::replace(&mut connection.held_bytes[entry.from], held);
            }
            (Err(violation), Action::Sent(bytes)) => {
                self.take_violation(connection, entry, &violation, bytes);
            }
            // Who is to blame for what a close leaves unfinished depends on who left first.
            _ => {}
        }
        false
    }

    fn reuse_spent(&mut self, connection: &mut Connection, bytes: &[u8]) {
        connection.is_spent = PerRole { server: false, client: true };
        self.say(Client, "writes on after the last HTTP response".into(), bytes);
        let sentence = format!(
            "call {} went to a connection that the last HTTP response had ended, by HTTP/1.0 or \
             Connection: close",
            self.calls.len() + 1
        );
        let clue = Clue {
            kind: BlameKind::SpentConnection,
            method: connection.method_names.first_in(bytes),
            offset: Some(connection.sent_bytes.client),
            ..Clue::shown(Client, sentence)
        };
        self.note_mistake(Client, clue.pointing_at(&Notation::Text.around(Client, bytes, 0)));
    }

    /// `piece` is what has just arrived.
    fn take_violation(
        &mut self,
        connection: &mut Connection,
        entry: &Entry,
        violation: &Violation,
        piece: &[u8],
    ) {
        let from = entry.from;
        let message = violation.message.as_deref();
        let piece_start = connection.sent_bytes[from] - piece.len() as u64;
        let in_piece = violation.offset.checked_sub(piece_start).map(|at| at as usize);
        let asked = connection.unanswered.front().or(connection.answered.as_ref());
        let mut clue = match asked.filter(|_| from == Server) {
            Some(asked) => Clue::of_reply(asked, violation),
            None => {
                let head = message.and_then(|it| it.head.as_ref());
                let method = head
                    .map(|head| bare_name(&head.name).to_owned())
                    .or_else(|| connection.method_names.first_in(&message?.bytes))
                    .or_else(|| {
                        connection.method_names.first_in(piece.get(in_piece.unwrap_or(0)..)?)
                    });
                let number = self.calls.len() + 1;
                let notation = self.notation_of_messages();
                Clue::of_violation(from, violation, method.as_deref(), number, notation)
            }
        };
        // No method has a name of many megabytes, so such a length is not just a large message.
        let is_in_head = message.is_some_and(|it| it.head.is_none());
        let is_over_limit = violation.kind == ViolationKind::OverLimit && !is_in_head;
        let what =
            if is_over_limit { "exceeds the decoder's limits" } else { "breaks the protocol" };
        let text = format!("{what}: {violation}");
        match message {
            Some(message) => {
                self.decoded_bytes += message.bytes.len();
                self.add_turn(from, text, self.notation_of_messages().start_of(&message.bytes));
            }
            None => {
                if let Some(at) = in_piece {
                    clue = clue.pointing_at(&self.notation_of_connection().around(from, piece, at));
                }
                self.say(from, text, piece);
            }
        }
        let excuse = asked.and_then(|asked| Some((asked, self.excuse_for(asked)?)));
        let answers_half_a_call = from == Server
            && connection.unanswered.is_empty()
            && connection.unfinished(Client).is_some();
        let answers_unread_call = from == Server
            && connection.unanswered.is_empty()
            && connection.decoders.client.is_none();
        connection.answered_unread_call |= answers_unread_call && is_over_limit;
        match (violation.kind, excuse) {
            // An HTTP error may be the right answer to what the client has sent.
            (ViolationKind::HttpStatus, Some((asked, excuse))) => self.doubt_call(asked, excuse),
            (ViolationKind::HttpStatus, None) if answers_unread_call => {
                self.note_doubt(Clue { against: None, ..clue });
            }
            _ if answers_half_a_call => self.note_doubt(Clue { against: None, ..clue }),
            (ViolationKind::Irregular | ViolationKind::OverLimit, _) => {
                let bytes = Borderline {
                    is_over_limit,
                    hides_the_rest: true,
                    ..self.borderline(connection, entry, clue)
                };
                self.borderline[from].take_if(|earlier| !earlier.hides_the_rest);
                self.borderline[from].get_or_insert(bytes);
            }
            _ => self.note_mistake(from, clue),
        }
        connection.decoders[from] = None;
    }

    fn take_event(&mut self, connection: &mut Connection, entry: &Entry, event: Decoded) {
        let from = entry.from;
        match event {
            Decoded::Message(received) if from == Client => {
                self.take_call(connection, entry.at, &received)
            }
            Decoded::Message(received) => self.take_reply(connection, entry, &received),
            Decoded::EmptyFrame => {
                let turn = Some(self.say(from, "sends an empty frame".into(), &[0; 4]));
                let sentence = format!(
                    "the {from} sent an empty frame, which many libraries take for the end"
                );
                self.note_doubt(Clue { turn, ..Clue::suspected(from, sentence) });
            }
            Decoded::AwaitsContinue => {}
            Decoded::HttpEnd { keep_alive } => {
                *connection.open_requests.get_or_insert(0) += if from == Client { 1 } else { -1 };
                connection.is_spent[from] |= !keep_alive;
            }
        }
    }

    fn take_call(&mut self, connection: &mut Connection, at: Duration, received: &Received) {
        let head = &received.message.head;
        let number = self.calls.len() + 1;
        let method = bare_name(&head.name).to_owned();
        let is_declared =
            self.idls.as_ref().is_some_and(|it| service::is_for(it.for_names(Client), &head.name));
        let turn = self.say_message(Client, &format!("call {number}"), received, is_declared);
        self.calls.push((method.clone(), turn));
        let multiplexed = self.stack.is_some_and(|stack| stack.multiplexed);
        let known =
            Method::called(&head.name, multiplexed).filter(|_| self.service == Service::ThriftTest);
        let read = known.map(|known| match head.kind {
            Kind::Oneway if !known.is_oneway => {
                Err(received.violation_of_kind("a call", "a oneway call"))
            }
            _ => Call::read(received, multiplexed),
        });
        if let Some(Err(violation)) = &read {
            let notation = Notation::of_message(received.encoding);
            let clue = Clue::of_violation(Client, violation, Some(&method), number, notation);
            self.note_mistake(Client, clue);
        }
        let call = read.and_then(Result::ok);
        let unusual_value =
            if is_declared { self.hold_call_to_idl(received, number) } else { None };
        let asked = Asked {
            is_declared,
            number,
            turn,
            service: head.name.strip_suffix(&format!(":{method}")).map(String::from),
            method,
            sequence: head.sequence,
            unusual: unusual_value.or_else(|| self.unusual(received, call.as_ref())),
            call,
            encoding: received.encoding,
            has_version: !received.lacks_version(),
            bytes: received.bytes().into(),
            sent: at,
            due: at.max(self.asleep_until),
        };
        if !is_declared && self.undeclared_service.is_none() {
            self.undeclared_service.clone_from(&asked.service);
        }
        let is_test_oneway = known.is_some_and(|known| known.is_oneway);
        if is_test_oneway && let Some(&Value::I32(seconds @ 0..)) = received.message.body.field(1) {
            self.asleep_until = asked.due + Duration::from_secs(seconds as u64);
        }
        let declared = self.idls.as_ref().and_then(|idls| idls.method(Client, &head.name));
        if is_test_oneway || head.kind == Kind::Oneway || declared.is_some_and(|it| it.is_oneway) {
            self.oneway_methods.insert(asked.method.clone());
            let oneway = Asked { due: asked.due.max(self.asleep_until), ..asked };
            let earlier = connection.oneway.replace(oneway);
            // A server that does not know a method refuses it, even where the call is oneway.
            connection.overtaken.extend(earlier.filter(|_| self.service == Service::Other));
        } else {
            connection.unanswered.push_back(asked);
        }
    }

    fn unusual(&self, received: &Received, call: Option<&Call>) -> Option<Unusual> {
        let stack = self.stack?;
        let has_header = matches!(received.envelope, Envelope::Header(_));
        Some(match call {
            None if self.service == Service::ThriftTest => Unusual::NotAsDeclared,
            Some(call) if !call.is_complete() => Unusual::LacksArgument,
            _ if stack.multiplexed && !received.message.head.name.contains(':') => {
                Unusual::LacksService
            }
            _ if stack.header && !has_header => Unusual::LacksHeader,
            _ if received.check_header_sequence().is_err() => Unusual::OtherSequenceInHeader,
            _ if received.lacks_version() => Unusual::LacksVersion,
            _ => return None,
        })
    }

    fn doubt_call(&mut self, asked: &Asked, unusual: Unusual) {
        let sentence = format!("{}, call {}: it {unusual}", asked.method, asked.number);
        self.note_doubt(Clue::suspected(Client, sentence).at(&asked.method, asked.turn));
    }

    fn take_reply(&mut self, connection: &mut Connection, entry: &Entry, received: &Received) {
        let head = &received.message.head;
        let Some(asked) = connection.take_call(bare_name(&head.name), head.sequence) else {
            let turn = self.say_message(Server, "reply", received, true);
            let sentence = format!("{}: a reply that no call had asked for", head.name);
            let clue = Clue::shown(Server, sentence).at(&head.name, turn);
            connection.answered_unread_call |=
                connection.decoders.client.is_none() && head.kind == Kind::Reply;
            // The server may have made a call of what is none, or not yet a whole one.
            match connection.is_between_calls() {
                true => self.note_mistake(Server, clue),
                false => self.note_doubt(Clue { against: None, ..clue }),
            }
            return;
        };
        let turn = self.say_message(
            Server,
            &format!("reply {}", asked.number),
            received,
            asked.is_declared,
        );
        self.has_refusal |= head.kind == Kind::Exception;
        if self.service == Service::Other {
            // Some libraries send a oneway call as an ordinary one, and only the IDL tells.
            connection.overtake(&asked);
        }
        if head.kind == Kind::Reply {
            self.answered_methods.insert(bare_name(&head.name).into());
            self.answered_services.extend(asked.service.clone());
        }
        if received.lacks_version() && !asked.has_version {
            self.both_lack_version = true;
        } else if received.lacks_version() && self.borderline.server.is_none() {
            let violation = received.violation(0, "the version word 80 01", "the old head");
            let clue = Clue::of_reply(&asked, &violation).of_kind(BlameKind::BrokenMessage);
            self.borderline.server = Some(self.borderline(connection, entry, clue));
        }
        self.server_time += entry.at.saturating_sub(asked.due.max(self.last_answer));
        self.last_answer = entry.at;
        match asked.is_declared {
            true => self.hold_reply_to_idl(connection, entry, &asked, received),
            false => self.check_reply(&asked, received, turn),
        }
        let says_unknown_method = head.kind == Kind::Exception
            && Reply::read(&head.name, head.sequence, received)
                .is_ok_and(|it| it.says_unknown_method());
        self.last_reply = Some(LastReply { turn, asked: asked.clone(), says_unknown_method });
        let took = entry.at.saturating_sub(asked.due);
        if self.slowest.as_ref().is_none_or(|(longest, _)| took > *longest) {
            self.slowest = Some((took, asked.clone()));
        }
        connection.answered = Some(asked);
    }

    fn check_reply(&mut self, asked: &Asked, received: &Received, turn: usize) {
        let Asked { method, number, sequence, .. } = asked;
        let is_refused = received.message.head.kind == Kind::Exception;
        let excuse = self.excuse_for(asked);
        if !is_refused {
            self.accepted_calls.extend(excuse);
        }
        let Some(call) = asked.call.as_ref().filter(|call| call.is_complete()) else {
            return asked.unusual.into_iter().for_each(|unusual| self.doubt_call(asked, unusual));
        };
        let Err(violation) = call.judge(*sequence, received) else {
            self.right_answers += 1;
            return;
        };
        let reply = Reply::read(method, *sequence, received);
        match excuse {
            Some(excuse) if is_refused => self.doubt_call(asked, excuse),
            _ if call.method.is_optional
                && reply.as_ref().is_ok_and(Reply::says_unknown_method) =>
            {
                let sentence =
                    format!("{method}, reply {number}: the server does not know this method");
                self.note_doubt(Clue::suspected(Server, sentence).at(method, turn));
            }
            _ => {
                self.is_wrong_value |= reply.is_ok() && self.mistakes.server.is_none();
                self.note_mistake(Server, Clue::of_reply(asked, &violation));
            }
        }
    }
}
