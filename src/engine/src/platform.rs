//! What the engine needs from a system: the [`Machine`] that it runs on, and a [`Launcher`] for
//! each side of a pair.

use crate::command::{Command, Program};
use crate::ending::Ending;
use futures::future::LocalBoxFuture;
use std::io;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::task::{Context, Poll};
use std::time::Duration;
use thrift_cross_matrix::{Address, Flags, Side, SocketKind};
use thrift_cross_relay::{Connection, Incoming};

/// The ways in which systems differ that decide a verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rules {
    pub name: &'static str,
    /// Without signals a server is killed, and that ending is a good one.
    pub signals: bool,
    pub unix_sockets: bool,
    /// Where `localhost` does not resolve, clients are passed `--host=127.0.0.1`.
    pub resolves_localhost: bool,
    /// Whether a missing program may mean that its language was simply not built.
    pub may_skip_unbuilt: bool,
}

impl Rules {
    pub const LINUX: Rules = Rules {
        name: "Linux",
        signals: true,
        unix_sockets: true,
        resolves_localhost: true,
        may_skip_unbuilt: true,
    };
    pub const FUCHSIA: Rules = Rules {
        name: "Fuchsia",
        signals: false,
        unix_sockets: false,
        resolves_localhost: false,
        may_skip_unbuilt: false,
    };
}

/// Why a side's program cannot be started.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Absence {
    #[error("there is no folder {}", .0.display())]
    NoWorkdir(PathBuf),
    #[error("there is no program {program} in {searched}")]
    NoProgram { program: String, searched: String },
    #[error("there is no {}", .0.display())]
    NoRequiredPath(PathBuf),
    /// In an agent's words.
    #[error("{0}")]
    NotOnAgent(String),
    /// This and the next never count as "not built".
    #[error("{0}")]
    Unusable(String),
    #[error("{} is not executable: it has no run bit", .0.display())]
    NotExecutable(PathBuf),
}

impl From<thrift_cross_matrix::LookupError> for Absence {
    fn from(error: thrift_cross_matrix::LookupError) -> Self {
        Absence::Unusable(error.to_string())
    }
}

impl Absence {
    pub fn is_not_built(&self) -> bool {
        !matches!(self, Absence::Unusable(_) | Absence::NotExecutable(_))
    }
}

/// A socket that listens at an attempt's address.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Listener {
    /// `None` for a Unix socket. An IPv6 socket that also takes IPv4 is two listeners.
    pub address: Option<SocketAddr>,
    /// False if it belongs to a process that the server did not start.
    pub ours: bool,
}

/// How much of the machine is in use at this moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Load {
    /// The test programs' threads that are on a CPU or waiting for one.
    pub runnable: usize,
    /// Other jobs' threads that do so on the same cores. Zero where the platform cannot tell.
    pub foreign: usize,
    /// `None` where the platform cannot tell.
    pub memory: Option<Memory>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Memory {
    pub available_bytes: u64,
    pub total_bytes: u64,
}

/// What the machine allows, which does not change during a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Capacity {
    pub cores: usize,
    /// The most cases at once that descriptor and process limits allow.
    pub cases: usize,
}

/// How a program and its descendants have fared for CPU since it started.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Usage {
    pub cpu: Duration,
    /// How long its worst-off thread has waited for a CPU.
    pub waited: Duration,
    /// The part of `cpu` that is not that thread's.
    pub other_cpu: Duration,
    /// Whether any thread is on a CPU or waiting for one now.
    pub runnable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stream {
    Stdout,
    Stderr,
}

impl Stream {
    pub const BOTH: [Stream; 2] = [Stream::Stdout, Stream::Stderr];
}

/// A process that outlived the program that started it, and was ended.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Stray {
    pub id: u64,
    pub name: String,
}

pub trait Machine {
    fn capacity(&self) -> Capacity;

    /// Called up to a thousand times a second.
    fn load(&self) -> Load;

    /// Monotonic, from any starting point. It stands still while the user has the run paused.
    fn now(&self) -> Duration;

    /// How long it has been paused or out of touch, in all.
    fn paused(&self) -> Duration {
        Duration::ZERO
    }

    fn sleep(&self, duration: Duration) -> LocalBoxFuture<'static, ()>;
}

/// Starts the programs of one place.
pub trait Launcher {
    fn rules(&self) -> Rules;

    /// Finds a side's program. `folder` is that of `tests.json`.
    fn locate(&self, folder: &Path, side: &Side) -> Result<Program, Absence>;

    fn reserve(&self, kind: SocketKind) -> Answer<'_, Box<dyn Lease>>;

    /// Starts a program with an empty standard input.
    fn start<'a>(&'a self, launch: Launch<'a>) -> Answer<'a, Box<dyn Process>>;

    /// How long bytes take from the runner to this place.
    fn latency(&self) -> Duration {
        Duration::ZERO
    }

    /// Why it no longer answers, if it does not. Its programs then seem to have been killed.
    fn loss(&self) -> Option<String> {
        None
    }
}

/// A program to start: its command, and what an agent would make that from.
pub struct Launch<'a> {
    pub command: &'a Command,
    pub side: &'a Side,
    pub flags: Flags<'a>,
    pub port: u16,
    /// Standard error may be read as part of [`Stream::Stdout`], which keeps the order of the two.
    pub merge_output: bool,
}

/// Whether fewer cases at once might have avoided it.
pub fn is_shortage(error: &io::Error) -> bool {
    // Too many open files, in the system or the process. The numbers are the same on Fuchsia.
    matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::OutOfMemory)
        || matches!(error.raw_os_error(), Some(23 | 24))
}

pub type Answer<'a, T> = LocalBoxFuture<'a, io::Result<T>>;

/// Keeps an address from other cases and runners until it is dropped.
pub trait Lease {
    fn address(&self) -> &Address;

    fn listen(&self) -> Answer<'_, Incoming>;

    fn connect(&self) -> Answer<'_, Box<dyn Connection>>;
}

/// A started program. Dropping it kills the program and all that it started.
pub trait Process {
    /// Reads some output. Zero is the end of that stream, which is then not polled again.
    fn poll_output(&mut self, cx: &mut Context<'_>, stream: Stream, into: &mut [u8])
    -> Poll<usize>;

    /// Ready once the program itself has ended, and from then on.
    fn poll_ending(&mut self, cx: &mut Context<'_>) -> Poll<Ending>;

    /// Asks the system now, where `poll_ending` may lag behind it. If the program has crashed and
    /// the system still holds it, this waits for that to be over.
    fn ending(&mut self) -> LocalBoxFuture<'_, Option<Ending>>;

    /// Who listens at this server's address now. Where that is a Unix socket, its own listeners
    /// on the port are given too.
    fn listeners<'a>(&'a self, address: &'a Address, kind: SocketKind)
    -> Answer<'a, Vec<Listener>>;

    /// Sends a signal to the program and its process group. Only called if [`Rules::signals`].
    fn signal(&mut self, signal: i32);

    fn kill(&mut self);

    /// Also called after the program has ended, before `clear`.
    fn usage(&self) -> LocalBoxFuture<'_, Usage>;

    /// After the program has ended, ends whatever it left running, and waits for that.
    fn clear(&mut self) -> LocalBoxFuture<'_, Vec<Stray>>;
}
