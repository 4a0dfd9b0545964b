//! Reads a recording into calls and replies, and notes what is wrong with each.

use crate::connection::{Asked, Connection, End, bare_name, method_in};
use crate::finding::{Finding, marked_bytes};
use crate::recording::{Action, Entry, Recording};
use std::collections::BTreeMap;
use std::time::Duration;
use thrift_cross_matrix::Role::{self, Client, Server};
use thrift_cross_results::Turn;
use thrift_cross_wire::service::{self, Call, Method, Reply};
use thrift_cross_wire::{
    Decoded, Encoding, Envelope, Kind, Received, Stack, Value, Violation, hex,
};

/// How many bytes of each message stand beside its values.
const TURN_BYTES: usize = 48;

#[derive(Default)]
pub(crate) struct Conversation {
    /// `None` if the bytes cannot be read.
    stack: Option<Stack>,
    pub turns: Vec<Turn>,
    pub connections: BTreeMap<usize, Connection>,
    /// The first thing that the server and the client got wrong, with its turn.
    pub faults: [Option<Finding>; 2],
    /// The server's first fault in each method. A client may have put up with the earlier ones.
    pub server_faults: BTreeMap<String, Finding>,
    /// The server's first fault is a wrong value, which excuses no wrong bytes after it.
    pub is_wrong_value: bool,
    /// The first thing that is allowed, but that the other side may not have put up with.
    pub doubt: Option<Finding>,
    /// The method and the turn of each.
    pub calls: Vec<(String, usize)>,
    pub right_answers: usize,
    /// Answers of which the service does not say whether they are right.
    pub unjudged_answers: usize,
    /// The call whose answer took longest, and how long.
    pub slowest: Option<(Duration, Asked)>,
    /// How long some call was waiting for its answer, in all.
    pub server_time: Duration,
    last_answer: Duration,
    /// Until when oneway calls have told the server to sleep.
    asleep_until: Duration,
}

impl Conversation {
    pub fn read(recording: &Recording, stack: Option<Stack>) -> Self {
        let mut conversation = Self { stack, ..Self::default() };
        for entry in &recording.bursts() {
            let known = conversation.connections.remove(&entry.connection);
            let mut connection = known.unwrap_or_else(|| Connection::new(stack, entry.at));
            let client_runs = recording.client_ended.is_none_or(|ended| entry.at <= ended);
            conversation.follow(&mut connection, entry, client_runs);
            conversation.connections.insert(entry.connection, connection);
        }
        conversation
    }

    /// Whether a further call was made and answered.
    pub fn goes_on_after(&self, turn: Option<usize>) -> bool {
        let later = self.turns.iter().skip(turn.unwrap_or(usize::MAX));
        let mut speakers: Vec<_> =
            later.filter(|it| !it.bytes.is_empty()).map(|it| &it.from).collect();
        speakers.dedup();
        speakers.len() > 3
    }

    fn say(&mut self, from: Role, text: String, bytes: &[u8]) -> usize {
        let bytes = hex(bytes, TURN_BYTES);
        self.turns.push(Turn { from: from.as_str().into(), text, bytes, at_fault: false });
        self.turns.len() - 1
    }

    fn accuse(&mut self, role: Role, finding: Finding) {
        let turn = Some(self.turns.len().saturating_sub(1));
        let finding = Finding { turn, ..finding };
        if let Some(method) = finding.method.clone().filter(|_| role == Server) {
            self.server_faults.entry(method).or_insert_with(|| finding.clone());
        }
        self.faults[role as usize].get_or_insert(finding);
    }

    fn note_doubt(&mut self, finding: Finding) {
        self.doubt.get_or_insert(finding);
    }

    fn follow(&mut self, connection: &mut Connection, entry: &Entry, client_runs: bool) {
        let Entry { at, from, .. } = *entry;
        let number = entry.connection + 1;
        match &entry.action {
            Action::Connected => drop(self.say(from, format!("opens connection {number}"), &[])),
            // What the server says to a client that has left cannot be why that failed.
            Action::Sent(bytes)
                if from == Server && (!client_runs || connection.is_abandoned()) =>
            {
                self.say(
                    from,
                    format!("sends {} bytes, after the client has left", bytes.len()),
                    bytes,
                );
            }
            Action::Sent(bytes) => self.take_bytes(connection, entry, bytes),
            Action::Closed | Action::Reset => {
                let end = End { by: from, at, is_reset: entry.action == Action::Reset };
                if from == Server && !end.is_reset {
                    self.end_http_body(connection, entry);
                }
                let verb = if end.is_reset { "resets" } else { "closes" };
                self.say(from, format!("{verb} connection {number}"), &[]);
                connection.end =
                    connection.end.or_else(|| (client_runs || from == Client).then_some(end));
            }
        }
    }

    /// A response without a length ends with its connection. Anything else that is unfinished
    /// stays so, since who is to blame for that depends on who left first.
    fn end_http_body(&mut self, connection: &mut Connection, entry: &Entry) {
        let slot = &mut connection.decoders[Server as usize];
        let Some(decoder) = slot else { return };
        decoder.close();
        let events: Vec<_> = std::iter::from_fn(|| decoder.next_event().ok()?).collect();
        events.into_iter().for_each(|event| self.take_event(connection, entry, event));
    }

