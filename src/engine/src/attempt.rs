//! The steps of one attempt: start the server, run the client, watch the server, stop it.

use crate::judge::Control;
use crate::observation::{ClientEnd, ClientRun, Course, Observation, ServerEnd, listens_on};
use crate::pair::{Pair, Wake};
use crate::plan::Job;
use crate::platform::{Lease, Listener};
use crate::rewriting::Rewriting;
use crate::route::Route;
use crate::run::Run;
use crate::running::Running;
use crate::time_limit::TimeLimit;
use crate::verdict::Fault;
use futures::FutureExt;
use futures_lite::future::or;
use std::io;
use std::rc::Rc;
use std::time::Duration;
use thrift_cross_matrix::Role::{Client, Server};
use thrift_cross_matrix::{Address, PerRole, SocketKind};

/// How long the server is watched after the client ends, to catch a crash on disconnect.
const WATCH: Duration = Duration::from_millis(50);
/// A server that has used this much CPU time since the last oneway call is busy with something else.
const MOST_WORK: Duration = Duration::from_secs(1);
/// How long a server has to end after its stop signal.
const GRACE: Duration = Duration::from_secs(2);

/// No system announces a new listener, so it is asked for: often at first, then less.
const SHORTEST_POLL: Duration = Duration::from_millis(2);
const LONGEST_POLL: Duration = Duration::from_millis(25);

fn poll_pause(limit: &TimeLimit) -> Duration {
    (limit.elapsed() / 4).clamp(SHORTEST_POLL, LONGEST_POLL)
}

/// An address, and the server on it while that runs. It can outlive an attempt.
pub(crate) struct ServerAt {
    // This field comes first, so that the process is gone when its address is given back.
    running: Option<Running>,
    lease: Box<dyn Lease>,
}

impl ServerAt {
    pub async fn reserve(
        run: &Run<'_>,
        job: &Job<'_>,
        control: Option<Control>,
    ) -> Result<Self, Fault> {
        // The listener that stands in for a server needs no relay if it is beside the client.
        let place = if control == Some(Control::NoServer) { Client } else { Server };
        let reservation = job.launcher(place).reserve(job.case.socket_kind());
        match run.interruption.unless_raised(reservation).await {
            Some(Ok(lease)) => Ok(Self { running: None, lease }),
            Some(Err(cause)) => Err(job.lost_agent().unwrap_or_else(|| Fault::set_up(cause))),
            None => Err(Fault::Interrupted),
        }
    }

    pub fn is_running(&self) -> bool {
        self.running.is_some()
    }
}

/// Starts the server unless it runs already, and leaves it running if `keeps_server` says so of
/// what has been seen by then. A control sends no events.
pub(crate) async fn observe(
    run: &Run<'_>,
    job: &Job<'_>,
    control: Option<Control>,
    server: &mut ServerAt,
    keeps_server: &dyn Fn(&Observation) -> bool,
) -> Observation {
    let address = server.lease.address();
    let route = Route::open(run, job, control, &*server.lease).await;
    let client_address = route.as_ref().map_or(address, |route| &route.client_address);
    let addresses = PerRole { server: address, client: client_address };
    let mut pair = Pair::new(run, job, addresses, control.is_none());
    pair.programs.server = server.running.take();
    let in_transit = pair.in_transit.clone();
    let rewriting = route.as_ref().ok().and_then(|route| route.rewriting.clone());
    let mut steps = Steps { pair, address, rewriting };

    let course = match route {
        Ok(route) => {
            let carrying = route.carry(run, job, &*server.lease, &in_transit);
            let taking = steps.take(control, keeps_server);
            or(taking.map(Ok), carrying.map(Err)).await
        }
        Err(cause) => Err(cause),
    };
    let course = match (job.lost_agent(), course) {
        (None, Ok(course)) => course,
        (Some(fault), _) => steps.give_up(fault),
        (None, Err(cause)) => {
            steps.pair.look_for_shortage(Client, &cause);
            steps.give_up(Fault::set_up(cause))
        }
    };
    server.running = steps.pair.programs.server.take();
    steps.pair.observation(course)
}

struct Steps<'a, 'r> {
    pair: Pair<'a, 'r>,
    /// The server's address.
    address: &'a Address,
    rewriting: Option<Rc<Rewriting>>,
}

