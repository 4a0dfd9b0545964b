//! What a program does wrong, and what it does that is unusual but right.

use serde::{Deserialize, Serialize};

/// Each strikes at the call of the plan's method, unless it says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Flaw {
    // In the message that it sends.
    WrongValue,
    WrongType,
    WrongSequence,
    WrongName,
    WrongKind,
    Exception,
    // In the bytes of that message.
    SpoiledStart,
    NoEnd,
    HalfThenClose,
    LongFrame,
    WrongHttp,
    Uncompressed,
    Twice,
    StrayBytes,
    /// Three million copies in one piece.
    Flood,
    /// It hangs once it has sent that message, and reads no more.
    StopsReading,
    // A server does these in place of its reply, and a client after the right reply.
    Close,
    Exit,
    Crash,
    Hang,
    /// When the whole conversation has gone well.
    ExitAfterwards,
    HangAfterwards,
    /// The client fails without waiting for the reply.
    NoWait,
    NeverConnects,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Habit {
    /// Its first message takes 2 s.
    Slow,
    /// It writes the binary protocol without a version.
    OldHead,
    /// It writes each message in two pieces.
    SplitWrites,
    /// It writes HTTP in chunks.
    Chunked,
    /// It always prints a line that looks like an error.
    Noisy,
    /// The client fails if another is running.
    OneInstance,
    /// The client sends all calls before it reads a reply.
    Pipelines,
    /// Its methods are not ThriftTest's.
    OtherService,
    /// The client of that service calls only its first method.
    CallsLess,
    /// The client's first frame is a oneway call of 17 MB, which the server accepts.
    LargeFrame,
    /// The client's string has 2 MB, which is more than a Unix socket holds.
    LargeString,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Plan {
    pub flaw: Option<Flaw>,
    pub method: String,
    pub habits: Vec<Habit>,
}

impl Plan {
    pub fn right() -> Self {
        Self::default()
    }

    pub fn flawed(flaw: Flaw, method: &str) -> Self {
        Self { flaw: Some(flaw), method: method.into(), habits: Vec::new() }
    }

    pub fn with(mut self, habit: Habit) -> Self {
        self.habits.push(habit);
        self
    }

    pub fn has(&self, habit: Habit) -> bool {
        self.habits.contains(&habit)
    }

    pub fn flaw_at(&self, method: &str) -> Option<Flaw> {
        self.flaw.filter(|_| self.method == method)
    }
}
