//! A second process that cleans up if the runner is killed.
//!
//! It sleeps on a pipe that only the runner holds open. Until that ends it is a shell, so that
//! `killall`, `pkill` and `pidof` do not take it for the runner.

use crate::mark::{self, Token};
use crate::spawn::{Environment, Spawn};
use crate::{pause_lock, ports, procfs};
use rustix::pipe::{PipeFlags, pipe_with};
use rustix::process::{self, Pid, Signal, WaitOptions};
use std::collections::HashSet;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;
use std::time::{Duration, Instant};

/// The first argument of the guardian's command line. The second is the runner's token.
pub const GUARDIAN_COMMAND: &str = "--guardian";
/// Its standard output is the runner's executable, which may have been replaced by then.
const SCRIPT: &str = r#"read -r _; exec /proc/self/fd/1 "$@""#;
const GIVE_UP: Duration = Duration::from_secs(30);
const BETWEEN_ROUNDS: Duration = Duration::from_millis(1);

pub(crate) struct Guardian {
    pid: Pid,
    _pipe: OwnedFd,
}

impl Guardian {
    pub fn start(token: Token, inherited: &Environment) -> io::Result<Self> {
        let (watched, pipe) = pipe_with(PipeFlags::CLOEXEC)?;
        let silence = File::create("/dev/null")?;
        let token = token.to_string();
        let own_mark = mark::GUARDIAN.to_string();
        let start = |program: &str, first: &[&str], output: &File| {
            let last = ["guardian", GUARDIAN_COMMAND, &token];
            let argv = first.iter().chain(&last).map(AsRef::as_ref).collect();
            let stdio = [watched.as_fd(), output.as_fd(), silence.as_fd()];
            Spawn {
                program: Path::new(program),
                argv,
                workdir: Path::new("/"),
                inherited,
                added: vec![(mark::VARIABLE.as_ref(), own_mark.as_ref())],
                lock_limit: mark::GUARDIAN,
                stdio,
            }
            .start()
        };
        // A container may have no shell.
        let pid = File::open("/proc/self/exe")
            .and_then(|runner| start("/bin/sh", &["sh", "-c", SCRIPT], &runner))
            .or_else(|_| start("/proc/self/exe", &[], &silence))?;
        Ok(Self { pid, _pipe: pipe })
    }
}

/// By now every program has been ended, so the guardian has nothing to do.
impl Drop for Guardian {
    fn drop(&mut self) {
        drop(pause_lock::lock());
        let _ = process::kill_process(self.pid, Signal::KILL);
        let _ = process::waitpid(Some(self.pid), WaitOptions::empty());
    }
}

/// The guardian's whole life.
pub fn guard(token: &str) -> io::Result<()> {
    let token = Token::parse(token)
        .ok_or_else(|| io::Error::other("only the runner starts its guardian"))?;
    io::copy(&mut io::stdin(), &mut io::sink())?;
    end_marked(token);
    ports::remove_socket_files(token)
}

/// Kills every process with a mark of this token's, and all below it.
pub(crate) fn end_marked(token: Token) {
    let began = Instant::now();
    let mut quiet_rounds = 0;
    // A process shows no environment in the middle of `exec`, so one quiet round is not proof.
    while quiet_rounds < 2 && began.elapsed() < GIVE_UP {
        let marked = procfs::process_ids().filter(|&pid| token.mark_of(pid).is_some()).collect();
        let living = procfs::tree(marked).filter(|process| !process.has_ended());
        // A process of another user's, as behind sudo, cannot be killed and is not waited for.
        let is_ours =
            |&pid: &Pid| !mark::is_guardian(pid) && process::test_kill_process(pid).is_ok();
        let doomed: HashSet<_> = living.map(|process| process.pid).filter(is_ours).collect();
        quiet_rounds = if doomed.is_empty() { quiet_rounds + 1 } else { 0 };
        for pid in doomed {
            let _ = process::kill_process(pid, Signal::KILL);
        }
        std::thread::sleep(BETWEEN_ROUNDS);
    }
}
