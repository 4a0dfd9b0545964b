//! Messages over one socket, for the server and the client alike.

use crate::net::Stream;
use std::io::{self, ErrorKind, Read, Write};
use std::time::Duration;
use thrift_cross_conformance::Splitter;
pub use thrift_cross_conformance::{SPLIT_PAUSE, bytes_at_violation, seal, shown_bytes};
use thrift_cross_wire::{Decoded, Decoder, Encoder, Violation};

/// Room for two TLS records.
const READ_BYTES: usize = 32 * 1024;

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

/// The pieces in which this program sends `bytes`.
pub fn pieces(bytes: &[u8], is_split: bool) -> Vec<&[u8]> {
    const ONE_BY_ONE: usize = 200;
    static SPLITTER: Splitter = Splitter::new(ONE_BY_ONE);
    if is_split { SPLITTER.pieces(bytes) } else { vec![bytes] }
}
