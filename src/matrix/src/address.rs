//! Where a server listens.

/// The sockets for which a program gets further arguments. Any other word is plain TCP.
pub(crate) const SOCKETS_WITH_FLAGS: [&str; 4] =
    ["ip-ssl", "domain", "domain-socketactivated", "abstract"];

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
