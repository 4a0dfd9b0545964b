//! A started program, and the reading of its output.

use crate::platform::{Listener, Process, Stream};
use crate::text::unfinished_character;
use std::task::{Context, Poll};
use std::time::Duration;

/// After this many reads a program that floods its pipe has to let the other cases run.
const READS_PER_TURN: usize = 4;

/// In lower case.
const BIND_FAILURES: [&str; 3] = ["address already in use", "could not bind", "eaddrinuse"];
const LONGEST_BIND_FAILURE: usize = BIND_FAILURES[0].len();

#[derive(Default)]
struct Reader {
    ended: bool,
    /// The start of a character whose end has not been read yet.
    held: Vec<u8>,
    /// The last bytes read, in which a bind failure may have begun.
    recent: Vec<u8>,
}

pub(crate) struct Running {
    pub process: Box<dyn Process>,
    pub started: Duration,
    /// Where a server has been seen to listen.
    pub listeners: Vec<Listener>,
    /// Until a server listens, its output is searched for a failure to bind.
    is_server: bool,
    pub reported_bind_failure: bool,
    readers: [Reader; 2],
}

impl Running {
    pub fn new(process: Box<dyn Process>, started: Duration, is_server: bool) -> Self {
        Self {
            process,
            started,
            listeners: Vec::new(),
            is_server,
            reported_bind_failure: false,
            readers: Default::default(),
        }
    }

    /// Passes on what output there is. Ready once both streams have ended.
    pub fn forward_output(
        &mut self,
        cx: &mut Context<'_>,
        buffer: &mut [u8],
        mut emit: impl FnMut(Stream, &[u8]),
    ) -> Poll<()> {
        for (stream, reader) in Stream::BOTH.into_iter().zip(&mut self.readers) {
            let mut reads = 0;
            while !reader.ended {
                if reads == READS_PER_TURN {
                    cx.waker().wake_by_ref();
                    break;
                }
                reads += 1;
                let held = reader.held.len();
                let Poll::Ready(read) = self.process.poll_output(cx, stream, &mut buffer[held..])
                else {
                    break;
                };
                buffer[..held].copy_from_slice(&reader.held);
                reader.ended = read == 0;
                let bytes = &buffer[..held + read];
                let unfinished = if reader.ended { 0 } else { unfinished_character(bytes) };
                let (whole, rest) = bytes.split_at(bytes.len() - unfinished);
                reader.held = rest.to_vec();
                if self.is_server && self.listeners.is_empty() && !self.reported_bind_failure {
                    self.reported_bind_failure = reader.finds_bind_failure(whole);
                }
                if !whole.is_empty() {
                    emit(stream, whole);
                }
            }
        }
        if self.readers.iter().all(|reader| reader.ended) { Poll::Ready(()) } else { Poll::Pending }
    }
}

impl Reader {
    fn finds_bind_failure(&mut self, bytes: &[u8]) -> bool {
        self.recent.extend(bytes.iter().map(u8::to_ascii_lowercase));
        let text = String::from_utf8_lossy(&self.recent);
        let found = BIND_FAILURES.iter().any(|failure| text.contains(failure));
        self.recent =
            self.recent[self.recent.len().saturating_sub(LONGEST_BIND_FAILURE)..].to_vec();
        found
    }
}
