//! The three encodings of a message. Each says how its smallest parts look; `parser` puts those
//! together.

mod binary;
mod compact;
mod cursor;
mod json;
mod json_text;
mod parser;
mod pile;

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
        let mut out = Vec::with_capacity(256);
        match self {
            Self::Binary => binary::write_message(&mut out, message, form),
            Self::Compact => compact::Writer { out: &mut out, form }.message(message),
            Self::Json => json::Writer { out: &mut out, form }.message(message),
        }
        out
    }
}

/// Leaves room for the rest of the message, so that a long string is not moved again for it.
fn append(out: &mut Vec<u8>, bytes: &[u8]) {
    out.reserve(bytes.len() + 32);
    out.extend_from_slice(bytes);
}

/// The types to write for a map that has none, and so is empty.
const ANY_MAP: (Type, Type) = (Type::I32, Type::I32);

/// The start of something with parts.
#[derive(Clone, Copy)]
struct Start {
    ty: Type,
    /// A map's key and value, or twice the element.
    types: Option<(Type, Type)>,
    size: usize,
}

impl Start {
    const STRUCT: Self = Self { ty: Type::Struct, types: None, size: 0 };

    fn list_or_set(ty: Type, element: Type, size: usize) -> Self {
        Self { ty, types: Some((element, element)), size }
    }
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

    /// Hands a scalar to `keep`, which is much faster than returning it. Of anything else, gives
    /// the start.
    fn value(
        input: &mut Cursor<'_>,
        ty: Type,
        is_key: bool,
        keep: impl FnOnce(Value),
    ) -> Parsed<Option<Start>>;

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
        let mut table = [None; 256];
        let mut index = 0;
        while index < Type::ALL.len() {
            table[$code(Type::ALL[index]) as usize] = Some(Type::ALL[index]);
            index += 1;
        }
        table
    }};
}
use types_by_code;
