//! How one list of cases is run.

use crate::place::Place;
use crate::scheduler::Concurrency;
use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::rc::Rc;
use thrift_cross_matrix::{Case, Role};

#[derive(Clone, Default)]
pub struct RunOptions {
    /// The most cases at once. `None` adapts to the machine's load.
    pub parallel: Option<NonZeroUsize>,
    /// Further attempts after a failure.
    pub retry_count: usize,
    /// The runner adds no attempt of its own to those of `retry_count`, since calls on the server
    /// may have lasting effects.
    pub forbids_reruns: bool,
    /// Otherwise known failures are skipped as disabled.
    pub run_known_failures: bool,
    /// Keeps one server for successive clients of the same configuration.
    pub reuse_servers: bool,
    /// The consumer does not tell standard error from standard output.
    pub merge_output: bool,
    /// Puts the relay between every pair, and sends [`crate::EventKind::Traffic`]. It is for cases
    /// that have their verdict, so a client that passes is not checked again.
    pub records_traffic: bool,
    pub server_args: Vec<String>,
    pub client_args: Vec<String>,
    /// Where every server is, whatever the matrix says.
    pub server_place: Option<Rc<Place>>,
    /// For each agent of the matrix, its place or why there is none.
    pub agents: BTreeMap<String, Result<Rc<Place>, String>>,
}

impl RunOptions {
    pub fn added_to(&self, role: Role) -> &[String] {
        if role == Role::Server { &self.server_args } else { &self.client_args }
    }

    /// Conformance checks of a server share it unasked, since starting it is most of their time.
    /// Those of a user's own service do not: what one client has stored may make the next pass.
    pub fn may_share_server(&self, case: &Case) -> bool {
        self.reuse_servers || (case.side(Role::Client).check().is_some() && !self.records_traffic)
    }

    pub(crate) fn concurrency(&self) -> Concurrency {
        if self.parallel.is_some() { Concurrency::Fixed } else { Concurrency::Adaptive }
    }
}
