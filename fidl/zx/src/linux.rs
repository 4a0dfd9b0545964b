//! The door between handles and descriptors. Code that is also built for Fuchsia cannot use it.

use crate::{AsHandleRef, NullableHandle, Status};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::retry_on_intr;
use rustix::net::{SocketType, sockopt};
use std::os::fd::OwnedFd;
use std::sync::Arc;

/// What a descriptor can stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Channel,
    Socket,
}

/// Makes a handle of a descriptor.
pub fn adopt(descriptor: OwnedFd) -> NullableHandle {
    NullableHandle(Some(Arc::new(descriptor)))
}

/// The descriptor behind a handle. It closes when its last holder lets go.
pub fn descriptor(handle: &impl AsHandleRef) -> Result<Arc<OwnedFd>, Status> {
    handle.as_handle_ref().0.descriptor().cloned()
}

/// A second owner of the same handle.
pub fn share(handle: &impl AsHandleRef) -> NullableHandle {
    NullableHandle(descriptor(handle).ok())
}

/// What the handle stands for, if anything.
pub fn kind(handle: &NullableHandle) -> Option<Kind> {
    match sockopt::socket_type(handle.descriptor().ok()?).ok()? {
        SocketType::SEQPACKET => Some(Kind::Channel),
        SocketType::STREAM => Some(Kind::Socket),
        _ => None,
    }
}

/// Whether the other end is gone, even if messages from it are still unread.
pub fn is_peer_closed(handle: &impl AsHandleRef) -> bool {
    let Ok(descriptor) = handle.as_handle_ref().0.descriptor() else { return true };
    let mut watched = [PollFd::new(descriptor, PollFlags::empty())];
    retry_on_intr(|| poll(&mut watched, Some(&Timespec::default()))).is_ok()
        && watched[0].revents().contains(PollFlags::HUP)
}
