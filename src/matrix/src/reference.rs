//! What the runner knows of the reference peer: its checks as targets, and what it is told of a
//! case beyond what any program is.

use crate::case::{Case, Role};
use crate::side::Side;
use crate::source::Source;
use serde_json::{Value, json};
use thrift_cross_conformance::{Check, OfClient, TARGET_PREFIX};

pub const PEER_PROGRAM: &str = "thrift-cross-peer";
const PROTOCOL_FLAG: &str = "--client-protocol=";
const TIMEOUT_FLAG: &str = "--timeout=";
const CHECK_FLAG: &str = "--check=";

/// A target `ref.CHECK` for each check.
pub(crate) fn check_targets() -> Source {
    let target = |check: &Check| {
        let command = |role: Role| {
            json!([PEER_PROGRAM, role.as_str(), format!("{CHECK_FLAG}{}", check.name)])
        };
        let server =
            json!({"command": command(Role::Server), "extra_args": ["--server-type=threaded"]});
        // Some servers meet bad input with silence, and a check has few calls to make.
        let client = json!({"command": command(Role::Client), "remote_args": check.server_flags, "timeout": 4});
        json!({
            "name": format!("{TARGET_PREFIX}{}", check.name),
            "server": check.of_client.map(|_| server),
            "client": check.of_server.map(|_| client),
            "protocols": check.protocols,
            "transports": check.transports,
            "sockets": ["ip", "domain"],
        })
    };
    Source::added("the conformance checks", Value::from_iter(Check::all().map(target)).to_string())
}

impl Side {
    pub fn is_peer(&self) -> bool {
        self.command[0] == PEER_PROGRAM
    }

    /// Whether `argument` is one that the runner gives this side for being the peer.
    pub fn is_peer_argument(&self, argument: &str) -> bool {
        let value =
            [PROTOCOL_FLAG, TIMEOUT_FLAG].iter().find_map(|flag| argument.strip_prefix(flag));
        self.is_peer()
            && value.is_some_and(|it| it.bytes().all(|byte| byte.is_ascii_alphanumeric()))
    }

    /// The check to which this side puts the other.
    pub fn check(&self) -> Option<&'static Check> {
        let flag = self.command.last().filter(|_| self.is_peer())?;
        Check::named(flag.strip_prefix(CHECK_FLAG)?)
    }
}

impl Case {
    /// Whether that side is the peer, and what it reports of the other counts. A feature test and a
    /// check send bad calls on purpose.
    pub fn is_judge(&self, role: Role) -> bool {
        let is_sent_bad_calls = role == Role::Server && self.client.check().is_some();
        self.side(role).is_peer() && !self.client.is_feature && !is_sent_bad_calls
    }

    /// For a check that its client must fail: the same case, in which every reply is right.
    pub fn with_right_replies(&self) -> Option<Case> {
        self.server.check().filter(|check| matches!(check.of_client, Some(OfClient::Notices)))?;
        let mut server = Side::clone(&self.server);
        *server.command.last_mut()? = format!("{CHECK_FLAG}{}", Check::USUAL_REPLIES);
        Some(Case { server: server.into(), ..self.clone() })
    }

    /// The peer's server takes a call without a header or a service's name, and has to be told if
    /// that is not what the case is about.
    pub(crate) fn protocol_to_insist_on(&self) -> Option<&str> {
        let told = &*self.protocol.client;
        let has_fallback = told == "header"
            || told.starts_with("multi") && told.bytes().all(|it| it.is_ascii_alphabetic());
        Some(told).filter(|_| has_fallback && self.is_judge(Role::Server))
    }

    pub(crate) fn peer_argument(&self, role: Role) -> Option<String> {
        match role {
            Role::Server => {
                self.protocol_to_insist_on().map(|told| format!("{PROTOCOL_FLAG}{told}"))
            }
            // It gives up before it is killed, and can then say how far a silent server got.
            Role::Client => self.is_judge(role).then(|| {
                format!("{TIMEOUT_FLAG}{}", ((self.timeout().as_secs_f64() * 0.8) as u32).max(1))
            }),
        }
    }
}
