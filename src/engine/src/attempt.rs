//! One attempt at a case: start the server, run the client, watch, stop the server, judge.

use crate::client_check;
use crate::ending::Ending;
use crate::event::EventKind;
use crate::outcome::{Attempt, Reason, Skip};
use crate::pair::{Pair, Wake};
use crate::peer_reports::Qualification;
use crate::plan::Job;
use crate::platform::{Lease, Listener};
use crate::route;
use crate::run::Run;
use crate::running::Running;
use crate::time_limit::TimeLimit;
use crate::verdict::{Fault, Verdict};
use futures::future::{OptionFuture, join};
use futures_lite::future::{or, pending};
use std::io;
use std::net::{IpAddr, Ipv4Addr};
use std::time::Duration;
use thrift_cross_matrix::Role::{Client, Server};
use thrift_cross_matrix::{Address, SocketKind};
use thrift_cross_vocabulary::FindingKind;

/// How long the server is watched after the client ends, to catch a crash on disconnect.
const WATCH: Duration = Duration::from_millis(50);
/// How long a server has to end after its stop signal.
const GRACE: Duration = Duration::from_secs(2);

/// No system announces a new listener, so it is asked for: often at first, then less.
const SHORTEST_POLL: Duration = Duration::from_millis(2);
const LONGEST_POLL: Duration = Duration::from_millis(25);

/// An address, and the server on it while that runs. It can outlive an attempt.
pub(crate) struct ServerAt {
    // Before the lease, so that the process is gone when its address is given back.
    pub running: Option<Running>,
    pub lease: Box<dyn Lease>,
}

/// What an attempt showed, beyond its verdict.
#[derive(Debug, Default)]
pub(crate) struct Circumstances {
    pub port_taken: bool,
    /// The verdict may be the machine's doing.
    pub crowded: bool,
    /// Other cases ran at the same time.
    pub had_company: bool,
    /// The client failed, and the server has opened a further socket since.
    pub further_socket: bool,
    /// Why a pass would prove nothing.
    pub skip: Option<Skip>,
}

pub(crate) struct Request {
    pub number: usize,
    pub reason: Reason,
    /// A server whose client passes is left running.
    pub keep_server: bool,
}

struct Steps<'a, 'r> {
    pair: Pair<'a, 'r>,
    address: &'a Address,
    request: Request,
    verdict: Verdict,
    circumstances: Circumstances,
}

pub(crate) async fn run(
    run: &Run<'_>,
    job: &Job<'_>,
    server: &mut ServerAt,
    request: Request,
) -> (Attempt, Circumstances) {
    let paused = || job.schedulers.iter().map(|it| it.machine.paused()).sum::<Duration>();
    let (started, paused_before) = (run.machine.now(), paused());
    let (route, mut relay_fault) = match route::open(run, job).await {
        Ok(route) => (route, None),
        Err(cause) => (None, Some(Fault::set_up(cause))),
    };
    let (client_lease, clients) = route.unzip();
    let (address, reason) = (server.lease.address(), request.reason);
    let mut pair =
        Pair::new(run, job, [address, client_lease.as_ref().map_or(address, |it| it.address())]);
    pair.programs[Server as usize] = server.running.take();
    pair.emit(EventKind::AttemptStarted { number: request.number, reason });
    let (in_transit, (verdict, circumstances)) = (pair.in_transit.clone(), Default::default());
    let mut steps = Steps { pair, address, request, verdict, circumstances };
    if relay_fault.is_none() {
        let relay = async {
            if let Some(clients) = clients {
                relay_fault =
                    Some(route::relay(run, job, clients, &*server.lease, &in_transit).await);
            }
            pending().await
        };
        or(steps.take(), relay).await;
    }

    let Steps { mut pair, mut verdict, mut circumstances, .. } = steps;
    let Qualification { broken_should, not_tested } = pair.reports.apply(job.case, &mut verdict);
    circumstances.skip = not_tested.map(Skip::NotTested).or(circumstances.skip);
    if broken_should.is_some() || !verdict.passed() {
        pair.cite_check(broken_should.as_ref());
    }
    if let Some(fault) = job.lost_agent().or(relay_fault) {
        // Ctrl-C reaches an agent's command too.
        verdict = if run.interruption.is_raised.get() { Fault::Interrupted } else { fault }.into();
        pair.programs = [None, None];
    } else if !verdict.passed() && (pair.runner_stood_still || paused() > paused_before) {
        pair.blame_machine(Client, "A pause may have tripped a time limit of the programs' own.");
    }
    server.running = pair.programs[Server as usize].take();
    // The check may have asked for the client's failure.
    circumstances.further_socket &= server.running.is_some() || !verdict.passed();
    circumstances.had_company = pair.has_met_other_cases();
    let ([server, client], duration) = (pair.commands, run.machine.now() - started);
    let (strays, broken_should) = (pair.strays, broken_should.map(Box::new));
    let attempt = Attempt { reason, verdict, server, client, duration, strays, broken_should };
    run.emit(job.index, job.case, EventKind::AttemptFinished(&attempt));
    (attempt, Circumstances { crowded: pair.crowded, ..circumstances })
}

