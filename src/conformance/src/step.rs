//! One call of a server, and what has to come of it.

use crate::{Leaving, Point};
use std::sync::Arc;
use thrift_cross_idl::Service;
use thrift_cross_wire::service::Call;
use thrift_cross_wire::{Form, Message, Value};

/// A message, and how to send it.
#[derive(Clone, Debug, PartialEq)]
pub struct Outgoing {
    pub message: Message,
    pub form: Form,
    /// Replaces the first of these bytes in the encoded message by the second.
    pub damage: Option<(&'static [u8], &'static [u8])>,
    /// The same, once the header protocol's envelope is around the message.
    pub envelope_damage: Option<(&'static [u8], &'static [u8])>,
    /// Sent in small pieces, with pauses between them.
    pub is_split: bool,
    /// The sender leaves the connection with this message.
    pub leaving: Option<Leaving>,
    /// For a message of a user's own service: each side's version of that service. Its structs are
    /// changed only as far as these declare them.
    pub own_service: Option<Arc<[Service]>>,
}

impl Outgoing {
    pub fn new(message: Message) -> Self {
        Self {
            message,
            form: Form::default(),
            damage: None,
            envelope_damage: None,
            is_split: false,
            own_service: None,
            leaving: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Expect {
    /// The right answer, which for a oneway call is none.
    Answer,
    /// The right answer, in a header that has the call's sequence id.
    AnswerWithHeaderSequence,
    /// The right answer, in an HTTP response that leaves the connection open.
    AnswerAndKeepAlive,
    /// Nothing, since the client leaves first.
    Nothing,
    /// The right answer, in no more bytes than it needs.
    AnswerInShortForms,
    /// The right answer or a refusal, and no other result.
    AnswerOrRefusal,
    /// An HTTP response with one of these statuses.
    Status(&'static [u64]),
    /// An HTTP response with no body, however late.
    EmptyResponse,
    /// A reply that is no `TApplicationException`.
    AnyResult,
    /// A `TApplicationException`, of this type if one is given.
    Exception(Option<i32>),
    /// A `TApplicationException`, an HTTP error or the end of the connection.
    Refusal,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub call: Call,
    /// Applied after the check's own variation.
    pub vary: fn(&mut Outgoing),
    /// In place of the next number of the connection.
    pub sequence: Option<i32>,
    pub expect: Expect,
    /// Goes out in one write with the next step's call.
    pub is_joined_to_next: bool,
    pub needs_new_connection: bool,
    pub leaving: Option<Leaving>,
    /// A miss counts as that of a *should*, and ends the check. A reply to a oneway call is no such
    /// miss.
    pub is_advisory: bool,
    /// The same in JSON alone, unless the reply is malformed.
    pub is_advisory_in_json: bool,
    /// What `--skip` calls this step's value.
    pub value_kind: Option<&'static str>,
}

impl Step {
    pub(crate) fn call(method: &str, arguments: impl IntoIterator<Item = Value>) -> Self {
        Self {
            call: Call::new(method, arguments).expect("a test builds every check's steps"),
            vary: |_| {},
            sequence: None,
            expect: Expect::Answer,
            is_joined_to_next: false,
            needs_new_connection: false,
            leaving: None,
            is_advisory: false,
            is_advisory_in_json: false,
            value_kind: None,
        }
    }

    /// A call whose value gives no trouble.
    pub(crate) fn plain(number: i32) -> Self {
        Self::call("testI32", [Value::I32(number)])
    }

    pub(crate) fn oneway() -> Self {
        Self::call("testOneway", [Value::I32(0)])
    }

    pub(crate) fn string(text: impl AsRef<str>) -> Self {
        Self::call("testString", [Value::string(text)])
    }

    pub(crate) fn varying(self, vary: fn(&mut Outgoing)) -> Self {
        Self { vary, ..self }
    }

    pub(crate) fn numbered(self, sequence: i32) -> Self {
        Self { sequence: Some(sequence), ..self }
    }

    pub(crate) fn expecting(self, expect: Expect) -> Self {
        Self { expect, ..self }
    }

    pub(crate) fn joined_to_next(self) -> Self {
        Self { is_joined_to_next: true, ..self }
    }

    pub(crate) fn on_new_connection(self) -> Self {
        Self { needs_new_connection: true, ..self }
    }

    pub(crate) fn advisory(self) -> Self {
        Self { is_advisory: true, ..self }
    }

    pub(crate) fn advisory_in_json(self) -> Self {
        Self { is_advisory_in_json: true, ..self }
    }

    pub(crate) fn leaving(self, leaving: Leaving) -> Self {
        let expect = if leaving.point == Point::AfterReply { self.expect } else { Expect::Nothing };
        Self { leaving: Some(leaving), expect, ..self }
    }

    pub(crate) fn of_kind(self, value_kind: &'static str) -> Self {
        Self { value_kind: Some(value_kind), ..self }
    }

    /// This step has to be refused, and the server has to go on serving others.
    pub(crate) fn refused(self) -> Vec<Self> {
        vec![Self::plain(1), self.expecting(Expect::Refusal), Self::plain(2).on_new_connection()]
    }

    /// Each of `damages` has to make a call that is refused.
    pub(crate) fn refused_with(self, damages: &[fn(&mut Outgoing)]) -> Vec<Self> {
        damages.iter().flat_map(|damage| self.clone().varying(*damage).refused()).collect()
    }

    /// For a method of one argument. The other has the id 2.
    pub(crate) fn with_unknown_argument(mut self, value: Value) -> Self {
        let fields = self.call.arguments.fields().iter().cloned();
        self.call.arguments = Value::record(fields.chain([(2, value)]));
        self
    }

    /// Its call as it is sent, under a check that changes each call by `vary`.
    pub fn outgoing(&self, sequence: i32, multiplexed: bool, vary: fn(&mut Outgoing)) -> Outgoing {
        let sequence = self.sequence.unwrap_or(sequence);
        let mut call = Outgoing::new(self.call.to_message(sequence, multiplexed));
        call.leaving = self.leaving;
        vary(&mut call);
        (self.vary)(&mut call);
        call
    }

    /// Whether it means the same with or without the steps around it.
    pub fn stands_alone(&self) -> bool {
        self.expect == Expect::Answer && !self.is_joined_to_next && !self.call.method.is_oneway
    }

    pub fn has_call_of(&self, other: &Step) -> bool {
        self.call.method.name == other.call.method.name
            && self.call.arguments == other.call.arguments
    }

    /// Whether `names` holds this step's method, group or kind of value.
    pub fn is_among(&self, names: &[String]) -> bool {
        self.call.method.is_among(names)
            || names.iter().any(|name| Some(&**name) == self.value_kind)
    }
}
