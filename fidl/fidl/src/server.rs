//! What every request stream, control handle and responder is made of.

use crate::wire::{Codec, Decoder, EPITAPH_ORDINAL, Encoder, Header};
use crate::{AsyncChannel, Epitaph, Error, Result, Status};
use futures::task::AtomicWaker;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, ready};

/// The channel closes with the last clone.
#[derive(Clone, Debug)]
pub struct Server(Arc<Connection>);

#[derive(Debug)]
struct Connection {
    channel: AsyncChannel,
    is_shut_down: AtomicBool,
    stream: AtomicWaker,
}

impl Server {
    pub fn new(channel: AsyncChannel) -> Self {
        let (is_shut_down, stream) = Default::default();
        Self(Arc::new(Connection { channel, is_shut_down, stream }))
    }

    /// None once the client has closed or the server has shut down.
    pub fn poll_request(&self, cx: &mut Context<'_>) -> Poll<Option<Result<(Header, Decoder)>>> {
        self.0.stream.register(cx.waker());
        if self.0.is_shut_down.load(Ordering::Acquire) {
            return Poll::Ready(None);
        }
        Poll::Ready(match ready!(Decoder::poll_receive(&self.0.channel, cx)) {
            Ok(message) => Some(message.header().map(|header| (header, message))),
            Err(Status::PEER_CLOSED) => None,
            Err(status) => Some(Err(Error::ServerRequestRead(status))),
        })
    }

    /// Ends the request stream.
    pub fn shutdown(&self) {
        self.0.is_shut_down.store(true, Ordering::Release);
        self.0.stream.wake();
    }

    pub fn shutdown_with_epitaph(&self, epitaph: Epitaph) {
        let status = epitaph.status().err().map_or(0, Status::into_raw);
        // A client that cannot be told why still sees the channel close.
        let _ = self.send::<i32>(Header { txid: 0, ordinal: EPITAPH_ORDINAL }, &status);
        self.shutdown();
    }

    fn send<C: Codec>(&self, header: Header, value: &C::Borrowed) -> Result<()> {
        let mut message = Encoder::new(header, C::SIZE);
        message.field::<C>(value)?;
        message.send(&self.0.channel).map_err(Error::ServerResponseWrite)
    }
}

/// A reply that is owed. If it is never sent the server shuts down, or the client would wait for ever.
#[derive(Debug)]
pub struct Reply {
    server: Server,
    header: Header,
    is_sent: bool,
}

impl Reply {
    pub fn new(server: &Server, header: Header) -> Self {
        Self { server: server.clone(), header, is_sent: false }
    }

    pub fn send<C: Codec>(mut self, value: &C::Borrowed) -> Result<()> {
        self.server.send::<C>(self.header, value)?;
        self.is_sent = true;
        Ok(())
    }
}

impl Drop for Reply {
    fn drop(&mut self) {
        if !self.is_sent {
            self.server.shutdown();
        }
    }
}
