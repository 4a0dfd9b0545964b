//! Bytes as evidence: the part around a fault, in the notation in which people read them.

use std::ops::Range;
use thrift_cross_matrix::Role;
use thrift_cross_results::WrongByte;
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

    /// The bytes around `at` as the client sent or received them.
    pub fn around(self, from: Role, bytes: &[u8], at: usize) -> Excerpt {
        let at = at.min(bytes.len());
        let width = self.line_bytes();
        let start = if at < width * 2 / 3 { 0 } else { at - width / 2 };
        let end = bytes.len().min(start + width);
        let label = if from == Role::Client { "sent      " } else { "received  " };
        let before = if start > 0 { "... " } else { "" };
        let after = if end < bytes.len() { " ..." } else { "" };
        let shown = format!("{before}{}{after}", self.write(&bytes[start..end]).trim_end());
        let column = before.len() + self.write(&bytes[start..at]).len();
        let pointer = if self == Self::Hex { "^^" } else { "^" };
        let byte_width = match self {
            Self::Hex => pointer.len(),
            Self::Text => self.write(&bytes[at..end.min(at + 1)]).len(),
        };
        Excerpt { label, shown, byte_columns: column..column + byte_width, pointer }
    }
}

/// One line of bytes, of which one may be pointed at.
pub(crate) struct Excerpt {
    label: &'static str,
    /// Always ASCII.
    shown: String,
    /// They lie beyond `shown` if the bytes end too early.
    byte_columns: Range<usize>,
    pointer: &'static str,
}

impl Excerpt {
    pub fn line(&self) -> String {
        format!("{}{}", self.label, self.shown)
    }

    pub fn pointer_line(&self) -> String {
        let indent = self.label.len() + self.byte_columns.start;
        format!("{:indent$}{}", "", self.pointer)
    }

    /// For an excerpt that is this `line` of the evidence.
    pub fn wrong_byte(&self, line: usize) -> WrongByte {
        let Range { start, end } = self.byte_columns;
        let [start, end] = [start, end].map(|column| column.min(self.shown.len()));
        WrongByte {
            line,
            before: self.shown[..start].into(),
            byte: self.shown[start..end].into(),
            after: self.shown[end..].into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wrong_byte_is_the_one_that_is_pointed_at() {
        let parts = |notation: Notation, bytes: &[u8], at| {
            let WrongByte { before, byte, after, .. } =
                notation.around(Role::Server, bytes, at).wrong_byte(0);
            format!("{before}<{byte}>{after}")
        };
        assert_eq!(parts(Notation::Hex, &[1, 2, 3], 1), "01 <02> 03");
        assert_eq!(parts(Notation::Hex, &[1, 2], 2), "01 02<>");
        assert_eq!(parts(Notation::Text, b"a\r\xffb", 2), r"a\r<\xff>b");
        let far = parts(Notation::Hex, &Vec::from_iter(0..=255), 0x80);
        assert!(far.starts_with("... 74 ") && far.contains(" 7f <80> 81 "), "{far}");
    }
}
