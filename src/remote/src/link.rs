//! Either end of the connection between a runner and an agent.

use crate::frame::{Frame, FrameError, HEADER_BYTES, MOST_PAYLOAD_BYTES};
use futures::task::AtomicWaker;
use futures_lite::future::{or, yield_now};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::cell::{Cell, RefCell};
use std::collections::hash_map::Entry;
use std::collections::{HashMap, VecDeque};
use std::convert::Infallible;
use std::future::poll_fn;
use std::io;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};
use thrift_cross_relay::Connection;

/// Each connection has its own window, so one that stalls or floods holds up no other.
pub(crate) const WINDOW_BYTES: usize = 512 << 10;
/// Beyond this, streams wait to be sent, so that a call is not queued behind many floods.
const BACKED_UP_BYTES: usize = 256 << 10;
/// Only a peer that makes calls and reads no answers gets here.
const MOST_UNSENT_BYTES: usize = 64 << 20;
const BUSY: Duration = Duration::from_millis(10);

#[derive(Debug, thiserror::Error)]
pub enum LinkError {
    #[error("the link was closed")]
    Closed,
    #[error("the link failed: {0}")]
    Io(io::Error),
    #[error("it sent {0}")]
    Frame(#[from] FrameError),
    #[error("it sent a message that makes no sense here: {0}")]
    Message(#[from] serde_json::Error),
    #[error("it sent more than a stream's window, or used a stream's number twice")]
    Stream,
    #[error("it does not read what it is sent")]
    NotReading,
    #[error("it has not answered for {0} s")]
    Silent(u64),
}

impl From<io::Error> for LinkError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe | io::ErrorKind::ConnectionReset => LinkError::Closed,
            _ => LinkError::Io(error),
        }
    }
}

#[derive(Default)]
pub(crate) struct StreamState {
    pub received: VecDeque<u8>,
    /// Read, but not yet reported as read.
    pub uncredited: usize,
    /// Sent, and not yet reported as read.
    pub in_flight: usize,
    pub peer_finished: bool,
    last_received: Option<Instant>,
    pub is_reset: bool,
    pub reader: Option<Waker>,
    pub writer: Option<Waker>,
}

impl StreamState {
    fn wake(&mut self) {
        self.reader.take().into_iter().chain(self.writer.take()).for_each(Waker::wake);
    }
}

#[derive(Default)]
pub(crate) struct Link {
    unsent: RefCell<Vec<u8>>,
    sender: AtomicWaker,
    waiting_to_send: RefCell<Vec<Waker>>,
    streams: RefCell<HashMap<u32, Rc<RefCell<StreamState>>>>,
    /// Set whenever bytes arrive.
    pub has_heard: Cell<bool>,
    last_received: Cell<Option<Instant>>,
    is_closed: Cell<bool>,
}

impl Link {
    pub fn push(&self, frame: Frame<'_>) {
        if !self.is_closed.get() {
            frame.write(&mut self.unsent.borrow_mut());
            self.sender.wake();
        }
    }

    pub fn send(&self, message: &impl Serialize) -> io::Result<()> {
        let json = serde_json::to_vec(message)?;
        if json.len() > MOST_PAYLOAD_BYTES {
            return Err(io::Error::other(FrameError::TooLong(json.len())));
        }
        self.push(Frame::Message(&json));
        Ok(())
    }

    /// If so, the task is woken when that changes.
    pub fn is_backed_up(&self, cx: &Context<'_>) -> bool {
        let is_backed_up = self.unsent.borrow().len() >= BACKED_UP_BYTES;
        self.waiting_to_send.borrow_mut().extend(is_backed_up.then(|| cx.waker().clone()));
        is_backed_up
    }

    pub fn add_stream(&self, id: u32) -> Result<Rc<RefCell<StreamState>>, LinkError> {
        let state = StreamState { is_reset: self.is_closed.get(), ..StreamState::default() };
        match self.streams.borrow_mut().entry(id) {
            Entry::Vacant(entry) => Ok(entry.insert(Rc::new(state.into())).clone()),
            Entry::Occupied(_) => Err(LinkError::Stream),
        }
    }

