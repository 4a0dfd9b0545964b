use crate::Status;
use rustix::net::{AddressFamily, SocketFlags, SocketType, socketpair};
use std::os::fd::{AsRawFd, OwnedFd};
use std::sync::Arc;

/// An owned handle of any kind, or the invalid handle.
// Shared, since the reactor and a channel's outbox use the descriptor beside its owner.
#[derive(Debug)]
pub struct NullableHandle(pub(crate) Option<Arc<OwnedFd>>);

impl NullableHandle {
    pub const fn invalid() -> Self {
        Self(None)
    }

    pub fn is_invalid(&self) -> bool {
        self.0.is_none()
    }

    pub(crate) fn descriptor(&self) -> Result<&Arc<OwnedFd>, Status> {
        self.0.as_ref().ok_or(Status::BAD_HANDLE)
    }

    /// Zircon's constructors cannot fail, but Linux can run out of descriptors. Both handles are
    /// then invalid, so that their first use is an error and the process lives on.
    pub(crate) fn pair(kind: SocketType) -> (Self, Self) {
        match socketpair(AddressFamily::UNIX, kind, SocketFlags::CLOEXEC, None) {
            Ok((one, other)) => (crate::linux::adopt(one), crate::linux::adopt(other)),
            Err(_) => (Self::invalid(), Self::invalid()),
        }
    }
}

impl PartialEq for NullableHandle {
    fn eq(&self, other: &Self) -> bool {
        let number = |handle: &Self| handle.0.as_ref().map(AsRawFd::as_raw_fd);
        number(self) == number(other)
    }
}

/// A borrowed handle.
#[derive(Debug)]
pub struct HandleRef<'a>(pub(crate) &'a NullableHandle);

impl HandleRef<'_> {
    pub fn is_invalid(&self) -> bool {
        self.0.is_invalid()
    }
}

/// Anything that holds a handle.
pub trait AsHandleRef {
    fn as_handle_ref(&self) -> HandleRef<'_>;
}

impl AsHandleRef for NullableHandle {
    fn as_handle_ref(&self) -> HandleRef<'_> {
        HandleRef(self)
    }
}

/// States of a kernel object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Signals(u32);

impl Signals {
    pub const CHANNEL_PEER_CLOSED: Self = Self(1 << 2);
}
