//! Waits for descriptors, on the Tokio runtime that the caller runs the engine in.

use std::io;
use std::os::fd::OwnedFd;
use std::sync::Arc;
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

/// A descriptor whose becoming readable is reported for as long as this exists.
pub type Watch = AsyncFd<Arc<OwnedFd>>;

pub fn watch(descriptor: impl Into<Arc<OwnedFd>>) -> io::Result<Watch> {
    // SAFETY: the watch shares ownership of the descriptor, which so stays open and the same.
    Ok(unsafe { AsyncFd::register_with_interest(descriptor.into(), Interest::READABLE) }?)
}
