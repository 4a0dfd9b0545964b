//! A test program as a Linux process.

use crate::family::{Family, MARKER, Marks, SWEEP_INTERVAL, Sweep};
use crate::output::Output;
use crate::reactor::{Watch, watch};
use crate::spawn::{Environment, Spawn};
use crate::{procfs, usage};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{FileType, fstat};
use rustix::process::{self, Pid, PidfdFlags, PidfdGetfdFlags, Signal, WaitId, WaitIdOptions};
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::rc::Rc;
use std::task::{Context, Poll, ready};
use thrift_cross_engine::{Command, Ending, Process, Stray, Stream, Usage};

/// How long a dropped program may take to die before it is left to a later sweep.
const DYING: Timespec = Timespec { tv_sec: 2, tv_nsec: 0 };

const FIRST_FILES: std::ops::Range<i32> = 3..10;

pub struct LinuxProcess {
    /// Readable once the process has ended.
    exit: Watch,
    outputs: [Option<Output>; 2],
    ending: Option<Ending>,
    killed: bool,
    member: Member,
}

/// A program's place in the family. Dropping it ends the program and its descendants.
struct Member {
    family: Rc<Family>,
    serial: u64,
    pid: Pid,
    cleared: bool,
}

impl Drop for Member {
    fn drop(&mut self) {
        if !self.cleared {
            let _ = process::kill_process_group(self.pid, Signal::KILL);
            if let Ok(exit) = process::pidfd_open(self.pid, PidfdFlags::empty()) {
                let ended = || poll(&mut [PollFd::new(&exit, PollFlags::IN)], Some(&DYING));
                let _ = rustix::io::retry_on_intr(ended);
            }
            let mut sweep = Sweep::new(self.serial, self.pid).at_once();
            while !sweep.step(&self.family) {
                std::thread::sleep(SWEEP_INTERVAL);
            }
        }
        self.family.remove(self.serial);
    }
}

impl LinuxProcess {
    pub(crate) fn start(
        family: Rc<Family>,
        command: &Command,
        inherited: &Environment,
        input: &File,
        merge_output: bool,
    ) -> io::Result<Self> {
        let (out, out_writer) = Output::open()?;
        let (err, err_writer) = (!merge_output).then(Output::open).transpose()?.unzip();
        let marker = family.next_marker();
        let mut added = BTreeMap::from([(OsStr::new("PWD"), command.workdir.as_os_str())]);
        added.extend(command.env.iter().map(|(name, value)| (OsStr::new(name), OsStr::new(value))));
        added.insert(MARKER.as_ref(), marker.as_ref());
        let args = command.args.iter().map(OsStr::new);
        let spawn = Spawn {
            program: &command.program,
            argv: [command.program.as_os_str()].into_iter().chain(args).collect(),
            workdir: &command.workdir,
            inherited,
            added: added.into_iter().collect(),
            stdio: [
                input.as_fd(),
                out_writer.as_fd(),
                err_writer.as_ref().unwrap_or(&out_writer).as_fd(),
            ],
        };
        let pid = spawn.start().map_err(|error| explain(error, command))?;
        let pipes = [out.inode, err.as_ref().unwrap_or(&out).inode];
        let member =
            Member { serial: family.add(Marks { pid, pipes }), family, pid, cleared: false };
        drop((out_writer, err_writer));
        let exit = watch(process::pidfd_open(pid, PidfdFlags::empty())?)?;
        Ok(Self { exit, outputs: [Some(out), err], ending: None, killed: false, member })
    }

    /// Whether the program, or a process that it started, has this socket open. One that keeps its
    /// descriptors private is taken at its word.
    pub(crate) fn holds_socket(&self, inode: u64) -> bool {
        let Member { family, serial, pid, .. } = &self.member;
        let holds =
            |pid| procfs::inodes(pid, "socket").is_none_or(|mut all| all.any(|it| it == inode));
        let in_tree = |roots| procfs::tree(roots).any(|it| !it.has_ended() && holds(it.pid));
        // Reading a folder in /proc is dear, and a server's socket is mostly among its first files.
        let has_at = |number| {
            let copy = process::pidfd_getfd(&self.exit, number, PidfdGetfdFlags::empty());
            copy.and_then(fstat).is_ok_and(|file| {
                file.st_ino == inode && FileType::from_raw_mode(file.st_mode).is_socket()
            })
        };
        FIRST_FILES.into_iter().any(has_at)
            || in_tree(vec![*pid])
            || in_tree(family.orphans_of(*serial))
    }
}

/// The system's own words mislead for the two commonest mistakes in a script.
fn explain(error: io::Error, command: &Command) -> io::Error {
    let program = command.program.display();
    let why = match error.raw_os_error() {
        Some(libc::ENOENT) if command.program.exists() && command.workdir.exists() => {
            "its interpreter or loader is missing (a #! line that ends in CRLF does that too)"
                .into()
        }
        Some(libc::ENOEXEC) => "it is neither a program for this machine nor a #! script".into(),
        _ => error.to_string(),
    };
    io::Error::new(error.kind(), format!("{program}: {why}"))
}

impl Process for LinuxProcess {
    fn poll_output(
        &mut self,
        cx: &mut Context<'_>,
        stream: Stream,
        into: &mut [u8],
    ) -> Poll<usize> {
        let output = self.outputs[stream as usize].as_mut();
        output.map_or(Poll::Ready(0), |output| output.poll_read(cx, into))
    }

    fn poll_ending(&mut self, cx: &mut Context<'_>) -> Poll<Ending> {
        loop {
            if let Some(ending) = self.ending {
                return Poll::Ready(ending);
            }
            // Should the reactor fail, the engine asks by `ending` when its time is up.
            let Ok(mut announcement) = ready!(self.exit.poll_read_ready(cx)) else {
                return Poll::Pending;
            };
            announcement.clear_ready();
            self.ending();
        }
    }

    fn ending(&mut self) -> Option<Ending> {
        if self.ending.is_none() {
            // Not reaped yet, so that its id stays ours to signal and its usage stays readable.
            let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
            let status = process::waitid(WaitId::Pid(self.member.pid), options).ok()??;
            self.ending = match status.terminating_signal() {
                Some(libc::SIGKILL) if !self.killed && self.member.family.claim_oom_kill() => {
                    Some(Ending::OutOfMemory)
                }
                Some(signal) => Some(Ending::Signalled(signal)),
                None => status.exit_status().map(Ending::Exited),
            };
        }
        self.ending
    }

    fn signal(&mut self, signal: i32) {
        self.killed |= signal == libc::SIGKILL;
        // SAFETY: this passes two integers. The group is the program's own until it is reaped.
        unsafe { libc::killpg(self.member.pid.as_raw_pid(), signal) };
    }

    fn kill(&mut self) {
        self.signal(libc::SIGKILL);
    }

    fn usage(&self) -> Usage {
        usage::of_tree(self.member.pid)
    }

    async fn clear(&mut self) -> Vec<Stray> {
        let mut sweep = Sweep::new(self.member.serial, self.member.pid);
        while !sweep.step(&self.member.family) {
            tokio::time::sleep(SWEEP_INTERVAL).await;
        }
        self.member.cleared = self.ending.is_some();
        self.outputs.iter_mut().flatten().for_each(Output::drain);
        sweep.strays
    }
}
