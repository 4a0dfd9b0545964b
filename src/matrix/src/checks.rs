//! The conformance checks as targets.

use crate::case::{Case, Expected};
use crate::role::{PerRole, Role};
use crate::side::{PEER_CHECK_FLAG, PEER_PROGRAM};
use crate::source::Source;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::sync::Arc;
use thrift_cross_vocabulary::{CheckSpec, Level, TARGET_PREFIX, Tested};

pub(crate) const TLS_SOCKET: &str = "ip-ssl";

/// A target `ref.CHECK` for each check.
pub(crate) fn targets(checks: &[CheckSpec], tls_flags: Option<&PerRole<Vec<String>>>) -> Source {
    let tls_flags = tls_flags.cloned().unwrap_or_default();
    let targets = Value::from_iter(checks.iter().map(|check| target(check, &tls_flags)));
    Source::added("the conformance checks", targets.to_string())
}

fn target(check: &CheckSpec, tls_flags: &PerRole<Vec<String>>) -> Value {
    let command = |role: Role| {
        json!([PEER_PROGRAM, role.as_str(), format!("{PEER_CHECK_FLAG}{}", check.name)])
    };
    let server_args = [&["--server-type=threaded".to_owned()], &tls_flags.server[..]].concat();
    let server = json!({"command": command(Role::Server), "extra_args": server_args});
    let client = json!({
        "command": command(Role::Client),
        "extra_args": tls_flags.client,
        "remote_args": check.server_flags,
        "timeout": check.timeout_seconds,
    });
    json!({
        "name": format!("{TARGET_PREFIX}{}", check.name),
        "server": check.client_must.map(|_| server),
        "client": check.tests_servers.then_some(client),
        "protocols": check.protocols,
        "transports": check.transports,
        "sockets": ["ip", "domain", TLS_SOCKET],
    })
}

/// Of the sorted sockets that both sides have: one without TLS, which is `ip` if that is there, and
/// TLS where it can matter or there is no other.
pub(crate) fn sockets<'a>(check: &CheckSpec, shared: &[&'a Arc<str>]) -> Vec<&'a Arc<str>> {
    let last = |is_tls| shared.iter().copied().rfind(|it| (&***it == TLS_SOCKET) == is_tls);
    let plain = last(false);
    let tls = last(true).filter(|_| check.runs_over_tls || plain.is_none());
    plain.into_iter().chain(tls).collect()
}

/// Tells each selected case of a check which *musts* are not selected beside it, so that a fault
/// which only blocks it is not lost. `selected` is ascending.
pub(crate) fn note_left_out(cases: &mut [Case], selected: &[usize]) {
    let programs_and_layers = |case: &Case, tested: Role| {
        let program = |role| std::ptr::from_ref(case.side(role));
        let partner = case.relay_check().map(|_| program(tested.other()));
        let id = &case.id;
        (program(tested), partner, id.protocol.clone(), id.transport.clone(), id.socket.clone())
    };
    let mut left_out = HashMap::<_, Vec<_>>::new();
    for (position, case) in cases.iter().enumerate() {
        if let Some((check, tested)) = case.check()
            && check.level == Level::Must
            && case.expected == Expected::Pass
            && selected.binary_search(&position).is_err()
        {
            let is_of_pair = case.relay_check().is_some_and(|it| it.tested == Tested::Pair);
            for role in [tested].into_iter().chain(is_of_pair.then(|| tested.other())) {
                left_out.entry(programs_and_layers(case, role)).or_default().push(check.name);
            }
        }
    }
    if left_out.is_empty() {
        return;
    }
    let left_out: HashMap<_, Arc<[_]>> =
        left_out.into_iter().map(|(key, checks)| (key, checks.into())).collect();
    for &position in selected {
        let case = &mut cases[position];
        let Some((_, tested)) = case.check() else { continue };
        case.left_out_checks = left_out.get(&programs_and_layers(case, tested)).cloned();
    }
}
