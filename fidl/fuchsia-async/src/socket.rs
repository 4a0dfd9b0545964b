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

fn io_error(status: Status) -> io::Error {
    match status {
        Status::PEER_CLOSED => io::Error::new(io::ErrorKind::BrokenPipe, status),
        _ => io::Error::other(status),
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
        self.0.poll(cx, Source::poll_read_ready, read).map_err(io_error)
    }
}

impl AsyncWrite for Socket {
    fn poll_write(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.0.poll(cx, Source::poll_write_ready, |socket| socket.write(bytes)).map_err(io_error)
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_close(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