impl Steps<'_, '_> {
    async fn take(
        &mut self,
        control: Option<Control>,
        keeps_server: &dyn Fn(&Observation) -> bool,
    ) -> Course {
        if control != Some(Control::NoServer)
            && let Err(course) = self.start_server().await
        {
            self.stop_server().await;
            self.pair.conditions.port_was_taken |= self.pair.server_could_not_bind;
            return course;
        }
        let mut client_run = match self.run_client().await {
            Ok(client_run) => client_run,
            Err(fault) => {
                self.stop_server().await;
                return Course::CutShort(fault);
            }
        };
        let has_ended = self.pair.ending(Server).await.is_some();
        if has_ended || !keeps_server(&self.pair.observation(Course::ClientRan(client_run.clone())))
        {
            client_run.server_end = self.stop_server().await;
        }
        Course::ClientRan(client_run)
    }

    /// Kills both programs, when the way to one of them is gone.
    fn give_up(&mut self, fault: Fault) -> Course {
        self.pair.programs = PerRole::default();
        // Ctrl-C reaches an agent's command too, which then seems lost.
        let is_interrupted = self.pair.run.interruption.is_raised();
        Course::CutShort(if is_interrupted { Fault::Interrupted } else { fault })
    }

    async fn listeners(&self) -> io::Result<Vec<Listener>> {
        let Some(server) = &self.pair.programs.server else { return Ok(Vec::new()) };
        server.process.listeners(self.address, self.pair.job.case.socket_kind()).await
    }

    /// The error is how the attempt ends if the client is not to run.
    async fn start_server(&mut self) -> Result<(), Course> {
        let is_kept = self.pair.programs.server.is_some();
        self.pair.start(Server).await.map_err(Course::CutShort)?;
        if is_kept {
            self.pair.note(Server, "This server is reused: it was started earlier.");
            return Ok(());
        }
        let case = self.pair.job.case;
        let port = self.address.port;
        let mut limit = TimeLimit::users(case.delay(), self.pair.now());
        let mut listeners = Vec::new();
        while !listens_on(case.socket_kind(), &listeners) {
            let pause = poll_pause(&limit);
            match self.pair.wait_briefly(&mut limit, pause, Server).await {
                None => {}
                Some(Wake::TimeUp) => break,
                Some(Wake::Interrupted) => return Err(Course::CutShort(Fault::Interrupted)),
                Some(Wake::Ended(ending)) => {
                    let left = self.listeners().await.unwrap_or_default();
                    self.pair.conditions.port_was_taken = left.iter().any(|other| !other.ours);
                    return Err(Course::ServerEndedFirst(ending));
                }
            }
            let found = self.listeners().await.map_err(|cause| {
                self.pair.look_for_shortage(Server, &cause);
                Course::CutShort(Fault::set_up(cause))
            })?;
            // A debugged server has no time limit, and may never open its Unix socket.
            if case.is_debugged() && listeners.is_empty() && !found.is_empty() {
                limit = TimeLimit::users(case.delay().min(GRACE), self.pair.now());
            }
            listeners = found;
        }
        self.pair.end_wait(Server, &mut limit);
        // With one address ours and the other not, the client might reach either.
        if listeners.iter().any(|listener| !listener.ours) {
            self.pair.conditions.port_was_taken = true;
            return Err(Course::PortHeldByOther { port });
        }
        if listeners.is_empty() || limit.is_in_doubt {
            return Err(Course::ServerNeverListened);
        }
        if !listens_on(case.socket_kind(), &listeners) {
            // The client still runs: if it does use the Unix socket, the pair does not work.
            self.pair.note(Server, &format!("The {}.", Fault::ListenedOnPort(port)));
        }
        if let Some(server) = &mut self.pair.programs.server {
            server.listeners = listeners;
        }
        Ok(())
    }

