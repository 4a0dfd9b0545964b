//! Starts a process in a session of its own, with default signal handling.
//!
//! `std::process::Command` can only do that through `fork`, which costs several times as much, and
//! `posix_spawn` can set no limit. So this does what that does: the child shares the memory of a
//! thread that waits until it has called `execve`.

use crate::interrupts::{CHANGED_SIGNALS, action_of};
use rustix::process::{Pid, Resource, Rlimit, WaitOptions, getrlimit, setrlimit, waitpid};
use std::ffi::{CString, OsStr, OsString, c_char, c_int, c_void};
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr;
use std::sync::LazyLock;

const CHILD_STACK_BYTES: usize = 64 << 10;

/// Those that the runner handles or ignores, or may yet. Resetting all 64 would take a tenth of a start.
static SIGNALS_TO_RESET: LazyLock<Vec<c_int>> = LazyLock::new(|| {
    // The C library hides its own, which its `posix_spawn` leaves ignored.
    let is_hidden = |it: &c_int| (libc::SIGSYS + 1..libc::SIGRTMIN()).contains(it);
    let is_changed = |it: &c_int| {
        CHANGED_SIGNALS.contains(it) || is_hidden(it) || action_of(*it) != libc::SIG_DFL
    };
    (1..=libc::SIGRTMAX()).filter(is_changed).collect()
});

/// The runner's variables, converted once.
pub(crate) struct Environment(Vec<(OsString, CString)>);

impl Environment {
    pub fn inherited() -> Self {
        let entry = |(name, value): (OsString, OsString)| {
            variable(&name, &value).ok().map(|text| (name, text))
        };
        Self(std::env::vars_os().filter_map(entry).collect())
    }
}

fn variable(name: &OsStr, value: &OsStr) -> io::Result<CString> {
    Ok(CString::new([name.as_bytes(), b"=", value.as_bytes()].concat())?)
}

pub(crate) struct Spawn<'a> {
    pub program: &'a Path,
    /// From `argv[0]`.
    pub argv: Vec<&'a OsStr>,
    pub workdir: &'a Path,
    pub inherited: &'a Environment,
    pub added: Vec<(&'a OsStr, &'a OsStr)>,
    /// Its soft limit on file locks, if the hard one allows that.
    pub lock_limit: u64,
    pub stdio: [BorrowedFd<'a>; 3],
}

impl Spawn<'_> {
    pub fn start(&self) -> io::Result<Pid> {
        let text = |text: &OsStr| CString::new(text.as_bytes());
        let program = text(self.program.as_ref())?;
        let workdir = text(self.workdir.as_ref())?;
        let argv = self.argv.iter().map(|arg| text(arg)).collect::<Result<Vec<_>, _>>()?;
        let added = self.added.iter().map(|(name, value)| variable(name, value));
        let added = added.collect::<io::Result<Vec<_>>>()?;
        let kept = self.inherited.0.iter().filter_map(|(name, text)| {
            self.added.iter().all(|(replaced, _)| replaced != name).then_some(text)
        });
        let argv = pointers(argv.iter());
        let envp = pointers(kept.chain(&added));

        let limit = Rlimit { current: Some(self.lock_limit), ..getrlimit(Resource::Locks) };
        let signals = &*SIGNALS_TO_RESET;
        let mut failure = None;
        // It allocates nothing, takes no lock and cannot panic.
        let mut become_program = || {
            // SAFETY: these are system calls on the child's own state. The strings, and the
            // null-terminated arrays of them, outlive it.
            unsafe {
                signals.iter().copied().for_each(reset_signal);
                let _ = setrlimit(Resource::Locks, limit);
                let has_stdio =
                    (0..).zip(self.stdio).all(|(to, from)| libc::dup2(from.as_raw_fd(), to) >= 0);
                // `execve` would close the others only after it has let the runner go on.
                let _ = has_stdio.then(|| libc::syscall(libc::SYS_close_range, 3, u32::MAX, 0));
                let _ = has_stdio
                    && libc::setsid() >= 0
                    && libc::chdir(workdir.as_ptr()) == 0
                    && mask_signals(libc::sigemptyset).is_some()
                    && libc::execve(program.as_ptr(), argv.as_ptr(), envp.as_ptr()) == 0;
            }
            failure = Some(io::Error::last_os_error());
        };
        let pid = in_child(&mut become_program)?;
        failure.map_or(Ok(pid), |error| {
            let _ = waitpid(Some(pid), WaitOptions::empty());
            Err(error)
        })
    }
}

/// Returns when the child has called `execve`, or `work` has returned.
fn in_child(mut work: &mut dyn FnMut()) -> io::Result<Pid> {
    extern "C" fn enter(work: *mut c_void) -> c_int {
        // SAFETY: this is the pointer from below, whose thread waits meanwhile.
        unsafe { (*work.cast::<&mut dyn FnMut()>())() };
        127
    }
    let mut stack = MaybeUninit::<[u128; CHILD_STACK_BYTES / 16]>::uninit();
    let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
    // No handler of the runner's may run in the child, on the memory that they share.
    let before = mask_signals(libc::sigfillset).ok_or_else(io::Error::last_os_error)?;
    // SAFETY: the stack is aligned, is given by its top, and outlives the child's use of it.
    let pid = unsafe {
        libc::clone(enter, stack.as_mut_ptr().add(1).cast(), flags, (&raw mut work).cast())
    };
    let started = Pid::from_raw(pid.max(0)).ok_or_else(io::Error::last_os_error);
    // SAFETY: this only reads the set.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &before, ptr::null_mut()) };
    started
}

/// Past the C library, which refuses to change its own.
fn reset_signal(signal: c_int) {
    let default = [0u64; 8];
    let mask_bytes = (libc::SIGRTMAX() as usize + 1) / 8;
    // SAFETY: zeroes are the default action in the kernel's structure, which is smaller than this.
    unsafe { libc::syscall(libc::SYS_rt_sigaction, signal, &default, 0usize, mask_bytes) };
}

/// Blocks the signals that `fill` puts in a set, and no others. Gives the set from before.
fn mask_signals(
    fill: unsafe extern "C" fn(*mut libc::sigset_t) -> c_int,
) -> Option<libc::sigset_t> {
    let mut set = MaybeUninit::zeroed();
    let mut before = MaybeUninit::zeroed();
    // SAFETY: both sets are valid when zeroed, and only this thread's mask is changed.
    unsafe {
        fill(set.as_mut_ptr());
        (libc::pthread_sigmask(libc::SIG_SETMASK, set.as_ptr(), before.as_mut_ptr()) == 0)
            .then(|| before.assume_init())
    }
}

fn pointers<'a>(strings: impl Iterator<Item = &'a CString>) -> Vec<*const c_char> {
    strings.map(|string| string.as_ptr()).chain([ptr::null()]).collect()
}

/// Undoes what the runner may have inherited that would upset its children or their verdicts.
pub(crate) fn prepare_runner() {
    // SAFETY: the default action runs no code of ours. While SIGCHLD is ignored, the kernel
    // discards exit statuses.
    unsafe { libc::signal(libc::SIGCHLD, libc::SIG_DFL) };
    // Such as the pipes of make's job server.
    for descriptor in crate::procfs::own_descriptors().into_iter().filter(|&number| number > 2) {
        // SAFETY: this only sets a flag, and fails harmlessly on a descriptor that has been closed.
        unsafe { libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC) };
    }
}
