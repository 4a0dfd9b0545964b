//! The checks that the runner's relay makes of a user's own pair, by rewriting its messages.

use crate::Check;
use std::sync::Arc;
use thrift_cross_vocabulary::{CheckSpec, RelayCheck, Tested};

const EXCHANGE: &str = "thrift-rpc.md, Message exchange";

/// The reference peer makes none of these.
const ONLY_RELAYED: &[Check] = &[
    Check::must(
        Check::USUAL_PAIR,
        "A client and a server work together when nothing is changed between them.",
        EXCHANGE,
    ),
    Check::must(
        Check::MATCHES_IDL,
        "Each message that a side writes is well-formed, and as its own IDL declares it.",
        "idl.md; thrift-rpc.md, Request struct and Response struct",
    ),
    Check::must(
        Check::USUAL_CALLS,
        "A server takes each call in the form that Apache's libraries write.",
        EXCHANGE,
    ),
];

/// Their forms are legal in any message, and need neither a right answer nor a special call.
const OF_BOTH_SIDES: &[&str] = &[
    Check::MATCHES_IDL,
    "unknown-fields",
    "unknown-binary-field",
    "unknown-nested-fields",
    "unknown-uuid-field",
    "fields-out-of-order",
    "distant-fields",
    "negative-field-ids",
    "field-id-widths",
    "field-id-signs",
    "split-bytes",
    "binary-unused-byte",
    "compact-long-field-ids",
    "compact-long-sizes",
    "compact-padded-varints",
    "compact-bool-type-1",
    "compact-bool-type-2",
    "json-short-escapes",
    "json-unicode-escapes",
    "json-upper-case-escapes",
    "json-surrogate-pairs",
    "json-unpadded-base64",
    "json-exponents",
    "json-quoted-doubles",
    "json-whole-doubles",
    "header-info",
    "header-unknown-info",
    "header-sizes",
    "empty-frame",
    "zlib-flushes",
    "http-lower-case",
    "http-upper-case",
    "http-unusual-fields",
    "http-chunked",
    "http-chunk-extras",
    "http-cookies",
];
const OF_SERVERS: &[&str] = &[Check::USUAL_CALLS, "binary-old-head"];
/// A server would show some of these forms to its client, whose failure would then name the wrong
/// side. For that reason `header-zlib` and `header-compact` are in no list.
const OF_CLIENTS: &[&str] = &[
    Check::USUAL_REPLIES,
    "reordered-containers",
    "http-connection-close",
    "http-interim-response",
    "http-no-reason",
    "http-body-until-close",
    "http-version-1-0",
];

impl Check {
    /// The check that a user's pair has to pass before its other results say anything.
    pub const USUAL_PAIR: &str = "usual-pair";
    pub const MATCHES_IDL: &str = "matches-idl";
    /// For a user's server, what [`Self::USUAL_REPLIES`] is for a client.
    pub const USUAL_CALLS: &str = "usual-calls";

    /// Those of the reference peer, after those that only the relay makes.
    pub fn all_with_relayed() -> impl Iterator<Item = &'static Self> {
        ONLY_RELAYED.iter().chain(Self::all())
    }

    pub fn named_with_relayed(name: &str) -> Option<&'static Self> {
        Self::all_with_relayed().find(|check| check.name == name)
    }

    /// Whether the check of this name writes each message again without changing its form.
    pub fn is_of_usual_form(name: &str) -> bool {
        matches!(name, Self::USUAL_CALLS | Self::USUAL_REPLIES)
    }

    /// What the relay can put to this check.
    pub fn tested_by_relay(&self) -> &'static [Tested] {
        match self.name {
            Self::USUAL_PAIR => &[Tested::Pair],
            name if OF_BOTH_SIDES.contains(&name) => &[Tested::Server, Tested::Client],
            name if OF_SERVERS.contains(&name) => &[Tested::Server],
            name if OF_CLIENTS.contains(&name) => &[Tested::Client],
            _ => &[],
        }
    }

    /// What the runner needs to know of each check that its relay makes, the most basic first.
    pub fn relay_checks() -> Vec<Arc<RelayCheck>> {
        let mut checks: Vec<Arc<RelayCheck>> = Vec::new();
        for check in Self::all_with_relayed() {
            let names = check.all_needs();
            for &tested in check.tested_by_relay() {
                let is_needed = |earlier: &&Arc<RelayCheck>| {
                    let name = earlier.spec.name;
                    let is_more_basic = Self::is_of_usual_form(name) || names.contains(&name);
                    earlier.tested == Tested::Pair || (earlier.tested == tested && is_more_basic)
                };
                let needs = checks.iter().filter(is_needed).cloned().collect();
                let spec = CheckSpec { client_needs: Vec::new(), ..check.spec() };
                checks.push(Arc::new(RelayCheck { spec, tested, needs }));
            }
        }
        checks
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_listed_name_is_that_of_a_check() {
        for name in [OF_BOTH_SIDES, OF_SERVERS, OF_CLIENTS].concat() {
            assert!(Check::named_with_relayed(name).is_some(), "{name}");
        }
    }

    /// Otherwise a fault would block a check, and have no case of its own to fail.
    #[test]
    fn what_a_check_needs_runs_on_all_of_its_layers() {
        for check in Check::relay_checks() {
            for need in &check.needs {
                let covers = |all: &[&str], some: &[&str]| {
                    some.iter().all(|it| it.starts_with("multi") || all.contains(it))
                };
                let has_layers = covers(need.spec.protocols, check.spec.protocols)
                    && covers(need.spec.transports, check.spec.transports);
                assert!(has_layers, "{} needs {}", check.spec.name, need.spec.name);
            }
        }
    }
}