    /// Runs the client, and then watches the server.
    async fn run_client(&mut self) -> Result<ClientRun, Fault> {
        let mut client_run = ClientRun {
            client_end: self.pair.run_client().await?,
            server_end: None,
            port: self.address.port,
            listeners_before: Vec::new(),
            listeners_after: Vec::new(),
            relayed: None,
        };
        let Some(server) = &self.pair.programs.server else { return Ok(client_run) };
        client_run.listeners_before = server.listeners.clone();

        self.pair.begin_step().await;
        match self.rewriting.clone() {
            Some(rewriting) if client_run.client_end == ClientEnd::SUCCESS => {
                self.let_server_take_calls(&rewriting).await?;
            }
            _ => self.watch_server().await?,
        }
        client_run.relayed = self.rewriting.as_ref().map(|rewriting| rewriting.seen());
        let is_tcp = self.pair.job.case.socket_kind() == SocketKind::Tcp;
        client_run.listeners_after = match client_run.client_end {
            ClientEnd::SUCCESS if is_tcp => client_run.listeners_before.clone(),
            _ => self.listeners().await.unwrap_or_default(),
        };
        if let Some(server) = &mut self.pair.programs.server {
            server.listeners = client_run.listeners_after.clone();
        }
        Ok(client_run)
    }

    async fn watch_server(&mut self) -> Result<(), Fault> {
        let mut watch = TimeLimit::runners(WATCH, self.pair.now());
        match self.pair.wait(&mut watch, Server).await {
            Wake::Interrupted => Err(Fault::Interrupted),
            Wake::TimeUp | Wake::Ended(_) => Ok(()),
        }
    }

    /// A client may end long before the relay has passed on its oneway calls, or the server has read
    /// them. The server is watched once it has got them, and again once it has taken them.
    async fn let_server_take_calls(&mut self, rewriting: &Rewriting) -> Result<(), Fault> {
        rewriting.begin_watch();
        rewriting.catch_up().await;
        self.wait_for_server_while(async |_| rewriting.is_delivering()).await?;
        self.watch_server().await?;
        if !rewriting.awaits_server() {
            return Ok(());
        }
        // A server that is slow to read a call, or waits for a CPU, may yet hang up on it.
        let most_cpu = self.pair.usage_of(Server).await.cpu + MOST_WORK;
        let is_at_work = async |pair: &Pair<'_, '_>| {
            let usage = pair.usage_of(Server).await;
            rewriting.awaits_server() && usage.runnable && usage.cpu < most_cpu
        };
        self.wait_for_server_while(is_at_work).await?;
        rewriting.end_watch();
        self.wait_for_server_while(async |_| rewriting.awaits_server()).await?;
        self.watch_server().await
    }

    /// The wait also ends with the server, and with the case's timeout.
    async fn wait_for_server_while(
        &mut self,
        condition: impl AsyncFn(&Pair<'_, '_>) -> bool,
    ) -> Result<(), Fault> {
        let mut limit = TimeLimit::users(self.pair.job.case.timeout(), self.pair.now());
        while condition(&self.pair).await {
            let pause = poll_pause(&limit);
            match self.pair.wait_briefly(&mut limit, pause, Server).await {
                None => {}
                Some(Wake::TimeUp | Wake::Ended(_)) => break,
                Some(Wake::Interrupted) => return Err(Fault::Interrupted),
            }
        }
        self.pair.end_wait(Server, &mut limit);
        Ok(())
    }

    /// `None` if there is no server.
    async fn stop_server(&mut self) -> Option<ServerEnd> {
        let job = self.pair.job;
        let signal = job.launcher(Server).rules().signals.then(|| job.case.stop_signal());
        let server = self.pair.programs.server.as_mut()?;
        let (ending, end) = match (server.process.ending().await, signal) {
            (Some(ending), _) => (ending, ServerEnd::Early(ending)),
            (None, None) => {
                let ending = self.pair.kill(Server).await;
                (ending, ServerEnd::WhenTold { signal, ending })
            }
            (None, Some(number)) => {
                server.process.signal(number);
                self.pair.is_stopping = true;
                let mut grace = TimeLimit::runners(GRACE, self.pair.now());
                match self.pair.wait(&mut grace, Server).await {
                    Wake::Ended(ending) => (ending, ServerEnd::WhenTold { signal, ending }),
                    Wake::TimeUp | Wake::Interrupted => {
                        let end = ServerEnd::IgnoredStop { signal: number, grace: GRACE };
                        (self.pair.kill(Server).await, end)
                    }
                }
            }
        };
        self.pair.finish(Server, ending).await;
        Some(end)
    }
}
