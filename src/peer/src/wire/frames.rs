//! Frames: a length of four bytes, then that many bytes.
//!
//! The `thrift` crate's reader joins frames into one stream. It would accept a message that is
//! spread over several, which a server or client that reads whole frames cannot.

use super::{MAX_MESSAGE_BYTES, invalid, is_hang_up, too_large};
use futures::FutureExt;
use futures::io::{AllowStdIo, AsyncBufRead, AsyncBufReadExt, AsyncReadExt};
use std::io::{self, BufRead, Write};
use thrift::Result;
use thrift::transport::TFramedWriteTransport;

/// `payload` behind its length, to go out in one write. An empty payload makes no frame.
pub fn frame(payload: &[u8]) -> io::Result<Vec<u8>> {
    let mut framed = Vec::new();
    let mut transport = TFramedWriteTransport::with_capacity(payload.len(), &mut framed);
    transport.write_all(payload)?;
    transport.flush()?;
    Ok(framed)
}

/// The next frame's payload, or `None` if the other side has hung up before one starts.
pub async fn read_frame_async(mut input: impl AsyncBufRead + Unpin) -> Result<Option<Vec<u8>>> {
    match input.fill_buf().await {
        Ok([_, ..]) => {}
        Err(error) if !is_hang_up(&error) => return Err(error.into()),
        _ => return Ok(None),
    }
    let mut prefix = [0; 4];
    input.read_exact(&mut prefix).await?;
    let length = match u32::from_be_bytes(prefix) as usize {
        // Apache's libraries take an empty frame for the end of the connection.
        0 => return Err(invalid("a frame is empty")),
        length @ ..=MAX_MESSAGE_BYTES => length,
        length => return Err(too_large("a frame", length, "bytes", MAX_MESSAGE_BYTES)),
    };
    let mut payload = Vec::new();
    match input.take(length as u64).read_to_end(&mut payload).await? {
        count if count < length => {
            Err(invalid(format!("a frame of {length} bytes ended after {count}")))
        }
        _ => Ok(Some(payload)),
    }
}

/// [`read_frame_async`], for input that waits by itself.
pub fn read_frame(input: &mut dyn BufRead) -> Result<Option<Vec<u8>>> {
    let reading = read_frame_async(AllowStdIo::new(input));
    reading.now_or_never().expect("blocking input is never pending")
}
