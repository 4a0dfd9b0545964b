//! One pairing of a server and a client, and the commands that it runs.

use crate::address::{Address, SocketKind};
use crate::case_id::CaseId;
use crate::flags::Flags;
use crate::relay_checks::tested_role;
use crate::role::Role;
use crate::side::{PEER_PROTOCOL_FLAG, PEER_TIMEOUT_FLAG, Side, SideKind};
use crate::source::Author;
use crate::version_skew::IdlComparison;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;
use thrift_cross_vocabulary::{CheckSpec, RelayCheck, Tested, plain_name, without_multiplexing};

const DEFAULT_DELAY: Duration = Duration::from_secs(5);
const CHECK_TIMEOUTS: u32 = 6;
/// Rewritten messages are larger, and some come with pauses.
const RELAY_CHECK_TIMEOUTS: u32 = 2;
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(5);
const DEFAULT_STOP_SIGNAL: i32 = 1;

/// The protocol or transport that each side is passed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Choice {
    pub server: Arc<str>,
    pub client: Arc<str>,
    /// Its part of the case name.
    pub label: Arc<str>,
    /// What the two sides have paired on: the `spec` of their `spec:impl`.
    pub specs: Vec<Arc<str>>,
}

impl Choice {
    pub fn new(server: &Arc<str>, client: &Arc<str>) -> Self {
        let label =
            if server == client { server.clone() } else { format!("{server}-{client}").into() };
        Self { server: server.clone(), client: client.clone(), label, specs: Vec::new() }
    }

    /// For a case that starts no program, and has this word in its name.
    pub fn of_word(word: &str) -> Arc<Self> {
        Arc::new(Self::new(&word.into(), &word.into()))
    }

    pub fn of(&self, role: Role) -> &str {
        match role {
            Role::Server => &self.server,
            Role::Client => &self.client,
        }
    }

    /// The words by which `--protocol` or `--transport` finds a case.
    pub fn words(&self) -> Vec<&str> {
        let passed = [&*self.server, &*self.client];
        let written = passed.into_iter().chain(self.specs.iter().map(|spec| &**spec));
        let with_aliases = written
            .flat_map(|name| [name, plain_name(name), without_multiplexing(name).unwrap_or(name)]);
        with_aliases.chain([&*self.label]).collect()
    }
}

/// What the known failures and the flaky list say of a case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expected {
    Pass,
    Failure,
    /// It is listed as flaky, whether or not it is a known failure too.
    Either,
}

#[derive(Clone, Debug)]
pub struct Case {
    pub(crate) name: Arc<str>,
    pub(crate) id: CaseId,
    pub(crate) server: Arc<Side>,
    pub(crate) client: Arc<Side>,
    pub(crate) protocol: Arc<Choice>,
    pub(crate) transport: Arc<Choice>,
    pub(crate) expected: Expected,
    pub(crate) is_debugged: bool,
    pub(crate) idl_comparison: Option<IdlComparison>,
    pub(crate) relay_check: Option<Arc<RelayCheck>>,
    /// See [`Case::reports_check`].
    pub(crate) left_out_checks: Option<Arc<[&'static str]>>,
}

impl Case {
    pub(crate) fn new(
        server: &Arc<Side>,
        client: &Arc<Side>,
        protocol: &Arc<Choice>,
        transport: &Arc<Choice>,
        socket: &Arc<str>,
    ) -> Self {
        let values = [&server.name, &client.name, &protocol.label, &transport.label, socket];
        let id = CaseId::from(values.map(Arc::clone));
        Self {
            name: id.name().into(),
            id,
            server: server.clone(),
            client: client.clone(),
            protocol: protocol.clone(),
            transport: transport.clone(),
            expected: Expected::Pass,
            is_debugged: false,
            idl_comparison: None,
            relay_check: None,
            left_out_checks: None,
        }
    }

    /// Unique in its matrix, and free of path separators and control characters.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn id(&self) -> &CaseId {
        &self.id
    }

    pub fn side(&self, role: Role) -> &Side {
        match role {
            Role::Server => &self.server,
            Role::Client => &self.client,
        }
    }

    pub fn expected(&self) -> Expected {
        self.expected
    }

    pub fn is_known_failure(&self) -> bool {
        self.expected == Expected::Failure
    }

    pub fn socket_kind(&self) -> SocketKind {
        SocketKind::of(&self.id.socket)
    }

    /// The most time for the server to start listening.
    pub fn delay(&self) -> Duration {
        self.server.delay.max(self.client.delay).unwrap_or(DEFAULT_DELAY)
    }

    /// The most time for the client.
    pub fn timeout(&self) -> Duration {
        let times = match (self.client.check(), self.relay_check()) {
            // The reference client sits out several silences to learn which check a server breaks.
            (Some(_), _) => CHECK_TIMEOUTS,
            (_, Some(_)) => RELAY_CHECK_TIMEOUTS,
            _ => 1,
        };
        self.written_timeout().saturating_mul(times)
    }

    fn written_timeout(&self) -> Duration {
        self.server.timeout.max(self.client.timeout).unwrap_or(DEFAULT_TIMEOUT)
    }

    /// The conformance check that the reference peer or the relay makes, and the side that it tests.
    pub fn check(&self) -> Option<(&CheckSpec, Role)> {
        let by_peer = |tested: Role| Some((self.side(tested.other()).check()?, tested));
        let by_relay = self.relay_check().map(|check| (&check.spec, tested_role(check)));
        by_relay.or_else(|| Role::BOTH.into_iter().find_map(by_peer))
    }

