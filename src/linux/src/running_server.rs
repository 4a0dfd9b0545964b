//! `--server-at`: a launcher for a server that is running already. It starts and stops nothing.

use futures::FutureExt;
use futures::future::{LocalBoxFuture, ready};
use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::io;
use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::path::Path;
use std::rc::Rc;
use std::str::FromStr;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};
use thrift_cross_engine::{
    Absence, Answer, Capacity, Ending, Launch, Launcher, Lease, Listener, Load, Machine, Place,
    Process, Program, Rules, Stray, Stream, Usage,
};
use thrift_cross_matrix::{Address, Matrix, Role, Side, SocketKind};
use thrift_cross_relay::{Connection, Incoming, linux};

#[derive(Clone, Debug)]
pub struct HostAndPort {
    pub text: String,
    /// Never empty.
    resolved: Vec<SocketAddr>,
}

impl FromStr for HostAndPort {
    type Err = io::Error;

    fn from_str(text: &str) -> io::Result<Self> {
        let resolved = Some(Vec::from_iter(text.to_socket_addrs()?)).filter(|it| !it.is_empty());
        Ok(Self { text: text.into(), resolved: resolved.ok_or(io::ErrorKind::AddrNotAvailable)? })
    }
}

#[derive(Debug, thiserror::Error)]
pub enum ServerChoiceError {
    #[error("--server-at stands for one server, but the selection has {0}; name it with --server")]
    Several(String),
    #[error("--server-at cannot stand for {0}, which makes a conformance check")]
    Check(String),
}

/// Verdicts are recorded under the server's name, so that must be plain. Gives each protocol,
/// transport and socket that the selected cases need the server to speak.
pub fn check_one_server(matrix: &Matrix) -> Result<Vec<String>, ServerChoiceError> {
    let servers = || matrix.cases().map(|case| case.side(Role::Server));
    let names = BTreeSet::from_iter(servers().map(|side| &*side.name));
    if names.len() > 1 {
        return Err(ServerChoiceError::Several(Vec::from_iter(names).join(", ")));
    }
    if let Some(side) = servers().find(|side| side.check().is_some()) {
        return Err(ServerChoiceError::Check(side.name.to_string()));
    }
    let flags = matrix.cases().map(|case| case.flags(Role::Server, &[]));
    let forms = flags.map(|it| [it.protocol, it.transport, it.socket].join(" "));
    Ok(BTreeSet::from_iter(forms).into_iter().collect())
}

#[derive(Clone)]
struct RunningServer {
    at: HostAndPort,
    address: Address,
    epoch: Instant,
    /// Why it could not be reached. No later verdict can be trusted either.
    loss: Rc<OnceCell<String>>,
}

impl HostAndPort {
    /// The place in which every server is the one that runs here.
    pub fn place(&self) -> Rc<Place> {
        Place::new(Rc::new(RunningServer {
            at: self.clone(),
            address: Address { port: self.resolved[0].port(), path: String::new() },
            epoch: Instant::now(),
            loss: Rc::default(),
        }))
    }
}

impl Launcher for RunningServer {
    fn rules(&self) -> Rules {
        Rules::LINUX
    }

    /// In logs and reports, a command that does nothing.
    fn locate(&self, folder: &Path, _: &Side) -> Result<Program, Absence> {
        let leading_args = vec![format!("already running at {}", self.at.text)];
        Ok(Program { path: ":".into(), leading_args, workdir: folder.into() })
    }

    fn reserve(&self, _: SocketKind) -> Answer<'_, Box<dyn Lease>> {
        ready(Ok(Box::new(self.clone()) as _)).boxed_local()
    }

    fn start<'a>(&'a self, _: Launch<'a>) -> Answer<'a, Box<dyn Process>> {
        ready(Ok(Box::new(Unmanaged { ending: None }) as _)).boxed_local()
    }

    fn loss(&self) -> Option<String> {
        self.loss.get().cloned()
    }
}

impl Lease for RunningServer {
    fn address(&self) -> &Address {
        &self.address
    }

    fn listen(&self) -> Answer<'_, Incoming> {
        ready(Err(io::ErrorKind::Unsupported.into())).boxed_local()
    }

    fn connect(&self) -> Answer<'_, Box<dyn Connection>> {
        Box::pin(async {
            let mut result = linux::connect_to(self.at.resolved[0]).await;
            for &other in &self.at.resolved[1..] {
                if result.is_err() {
                    result = linux::connect_to(other).await.or(result);
                }
            }
            let lost = |cause: &_| format!("cannot reach the server at {}: {cause}", self.at.text);
            result.inspect_err(|cause| _ = self.loss.set(lost(cause)))
        })
    }
}

/// Nothing is known of its machine, so that holds no case back.
impl Machine for RunningServer {
    fn capacity(&self) -> Capacity {
        Capacity { cores: 1, cases: usize::MAX }
    }

    fn load(&self) -> Load {
        Load { runnable: 0, foreign: 0, memory: None }
    }

    fn now(&self) -> Duration {
        self.epoch.elapsed()
    }

    fn sleep(&self, duration: Duration) -> LocalBoxFuture<'static, ()> {
        Box::pin(tokio::time::sleep(duration))
    }
}

/// Listens from the start, prints nothing, and ends for one attempt when that is done with it.
struct Unmanaged {
    ending: Option<Ending>,
}

impl Process for Unmanaged {
    fn poll_output(&mut self, _: &mut Context<'_>, _: Stream, _: &mut [u8]) -> Poll<usize> {
        Poll::Ready(0)
    }

    fn poll_ending(&mut self, _: &mut Context<'_>) -> Poll<Ending> {
        self.ending.map_or(Poll::Pending, Poll::Ready)
    }

    fn ending(&mut self) -> LocalBoxFuture<'_, Option<Ending>> {
        ready(self.ending).boxed_local()
    }

    fn listeners<'a>(&'a self, at: &'a Address, _: SocketKind) -> Answer<'a, Vec<Listener>> {
        let address = Some((Ipv4Addr::LOCALHOST, at.port).into());
        ready(Ok(vec![Listener { address, ours: true }])).boxed_local()
    }

    fn signal(&mut self, _: i32) {
        self.kill();
    }

    fn kill(&mut self) {
        self.ending = Some(Ending::Exited(0));
    }

    fn usage(&self) -> LocalBoxFuture<'_, Usage> {
        ready(Usage::default()).boxed_local()
    }

    fn clear(&mut self) -> LocalBoxFuture<'_, Vec<Stray>> {
        ready(Vec::new()).boxed_local()
    }
}
