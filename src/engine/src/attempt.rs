//! The life of one pair: start the server, run the client, watch, stop the server, judge.

use crate::allowance::Allowance;
use crate::ending::Ending;
use crate::pair::{Pair, Until, Wake};
use crate::platform::{Listener, Platform, Process, Usage};
use crate::verdict::{Fault, Verdict};
use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr};
use std::time::Duration;
use thrift_cross_matrix::Role::{self, Client, Server};
use thrift_cross_matrix::SocketKind;

/// How long the server is watched after the client ends, to catch a crash on disconnect.
const WATCH: Duration = Duration::from_millis(50);
/// How long a server has to end after its stop signal.
const GRACE: Duration = Duration::from_secs(2);
const PROMPT_STOP: Duration = Duration::from_millis(50);

/// No system announces a new listener, so it is asked for: often at first, then less.
const SHORTEST_LOOK: Duration = Duration::from_millis(2);
const LONGEST_LOOK: Duration = Duration::from_millis(25);

/// A pair that waited this long for CPU, and several times longer than it ran, may have tripped a
/// time limit of its own.
const STARVED: Duration = Duration::from_millis(250);
const STARVED_RATIO: u32 = 4;

/// Too many open files, in the system or the process. The numbers are the same on Fuchsia.
const DESCRIPTOR_ERRORS: [i32; 2] = [23, 24];

/// A verdict, and what speaks for another attempt.
#[derive(Debug, Default)]
pub(crate) struct Finding {
    pub verdict: Verdict,
    pub port_taken: bool,
    /// The verdict may be the machine's doing.
    pub crowded: bool,
    pub reused_server: bool,
}

struct Life<'p, 'a, 'r, P: Platform> {
    pair: &'p mut Pair<'a, 'r, P>,
    finding: Finding,
    /// The runner stood still for a while, and so did any program that filled its pipe.
    paused: bool,
}

/// With `keep_server`, a server whose client passed is left running.
pub(crate) async fn run<P: Platform>(pair: &mut Pair<'_, '_, P>, keep_server: bool) -> Finding {
    let reused_server = pair.running(Server).is_some();
    let finding = Finding { reused_server, ..Finding::default() };
    let mut life = Life { pair, finding, paused: false };
    if life.start(Server) {
        life.with_server(keep_server).await;
    }
    if life.paused && !life.finding.verdict.passed() {
        life.blame_machine(Client, "The runner was paused during this attempt.");
    }
    life.finding
}

