//! A [`Rewriter`] at work in the relay of one attempt.

use crate::judge::Control;
use crate::plan::Job;
use crate::platform::Machine;
use crate::run::Run;
use futures::{StreamExt, TryStreamExt};
use futures_lite::future::yield_now;
use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::io;
use std::rc::Rc;
use std::task::{Context, Poll};
use std::time::Duration;
use thrift_cross_matrix::Case;
use thrift_cross_matrix::Role::{self, Client};
use thrift_cross_relay::{Connection, Incoming, Outlet, Rewriter, Traffic};
use thrift_cross_vocabulary::Relayed;

/// A client that goes on running may be waiting for the server to close in turn.
const LONGEST_HOLD: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(2);

pub(crate) struct Rewriting {
    rewriter: RefCell<Box<dyn Rewriter>>,
    machine: Rc<dyn Machine>,
    /// How long it takes to learn what a server in another place has done.
    round_trip: Duration,
    latest_connection: Cell<usize>,
    /// The connections on which the client's bytes have not been passed on to their end.
    undelivered: RefCell<HashSet<usize>>,
    stage: Cell<Stage>,
}

/// How far the attempt has come, which decides how long the client's close is held back.
#[derive(Clone, Copy)]
enum Stage {
    ClientRuns,
    ServerIsWatched,
    /// The server has had time to hang up by itself.
    WatchIsOver,
}

/// Whether all of the calls of the case's client may be oneway.
pub(crate) fn may_be_oneway(case: &Case) -> bool {
    let client = case.side(Client);
    let has_oneway = client.service().is_some_and(|it| it.methods().any(|it| it.is_oneway));
    has_oneway && !case.uses_tls() && !client.is_feature() && !client.is_peer()
}

impl Rewriting {
    /// `None` unless the attempt needs one, or has a relay anyway and can gain by one.
    pub fn new(
        run: &Run<'_>,
        job: &Job<'_>,
        control: Option<Control>,
        has_relay: bool,
    ) -> io::Result<Option<Rc<Self>>> {
        let is_needed = job.case.relay_check().is_some();
        let is_wanted = control == Some(Control::ThroughRelay) || has_relay;
        if !(is_needed || (is_wanted && may_be_oneway(job.case))) {
            return Ok(None);
        }
        match run.new_rewriter.and_then(|new| new(job.case)) {
            None if is_needed => Err(io::Error::other("its relay cannot rewrite this traffic")),
            rewriter => Ok(rewriter.map(|rewriter| {
                Rc::new(Self {
                    rewriter: RefCell::new(rewriter),
                    machine: job.schedulers[0].machine.clone(),
                    round_trip: 2 * job.latency(),
                    latest_connection: Cell::new(0),
                    undelivered: RefCell::default(),
                    stage: Cell::new(Stage::ClientRuns),
                })
            })),
        }
    }

    pub fn seen(&self) -> Relayed {
        self.rewriter.borrow().seen()
    }

    pub fn awaits_server(&self) -> bool {
        self.rewriter.borrow().awaits_server()
    }

    pub fn is_delivering(&self) -> bool {
        !self.undelivered.borrow().is_empty()
    }

    pub fn begin_watch(&self) {
        self.stage.set(Stage::ServerIsWatched);
    }

    pub fn end_watch(&self) {
        self.stage.set(Stage::WatchIsOver);
    }

    /// Lets the relay read what has happened so far, which a runner without a CPU has not yet done.
    pub async fn catch_up(&self) {
        self.machine.sleep(POLL).await;
        yield_now().await;
    }

    pub fn clients(self: &Rc<Self>, clients: Incoming) -> Incoming {
        let rewriting = self.clone();
        let wrap =
            move |inner| Box::new(ClientConnection { inner, rewriting: rewriting.clone() }) as _;
        clients.map_ok(wrap).boxed_local()
    }

    /// For the traffic that [`Self::pass`] is not given.
    pub fn observe(&self, connection: usize, from: Role, traffic: Traffic<'_>) {
        match traffic {
            Traffic::Connected => {
                self.latest_connection.set(connection);
                self.undelivered.borrow_mut().insert(connection);
            }
            Traffic::Reset => {
                self.undelivered.borrow_mut().remove(&connection);
            }
            _ => return,
        }
        self.rewriter.borrow_mut().pass(connection, from, traffic);
    }

    /// No bytes mean that the side has finished. The time that it takes to rewrite them, and the
    /// pauses, are added to `in_transit`.
    pub async fn pass(
        &self,
        connection: usize,
        from: Role,
        bytes: &[u8],
        to: &Outlet<'_>,
        in_transit: &Cell<Duration>,
    ) -> io::Result<()> {
        if bytes.is_empty() && from == Client {
            self.undelivered.borrow_mut().remove(&connection);
            self.hold_close(connection).await;
        }
        let count_since = |began| in_transit.update(|time| time + (self.machine.now() - began));
        let traffic = if bytes.is_empty() { Traffic::Finished } else { Traffic::Bytes(bytes) };
        let began = self.machine.now();
        let passage = self.rewriter.borrow_mut().pass(connection, from, traffic);
        count_since(began);
        for (position, piece) in passage.pieces.iter().enumerate() {
            if position > 0 && !passage.pause.is_zero() {
                let began = self.machine.now();
                self.machine.sleep(passage.pause).await;
                count_since(began);
            }
            to.send(piece).await?;
        }
        if passage.closes {
            to.finish();
        }
        Ok(())
    }

    /// A server that hangs up on a oneway call differs from one that closes after its client only
    /// in who was first. So the server is not told at once that the client has closed.
    async fn hold_close(&self, connection: usize) {
        if !self.awaits_server() {
            return;
        }
        let began = self.machine.now();
        let is_held = || {
            let held = self.machine.now() - began;
            // A server that takes one connection at a time must get to the next.
            let is_latest = self.latest_connection.get() == connection;
            let is_watched = match self.stage.get() {
                Stage::ClientRuns => held < LONGEST_HOLD,
                Stage::ServerIsWatched => true,
                Stage::WatchIsOver => false,
            };
            self.awaits_server() && ((is_latest && is_watched) || held < self.round_trip)
        };
        while is_held() {
            self.machine.sleep(POLL).await;
        }
        // A server that has hung up by now has to be seen as the first.
        self.catch_up().await;
    }
}

/// A client that waits for nothing may leave by a reset, which would also cut the server off before
/// it has shown what it makes of the calls. So that counts as a close.
struct ClientConnection {
    inner: Box<dyn Connection>,
    rewriting: Rc<Rewriting>,
}

impl ClientConnection {
    fn if_oneway(&self, count: usize, error: io::Error) -> io::Result<usize> {
        if self.rewriting.rewriter.borrow().is_oneway() { Ok(count) } else { Err(error) }
    }
}

impl Connection for ClientConnection {
    fn poll_read(&self, cx: &mut Context<'_>, into: &mut [u8]) -> Poll<io::Result<usize>> {
        self.inner.poll_read(cx, into).map(|read| read.or_else(|error| self.if_oneway(0, error)))
    }

    fn poll_write(&self, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let written = self.inner.poll_write(cx, bytes);
        written.map(|written| written.or_else(|error| self.if_oneway(bytes.len(), error)))
    }

    fn finish(&self) {
        self.inner.finish();
    }

    fn reset(&self) {
        self.inner.reset();
    }
}
