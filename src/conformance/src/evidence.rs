//! Bytes as a finding shows them.

use thrift_cross_wire::{Violation, hex};

const SHOWN_BYTES: usize = 128;

/// JSON and HTTP as text, and anything else in hex.
pub fn shown_bytes(bytes: &[u8]) -> String {
    if ![&b"[1,"[..], b"POST ", b"HTTP/"].iter().any(|start| bytes.starts_with(start)) {
        return hex(bytes, SHOWN_BYTES);
    }
    let shown = bytes.iter().take(3 * SHOWN_BYTES).flat_map(|&byte| match byte {
        b'"' | b'\'' | b'\\' => vec![byte],
        _ => byte.escape_ascii().collect(),
    });
    let rest = (bytes.len() > 3 * SHOWN_BYTES).then(|| format!("... ({} bytes)", bytes.len()));
    shown.map(char::from).collect::<String>() + &rest.unwrap_or_default()
}

/// The bytes of the message that `violation` is in, from a little before it if that is far in.
pub fn bytes_at_violation(violation: &Violation) -> String {
    match violation.message.as_deref() {
        None => String::new(),
        Some(place) if place.offset < SHOWN_BYTES => shown_bytes(&place.bytes),
        Some(place) => {
            let start = place.offset - SHOWN_BYTES / 2;
            format!("from byte {start} on: {}", shown_bytes(&place.bytes[start..]))
        }
    }
}