    fn take_bytes(&mut self, connection: &mut Connection, entry: &Entry, bytes: &[u8]) {
        let (from, side) = (entry.from, entry.from as usize);
        let start = connection.sent_bytes[side];
        connection.sent_bytes[side] += bytes.len() as u64;
        connection.last_sent[side] = entry.at;
        let is_between_calls = connection.unfinished(Client).is_none();
        if from == Client && connection.is_spent[Server as usize] && is_between_calls {
            self.reuse_spent(connection, start, bytes);
        }
        let Some(decoder) = &mut connection.decoders[side] else {
            self.say(from, format!("sends {} bytes", bytes.len()), bytes);
            return;
        };
        decoder.push(bytes);
        while let Some(next) = connection.decoders[side].as_mut().map(|it| it.next_event()) {
            match next {
                Ok(Some(event)) => self.take_event(connection, entry, event),
                Ok(None) => break,
                Err(fault) => self.take_fault(connection, from, &fault, (start, bytes)),
            }
        }
    }

    fn reuse_spent(&mut self, connection: &mut Connection, offset: u64, bytes: &[u8]) {
        connection.is_spent[Server as usize] = false;
        connection.is_spent[Client as usize] = true;
        self.say(Client, "writes on after the last HTTP response".into(), bytes);
        let sentence = format!(
            "call {} went to a connection that the last HTTP response had ended, by HTTP/1.0 or \
             Connection: close",
            self.calls.len() + 1
        );
        let (method, bytes) = (method_in(bytes), marked_bytes(Client, bytes, 0).into());
        self.accuse(
            Client,
            Finding { method, offset: Some(offset), bytes, ..Finding::shown(Client, sentence) },
        );
    }

    /// `piece` is what has just arrived, with its offset on the connection.
    fn take_fault(
        &mut self,
        connection: &mut Connection,
        from: Role,
        fault: &Violation,
        piece: (u64, &[u8]),
    ) {
        let head = fault.message.as_ref().and_then(|it| it.head.as_ref());
        let named = head.map(|head| bare_name(&head.name).to_owned());
        let asked = connection.unanswered.front().or(connection.answered.as_ref());
        let mut finding = match asked.filter(|_| from == Server) {
            Some(asked) => Finding::of_fault(
                from,
                fault,
                Some(&asked.method),
                asked.number,
                Some(&asked.bytes),
            ),
            None => {
                let start = fault.offset.saturating_sub(piece.0) as usize;
                let unread = piece.1.get(start..).unwrap_or_default();
                let method = named
                    .or_else(|| method_in(&fault.message.as_ref()?.bytes))
                    .or_else(|| method_in(unread));
                Finding::of_fault(from, fault, method.as_deref(), self.calls.len() + 1, None)
            }
        };
        let within = fault.offset.checked_sub(piece.0).filter(|&at| at <= piece.1.len() as u64);
        if let (None, Some(at)) = (&fault.message, within) {
            finding.bytes.extend(marked_bytes(from, piece.1, at as usize));
        }
        let bytes = fault.message.as_ref().map_or(piece.1, |it| &it.bytes);
        self.say(from, format!("breaks the protocol: {fault}"), bytes);
        // An HTTP error may be the right answer to what the client has sent so far.
        let is_refusal = from == Server && fault.expected.starts_with("HTTP status");
        match asked.and_then(|asked| asked.oddity.map(|oddity| (asked, oddity))) {
            Some((asked, oddity)) if is_refusal => self.doubt_call(asked, oddity),
            _ if from == Server
                && connection.unanswered.is_empty()
                && connection.unfinished(Client).is_some() =>
            {
                self.note_doubt(Finding { accused: None, ..finding });
            }
            _ => self.accuse(from, finding),
        }
        connection.decoders[from as usize] = None;
    }

    fn take_event(&mut self, connection: &mut Connection, entry: &Entry, event: Decoded) {
        let from = entry.from;
        match event {
            Decoded::Message(received) if from == Client => {
                self.take_call(connection, entry.at, &received)
            }
            Decoded::Message(received) => self.take_reply(connection, entry.at, &received),
            Decoded::EmptyFrame => {
                let turn = Some(self.say(from, "sends an empty frame".into(), &[0; 4]));
                let sentence = format!(
                    "the {from} sent an empty frame, which many libraries take for the end"
                );
                self.note_doubt(Finding { turn, ..Finding::suspected(from, sentence) });
            }
            Decoded::AwaitsContinue => {}
            Decoded::HttpEnd { keep_alive } => {
                *connection.open_requests.get_or_insert(0) += if from == Client { 1 } else { -1 };
                connection.is_spent[from as usize] |= !keep_alive;
            }
        }
    }

