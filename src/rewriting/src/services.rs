//! Each side's version of the service, and which messages belong to it.

use std::collections::HashSet;
use std::sync::Arc;
use thrift_cross_idl::Service;
use thrift_cross_matrix::{Case, PerRole, Role};
use thrift_cross_wire::service::{is_for, method_of};
use thrift_cross_wire::{Head, Kind};

pub(crate) struct Services {
    pub of: PerRole<Service>,
    both: Arc<[Service]>,
    /// The methods of other services that the client has called on a multiplexed connection. A
    /// reply does not name its service.
    foreign_methods: HashSet<String>,
}

impl Services {
    /// A server without an IDL is taken to have its client's.
    pub fn new(case: &Case) -> Option<Self> {
        let client = case.side(Role::Client).service()?;
        let server = case.side(Role::Server).service().unwrap_or(client);
        let of = PerRole { server, client }.map(Service::clone);
        Some(Self { both: of.iter().cloned().collect(), of, foreign_methods: HashSet::new() })
    }

    pub fn see_call(&mut self, call: &Head) {
        if !is_for(&self.of.client, &call.name) {
            self.foreign_methods.extend(call.name.split_once(':').map(|(_, it)| it.to_owned()));
        }
    }

    pub fn is_foreign(&self, head: &Head) -> bool {
        let is_call = matches!(head.kind, Kind::Call | Kind::Oneway);
        !is_for(&self.of.client, &head.name)
            || (!is_call && self.foreign_methods.contains(&head.name))
    }

    /// The versions that may declare this message.
    pub fn declaring(&self, head: &Head) -> Arc<[Service]> {
        if self.is_foreign(head) { Arc::new([]) } else { self.both.clone() }
    }

    /// Older clients send a oneway call with the type Call, so the client's IDL decides if it can.
    pub fn is_oneway(&self, call: &Head) -> bool {
        match method_of(&self.of.client, &call.name) {
            Some(method) => method.is_oneway,
            None => self.is_foreign(call) && call.kind == Kind::Oneway,
        }
    }
}

/// Such as "the call of reboot".
pub(crate) fn describe(head: &Head) -> String {
    let name = head.name.escape_debug();
    match head.kind {
        Kind::Call | Kind::Oneway => format!("the call of {name}"),
        Kind::Reply | Kind::Exception => format!("the reply to {name}"),
    }
}