    pub fn remove_stream(&self, id: u32) {
        self.streams.borrow_mut().remove(&id);
    }

    /// Those that got bytes just before the last that came, however long this thread has waited since.
    pub fn busy_streams(&self) -> usize {
        let since = self.last_received.get().and_then(|last| last.checked_sub(BUSY));
        self.streams.borrow().values().filter(|state| state.borrow().last_received > since).count()
    }

    /// Resets every stream, and sends nothing further.
    pub fn close(&self) {
        self.is_closed.set(true);
        for state in self.streams.borrow().values() {
            state.borrow_mut().is_reset = true;
            state.borrow_mut().wake();
        }
    }

    /// Sends and receives until that fails.
    pub async fn run<M: DeserializeOwned>(
        &self,
        connection: &dyn Connection,
        on_message: impl FnMut(M) -> Result<(), LinkError>,
    ) -> LinkError {
        let Err(error) = or(self.receive(connection, on_message), self.transmit(connection)).await;
        error
    }

    async fn transmit(&self, connection: &dyn Connection) -> Result<Infallible, LinkError> {
        let mut sending = Vec::new();
        loop {
            poll_fn(|cx| {
                self.sender.register(cx.waker());
                if self.unsent.borrow().is_empty() { Poll::Pending } else { Poll::Ready(()) }
            })
            .await;
            sending.clear();
            sending = self.unsent.replace(sending);
            self.waiting_to_send.take().into_iter().for_each(Waker::wake);
            connection.write_all(&sending).await?;
        }
    }

    async fn receive<M: DeserializeOwned>(
        &self,
        connection: &dyn Connection,
        mut on_message: impl FnMut(M) -> Result<(), LinkError>,
    ) -> Result<Infallible, LinkError> {
        let mut buffer = vec![0; 2 * (HEADER_BYTES + MOST_PAYLOAD_BYTES)];
        let mut filled = 0;
        loop {
            match connection.read(&mut buffer[filled..]).await? {
                0 => return Err(LinkError::Closed),
                read => filled += read,
            }
            self.has_heard.set(true);
            self.last_received.set(Some(Instant::now()));
            let mut rest = &buffer[..filled];
            while let Some((frame, after)) = Frame::read(rest)? {
                match frame {
                    Frame::Message(json) => on_message(serde_json::from_slice(json)?)?,
                    Frame::Bytes(id, _)
                    | Frame::Credit(id, _)
                    | Frame::Finish(id)
                    | Frame::Reset(id) => {
                        self.deliver(id, frame)?;
                    }
                }
                rest = after;
            }
            let used = filled - rest.len();
            buffer.copy_within(used..filled, 0);
            filled -= used;
            if self.unsent.borrow().len() > MOST_UNSENT_BYTES {
                return Err(LinkError::NotReading);
            }
            yield_now().await;
        }
    }

    fn deliver(&self, id: u32, frame: Frame<'_>) -> Result<(), LinkError> {
        // Frames may still be on their way to a stream that has been closed.
        let Some(state) = self.streams.borrow().get(&id).cloned() else { return Ok(()) };
        let state = &mut *state.borrow_mut();
        match frame {
            Frame::Bytes(_, bytes) if state.received.len() + bytes.len() > WINDOW_BYTES => {
                return Err(LinkError::Stream);
            }
            Frame::Bytes(_, bytes) => {
                state.received.extend(bytes);
                state.last_received = self.last_received.get();
            }
            Frame::Credit(_, count) => {
                state.in_flight = state.in_flight.saturating_sub(count as usize)
            }
            Frame::Finish(_) => state.peer_finished = true,
            Frame::Reset(_) | Frame::Message(_) => state.is_reset = true,
        }
        state.wake();
        Ok(())
    }
}
