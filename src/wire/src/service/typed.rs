//! Adds to decoded values what only the IDL tells.

use super::{declared_body, wire_type, zero};
use crate::protocol::BASE64;
use crate::{Encoding, Message, Received, Value};
use base64::Engine;
use std::sync::Arc;
use thrift_cross_idl::{Service, Struct, Type, Types};

/// The message with each binary told from a string, in JSON decoded from its base64, and with the
/// types of each empty compact map. Whatever is unknown or not as declared stays as it came.
pub fn typed(service: &Service, received: &Received) -> Message {
    let Message { head, body } = &received.message;
    let body = match declared_body(service, head) {
        Some(declared) => {
            typed_fields(body, declared, &service.types, received.encoding, Unknown::Kept)
        }
        None => body.clone(),
    };
    Message { head: head.clone(), body }
}

/// What becomes of the fields that the IDL does not declare.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unknown {
    Kept,
    Dropped,
}

pub(super) fn typed_fields(
    value: &Value,
    declared: &Struct,
    types: &Types,
    encoding: Encoding,
    unknown: Unknown,
) -> Value {
    let typing = Typing { types, encoding, unknown };
    typing.fields(value.fields(), declared).unwrap_or_else(|| value.clone())
}

/// Its methods give `None` for a value that stays as it is, so that a large one is not copied.
struct Typing<'a> {
    types: &'a Types,
    encoding: Encoding,
    unknown: Unknown,
}

impl Typing<'_> {
    fn value(&self, value: &Value, declared: &Type) -> Option<Value> {
        match (value, declared) {
            (Value::String(bytes), Type::Binary) => Some(Value::Binary(match self.encoding {
                Encoding::Json => BASE64.decode(bytes).ok()?.into(),
                _ => bytes.clone(),
            })),
            (Value::Struct(fields), Type::Struct(id)) => self.fields(fields, &self.types[*id]),
            (Value::List(ty, items), Type::List(element)) => {
                Some(Value::List(*ty, self.items(items, element)?))
            }
            (Value::Set(ty, items), Type::Set(element)) => {
                Some(Value::Set(*ty, self.items(items, element)?))
            }
            (Value::Map(None, _), Type::Map(..)) => Some(zero(declared)),
            (Value::Map(types, entries), Type::Map(key, value)) => {
                Some(Value::Map(*types, self.entries(entries, key, value)?))
            }
            _ => None,
        }
    }

    fn fields(&self, fields: &[(i16, Value)], declared: &Struct) -> Option<Value> {
        let changed = replace_some(fields, |(id, value)| {
            Some((*id, self.value(value, &declared.field(*id)?.ty)?))
        });
        let is_known = |(id, _): &&(i16, Value)| declared.field(*id).is_some();
        if self.unknown == Unknown::Kept || fields.iter().all(|field| is_known(&field)) {
            return changed.map(Value::Struct);
        }
        let known = changed.as_deref().unwrap_or(fields).iter().filter(is_known);
        Some(Value::record(known.cloned()))
    }

    fn items(&self, items: &[Value], element: &Type) -> Option<Arc<[Value]>> {
        if is_told_by_its_type(element) {
            return None;
        }
        replace_some(items, |item| self.value(item, element))
    }

    fn entries(
        &self,
        entries: &[(Value, Value)],
        key_type: &Type,
        value_type: &Type,
    ) -> Option<Arc<[(Value, Value)]>> {
        if is_told_by_its_type(key_type) && is_told_by_its_type(value_type) {
            return None;
        }
        replace_some(entries, |(key, value)| {
            match (self.value(key, key_type), self.value(value, value_type)) {
                (None, None) => None,
                (new_key, new_value) => Some((
                    new_key.unwrap_or_else(|| key.clone()),
                    new_value.unwrap_or_else(|| value.clone()),
                )),
            }
        })
    }
}

/// The parser reads each part of a container as the type in its head, so numbers need no second look.
pub(super) fn is_told_by_its_type(declared: &Type) -> bool {
    use crate::Type::{List, Map, Set, String, Struct};
    !matches!(wire_type(declared), String | Struct | List | Set | Map)
}

/// A copy of `parts` with the replacements, if there are any.
fn replace_some<T: Clone>(parts: &[T], replacement: impl Fn(&T) -> Option<T>) -> Option<Arc<[T]>> {
    let mut copy: Option<Arc<[T]>> = None;
    for (index, part) in parts.iter().enumerate() {
        if let Some(part) = replacement(part) {
            Arc::make_mut(copy.get_or_insert_with(|| parts.into()))[index] = part;
        }
    }
    copy
}
