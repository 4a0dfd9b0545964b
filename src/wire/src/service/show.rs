//! Values on one line, in which long ones are cut short.

use super::declared_body;
use crate::{Kind, Message, Value};
use std::fmt::{self, Display, Formatter};
use thrift_cross_idl::{Service, Struct, Type, Types};

const SHOWN_CHARACTERS: usize = 100;
const SHOWN_BYTES: usize = 24;
const SHOWN_PARTS: usize = 8;
const SHOWN_DEPTH: usize = 6;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    Plain,
    /// With the names of enum values, and the wire type of each field whose value does not show it.
    WithTypes,
}

/// A message's values on one line with their wire types: by the service's names as far as they
/// fit, else by field ids. Give it what [`typed`](super::typed) has made, so that a binary shows as one.
pub fn show_as(service: &Service, message: &Message) -> String {
    let prefix = if message.head.kind == Kind::Exception { "TApplicationException " } else { "" };
    let declared = declared_body(service, &message.head);
    format!("{prefix}{}", show_fields(&message.body, declared, &service.types, Style::WithTypes))
}

pub(super) fn show_fields(
    value: &Value,
    declared: Option<&Struct>,
    types: &Types,
    style: Style,
) -> String {
    Printer { types, style }.fields(value.fields(), declared, 0)
}

pub(super) fn show_value(value: &Value, declared: &Type, types: &Types) -> String {
    Printer { types, style: Style::Plain }.value(value, Some(declared), 0)
}

impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&Printer { types: &Types::default(), style: Style::Plain }.value(self, None, 0))
    }
}

struct Printer<'a> {
    types: &'a Types,
    style: Style,
}

impl Printer<'_> {
    fn value(&self, value: &Value, declared: Option<&Type>, depth: usize) -> String {
        let part = |value: &Value, declared| self.value(value, declared, depth + 1);
        let (first_type, second_type) = match declared {
            Some(Type::List(element) | Type::Set(element)) => (Some(&**element), None),
            Some(Type::Map(key, value)) => (Some(&**key), Some(&**value)),
            _ => (None, None),
        };
        match value {
            Value::Bool(value) => value.to_string(),
            Value::I8(number) => number.to_string(),
            Value::I16(number) => number.to_string(),
            Value::I32(number) => match self.enum_name(*number, declared) {
                Some(name) => format!("{number} ({name})"),
                None => number.to_string(),
            },
            Value::I64(number) => number.to_string(),
            Value::Double(bits) => format!("{:?}", f64::from_bits(*bits)),
            Value::Uuid(uuid) => uuid.to_string(),
            Value::String(bytes) => value.as_str().map_or_else(|| show_bytes(bytes), show_text),
            Value::Binary(bytes) => show_bytes(bytes),
            _ if depth > SHOWN_DEPTH => "...".to_owned(),
            Value::Struct(fields) => match declared {
                Some(Type::Struct(id)) => self.fields(fields, Some(&self.types[*id]), depth),
                _ => self.fields(fields, None, depth),
            },
            Value::List(_, items) => join(['[', ']'], items, |item| part(item, first_type)),
            Value::Set(_, items) => join(['{', '}'], items, |item| part(item, first_type)),
            Value::Map(_, entries) => join(['{', '}'], entries, |(key, value)| {
                format!("{} => {}", part(key, first_type), part(value, second_type))
            }),
        }
    }

    fn fields(&self, fields: &[(i16, Value)], declared: Option<&Struct>, depth: usize) -> String {
        join(['{', '}'], fields, |(id, value)| {
            let field = declared.and_then(|declared| declared.field(*id));
            let name = field.map_or_else(|| id.to_string(), |field| field.name.clone());
            let text = self.value(value, field.map(|field| &field.ty), depth + 1);
            match type_label(value).filter(|_| self.style == Style::WithTypes) {
                Some(label) => format!("{name}: {label} {text}"),
                None => format!("{name}: {text}"),
            }
        })
    }

    fn enum_name(&self, number: i32, declared: Option<&Type>) -> Option<&str> {
        match (self.style, declared?) {
            (Style::WithTypes, Type::Enum(id)) => self.types[*id].name_of(number),
            _ => None,
        }
    }
}

/// `None` where the value's own text shows its type.
fn type_label(value: &Value) -> Option<String> {
    match value {
        Value::Bool(_) | Value::String(_) | Value::Binary(_) | Value::Struct(_) => None,
        Value::List(element, _) | Value::Set(element, _) => {
            Some(format!("{}<{element}>", value.wire_type()))
        }
        Value::Map(Some((key, value)), _) => Some(format!("map<{key}, {value}>")),
        _ => Some(value.wire_type().to_string()),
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
