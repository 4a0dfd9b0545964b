//! Values on one line, in which long ones are cut short.

use super::{Field, Shape};
use crate::Value;
use std::fmt::{self, Display, Formatter};

const SHOWN_CHARACTERS: usize = 100;
const SHOWN_BYTES: usize = 24;
const SHOWN_PARTS: usize = 8;
const SHOWN_DEPTH: usize = 6;

/// A value, with the names that its type in the IDL gives to its fields.
pub(super) struct Shown<'a>(pub &'a Value, pub Option<&'a Shape>);

impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Shown(self, None).fmt(f)
    }
}

impl Display for Shown<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&show(self.0, self.1, 0))
    }
}

fn show(value: &Value, shape: Option<&Shape>, depth: usize) -> String {
    let part = |value: &Value, shape: Option<&Shape>| show(value, shape, depth + 1);
    let (first_shape, second_shape) = match shape {
        Some(Shape::List(element) | Shape::Set(element)) => (Some(*element), None),
        Some(Shape::Map(key, value)) => (Some(*key), Some(*value)),
        _ => (None, None),
    };
    match value {
        Value::Bool(value) => value.to_string(),
        Value::I8(number) => number.to_string(),
        Value::I16(number) => number.to_string(),
        Value::I32(number) => number.to_string(),
        Value::I64(number) => number.to_string(),
        Value::Double(bits) => format!("{:?}", f64::from_bits(*bits)),
        Value::Uuid(uuid) => uuid.to_string(),
        Value::String(bytes) => value.as_str().map_or_else(|| show_bytes(bytes), show_text),
        Value::Binary(bytes) => show_bytes(bytes),
        _ if depth > SHOWN_DEPTH => "...".to_owned(),
        Value::Struct(fields) => {
            let declared = if let Some(Shape::Struct(declared)) = shape { *declared } else { &[] };
            join(['{', '}'], fields, |(id, value)| match Field::among(declared, *id) {
                Some(field) => format!("{}: {}", field.name, part(value, Some(&field.shape))),
                None => format!("{id}: {}", part(value, None)),
            })
        }
        Value::List(_, items) => join(['[', ']'], items, |item| part(item, first_shape)),
        Value::Set(_, items) => join(['{', '}'], items, |item| part(item, first_shape)),
        Value::Map(_, entries) => join(['{', '}'], entries, |(key, value)| {
            format!("{} => {}", part(key, first_shape), part(value, second_shape))
        }),
    }
}

fn show_text(text: &str) -> String {
    match text.char_indices().nth(SHOWN_CHARACTERS) {
        Some((end, _)) => format!("{:?}... ({} bytes)", &text[..end], text.len()),
        None => format!("{text:?}"),
    }
}

fn show_bytes(bytes: &[u8]) -> String {
    let digits: String = bytes.iter().take(SHOWN_BYTES).map(|byte| format!("{byte:02x}")).collect();
    match bytes.len() {
        ..=SHOWN_BYTES => format!("hex\"{digits}\""),
        length => format!("hex\"{digits}\"... ({length} bytes)"),
    }
}

/// Stops at a length too, since eight parts at each of six depths would be a great many.
fn join<T>([open, close]: [char; 2], parts: &[T], show: impl Fn(&T) -> String) -> String {
    const SHOWN_LENGTH: usize = 400;
    let mut text = String::from(open);
    for (index, part) in parts.iter().enumerate() {
        text += if index == 0 { "" } else { ", " };
        if index == SHOWN_PARTS || text.len() > SHOWN_LENGTH {
            text += &format!("... ({} in all)", parts.len());
            break;
        }
        text += &show(part);
    }
    text.push(close);
    text
}
