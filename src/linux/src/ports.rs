//! Ports and socket paths that no other case or runner is given at the same time.

use crate::mark::Token;
use crate::procfs;
use futures::lock::Mutex;
use rustix::io::Errno;
use rustix::net::{self, AddressFamily, SocketAddrUnix, SocketFlags, SocketType, sockopt};
use std::cell::Cell;
use std::fs;
use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::ops::RangeInclusive;
use std::os::fd::OwnedFd;
use std::path::Path;
use std::time::{Duration, Instant};
use thrift_cross_engine::{Answer, Lease};
use thrift_cross_matrix::{Address, SocketKind};
use thrift_cross_relay::{Connection, Incoming, linux};

/// Above the ports that web clients refuse to dial.
const LOWEST_PORT: u16 = 10240;
const TRIES_IN_POOL: usize = 8;

/// A closed connection keeps its port for a minute.
const LONGEST_SHORTAGE: Duration = Duration::from_secs(90);
const SHORTAGE_PAUSE: Duration = Duration::from_millis(2);

const SOCKET_PREFIX: &str = "ThriftTest.thrift.";

/// Not `$TMPDIR` by choice: a socket's path may have 107 bytes, and `join_args` splits at spaces.
fn socket_folder() -> std::path::PathBuf {
    match rustix::fs::access("/tmp", rustix::fs::Access::WRITE_OK) {
        Ok(()) => "/tmp".into(),
        Err(_) => std::env::temp_dir(),
    }
}

/// For the guardian, which has no leases to drop.
pub(crate) fn remove_socket_files(token: Token) -> io::Result<()> {
    let prefix = format!("{SOCKET_PREFIX}{token}.");
    for entry in fs::read_dir(socket_folder())?.flatten() {
        if entry.file_name().to_string_lossy().starts_with(&prefix) {
            let _ = fs::remove_file(entry.path());
        }
    }
    Ok(())
}

pub(crate) struct PortLease {
    pub address: Address,
    kind: SocketKind,
    /// An abstract socket named after the port. Like ports, such names belong to the network
    /// namespace, and the kernel frees them however the runner ends.
    _claim: OwnedFd,
}

impl Lease for PortLease {
    fn address(&self) -> &Address {
        &self.address
    }

    fn listen(&self) -> Answer<'_, Incoming> {
        Box::pin(async { linux::listen(&self.address, self.kind) })
    }

    fn connect(&self) -> Answer<'_, Box<dyn Connection>> {
        Box::pin(linux::connect(&self.address, self.kind))
    }
}

impl Drop for PortLease {
    fn drop(&mut self) {
        // A server that ignores `--abstract-namespace` makes a file too.
        if self.kind != SocketKind::Tcp {
            let _ = fs::remove_file(Path::new(&self.address.path));
        }
    }
}

struct Pool {
    ports: Vec<u16>,
    next: Cell<usize>,
}

impl Pool {
    fn new(ports: impl IntoIterator<Item = u16>) -> Self {
        let ports = ports.into_iter().filter(|&port| port >= LOWEST_PORT).collect();
        Self { ports, next: Cell::new(fastrand::u32(..) as usize) }
    }

    /// The next in turn, and then some at random: an earlier run leaves long rows of busy ports.
    fn candidates(&self) -> impl Iterator<Item = u16> {
        (0..TRIES_IN_POOL).filter_map(|tried| {
            let at = if tried == 0 { self.next.get() } else { fastrand::usize(..) };
            let at = at.checked_rem(self.ports.len())?;
            self.next.set(at + 1);
            Some(self.ports[at])
        })
    }
}

pub(crate) struct Ports {
    /// Outside the range from which outgoing connections take theirs, so that none can take a port
    /// between its lease and the server's `bind`.
    quiet: Pool,
    /// The half of that range which connections take last. The other half is never leased, or a
    /// fast run would leave its clients no port to dial from.
    spare: Pool,
    /// In a shortage one case keeps trying, and the others wait for it.
    search: Mutex<()>,
    path_prefix: String,
}

impl Ports {
    pub fn new(token: Token) -> Self {
        let range = procfs::read("/proc/sys/net/ipv4/ip_local_port_range");
        let mut bounds = range.split_whitespace().map_while(|bound| bound.parse().ok());
        let outgoing = bounds.next().unwrap_or(32768)..=bounds.next().unwrap_or(60999);
        Self::beside(outgoing, &procfs::read("/proc/sys/net/ipv4/ip_local_reserved_ports"), token)
    }

