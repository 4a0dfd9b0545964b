//! Listening and connecting.

use socket2::{SockAddr, Socket, Type};
use std::ffi::OsString;
use std::fmt::{self, Display, Formatter};
use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

const BACKLOG: i32 = 1024;

#[derive(Clone)]
pub enum Address {
    Ip { host: String, port: u16 },
    Domain(PathBuf),
    Abstract(OsString),
}

impl Display for Address {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ip { host, port } if host.contains(':') => write!(f, "[{host}]:{port}"),
            Self::Ip { host, port } => write!(f, "{host}:{port}"),
            Self::Domain(path) => path.display().fmt(f),
            Self::Abstract(name) => write!(f, "@{}", name.display()),
        }
    }
}

impl Address {
    fn resolve(&self) -> io::Result<Vec<SockAddr>> {
        Ok(match self {
            // A hermetic Fuchsia test has no resolver.
            Self::Ip { host, port } if host.eq_ignore_ascii_case("localhost") => vec![
                SocketAddr::from((Ipv4Addr::LOCALHOST, *port)).into(),
                SocketAddr::from((Ipv6Addr::LOCALHOST, *port)).into(),
            ],
            Self::Ip { host, port } => {
                (host.as_str(), *port).to_socket_addrs()?.map(SockAddr::from).collect()
            }
            Self::Domain(path) => vec![SockAddr::unix(path)?],
            Self::Abstract(name) => {
                let mut path = OsString::from("\0");
                path.push(name);
                vec![SockAddr::unix(path)?]
            }
        })
    }

    /// Connects to the first of the host's addresses that answers.
    pub fn connect(&self, timeout: Duration) -> io::Result<Socket> {
        let mut first_error = None;
        for address in self.resolve()? {
            match connect(&address, timeout) {
                Ok(socket) => return Ok(socket),
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        Err(first_error.unwrap_or_else(|| ErrorKind::AddrNotAvailable.into()))
    }
}

fn connect(address: &SockAddr, timeout: Duration) -> io::Result<Socket> {
    let socket = Socket::new(address.domain(), Type::STREAM, None)?;
    if address.is_unix() {
        // `connect_timeout` would not wait for room in a Unix socket's backlog.
        socket.set_write_timeout(Some(timeout))?;
        socket.connect(address)?;
    } else {
        socket.connect_timeout(address, timeout)?;
    }
    without_delay(socket, address)
}

/// Waits for the next connection to one of a [`Listener`]'s sockets.
pub fn accept(listening: &Socket) -> io::Result<Socket> {
    // The fdio of 2020 refuses the flag that `Socket::accept` passes.
    let (socket, peer) = listening.accept_raw()?;
    without_delay(socket, &peer)
}

fn without_delay(socket: Socket, address: &SockAddr) -> io::Result<Socket> {
    if address.as_socket().is_some() {
        socket.set_tcp_nodelay(true)?;
    }
    Ok(socket)
}

/// Listens on every address of a host, since clients differ in which `localhost` they try.
pub struct Listener {
    sockets: Vec<Socket>,
    address: Address,
}

impl Listener {
    pub fn bind(address: &Address) -> io::Result<Self> {
        if let Address::Domain(path) = address {
            remove_if_abandoned(path)?;
        }
        let mut attempts_left = if matches!(address, Address::Ip { port: 0, .. }) { 8 } else { 0 };
        loop {
            match Self::bind_all(address.clone()) {
                // A port that is free for IPv4 may be taken for IPv6.
                Err(error) if error.kind() == ErrorKind::AddrInUse && attempts_left > 0 => {
                    attempts_left -= 1;
                }
                outcome => return outcome,
            }
        }
    }

    fn bind_all(mut address: Address) -> io::Result<Self> {
        let mut sockets = Vec::new();
        for mut local in address.resolve()? {
            if let (Some(ip), Address::Ip { port, .. }) = (local.as_socket(), &address) {
                local = SocketAddr::new(ip.ip(), *port).into();
            }
            match bind(&local) {
                Ok(socket) => {
                    if let (Some(bound), Address::Ip { port, .. }) =
                        (socket.local_addr()?.as_socket(), &mut address)
                    {
                        *port = bound.port();
                    }
                    sockets.push(socket);
                }
                Err(error) if sockets.is_empty() || error.kind() == ErrorKind::AddrInUse => {
                    return Err(error);
                }
                // The machine lacks this address family.
                Err(_) => {}
            }
        }
        // The first address comes last: once it answers, all do.
        sockets.iter().rev().try_for_each(|socket| socket.listen(BACKLOG))?;
        Ok(Self { sockets, address })
    }

    /// The address, with the port that was chosen.
    pub fn address(&self) -> &Address {
        &self.address
    }

    pub fn sockets(&self) -> &[Socket] {
        &self.sockets
    }

    pub fn remove_socket_file(&self) {
        if let Address::Domain(path) = &self.address {
            // The runner may have removed it already.
            let _ = std::fs::remove_file(path);
        }
    }
}

fn bind(address: &SockAddr) -> io::Result<Socket> {
    let socket = Socket::new(address.domain(), Type::STREAM, None)?;
    if !address.is_unix() {
        socket.set_reuse_address(true)?;
    }
    socket.bind(address)?;
    Ok(socket)
}

/// Removes the socket that a killed server left. Any other file stays, and makes `bind` fail.
fn remove_if_abandoned(path: &Path) -> io::Result<()> {
    let is_socket = path.symlink_metadata().is_ok_and(|file| file.file_type().is_socket());
    let is_refused = |error: io::Error| error.kind() == ErrorKind::ConnectionRefused;
    if is_socket && connect(&SockAddr::unix(path)?, Duration::from_secs(1)).is_err_and(is_refused) {
        std::fs::remove_file(path)?;
    }
    Ok(())
}
