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

/// Connects each client to the server, as it comes and no sooner. `observe` is given the
/// connection's number. Ends only with an error that is not the programs' doing.
pub async fn serve(
    clients: Incoming,
    connect: impl AsyncFn() -> io::Result<Box<dyn Connection>>,
    observe: impl Fn(usize, Role, Traffic<'_>),
) -> io::Error {
    let numbered = clients.enumerate().map(|(number, client)| Ok((number, client?)));
    let connect = &connect;
    let observe = &observe;
    let served = numbered.try_for_each_concurrent(MOST_CONNECTIONS, async |(number, client)| {
        let observe = |from, traffic: Traffic<'_>| observe(number, from, traffic);
        observe(Client, Traffic::Connected);
        match connect().await {
            Ok(server) => carry(&*client, &*server, observe).await,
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
    let calls = pin!(forward(Client, client, server, &observe));
    let replies = pin!(forward(Server, server, client, &observe));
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
) -> Result<(), Broken> {
    let mut buffer = vec![0; FIRST_READ_BYTES];
    loop {
        let read = from.read(&mut buffer).await.map_err(|_| Broken::Reading(side))?;
        if read == 0 {
            observe(side, Traffic::Finished);
            to.finish();
            return Ok(());
        }
        observe(side, Traffic::Bytes(&buffer[..read]));
        let receiver = side.other();
        let delivery = deliver(&buffer[..read], to, |traffic| observe(receiver, traffic));
        delivery.await.map_err(|_| Broken::Writing(receiver))?;
        if read == buffer.len() {
            buffer.resize((read * 4).min(MOST_READ_BYTES), 0);
        }
        // A flood must not keep the other cases waiting.
        futures_lite::future::yield_now().await;
    }
}

/// A write that has to wait is observed, since the sender would otherwise seem to be silent.
async fn deliver(
    mut bytes: &[u8],
    to: &dyn Connection,
    observe: impl Fn(Traffic<'_>),
) -> io::Result<()> {
    while !bytes.is_empty() {
        let write = || poll_fn(|cx| to.poll_write(cx, bytes));
        let written = match futures_lite::future::poll_once(write()).await {
            Some(result) => result?,
            None => {
                observe(Traffic::Stalled);
                write().await.inspect(|_| observe(Traffic::Resumed))?
            }
        };
        bytes = &bytes[written..];
    }
    Ok(())
}
