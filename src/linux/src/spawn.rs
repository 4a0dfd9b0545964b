//! Starts a process in a session of its own, with default signal handling.
//!
//! `std::process::Command` can only do that through `fork`, which costs several times as much as
//! `posix_spawn`.

use rustix::process::Pid;
use std::ffi::{CString, OsStr, OsString, c_char, c_int, c_short};
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr;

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
    pub stdio: [BorrowedFd<'a>; 3],
}

impl Spawn<'_> {
    pub fn start(&self) -> io::Result<Pid> {
        let text = |text: &OsStr| CString::new(text.as_bytes());
        let (program, workdir) = (text(self.program.as_ref())?, text(self.workdir.as_ref())?);
        let argv = self.argv.iter().map(|arg| text(arg)).collect::<Result<Vec<_>, _>>()?;
        let added = self.added.iter().map(|(name, value)| variable(name, value));
        let added = added.collect::<io::Result<Vec<_>>>()?;
        let kept = self.inherited.0.iter().filter_map(|(name, text)| {
            self.added.iter().all(|(replaced, _)| replaced != name).then_some(text)
        });
        let (argv, envp) = (pointers(argv.iter()), pointers(kept.chain(&added)));

        let mut actions = MaybeUninit::uninit();
        let mut attributes = MaybeUninit::uninit();
        let (actions, attributes) = (actions.as_mut_ptr(), attributes.as_mut_ptr());
        let (mut all, mut none) = (MaybeUninit::uninit(), MaybeUninit::uninit());
        let flags = libc::POSIX_SPAWN_SETSIGDEF | libc::POSIX_SPAWN_SETSIGMASK;
        let flags = flags as c_short | libc::POSIX_SPAWN_SETSID as c_short;
        let mut pid = 0;
        // SAFETY: each structure is initialised by its own function before it is used, is not moved
        // and is destroyed once; those functions only clear memory and cannot fail. The strings and
        // the null-terminated arrays of them outlive the block.
        unsafe {
            libc::posix_spawn_file_actions_init(actions);
            libc::posix_spawnattr_init(attributes);
            libc::sigfillset(all.as_mut_ptr());
            libc::sigemptyset(none.as_mut_ptr());
            let mut spawn = || {
                for (target, source) in (0..).zip(self.stdio) {
                    check(libc::posix_spawn_file_actions_adddup2(
                        actions,
                        source.as_raw_fd(),
                        target,
                    ))?;
                }
                check(libc::posix_spawn_file_actions_addchdir_np(actions, workdir.as_ptr()))?;
                check(libc::posix_spawnattr_setsigdefault(attributes, all.as_ptr()))?;
                check(libc::posix_spawnattr_setsigmask(attributes, none.as_ptr()))?;
                check(libc::posix_spawnattr_setflags(attributes, flags))?;
                let (program, argv, envp) = (program.as_ptr(), argv.as_ptr(), envp.as_ptr());
                check(libc::posix_spawn(&mut pid, program, actions, attributes, argv, envp))
            };
            let spawned = spawn();
            libc::posix_spawn_file_actions_destroy(actions);
            libc::posix_spawnattr_destroy(attributes);
            spawned?;
        }
        Pid::from_raw(pid).ok_or_else(|| io::Error::other("the system gave no process id"))
    }
}

fn pointers<'a>(strings: impl Iterator<Item = &'a CString>) -> Vec<*mut c_char> {
    strings.map(|string| string.as_ptr().cast_mut()).chain([ptr::null_mut()]).collect()
}

fn check(error: c_int) -> io::Result<()> {
    if error == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(error)) }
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
