//! A server or a client, as a `tests.json` defines it.

use crate::placeholders::Placeholder;
use crate::side_idl::SideIdl;
use crate::source::Author;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use thrift_cross_idl::Service;
use thrift_cross_vocabulary::{CheckSpec, THRIFT_TEST};

pub const PEER_PROGRAM: &str = "thrift-cross-peer";
pub(crate) const PEER_CHECK_FLAG: &str = "--check=";
pub(crate) const PEER_PROTOCOL_FLAG: &str = "--client-protocol=";
pub(crate) const PEER_TIMEOUT_FLAG: &str = "--timeout=";

/// Each `spec` that a side offers, with the `impl`s that it can be passed for it.
pub(crate) type Offers = BTreeMap<Arc<str>, Box<[Arc<str>]>>;

/// Where a side of an agent's is.
#[derive(Clone, Debug)]
pub struct OnAgent {
    pub agent: String,
    /// Among [`crate::agent_sides`], by which the runner names it to the agent.
    pub position: usize,
    pub(crate) is_built: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum SideKind {
    /// Any test program.
    Program,
    /// A client of `features/tests.json`.
    Feature,
    /// The reference peer.
    Peer,
    /// The reference peer, as it puts the other side to this check.
    Check(Box<CheckSpec>),
    /// The reference peer in the place of another side. It gets no arguments meant for that side.
    StandIn,
    /// It stands for all the sides of an agent that could not be asked.
    SilentAgent,
}

/// A server or a client: a target's root merged with that side's object.
#[derive(Clone, Debug)]
pub struct Side {
    pub name: Arc<str>,
    pub(crate) kind: SideKind,
    /// Never empty.
    pub command: Vec<String>,
    /// Normalised. Relative to the folder of `tests.json`, unless it was written as absolute.
    pub workdir: PathBuf,
    pub env: BTreeMap<String, String>,
    /// Those that `command` and `env` hold.
    pub(crate) placeholders: BTreeSet<Placeholder>,
    pub(crate) idl: Option<SideIdl>,
    /// If so, its paths are the agent's, and mean nothing on this machine.
    pub on_agent: Option<OnAgent>,
    /// Paths in `workdir` without which the side counts as not built.
    pub(crate) requires: Vec<String>,
    pub(crate) author: Author,
    /// The file and target, for messages.
    pub(crate) origin: String,
    pub(crate) platforms: Vec<String>,
    pub(crate) protocols: Offers,
    pub(crate) transports: Offers,
    pub(crate) sockets: BTreeSet<Arc<str>>,
    pub(crate) remote_args: Vec<String>,
    pub(crate) extra_args: Vec<String>,
    pub(crate) join_args: bool,
    pub(crate) delay: Option<Duration>,
    pub(crate) timeout: Option<Duration>,
    pub(crate) stop_signal: Option<i32>,
}

impl Side {
    /// The kind and spelling of each value on which this side can pair.
    pub(crate) fn offered(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let protocols = self.protocols.keys().map(|spec| ("protocol", &**spec));
        let transports = self.transports.keys().map(|spec| ("transport", &**spec));
        protocols.chain(transports).chain(self.sockets.iter().map(|socket| ("socket", &**socket)))
    }

    /// The service that its `idl` defines, if it has that key.
    pub fn service(&self) -> Option<&Service> {
        self.idl.as_ref().map(|idl| &*idl.service)
    }

    /// Of the text of its `idl`, with the includes.
    pub fn idl_digest(&self) -> Option<u64> {
        self.idl.as_ref().map(|idl| idl.digest)
    }

    /// Two sides pair only if this is the same.
    pub fn service_name(&self) -> &str {
        self.service().map_or(THRIFT_TEST, Service::short_name)
    }

    /// Whether its service is another than ThriftTest.
    pub fn has_own_service(&self) -> bool {
        self.service_name() != THRIFT_TEST
    }

    /// A side that takes its address from a placeholder has a command line of its own.
    pub fn gets_generated_flags(&self) -> bool {
        !self.placeholders.contains(&Placeholder::Port)
            && !self.placeholders.contains(&Placeholder::SocketPath)
    }

    pub fn is_feature(&self) -> bool {
        matches!(self.kind, SideKind::Feature)
    }

    pub fn is_peer(&self) -> bool {
        matches!(self.kind, SideKind::Peer | SideKind::Check(_) | SideKind::StandIn)
    }

    /// The check to which this side puts the other.
    pub fn check(&self) -> Option<&CheckSpec> {
        if let SideKind::Check(check) = &self.kind { Some(check) } else { None }
    }

    /// Whether `argument` is one that the runner gives this side for being the peer.
    pub fn is_peer_argument(&self, argument: &str) -> bool {
        let flags = [PEER_PROTOCOL_FLAG, PEER_TIMEOUT_FLAG];
        let value = flags.iter().find_map(|flag| argument.strip_prefix(flag));
        self.is_peer()
            && value.is_some_and(|it| it.bytes().all(|byte| byte.is_ascii_alphanumeric()))
    }

    pub fn agent(&self) -> Option<&str> {
        self.on_agent.as_ref().map(|place| &*place.agent)
    }

    pub(crate) fn runs_on(&self, platform: &str) -> bool {
        self.platforms.is_empty() || self.platforms.iter().any(|name| name == platform)
    }
}
