//! Output that its reader has not taken yet.

use crate::lines::REMARK;
use futures::future::AbortHandle;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::mem;
use std::rc::{Rc, Weak};
use tempfile::SpooledTempFile;

/// A backlog that is larger than this moves from memory to an unnamed temporary file.
const PIECE_BYTES: usize = 64 << 10;
/// Each may hold a descriptor, which the test programs need more.
const MAX_BACKLOGS: usize = 256;
/// Each holds a socket and a piece of its output, even after its backlog has been discarded.
const MAX_FINISHED_STREAMS: usize = 1024;
/// A socket, and the file of its backlog.
const HANDLES_PER_STREAM: usize = 2;

/// A queue of bytes. What it cannot keep is replaced by a line that counts it.
#[derive(Default)]
pub(crate) struct Backlog {
    store: Option<SpooledTempFile>,
    written: u64,
    read: u64,
    left_out: u64,
    cause: String,
}

impl Backlog {
    pub(crate) fn push(&mut self, bytes: &[u8]) {
        let store = self.store.get_or_insert_with(|| SpooledTempFile::new(PIECE_BYTES));
        let stored = store.seek(SeekFrom::Start(self.written)).and_then(|_| store.write_all(bytes));
        self.written += bytes.len() as u64;
        if let Err(error) = stored {
            self.fail(&error);
        }
    }

    /// The next piece, or `None` if the reader has had everything.
    pub(crate) fn pop(&mut self) -> Option<Vec<u8>> {
        if self.left_out > 0 {
            let count = mem::take(&mut self.left_out);
            let cause = &self.cause;
            return Some(format!("\n{REMARK}{count} bytes left out: {cause}\n").into());
        }
        let store = self.store.as_mut()?;
        let mut piece = vec![0; (self.written - self.read).min(PIECE_BYTES as u64) as usize];
        if let Err(error) =
            store.seek(SeekFrom::Start(self.read)).and_then(|_| store.read_exact(&mut piece))
        {
            self.fail(&error);
            return self.pop();
        }
        self.read += piece.len() as u64;
        if self.read == self.written {
            *self = Self::default();
        }
        Some(piece)
    }

    fn fail(&mut self, error: &io::Error) {
        self.discard(format!("the reader is behind, and the temporary folder failed: {error}"));
    }

    fn discard(&mut self, cause: String) {
        let left_out = self.left_out + self.written - self.read;
        *self = Self { left_out, cause, ..Self::default() };
    }
}

/// Bounds the backlogs of a whole Suite. The oldest goes first, so that readers which have stalled
/// cost nothing to those which keep up.
pub(crate) struct BacklogLimits {
    pub(crate) bytes: u64,
    backlogs: RefCell<VecDeque<Weak<RefCell<Backlog>>>>,
    most_finished: usize,
    /// The streams of finished cases that still wait for their readers.
    finished: RefCell<VecDeque<(Weak<RefCell<Backlog>>, AbortHandle)>>,
}

impl BacklogLimits {
    pub(crate) fn new(bytes: u64) -> Self {
        let (backlogs, finished) = Default::default();
        Self { bytes, backlogs, most_finished: MAX_FINISHED_STREAMS, finished }
    }

    pub(crate) fn limit_handles(&mut self, handles: usize) {
        self.most_finished = MAX_FINISHED_STREAMS.min(handles / HANDLES_PER_STREAM);
    }

    /// Lets `drain` outlive its case, until too many newer ones do.
    pub(crate) fn keep_draining(&self, backlog: &Rc<RefCell<Backlog>>, drain: AbortHandle) {
        let mut finished = self.finished.borrow_mut();
        finished.retain(|(backlog, _)| backlog.strong_count() > 0);
        finished.push_back((Rc::downgrade(backlog), drain));
        if finished.len() > self.most_finished
            && let Some((_, oldest)) = finished.pop_front()
        {
            log::warn!("closing a finished case's output early: too many streams are unread");
            oldest.abort();
        }
    }

    pub(crate) fn push(&self, backlog: &Rc<RefCell<Backlog>>, bytes: &[u8]) {
        let size =
            |each: &Weak<RefCell<Backlog>>| each.upgrade().map_or(0, |it| it.borrow().written);
        let mut backlogs = self.backlogs.borrow_mut();
        backlogs.retain(|each| size(each) > 0);
        if backlog.borrow().written == 0 {
            backlogs.push_back(Rc::downgrade(backlog));
        }
        backlog.borrow_mut().push(bytes);

        let mut total: u64 = backlogs.iter().map(size).sum();
        while (total > self.bytes || backlogs.len() > MAX_BACKLOGS)
            && let Some(oldest) = backlogs.pop_front().and_then(|oldest| oldest.upgrade())
        {
            total -= oldest.borrow().written;
            oldest.borrow_mut().discard("too much output was waiting for its readers".into());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn drain(backlog: &RefCell<Backlog>) -> Vec<u8> {
        std::iter::from_fn(|| backlog.borrow_mut().pop()).flatten().collect()
    }

    #[test]
    fn keeps_order_from_memory_to_file() {
        let limits = BacklogLimits::new(u64::MAX);
        let backlog = Rc::default();
        let sent: Vec<u8> = (0..=250).cycle().take(5 * PIECE_BYTES).collect();
        let mut received = Vec::new();
        for (turn, piece) in sent.chunks(30_000).enumerate() {
            limits.push(&backlog, piece);
            if turn % 4 == 0 {
                received.extend(backlog.borrow_mut().pop().unwrap());
            }
        }
        assert!([received, drain(&backlog)].concat() == sent);
    }

    #[test]
    fn the_oldest_backlog_gives_way_and_says_so() {
        let limits = BacklogLimits::new(10);
        let old = Rc::default();
        let new = Rc::default();
        limits.push(&old, b"1234567");
        limits.push(&new, b"abcd");
        limits.push(&old, b"89");
        let notice = "[thrift-cross] 7 bytes left out: too much output was waiting for its readers";
        assert_eq!(drain(&old), format!("\n{notice}\n89").as_bytes());
        assert_eq!(drain(&new), b"abcd");
    }

    #[test]
    fn the_number_of_backlogs_is_bounded() {
        let limits = BacklogLimits::new(u64::MAX);
        let backlogs: Vec<_> = (0..MAX_BACKLOGS + 2).map(|_| Rc::default()).collect();
        backlogs.iter().for_each(|backlog| limits.push(backlog, b"x"));
        assert_eq!(backlogs.iter().position(|backlog| drain(backlog) == b"x"), Some(2));
    }
}
