//! The ways in which one side can leave a connection that the other still uses.

use std::fmt::{self, Display, Formatter};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Leaving {
    pub manner: Manner,
    pub point: Point,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Manner {
    Close,
    /// Sends no more, and still reads.
    HalfClose,
    Reset,
}

/// How much of its message the side that leaves has sent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Point {
    BeforeMessage,
    /// Within a frame's length, a version word or the first line of HTTP.
    AfterTwoBytes,
    WithinMessage,
    AfterMessage,
    /// A client has also read the reply.
    AfterReply,
}

impl Point {
    /// What is sent of `bytes`.
    pub fn cut(self, bytes: &[u8]) -> &[u8] {
        /// More than what zlib writes after a message's last byte.
        const LEFT_OUT: usize = 12;
        let count = match self {
            Self::BeforeMessage => 0,
            Self::AfterTwoBytes => bytes.len().min(2),
            Self::WithinMessage => bytes.len().saturating_sub(LEFT_OUT),
            Self::AfterMessage | Self::AfterReply => bytes.len(),
        };
        &bytes[..count]
    }
}

impl Display for Leaving {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let manner = match self.manner {
            Manner::Close => "closed",
            Manner::HalfClose => "half closed",
            Manner::Reset => "reset",
        };
        let point = match self.point {
            Point::BeforeMessage => "before a message",
            Point::AfterTwoBytes => "two bytes into a message",
            Point::WithinMessage => "within a message",
            Point::AfterMessage => "with its reply unread",
            Point::AfterReply => "after a reply",
        };
        write!(f, "a connection that was {manner} {point}")
    }
}
