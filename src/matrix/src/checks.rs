//! The conformance checks as targets.

use crate::role::Role;
use crate::side::{PEER_CHECK_FLAG, PEER_PROGRAM};
use crate::source::Source;
use serde_json::{Value, json};
use thrift_cross_vocabulary::{CheckSpec, TARGET_PREFIX};

/// A target `ref.CHECK` for each check.
pub(crate) fn targets(checks: &[CheckSpec]) -> Source {
    let targets = Value::from_iter(checks.iter().map(target));
    Source::added("the conformance checks", targets.to_string())
}

fn target(check: &CheckSpec) -> Value {
    let command = |role: Role| {
        json!([PEER_PROGRAM, role.as_str(), format!("{PEER_CHECK_FLAG}{}", check.name)])
    };
    let server =
        json!({"command": command(Role::Server), "extra_args": ["--server-type=threaded"]});
    // Some servers meet bad input with silence, and a check has few calls to make.
    let client =
        json!({"command": command(Role::Client), "remote_args": check.server_flags, "timeout": 4});
    json!({
        "name": format!("{TARGET_PREFIX}{}", check.name),
        "server": check.client_must.map(|_| server),
        "client": check.tests_servers.then_some(client),
        "protocols": check.protocols,
        "transports": check.transports,
        "sockets": ["ip", "domain"],
    })
}
