//! What a client finds at the address that it is given.

use crate::event::EventKind;
use crate::judge::Control;
use crate::plan::Job;
use crate::platform::Lease;
use crate::rewriting::Rewriting;
use crate::run::Run;
use futures_lite::StreamExt;
use futures_lite::future::pending;
use std::cell::Cell;
use std::io;
use std::rc::Rc;
use std::time::Duration;
use thrift_cross_matrix::Role::Client;
use thrift_cross_matrix::{Address, SocketKind};
use thrift_cross_relay::{Incoming, Outlet, Traffic};

pub(crate) struct Route {
    pub client_address: Address,
    pub rewriting: Option<Rc<Rewriting>>,
    listener: Listener,
    /// Holds the client's address, where that is not the server's.
    _lease: Option<Box<dyn Lease>>,
}

/// Who takes the client's connections.
enum Listener {
    Server,
    /// It leads to a server in another place, or records or rewrites the traffic.
    Relay {
        clients: Incoming,
        records: bool,
    },
    HangUp(Incoming),
}

impl Route {
    pub async fn open(
        run: &Run<'_>,
        job: &Job<'_>,
        control: Option<Control>,
        server: &dyn Lease,
    ) -> io::Result<Self> {
        let records = run.options.records_traffic && control.is_none();
        let mut route = Self {
            client_address: server.address().clone(),
            rewriting: None,
            listener: Listener::Server,
            _lease: None,
        };
        if control == Some(Control::NoServer) {
            route.listener = Listener::HangUp(server.listen().await?);
        } else if control == Some(Control::WrongPort) {
            let lease = job.launcher(Client).reserve(SocketKind::Tcp).await?;
            route.client_address.port = lease.address().port;
            route._lease = Some(lease);
        } else {
            let has_relay = job.schedulers.len() > 1 || records;
            route.rewriting = Rewriting::new(run, job, control, has_relay)?;
            if !has_relay && route.rewriting.is_none() {
                return Ok(route);
            }
            let lease = job.launcher(Client).reserve(job.case.socket_kind()).await?;
            route.client_address = lease.address().clone();
            route.listener = Listener::Relay { clients: lease.listen().await?, records };
            route._lease = Some(lease);
        }
        Ok(route)
    }

    /// Takes the client's connections, unless the server does. It ends only if the relay fails.
    pub async fn carry(
        self,
        run: &Run<'_>,
        job: &Job<'_>,
        server: &dyn Lease,
        in_transit: &Cell<Duration>,
    ) -> io::Error {
        let (clients, records) = match self.listener {
            Listener::Relay { clients, records } => (clients, records),
            Listener::Server => return pending().await,
            Listener::HangUp(clients) => {
                clients.take_while(Result::is_ok).for_each(drop).await;
                return pending().await;
            }
        };
        let last_sender = Cell::new(None);
        let observe = |connection, from, traffic: Traffic<'_>| {
            if records {
                run.emit(job.index, job.case, EventKind::Traffic { connection, from, traffic });
            }
            // Bytes that follow others travel along with them, but a new connection waits for an
            // answer.
            let sender = Some((connection, from));
            let trips = match traffic {
                Traffic::Connected => 2,
                Traffic::Stalled | Traffic::Resumed => 0,
                _ => u32::from(last_sender.replace(sender) != sender),
            };
            in_transit.update(|time| time + job.latency() * trips);
            self.rewriting.as_ref().inspect(|it| it.observe(connection, from, traffic));
        };
        let connect = || server.connect();
        let Some(rewriting) = &self.rewriting else {
            return thrift_cross_relay::serve(clients, connect, observe).await;
        };
        let pass = async |connection, from, bytes: &[u8], to: &Outlet<'_>| {
            rewriting.pass(connection, from, bytes, to, in_transit).await
        };
        thrift_cross_relay::serve_through(rewriting.clients(clients), connect, observe, pass).await
    }
}