impl Steps<'_, '_> {
    async fn take(&mut self) {
        if let Err(fault) = self.start_server().await {
            self.verdict.faults.push(fault);
            // The attempt has failed already, so how this server ends is not judged.
            self.circumstances.port_taken |= self.stop_server().await.1;
            return;
        }
        let (run, job) = (self.pair.run, self.pair.job);
        let client = self.pair.run_client().await;
        let has_failed = matches!(client, Err(Fault::ClientFailed(_)));
        let check = OptionFuture::from(client.is_ok().then(|| client_check::can_fail(run, job)));
        match join(self.after_client(client), check).await.1 {
            Some(Ok(Some(words))) => self.pair.note(Client, &words),
            Some(Err(fault)) => self.fail_check(fault),
            Some(Ok(None)) | None => {}
        }
        if !self.keeps_server() {
            self.judge_stop().await;
        }
        if has_failed && let Some(case) = job.case.with_right_replies() {
            self.pair.note(Client, "To see that it can pass, it is also run with right replies.");
            let verdict = client_check::on_right_replies(run, job, &case).await;
            if verdict.interrupted() {
                self.verdict.faults.push(Fault::Interrupted);
            } else if !verdict.passed() {
                let reason = format!("the client fails on right replies too: {verdict}");
                self.circumstances.skip = Some(Skip::NotTested(reason));
            }
        }
    }

    /// A check of the client that gave no answer may give one with less load.
    fn fail_check(&mut self, fault: Fault) {
        self.pair.crowded |= fault != Fault::ClientCannotFail;
        self.verdict.faults.push(fault);
    }

    fn keeps_server(&self) -> bool {
        let has_passed =
            self.verdict.passed() && !self.pair.reports.has(Server, FindingKind::Failed);
        let is_wanted = self.request.keep_server && has_passed;
        // A server that makes a check reports it only once.
        let makes_check = self.pair.job.case.side(Server).check().is_some();
        (is_wanted || (self.circumstances.further_socket && !makes_check)) && !self.pair.crowded
    }

    async fn listeners(&self) -> io::Result<Vec<Listener>> {
        let Some(server) = &self.pair.programs[Server as usize] else { return Ok(Vec::new()) };
        server.process.listeners(self.address, self.pair.job.case.socket_kind()).await
    }

    fn listens_as_told(&self, listeners: &[Listener]) -> bool {
        let wants_tcp = self.pair.job.case.socket_kind() == SocketKind::Tcp;
        listeners.iter().any(|each| each.ours && each.address.is_some() == wants_tcp)
    }

    async fn start_server(&mut self) -> Result<(), Fault> {
        let is_kept = self.pair.running(Server).is_some();
        self.pair.start(Server).await?;
        if is_kept {
            self.pair.note(Server, "This server is reused: it was started earlier.");
            return Ok(());
        }
        let (delay, port) = (self.pair.job.case.delay(), self.address.port);
        let (mut limit, mut listeners) = (TimeLimit::users(delay, self.pair.now()), Vec::new());
        while !self.listens_as_told(&listeners) {
            let pause = (limit.elapsed() / 4).clamp(SHORTEST_POLL, LONGEST_POLL);
            match self.pair.wait_briefly(&mut limit, pause, Server).await {
                None => {}
                Some(Wake::TimeUp) => break,
                Some(Wake::Interrupted) => return Err(Fault::Interrupted),
                Some(Wake::Ended(ending)) => {
                    let left = self.listeners().await.unwrap_or_default();
                    self.circumstances.port_taken = left.iter().any(|listener| !listener.ours);
                    return Err(Fault::ServerEndedFirst(ending));
                }
            }
            let found = self.listeners().await;
            let found = found.inspect_err(|cause| self.pair.check_for_shortage(Server, cause));
            let earlier = std::mem::replace(&mut listeners, found.map_err(Fault::set_up)?);
            // A debugged server has no time limit, and may never open its Unix socket.
            if self.pair.job.case.is_debugged() && earlier.is_empty() && !listeners.is_empty() {
                limit = TimeLimit::users(delay.min(GRACE), self.pair.now());
            }
        }
        self.pair.end_wait(Server, &mut limit);
        // With one address ours and the other not, the client might reach either.
        if listeners.iter().any(|listener| !listener.ours) {
            self.circumstances.port_taken = true;
            return Err(Fault::PortHeldByOther { port });
        }
        if listeners.is_empty() || limit.is_in_doubt {
            return Err(Fault::ServerNeverListened { delay });
        }
        if !self.listens_as_told(&listeners) {
            // The client still runs: if it does use the Unix socket, the pair does not work.
            self.pair.note(Server, &format!("The {}.", Fault::ListenedOnPort(port)));
        }
        self.replace_listeners(listeners);
        Ok(())
    }

    fn replace_listeners(&mut self, listeners: Vec<Listener>) -> Vec<Listener> {
        let known = self.pair.running(Server).map(|server| &mut server.listeners);
        known.map(|known| std::mem::replace(known, listeners)).unwrap_or_default()
    }