    /// Whether it has to fail when the check `name` blocks it. That is so for a *must* whose own
    /// case, on the same program and layers, the selection leaves out.
    pub fn reports_check(&self, name: &str) -> bool {
        self.left_out_checks.as_ref().is_some_and(|checks| checks.contains(&name))
    }

    /// Whether it is a check that is likely to take its whole time limit if it is broken.
    pub fn may_hang(&self) -> bool {
        self.check().is_some_and(|(check, _)| check.may_hang)
    }

    pub fn is_debugged(&self) -> bool {
        self.is_debugged
    }

    /// Whether it is a feature test or a conformance check, in which a side may be wrong on purpose.
    pub fn tests_refusals(&self) -> bool {
        let changes_nothing = self.relay_check().is_some_and(|it| it.tested == Tested::Pair);
        self.client.is_feature() || (self.check().is_some() && !changes_nothing)
    }

    /// Whether that side is the reference peer, and what it finds wrong with the other counts. It
    /// does not where the other is a feature test or a check, which send bad calls on purpose.
    pub fn counts_findings_of(&self, role: Role) -> bool {
        let is_sent_bad_calls = role == Role::Server && self.client.check().is_some();
        self.side(role).is_peer() && !self.client.is_feature() && !is_sent_bad_calls
    }

    pub(crate) fn has_only_added_sides(&self) -> bool {
        self.server.author == Author::Added && self.client.author == Author::Added
    }

    /// Whether it fails in the place of all the cases of an agent that could not be asked.
    pub fn stands_for_silent_agent(&self) -> bool {
        matches!(self.server.kind, SideKind::SilentAgent)
    }

    /// The socket, transport and protocol, as its client knows them.
    pub fn client_values(&self) -> [&str; 3] {
        [&self.id.socket, self.transport.of(Role::Client), self.protocol.of(Role::Client)]
    }

    pub fn stop_signal(&self) -> i32 {
        self.server.stop_signal.max(self.client.stop_signal).unwrap_or(DEFAULT_STOP_SIGNAL)
    }

    pub fn flags<'a>(&'a self, role: Role, added: &'a [String]) -> Flags<'a> {
        let protocol = self.protocol.of(role);
        let transport = self.transport.of(role);
        let is_own = !matches!(self.side(role).kind, SideKind::StandIn);
        let added = if is_own { added } else { &[] };
        let remote_args = self.side(role.other()).remote_args.iter().filter(|_| is_own).cloned();
        let from_partner = self.peer_argument(role).into_iter().chain(remote_args).collect();
        Flags { role, protocol, transport, socket: &self.id.socket, from_partner, added }
    }

    /// The side's command line, with `argv[0]` as written.
    pub fn argv(&self, role: Role, address: &Address, added: &[String]) -> Vec<String> {
        self.side(role).argv(&self.flags(role, added), address)
    }

    /// What is added to the environment that the side inherits.
    pub fn environment(&self, role: Role, address: &Address) -> BTreeMap<String, String> {
        self.side(role).environment(&self.flags(role, &[]), address)
    }

    /// Whether one server process could serve both cases.
    pub fn shares_server_with(&self, other: &Case) -> bool {
        // A server that makes a check prints some findings only once.
        Arc::ptr_eq(&self.server, &other.server)
            && self.server.check().is_none()
            && self.server_configuration() == other.server_configuration()
    }

    pub(crate) fn server_configuration(&self) -> (&str, &str, &str, &[String], i32, Option<&str>) {
        (
            &self.protocol.server,
            &self.transport.server,
            &self.id.socket,
            &self.client.remote_args,
            self.stop_signal(),
            self.protocol_to_insist_on(),
        )
    }

    /// The peer's server takes a call without a header or a service's name, and has to be told if
    /// that is not what the case is about.
    fn protocol_to_insist_on(&self) -> Option<&str> {
        let told = &*self.protocol.client;
        let has_fallback = told == "header" || without_multiplexing(told).is_some();
        Some(told).filter(|_| has_fallback && self.counts_findings_of(Role::Server))
    }

    /// What the reference peer is told of a case, beyond what any program is.
    fn peer_argument(&self, role: Role) -> Option<String> {
        match role {
            Role::Server => {
                self.protocol_to_insist_on().map(|told| format!("{PEER_PROTOCOL_FLAG}{told}"))
            }
            // The client gives up before it is killed, and can then say how far a silent server got.
            Role::Client => self.counts_findings_of(role).then(|| {
                let seconds = (self.written_timeout().as_secs_f64() * 0.8) as u32;
                format!("{PEER_TIMEOUT_FLAG}{}", seconds.max(1))
            }),
        }
    }

    /// Whether running either case would do exactly the same.
    pub(crate) fn runs_like(&self, other: &Case) -> bool {
        let address = Address::placeholder();
        let same_program = |role| {
            let ours = self.side(role);
            let theirs = other.side(role);
            self.argv(role, &address, &[]) == other.argv(role, &address, &[])
                && self.environment(role, &address) == other.environment(role, &address)
                && ours.workdir == theirs.workdir
                && ours.service() == theirs.service()
        };
        let limits = |case: &Case| (case.delay(), case.timeout(), case.stop_signal());
        Role::BOTH.into_iter().all(same_program)
            && limits(self) == limits(other)
            && self.relay_check.is_none()
            && other.relay_check.is_none()
    }
}