    /// `reserved` lists the ports that are kept for the machine's services, as in `80,8000-8099`.
    fn beside(outgoing: RangeInclusive<u16>, reserved: &str, token: Token) -> Self {
        let range = |text: &str| {
            let (first, last) = text.split_once('-').unwrap_or((text, text));
            Some(first.parse().ok()?..=last.parse().ok()?)
        };
        let reserved: Vec<RangeInclusive<u16>> =
            reserved.trim().split(',').filter_map(range).collect();
        let is_free = |port: &u16| !reserved.iter().any(|range| range.contains(port));
        Self {
            quiet: Pool::new(
                (0..=u16::MAX).filter(|port| !outgoing.contains(port)).filter(is_free),
            ),
            spare: Pool::new(outgoing.skip(1).step_by(2).filter(is_free)),
            search: Mutex::new(()),
            path_prefix: format!("{}/{SOCKET_PREFIX}{token}.", socket_folder().display()),
        }
    }

    pub async fn reserve(&self, kind: SocketKind) -> io::Result<PortLease> {
        let _turn = self.search.lock().await;
        let began = Instant::now();
        loop {
            for port in self.quiet.candidates().chain(self.spare.candidates()) {
                match self.lease(port, kind) {
                    Err(Errno::ADDRINUSE) => {}
                    // Running cases will give descriptors back.
                    Err(Errno::MFILE | Errno::NFILE) if began.elapsed() < LONGEST_SHORTAGE => break,
                    lease => return Ok(lease?),
                }
            }
            if began.elapsed() > LONGEST_SHORTAGE {
                return Err(io::Error::new(io::ErrorKind::AddrInUse, "no port is free"));
            }
            tokio::time::sleep(SHORTAGE_PAUSE).await;
        }
    }

    fn lease(&self, port: u16, kind: SocketKind) -> Result<PortLease, Errno> {
        let claim = stream_socket(AddressFamily::UNIX)?;
        let name = format!("thrift-cross/port/{port}");
        net::bind(&claim, &SocketAddrUnix::new_abstract_name(name.as_bytes())?)?;
        // Only with the claim, or the trial could get in the way of another runner's server.
        try_port(port)?;
        let address = Address { port, path: format!("{}{port}", self.path_prefix) };
        Ok(PortLease { address, kind, _claim: claim })
    }
}

fn stream_socket(family: AddressFamily) -> Result<OwnedFd, Errno> {
    net::socket_with(family, SocketType::STREAM, SocketFlags::CLOEXEC, None)
}

/// Binds for a moment, without listening, as the most demanding server would: on every address and
/// without `SO_REUSEADDR`.
fn try_port(port: u16) -> Result<(), Errno> {
    let (socket, address) = match stream_socket(AddressFamily::INET6) {
        Ok(socket) => {
            sockopt::set_ipv6_v6only(&socket, false)?;
            (socket, SocketAddr::from((Ipv6Addr::UNSPECIFIED, port)))
        }
        Err(_) => (stream_socket(AddressFamily::INET)?, (Ipv4Addr::UNSPECIFIED, port).into()),
    };
    net::bind(&socket, &address)
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::net::TcpListener;

    fn reserve(ports: &Ports) -> PortLease {
        futures::executor::block_on(ports.reserve(SocketKind::Tcp)).unwrap()
    }

    #[test]
    fn two_runners_at_the_same_place_in_the_pool_get_different_ports() {
        let first = Ports::new(Token::random());
        let second = Ports::new(Token::random());
        second.quiet.next.set(first.quiet.next.get());
        let one = reserve(&first);
        let other = reserve(&second);
        assert_ne!(one.address.port, other.address.port);
    }

    #[test]
    fn a_spare_port_serves_when_the_quiet_ones_are_busy() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let busy = listener.local_addr().unwrap().port();
        let ports = Ports { quiet: Pool::new([busy]), ..Ports::new(Token::random()) };
        let port = reserve(&ports).address.port;
        assert!(port != busy && ports.spare.ports.contains(&port));
    }

    #[test]
    fn a_long_row_of_busy_ports_is_left_at_once() {
        fastrand::seed(1);
        let pool = Pool { next: Cell::new(0), ..Pool::new(20_000..40_000) };
        let candidates: Vec<_> = pool.candidates().collect();
        assert_eq!(candidates[0], 20_000);
        assert!(candidates.iter().any(|&port| port >= 30_000), "{candidates:?}");
    }

    #[test]
    fn reserved_ports_and_half_of_those_for_outgoing_connections_are_never_leased() {
        for outgoing in [32768..=60999, 1025..=u16::MAX] {
            let ports = Ports::beside(outgoing.clone(), "20000,30000-40000\n", Token::random());
            let leased = ports.quiet.ports.iter().chain(&ports.spare.ports);
            assert!(!leased.clone().any(|port| matches!(port, 20000 | 30000..=40000)));
            let mut shared = leased.filter(|port| outgoing.contains(port));
            assert!(shared.all(|port| (port - outgoing.start()) % 2 == 1));
            assert!(reserve(&ports).address.port >= LOWEST_PORT);
        }
    }
}
