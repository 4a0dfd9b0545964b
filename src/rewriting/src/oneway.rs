//! Follows the calls of a client that may get no reply, and so cannot notice a dead server.
//!
//! A server has taken the calls of a connection if it closes that in order after the client has, or
//! over HTTP if it has responded to each.

use crate::flow::Arrival;
use crate::services::Services;
use std::collections::HashMap;
use thrift_cross_vocabulary::OnewayCalls;
use thrift_cross_wire::service::show_as;
use thrift_cross_wire::{Kind, Violation, ViolationKind};

#[derive(Default)]
pub(crate) struct OnewayWatch {
    /// Those on which the server has not ended yet.
    open: HashMap<usize, Connection>,
    latest_connection: Option<usize>,
    has_had_call: bool,
    has_server_spoken: bool,
    /// What shows that the client is not one that makes only oneway calls.
    client_deed: Option<String>,
    /// A side has sent more than can be read, which may be right.
    is_over_limit: bool,
    server_deed: Option<String>,
}

#[derive(Default)]
struct Connection {
    calls: usize,
    /// Over HTTP, or from a server that answers a oneway call, as some do if its type is Call.
    responses: usize,
    has_client_closed: bool,
}

impl Connection {
    fn is_answered(&self) -> bool {
        self.calls > 0 && self.responses >= self.calls
    }
}

impl OnewayWatch {
    pub fn is_oneway(&self) -> bool {
        self.client_deed.is_none() && !self.is_over_limit
    }

    pub fn awaits_server(&self) -> bool {
        self.is_oneway()
            && !self.has_replies()
            && self.server_deed.is_none()
            && self.has_unread_calls()
    }

    /// Whether the client may be judging the server by what that has sent. The two may speak
    /// something else than Thrift, of which no whole call is ever read.
    fn has_replies(&self) -> bool {
        self.has_server_spoken && !(self.is_oneway() && self.has_had_call)
    }

    fn has_unread_calls(&self) -> bool {
        self.open.values().any(|connection| !connection.is_answered())
    }

    pub fn see_connection(&mut self, connection: usize) {
        self.latest_connection = Some(connection);
        self.open.insert(connection, Connection::default());
    }

    pub fn see_calls(&mut self, connection: usize, arrival: &Arrival, services: &Services) {
        self.open.entry(connection).and_modify(|it| it.calls += 1);
        for head in arrival.messages.iter().map(|received| &received.message.head) {
            self.has_had_call = true;
            if !services.is_oneway(head) {
                let name = head.name.escape_debug();
                let deed = || format!("called {name}, which is no oneway method of its IDL");
                self.client_deed.get_or_insert_with(deed);
            }
        }
    }

    pub fn see_unreadable_call(&mut self, violation: &Violation) {
        self.is_over_limit |= violation.kind == ViolationKind::OverLimit;
        self.client_deed.get_or_insert_with(|| format!("sent what is no whole call: {violation}"));
    }

    pub fn see_client_close(&mut self, connection: usize) {
        self.open.entry(connection).and_modify(|it| it.has_client_closed = true);
    }

    pub fn see_bytes_of_server(&mut self) {
        self.has_server_spoken = true;
    }

    pub fn see_replies(&mut self, connection: usize, arrival: &Arrival, services: &Services) {
        self.open.entry(connection).and_modify(|it| it.responses += 1);
        let mut replies = arrival.messages.iter().map(|received| &received.message);
        if let Some(reply) = replies.find(|reply| reply.head.kind == Kind::Exception) {
            let name = reply.head.name.escape_debug();
            let deed = || format!("answered {name} with {}", show_as(&services.of.server, reply));
            self.server_deed.get_or_insert_with(deed);
        }
    }

    pub fn see_unreadable_reply(&mut self, violation: &Violation) {
        self.is_over_limit |= violation.kind == ViolationKind::OverLimit;
        self.server_deed.get_or_insert_with(|| format!("answered with an error: {violation}"));
    }

    /// A close with bytes unread is a reset.
    pub fn see_server_end(&mut self, connection: usize, is_reset: bool) {
        let Some(ended) = self.open.remove(&connection) else { return };
        let deed = match is_reset {
            _ if ended.is_answered() => return,
            true => "refused or reset a connection",
            false if ended.has_client_closed => return,
            false => "hung up by itself",
        };
        self.server_deed.get_or_insert_with(|| deed.to_owned());
    }

    /// The connection whose calls the server has surely taken. Only on the latest is the client's
    /// close held back, so on the others a server that hangs up may seem to have closed in turn.
    pub fn taken_connection(&self) -> Option<usize> {
        self.latest_connection.filter(|_| self.calls() == Some(OnewayCalls::Taken))
    }

    pub fn calls(&self) -> Option<OnewayCalls> {
        if self.latest_connection.is_none() || self.is_over_limit || self.has_replies() {
            return None;
        }
        let server_at_fault = |deed: &str| OnewayCalls::ServerAtFault(deed.to_owned());
        Some(match (&self.client_deed, &self.server_deed) {
            (Some(deed), _) => OnewayCalls::ClientAtFault(deed.clone()),
            (_, Some(deed)) => server_at_fault(deed),
            _ if !self.has_had_call => OnewayCalls::ClientAtFault("sent no call".to_owned()),
            _ if self.has_unread_calls() => {
                server_at_fault("did not read to the end of a connection, and close it, in time")
            }
            _ => OnewayCalls::Taken,
        })
    }
}
