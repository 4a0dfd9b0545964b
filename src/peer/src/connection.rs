//! Messages over one socket, for the server and the client alike.

use crate::net::Stream;
use std::io::{self, ErrorKind, Read, Write};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use thrift_cross_conformance::Outgoing;
use thrift_cross_wire::{Decoded, Decoder, Encoder, Violation, hex};

/// Room for two TLS records.
const READ_BYTES: usize = 32 * 1024;
/// How many bytes a finding shows.
const SHOWN_BYTES: usize = 128;

/// Long enough for the other side to read one piece of a split message before the next comes.
pub const SPLIT_PAUSE: Duration = Duration::from_millis(1);

/// Lets the other side read what was sent before a connection is left, and notice afterwards. If it
/// is slower than that, it only meets the end at another point.
pub const LEAVING_PAUSE: Duration = Duration::from_millis(10);

#[derive(Debug, thiserror::Error)]
pub enum ConnectionError {
    #[error(transparent)]
    Violation(#[from] Violation),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl ConnectionError {
    pub fn is_timeout(&self) -> bool {
        matches!(self, Self::Io(error) if error.kind() == ErrorKind::TimedOut)
    }
}

/// A method that has timed out can be called again with nothing lost.
pub struct Connection {
    pub stream: Stream,
    pub decoder: Decoder,
    pub encoder: Encoder,
    /// Read and written, to tell a slow side from a silent one.
    pub bytes_moved: usize,
    read_buffer: Vec<u8>,
    has_ended: bool,
}

impl Connection {
    pub fn new(stream: Stream, decoder: Decoder, encoder: Encoder) -> Self {
        let read_buffer = vec![0; READ_BYTES];
        Self { stream, decoder, encoder, bytes_moved: 0, read_buffer, has_ended: false }
    }

    /// `None` once the other side has hung up between messages.
    pub fn next_event(&mut self) -> Result<Option<Decoded>, ConnectionError> {
        loop {
            let event = self.decoder.next_event()?;
            if event.is_some() || self.has_ended {
                return Ok(event);
            }
            match self.stream.read(&mut self.read_buffer) {
                Ok(count @ 1..) => {
                    self.bytes_moved += count;
                    self.decoder.push(&self.read_buffer[..count]);
                }
                Err(error) if error.kind() != ErrorKind::ConnectionReset => {
                    return Err(error.into());
                }
                _ => {
                    self.has_ended = true;
                    self.decoder.close();
                }
            }
        }
    }

    /// Takes the bytes off `unsent` as they are written.
    pub fn send(&mut self, unsent: &mut &[u8]) -> io::Result<()> {
        while !unsent.is_empty() {
            let count = self.stream.write(unsent)?;
            self.bytes_moved += count;
            *unsent = &unsent[count..];
        }
        self.stream.flush()
    }
}

/// The message in its envelope, ready for [`Encoder::carry`].
pub fn seal(encoder: &Encoder, out: &Outgoing) -> Vec<u8> {
    let bytes = damaged(encoder.encoding(&out.form).encode(&out.message, &out.form), out.damage);
    damaged(encoder.seal(bytes, out.message.head.sequence, &out.form), out.envelope_damage)
}

fn damaged(mut bytes: Vec<u8>, damage: Option<(&[u8], &[u8])>) -> Vec<u8> {
    if let Some((old, new)) = damage
        && let Some(at) = bytes.windows(old.len()).position(|window| window == old)
    {
        bytes.splice(at..at + old.len(), new.iter().copied());
    }
    bytes
}

/// The pieces in which to send `bytes`. Each costs a pause, so a program that splits sends only
/// its first few hundred bytes one by one, and cuts each later message in two, at a new place.
pub fn pieces(bytes: &[u8], is_split: bool) -> Vec<&[u8]> {
    const ONE_BY_ONE: usize = 200;
    static CUTS: AtomicUsize = AtomicUsize::new(0);
    if !is_split || bytes.len() < 2 {
        return vec![bytes];
    }
    let singles = ONE_BY_ONE.saturating_sub(CUTS.load(Ordering::Relaxed)).min(bytes.len() - 1);
    let cuts = CUTS.fetch_add(singles.max(1), Ordering::Relaxed);
    let first_size = if singles > 0 { 1 } else { 1 + cuts % (bytes.len() - 1) };
    let (start, rest) = bytes.split_at(singles.max(first_size));
    start.chunks(first_size).chain([rest]).collect()
}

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
