//! The reading end of a program's output pipe.

use async_io::{Async, Timer};
use futures::FutureExt;
use rustix::fs::{OFlags, fcntl_setfl, fstat};
use rustix::io::Errno;
use rustix::pipe::{PipeFlags, pipe_with};
use std::io;
use std::os::fd::OwnedFd;
use std::task::{Context, Poll, ready};
use std::time::Duration;

/// A program that prints a line at a time would wake the runner for each. So after a read this
/// small the pipe is left alone for a moment, in which such a program cannot fill it.
const TRICKLE_BYTES: usize = 2048;
const REST: Duration = Duration::from_millis(10);

pub(crate) struct Output {
    pipe: Async<OwnedFd>,
    pub inode: u64,
    rest: Option<Timer>,
    /// The last read was a large one, so the next need not wait to be told of more.
    eager: bool,
    writers_gone: bool,
}

impl Output {
    /// Also returns the writing end.
    pub fn open() -> io::Result<(Self, OwnedFd)> {
        let (reader, writer) = pipe_with(PipeFlags::CLOEXEC)?;
        fcntl_setfl(&reader, OFlags::NONBLOCK)?;
        let inode = fstat(&reader)?.st_ino;
        let pipe = Async::new_nonblocking(reader)?;
        Ok((Self { pipe, inode, rest: None, eager: false, writers_gone: false }, writer))
    }

    /// From now on, what is left is read without delay.
    pub fn drain(&mut self) {
        (self.rest, self.writers_gone) = (None, true);
    }

    pub fn poll_read(&mut self, cx: &mut Context<'_>, into: &mut [u8]) -> Poll<usize> {
        if let Some(rest) = &mut self.rest {
            ready!(rest.poll_unpin(cx));
            self.rest = None;
        }
        let mut announced = self.eager || self.writers_gone;
        loop {
            if !announced && ready!(self.pipe.poll_readable(cx)).is_err() {
                return Poll::Ready(0);
            }
            match rustix::io::read(&self.pipe, &mut *into) {
                Err(Errno::AGAIN | Errno::INTR) => (announced, self.eager) = (false, false),
                Err(_) => return Poll::Ready(0),
                Ok(read) => {
                    self.eager = read >= TRICKLE_BYTES;
                    if !self.eager && !self.writers_gone {
                        self.rest = Some(Timer::after(REST));
                    }
                    return Poll::Ready(read);
                }
            }
        }
    }
}
