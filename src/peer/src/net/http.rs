//! What hyper needs of a stream and of a body.

use super::Stream;
use crate::wire::MAX_MESSAGE_BYTES;
use futures::io::{AsyncRead, AsyncWrite};
use hyper::body::{Body, Bytes, Frame, Incoming, SizeHint};
use hyper::header::HeaderValue;
use std::convert::Infallible;
use std::error::Error;
use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

pub const THRIFT_CONTENT: HeaderValue = HeaderValue::from_static("application/x-thrift");

impl hyper::rt::Read for Stream {
    fn poll_read(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        mut cursor: hyper::rt::ReadBufCursor<'_>,
    ) -> Poll<io::Result<()>> {
        let mut buffer = [0; 16 * 1024];
        let room = cursor.remaining().min(buffer.len());
        let count = ready!(AsyncRead::poll_read(self, context, &mut buffer[..room]))?;
        cursor.put_slice(&buffer[..count]);
        Poll::Ready(Ok(()))
    }
}

impl hyper::rt::Write for Stream {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        AsyncWrite::poll_write(self, context, bytes)
    }

    fn poll_flush(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        AsyncWrite::poll_flush(self, context)
    }

    fn poll_shutdown(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        AsyncWrite::poll_close(self, context)
    }
}

/// A body that is all at hand, and so goes out with a Content-Length.
pub struct WholeBody(pub Vec<u8>);

impl Body for WholeBody {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        let bytes = std::mem::take(&mut self.0);
        Poll::Ready((!bytes.is_empty()).then(|| Ok(Frame::data(bytes.into()))))
    }

    fn is_end_stream(&self) -> bool {
        self.0.is_empty()
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(self.0.len() as u64)
    }
}

/// Reads a whole body. One over the limit fails with `FileTooLarge` as soon as that is known.
pub async fn read_body(mut body: Incoming) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    loop {
        if body.size_hint().lower().saturating_add(bytes.len() as u64) > MAX_MESSAGE_BYTES as u64 {
            let message = format!("the HTTP body is over the limit of {MAX_MESSAGE_BYTES} bytes");
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
        }
        let next = std::future::poll_fn(|context| Pin::new(&mut body).poll_frame(context));
        let Some(frame) = next.await else { return Ok(bytes) };
        if let Some(data) = frame.map_err(explain)?.data_ref() {
            bytes.extend_from_slice(data);
        }
    }
}

/// hyper's `Display` leaves out the cause.
pub fn explain(error: hyper::Error) -> io::Error {
    io::Error::other(match error.source() {
        Some(cause) => format!("HTTP: {error}: {cause}"),
        None => format!("HTTP: {error}"),
    })
}
