//! Waiting to be told to stop.

/// SIGHUP, SIGINT and SIGTERM, kept from their default action.
#[cfg(not(target_os = "fuchsia"))]
pub struct Signals(libc::sigset_t);

#[cfg(not(target_os = "fuchsia"))]
impl Signals {
    /// Call this before any thread starts, since threads inherit the mask.
    pub fn hold() -> Self {
        // SAFETY: a `sigset_t` is plain integers, so zeroes are valid, and each pointer is to it.
        unsafe {
            let mut set = std::mem::zeroed();
            libc::sigemptyset(&mut set);
            for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGTERM] {
                libc::sigaddset(&mut set, signal);
            }
            libc::pthread_sigmask(libc::SIG_BLOCK, &set, std::ptr::null_mut());
            Self(set)
        }
    }

    pub fn wait(&self) {
        let mut received = 0;
        // SAFETY: both pointers are to live, initialised values.
        while unsafe { libc::sigwait(&self.0, &mut received) } == libc::EINTR {}
    }
}

/// Fuchsia has no signals: a server runs until its job is killed.
#[cfg(target_os = "fuchsia")]
pub struct Signals;

#[cfg(target_os = "fuchsia")]
impl Signals {
    pub fn hold() -> Self {
        Self
    }

    pub fn wait(&self) {
        loop {
            std::thread::park();
        }
    }
}
