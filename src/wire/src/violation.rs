//! Where bytes went wrong, and how.

use crate::Head;
use std::fmt::{self, Display, Formatter};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    pub kind: ViolationKind,
    /// Counted from the first byte of this direction of the connection. Within compressed data it
    /// is that of the compressed piece.
    pub offset: u64,
    pub expected: String,
    pub found: String,
    /// `None` for a violation of a transport.
    pub message: Option<Box<InMessage>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ViolationKind {
    /// No library can be expected to read it.
    Malformed,
    /// Many libraries read it and some do not: a bool of another value, white space in JSON, a reply
    /// without a version, or a value that only some generated code refuses.
    Irregular,
    /// It is larger, deeper or otherwise compressed than this decoder takes. Other readers have other limits.
    OverLimit,
    /// An HTTP response reports an error.
    HttpStatus,
    /// The message is well-formed, but not what the service asks for.
    WrongValue,
}

/// The place of a violation within a message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InMessage {
    /// If that much could be read.
    pub head: Option<Head>,
    /// What had arrived from the message's start on, without frames or compression.
    pub bytes: Vec<u8>,
    /// An index into `bytes`, or their length if they end too early.
    pub offset: usize,
    /// The way to a wrong value by the service's names, such as `success.xtructs[1]`, or empty.
    pub path: String,
}

impl Violation {
    /// `None` for a violation of a transport.
    pub fn offset_in_message(&self) -> Option<u64> {
        self.message.as_ref().map(|place| place.offset as u64)
    }

    pub(crate) fn new(offset: u64, expected: impl Display, found: impl Display) -> Self {
        Self {
            kind: ViolationKind::Malformed,
            offset,
            expected: expected.to_string(),
            found: found.to_string(),
            message: None,
        }
    }

    pub(crate) fn of_kind(self, kind: ViolationKind) -> Self {
        Self { kind, ..self }
    }
}

impl Display for Violation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.message.as_deref() {
            None => write!(f, "byte {} of the connection", self.offset)?,
            Some(InMessage { offset, path, .. }) => {
                let joint = if path.is_empty() { "" } else { ", in " };
                write!(f, "byte {offset} of the message{joint}{path}")?;
            }
        }
        write!(f, ": expected {}, found {}", self.expected, self.found)
    }
}

impl std::error::Error for Violation {}

/// The first `most` of `bytes` in hex, and their number if there are more.
pub fn hex(bytes: &[u8], most: usize) -> String {
    let mut words: Vec<_> = bytes.iter().take(most).map(|byte| format!("{byte:02x}")).collect();
    if bytes.len() > most {
        words.push(format!("... ({} bytes)", bytes.len()));
    }
    words.join(" ")
}

/// Bytes that should have been text, fit to print.
pub(crate) fn quoted(bytes: &[u8]) -> String {
    const SHOWN: usize = 40;
    let ellipsis = if bytes.len() > SHOWN { "..." } else { "" };
    format!("\"{}\"{ellipsis}", bytes[..bytes.len().min(SHOWN)].escape_ascii())
}
