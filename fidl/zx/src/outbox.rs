//! A Zircon channel takes a write at once; a Linux socket holds only a few messages. The rest wait
//! here, and a thread that lives as long as they do sends them on, even if the writer has closed.

use crate::Status;
use crate::channel::CONTROL_BYTES;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, retry_on_intr};
use rustix::net::{
    SendAncillaryBuffer, SendAncillaryMessage, SendFlags, Shutdown, sendmsg, shutdown,
};
use std::collections::VecDeque;
use std::io::IoSlice;
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;

/// Zircon ends a process that leaves more messages than this unread. Here the channel is closed.
const MAX_WAITING: usize = 3500;

/// No event says that descriptors may be put in flight again, so that is tried at this interval.
const RETRY: Timespec = Timespec { tv_sec: 0, tv_nsec: 2_000_000 };

#[derive(Debug)]
struct Message {
    bytes: Vec<u8>,
    handles: Vec<Arc<OwnedFd>>,
}

/// The sending thread runs exactly while the queue is not empty.
#[derive(Clone, Debug, Default)]
pub(crate) struct Outbox(Arc<Mutex<VecDeque<Message>>>);

impl Outbox {
    pub(crate) fn send(
        &self,
        channel: &Arc<OwnedFd>,
        bytes: &[u8],
        handles: Vec<Arc<OwnedFd>>,
    ) -> Result<(), Status> {
        let mut waiting = self.lock();
        if waiting.is_empty() {
            match send_now(channel, bytes, &handles) {
                Err(Errno::AGAIN | Errno::TOOMANYREFS) => {}
                result => return result.map_err(Status::from_errno),
            }
            let outbox = self.clone();
            let channel = channel.clone();
            thread::Builder::new()
                .name("channel-outbox".to_owned())
                .spawn(move || outbox.flush(&channel))
                .map_err(|_| Status::NO_RESOURCES)?;
        } else if waiting.len() >= MAX_WAITING {
            close(channel);
            return Err(Status::NO_RESOURCES);
        }
        waiting.push_back(Message { bytes: bytes.to_vec(), handles });
        Ok(())
    }

    fn flush(&self, channel: &OwnedFd) {
        loop {
            let mut waiting = self.lock();
            let obstacle = loop {
                let Some(next) = waiting.front() else { return };
                match send_now(channel, &next.bytes, &next.handles) {
                    Ok(()) => drop(waiting.pop_front()),
                    Err(errno) => break errno,
                }
            };
            let (event, limit) = match obstacle {
                Errno::AGAIN => (PollFlags::OUT, None),
                Errno::TOOMANYREFS => (PollFlags::empty(), Some(&RETRY)),
                _ => {
                    // The reader must see an end, never a gap.
                    close(channel);
                    return waiting.clear();
                }
            };
            drop(waiting);
            // However the wait ends, the next send says what the state is.
            let _ = poll(&mut [PollFd::new(channel, event)], limit);
        }
    }

    fn lock(&self) -> MutexGuard<'_, VecDeque<Message>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn send_now(channel: &OwnedFd, bytes: &[u8], handles: &[Arc<OwnedFd>]) -> Result<(), Errno> {
    let descriptors: Vec<_> = handles.iter().map(AsFd::as_fd).collect();
    let mut space = [MaybeUninit::uninit(); CONTROL_BYTES];
    let mut control = SendAncillaryBuffer::new(&mut space);
    if !handles.is_empty() && !control.push(SendAncillaryMessage::ScmRights(&descriptors)) {
        return Err(Errno::MSGSIZE);
    }
    let flags = SendFlags::DONTWAIT | SendFlags::NOSIGNAL;
    retry_on_intr(|| sendmsg(channel, &[IoSlice::new(bytes)], &mut control, flags)).map(drop)
}

fn close(channel: &OwnedFd) {
    // This fails only if the channel is closed already.
    let _ = shutdown(channel, Shutdown::Both);
}
