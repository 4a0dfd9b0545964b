//! What the runner needs of the system, so that a sandbox which refuses it is named.

use crate::{load, procfs};
use rustix::process::{PidfdFlags, getpid, pidfd_open};
use std::{fs, io, thread};

#[derive(Debug, thiserror::Error)]
#[error("cannot {step}: {cause}")]
pub struct SetUpError {
    step: &'static str,
    cause: io::Error,
}

pub(crate) fn step<T>(step: &'static str, result: io::Result<T>) -> Result<T, SetUpError> {
    result.map_err(|cause| SetUpError { step, cause })
}

/// Refuses a system on which no case could run. To be called before anything is opened.
pub fn check_system() -> Result<(), SetUpError> {
    step("run a case", load::check_descriptor_limit())?;
    step("read /proc, which must be mounted", procfs::check())?;
    let pidfd = pidfd_open(getpid(), PidfdFlags::empty()).map(drop).map_err(Into::into);
    step("use pidfd_open, which needs Linux 5.3 or later and a sandbox that allows it", pidfd)?;
    // The final dot makes the C library ask whether the path is a folder.
    let resolved = fs::canonicalize("/proc/.").map(drop);
    step("resolve a path", resolved.map_err(naming_system_call("faccessat2")))?;
    check_threads()
}

pub(crate) fn check_threads() -> Result<(), SetUpError> {
    let started = thread::Builder::new().spawn(|| ()).map(|thread| drop(thread.join()));
    step("start a thread", started.map_err(naming_system_call("clone3")))
}

/// The C library falls back to an older call only after ENOSYS. An old container runtime answers a
/// call that it does not know with EPERM.
fn naming_system_call(call: &str) -> impl Fn(io::Error) -> io::Error {
    move |cause| match cause.raw_os_error() {
        Some(libc::EPERM) => io::Error::other(format!(
            "{cause}; the sandbox must allow {call} or answer it with ENOSYS, as newer container \
             runtimes do"
        )),
        _ => cause,
    }
}
