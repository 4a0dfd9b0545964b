use std::io;
use std::os::fd::OwnedFd;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, ready};
use tokio::io::unix::{AsyncFd, AsyncFdReadyGuard};
use zx::{AsHandleRef, Status};

pub(crate) type Source = AsyncFd<Arc<OwnedFd>>;
type Report<'a> = Poll<io::Result<AsyncFdReadyGuard<'a, Arc<OwnedFd>>>>;

/// A handle and its place in the reactor. Most handles are used once and never waited for, so a
/// handle enters the reactor only on its first wait.
#[derive(Debug)]
pub(crate) struct Watched<H> {
    source: OnceLock<Result<Source, Status>>,
    pub(crate) handle: H,
}

impl<H: AsHandleRef> Watched<H> {
    pub(crate) fn new(handle: H) -> Self {
        Self { source: OnceLock::new(), handle }
    }

    pub(crate) fn source(&self) -> Result<&Source, Status> {
        let register = || {
            let descriptor = zx::linux::descriptor(&self.handle)?;
            // SAFETY: the source shares ownership of the descriptor, which so stays open and the
            // same. The `zx` calls never block, whatever its mode.
            unsafe { Source::register(descriptor) }.map_err(|_| Status::NO_RESOURCES)
        };
        self.source.get_or_init(register).as_ref().map_err(|status| *status)
    }

    /// Tries `operation` again whenever `readiness` is reported, until it need not wait.
    pub(crate) fn poll<T>(
        &self,
        cx: &mut Context<'_>,
        readiness: for<'a> fn(&'a Source, &mut Context<'_>) -> Report<'a>,
        mut operation: impl FnMut(&H) -> Result<T, Status>,
    ) -> Poll<Result<T, Status>> {
        loop {
            match operation(&self.handle) {
                Err(Status::SHOULD_WAIT) => {
                    ready!(readiness(self.source()?, cx)).map_err(|_| Status::IO)?.clear_ready();
                }
                result => return Poll::Ready(result),
            }
        }
    }
}
