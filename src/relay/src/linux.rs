//! Linux's sockets and pipes as connections, on the caller's Tokio runtime.

use crate::connection::{Connection, Incoming};
use futures::StreamExt;
use futures::stream::{self, select_all};
use rustix::io::Errno;
use rustix::net::{
    self, AddressFamily, Shutdown, SocketAddrAny, SocketAddrUnix, SocketFlags, sockopt,
};
use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::os::fd::{AsFd, OwnedFd};
use std::task::{Context, Poll, ready};
use std::time::Duration;
use thrift_cross_matrix::{Address, SocketKind};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

const FLAGS: SocketFlags = SocketFlags::CLOEXEC.union(SocketFlags::NONBLOCK);
const BACKLOG: i32 = 1024;
const PIPE_BYTES: usize = 512 << 10;

struct Descriptor(AsyncFd<OwnedFd>);

impl Descriptor {
    fn new(descriptor: OwnedFd) -> io::Result<Self> {
        // The programs choose how their bytes are grouped. It fails on what is no TCP socket.
        let _ = sockopt::set_tcp_nodelay(&descriptor, true);
        let both = Interest::READABLE | Interest::WRITABLE;
        // SAFETY: the descriptor is owned, and so stays open and the same.
        Ok(Self(unsafe { AsyncFd::register_with_interest(descriptor, both) }?))
    }

    fn socket(family: AddressFamily) -> io::Result<OwnedFd> {
        Ok(net::socket_with(family, net::SocketType::STREAM, FLAGS, None)?)
    }
}

impl Connection for Descriptor {
    fn poll_read(&self, cx: &mut Context<'_>, into: &mut [u8]) -> Poll<io::Result<usize>> {
        loop {
            let read = |descriptor: &_| Ok(rustix::io::read(descriptor, &mut *into)?);
            if let Ok(result) = ready!(self.0.poll_read_ready(cx))?.try_io(read) {
                return Poll::Ready(result);
            }
        }
    }

    fn poll_write(&self, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        loop {
            let write = |descriptor: &_| Ok(rustix::io::write(descriptor, bytes)?);
            if let Ok(result) = ready!(self.0.poll_write_ready(cx))?.try_io(write) {
                return Poll::Ready(result);
            }
        }
    }

    // These fail only on a connection that has ended already.
    fn finish(&self) {
        let _ = net::shutdown(&self.0, Shutdown::Write);
    }

    fn reset(&self) {
        let _ = sockopt::set_socket_linger(&self.0, Some(Duration::ZERO));
    }
}

/// Where `localhost` or the path leads. A machine need not have any but the first.
fn socket_addresses(address: &Address, kind: SocketKind) -> io::Result<Vec<SocketAddrAny>> {
    let Address { port, path } = address;
    Ok(match kind {
        SocketKind::Tcp => vec![
            SocketAddr::from((Ipv4Addr::LOCALHOST, *port)).into(),
            SocketAddr::from((Ipv6Addr::LOCALHOST, *port)).into(),
        ],
        SocketKind::Domain => vec![SocketAddrUnix::new(path)?.into()],
        SocketKind::Abstract => vec![SocketAddrUnix::new_abstract_name(path.as_bytes())?.into()],
    })
}

pub fn listen(address: &Address, kind: SocketKind) -> io::Result<Incoming> {
    let listen_at = |address: &SocketAddrAny| {
        let socket = Descriptor::socket(address.address_family())?;
        net::bind(&socket, address).and_then(|()| net::listen(&socket, BACKLOG))?;
        accept_on(socket)
    };
    let addresses = socket_addresses(address, kind)?;
    let others = addresses[1..].iter().flat_map(listen_at);
    Ok(select_all([listen_at(&addresses[0])?].into_iter().chain(others)).boxed_local())
}

/// For a socket that listens, and does not block.
pub fn accept_on(socket: OwnedFd) -> io::Result<Incoming> {
    let next = async |listener: Descriptor| {
        let accept = |socket: &_| Ok(net::accept_with(socket, FLAGS)?);
        let client =
            listener.0.async_io(Interest::READABLE, accept).await.and_then(Descriptor::new);
        Some((client.map(|client| Box::new(client) as _), listener))
    };
    Ok(stream::unfold(Descriptor::new(socket)?, next).boxed_local())
}

pub async fn connect(address: &Address, kind: SocketKind) -> io::Result<Box<dyn Connection>> {
    let addresses = socket_addresses(address, kind)?;
    match (connect_to(addresses[0].clone()).await, addresses.get(1)) {
        (Err(first), Some(other)) => connect_to(other.clone()).await.map_err(|_| first),
        (result, _) => result,
    }
}

pub async fn connect_to(address: impl Into<SocketAddrAny>) -> io::Result<Box<dyn Connection>> {
    let address = address.into();
    let socket = Descriptor::socket(address.address_family())?;
    match net::connect(&socket, &address) {
        Ok(()) | Err(Errno::INPROGRESS) => {}
        Err(errno) => return Err(errno.into()),
    }
    let socket = Descriptor::new(socket)?;
    drop(socket.0.writable().await?);
    sockopt::socket_error(&socket.0)??;
    Ok(Box::new(socket))
}

struct Pipes {
    input: Box<dyn Connection>,
    output: Box<dyn Connection>,
}

/// For a socket or a pipe that was opened elsewhere.
pub fn adopt(descriptor: OwnedFd) -> io::Result<Box<dyn Connection>> {
    rustix::io::ioctl_fionbio(&descriptor, true)?;
    // The usual size of a pipe only means more system calls.
    let _ = rustix::pipe::fcntl_setpipe_size(&descriptor, PIPE_BYTES);
    Ok(Box::new(Descriptor::new(descriptor)?))
}

/// Standard input and output as one connection.
pub fn standard_streams() -> io::Result<Box<dyn Connection>> {
    let input = adopt(io::stdin().as_fd().try_clone_to_owned()?)?;
    Ok(Box::new(Pipes { input, output: adopt(io::stdout().as_fd().try_clone_to_owned()?)? }))
}

impl Connection for Pipes {
    fn poll_read(&self, cx: &mut Context<'_>, into: &mut [u8]) -> Poll<io::Result<usize>> {
        self.input.poll_read(cx, into)
    }

    fn poll_write(&self, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.output.poll_write(cx, bytes)
    }

    // A pipe ends only by being closed.
    fn finish(&self) {}

    fn reset(&self) {}
}
