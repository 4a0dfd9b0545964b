//! What one recording says of who is at fault.

use thrift_cross_matrix::Role;
use thrift_cross_wire::{Violation, hex};

/// How many bytes of a message are shown as evidence, and how many of them lead up to the fault.
const SHOWN_BYTES: usize = 24;
const LEADING_BYTES: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Certainty {
    /// It counts only if this side fails against the reference peer too, and the other passes.
    Suspected,
    /// It counts unless the reference peer says the opposite.
    Shown,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Finding {
    pub accused: Option<(Role, Certainty)>,
    pub method: Option<String>,
    pub offset: Option<u64>,
    pub sentence: String,
    /// Lines of hex.
    pub bytes: Vec<String>,
    /// Its place in the conversation.
    pub turn: Option<usize>,
    /// Of a TLS alert that could be read.
    pub is_alert: bool,
    /// Of wrong bytes that many libraries put up with.
    pub is_often_tolerated: bool,
}

impl Finding {
    pub fn open(sentence: impl Into<String>) -> Self {
        Self { sentence: sentence.into(), ..Self::default() }
    }

    pub fn shown(role: Role, sentence: impl Into<String>) -> Self {
        Self { accused: Some((role, Certainty::Shown)), ..Self::open(sentence) }
    }

    pub fn suspected(role: Role, sentence: impl Into<String>) -> Self {
        Self { accused: Some((role, Certainty::Suspected)), ..Self::open(sentence) }
    }

    pub fn at(self, method: &str, turn: usize) -> Self {
        Self { method: Some(method.into()), turn: Some(turn), ..self }
    }

    pub fn shows(&self, role: Role) -> bool {
        self.accused == Some((role, Certainty::Shown))
    }

    /// Of wrong bytes in the call or reply of this `number`. `call` is what a reply answers.
    pub fn of_fault(
        role: Role,
        fault: &Violation,
        method: Option<&str>,
        number: usize,
        call: Option<&[u8]>,
    ) -> Self {
        let Violation { expected, found, message, .. } = fault;
        let offset = message.as_ref().map_or(fault.offset, |it| it.offset as u64);
        let place = match message.as_deref() {
            None => " of the connection".into(),
            Some(message) if message.path.is_empty() => String::new(),
            Some(message) => format!(", in {}", message.path),
        };
        let kind = if role == Role::Server { "reply" } else { "call" };
        let start = method.map(|name| format!("{name}, ")).unwrap_or_default();
        let sentence = format!(
            "{start}{kind} {number}, byte {offset}{place}: expected {expected}, found {found}"
        );
        let mut bytes: Vec<_> =
            call.iter().map(|call| format!("sent      {}", hex(call, SHOWN_BYTES))).collect();
        if let Some(message) = message.as_ref().filter(|it| !it.bytes.is_empty()) {
            bytes.extend(marked_bytes(role, &message.bytes, message.offset));
        }
        let method = method.map(String::from);
        let is_often_tolerated = expected.starts_with("a bool of") || found == "white space";
        Self {
            method,
            offset: Some(offset),
            bytes,
            is_often_tolerated,
            ..Self::shown(role, sentence)
        }
    }
}

/// The bytes around `at` as the client sent or received them, and a line that points at it.
pub(crate) fn marked_bytes(from: Role, bytes: &[u8], at: usize) -> [String; 2] {
    let start = if at < SHOWN_BYTES { 0 } else { (at - LEADING_BYTES).min(bytes.len()) };
    let end = bytes.len().min(start + SHOWN_BYTES);
    let label = if from == Role::Client { "sent      " } else { "received  " };
    let before = if start > 0 { "... " } else { "" };
    let after = if end < bytes.len() { " ..." } else { "" };
    let indent = label.len() + before.len() + 3 * (at - start);
    let shown = hex(&bytes[start..end], SHOWN_BYTES);
    [format!("{label}{before}{shown}{after}"), format!("{:indent$}^^", "")]
}
