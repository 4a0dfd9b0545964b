//! A two-way stream of bytes.

use futures::stream::LocalBoxStream;
use std::future::poll_fn;
use std::io;
use std::task::{Context, Poll};

/// The connections that clients make to one address.
pub type Incoming = LocalBoxStream<'static, io::Result<Box<dyn Connection>>>;

/// One task may read while another writes. Dropping it closes it.
pub trait Connection {
    /// Zero means that the peer has finished writing.
    fn poll_read(&self, cx: &mut Context<'_>, into: &mut [u8]) -> Poll<io::Result<usize>>;

    fn poll_write(&self, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>>;

    /// Ends the writing half.
    fn finish(&self);

    /// Makes closing it a reset, where the system can. No verdict may depend on that.
    fn reset(&self);
}

impl dyn Connection + '_ {
    pub async fn read(&self, into: &mut [u8]) -> io::Result<usize> {
        poll_fn(|cx| self.poll_read(cx, into)).await
    }

    pub async fn write_all(&self, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            bytes = &bytes[poll_fn(|cx| self.poll_write(cx, bytes)).await?..];
        }
        Ok(())
    }
}
