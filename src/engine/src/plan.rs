//! Decides, before any program starts, whether a case runs, is skipped or has failed.

use crate::command::Program;
use crate::options::RunOptions;
use crate::outcome::{Skip, Status, Unbuilt};
use crate::platform::{Absence, Platform};
use crate::verdict::Fault;
use std::collections::HashMap;
use std::rc::Rc;
use thrift_cross_matrix::{Case, Matrix, Role, Side, SocketKind};

pub(crate) struct Programs {
    pub server: Rc<Program>,
    pub client: Rc<Program>,
}

/// Lives for one run only, since programs may be built between two.
pub(crate) struct Planner<'a, P> {
    platform: &'a P,
    matrix: &'a Matrix,
    options: &'a RunOptions,
    located: HashMap<*const Side, Result<Rc<Program>, Absence>>,
    anything_can_run: Option<bool>,
}

impl<'a, P: Platform> Planner<'a, P> {
    pub fn new(platform: &'a P, matrix: &'a Matrix, options: &'a RunOptions) -> Self {
        Self { platform, matrix, options, located: HashMap::new(), anything_can_run: None }
    }

    /// The programs to start, or else the case's status.
    pub fn plan(&mut self, case: &Case) -> Result<Programs, Status> {
        let rules = self.platform.rules();
        if case.is_known_failure() && !self.options.run_known_failures {
            return Err(Status::Skipped(Skip::Disabled));
        }
        if case.socket_kind() != SocketKind::Tcp && !rules.unix_sockets {
            return Err(Status::Skipped(Skip::NoUnixSockets { platform: rules.name }));
        }
        let unbuilt = match Role::BOTH.map(|role| self.locate(case, role)) {
            [Ok(server), Ok(client)] => return Ok(Programs { server, client }),
            [Err(only), Ok(_)] | [Ok(_), Err(only)] => only,
            // A side that may not be skipped outweighs one that may.
            [Err(server), Err(client)] if self.may_skip(case, &client) => server,
            [Err(_), Err(client)] => client,
        };
        Err(match self.may_skip(case, &unbuilt) {
            true => Status::Skipped(Skip::NotBuilt(unbuilt)),
            false => Status::Judged(Fault::Unbuilt(unbuilt).into()),
        })
    }

    fn locate(&mut self, case: &Case, role: Role) -> Result<Rc<Program>, Unbuilt> {
        let side = case.side(role);
        let find = || self.platform.locate(self.matrix.folder(), side).map(Rc::new);
        let found = self.located.entry(side).or_insert_with(find).clone();
        found.map_err(|absence| Unbuilt { role, target: side.name.clone(), absence })
    }

    fn may_skip(&mut self, case: &Case, unbuilt: &Unbuilt) -> bool {
        self.platform.rules().may_skip_unbuilt
            && !matches!(unbuilt.absence, Absence::NotExecutable(_))
            && !self.matrix.is_named(case.side(unbuilt.role))
            && self.anything_can_run()
    }

    /// Asked of the whole selection, of which this run may be one batch.
    fn anything_can_run(&mut self) -> bool {
        let answer = self.anything_can_run.unwrap_or_else(|| {
            let mut pairs = self.matrix.one_case_per_pair();
            pairs.any(|case| Role::BOTH.into_iter().all(|role| self.locate(case, role).is_ok()))
        });
        *self.anything_can_run.insert(answer)
    }
}
