//! The three encodings of a message. Each says how its smallest parts look; `parser` puts those
//! together.

mod binary;
mod compact;
mod cursor;
mod json;
mod json_text;
mod parser;

pub(crate) use compact::write_varint;
pub(crate) use cursor::{Cursor, Flaw, Parsed, Stop};
pub(crate) use json_text::BASE64;
pub(crate) use parser::{Parser, Step};

use crate::{Form, Head, Message, Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Binary,
    Compact,
    Json,
}

impl Encoding {
    /// The bytes of `message`, with nothing around them.
    pub fn encode(self, message: &Message, form: &Form) -> Vec<u8> {
        let mut out = Vec::with_capacity(128);
        match self {
            Self::Binary => binary::write_message(&mut out, message, form),
            Self::Compact => compact::Writer { out: &mut out, form }.message(message),
            Self::Json => json::Writer { out: &mut out, form }.message(message),
        }
        out
    }
}

/// The types to write for a map that has none, and so is empty.
const ANY_MAP: (Type, Type) = (Type::I32, Type::I32);

/// A whole scalar, or the start of something with parts.
enum Item {
    Scalar(Value),
    Struct,
    List(Type, usize),
    Set(Type, usize),
    Map(Option<(Type, Type)>, usize),
}

struct FieldStart {
    id: i16,
    ty: Type,
    /// The compact protocol has a bool's value in its field's type.
    value: Option<bool>,
}

/// Where in a container a value stands.
#[derive(Clone, Copy, PartialEq)]
enum Position {
    Element,
    FirstKey,
    LaterKey,
    MapValue,
}

/// A message's head, and where its parts start.
#[derive(Debug)]
pub(crate) struct PlacedHead {
    pub head: Head,
    pub name_at: usize,
    pub kind_at: usize,
    pub sequence_at: usize,
}

trait Syntax {
    /// Reads up to the first field of the message's struct.
    fn head(input: &mut Cursor<'_>) -> Parsed<PlacedHead>;

    /// `None` at the end of the struct.
    fn field(input: &mut Cursor<'_>, previous: Option<i16>) -> Parsed<Option<FieldStart>>;

    fn item(input: &mut Cursor<'_>, ty: Type, is_key: bool) -> Parsed<Item>;

    fn separator(_: &mut Cursor<'_>, _: Position) -> Parsed<()> {
        Ok(())
    }

    fn container_end(_: &mut Cursor<'_>, _: Type) -> Parsed<()> {
        Ok(())
    }

    fn message_end(_: &mut Cursor<'_>) -> Parsed<()> {
        Ok(())
    }
}

/// The type that each byte stands for, from the byte that each type has.
macro_rules! types_by_code {
    ($code:ident) => {{
        let (mut table, mut index) = ([None; 256], 0);
        while index < Type::ALL.len() {
            table[$code(Type::ALL[index]) as usize] = Some(Type::ALL[index]);
            index += 1;
        }
        table
    }};
}
use types_by_code;
