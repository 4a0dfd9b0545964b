//! Prints one of a case's sockets on the console.

use super::console::{CaseId, Console};
use fuchsia_async::{self as fasync, TimeoutExt};
use futures::{AsyncReadExt, FutureExt, future};
use std::cell::RefCell;
use std::time::{Duration, Instant};
use thrift_cross_engine::text::unfinished_character;

/// As in ffx, output is held back until there is this much of it or the case is this old, so that
/// a short case's output stands together.
const HOLD: (usize, Duration) = (4096, Duration::from_secs(5));
/// Reads grow to this size, and a line of this length is printed without waiting for its end.
const PIECE_BYTES: usize = 64 << 10;

/// What it holds is printed when it is dropped, so a time-out loses nothing.
pub(super) struct CaseOutput<'a> {
    console: &'a RefCell<Console>,
    case: CaseId,
    stream: &'static str,
    held: Vec<u8>,
}

impl<'a> CaseOutput<'a> {
    pub(super) fn new(console: &'a RefCell<Console>, case: CaseId, stream: &'static str) -> Self {
        Self { console, case, stream, held: Vec::new() }
    }

    /// Reads the socket to its end.
    pub(super) async fn print_all(&mut self, socket: Option<zx::Socket>) {
        let Some(mut socket) = socket.map(fasync::Socket::from_socket) else { return };
        let mut hold_until = Some(Instant::now() + HOLD.1);
        let mut piece = vec![0; HOLD.0];
        loop {
            let read = socket.read(&mut piece).map(|count| Some(count.unwrap_or(0)));
            let count = match hold_until {
                Some(time) => read.on_timeout(time, || None).await,
                None => read.await,
            };
            match count {
                Some(0) => return,
                Some(count) => self.held.extend(&piece[..count]),
                None => hold_until = None,
            }
            if hold_until.is_none() || self.held.len() >= HOLD.0 {
                hold_until = None;
                piece.resize(PIECE_BYTES, 0);
                self.print_lines();
                // A flood must not keep other cases and the time-out waiting.
                fasync::yield_now().await;
                future::poll_fn(|cx| self.console.borrow_mut().printer.poll_space(cx)).await;
            }
        }
    }

    fn print_lines(&mut self) {
        match self.held.iter().rposition(|&byte| byte == b'\n') {
            Some(last) => self.print(last + 1),
            None if self.held.len() >= PIECE_BYTES => {
                self.print(self.held.len() - unfinished_character(&self.held));
            }
            None => {}
        }
    }

    fn print(&mut self, length: usize) {
        self.console.borrow_mut().case_output(self.case, self.stream, &self.held[..length]);
        self.held.drain(..length);
    }
}

impl Drop for CaseOutput<'_> {
    fn drop(&mut self) {
        self.print(self.held.len());
    }
}
