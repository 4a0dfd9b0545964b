//! A connected socket, with or without TLS.

use super::reactor::{Interest, when_ready};
use super::tls;
use futures::io::{AsyncRead, AsyncWrite};
use socket2::Socket;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::pin::Pin;
use std::task::{Context, Poll};

pub struct Stream {
    socket: Socket,
    tls: Option<Box<tls::Session>>,
}

impl Stream {
    pub fn new(socket: Socket, tls: Option<&tls::Config>) -> io::Result<Self> {
        Ok(Self { socket, tls: tls.map(tls::Config::session).transpose()?.map(Box::new) })
    }

    /// Finishes the TLS handshake, which otherwise happens at the first read or write.
    pub async fn handshake(&mut self) -> io::Result<()> {
        std::future::poll_fn(|context| {
            self.attempt(context, Interest::Read, |socket, tls| {
                tls.map_or(Ok(()), |tls| tls.handshake(socket))
            })
        })
        .await
    }

    /// Tells the other side that nothing more will come. It can still send.
    pub fn close_for_writing(&mut self) {
        self.say_goodbye();
        // If the connection is gone, the next read says so.
        let _ = self.socket.shutdown(Shutdown::Write);
    }

    fn say_goodbye(&mut self) {
        if let Some(tls) = &mut self.tls {
            tls.say_goodbye(&self.socket);
        }
    }

    fn attempt<T>(
        &mut self,
        context: &Context<'_>,
        plain_interest: Interest,
        operation: impl FnOnce(&Socket, Option<&mut tls::Session>) -> io::Result<T>,
    ) -> Poll<io::Result<T>> {
        let outcome = operation(&self.socket, self.tls.as_deref_mut());
        let interest = self.tls.as_ref().map_or(plain_interest, |tls| tls.interest());
        when_ready(outcome, &self.socket, interest, context)
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.say_goodbye();
    }
}

impl AsyncRead for Stream {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut [u8],
    ) -> Poll<io::Result<usize>> {
        self.attempt(context, Interest::Read, |mut socket, tls| match tls {
            Some(tls) => tls.read(socket, buffer),
            None => socket.read(buffer),
        })
    }
}

impl AsyncWrite for Stream {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.attempt(context, Interest::Write, |mut socket, tls| match tls {
            Some(tls) => tls.write(socket, bytes),
            None => socket.write(bytes),
        })
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.attempt(context, Interest::Write, |socket, tls| {
            tls.map_or(Ok(()), |tls| tls.flush(socket))
        })
    }

    fn poll_close(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.poll_flush(context)
    }
}
