//! Holds a decoded value to its type in the IDL.

use super::{Field, Mismatch, Shape};
use crate::protocol::BASE64;
use crate::violation::quoted;
use crate::{Encoding, Received, Type, Value, Violation};
use base64::Engine;
use std::sync::Arc;

/// The message's struct without unknown fields, and with binary told from strings.
pub(super) fn body(received: &Received, fields: &'static [Field]) -> Result<Value, Violation> {
    let body = &received.message.body;
    let changed = conform(body, &Shape::Struct(fields), received);
    Ok(changed.map_err(|it| it.in_message(received))?.unwrap_or_else(|| body.clone()))
}

/// `None` if the value is right as it is, so that a large one is not copied.
fn conform(value: &Value, shape: &Shape, received: &Received) -> Result<Option<Value>, Mismatch> {
    match (value, shape) {
        _ if value.wire_type() != shape.wire_type() => {
            let expected = format_args!("the type {}", shape.wire_type());
            Err(Mismatch::new(expected, value.wire_type()).of_field())
        }
        (Value::String(bytes), _) => conform_bytes(bytes, shape, received),
        (Value::Struct(fields), Shape::Struct(declared)) => {
            conform_fields(fields, declared, received)
        }
        (
            Value::List(ty, items) | Value::Set(ty, items),
            Shape::List(element) | Shape::Set(element),
        ) => {
            expect_type("elements", *ty, element)?;
            if is_told_by_its_type(element) {
                return Ok(None);
            }
            let items = replace_some(items, |index, item| {
                conform(item, element, received).map_err(|it| it.in_part(index, index))
            })?;
            let make = if value.wire_type() == Type::List { Value::List } else { Value::Set };
            Ok(items.map(|items| make(*ty, items)))
        }
        (Value::Map(None, _), _) => Ok(Some(shape.zero())),
        (Value::Map(Some(types), entries), Shape::Map(key_shape, value_shape)) => {
            expect_type("keys", types.0, key_shape)?;
            expect_type("values", types.1, value_shape)?;
            if is_told_by_its_type(key_shape) && is_told_by_its_type(value_shape) {
                return Ok(None);
            }
            let entries = replace_some(entries, |index, (key, value)| {
                let part = |part, shape, index| {
                    conform(part, shape, received).map_err(|it| it.in_part(index, key))
                };
                Ok(
                    match (
                        part(key, key_shape, 2 * index)?,
                        part(value, value_shape, 2 * index + 1)?,
                    ) {
                        (None, None) => None,
                        (new_key, new_value) => Some((
                            new_key.unwrap_or_else(|| key.clone()),
                            new_value.unwrap_or_else(|| value.clone()),
                        )),
                    },
                )
            })?;
            Ok(entries.map(|entries| Value::Map(Some(*types), entries)))
        }
        _ => Ok(None),
    }
}

/// The parser reads each part of a container as the type in its head, so numbers need no second look.
fn is_told_by_its_type(shape: &Shape) -> bool {
    matches!(shape, Shape::Scalar(ty) if *ty != Type::String)
}

fn expect_type(parts: &str, found: Type, shape: &Shape) -> Result<(), Mismatch> {
    match shape.wire_type() {
        expected if expected == found => Ok(()),
        expected => Err(Mismatch::new(format_args!("{parts} of the type {expected}"), found)),
    }
}

fn conform_bytes(
    bytes: &Arc<[u8]>,
    shape: &Shape,
    received: &Received,
) -> Result<Option<Value>, Mismatch> {
    let binary = match (shape, received.encoding) {
        (Shape::Binary, Encoding::Json) => {
            Some(BASE64.decode(bytes).map_err(|_| Mismatch::new("base64", quoted(bytes)))?.into())
        }
        (Shape::Binary, _) => Some(bytes.clone()),
        _ if str::from_utf8(bytes).is_err() => return Err(Mismatch::new("UTF-8", quoted(bytes))),
        _ => None,
    };
    // JSON announces no lengths, so the parser could not check this.
    let length = binary.as_ref().unwrap_or(bytes).len();
    let limit = received.limits.string_bytes;
    if length > limit {
        return Err(Mismatch::new(format_args!("a string of 0 to {limit} bytes"), length));
    }
    Ok(binary.map(Value::Binary))
}

fn conform_fields(
    fields: &Arc<[(i16, Value)]>,
    declared: &'static [Field],
    received: &Received,
) -> Result<Option<Value>, Mismatch> {
    let is_known = |(id, _): &&(i16, Value)| Field::among(declared, *id).is_some();
    let changed = replace_some(fields, |_, (id, value)| {
        let Some(field) = Field::among(declared, *id) else { return Ok(None) };
        let value = conform(value, &field.shape, received).map_err(|it| it.in_field(field))?;
        Ok(value.map(|value| (*id, value)))
    })?;
    if fields.iter().all(|field| is_known(&field)) {
        return Ok(changed.map(Value::Struct));
    }
    let known = changed.as_ref().unwrap_or(fields).iter().filter(is_known);
    Ok(Some(Value::record(known.cloned())))
}

/// A copy of `parts` with the replacements, if there are any.
fn replace_some<T: Clone>(
    parts: &[T],
    replacement: impl Fn(usize, &T) -> Result<Option<T>, Mismatch>,
) -> Result<Option<Arc<[T]>>, Mismatch> {
    let mut copy: Option<Arc<[T]>> = None;
    for (index, part) in parts.iter().enumerate() {
        if let Some(part) = replacement(index, part)? {
            Arc::make_mut(copy.get_or_insert_with(|| parts.into()))[index] = part;
        }
    }
    Ok(copy)
}
