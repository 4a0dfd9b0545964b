//! The reading end of a program's output pipe.

use crate::reactor::{Watch, watch};
use futures::FutureExt;
use rustix::fs::{OFlags, fcntl_setfl};
use rustix::io::Errno;
use rustix::pipe::{PipeFlags, fcntl_getpipe_size, fcntl_setpipe_size, pipe_with};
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
/// Chasing such a program line by line would take a core, and halve its speed. So after this many
/// reads of less than a page it gets the shortest rest, and a pipe that outlasts that.
const MOST_SMALL_READS: u32 = 8;
const PAGE_BYTES: usize = 4096;
const SHORT_REST: Duration = Duration::from_millis(1);
const LARGE_PIPE_BYTES: usize = 256 << 10;

enum Wait {
    Rest(Pin<Box<Sleep>>),
    Readable(Watch),
    /// The next read is made at once.
    None,
}

impl Wait {
    fn rest(duration: Duration) -> Self {
        Wait::Rest(Box::pin(sleep(duration)))
    }
}

pub(crate) struct Output {
    pipe: Arc<OwnedFd>,
    wait: Wait,
    half_full: usize,
    hastened: Option<Instant>,
    small_reads: u32,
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
        Ok((
            Self { pipe, wait, half_full, hastened: None, small_reads: 0, writers_gone: false },
            writer,
        ))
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
                        watch(self.pipe.clone()).map_or_else(|_| Wait::rest(REST), Wait::Readable);
                }
                (Ok(0) | Err(_), _) => return Poll::Ready(0),
                (Ok(read), announcement) => {
                    let is_watched = announcement.is_some();
                    match self.rest_after(read, into.len()) {
                        Some(duration) => self.wait = Wait::rest(duration),
                        None if is_watched => {}
                        None => self.wait = Wait::None,
                    }
                    return Poll::Ready(read);
                }
            }
        }
    }

    fn rest_after(&mut self, read: usize, asked: usize) -> Option<Duration> {
        if read >= self.half_full.min(asked) {
            self.hastened = Some(Instant::now());
        }
        self.small_reads = if read < PAGE_BYTES { self.small_reads.saturating_add(1) } else { 0 };
        if self.writers_gone {
            None
        } else if self.hastened.is_none_or(|since| since.elapsed() >= HASTE) {
            Some(REST)
        } else if self.small_reads >= MOST_SMALL_READS {
            // Beyond the user's quota of pipes it stays small, and the program may have to wait.
            let _ = fcntl_setpipe_size(&self.pipe, LARGE_PIPE_BYTES);
            Some(SHORT_REST)
        } else {
            None
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_is_read_at_once_unless_it_comes_in_lines() {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let _entered = runtime.enter();
        let (mut output, _writer) = Output::open().unwrap();
        let line = 100;
        let block = 64 << 10;
        assert_eq!(output.rest_after(line, block), Some(REST));
        for _ in 0..2 {
            assert_eq!(output.rest_after(block, block), None);
            for _ in 1..MOST_SMALL_READS {
                assert_eq!(output.rest_after(line, block), None);
            }
        }
        assert_eq!(output.rest_after(line, block), Some(SHORT_REST));
        output.drain();
        assert_eq!(output.rest_after(line, block), None);
    }
}
