use crate::outbox::Outbox;
use crate::{AsHandleRef, HandleRef, NullableHandle, Status, linux, sys};
use rustix::io::Errno;
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, ReturnFlags, SocketType, recvmsg,
};
use std::cell::RefCell;
use std::io::IoSliceMut;
use std::mem::{self, MaybeUninit};

const MAX_BYTES: usize = sys::ZX_CHANNEL_MAX_MSG_BYTES as usize;
const MAX_HANDLES: usize = sys::ZX_CHANNEL_MAX_MSG_HANDLES as usize;
pub(crate) const CONTROL_BYTES: usize = rustix::cmsg_space!(ScmRights(MAX_HANDLES));

thread_local! {
    /// Linux truncates a message that does not fit, so every read needs a buffer for the largest.
    static SCRATCH: RefCell<Vec<u8>> = RefCell::new(vec![0; MAX_BYTES]);
}

/// One end of a queue of messages, each made of bytes and handles.
#[derive(Debug)]
pub struct Channel {
    handle: NullableHandle,
    outbox: Outbox,
}

impl Channel {
    pub fn create() -> (Self, Self) {
        let (one, other) = NullableHandle::pair(SocketType::SEQPACKET);
        (one.into(), other.into())
    }

    /// Queues a message without blocking. The handles are consumed even if it fails.
    pub fn write(&self, bytes: &[u8], handles: &mut [NullableHandle]) -> Result<(), Status> {
        let handles: Vec<_> =
            handles.iter_mut().map(|each| mem::replace(each, NullableHandle::invalid())).collect();
        if bytes.len() > MAX_BYTES || handles.len() > MAX_HANDLES {
            return Err(Status::OUT_OF_RANGE);
        }
        let descriptors = handles.iter().map(linux::descriptor).collect::<Result<_, _>>()?;
        self.outbox.send(self.handle.descriptor()?, bytes, descriptors)
    }

    /// Replaces `bytes` and `handles` with the next message. Gives `SHOULD_WAIT` if there is none
    /// yet, and `PEER_CLOSED` after the last. Linux cannot tell an empty message from the end.
    pub fn read_split(
        &self,
        bytes: &mut Vec<u8>,
        handles: &mut Vec<NullableHandle>,
    ) -> Result<(), Status> {
        bytes.clear();
        handles.clear();
        SCRATCH.with_borrow_mut(|scratch| {
            let (length, received) = match self.receive(scratch) {
                // Linux looks at the queue and then at the peer, and so misses a message that
                // arrives together with the close between the two.
                Err(Status::PEER_CLOSED) if linux::is_peer_closed(self) => self.receive(scratch),
                first => first,
            }?;
            bytes.extend_from_slice(&scratch[..length]);
            *handles = received;
            Ok(())
        })
    }

    fn receive(&self, buffer: &mut [u8]) -> Result<(usize, Vec<NullableHandle>), Status> {
        let descriptor = self.handle.descriptor()?;
        let mut space = [MaybeUninit::uninit(); CONTROL_BYTES];
        let mut control = RecvAncillaryBuffer::new(&mut space);
        let flags = RecvFlags::DONTWAIT | RecvFlags::CMSG_CLOEXEC;
        let message = loop {
            match recvmsg(descriptor, &mut [IoSliceMut::new(buffer)], &mut control, flags) {
                // A peer that closed with unread messages is reported once, ahead of its own.
                Err(Errno::INTR | Errno::CONNRESET) => {}
                result => break result.map_err(Status::from_errno)?,
            }
        };
        let mut handles = Vec::new();
        for item in control.drain() {
            if let RecvAncillaryMessage::ScmRights(descriptors) = item {
                handles.extend(descriptors.map(linux::adopt));
            }
        }
        if message.flags.contains(ReturnFlags::TRUNC) || handles.len() > MAX_HANDLES {
            Err(Status::OUT_OF_RANGE)
        } else if message.flags.contains(ReturnFlags::CTRUNC) {
            let had_room = handles.len() < MAX_HANDLES;
            Err(if had_room { Status::NO_RESOURCES } else { Status::OUT_OF_RANGE })
        } else if message.bytes == 0 && handles.is_empty() {
            Err(Status::PEER_CLOSED)
        } else {
            Ok((message.bytes, handles))
        }
    }
}

impl AsHandleRef for Channel {
    fn as_handle_ref(&self) -> HandleRef<'_> {
        self.handle.as_handle_ref()
    }
}

impl From<NullableHandle> for Channel {
    fn from(handle: NullableHandle) -> Self {
        Self { handle, outbox: Outbox::default() }
    }
}

impl From<Channel> for NullableHandle {
    fn from(channel: Channel) -> Self {
        channel.handle
    }
}
