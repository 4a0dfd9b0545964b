//! Gets output to a socket without ever waiting for its reader.

use crate::backlog::{Backlog, BacklogLimits};
use fuchsia_async::{self as fasync, TimeoutExt};
use futures::channel::mpsc;
use futures::future::{AbortHandle, Abortable};
use futures::{AsyncWriteExt, FutureExt, StreamExt};
use std::cell::{Cell, RefCell};
use std::convert::Infallible;
use std::io;
use std::rc::Rc;
use std::time::Duration;

/// Readers are keeping up if they take this many bytes in each such period.
const PACE: (usize, Duration) = (1 << 20, Duration::from_secs(1));

/// The output of one Run that is still on its way.
pub(crate) struct UnreadOutput<'a> {
    limits: &'a BacklogLimits,
    delivered: Rc<Cell<usize>>,
    /// Every draining task holds a sender, so the receiver ends with the last of them.
    draining: mpsc::UnboundedSender<Infallible>,
    drained: mpsc::UnboundedReceiver<Infallible>,
}

impl<'a> UnreadOutput<'a> {
    pub(crate) fn new(limits: &'a BacklogLimits) -> Self {
        let (draining, drained) = mpsc::unbounded();
        Self { limits, delivered: Rc::default(), draining, drained }
    }

    /// Waits for the readers for as long as they keep up. The test manager may destroy the
    /// component once a Run has ended, which would lose their backlog; but it also starts no
    /// further case until then, so a slow reader is not waited for.
    pub(crate) async fn wait_for_readers(self) {
        let Self { delivered, draining, mut drained, .. } = self;
        drop(draining);
        let (bytes, period) = PACE;
        delivered.set(0);
        while drained.next().map(|_| false).on_timeout(period, || true).await
            && delivered.take() >= bytes
        {}
    }
}

enum State {
    /// The reader has had everything, or has space for it.
    Direct(fasync::Socket),
    /// A task has the socket, and gives it back when the backlog is empty.
    Draining(AbortHandle),
    ReaderGone,
}

/// The writing end of a socket. It closes once it is dropped and its backlog is delivered.
pub(crate) struct SocketWriter<'a> {
    state: Rc<RefCell<State>>,
    backlog: Rc<RefCell<Backlog>>,
    unread: &'a UnreadOutput<'a>,
}

impl Drop for SocketWriter<'_> {
    fn drop(&mut self) {
        if let State::Draining(drain) = &*self.state.borrow() {
            self.unread.limits.keep_draining(&self.backlog, drain.clone());
        }
    }
}

impl<'a> SocketWriter<'a> {
    /// Also gives the reader's end.
    pub(crate) fn new(unread: &'a UnreadOutput<'a>) -> (Self, zx::Socket) {
        let (ours, theirs) = zx::Socket::create_stream();
        let state = Rc::new(RefCell::new(State::Direct(fasync::Socket::from_socket(ours))));
        (Self { state, backlog: Rc::default(), unread }, theirs)
    }

    pub(crate) fn write(&self, mut bytes: &[u8]) {
        if bytes.is_empty() {
            return;
        }
        let state = match self.state.replace(State::ReaderGone) {
            State::Direct(mut socket) => {
                match socket.write(bytes).now_or_never().unwrap_or(Ok(0)) {
                    Ok(count) if count == bytes.len() => State::Direct(socket),
                    Ok(count) => {
                        bytes = &bytes[count..];
                        State::Draining(self.start_draining(socket))
                    }
                    Err(_) => State::ReaderGone,
                }
            }
            other => other,
        };
        if matches!(state, State::Draining(_)) {
            self.unread.limits.push(&self.backlog, bytes);
        }
        self.state.replace(state);
    }

    fn start_draining(&self, mut socket: fasync::Socket) -> AbortHandle {
        let state = self.state.clone();
        let backlog = self.backlog.clone();
        let delivered = self.unread.delivered.clone();
        let draining = self.unread.draining.clone();
        let (handle, registration) = AbortHandle::new_pair();
        // Detached, since a reader may read after its case, its Run and its connection have ended.
        let work = async move {
            let drained = drain(&mut socket, &backlog, &delivered).await;
            state.replace(drained.map_or(State::ReaderGone, |()| State::Direct(socket)));
            backlog.take();
            drop(draining);
        };
        fasync::Task::local(Abortable::new(work, registration).map(drop)).detach();
        handle
    }
}

async fn drain(
    socket: &mut fasync::Socket,
    backlog: &RefCell<Backlog>,
    delivered: &Cell<usize>,
) -> io::Result<()> {
    loop {
        let Some(piece) = backlog.borrow_mut().pop() else { return Ok(()) };
        socket.write_all(&piece).await?;
        delivered.set(delivered.get() + piece.len());
        // A fast reader must not keep the executor from the test programs.
        fasync::yield_now().await;
    }
}
