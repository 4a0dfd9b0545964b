//! Ports and socket paths that no other case or runner is given at the same time.

use crate::procfs;
use rustix::io::Errno;
use rustix::net::{self, AddressFamily, SocketAddrUnix, SocketFlags, SocketType, sockopt};
use std::cell::Cell;
use std::fs;
use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::os::fd::OwnedFd;
use std::path::Path;
use std::time::{Duration, Instant};
use thrift_cross_matrix::{Address, SocketKind};

/// Above the ports that web clients refuse to dial.
const LOWEST_PORT: u16 = 10240;
const SMALLEST_POOL: usize = 4096;
const TRIES_IN_POOL: usize = 64;

/// A closed connection keeps its port for a minute.
const LONGEST_SHORTAGE: Duration = Duration::from_secs(90);
const SHORTAGE_PAUSE: Duration = Duration::from_millis(20);

const SOCKET_PREFIX: &str = "ThriftTest.thrift.";

/// Not `$TMPDIR` by choice: a socket's path may have 107 bytes, and `join_args` splits at spaces.
fn socket_folder() -> std::path::PathBuf {
    match rustix::fs::access("/tmp", rustix::fs::Access::WRITE_OK) {
        Ok(()) => "/tmp".into(),
        Err(_) => std::env::temp_dir(),
    }
}

/// For the guardian, which has no leases to drop.
pub(crate) fn remove_socket_files(token: &str) -> io::Result<()> {
    let prefix = format!("{SOCKET_PREFIX}{token}.");
    for entry in fs::read_dir(socket_folder())?.flatten() {
        if entry.file_name().to_string_lossy().starts_with(&prefix) {
            let _ = fs::remove_file(entry.path());
        }
    }
    Ok(())
}

pub struct Lease {
    address: Address,
    pub(crate) kind: SocketKind,
    /// How often the listeners have been asked for.
    pub(crate) looks: Cell<u32>,
    /// An abstract socket named after the port. Like ports, such names belong to the network
    /// namespace, and the kernel frees them however the runner ends.
    _claim: OwnedFd,
}

impl AsRef<Address> for Lease {
    fn as_ref(&self) -> &Address {
        &self.address
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        // A server that ignores `--abstract-namespace` makes a file too.
        if self.kind != SocketKind::Tcp {
            let _ = fs::remove_file(Path::new(&self.address.path));
        }
    }
}

pub(crate) struct Ports {
    /// Outside the range from which outgoing connections take theirs, so that none can take a port
    /// between its lease and the server's `bind`.
    pool: Vec<u16>,
    next: Cell<usize>,
    path_prefix: String,
}

impl Ports {
    pub fn new(token: &str) -> Self {
        let range = procfs::read("/proc/sys/net/ipv4/ip_local_port_range");
        let mut bounds = range.split_whitespace().map_while(|bound| bound.parse().ok());
        let ephemeral = bounds.next().unwrap_or(32768)..=bounds.next().unwrap_or(60999);
        let mut pool: Vec<_> =
            (LOWEST_PORT..=u16::MAX).filter(|port| !ephemeral.contains(port)).collect();
        if pool.len() < SMALLEST_POOL {
            pool = (LOWEST_PORT..=u16::MAX).collect();
        }
        let path_prefix = format!("{}/{SOCKET_PREFIX}{token}.", socket_folder().display());
        Self { next: Cell::new(fastrand::usize(..pool.len())), pool, path_prefix }
    }

    pub async fn reserve(&self, kind: SocketKind) -> io::Result<Lease> {
        let began = Instant::now();
        loop {
            let from_pool = (0..TRIES_IN_POOL)
                .map(|_| self.pool[self.next.replace((self.next.get() + 1) % self.pool.len())]);
            // Port 0 lets the kernel choose.
            for port in from_pool.chain([0]) {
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

    fn lease(&self, wanted: u16, kind: SocketKind) -> Result<Lease, Errno> {
        let port = if wanted == 0 { try_port(0)? } else { wanted };
        let claim = stream_socket(AddressFamily::UNIX)?;
        let name = format!("thrift-cross/port/{port}");
        net::bind(&claim, &SocketAddrUnix::new_abstract_name(name.as_bytes())?)?;
        // Only with the claim, or the trial could get in the way of another runner's server.
        try_port(port)?;
        let address = Address { port, path: format!("{}{port}", self.path_prefix) };
        Ok(Lease { address, kind, looks: Cell::new(0), _claim: claim })
    }
}

fn stream_socket(family: AddressFamily) -> Result<OwnedFd, Errno> {
    net::socket_with(family, SocketType::STREAM, SocketFlags::CLOEXEC, None)
}

/// Binds for a moment, without listening, as the most demanding server would: on every address and
/// without `SO_REUSEADDR`.
fn try_port(port: u16) -> Result<u16, Errno> {
    let (socket, address) = match stream_socket(AddressFamily::INET6) {
        Ok(socket) => {
            sockopt::set_ipv6_v6only(&socket, false)?;
            (socket, SocketAddr::from((Ipv6Addr::UNSPECIFIED, port)))
        }
        Err(_) => (stream_socket(AddressFamily::INET)?, (Ipv4Addr::UNSPECIFIED, port).into()),
    };
    net::bind(&socket, &address)?;
    match port {
        0 => Ok(SocketAddr::try_from(net::getsockname(&socket)?)?.port()),
        port => Ok(port),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::net::TcpListener;

    fn reserve(ports: &Ports) -> Lease {
        futures::executor::block_on(ports.reserve(SocketKind::Tcp)).unwrap()
    }

    #[test]
    fn two_runners_at_the_same_place_in_the_pool_get_different_ports() {
        let (first, second) = (Ports::new("a"), Ports::new("b"));
        second.next.set(first.next.get());
        let (one, other) = (reserve(&first), reserve(&second));
        assert_ne!(one.address.port, other.address.port);
    }

    #[test]
    fn the_kernel_chooses_when_the_pool_is_used_up() {
        let taken = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = taken.local_addr().unwrap().port();
        let ports = Ports { pool: vec![port], next: Cell::new(0), path_prefix: String::new() };
        assert!(![0, port].contains(&reserve(&ports).address.port));
    }
}