impl<P: Platform> Life<'_, '_, '_, P> {
    async fn with_server(&mut self, keep_server: bool) {
        if self.finding.reused_server {
            self.pair.note(Server, "This server is reused: an earlier case started it.");
        } else if !self.await_listener().await {
            let bind_failed = self.stop_server(false).await;
            self.finding.port_taken |= bind_failed;
            return;
        }
        self.examine().await;
        let alive = self.pair.running(Server).is_some_and(|it| it.process.ending().is_none());
        if !(keep_server && alive && self.finding.verdict.passed() && !self.finding.crowded) {
            self.stop_server(true).await;
        }
    }

    fn fault(&mut self, fault: Fault) {
        self.finding.verdict.faults.push(fault);
    }

    fn blame_machine(&mut self, role: Role, why: &str) {
        self.finding.crowded = true;
        self.pair.note(role, why);
    }

    fn start(&mut self, role: Role) -> bool {
        let Err(cause) = self.pair.start(role) else { return true };
        self.check_shortage(role, &cause);
        self.fault(Fault::CannotStart { role, cause: cause.to_string() });
        false
    }

    fn check_shortage(&mut self, role: Role, error: &io::Error) {
        let shortage = matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::OutOfMemory)
            || error.raw_os_error().is_some_and(|code| DESCRIPTOR_ERRORS.contains(&code));
        if shortage && self.pair.crowd.has_others() {
            self.blame_machine(role, "The machine had no room for another process.");
        }
    }

    async fn finish(&mut self, role: Role, ending: Ending) -> bool {
        if ending == Ending::OutOfMemory && self.pair.crowd.has_others() {
            self.blame_machine(role, "Memory ran out while other cases were running.");
        }
        self.pair.finish(role, ending).await
    }

    /// Reads how a wait went. Returns false if the program was late, or cannot be said not to be.
    fn was_in_time(&mut self, role: Role, allowance: &Allowance, done: bool) -> bool {
        self.paused |= allowance.paused;
        let extension = allowance.extension().as_secs_f64();
        if extension >= 0.1 {
            let text =
                format!("It had {extension:.1} s more, which it had spent waiting for a CPU.");
            self.pair.note(role, &text);
        }
        if allowance.cut_short || (done && allowance.in_overtime) {
            self.blame_machine(role, "It was late, but other cases may have held it up.");
        }
        if done && allowance.passed_unseen() {
            self.blame_machine(role, "Its time ran out while the runner was paused.");
        }
        done && !allowance.in_overtime
    }

    /// Returns whether the server listens, in time.
    async fn await_listener(&mut self) -> bool {
        let delay = self.pair.case().delay();
        let mut allowance = self.pair.allowance(delay);
        let mut listeners = Vec::new();
        while !self.listens_as_told(&listeners) {
            let look = (allowance.counted() / 4).clamp(SHORTEST_LOOK, LONGEST_LOOK);
            let pair = &*self.pair;
            let credit =
                |elapsed| pair.crowd.settled_credit(elapsed, pair.usage(Server), Usage::default());
            let Some(nap) = allowance.next_nap(look, credit) else { break };
            match self.pair.nap(nap, Until::EndOrInterruption(Server)).await {
                Wake::TimeUp => {}
                Wake::Ended(ending) => {
                    let left = self.pair.listeners().await.unwrap_or_default();
                    self.finding.port_taken = left.iter().any(|listener| !listener.ours);
                    return self.give_up(Fault::ServerEndedFirst(ending));
                }
                Wake::Interrupted => return self.give_up(Fault::Interrupted),
            }
            listeners = match self.pair.listeners().await {
                Ok(listeners) => listeners,
                Err(cause) => {
                    self.check_shortage(Server, &cause);
                    return self.give_up(Fault::SetUp { cause: cause.to_string() });
                }
            };
            allowance.wake(self.pair.platform().now());
        }
        let (ours, others): (Vec<_>, Vec<_>) = listeners.into_iter().partition(|each| each.ours);
        let as_told = self.listens_as_told(&ours);
        let in_time = self.was_in_time(Server, &allowance, as_told);
        // With one address ours and the other not, the client might reach either.
        if !others.is_empty() {
            self.finding.port_taken = true;
            return self.give_up(Fault::PortHeldByOther { port: self.pair.port() });
        }
        if !as_told && !ours.is_empty() {
            // Apache's Python programs both do so with HTTP, and test.py passes them.
            let text = format!("The {}.", Fault::ListenedOnPort(self.pair.port()));
            self.pair.note(Server, &text);
        } else if !in_time {
            return self.give_up(Fault::ServerNeverListened { delay });
        }
        self.pair.server.listeners = ours;
        if let Some(server) = self.pair.running(Server) {
            server.starting_up = false;
        }
        true
    }

    fn listens_as_told(&self, listeners: &[Listener]) -> bool {
        let wants_tcp = self.pair.case().socket_kind() == SocketKind::Tcp;
        listeners.iter().any(|each| each.ours && each.address.is_some() == wants_tcp)
    }

    fn give_up(&mut self, fault: Fault) -> bool {
        self.fault(fault);
        false
    }

    /// Runs the client and watches the server afterwards.
    async fn examine(&mut self) {
        let mut fault = self.run_client().await;
        if self.opened_unix_socket_late().await {
            self.finding.verdict.faults.extend(fault);
            return self.fault(Fault::ServerNeverListened { delay: self.pair.case().delay() });
        }
        if matches!(fault, Some(Fault::ClientFailed(_))) && self.gained_listener().await {
            let text = "The server opened another socket after this client started: it runs again.";
            self.pair.note(Client, text);
            fault = self.run_client().await;
        }
        let Some(fault) = fault else { return };
        let failed = matches!(fault, Fault::ClientFailed(_) | Fault::ClientTimedOut { .. });
        self.fault(fault);
        self.finding.verdict.faults.extend(self.misplaced_server().filter(|_| failed));
    }

    fn misplaced_server(&self) -> Option<Fault> {
        let listeners = &self.pair.server.listeners;
        if !self.listens_as_told(listeners) {
            return Some(Fault::ListenedOnPort(self.pair.port()));
        }
        let addresses = listeners.iter().filter_map(|each| each.address);
        let reachable = listeners.iter().any(Listener::takes_ipv4_loopback);
        (!reachable).then(|| Fault::ListenedOnlyOn(addresses.collect()))
    }

    /// Its port stands in only for a Unix socket that the server never opens.
    async fn opened_unix_socket_late(&self) -> bool {
        !self.listens_as_told(&self.pair.server.listeners)
            && self.listens_as_told(&self.pair.listeners().await.unwrap_or_default())
    }

    /// A server may open its IPv6 and IPv4 sockets one after the other.
    async fn gained_listener(&mut self) -> bool {
        let listeners = self.pair.listeners().await.unwrap_or_default();
        let gained = listeners.iter().any(|each| !self.pair.server.listeners.contains(each))
            && listeners.iter().all(|listener| listener.ours);
        if gained {
            self.pair.server.listeners = listeners;
        }
        gained
    }

    async fn run_client(&mut self) -> Option<Fault> {
        if self.pair.is_interrupted() {
            return Some(Fault::Interrupted);
        }
        let baseline = self.pair.server_baseline();
        if !self.start(Client) {
            return None;
        }
        let timeout = self.pair.case().timeout();
        let mut allowance = self.pair.allowance(timeout);
        let credit = |pair: &Pair<'_, '_, P>, elapsed| {
            let (client, server) = (pair.usage(Client), pair.usage(Server).since(baseline));
            pair.crowd.settled_credit(elapsed, client, server)
        };
        let wake = self.pair.wait(&mut allowance, Until::EndOrInterruption(Client), credit).await;
        let in_time = self.was_in_time(Client, &allowance, matches!(wake, Wake::Ended(_)));
        let (ending, fault) = match wake {
            Wake::Ended(ending) if !in_time => (ending, Some(Fault::ClientTimedOut { timeout })),
            Wake::Ended(ending @ Ending::Exited(0)) => (ending, None),
            Wake::Ended(ending) => {
                self.check_starvation(baseline);
                (ending, Some(Fault::ClientFailed(ending)))
            }
            Wake::TimeUp => (self.pair.kill(Client).await, Some(Fault::ClientTimedOut { timeout })),
            Wake::Interrupted => (self.pair.kill(Client).await, Some(Fault::Interrupted)),
        };
        self.finish(Client, ending).await;
        match self.wait_for_server(WATCH, Until::EndOrInterruption(Server)).await {
            Wake::Interrupted => Some(Fault::Interrupted),
            Wake::TimeUp | Wake::Ended(_) => fault,
        }
    }

    fn check_starvation(&mut self, server_baseline: Usage) {
        let (client, server) =
            (self.pair.usage(Client), self.pair.usage(Server).since(server_baseline));
        let waited = self.pair.crowd.likely_loss(client) + self.pair.crowd.likely_loss(server);
        let cpu = client.cpu + server.cpu;
        if self.pair.crowd.has_others() && waited >= STARVED.max(cpu * STARVED_RATIO) {
            self.blame_machine(
                Client,
                "The pair was starved of CPU while other cases were running.",
            );
        }
    }

    /// A server that ends is judged by its ending however late that is, so overtime is no fault.
    async fn wait_for_server(&mut self, limit: Duration, until: Until) -> Wake {
        let (baseline, mut allowance) = (self.pair.server_baseline(), self.pair.allowance(limit));
        let credit = |pair: &Pair<'_, '_, P>, elapsed| {
            pair.crowd.credit(elapsed, pair.usage(Server).since(baseline), Usage::default())
        };
        let wake = self.pair.wait(&mut allowance, until, credit).await;
        if wake == Wake::TimeUp && allowance.cut_short && self.pair.crowd.has_others() {
            self.blame_machine(Server, "Other cases may have kept it from ending.");
        }
        self.check_pause(&allowance, wake);
        wake
    }

    fn check_pause(&mut self, allowance: &Allowance, wake: Wake) {
        self.paused |= allowance.paused;
        if allowance.paused && matches!(wake, Wake::Ended(_)) {
            self.blame_machine(Server, "It ended while the runner was paused.");
        }
    }

    /// Most servers end at once, which spares reading their usage.
    async fn wait_for_stop(&mut self) -> Wake {
        let mut allowance = self.pair.allowance(PROMPT_STOP);
        let wake = self.pair.wait(&mut allowance, Until::End(Server), |_, _| <_>::default()).await;
        self.check_pause(&allowance, wake);
        match wake {
            Wake::TimeUp => self.wait_for_server(GRACE - PROMPT_STOP, Until::End(Server)).await,
            ended => ended,
        }
    }

    /// Returns whether the server had reported a failure to bind. The ending of a server that never
    /// `listened` is not judged, since the attempt has failed already.
    async fn stop_server(&mut self, listened: bool) -> bool {
        let signal = self.pair.platform().rules().signals.then(|| self.pair.case().stop_signal());
        let Some(server) = self.pair.running(Server) else { return false };
        let judge = |ending: Ending| {
            (ending, (!ending.is_good_after(signal)).then_some(Fault::ServerEndedBadly(ending)))
        };
        let (ending, fault) = match (server.process.ending(), signal) {
            (Some(ending), _) => (ending, Some(Fault::ServerEndedEarly(ending))),
            (None, None) => judge(self.pair.kill(Server).await),
            (None, Some(signal)) => {
                server.process.signal(signal);
                match self.wait_for_stop().await {
                    Wake::Ended(ending) => judge(ending),
                    Wake::TimeUp | Wake::Interrupted => {
                        let fault = Fault::ServerIgnoredStop { signal, grace: GRACE };
                        (self.pair.kill(Server).await, Some(fault))
                    }
                }
            }
        };
        self.finding.verdict.faults.extend(fault.filter(|_| listened));
        self.finish(Server, ending).await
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
