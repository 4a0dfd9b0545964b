//! Frames: a length of four bytes, then that many bytes.

use super::Traced;
use crate::{MAX_MESSAGE_BYTES, Violation, ViolationKind, hex};

const PREFIX_BYTES: usize = 4;

pub(crate) fn write(payload: &[u8]) -> Vec<u8> {
    [&(payload.len() as u32).to_be_bytes(), payload].concat()
}

/// The next frame's payload, once all of it is there.
pub(crate) fn read(input: &mut Traced) -> Result<Option<Traced>, Violation> {
    let Some((prefix, rest)) = input.bytes().split_first_chunk() else { return Ok(None) };
    let length = u32::from_be_bytes(*prefix) as usize;
    if length > MAX_MESSAGE_BYTES {
        let signed = i32::from_be_bytes(*prefix);
        let kind = if signed < 0 { ViolationKind::Malformed } else { ViolationKind::OverLimit };
        let expected = format!("a frame of 0 to {MAX_MESSAGE_BYTES} bytes");
        let found = format!("{signed} ({})", hex(prefix, PREFIX_BYTES));
        return Err(input.violation(0, expected, found).of_kind(kind));
    }
    if rest.len() < length {
        return Ok(None);
    }
    input.skip(PREFIX_BYTES);
    Ok(Some(input.take(length)))
}

/// What is lacking of the frame that `input` has the start of.
pub(crate) fn lacking(input: &Traced) -> String {
    match input.bytes().split_first_chunk() {
        Some((prefix, rest)) => {
            let length = u32::from_be_bytes(*prefix);
            format!("the rest of a frame of {length} bytes after {}", rest.len())
        }
        None => "the rest of a frame's length".to_owned(),
    }
}
