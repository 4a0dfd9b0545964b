//! Passes what a connection carries to its decoders, and notes bytes that break the protocol.

use super::{Borderline, Conversation};
use crate::clue::Clue;
use crate::connection::{Connection, End, bare_name};
use crate::excerpt::Notation;
use crate::recording::{Action, Entry};
use std::mem;
use thrift_cross_matrix::PerRole;
use thrift_cross_matrix::Role::{Client, Server};
use thrift_cross_results::BlameKind;
use thrift_cross_wire::{Decoded, Violation, ViolationKind};

impl Conversation {
    pub(super) fn follow(&mut self, connection: &mut Connection, entry: &Entry, client_runs: bool) {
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
    pub(super) fn decode_one(&mut self, connection: &mut Connection, entry: &Entry) -> bool {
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
}
