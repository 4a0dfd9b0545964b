//! Holds each message of a user's own service to its writer's IDL.

use super::Conversation;
use crate::clue::{Certainty, Clue};
use crate::connection::{Asked, Connection, Unusual, bare_name};
use crate::excerpt::Notation;
use crate::recording::Entry;
use thrift_cross_idl::Field;
use thrift_cross_matrix::Role::{self, Client, Server};
use thrift_cross_results::BlameKind;
use thrift_cross_wire::service::{method_of, verify};
use thrift_cross_wire::{Kind, Received, Violation, ViolationKind};

impl Conversation {
    /// Gives what a right server may mind in the call.
    pub(super) fn hold_call_to_idl(
        &mut self,
        received: &Received,
        number: usize,
    ) -> Option<Unusual> {
        let message = &received.message;
        let method = bare_name(&message.head.name);
        if let Some(violation) = self.departure(Client, received) {
            let notation = Notation::of_message(received.encoding);
            let clue = Clue::of_violation(Client, &violation, Some(method), number, notation);
            if violation.kind == ViolationKind::Irregular {
                self.doubt_value(Client, clue);
                return Some(Unusual::HasIrregularValue);
            }
            self.note_mistake(Client, clue);
        }
        let Some(declared) = self.idls.as_ref()?.method(Client, method) else {
            return Some(Unusual::NotAsDeclared);
        };
        let is_unset =
            |field: &Field| field.default.is_none() && message.body.field(field.id).is_none();
        declared.arguments.fields.iter().any(is_unset).then_some(Unusual::LacksArgument)
    }

    pub(super) fn hold_reply_to_idl(
        &mut self,
        connection: &Connection,
        entry: &Entry,
        asked: &Asked,
        received: &Received,
    ) {
        let head = &received.message.head;
        let excuse = self.excuse_for(asked);
        if head.kind == Kind::Exception {
            return excuse.into_iter().for_each(|excuse| self.doubt_call(asked, excuse));
        }
        // That a server has taken one odd value says nothing of the next.
        let odd_value = excuse.filter(|it| {
            matches!(
                it,
                Unusual::NotAsDeclared | Unusual::LacksArgument | Unusual::HasIrregularValue
            )
        });
        self.accepted_calls.extend(excuse.filter(|_| odd_value.is_none()));

        if let Some(violation) = wrong_head(asked, received) {
            // Many clients look at neither the name nor the sequence id.
            let clue = Clue::of_reply(asked, &violation).of_kind(BlameKind::BrokenMessage);
            let bytes = self.borderline(connection, entry, clue);
            self.borderline.server.get_or_insert(bytes);
        }
        let Some(violation) = self.departure(Server, received) else { return };
        let clue = Clue::of_reply(asked, &violation);
        match odd_value {
            _ if violation.kind == ViolationKind::Irregular => self.doubt_value(Server, clue),
            // A handler may only have passed on what it was given.
            Some(odd) => self
                .note_doubt(Clue::suspected(Client, format!("{}; the call {odd}", clue.sentence))),
            None => self.note_mistake(Server, clue),
        }
    }

    /// A program may have more methods than the `service` that it names, so those are let be.
    fn departure(&self, writer: Role, received: &Received) -> Option<Violation> {
        let service = self.idls.as_ref()?.own[writer].as_ref()?;
        method_of(service, &received.message.head.name)?;
        verify(service, received).err()
    }

    fn doubt_value(&mut self, writer: Role, clue: Clue) {
        let sentence = format!("{}, which only some languages refuse", clue.sentence);
        self.note_doubt(Clue { sentence, ..clue }.against(writer, Certainty::Suspected));
    }
}

fn wrong_head(asked: &Asked, reply: &Received) -> Option<Violation> {
    if bare_name(&reply.message.head.name) != asked.method {
        return Some(reply.violation_of_name(format_args!("a reply to {:?}", asked.method)));
    }
    reply.check_sequence(asked.sequence).err()
}
