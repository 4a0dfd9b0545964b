//! One pairing of a server and a client, and the commands that it runs.

use crate::flags::Flags;
use crate::side::Side;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

const DEFAULT_DELAY: Duration = Duration::from_secs(5);
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(5);
const DEFAULT_STOP_SIGNAL: i32 = 1;

/// The sockets for which [`Case::argv`] adds arguments. Any other word is plain TCP.
pub(crate) const SOCKETS_WITH_FLAGS: [&str; 4] =
    ["ip-ssl", "domain", "domain-socketactivated", "abstract"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Role {
    Server,
    Client,
}

impl Role {
    pub const BOTH: [Role; 2] = [Role::Server, Role::Client];

    pub fn other(self) -> Role {
        match self {
            Role::Server => Role::Client,
            Role::Client => Role::Server,
        }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Role::Server => "server",
            Role::Client => "client",
        }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.as_str())
    }
}

/// Where a server is expected to listen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SocketKind {
    Tcp,
    /// A Unix socket in the file system.
    Domain,
    /// A Unix socket in Linux's abstract namespace.
    Abstract,
}

impl SocketKind {
    /// Of an entry in `sockets`.
    pub fn of(socket: &str) -> Self {
        match socket {
            "domain" | "domain-socketactivated" => SocketKind::Domain,
            "abstract" => SocketKind::Abstract,
            _ => SocketKind::Tcp,
        }
    }
}

/// The port and socket path that one attempt passes to both programs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    pub port: u16,
    pub path: String,
}

impl Address {
    /// The address shown where no case is running.
    pub fn placeholder() -> Self {
        Self { port: 9090, path: "/tmp/ThriftTest.thrift.9090".into() }
    }
}

/// The protocol or transport that each side is passed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Choice {
    pub server: Arc<str>,
    pub client: Arc<str>,
    /// Its part of the case name.
    pub label: Arc<str>,
}

impl Choice {
    pub fn new(server: &Arc<str>, client: &Arc<str>) -> Self {
        let label =
            if server == client { server.clone() } else { format!("{server}-{client}").into() };
        Self { server: server.clone(), client: client.clone(), label }
    }

    fn of(&self, role: Role) -> &str {
        match role {
            Role::Server => &self.server,
            Role::Client => &self.client,
        }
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
    pub(crate) server: Arc<Side>,
    pub(crate) client: Arc<Side>,
    pub(crate) protocol: Arc<Choice>,
    pub(crate) transport: Arc<Choice>,
    pub(crate) socket: Arc<str>,
    pub(crate) expected: Expected,
}

impl Case {
    /// Joins the five values of a case, as results.json lists them, into its name.
    pub fn name_of([server, client, protocol, transport, socket]: [&str; 5]) -> String {
        [server, "-", client, "_", protocol, "_", transport, "-", socket].concat()
    }

    /// Unique in its matrix, and free of path separators and control characters.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Server, client, protocol, transport and socket, as they stand in the name.
    pub fn values(&self) -> [&str; 5] {
        let (protocol, transport) = (&self.protocol.label, &self.transport.label);
        [&self.server.name, &self.client.name, protocol, transport, &self.socket]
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
        SocketKind::of(&self.socket)
    }

    /// The most time for the server to start listening.
    pub fn delay(&self) -> Duration {
        self.server.delay.max(self.client.delay).unwrap_or(DEFAULT_DELAY)
    }

    /// The most time for the client.
    pub fn timeout(&self) -> Duration {
        self.server.timeout.max(self.client.timeout).unwrap_or(DEFAULT_TIMEOUT)
    }

    /// The same case, with no time limit that a debugger on that side could trip.
    pub fn for_debugger(&self, role: Role) -> Self {
        const YEAR: Duration = Duration::from_secs(365 * 24 * 3600);
        let mut client = Side::clone(&self.client);
        (client.timeout, client.is_debugged) = (Some(YEAR), true);
        if role == Role::Server {
            client.delay = Some(YEAR);
        }
        Self { client: client.into(), ..self.clone() }
    }

    pub fn is_debugged(&self) -> bool {
        self.client.is_debugged
    }

    /// The socket, transport and protocol, as its client knows them.
    pub fn client_values(&self) -> [&str; 3] {
        [&self.socket, self.transport.of(Role::Client), self.protocol.of(Role::Client)]
    }

    pub fn stop_signal(&self) -> i32 {
        self.server.stop_signal.max(self.client.stop_signal).unwrap_or(DEFAULT_STOP_SIGNAL)
    }

    pub fn flags<'a>(&'a self, role: Role, added: &'a [String]) -> Flags<'a> {
        let (protocol, transport) = (self.protocol.of(role), self.transport.of(role));
        let is_own = !self.side(role).is_stand_in;
        let added = if is_own { added } else { &[] };
        let remote_args = self.side(role.other()).remote_args.iter().filter(|_| is_own).cloned();
        let from_partner = self.peer_argument(role).into_iter().chain(remote_args).collect();
        Flags { role, protocol, transport, socket: &self.socket, from_partner, added }
    }

    /// The side's command line, with `argv[0]` as written.
    pub fn argv(&self, role: Role, address: &Address, added: &[String]) -> Vec<String> {
        self.side(role).argv(&self.flags(role, added), address)
    }

    /// Whether one server process could serve both cases.
    pub fn shares_server_with(&self, other: &Case) -> bool {
        // A check reports some things only once.
        Arc::ptr_eq(&self.server, &other.server)
            && self.server.check().is_none()
            && self.server_configuration() == other.server_configuration()
    }

    pub(crate) fn server_configuration(&self) -> (&str, &str, &str, &[String], i32, Option<&str>) {
        let (protocol, transport) = (&self.protocol.server, &self.transport.server);
        (
            protocol,
            transport,
            &self.socket,
            &self.client.remote_args,
            self.stop_signal(),
            self.protocol_to_insist_on(),
        )
    }

    /// Whether running either case would do exactly the same.
    pub(crate) fn runs_like(&self, other: &Case) -> bool {
        let address = Address::placeholder();
        let same_program = |role| {
            let (ours, theirs) = (self.side(role), other.side(role));
            self.argv(role, &address, &[]) == other.argv(role, &address, &[])
                && (&ours.workdir, &ours.env) == (&theirs.workdir, &theirs.env)
        };
        let limits = |case: &Case| (case.delay(), case.timeout(), case.stop_signal());
        Role::BOTH.into_iter().all(same_program) && limits(self) == limits(other)
    }
}
