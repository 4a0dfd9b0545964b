//! The cases in which the runner's relay puts a pair of a user's own service to the checks.
//!
//! The check's name follows that of the side whose messages are rewritten, as it follows `ref`. So
//! `daemon-host.split-bytes_...` tests the server, and `daemon.split-bytes-host_...` the client.

use crate::case::{Case, Choice};
use crate::case_id::CaseId;
use crate::checks::TLS_SOCKET;
use crate::role::Role::{self, Client, Server};
use std::collections::HashMap;
use std::sync::Arc;
use thrift_cross_vocabulary::{CheckSpec, RelayCheck, Tested, plain_name, without_multiplexing};

/// The cases of `checks` for the pairs among `cases`, those of one server configuration together.
pub(crate) fn cases<'a>(
    cases: &'a [Case],
    checks: &'a [Arc<RelayCheck>],
) -> impl Iterator<Item = Case> + 'a {
    on_one_socket(cases).flat_map(move |pair| {
        // A pair that cannot be rewritten keeps one case, which says so.
        let is_wanted = |check: &&Arc<RelayCheck>| {
            check.tested == Tested::Pair || (!pair.uses_tls() && pair.has_layers_of(&check.spec))
        };
        checks.iter().filter(is_wanted).map(|check| pair.with_relay_check(check))
    })
}

/// For each pair with IDLs, protocol and transport: the case on `ip`, or else one without TLS.
fn on_one_socket(cases: &[Case]) -> impl Iterator<Item = &Case> {
    let is_own_pair = |case: &&Case| {
        let has_idl = |role| case.side(role).service().is_some();
        Role::BOTH.into_iter().all(has_idl) && !case.compares_idls()
    };
    let key = |case: &Case| CaseId { socket: "".into(), ..case.id.clone() };
    let rank = |case: &Case| (!case.uses_tls(), case.id.socket.clone());
    let mut best = HashMap::new();
    for case in cases.iter().filter(is_own_pair) {
        let known = best.entry(key(case)).or_insert(case);
        if rank(case) > rank(known) {
            *known = case;
        }
    }
    cases.iter().filter(is_own_pair).filter(move |case| best[&key(case)].name == case.name)
}

/// The side under whose name the results of a check stand.
pub(crate) fn tested_role(check: &RelayCheck) -> Role {
    if check.tested == Tested::Client { Client } else { Server }
}

/// The usual name of what two sides have paired on.
fn wire_name(choice: &Choice) -> &str {
    plain_name(choice.specs.first().unwrap_or(&choice.client))
}

impl Case {
    /// The check that the runner's relay makes in this case.
    pub fn relay_check(&self) -> Option<&RelayCheck> {
        self.relay_check.as_deref()
    }

    /// The same programs on the same layers, put to `check`.
    pub fn with_relay_check(&self, check: &Arc<RelayCheck>) -> Case {
        let name = |role| {
            let side = self.side(role);
            if role == tested_role(check) {
                return side.name.clone();
            }
            // An agent's name comes last, as it does in `ref.CHECK@AGENT`.
            let at_agent = side.agent().map(|agent| format!("@{agent}")).unwrap_or_default();
            let target = side.name.strip_suffix(&at_agent).unwrap_or(&side.name);
            format!("{target}.{}{at_agent}", check.spec.name).into()
        };
        let id = CaseId { server: name(Server), client: name(Client), ..self.id.clone() };
        Case { name: id.name().into(), id, relay_check: Some(check.clone()), ..self.clone() }
    }

    /// The protocol on the wire, without multiplexing, which changes only a call's name.
    pub fn wire_protocol(&self) -> &str {
        let name = wire_name(&self.protocol);
        without_multiplexing(name).unwrap_or(name)
    }

    pub fn wire_transport(&self) -> &str {
        wire_name(&self.transport)
    }

    pub fn uses_tls(&self) -> bool {
        &*self.id.socket == TLS_SOCKET
    }

    fn has_layers_of(&self, check: &CheckSpec) -> bool {
        check.protocols.contains(&self.wire_protocol())
            && check.transports.contains(&self.wire_transport())
    }

    /// Why the relay cannot make this case's check, if it has one that it cannot make.
    pub fn why_not_rewritable(&self) -> Option<String> {
        if !self.has_layers_of(&self.relay_check()?.spec) {
            let layers = format!("{} over {}", self.wire_protocol(), self.wire_transport());
            return Some(format!("the checks of your own service cannot read {layers}"));
        }
        let advice = "the checks of your own service cannot rewrite TLS; add the socket \"ip\"";
        self.uses_tls().then(|| advice.to_owned())
    }
}
