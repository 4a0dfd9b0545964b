//! A second process that cleans up if the runner is killed.
//!
//! Its standard input is a pipe that only the runner holds open, and its standard output a table in
//! memory of the running programs. It sleeps until that pipe ends, and reads the table only then.

use crate::family::{self, MARKER, Marks, SWEEP_INTERVAL};
use crate::ports;
use crate::procfs::{self, Stat};
use crate::spawn::{Environment, Spawn};
use rustix::fs::{MemfdFlags, memfd_create};
use rustix::pipe::{PipeFlags, pipe_with};
use rustix::process::{self, Pid, Resource, Rlimit, Signal, WaitOptions};
use std::cell::RefCell;
use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::{Duration, Instant};

/// The first argument of the guardian's command line. The second is the runner's token.
pub const GUARDIAN_COMMAND: &str = "--guardian";

/// A process id and two pipe inodes. A free row has id 0.
type Row = [[u8; 8]; 3];
const ROW_BYTES: usize = size_of::<Row>();

const GIVE_UP: Duration = Duration::from_secs(30);

pub(crate) struct Guardian {
    pid: Pid,
    table: File,
    rows: RefCell<Vec<Option<Pid>>>,
    _lifeline: OwnedFd,
}

impl Guardian {
    pub fn start(token: &str, inherited: &Environment) -> io::Result<Self> {
        let (watched, lifeline) = pipe_with(PipeFlags::CLOEXEC)?;
        let table = File::from(memfd_create("programs", MemfdFlags::CLOEXEC)?);
        let silence = File::create("/dev/null")?;
        let guardian = Spawn {
            program: Path::new("/proc/self/exe"),
            // Not the runner's name, so that killing the runner by name spares it.
            argv: vec!["guardian".as_ref(), GUARDIAN_COMMAND.as_ref(), token.as_ref()],
            workdir: Path::new("/"),
            inherited,
            added: Vec::new(),
            stdio: [watched.as_fd(), table.as_fd(), silence.as_fd()],
        };
        let pid = guardian.start()?;
        brand_descendants(token);
        Ok(Self { pid, table, rows: RefCell::default(), _lifeline: lifeline })
    }

    pub fn record(&self, marks: Marks) {
        let mut rows = self.rows.borrow_mut();
        let index = rows.iter().position(Option::is_none).unwrap_or_else(|| {
            rows.push(None);
            rows.len() - 1
        });
        rows[index] = Some(marks.pid);
        self.write(index, [marks.pid.as_raw_pid() as u64, marks.pipes[0], marks.pipes[1]]);
    }

    pub fn forget(&self, pid: Pid) {
        let mut rows = self.rows.borrow_mut();
        if let Some(index) = rows.iter().position(|&row| row == Some(pid)) {
            rows[index] = None;
            self.write(index, [0; 3]);
        }
    }

    fn write(&self, index: usize, row: [u64; 3]) {
        let row: Row = row.map(u64::to_ne_bytes);
        // Should this fail, the guardian still finds the program by its environment.
        let _ = self.table.write_all_at(row.as_flattened(), (index * ROW_BYTES) as u64);
    }
}

/// By now every program has been ended, so the guardian has nothing to do.
impl Drop for Guardian {
    fn drop(&mut self) {
        let _ = process::kill_process(self.pid, Signal::KILL);
        let _ = process::waitpid(Some(self.pid), WaitOptions::empty());
    }
}

/// The limit on file locks, which Linux does not enforce, passes to every descendant, even one that
/// sheds its session, environment and pipes.
fn brand_descendants(token: &str) {
    let limit = Rlimit { current: brand(token), ..process::getrlimit(Resource::Locks) };
    // Under a low hard limit this fails, and the other marks remain.
    let _ = process::setrlimit(Resource::Locks, limit);
}

fn brand(token: &str) -> Option<u64> {
    u64::from_str_radix(token, 16).ok()
}

/// The guardian's whole life.
pub fn guard(token: &str) -> io::Result<()> {
    if token.is_empty() {
        return Err(io::Error::other("only the runner starts its guardian"));
    }
    io::copy(&mut io::stdin(), &mut io::sink())?;
    let mut table = Vec::new();
    File::from(io::stdout().as_fd().try_clone_to_owned()?).read_to_end(&mut table)?;
    let programs = table.as_chunks().0.as_chunks().0.iter().filter_map(|row: &Row| {
        let [pid, out, err] = row.map(u64::from_ne_bytes);
        Some(((), Marks { pid: Pid::from_raw(pid.try_into().ok()?)?, pipes: [out, err] }))
    });

    let prefix = format!("{token}-");
    let own_start = Stat::of(process::getpid()).map_or(0, |own| own.start_tick);
    let is_ours = |process: &Stat| {
        process.start_tick >= own_start
            && (procfs::variable(process.pid, MARKER).is_some_and(|it| it.starts_with(&prefix))
                || family::trace(process, programs.clone()).is_some()
                || procfs::file_lock_limit(process.pid).is_some_and(|it| Some(it) == brand(token)))
    };
    let (began, mut quiet_rounds) = (Instant::now(), 0);
    // A process shows no environment in the middle of `exec`, so one quiet round is not proof.
    while quiet_rounds < 2 && began.elapsed() < GIVE_UP {
        let roots = procfs::all_processes().filter(is_ours).map(|process| process.pid).collect();
        let living = procfs::tree(roots).filter(|process| !process.has_ended());
        let doomed: HashSet<_> = living.map(|process| process.pid).collect();
        quiet_rounds = if doomed.is_empty() { quiet_rounds + 1 } else { 0 };
        for pid in doomed {
            let _ = process::kill_process(pid, Signal::KILL);
        }
        std::thread::sleep(SWEEP_INTERVAL);
    }
    ports::remove_socket_files(token)
}
