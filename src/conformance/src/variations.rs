//! Changes to a message's values that several checks share.

use crate::Outgoing;
use crate::own_structs;
use std::sync::Arc;
use thrift_cross_wire::service::Reply;
use thrift_cross_wire::{Envelope, Header, Kind, Message, Type, Uuid, Value};

/// No struct of ThriftTest has an id from here on.
pub(crate) const FIRST_UNKNOWN_ID: i16 = 12;

/// Applies `change` to the fields of each struct. An empty result stays so, since a field in it
/// would be an exception that the client does not know.
pub(crate) fn change_structs(out: &mut Outgoing, change: impl Fn(&mut Vec<(i16, Value)>)) {
    change_structs_around(out, |fields, _| change(fields));
}

/// `change` is also given the ids that an unknown field must not have in that struct.
fn change_structs_around(out: &mut Outgoing, change: impl Fn(&mut Vec<(i16, Value)>, &[i16])) {
    if out.message.head.kind == Kind::Reply && out.message.body.fields().is_empty() {
        return;
    }
    if let Some(versions) = &out.own_service {
        out.message.body = own_structs::changed(&out.message, versions, &change);
        return;
    }
    out.message.body = out.message.body.rewritten(&|value| match value {
        Value::Struct(fields) => {
            let mut fields = fields.to_vec();
            change(&mut fields, &[]);
            Value::record(fields)
        }
        other => other,
    });
}

/// Puts all of `values`, as unknown fields, before each field of each struct and after the last.
pub(crate) fn add_unknown_fields(out: &mut Outgoing, values: &[Value]) {
    change_structs_around(out, |fields, taken| {
        let mut ids = (FIRST_UNKNOWN_ID..=i16::MAX).filter(|id| !taken.contains(id));
        let mut unknown =
            || values.iter().cloned().zip(&mut ids).map(|(it, id)| (id, it)).collect::<Vec<_>>();
        let known = std::mem::replace(fields, unknown());
        for field in known {
            fields.push(field);
            fields.extend(unknown());
        }
    });
}

pub(crate) fn nested_structs(depth: usize) -> Value {
    (0..depth).fold(Value::I8(1), |inner, _| Value::record([(1, inner)]))
}

/// Puts an unknown field last in the message.
pub(crate) fn add_last(out: &mut Outgoing, value: Value) {
    let fields = out.message.body.fields().iter().cloned();
    out.message.body = Value::record(fields.chain([(FIRST_UNKNOWN_ID, value)]));
}

/// The same for a reply that returns a value. Any other message stays as it is.
pub(crate) fn add_to_result(out: &mut Outgoing, value: Value) {
    if returns_value(out) {
        add_last(out, value);
    }
}

pub(crate) fn returns_value(out: &Outgoing) -> bool {
    out.message.head.kind == Kind::Reply && out.message.body.field(0).is_some()
}

pub(crate) fn bool_list(values: &[bool]) -> Value {
    Value::list(Type::Bool, values.iter().copied().map(Value::Bool))
}

pub(crate) fn set_header(out: &mut Outgoing, header: Header) {
    out.form.envelope = Some(Envelope::Header(header));
}

/// Makes a reply slightly wrong, and leaves it well-formed. Gives false if it has no value to
/// change.
pub(crate) fn alter_value(reply: &mut Message) -> bool {
    let right = reply.body.clone();
    if reply.head.kind == Kind::Reply {
        alter(&mut reply.body);
    }
    reply.body != right
}

/// A well-formed reply that is wrong, whatever the right one is.
pub fn wrong_value(mut reply: Message) -> Message {
    let other = match reply.head.kind {
        Kind::Exception => Reply::Result(Value::record([])),
        _ if reply.body.fields().is_empty() => {
            Reply::exception(Reply::INTERNAL_ERROR, "wrong on purpose")
        }
        _ => {
            alter_value(&mut reply);
            return reply;
        }
    };
    other.to_message(&reply.head.name, reply.head.sequence)
}

/// Changes the first scalar in `value`.
fn alter(value: &mut Value) {
    fn first<T: Clone>(parts: &mut Arc<[T]>) -> impl Iterator<Item = &mut T> {
        Arc::make_mut(parts).iter_mut().take(1)
    }
    match value {
        Value::Bool(value) => *value ^= true,
        Value::I8(value) => *value ^= 1,
        Value::I16(value) => *value ^= 1,
        Value::I32(value) => *value ^= 1,
        Value::I64(value) => *value ^= 1,
        Value::Double(bits) => *bits ^= 1 << 63,
        Value::String(bytes) | Value::Binary(bytes) => *bytes = [&**bytes, b"?"].concat().into(),
        Value::Uuid(uuid) => *uuid = Uuid::from_u128(uuid.as_u128() ^ 1),
        Value::Struct(fields) => first(fields).for_each(|(_, value)| alter(value)),
        Value::List(_, items) | Value::Set(_, items) => first(items).for_each(alter),
        Value::Map(_, entries) => first(entries).for_each(|(_, value)| alter(value)),
    }
}
