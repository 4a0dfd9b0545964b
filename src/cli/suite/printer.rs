//! Standard output on a thread of its own, so that a stuck reader stops no timer and no signal.

use crate::output::in_background;
use futures::channel::mpsc::{UnboundedReceiver, unbounded};
use futures::{FutureExt, StreamExt};
use std::io::{self, Write};
use std::pin::Pin;
use std::sync::mpsc;
use std::task::{Context, Poll, Waker};
use thrift_cross_report::stdout;

/// Past this, no more is read from the cases, whose output then waits in the Suite.
const MOST_UNPRINTED_BYTES: usize = 256 << 10;

pub(super) struct Printer {
    /// What has not been handed to the thread yet.
    buffer: Vec<u8>,
    pieces: mpsc::Sender<Vec<u8>>,
    /// The length of each piece that has been written.
    written: UnboundedReceiver<usize>,
    unprinted_bytes: usize,
    waiting: Vec<Waker>,
    thread: Pin<Box<dyn Future<Output = io::Result<()>>>>,
}

impl Printer {
    pub(super) fn start() -> io::Result<Self> {
        let (pieces, received) = mpsc::channel::<Vec<u8>>();
        let (wrote, written) = unbounded();
        let thread = Box::pin(in_background(move || {
            received.iter().try_for_each(|piece| {
                stdout().write_all(&piece)?;
                wrote.unbounded_send(piece.len()).or(Ok(()))
            })
        })?);
        let (buffer, waiting) = Default::default();
        Ok(Self { buffer, pieces, written, unprinted_bytes: 0, waiting, thread })
    }

    pub(super) fn write(&mut self, text: &str) {
        self.buffer.extend_from_slice(text.as_bytes());
        self.unprinted_bytes += text.len();
    }

    pub(super) fn poll_space(&mut self, cx: &Context<'_>) -> Poll<()> {
        if self.unprinted_bytes <= MOST_UNPRINTED_BYTES {
            return Poll::Ready(());
        }
        if !self.waiting.iter().any(|waker| waker.will_wake(cx.waker())) {
            self.waiting.push(cx.waker().clone());
        }
        Poll::Pending
    }

    /// Hands the buffer to the thread. Ready only once standard output has failed.
    pub(super) fn poll_flush(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.send();
        // Asking only when it matters spares the executor a wake-up for every piece.
        while self.unprinted_bytes > MOST_UNPRINTED_BYTES
            && let Poll::Ready(Some(bytes)) = self.written.poll_next_unpin(cx)
        {
            self.unprinted_bytes -= bytes;
        }
        if self.unprinted_bytes <= MOST_UNPRINTED_BYTES {
            self.waiting.drain(..).for_each(Waker::wake);
        }
        self.thread.poll_unpin(cx)
    }

    /// Ends when everything has been written.
    pub(super) fn finish(mut self) -> impl Future<Output = io::Result<()>> {
        self.send();
        self.thread
    }

    fn send(&mut self) {
        if !self.buffer.is_empty() {
            // If the thread has ended, its result tells why.
            let _ = self.pieces.send(std::mem::take(&mut self.buffer));
        }
    }
}
