//! Bytes as a finding shows them.

use thrift_cross_wire::{Violation, hex};

const SHOWN_BYTES: usize = 128;

/// JSON and HTTP as text, and anything else in hex.
pub fn shown_bytes(bytes: &[u8]) -> String {
    if is_text(bytes) { as_text(bytes) } else { hex(bytes, SHOWN_BYTES) }
}

/// The same, from a little before `offset` if that is far in.
pub fn bytes_around(bytes: &[u8], offset: usize) -> String {
    if offset < SHOWN_BYTES {
        return shown_bytes(bytes);
    }
    let start = offset - SHOWN_BYTES / 2;
    let rest = &bytes[start..];
    let shown = if is_text(bytes) { as_text(rest) } else { hex(rest, SHOWN_BYTES) };
    format!("from byte {start} on: {shown}")
}

fn is_text(bytes: &[u8]) -> bool {
    [&b"[1,"[..], b"POST ", b"HTTP/"].iter().any(|start| bytes.starts_with(start))
}

fn as_text(bytes: &[u8]) -> String {
    let shown = bytes.iter().take(3 * SHOWN_BYTES).flat_map(|&byte| match byte {
        b'"' | b'\'' | b'\\' => vec![byte],
        _ => byte.escape_ascii().collect(),
    });
    let rest = (bytes.len() > 3 * SHOWN_BYTES).then(|| format!("... ({} bytes)", bytes.len()));
    shown.map(char::from).collect::<String>() + &rest.unwrap_or_default()
}

/// The bytes of the message that `violation` is in.
pub fn bytes_at_violation(violation: &Violation) -> String {
    let place = violation.message.as_deref();
    place.map(|place| bytes_around(&place.bytes, place.offset)).unwrap_or_default()
}
