use crate::readiness::{Source, Watched};
use futures::{AsyncRead, AsyncWrite};
use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};
use zx::Status;

/// A [`zx::Socket`] that can be waited for. Only dropping closes it.
#[derive(Debug)]
pub struct Socket(Watched<zx::Socket>);

impl Socket {
    pub fn from_socket(socket: zx::Socket) -> Self {
        Self(Watched::new(socket))
    }
}

impl AsyncRead for Socket {
    fn poll_read(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut [u8],
    ) -> Poll<io::Result<usize>> {
        let read = |socket: &zx::Socket| match socket.read(buffer) {
            Err(Status::PEER_CLOSED) => Ok(0),
            result => result,
        };
        self.0.poll(cx, Source::poll_readable, read).map_err(Into::into)
    }
}

impl AsyncWrite for Socket {
    fn poll_write(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.0.poll(cx, Source::poll_writable, |socket| socket.write(bytes)).map_err(Into::into)
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_close(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
