//! Matches each reply with its call, and holds those of ThriftTest to the right answers.

use super::{Conversation, LastReply, Service};
use crate::clue::Clue;
use crate::connection::{Asked, Connection, Unusual, bare_name};
use crate::excerpt::Notation;
use crate::recording::Entry;
use std::time::Duration;
use thrift_cross_matrix::Role::{Client, Server};
use thrift_cross_results::BlameKind;
use thrift_cross_wire::service::{self, Call, Method, Reply};
use thrift_cross_wire::{Envelope, Kind, Received, Value};

impl Conversation {
    pub(super) fn take_call(
        &mut self,
        connection: &mut Connection,
        at: Duration,
        received: &Received,
    ) {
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

    pub(super) fn doubt_call(&mut self, asked: &Asked, unusual: Unusual) {
        let sentence = format!("{}, call {}: it {unusual}", asked.method, asked.number);
        self.note_doubt(Clue::suspected(Client, sentence).at(&asked.method, asked.turn));
    }

    pub(super) fn take_reply(
        &mut self,
        connection: &mut Connection,
        entry: &Entry,
        received: &Received,
    ) {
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
