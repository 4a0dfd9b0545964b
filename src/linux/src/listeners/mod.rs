//! Asks the kernel who listens. Connecting to find out would upset some servers.

mod diag;
mod tables;
mod tcp_socket;

use crate::mark::Token;
use diag::Diag;
use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, TcpListener};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{self, UnixListener};
use std::path::Path;
use tcp_socket::TcpSocket;
use thrift_cross_engine::Listener;
use thrift_cross_matrix::{Address, SocketKind};

/// Looking up the two loopback addresses is far cheaper than listing every listener, which is only
/// needed for a server that chose some other address.
const QUERIES_PER_LISTING: u32 = 16;

/// `sock_diag` where the kernel has it, else the slower tables in `/proc/net`.
pub(crate) struct Listeners {
    tcp: Option<Diag>,
    unix: Option<Diag>,
}

impl Listeners {
    /// A kernel without `sock_diag` answers as if nobody listened, so it is tried on known sockets.
    pub fn new(token: Token) -> Self {
        let finds_tcp = |diag: &Diag| {
            let address = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))
                .and_then(|listener| Ok((listener.local_addr()?, listener)));
            address.is_ok_and(|(address, _open)| matches!(diag.look_up(address), Ok(Some(_))))
        };
        let finds_unix = |diag: &Diag| {
            let name = format!("thrift-cross/trial/{token}");
            let address = net::SocketAddr::from_abstract_name(&name);
            address.and_then(|address| UnixListener::bind_addr(&address)).is_ok_and(|_open| {
                diag.unix_names().is_ok_and(|names| names.contains(&format!("@{name}")))
            })
        };
        Self {
            tcp: Diag::open().ok().filter(finds_tcp),
            unix: Diag::open().ok().filter(finds_unix),
        }
    }

    /// `query` counts the calls for this server. `is_ours` tells whether it holds a socket's inode.
    pub fn at(
        &self,
        address: &Address,
        kind: SocketKind,
        query: u32,
        is_ours: impl Fn(u64) -> bool,
    ) -> io::Result<Vec<Listener>> {
        let wants_tcp = kind == SocketKind::Tcp;
        let list_all = wants_tcp && query.is_multiple_of(QUERIES_PER_LISTING);
        let unix = self.unix_socket_listens(&address.path, kind)?;
        let tcp = self
            .tcp_sockets(address.port, list_all)?
            .into_iter()
            .map(|socket| Listener { address: Some(socket.address), ours: is_ours(socket.inode) });
        let unix = unix.then_some(Listener { address: None, ours: true });
        Ok(tcp.filter(|each| wants_tcp || each.ours).chain(unix).collect())
    }

    fn unix_socket_listens(&self, path: &str, kind: SocketKind) -> io::Result<bool> {
        let name = match kind {
            SocketKind::Domain if Path::new(path).exists() => path.into(),
            SocketKind::Abstract => format!("@{path}"),
            SocketKind::Domain | SocketKind::Tcp => return Ok(false),
        };
        let names = self.unix.as_ref().map_or_else(tables::unix_names, Diag::unix_names)?;
        // Some libraries pad an abstract name with NULs. Only this server was told the name.
        Ok(names.iter().any(|each| each.trim_end_matches('@') == name))
    }

    fn tcp_sockets(&self, port: u16, list_all: bool) -> io::Result<Vec<TcpSocket>> {
        let Some(diag) = &self.tcp else { return tables::tcp_sockets(port) };
        let over_ipv4 = || diag.look_up((Ipv4Addr::LOCALHOST, port).into());
        let mut ipv4 = over_ipv4()?;
        let ipv6 = diag.look_up((Ipv6Addr::LOCALHOST, port).into())?;
        // A socket that takes both may have begun to listen between the two questions.
        if ipv4.is_none() && ipv6.is_some() {
            ipv4 = over_ipv4()?;
        }
        let mut sockets =
            Vec::from_iter(ipv4.map(TcpSocket::seen_over_ipv4).into_iter().chain(ipv6));
        if sockets.is_empty() && list_all {
            let elsewhere = diag.tcp_sockets(port)?;
            // A loopback listener that has just appeared is better described by the look-ups.
            sockets = self.tcp_sockets(port, false)?;
            if sockets.is_empty() {
                return Ok(elsewhere);
            }
        }
        Ok(sockets)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ports::Ports;
    use rustix::net::{AddressFamily, SocketAddrUnix, SocketType, bind, listen, socket, sockopt};
    use std::io::Write;
    use std::net::SocketAddr;

    /// Runs `check` with `sock_diag` and with the tables.
    fn both_ways(kind: SocketKind, check: impl Fn(&Address, &dyn Fn() -> Vec<Listener>)) {
        let token = Token::random();
        for listeners in [Listeners::new(token), Listeners { tcp: None, unix: None }] {
            let lease = futures::executor::block_on(Ports::new(token).reserve(kind)).unwrap();
            let look = |query| listeners.at(&lease.address, kind, query, |_| true).unwrap();
            check(&lease.address, &|| look(QUERIES_PER_LISTING));
        }
    }

    #[test]
    fn a_tcp_socket_counts_once_it_listens_at_whatever_address() {
        for ip in [Ipv4Addr::LOCALHOST, Ipv4Addr::new(127, 0, 0, 2)] {
            both_ways(SocketKind::Tcp, |at, look| {
                let address = SocketAddr::from((ip, at.port));
                let server = socket(AddressFamily::INET, SocketType::STREAM, None).unwrap();
                bind(&server, &address).unwrap();
                assert_eq!(look(), []);
                listen(&server, 1).unwrap();
                assert_eq!(look(), [Listener { address: Some(address), ours: true }]);
            });
        }
    }

    #[test]
    fn a_socket_for_both_families_is_never_seen_by_half() {
        let listeners = Listeners::new(Token::random());
        let ports = Ports::new(Token::random());
        if TcpListener::bind((Ipv6Addr::UNSPECIFIED, 0)).is_err() {
            // The test harness hides what `eprintln!` prints in a test that passes.
            let _ = writeln!(io::stderr(), "NOT TESTED: both families, as there is no IPv6");
            return;
        }
        for _ in 0..200 {
            let lease = futures::executor::block_on(ports.reserve(SocketKind::Tcp)).unwrap();
            let port = lease.address.port;
            let server = socket(AddressFamily::INET6, SocketType::STREAM, None).unwrap();
            sockopt::set_ipv6_v6only(&server, false).unwrap();
            if bind(&server, &SocketAddr::from((Ipv6Addr::UNSPECIFIED, port))).is_err() {
                continue;
            }
            let look = || listeners.tcp_sockets(port, false).unwrap();
            let first = std::thread::scope(|scope| {
                scope.spawn(|| listen(&server, 1).unwrap());
                std::iter::repeat_with(look).find(|found| !found.is_empty())
            });
            assert_eq!(first, Some(look()));
        }
    }

    #[test]
    fn a_unix_socket_counts_once_it_listens() {
        for kind in [SocketKind::Domain, SocketKind::Abstract] {
            both_ways(kind, |at, look| {
                let path = &at.path;
                let address = match kind {
                    SocketKind::Domain => SocketAddrUnix::new(path),
                    _ => SocketAddrUnix::new_abstract_name(format!("{path}\0\0").as_bytes()),
                };
                let server = socket(AddressFamily::UNIX, SocketType::STREAM, None).unwrap();
                bind(&server, &address.unwrap()).unwrap();
                assert_eq!(look(), []);
                listen(&server, 1).unwrap();
                assert_eq!(look(), [Listener { address: None, ours: true }]);
            });
        }
    }
}
