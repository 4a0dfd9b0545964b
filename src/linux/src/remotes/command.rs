//! Runs the command that leads to an agent, and keeps it for as long as it is needed.

use crate::guarded_child::GuardedChild;
use crate::system::{SetUpError, check_threads};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{ChildStderr, Command, Stdio};
use std::rc::Rc;
use std::task::{Context, Poll};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use thrift_cross_engine::text::printable;
use thrift_cross_engine::{Launcher, Place};
use thrift_cross_matrix::Named;
use thrift_cross_relay::{Connection, linux};
use thrift_cross_remote::{GreetingError, Hello, LinkLimits, RemoteLauncher, greet_agent};

/// How long a command has to end once its link is closed.
const ENDING_LIMIT: Duration = Duration::from_secs(5);
/// So few that they fit in a pipe which nobody reads.
const MOST_ERROR_LINES: usize = 50;
const MOST_ERROR_LINE_BYTES: u64 = 300;

#[derive(Debug, thiserror::Error)]
pub(super) enum StartError {
    #[error("its command has a quote that is not closed")]
    Quoting,
    #[error("cannot run {program}: {cause}")]
    Spawn { program: String, cause: io::Error },
    #[error("its command ended ({status}) without a greeting{last_words}")]
    Ended { status: String, last_words: String },
    #[error(transparent)]
    Greeting(#[from] GreetingError),
    #[error(transparent)]
    System(#[from] SetUpError),
    #[error(transparent)]
    Io(#[from] io::Error),
}

pub(super) struct AgentCommand {
    child: GuardedChild,
    /// Its standard input and output.
    socket: UnixStream,
    /// Gives the last line of its standard error.
    errors: Option<JoinHandle<String>>,
    launcher: Option<Rc<RemoteLauncher>>,
    pub hello: Option<Hello>,
}

impl AgentCommand {
    pub fn spawn(Named { name, value }: &Named, show: fn(&str)) -> Result<Self, StartError> {
        check_threads()?;
        let words = shlex::split(value).unwrap_or_default();
        let (program, args) = words.split_first().ok_or(StartError::Quoting)?;
        let (socket, theirs) = UnixStream::pair()?;
        let mut command = Command::new(program);
        command.args(args).stderr(Stdio::piped());
        command.stdin(OwnedFd::from(theirs.try_clone()?)).stdout(OwnedFd::from(theirs));
        // It stays in our process group, so that ssh can ask for a passphrase. Ctrl-C must leave
        // the link up, for the servers to be stopped in good order.
        // SAFETY: this is one plain system call, and ignoring a signal runs no code.
        unsafe {
            command.pre_exec(|| {
                libc::signal(libc::SIGINT, libc::SIG_IGN);
                Ok(())
            })
        };
        let spawned = GuardedChild::spawn(command);
        let mut child =
            spawned.map_err(|cause| StartError::Spawn { program: program.clone(), cause })?;
        let errors = child.process.stderr.take();
        let name = name.clone();
        let mut this = Self { child, socket, errors: None, launcher: None, hello: None };
        this.errors = errors
            .map(|it| thread::Builder::new().spawn(move || show_errors(&name, it, show)))
            .transpose()?;
        Ok(this)
    }

    pub fn greet(mut self, limit: Duration) -> Result<Self, StartError> {
        let deadline = Instant::now() + limit;
        let greeted =
            futures::executor::block_on(greet_agent(&Until { socket: &self.socket, deadline }, ""));
        if matches!(greeted, Err(GreetingError::Closed)) && self.ends_in_time() {
            let status = self.child.process.wait()?.to_string().replace(':', "");
            // A process that it left may hold its standard error open.
            within(Duration::from_secs(1), || {
                self.errors.as_ref().is_none_or(JoinHandle::is_finished)
            });
            let last = self.errors.take_if(|it| it.is_finished()).and_then(|it| it.join().ok());
            let last_words =
                last.filter(|it| !it.is_empty()).map(|it| format!(": {it}")).unwrap_or_default();
            return Err(StartError::Ended { status, last_words });
        }
        self.hello = Some(greeted.map_err(|error| match error {
            GreetingError::Io(cause)
                if matches!(cause.kind(), io::ErrorKind::TimedOut | io::ErrorKind::WouldBlock) =>
            {
                GreetingError::Silent(limit)
            }
            other => other,
        })?);
        Ok(self)
    }

    pub fn connect(&mut self, name: &str, limits: LinkLimits) -> io::Result<Rc<Place>> {
        let hello = self.hello.take().ok_or(io::ErrorKind::AlreadyExists)?;
        let launcher = RemoteLauncher::new(
            name,
            hello,
            linux::adopt(self.socket.try_clone()?.into())?,
            limits,
        );
        Ok(Place::new(self.launcher.insert(launcher).clone()))
    }

    fn ends_in_time(&mut self) -> bool {
        within(ENDING_LIMIT, || !matches!(self.child.process.try_wait(), Ok(None)))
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
/// What is left then ends with the [`GuardedChild`].
impl Drop for AgentCommand {
    fn drop(&mut self) {
        let _ = self.socket.shutdown(Shutdown::Both);
        let answers =
            self.launcher.as_ref().map_or_else(|| self.hello.is_some(), |it| it.loss().is_none());
        if answers {
            self.ends_in_time();
        }
    }
}

fn show_errors(name: &str, errors: ChildStderr, show: fn(&str)) -> String {
    let mut errors = BufReader::new(errors);
    let mut last = String::new();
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
            show(&format!("agent {name}: {}", printable(line.trim_ascii_end())));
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