    fn take_call(&mut self, connection: &mut Connection, at: Duration, received: &Received) {
        let (head, number) = (&received.message.head, self.calls.len() + 1);
        let method = bare_name(&head.name).to_owned();
        let values = service::show(&received.message);
        let turn =
            self.say(Client, format!("call {number}: {} {values}", head.name), received.bytes());
        self.calls.push((method.clone(), turn));
        let multiplexed = self.stack.is_some_and(|stack| stack.multiplexed);
        let known = Method::called(&head.name, multiplexed);
        let read = known.map(|known| match head.kind {
            Kind::Oneway if !known.is_oneway => {
                Err(received.fault_of_kind("a call", "a oneway call"))
            }
            _ => Call::read(received, multiplexed),
        });
        if let Some(Err(fault)) = &read {
            self.accuse(Client, Finding::of_fault(Client, fault, Some(&method), number, None));
        }
        let call = read.and_then(Result::ok);
        let asked = Asked {
            number,
            turn,
            method,
            sequence: head.sequence,
            oddity: self.oddity(received, call.as_ref()),
            call,
            bytes: received.bytes().into(),
            sent: at,
            due: at.max(self.asleep_until),
        };
        if head.kind == Kind::Oneway || known.is_some_and(|known| known.is_oneway) {
            if let Some(&Value::I32(seconds @ 0..)) = received.message.body.field(1) {
                self.asleep_until = asked.due + Duration::from_secs(seconds as u64);
            }
            connection.oneway = Some(Asked { due: asked.due.max(self.asleep_until), ..asked });
        } else {
            connection.unanswered.push_back(asked);
        }
    }

    fn oddity(&self, received: &Received, call: Option<&Call>) -> Option<&'static str> {
        let stack = self.stack?;
        let has_header = matches!(received.envelope, Envelope::Header(_));
        Some(match call {
            None => "names no method of ThriftTest",
            Some(call) if !call.is_complete() => "lacks an argument",
            _ if stack.multiplexed && !received.message.head.name.contains(':') => {
                "names no service"
            }
            _ if stack.header && !has_header => "has no header",
            _ if received.check_header_sequence().is_err() => {
                "has another sequence id in its header"
            }
            _ if received.encoding == Encoding::Binary && received.bytes()[0] < 0x80 => {
                "has no version"
            }
            _ => return None,
        })
    }

    fn doubt_call(&mut self, asked: &Asked, oddity: &str) {
        let sentence = format!("{}, call {}: it {oddity}", asked.method, asked.number);
        self.note_doubt(Finding::suspected(Client, sentence).at(&asked.method, asked.turn));
    }

    fn take_reply(&mut self, connection: &mut Connection, at: Duration, received: &Received) {
        let head = &received.message.head;
        let asked = connection.take_call(bare_name(&head.name), head.sequence);
        let number = asked.as_ref().map_or_else(String::new, |asked| format!(" {}", asked.number));
        let values = service::show(&received.message);
        let turn =
            self.say(Server, format!("reply{number}: {} {values}", head.name), received.bytes());
        let Some(asked) = asked else {
            let sentence = format!("{}: a reply that no call had asked for", head.name);
            let finding = Finding::shown(Server, sentence).at(&head.name, turn);
            // The server may have made a call of what is none, or not yet a whole one.
            match connection.decoders[Client as usize].is_some()
                && connection.unfinished(Client).is_none()
            {
                true => self.accuse(Server, finding),
                false => self.note_doubt(Finding { accused: None, ..finding }),
            }
            return;
        };
        self.server_time += at.saturating_sub(asked.due.max(self.last_answer));
        self.last_answer = at;
        self.judge_reply(&asked, received, turn);
        let took = at.saturating_sub(asked.due);
        if self.slowest.as_ref().is_none_or(|(longest, _)| took > *longest) {
            self.slowest = Some((took, asked.clone()));
        }
        connection.answered = Some(asked);
    }

    fn judge_reply(&mut self, asked: &Asked, received: &Received, turn: usize) {
        let Asked { method, number, sequence, .. } = asked;
        let reply = Reply::read(method, *sequence, received);
        let is_refused = received.message.head.kind == Kind::Exception;
        let judged = match &asked.call {
            Some(call) if call.is_complete() => call.judge(*sequence, received),
            None if !is_refused => {
                self.unjudged_answers += 1;
                return;
            }
            _ => return self.doubt_call(asked, asked.oddity.unwrap_or_default()),
        };
        let Err(fault) = judged else {
            self.right_answers += 1;
            return;
        };
        let is_optional = asked.call.as_ref().is_some_and(|call| call.method.is_optional);
        match asked.oddity {
            Some(oddity) if is_refused => self.doubt_call(asked, oddity),
            _ if is_optional && reply.as_ref().is_ok_and(Reply::says_unknown_method) => {
                let sentence =
                    format!("{method}, reply {number}: the server does not know this method");
                self.note_doubt(Finding::suspected(Server, sentence).at(method, turn));
            }
            _ => {
                self.is_wrong_value |= reply.is_ok() && self.faults[Server as usize].is_none();
                let call = Some(&asked.bytes[..]);
                self.accuse(Server, Finding::of_fault(Server, &fault, Some(method), *number, call));
            }
        }
    }
}
