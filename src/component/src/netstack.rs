//! Calls to the netstack. Each is a round trip that blocks, so it is made on a thread of its own.

use fuchsia_async as fasync;
use futures::future::{LocalBoxFuture, ready};
use futures::{FutureExt, StreamExt};
use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::time::Duration;

/// Loopback answers or refuses at once, unless the netstack is starved or a backlog is full.
const LONGEST_PROBE: Duration = Duration::from_secs(1);

pub async fn probe(address: SocketAddr) -> io::Result<()> {
    fasync::unblock(move || TcpStream::connect_timeout(&address, LONGEST_PROBE).map(drop)).await
}

pub async fn hang_up_on_clients(port: u16) -> io::Result<LocalBoxFuture<'static, ()>> {
    let listener = fasync::unblock(move || TcpListener::bind((Ipv4Addr::LOCALHOST, port))).await?;
    let clients = fasync::net::TcpListener::from_std(listener)?.accept_stream();
    Ok(clients.take_while(|client| ready(client.is_ok())).for_each(|_| ready(())).boxed_local())
}
