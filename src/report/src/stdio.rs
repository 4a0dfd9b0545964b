//! Standard output and standard error that wait for a slow reader.

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::Errno;
use std::io::{self, Write};
use std::os::fd::AsFd;

/// Some CI services hand over a non-blocking pipe. Its flag is shared with other processes, so it
/// is not ours to clear.
#[derive(Debug)]
struct Waiting<Stream>(Stream);

/// Unbuffered.
pub fn stdout() -> impl Write + Send {
    Waiting(io::stdout())
}

/// Unbuffered.
pub fn stderr() -> impl Write + Send {
    Waiting(io::stderr())
}

impl<Stream: AsFd> Write for Waiting<Stream> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        loop {
            match rustix::io::write(&self.0, bytes) {
                Err(Errno::AGAIN) => poll(&mut [PollFd::new(&self.0, PollFlags::OUT)], None)?,
                written => return Ok(written?),
            };
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
