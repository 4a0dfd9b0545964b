//! Zircon's channels and sockets on Linux, under the names and signatures of Fuchsia's `zx` crate.
//!
//! A channel is an `AF_UNIX` `SOCK_SEQPACKET` socket, a socket is a `SOCK_STREAM` one, and handles
//! travel by `SCM_RIGHTS`. Every descriptor is close-on-exec. No call blocks, yet no descriptor is
//! put in non-blocking mode, because that mode would follow it into the process that receives it.
//!
//! Only the [`linux`] module has no counterpart on Fuchsia.

mod channel;
mod handle;
pub mod linux;
mod outbox;
mod socket;
mod status;

pub use channel::Channel;
pub use handle::{AsHandleRef, HandleRef, NullableHandle, Signals};
pub use socket::Socket;
pub use status::Status;

/// Zircon's limits.
pub mod sys {
    pub const ZX_CHANNEL_MAX_MSG_BYTES: u32 = 65536;
    pub const ZX_CHANNEL_MAX_MSG_HANDLES: u32 = 64;
}
