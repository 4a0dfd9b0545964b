//! Thrift's JSON protocol.
//!
//! serde_json handles strings, but not the structure: its tree would merge repeated map keys,
//! round some doubles, and grow before any limit could be applied.

mod read;
mod write;

pub use read::Reader;
pub use write::Writer;

use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use thrift::protocol::TType;

const VERSION: i32 = 1;

/// Some languages pad and some do not.
const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

const TYPE_NAMES: [(TType, &str); 12] = [
    (TType::Bool, "tf"),
    (TType::I08, "i8"),
    (TType::I16, "i16"),
    (TType::I32, "i32"),
    (TType::I64, "i64"),
    (TType::Double, "dbl"),
    (TType::String, "str"),
    (TType::Uuid, "uid"),
    (TType::Struct, "rec"),
    (TType::List, "lst"),
    (TType::Set, "set"),
    (TType::Map, "map"),
];

/// The open arrays and objects, each with the number of items in it so far.
#[derive(Default)]
struct Nesting(Vec<(Bracket, usize)>);

#[derive(Clone, Copy, PartialEq)]
enum Bracket {
    Array,
    Object,
}

impl Bracket {
    fn opening(self) -> u8 {
        if self == Self::Array { b'[' } else { b'{' }
    }

    fn closing(self) -> u8 {
        if self == Self::Array { b']' } else { b'}' }
    }
}

/// The place of one item.
struct Slot {
    separator: Option<u8>,
    /// A number is quoted when it is a key.
    is_key: bool,
}

impl Nesting {
    fn next_slot(&mut self) -> Slot {
        let Some((bracket, count)) = self.0.last_mut() else {
            return Slot { separator: None, is_key: false };
        };
        let in_object = *bracket == Bracket::Object;
        let is_key = in_object && count.is_multiple_of(2);
        let separator = if in_object && !is_key { b':' } else { b',' };
        *count += 1;
        Slot { separator: (*count > 1).then_some(separator), is_key }
    }
}
