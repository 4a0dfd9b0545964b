//! One of the link's streams. Its sender never has more than a window of bytes unread, so a reader
//! that stalls holds up nothing else.

use crate::frame::{Frame, MOST_PAYLOAD_BYTES};
use crate::link::{Link, LinkError, StreamState, WINDOW_BYTES};
use std::cell::RefCell;
use std::io::{self, ErrorKind, Read};
use std::rc::Rc;
use std::task::{Context, Poll};
use thrift_cross_relay::Connection;

pub(crate) struct LinkStream {
    link: Rc<Link>,
    id: u32,
    state: Rc<RefCell<StreamState>>,
}

impl LinkStream {
    pub fn open(link: &Rc<Link>, id: u32) -> Result<Self, LinkError> {
        Ok(Self { state: link.add_stream(id)?, link: link.clone(), id })
    }
}

impl Connection for LinkStream {
    fn poll_read(&self, cx: &mut Context<'_>, into: &mut [u8]) -> Poll<io::Result<usize>> {
        let state = &mut *self.state.borrow_mut();
        if state.received.is_empty() && !state.peer_finished {
            state.reader = Some(cx.waker().clone());
            return if state.is_reset {
                Poll::Ready(Err(ErrorKind::ConnectionReset.into()))
            } else {
                Poll::Pending
            };
        }
        let read = state.received.read(into)?;
        state.uncredited += read;
        if state.uncredited >= WINDOW_BYTES / 4 {
            self.link.push(Frame::Credit(self.id, std::mem::take(&mut state.uncredited) as u32));
        }
        Poll::Ready(Ok(read))
    }

    fn poll_write(&self, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let state = &mut *self.state.borrow_mut();
        if state.is_reset {
            return Poll::Ready(Err(ErrorKind::BrokenPipe.into()));
        }
        let length = bytes.len().min(WINDOW_BYTES - state.in_flight).min(MOST_PAYLOAD_BYTES);
        if length == 0 || self.link.is_backed_up(cx) {
            state.writer = Some(cx.waker().clone());
            return Poll::Pending;
        }
        state.in_flight += length;
        self.link.push(Frame::Bytes(self.id, &bytes[..length]));
        Poll::Ready(Ok(length))
    }

    fn finish(&self) {
        self.link.push(Frame::Finish(self.id));
    }

    /// Closing it is one in any case: a peer reads what was sent, and a `finish`, before that.
    fn reset(&self) {}
}

impl Drop for LinkStream {
    fn drop(&mut self) {
        self.link.remove_stream(self.id);
        self.link.push(Frame::Reset(self.id));
    }
}
