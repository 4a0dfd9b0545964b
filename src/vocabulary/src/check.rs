//! What the runner needs to know of a conformance check, to make its cases and to judge them.

/// With a check's name, makes the name of its target.
pub const TARGET_PREFIX: &str = "ref.";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// Breaking it fails the case.
    Must,
    /// The specification is silent or only advises, and Apache's libraries differ. Breaking it is
    /// reported, and passes.
    Should,
}

impl Level {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Must => "must",
            Self::Should => "should",
        }
    }
}

/// How a client has to end under a check.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClientMust {
    Pass,
    /// It is given a wrong reply.
    Fail,
    /// The reference server judges its calls, so its ending adds nothing.
    PassOrFail,
}

#[derive(Clone, Debug)]
pub struct CheckSpec {
    pub name: &'static str,
    pub level: Level,
    pub rule: &'static str,
    pub source: &'static str,
    pub protocols: &'static [&'static str],
    pub transports: &'static [&'static str],
    /// Whether it runs over TLS even for a target that has a socket without.
    pub runs_over_tls: bool,
    /// How long the reference client may take.
    pub timeout_seconds: u32,
    /// A program that breaks it tends to wait until its time is up.
    pub may_hang: bool,
    pub tests_servers: bool,
    /// `None` if it does not test clients.
    pub client_must: Option<ClientMust>,
    /// What the server under test is started with, beyond the usual.
    pub server_flags: &'static [&'static str],
    /// The checks that a client must pass before it can be said to break this one, the most basic
    /// first. For a server, the reference client makes such checks itself.
    pub client_needs: Vec<CheckSpec>,
}