    async fn watch(&mut self) -> Wake {
        self.pair.begin_step().await;
        let mut watch = TimeLimit::runners(WATCH, self.pair.now());
        self.pair.wait(&mut watch, Server).await
    }

    async fn after_client(&mut self, client: Result<(), Fault>) {
        match (self.watch().await, client) {
            (Wake::Interrupted, _) => self.verdict.faults.push(Fault::Interrupted),
            (_, Ok(())) if self.pair.job.case.socket_kind() == SocketKind::Tcp => {}
            (_, Ok(())) => self.check_unix_socket().await,
            (_, Err(fault @ (Fault::ClientFailed(_) | Fault::ClientTimedOut { .. }))) => {
                self.explain_failure(fault).await;
            }
            (_, Err(fault)) => self.verdict.faults.push(fault),
        }
        let has_ended = self.pair.ending(Server).await.is_some();
        self.circumstances.further_socket &= !has_ended;
        if has_ended || !self.keeps_server() {
            self.judge_stop().await;
        }
    }

    /// Where the server listened before the client, and where it does now.
    async fn listeners_then_and_now(&mut self) -> [Vec<Listener>; 2] {
        let now = self.listeners().await.unwrap_or_default();
        let then = self.replace_listeners(now.clone());
        // Its port stands in only for a Unix socket that the server never opens.
        if !self.listens_as_told(&then) && self.listens_as_told(&now) {
            self.verdict
                .faults
                .push(Fault::ServerNeverListened { delay: self.pair.job.case.delay() });
        }
        [then, now]
    }

    async fn check_unix_socket(&mut self) {
        let [then, now] = self.listeners_then_and_now().await;
        if !self.listens_as_told(&then) {
            self.circumstances.skip = Some(Skip::UsedTcp);
        } else if then.iter().chain(&now).any(|listener| listener.address.is_some()) {
            let text = "The server listens on its port too, so it is started again, with another.";
            self.pair.note(Client, text);
            let check =
                client_check::uses_unix_socket(self.pair.run, self.pair.job, &self.address.path);
            match self.pair.unless_ended(Client, Box::pin(check)).await {
                Ok(Err(fault)) => self.fail_check(fault),
                Ok(Ok(true)) => {}
                _ => self.circumstances.skip = Some(Skip::UsedTcp),
            }
        }
    }

    async fn explain_failure(&mut self, fault: Fault) {
        let may_rerun = matches!(fault, Fault::ClientFailed(_));
        self.verdict.faults.push(fault);
        let [then, now] = self.listeners_then_and_now().await;
        if !self.listens_as_told(&then) {
            return self.verdict.faults.push(Fault::ListenedOnPort(self.address.port));
        }
        // A server may open its IPv6 and IPv4 sockets one after the other.
        self.circumstances.further_socket = may_rerun
            && self.request.reason != Reason::FurtherSocket
            && now.iter().all(|listener| listener.ours)
            && now.iter().any(|listener| !then.contains(listener));
        if !then.iter().any(Listener::takes_ipv4_loopback) {
            let addresses = then.iter().filter_map(|listener| listener.address);
            self.verdict.faults.push(Fault::ListenedOnlyOn(addresses.collect()));
        }
    }

    async fn judge_stop(&mut self) {
        let (fault, _) = self.stop_server().await;
        self.verdict.faults.extend(fault);
    }

    /// What was wrong with its ending, and whether it had reported a failure to bind.
    async fn stop_server(&mut self) -> (Option<Fault>, bool) {
        let job = self.pair.job;
        let signal = job.launcher(Server).rules().signals.then(|| job.case.stop_signal());
        let Some(server) = self.pair.running(Server) else { return (None, false) };
        let judge = |ending: Ending| {
            (ending, (!ending.is_good_after(signal)).then_some(Fault::ServerEndedBadly(ending)))
        };
        let (ending, fault) = match (server.process.ending().await, signal) {
            (Some(ending), _) => (ending, Some(Fault::ServerEndedEarly(ending))),
            (None, None) => judge(self.pair.kill(Server).await),
            (None, Some(signal)) => {
                server.process.signal(signal);
                self.pair.is_stopping = true;
                let mut grace = TimeLimit::runners(GRACE, self.pair.now());
                match self.pair.wait(&mut grace, Server).await {
                    Wake::Ended(ending) => judge(ending),
                    Wake::TimeUp | Wake::Interrupted => {
                        let fault = Fault::ServerIgnoredStop { signal, grace: GRACE };
                        (self.pair.kill(Server).await, Some(fault))
                    }
                }
            }
        };
        (fault, self.pair.finish(Server, ending).await)
    }
}

impl Listener {
    /// True of a Unix socket too, since it has no address to get wrong.
    fn takes_ipv4_loopback(&self) -> bool {
        self.address.is_none_or(|address| match address.ip().to_canonical() {
            IpAddr::V4(ip) => ip.is_unspecified() || ip == Ipv4Addr::LOCALHOST,
            IpAddr::V6(_) => false,
        })
    }
}
