//! `--remote`: runs the command that leads to an agent, and keeps it for as long as it is needed.

use crate::output::say;
use rustix::process::Signal;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStderr, Command, Stdio};
use std::rc::Rc;
use std::task::{Context, Poll};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use thrift_cross_engine::text::printable;
use thrift_cross_engine::{Launcher, Place};
use thrift_cross_matrix::{Named, Remote};
use thrift_cross_relay::{Connection, linux};
use thrift_cross_remote::{
    Agents, GREETING_LIMIT, GreetingError, Hello, RemoteLauncher, greet_agent,
};

/// How long a command has to end once its link is closed.
const ENDING_LIMIT: Duration = Duration::from_secs(5);
/// So few that they fit in a pipe which nobody reads.
const MOST_ERROR_LINES: usize = 50;
const MOST_ERROR_LINE_BYTES: u64 = 300;

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error("its command has a quote that is not closed")]
    Quoting,
    #[error("cannot run {program}: {cause}")]
    Spawn { program: String, cause: io::Error },
    #[error("its command ended ({status}) without a greeting{last_words}")]
    Ended { status: String, last_words: String },
    #[error(transparent)]
    Greeting(#[from] GreetingError),
    #[error(transparent)]
    Io(#[from] io::Error),
}

struct AgentCommand {
    process: Child,
    /// Its standard input and output.
    socket: UnixStream,
    /// Gives the last line of its standard error.
    errors: Option<JoinHandle<String>>,
    launcher: Option<Rc<RemoteLauncher>>,
    hello: Option<Hello>,
}

impl AgentCommand {
    fn spawn(Named { name, value }: &Named) -> Result<Self, StartError> {
        let words = shlex::split(value).unwrap_or_default();
        let (program, args) = words.split_first().ok_or(StartError::Quoting)?;
        let (socket, theirs) = UnixStream::pair()?;
        let mut command = Command::new(program);
        command.args(args).stderr(Stdio::piped());
        command.stdin(OwnedFd::from(theirs.try_clone()?)).stdout(OwnedFd::from(theirs));
        // It stays in our process group, so that ssh can ask for a passphrase. Ctrl-C must leave
        // the link up, for the servers to be stopped in good order.
        // Before its greeting it may not be reading, and so would not notice that we have gone.
        // SAFETY: both are plain system calls, and ignoring a signal runs no code.
        unsafe {
            command.pre_exec(|| {
                libc::signal(libc::SIGINT, libc::SIG_IGN);
                Ok(rustix::process::set_parent_process_death_signal(Some(Signal::TERM))?)
            })
        };
        let spawned = command.spawn();
        let mut process =
            spawned.map_err(|cause| StartError::Spawn { program: program.clone(), cause })?;
        let (errors, name) = (process.stderr.take(), name.clone());
        let mut this = Self { process, socket, errors: None, launcher: None, hello: None };
        this.errors = errors
            .map(|it| thread::Builder::new().spawn(move || show_errors(&name, it)))
            .transpose()?;
        Ok(this)
    }

    fn greet(mut self) -> Result<Self, StartError> {
        let deadline = Instant::now() + GREETING_LIMIT;
        let greeted =
            futures::executor::block_on(greet_agent(&Until { socket: &self.socket, deadline }, ""));
        if matches!(greeted, Err(GreetingError::Closed)) && self.ends_in_time() {
            let status = self.process.wait()?.to_string().replace(':', "");
            // A process that it left may hold its standard error open.
            within(Duration::from_secs(1), || {
                self.errors.as_ref().is_none_or(JoinHandle::is_finished)
            });
            let last = self.errors.take_if(|it| it.is_finished()).and_then(|it| it.join().ok());
            let last_words =
                last.filter(|it| !it.is_empty()).map(|it| format!(": {it}")).unwrap_or_default();
            return Err(StartError::Ended { status, last_words });
        }
        self.hello = Some(greeted?);
        Ok(self)
    }

    fn connect(&mut self, name: &str) -> io::Result<Rc<Place>> {
        let hello = self.hello.take().ok_or(io::ErrorKind::AlreadyExists)?;
        let launcher =
            RemoteLauncher::new(name, hello, linux::adopt(self.socket.try_clone()?.into())?);
        Ok(Place::new(self.launcher.insert(launcher).clone()))
    }

    fn ends_in_time(&mut self) -> bool {
        within(ENDING_LIMIT, || !matches!(self.process.try_wait(), Ok(None)))
    }
}

fn within(limit: Duration, mut condition: impl FnMut() -> bool) -> bool {
    let began = Instant::now();
    while !condition() {
        if began.elapsed() > limit {
            return false;
        }
        thread::sleep(Duration::from_millis(1));
    }
    true
}

/// The agent takes the end of its input as the order to end its programs, which is waited for.
impl Drop for AgentCommand {
    fn drop(&mut self) {
        let _ = self.socket.shutdown(Shutdown::Both);
        let answers =
            self.launcher.as_ref().map_or_else(|| self.hello.is_some(), |it| it.loss().is_none());
        if !(answers && self.ends_in_time()) {
            let _ = self.process.kill().and_then(|()| self.process.wait());
        }
    }
}

fn show_errors(name: &str, errors: ChildStderr) -> String {
    let (mut errors, mut last) = (BufReader::new(errors), String::new());
    for number in 0.. {
        let mut line = Vec::new();
        if (&mut errors).take(MOST_ERROR_LINE_BYTES).read_until(b'\n', &mut line).unwrap_or(0) == 0
        {
            break;
        }
        if !line.trim_ascii().is_empty() {
            last = printable(line.trim_ascii());
        }
        if number < MOST_ERROR_LINES {
            say(&format!("agent {name}: {}", printable(line.trim_ascii_end())));
        }
    }
    last
}

/// A socket that blocks, since the matrix is loaded before there is an executor.
struct Until<'a> {
    socket: &'a UnixStream,
    deadline: Instant,
}

