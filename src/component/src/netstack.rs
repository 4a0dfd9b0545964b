//! Calls to the netstack. Each is a round trip that blocks, so those that are made again and again
//! get a thread of their own.

use fuchsia_async as fasync;
use futures::{AsyncRead, AsyncWrite, StreamExt};
use socket2::{Domain, Type};
use std::cell::RefCell;
use std::io;
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, UdpSocket};
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;
use thrift_cross_relay::{Connection, Incoming};

/// Loopback answers or refuses at once, unless the netstack is starved or a backlog is full.
const LONGEST_PROBE: Duration = Duration::from_secs(1);

/// The standard library's `connect_timeout` needs an `ioctl` that Fuchsia lacks.
pub async fn probe(address: SocketAddr) -> io::Result<()> {
    fasync::unblock(move || {
        let socket = socket2::Socket::new(Domain::for_address(address), Type::STREAM, None)?;
        socket.connect_timeout(&address.into(), LONGEST_PROBE)
    })
    .await
}

/// Fails unless the TCP port is free. The UDP port of its number keeps it from other runners.
pub async fn claim(port: u16) -> io::Result<UdpSocket> {
    fasync::unblock(move || {
        let claim = UdpSocket::bind((Ipv4Addr::LOCALHOST, port))?;
        TcpListener::bind((Ipv4Addr::UNSPECIFIED, port)).map(|_| claim)
    })
    .await
}

pub async fn listen(port: u16) -> io::Result<Incoming> {
    let listener = fasync::unblock(move || TcpListener::bind((Ipv4Addr::LOCALHOST, port))).await?;
    let clients = fasync::net::TcpListener::from_std(listener)?.accept_stream();
    Ok(clients.map(|client| connection(client?.0)).boxed_local())
}

pub async fn connect(address: SocketAddr) -> io::Result<Box<dyn Connection>> {
    connection(fasync::net::TcpStream::connect(address)?.await?)
}

struct Socket(RefCell<fasync::net::TcpStream>);

fn connection(stream: fasync::net::TcpStream) -> io::Result<Box<dyn Connection>> {
    // It fails on a connection that has been reset already, which reading then shows.
    let _ = stream.std().set_nodelay(true);
    Ok(Box::new(Socket(RefCell::new(stream))))
}

impl Connection for Socket {
    fn poll_read(&self, cx: &mut Context<'_>, into: &mut [u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut *self.0.borrow_mut()).poll_read(cx, into)
    }

    fn poll_write(&self, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut *self.0.borrow_mut()).poll_write(cx, bytes)
    }

    fn finish(&self) {
        // It fails only on a connection that has ended already.
        let _ = self.0.borrow().shutdown(Shutdown::Write);
    }

    /// Netstack3 refuses `SO_LINGER`, so a program on the device sees an end of file instead.
    fn reset(&self) {}
}
