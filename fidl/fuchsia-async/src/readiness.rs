use async_io::Async;
use std::io;
use std::os::fd::OwnedFd;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, ready};
use zx::{AsHandleRef, Status};

pub(crate) type Source = Async<Arc<OwnedFd>>;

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
            // The `zx` calls never block, whatever the descriptor's mode.
            Async::new_nonblocking(zx::linux::descriptor(&self.handle)?)
                .map_err(|_| Status::NO_RESOURCES)
        };
        self.source.get_or_init(register).as_ref().map_err(|status| *status)
    }

    /// Tries `operation` again whenever `readiness` is reported, until it need not wait.
    pub(crate) fn poll<T>(
        &self,
        cx: &mut Context<'_>,
        readiness: fn(&Source, &mut Context<'_>) -> Poll<io::Result<()>>,
        mut operation: impl FnMut(&H) -> Result<T, Status>,
    ) -> Poll<Result<T, Status>> {
        loop {
            match operation(&self.handle) {
                Err(Status::SHOULD_WAIT) => {
                    ready!(readiness(self.source()?, cx)).map_err(|_| Status::IO)?;
                }
                result => return Poll::Ready(result),
            }
        }
    }
}
