//! `thrift-cross list --conformance --rules`: what each conformance check asks, and on whose word.

use serde::Serialize;
use std::fmt::{self, Display, Formatter};
use thrift_cross_conformance::Check;

#[derive(Serialize)]
pub struct ListedCheck {
    name: &'static str,
    level: &'static str,
    tests: Vec<&'static str>,
    /// The sides of a user's own service that it tests, or `pair`.
    tests_own_service: Vec<&'static str>,
    rule: &'static str,
    source: &'static str,
    protocols: &'static [&'static str],
    transports: &'static [&'static str],
    needs: &'static [&'static str],
    server_flags: &'static [&'static str],
}

impl ListedCheck {
    pub fn new(check: &Check) -> Self {
        let spec = check.spec();
        let server = spec.tests_servers.then_some("server");
        let client = spec.client_must.map(|_| "client");
        Self {
            name: spec.name,
            level: spec.level.as_str(),
            tests: server.into_iter().chain(client).collect(),
            tests_own_service: check.tested_by_relay().iter().map(|it| it.as_str()).collect(),
            rule: spec.rule,
            source: spec.source,
            protocols: spec.protocols,
            transports: spec.transports,
            needs: check.needs,
            server_flags: spec.server_flags,
        }
    }
}

/// A paragraph, each of whose lines has its end.
impl Display for ListedCheck {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let tests = if self.tests.is_empty() {
            "own service only".into()
        } else {
            self.tests.join(" and ")
        };
        writeln!(f, "{} ({}; {tests})", self.name, self.level)?;
        writeln!(f, "  {}", self.rule)?;
        let details = [
            ("source:", self.source.to_owned()),
            ("on:", format!("{} over {}", self.protocols.join(", "), self.transports.join(", "))),
            ("own:", self.tests_own_service.join(" and ")),
            ("needs:", self.needs.join(", ")),
            ("flags:", self.server_flags.join(" ")),
        ];
        let mut given = details.iter().filter(|(_, text)| !text.is_empty());
        given.try_for_each(|(label, text)| writeln!(f, "  {label:7} {text}"))
    }
}
