//! What a check is.

use crate::{Outgoing, Step};
use thrift_cross_vocabulary::{CheckSpec, ClientMust, Level};
use thrift_cross_wire::{Received, Stack, Violation};

/// How a check tests a client, which chooses its own calls.
#[derive(Clone, Copy, Debug)]
pub enum OfClient {
    /// Replies are varied, and the client has to pass.
    Accepts,
    /// Replies are varied so as to be wrong, and the client has to fail.
    Notices,
    /// Judges each call, or gives `None` for one that has nothing to do with the check. The client
    /// has to pass too.
    Sends(fn(&Received) -> Option<Result<(), Violation>>),
    /// The same, for what the calls alone show. So a client that fails can still be judged.
    Writes(fn(&Received) -> Option<Result<(), Violation>>),
}

#[derive(Clone, Copy, Debug)]
pub struct Check {
    pub name: &'static str,
    pub level: Level,
    /// One sentence.
    pub rule: &'static str,
    /// The clause of a specification, or the public report, behind the rule.
    pub source: &'static str,
    pub protocols: &'static [&'static str],
    pub transports: &'static [&'static str],
    /// Changes each call to a server, and each reply to a client.
    pub vary: fn(&mut Outgoing),
    pub of_server: Option<fn() -> Vec<Step>>,
    pub of_client: Option<OfClient>,
    /// What the server under test is started with, beyond the usual.
    pub server_flags: &'static [&'static str],
    /// The earlier checks that have to hold before a miss can be put down to this one.
    pub needs: &'static [&'static str],
    /// What it sends may not be sent to a side that speaks HTTP/1.0.
    pub is_only_for_http_1_1: bool,
    /// After this many changed replies, a client gets the usual ones.
    pub most_varied_replies: usize,
    /// How long the reference client may take.
    pub timeout_seconds: u32,
    /// A program that breaks it tends to wait until its time is up.
    pub may_hang: bool,
}

impl Check {
    /// The check that a client has to pass before its other results say anything.
    pub const USUAL_REPLIES: &str = "usual-replies";

    /// The same for a server.
    pub const VOID: &str = "void";

    pub fn all() -> impl Iterator<Item = &'static Self> {
        crate::checks::BY_TOPIC.into_iter().flatten()
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        Self::all().find(|check| check.name == name)
    }

    /// What the runner needs to know of every check.
    pub fn specs() -> Vec<CheckSpec> {
        Self::all().map(Self::spec).collect()
    }

    pub fn spec(&self) -> CheckSpec {
        CheckSpec {
            name: self.name,
            level: self.level,
            rule: self.rule,
            source: self.source,
            protocols: self.protocols,
            transports: self.transports,
            runs_over_tls: self.runs_over_tls(),
            timeout_seconds: self.timeout_seconds,
            may_hang: self.may_hang,
            tests_servers: self.of_server.is_some(),
            client_must: self.of_client.map(|test| match test {
                OfClient::Notices => ClientMust::Fail,
                OfClient::Accepts | OfClient::Sends(_) => ClientMust::Pass,
                OfClient::Writes(_) => ClientMust::PassOrFail,
            }),
            server_flags: self.server_flags,
            client_needs: self.needed_of_client().into_iter().map(Self::spec).collect(),
        }
    }

    /// There are none if it tests only clients.
    pub fn server_steps(&self) -> Vec<Step> {
        self.of_server.map_or_else(Vec::new, |steps| steps())
    }

    pub fn applies_to(&self, stack: Stack) -> bool {
        let has =
            |protocol| self.transports.iter().any(|it| Stack::named(protocol, it) == Some(stack));
        self.protocols.iter().copied().any(has)
    }

    pub(crate) const fn must(name: &'static str, rule: &'static str, source: &'static str) -> Self {
        Self {
            name,
            level: Level::Must,
            rule,
            source,
            // Multiplexing changes only a message's name, so most checks gain nothing from it.
            protocols: &["binary", "compact", "json", "header"],
            transports: &["buffered", "framed", "http", "zlib"],
            vary: |_| {},
            of_server: None,
            of_client: None,
            server_flags: &[],
            needs: &[],
            is_only_for_http_1_1: false,
            most_varied_replies: usize::MAX,
            // Some servers meet bad input with silence, and most checks have few calls to make.
            timeout_seconds: 4,
            may_hang: false,
        }
    }

    pub(crate) const fn should(
        name: &'static str,
        rule: &'static str,
        source: &'static str,
    ) -> Self {
        Self { level: Level::Should, ..Self::must(name, rule, source) }
    }

    pub(crate) const fn protocols(self, protocols: &'static [&'static str]) -> Self {
        Self { protocols, ..self }
    }

    pub(crate) const fn also_multiplexed(self) -> Self {
        self.protocols(&[
            "binary", "compact", "json", "header", "multi", "multic", "multij", "multih",
        ])
    }

    pub(crate) const fn transports(self, transports: &'static [&'static str]) -> Self {
        Self { transports, ..self }
    }

    pub(crate) const fn varying(self, vary: fn(&mut Outgoing)) -> Self {
        Self { vary, ..self }
    }

    pub(crate) const fn server(self, steps: fn() -> Vec<Step>) -> Self {
        Self { of_server: Some(steps), ..self }
    }

    pub(crate) const fn client(self, test: OfClient) -> Self {
        Self { of_client: Some(test), ..self }
    }

    /// Both sides have to accept what `vary` makes of ordinary messages.
    pub(crate) const fn accepted(self, vary: fn(&mut Outgoing)) -> Self {
        self.varying(vary).server(crate::values::sample).client(OfClient::Accepts)
    }

    pub(crate) const fn needs(self, needs: &'static [&'static str]) -> Self {
        Self { needs, ..self }
    }

    pub(crate) const fn only_http_1_1(self) -> Self {
        Self { is_only_for_http_1_1: true, ..self }
    }

    pub(crate) const fn first_replies(self, most_varied_replies: usize) -> Self {
        Self { most_varied_replies, ..self }
    }

    pub(crate) const fn timeout(self, timeout_seconds: u32) -> Self {
        Self { timeout_seconds, ..self }
    }

    pub(crate) const fn may_hang(self) -> Self {
        Self { may_hang: true, ..self }
    }

    pub(crate) const fn server_flags(self, server_flags: &'static [&'static str]) -> Self {
        Self { server_flags, ..self }
    }
}
