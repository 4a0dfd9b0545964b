//! The reading end of a program's output pipe.

use crate::reactor::{Watch, watch};
use futures::FutureExt;
use rustix::fs::{OFlags, fcntl_setfl};
use rustix::io::Errno;
use rustix::pipe::{PipeFlags, fcntl_getpipe_size, pipe_with};
use std::io;
use std::os::fd::OwnedFd;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::{Duration, Instant};
use tokio::time::{Sleep, sleep};

/// A program that prints a line at a time would wake the runner for each. So after a read the pipe
/// is left alone for a moment.
const REST: Duration = Duration::from_millis(10);
/// A program that has filled half of its pipe would be held up by that, and gets no rest this long.
const HASTE: Duration = Duration::from_secs(1);

enum Wait {
    Rest(Pin<Box<Sleep>>),
    Readable(Watch),
    /// The next read is made at once.
    None,
}

impl Wait {
    fn rest() -> Self {
        Wait::Rest(Box::pin(sleep(REST)))
    }
}

pub(crate) struct Output {
    pipe: Arc<OwnedFd>,
    wait: Wait,
    half_full: usize,
    hastened: Option<Instant>,
    writers_gone: bool,
}

impl Output {
    /// Also returns the writing end.
    pub fn open() -> io::Result<(Self, OwnedFd)> {
        let (reader, writer) = pipe_with(PipeFlags::CLOEXEC)?;
        fcntl_setfl(&reader, OFlags::NONBLOCK)?;
        let pipe = Arc::new(reader);
        let wait = Wait::Readable(watch(pipe.clone())?);
        let half_full = fcntl_getpipe_size(&pipe)? / 2;
        Ok((Self { pipe, wait, half_full, hastened: None, writers_gone: false }, writer))
    }

    /// From now on, what is left is read without delay.
    pub fn drain(&mut self) {
        (self.wait, self.writers_gone) = (Wait::None, true);
    }

    pub fn poll_read(&mut self, cx: &mut Context<'_>, into: &mut [u8]) -> Poll<usize> {
        loop {
            let announcement = match &mut self.wait {
                Wait::Rest(rest) => ready!(rest.poll_unpin(cx).map(|()| None)),
                Wait::Readable(watch) => ready!(watch.poll_read_ready(cx)).ok(),
                Wait::None => None,
            };
            match (rustix::io::read(&self.pipe, &mut *into), announcement) {
                (Err(Errno::AGAIN), Some(mut stale)) => stale.clear_ready(),
                (Err(Errno::AGAIN), None) => {
                    self.wait =
                        watch(self.pipe.clone()).map_or_else(|_| Wait::rest(), Wait::Readable);
                }
                (Ok(0) | Err(_), _) => return Poll::Ready(0),
                (Ok(read), announcement) => {
                    if read >= self.half_full.min(into.len()) {
                        self.hastened = Some(Instant::now());
                    }
                    let in_haste = self.hastened.is_some_and(|since| since.elapsed() < HASTE);
                    if !in_haste && !self.writers_gone {
                        self.wait = Wait::rest();
                    } else if announcement.is_none() {
                        self.wait = Wait::None;
                    }
                    return Poll::Ready(read);
                }
            }
        }
    }
}
