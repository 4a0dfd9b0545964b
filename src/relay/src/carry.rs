//! Passes bytes, half-closes and resets both ways. It reads no further than the other side takes.

use crate::connection::{Connection, Incoming};
use futures::future::{Either, select};
use futures::{StreamExt, TryStreamExt};
use std::future::poll_fn;
use std::io::{self, ErrorKind};
use std::pin::pin;
use thrift_cross_matrix::Role::{self, Client, Server};

const FIRST_READ_BYTES: usize = 4 << 10;
const MOST_READ_BYTES: usize = 128 << 10;
/// Further clients wait in the listener's backlog.
const MOST_CONNECTIONS: usize = 256;

/// What one side has done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Traffic<'a> {
    Connected,
    Bytes(&'a [u8]),
    /// It has closed, or at least its writing half.
    Finished,
    /// It has reset or refused the connection, or had closed it when bytes came.
    Reset,
    /// It takes no more bytes, so the relay stops reading those of the other side.
    Stalled,
    /// It takes bytes again.
    Resumed,
}

/// The way to the side that is to get some bytes.
pub struct Outlet<'a> {
    to: &'a dyn Connection,
    /// Takes what that side does.
    observe: &'a dyn Fn(Traffic<'_>),
}

/// Connects each client to the server, as it comes and no sooner. `observe` is given the
/// connection's number. Ends only with an error that is not the programs' doing.
pub async fn serve(
    clients: Incoming,
    connect: impl AsyncFn() -> io::Result<Box<dyn Connection>>,
    observe: impl Fn(usize, Role, Traffic<'_>),
) -> io::Error {
    serve_through(clients, connect, observe, async |_, _, bytes, to| to.send(bytes).await).await
}

/// As [`serve`], but `pass` is given a side's bytes, and sends on what it sees fit. It is given no
/// bytes when that side has finished, before the other side is told.
pub async fn serve_through(
    clients: Incoming,
    connect: impl AsyncFn() -> io::Result<Box<dyn Connection>>,
    observe: impl Fn(usize, Role, Traffic<'_>),
    pass: impl AsyncFn(usize, Role, &[u8], &Outlet<'_>) -> io::Result<()>,
) -> io::Error {
    let numbered = clients.enumerate().map(|(number, client)| Ok((number, client?)));
    let connect = &connect;
    let observe = &observe;
    let pass = &pass;
    let served = numbered.try_for_each_concurrent(MOST_CONNECTIONS, async |(number, client)| {
        let observe = |from, traffic: Traffic<'_>| observe(number, from, traffic);
        let pass = async |from, bytes: &[u8], to: &Outlet<'_>| pass(number, from, bytes, to).await;
        observe(Client, Traffic::Connected);
        match connect().await {
            Ok(server) => carry_through(&*client, &*server, observe, pass).await,
            Err(cause) if is_refusal(&cause) => {
                observe(Server, Traffic::Reset);
                client.reset();
            }
            Err(cause) => return Err(cause),
        }
        Ok(())
    });
    served.await.err().unwrap_or_else(|| ErrorKind::UnexpectedEof.into())
}

fn is_refusal(error: &io::Error) -> bool {
    use ErrorKind::{ConnectionRefused, ConnectionReset, NotFound};
    matches!(error.kind(), ConnectionRefused | ConnectionReset | NotFound)
}

enum Broken {
    Reading(Role),
    Writing(Role),
}

/// Ends when both have finished, or one has broken off.
pub async fn carry(
    client: &dyn Connection,
    server: &dyn Connection,
    observe: impl Fn(Role, Traffic<'_>),
) {
    carry_through(client, server, observe, async |_, bytes, to| to.send(bytes).await).await;
}

async fn carry_through(
    client: &dyn Connection,
    server: &dyn Connection,
    observe: impl Fn(Role, Traffic<'_>),
    pass: impl AsyncFn(Role, &[u8], &Outlet<'_>) -> io::Result<()>,
) {
    let calls = pin!(forward(Client, client, server, &observe, &pass));
    let replies = pin!(forward(Server, server, client, &observe, &pass));
    let (Either::Left((first, other)) | Either::Right((first, other))) =
        select(calls, replies).await;
    let result = match first {
        Ok(()) => other.await,
        // What that side wrote before it left is still to be delivered.
        Err(Broken::Writing(_)) => other.await.and(first),
        Err(Broken::Reading(_)) => first,
    };
    if let Err(Broken::Reading(side) | Broken::Writing(side)) = result {
        observe(side, Traffic::Reset);
        client.reset();
        server.reset();
    }
}

async fn forward(
    side: Role,
    from: &dyn Connection,
    to: &dyn Connection,
    observe: &impl Fn(Role, Traffic<'_>),
    pass: &impl AsyncFn(Role, &[u8], &Outlet<'_>) -> io::Result<()>,
) -> Result<(), Broken> {
    let receiver = side.other();
    let outlet = Outlet { to, observe: &|traffic| observe(receiver, traffic) };
    let mut buffer = vec![0; FIRST_READ_BYTES];
    loop {
        let read = from.read(&mut buffer).await.map_err(|_| Broken::Reading(side))?;
        let bytes = &buffer[..read];
        observe(side, if read == 0 { Traffic::Finished } else { Traffic::Bytes(bytes) });
        pass(side, bytes, &outlet).await.map_err(|_| Broken::Writing(receiver))?;
        if read == 0 {
            outlet.finish();
            return Ok(());
        }
        if read == buffer.len() {
            buffer.resize((read * 4).min(MOST_READ_BYTES), 0);
        }
        // A flood must not keep the other cases waiting.
        futures_lite::future::yield_now().await;
    }
}

impl Outlet<'_> {
    /// A write that has to wait is observed, since the sender would otherwise seem to be silent.
    pub async fn send(&self, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            let write = || poll_fn(|cx| self.to.poll_write(cx, bytes));
            let written = match futures_lite::future::poll_once(write()).await {
                Some(result) => result?,
                None => {
                    (self.observe)(Traffic::Stalled);
                    write().await.inspect(|_| (self.observe)(Traffic::Resumed))?
                }
            };
            bytes = &bytes[written..];
        }
        Ok(())
    }

    pub fn finish(&self) {
        self.to.finish();
    }
}
