//! Bytes as evidence: the part around a fault, in the notation in which people read them.

use thrift_cross_matrix::Role;
use thrift_cross_wire::{Encoding, Stack, Transport, hex};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Notation {
    Hex,
    Text,
}

impl Notation {
    pub fn of_message(encoding: Encoding) -> Self {
        if encoding == Encoding::Json { Self::Text } else { Self::Hex }
    }

    /// For the bytes as they are on the connection.
    pub fn of_connection(stack: Stack) -> Self {
        match stack.transport {
            Transport::Http => Self::Text,
            Transport::Buffered if !stack.zlib => Self::of_message(stack.encoding),
            _ => Self::Hex,
        }
    }

    /// How many bytes fit on a line.
    fn line_bytes(self) -> usize {
        if self == Self::Hex { 24 } else { 72 }
    }

    /// Hex has a space after each byte, so that the length of a start is the column of the rest.
    fn write(self, bytes: &[u8]) -> String {
        let byte = |&byte: &u8| match self {
            Self::Hex => format!("{byte:02x} "),
            Self::Text if byte == b' ' || byte.is_ascii_graphic() => char::from(byte).into(),
            Self::Text => byte.escape_ascii().to_string(),
        };
        bytes.iter().map(byte).collect()
    }

    /// The start of `bytes`, to stand beside a turn of the conversation.
    pub fn start_of(self, bytes: &[u8]) -> String {
        let most = 2 * self.line_bytes();
        match self {
            Self::Hex => hex(bytes, most),
            Self::Text if bytes.len() <= most => self.write(bytes),
            Self::Text => format!("{} ... ({} bytes)", self.write(&bytes[..most]), bytes.len()),
        }
    }

    /// The bytes around `at` as the client sent or received them, and a line that points at it.
    pub fn around(self, from: Role, bytes: &[u8], at: usize) -> [String; 2] {
        let at = at.min(bytes.len());
        let width = self.line_bytes();
        let start = if at < width * 2 / 3 { 0 } else { at - width / 2 };
        let end = bytes.len().min(start + width);
        let label = if from == Role::Client { "sent      " } else { "received  " };
        let before = if start > 0 { "... " } else { "" };
        let after = if end < bytes.len() { " ..." } else { "" };
        let shown = self.write(&bytes[start..end]);
        let indent = label.len() + before.len() + self.write(&bytes[start..at]).len();
        let pointer = if self == Self::Hex { "^^" } else { "^" };
        [format!("{label}{before}{}{after}", shown.trim_end()), format!("{:indent$}{pointer}", "")]
    }
}
