//! Thrift values, and how they are shown.

use super::{Field, XTRUCT};
use std::fmt::{self, Display, Formatter};
use uuid::Uuid;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    Bool(bool),
    I8(i8),
    I16(i16),
    I32(i32),
    I64(i64),
    /// The bits of an `f64`, so that 0 and -0 differ.
    Double(u64),
    String(String),
    Binary(Vec<u8>),
    Uuid(Uuid),
    /// The fields that are set.
    Struct(Vec<(&'static Field, Value)>),
    List(Vec<Value>),
    Set(Vec<Value>),
    Map(Vec<(Value, Value)>),
}

impl Value {
    pub fn double(number: f64) -> Self {
        Self::Double(number.to_bits())
    }

    pub fn string(text: impl Into<String>) -> Self {
        Self::String(text.into())
    }

    /// A struct whose first fields have `values`, the rest being unset.
    pub fn record(fields: &'static [Field], values: impl IntoIterator<Item = Self>) -> Self {
        Self::Struct(fields.iter().zip(values).collect())
    }

    pub fn xtruct(text: &str, byte: i8, int: i32, long: i64) -> Self {
        Self::record(XTRUCT, [Self::string(text), Self::I8(byte), Self::I32(int), Self::I64(long)])
    }

    /// The value of a struct's field, if it is set.
    pub fn field(&self, id: i16) -> Option<&Self> {
        let Self::Struct(fields) = self else { return None };
        fields.iter().find(|(field, _)| field.id == id).map(|(_, value)| value)
    }
}

const SHOWN_CHARACTERS: usize = 60;
const SHOWN_BYTES: usize = 24;
const SHOWN_ELEMENTS: usize = 8;

/// One line, in which long values are cut short.
impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::I8(value) => value.fmt(f),
            Self::I16(value) => value.fmt(f),
            Self::I32(value) => value.fmt(f),
            Self::I64(value) => value.fmt(f),
            Self::Double(bits) => write!(f, "{:?}", f64::from_bits(*bits)),
            Self::Uuid(value) => value.fmt(f),
            Self::String(text) => match text.char_indices().nth(SHOWN_CHARACTERS) {
                Some((end, _)) => write!(f, "{:?}... ({} bytes)", &text[..end], text.len()),
                None => write!(f, "{text:?}"),
            },
            Self::Binary(bytes) => {
                f.write_str("hex\"")?;
                bytes.iter().take(SHOWN_BYTES).try_for_each(|byte| write!(f, "{byte:02x}"))?;
                match bytes.len() {
                    ..=SHOWN_BYTES => f.write_str("\""),
                    length => write!(f, "\"... ({length} bytes)"),
                }
            }
            Self::Struct(fields) => {
                join(f, ['{', '}'], fields, |(field, value)| format!("{}: {value}", field.name))
            }
            Self::List(items) => join(f, ['[', ']'], items, Self::to_string),
            Self::Set(items) => join(f, ['{', '}'], items, Self::to_string),
            Self::Map(entries) => {
                join(f, ['{', '}'], entries, |(key, value)| format!("{key} => {value}"))
            }
        }
    }
}

fn join<T>(
    f: &mut Formatter<'_>,
    [open, close]: [char; 2],
    items: &[T],
    show: impl Fn(&T) -> String,
) -> fmt::Result {
    let mut shown: Vec<_> = items.iter().take(SHOWN_ELEMENTS).map(show).collect();
    if items.len() > SHOWN_ELEMENTS {
        shown.push(format!("... ({} in all)", items.len()));
    }
    write!(f, "{open}{}{close}", shown.join(", "))
}
