//! What one recording says of who is at fault.

use crate::connection::Asked;
use crate::excerpt::{Excerpt, Notation};
use thrift_cross_matrix::Role::{self, Client, Server};
use thrift_cross_results::{AtFault, Blame, BlameKind, WrongByte};
use thrift_cross_wire::{InMessage, Violation, ViolationKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Certainty {
    /// It counts only if this side fails with the reference peer too, and the other passes.
    Suspected,
    /// Nothing is wrong with the other side. It counts unless only that side fails with the
    /// reference peer.
    ByElimination,
    /// It counts unless only the other side fails with the reference peer, and in the same way.
    Shown,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Clue {
    pub against: Option<(Role, Certainty)>,
    pub kind: BlameKind,
    pub method: Option<String>,
    pub offset: Option<u64>,
    pub sentence: String,
    /// Lines that show the bytes.
    pub bytes: Vec<String>,
    pub wrong_byte: Option<WrongByte>,
    /// Further lines of evidence.
    pub notes: Vec<String>,
    /// Its place in the conversation.
    pub turn: Option<usize>,
}

impl Clue {
    pub fn open(sentence: impl Into<String>) -> Self {
        Self { sentence: sentence.into(), ..Self::default() }
    }

    pub fn shown(role: Role, sentence: impl Into<String>) -> Self {
        Self::open(sentence).against(role, Certainty::Shown)
    }

    pub fn suspected(role: Role, sentence: impl Into<String>) -> Self {
        Self::open(sentence).against(role, Certainty::Suspected)
    }

    pub fn against(self, role: Role, certainty: Certainty) -> Self {
        Self { against: Some((role, certainty)), ..self }
    }

    pub fn of_kind(self, kind: BlameKind) -> Self {
        Self { kind, ..self }
    }

    pub fn at(self, method: &str, turn: usize) -> Self {
        Self { method: Some(method.into()), turn: Some(turn), ..self }
    }

    /// Adds the bytes of `excerpt`, and a line that points at the wrong one.
    pub fn pointing_at(mut self, excerpt: &Excerpt) -> Self {
        self.wrong_byte = Some(excerpt.wrong_byte(self.bytes.len()));
        self.bytes.extend([excerpt.line(), excerpt.pointer_line()]);
        self
    }

    pub fn side(&self) -> Option<Role> {
        self.against.map(|(role, _)| role)
    }

    /// Whether it is more than a suspicion of `role`.
    pub fn shows(&self, role: Role) -> bool {
        self.against.is_some_and(|it| it.0 == role && it.1 > Certainty::Suspected)
    }

    /// Whether it leaves open who is at fault, so that the sides' other partners may tell.
    pub fn is_undecided(&self) -> bool {
        !self.shows(Server) && !self.shows(Client) && self.kind != BlameKind::VersionSkew
    }

    /// Of wrong bytes in the call or reply of this `number`.
    pub fn of_violation(
        role: Role,
        violation: &Violation,
        method: Option<&str>,
        number: usize,
        notation: Notation,
    ) -> Self {
        let Violation { expected, found, message, .. } = violation;
        let offset = violation.offset_in_message().unwrap_or(violation.offset);
        let place = match message.as_deref() {
            None => " of the connection".into(),
            Some(message) if message.path.is_empty() => String::new(),
            Some(message) => format!(", in {}", message.path),
        };
        let turn = if role == Server { "reply" } else { "call" };
        let start = method.map(|name| format!("{name}, ")).unwrap_or_default();
        let sentence = format!(
            "{start}{turn} {number}, byte {offset}{place}: expected {expected}, found {found}"
        );
        let kind = match violation.kind {
            ViolationKind::HttpStatus => BlameKind::HttpStatus,
            ViolationKind::WrongValue => BlameKind::WrongValue,
            _ if message.is_some() => BlameKind::BrokenMessage,
            _ => BlameKind::BrokenTransport,
        };
        let clue = Self {
            kind,
            method: method.map(String::from),
            offset: Some(offset),
            ..Self::shown(role, sentence)
        };
        match message.as_deref().filter(|it| !it.bytes.is_empty()) {
            Some(it) => clue.pointing_at(&notation.around(role, &it.bytes, it.offset)),
            None => clue,
        }
    }

    /// Of wrong bytes in the reply to `asked`. The call is shown above them.
    pub fn of_reply(asked: &Asked, violation: &Violation) -> Self {
        let notation = Notation::of_message(asked.encoding);
        let clue =
            Self::of_violation(Server, violation, Some(&asked.method), asked.number, notation);
        let Some(reply) = violation.message.as_deref().filter(|it| !it.bytes.is_empty()) else {
            let sent = notation.around(Client, &asked.bytes, 0).line();
            return Self { bytes: vec![sent], ..clue };
        };
        let in_call = asked.offset_like(reply.offset);
        let alike = bytes_alike(asked, in_call, reply);
        let sent = notation.around(Client, &asked.bytes, in_call + alike).line();
        let received = notation.around(Server, &reply.bytes, reply.offset + alike);
        Self { bytes: vec![sent], ..clue }.pointing_at(&received)
    }

    pub fn into_blame(self) -> Blame {
        let side = self.side().map_or(AtFault::Unknown, Into::into);
        let Self { kind, method, offset, sentence, bytes, notes, wrong_byte, .. } = self;
        let evidence = bytes.into_iter().map(|line| format!("  {line}")).chain(notes).collect();
        Blame { side, kind, method, offset, sentence, evidence, wrong_byte, ..Blame::default() }
    }
}

/// How many bytes at the start of a wrong value are still right, where it should have been sent
/// back as it came. A long value can differ far from its start.
fn bytes_alike(asked: &Asked, in_call: usize, reply: &InMessage) -> usize {
    if reply.path.is_empty() || !asked.expects_echo() {
        return 0;
    }
    let sent = asked.bytes.iter().skip(in_call);
    let received = reply.bytes.iter().skip(reply.offset);
    sent.zip(received).position(|(sent, received)| sent != received).unwrap_or(0)
}