impl Connection for Until<'_> {
    fn poll_read(&self, _: &mut Context<'_>, into: &mut [u8]) -> Poll<io::Result<usize>> {
        let left = self.deadline.saturating_duration_since(Instant::now());
        if left.is_zero() {
            return Poll::Ready(Err(io::ErrorKind::TimedOut.into()));
        }
        Poll::Ready(
            self.socket.set_read_timeout(Some(left)).and_then(|()| { self.socket }.read(into)),
        )
    }

    fn poll_write(&self, _: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Poll::Ready({ self.socket }.write(bytes))
    }

    fn finish(&self) {}

    fn reset(&self) {}
}

/// The agents of a matrix. Dropping this ends those that were started.
#[derive(Default)]
pub struct Remotes {
    started: Vec<(String, Result<AgentCommand, StartError>)>,
    packaged: Vec<Remote>,
}

impl Remotes {
    /// One at a time, since each may ask for a passphrase.
    pub fn start(commands: &[Named], packaged: Vec<Remote>) -> Self {
        let start = |named: &Named| {
            (named.name.clone(), AgentCommand::spawn(named).and_then(AgentCommand::greet))
        };
        Self { started: commands.iter().map(start).collect(), packaged }
    }

    /// What they add to the matrix.
    pub fn targets(&self) -> Vec<Remote> {
        let started = self.started.iter().map(|(name, command)| {
            let hello = command.as_ref().ok().and_then(|it| it.hello.as_ref());
            hello.map_or_else(|| Remote::new(name, Vec::new()), |hello| hello.remote(name))
        });
        started.chain(self.packaged.clone()).collect()
    }

    /// For the commands that run no case in which to report it.
    pub fn check(&self) -> anyhow::Result<()> {
        match self.started.iter().find_map(|(name, it)| Some((name, it.as_ref().err()?))) {
            Some((name, why)) => anyhow::bail!("agent {name}: {why}"),
            None => Ok(()),
        }
    }

    /// Opens the links, which needs an executor.
    pub fn connect(&mut self) -> Agents {
        let mut agents =
            Agents::new(self.packaged.clone(), |address| Box::pin(linux::connect_to(address)));
        for (name, command) in &mut self.started {
            let command = command.as_mut().map_err(|cause| cause.to_string());
            let place = command.and_then(|it| it.connect(name).map_err(|cause| cause.to_string()));
            agents.started.insert(name.clone(), place);
        }
        agents
    }
}
