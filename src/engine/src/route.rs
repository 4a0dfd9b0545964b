//! The way from a client to a server in another place, or past a recording.

use crate::event::EventKind;
use crate::plan::Job;
use crate::platform::Lease;
use crate::run::Run;
use crate::verdict::Fault;
use std::cell::Cell;
use std::io;
use std::time::Duration;
use thrift_cross_matrix::Role::{self, Client};
use thrift_cross_relay::{Incoming, Traffic};

/// An address for the client in its own place, if the relay is needed.
pub(crate) async fn open(
    run: &Run<'_>,
    job: &Job<'_>,
) -> io::Result<Option<(Box<dyn Lease>, Incoming)>> {
    if job.schedulers.len() == 1 && !run.options.records_traffic {
        return Ok(None);
    }
    let lease = job.launcher(Client).reserve(job.case.socket_kind()).await?;
    let clients = lease.listen().await?;
    Ok(Some((lease, clients)))
}

/// Ends only if the relay itself fails.
pub(crate) async fn relay(
    run: &Run<'_>,
    job: &Job<'_>,
    clients: Incoming,
    server: &dyn Lease,
    in_transit: &Cell<Duration>,
) -> Fault {
    let last_sender = Cell::new(None);
    let observe = |connection, from, traffic: Traffic<'_>| {
        if run.options.records_traffic {
            run.emit(job.index, job.case, EventKind::Traffic { connection, from, traffic });
        }
        // Bytes that follow others travel along with them, but a new connection waits for an answer.
        let trips = match traffic {
            Traffic::Connected => 2,
            _ => (last_sender.replace(Some((connection, from))) != Some((connection, from))).into(),
        };
        let latency: Duration = Role::BOTH.iter().map(|&it| job.launcher(it).latency()).sum();
        in_transit.update(|time| time + latency * trips);
    };
    Fault::set_up(thrift_cross_relay::serve(clients, || server.connect(), observe).await)
}
