use crate::{AsHandleRef, HandleRef, NullableHandle, Status};
use rustix::io::retry_on_intr;
use rustix::net::{RecvFlags, SendFlags, SocketType, recv, send};

/// One end of a bounded byte stream.
#[derive(Debug, PartialEq)]
pub struct Socket(NullableHandle);

impl Socket {
    pub fn create_stream() -> (Self, Self) {
        let (one, other) = NullableHandle::pair(SocketType::STREAM);
        (Self(one), Self(other))
    }

    /// Writes as much as fits; `SHOULD_WAIT` if nothing does.
    pub fn write(&self, bytes: &[u8]) -> Result<usize, Status> {
        let descriptor = self.0.descriptor()?;
        retry_on_intr(|| send(descriptor, bytes, SendFlags::DONTWAIT | SendFlags::NOSIGNAL))
            .map_err(Status::from_errno)
    }

    /// Reads what is there; `SHOULD_WAIT` if nothing is, and `PEER_CLOSED` after the last byte.
    pub fn read(&self, bytes: &mut [u8]) -> Result<usize, Status> {
        let descriptor = self.0.descriptor()?;
        let (count, _) = retry_on_intr(|| recv(descriptor, &mut *bytes, RecvFlags::DONTWAIT))
            .map_err(Status::from_errno)?;
        if count == 0 && !bytes.is_empty() { Err(Status::PEER_CLOSED) } else { Ok(count) }
    }
}

impl AsHandleRef for Socket {
    fn as_handle_ref(&self) -> HandleRef<'_> {
        self.0.as_handle_ref()
    }
}

impl From<NullableHandle> for Socket {
    fn from(handle: NullableHandle) -> Self {
        Self(handle)
    }
}

impl From<Socket> for NullableHandle {
    fn from(socket: Socket) -> Self {
        socket.0
    }
}
