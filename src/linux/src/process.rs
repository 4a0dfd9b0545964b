//! A test program as a Linux process.

use crate::descendants::{CLEANUP_INTERVAL, Cleanup, Descendants, SETTLE};
use crate::listeners::Listeners;
use crate::output::Output;
use crate::reactor::{Watch, watch};
use crate::starter::Starter;
use crate::{procfs, usage};
use futures::FutureExt;
use futures::future::{LocalBoxFuture, ready};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{FileType, fstat};
use rustix::process::{self, Pid, PidfdFlags, PidfdGetfdFlags, Signal, WaitId, WaitIdOptions};
use std::cell::Cell;
use std::io;
use std::rc::Rc;
use std::task::{Context, Poll, ready};
use std::time::{Duration, Instant};
use thrift_cross_engine::{Answer, Command, Ending, Listener, Process, Stray, Stream, Usage};
use thrift_cross_matrix::{Address, SocketKind};

/// How long a dropped program may take to die before it is left to a later clean-up.
const DYING: Timespec = Timespec { tv_sec: 2, tv_nsec: 0 };

const FIRST_FILES: std::ops::Range<i32> = 3..10;

/// A program that was written a moment ago cannot be executed until its writer has closed it.
const LONGEST_WRITING: Duration = Duration::from_secs(2);

/// What the programs of one runner share.
pub(crate) struct Surroundings {
    pub descendants: Descendants,
    pub starter: Starter,
    pub listeners: Listeners,
}

pub(crate) struct LinuxProcess {
    /// Readable once the process has ended.
    exit: Watch,
    outputs: [Option<Output>; 2],
    ending: Option<Ending>,
    killed: bool,
    /// How often its listeners have been asked for.
    queries: Cell<u32>,
    tree: TreeGuard,
}

/// A program's entry among the descendants, from before it starts until it is reaped.
struct Entry {
    around: Rc<Surroundings>,
    mark: u64,
}

impl Drop for Entry {
    fn drop(&mut self) {
        self.around.descendants.remove(self.mark);
    }
}

/// Ends a program and its descendants when it is dropped.
struct TreeGuard {
    entry: Entry,
    pid: Pid,
    cleared: bool,
}

impl Drop for TreeGuard {
    fn drop(&mut self) {
        if !self.cleared {
            let _ = process::kill_process_group(self.pid, Signal::KILL);
            if let Ok(exit) = process::pidfd_open(self.pid, PidfdFlags::empty()) {
                let ended = || poll(&mut [PollFd::new(&exit, PollFlags::IN)], Some(&DYING));
                let _ = rustix::io::retry_on_intr(ended);
            }
            let mut cleanup = Cleanup::new(self.pid, self.entry.mark, Duration::ZERO);
            while !cleanup.step(&self.entry.around.descendants) {
                std::thread::sleep(CLEANUP_INTERVAL);
            }
        }
    }
}

impl LinuxProcess {
    pub async fn start(
        around: &Rc<Surroundings>,
        command: &Command,
        merge_output: bool,
    ) -> io::Result<Self> {
        let began = Instant::now();
        loop {
            match Self::start_now(around, command, merge_output).await {
                Err(error)
                    if error.kind() == io::ErrorKind::ExecutableFileBusy
                        && began.elapsed() < LONGEST_WRITING =>
                {
                    tokio::time::sleep(Duration::from_millis(10)).await;
                }
                started => return started,
            }
        }
    }

    async fn start_now(
        around: &Rc<Surroundings>,
        command: &Command,
        merge_output: bool,
    ) -> io::Result<Self> {
        let (out, out_writer) = Output::open()?;
        let (err, err_writer) = (!merge_output).then(Output::open).transpose()?.unzip();
        let entry = Entry { around: around.clone(), mark: around.descendants.announce() };
        let started = around.starter.start(command, entry.mark, out_writer, err_writer).await;
        let pid = started.map_err(|error| explain(error, command))?;
        around.descendants.add(entry.mark, pid);
        let tree = TreeGuard { entry, pid, cleared: false };
        let exit = watch(process::pidfd_open(pid, PidfdFlags::empty())?)?;
        let outputs = [Some(out), err];
        let queries = Cell::new(0);
        Ok(Self { exit, outputs, ending: None, killed: false, queries, tree })
    }

    /// Whether the program, or a process that it started, has this socket open.
    fn holds_socket(&self, inode: u64) -> bool {
        let TreeGuard { entry: Entry { around, mark }, pid, .. } = &self.tree;
        let in_tree = |roots| {
            procfs::tree(roots).any(|it| !it.has_ended() && procfs::may_hold_socket(it.pid, inode))
        };
        // Reading a folder in /proc is dear, and a server's socket is mostly among its first files.
        let has_at = |number| {
            let copy = process::pidfd_getfd(&self.exit, number, PidfdGetfdFlags::empty());
            copy.and_then(fstat).is_ok_and(|file| {
                file.st_ino == inode && FileType::from_raw_mode(file.st_mode).is_socket()
            })
        };
        FIRST_FILES.into_iter().any(has_at)
            || in_tree(vec![*pid])
            || in_tree(around.descendants.orphans_of(*mark))
    }

    fn read_ending(&mut self) -> Option<Ending> {
        if self.ending.is_none() {
            // Not reaped yet, so that its id stays ours to signal and its usage stays readable.
            let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
            let status = process::waitid(WaitId::Pid(self.tree.pid), options).ok()??;
            let descendants = &self.tree.entry.around.descendants;
            self.ending = match status.terminating_signal() {
                Some(libc::SIGKILL) if !self.killed && descendants.claim_oom_kill() => {
                    Some(Ending::OutOfMemory)
                }
                Some(signal) => Some(Ending::Signalled(signal)),
                None => status.exit_status().map(Ending::Exited),
            };
        }
        self.ending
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
            self.read_ending();
        }
    }

    fn ending(&mut self) -> LocalBoxFuture<'_, Option<Ending>> {
        ready(self.read_ending()).boxed_local()
    }

    fn listeners<'a>(&'a self, at: &'a Address, kind: SocketKind) -> Answer<'a, Vec<Listener>> {
        self.queries.update(|queries| queries + 1);
        let is_ours = |inode| self.holds_socket(inode);
        ready(self.tree.entry.around.listeners.at(at, kind, self.queries.get(), is_ours))
            .boxed_local()
    }

    fn signal(&mut self, signal: i32) {
        self.killed |= signal == libc::SIGKILL;
        // SAFETY: this passes two integers. The group is the program's own until it is reaped.
        unsafe { libc::killpg(self.tree.pid.as_raw_pid(), signal) };
    }

    fn kill(&mut self) {
        self.signal(libc::SIGKILL);
    }

    fn usage(&self) -> LocalBoxFuture<'_, Usage> {
        ready(usage::of_tree(self.tree.pid)).boxed_local()
    }

    fn clear(&mut self) -> LocalBoxFuture<'_, Vec<Stray>> {
        Box::pin(async {
            let mut cleanup = Cleanup::new(self.tree.pid, self.tree.entry.mark, SETTLE);
            while !cleanup.step(&self.tree.entry.around.descendants) {
                tokio::time::sleep(CLEANUP_INTERVAL).await;
            }
            self.tree.cleared = self.ending.is_some();
            self.outputs.iter_mut().flatten().for_each(Output::drain);
            cleanup.strays
        })
    }
}
