//! Decides, before any program starts, whether a case runs, is skipped or has failed.

use crate::command::{Command, Program};
use crate::options::RunOptions;
use crate::outcome::{Skip, Status};
use crate::platform::{Absence, Launcher};
use crate::verdict::{Fault, Unbuilt};
use std::collections::HashMap;
use std::rc::Rc;
use thrift_cross_matrix::{Address, Case, Matrix, Role, Side, SocketKind};

/// A side's program, and what starts it.
pub(crate) struct Located {
    pub launcher: Rc<dyn Launcher>,
    program: Program,
}

/// A case that can run.
pub(crate) struct Job<'a> {
    pub index: usize,
    pub case: &'a Case,
    /// The server, then the client.
    pub sides: [Rc<Located>; 2],
}

impl Job<'_> {
    pub fn launcher(&self, role: Role) -> &dyn Launcher {
        &*self.sides[role as usize].launcher
    }

    pub fn command(&self, role: Role, address: &Address, options: &RunOptions) -> Command {
        const LOOPBACK: &str = "--host=127.0.0.1";
        let Located { launcher, program } = &*self.sides[role as usize];
        let added = if role == Role::Server { &options.server_args } else { &options.client_args };
        let mut argv = self.case.argv(role, address, added);
        if role == Role::Client && !launcher.rules().resolves_localhost {
            if !argv.iter().any(|arg| arg.contains("--host")) {
                argv = self.case.argv(role, address, &[added, &[LOOPBACK.into()][..]].concat());
            }
            for arg in argv.iter_mut().filter(|arg| *arg == "--host=localhost") {
                *arg = LOOPBACK.into();
            }
        }
        argv.splice(..1, program.leading_args.iter().cloned());
        Command {
            program: program.path.clone(),
            args: argv,
            workdir: program.workdir.clone(),
            env: self.case.side(role).env.clone(),
        }
    }
}

/// Lives for one run only, since programs may be built between two.
pub(crate) struct Planner<'a> {
    launcher: &'a Rc<dyn Launcher>,
    matrix: &'a Matrix,
    options: &'a RunOptions,
    located: HashMap<*const Side, Result<Rc<Located>, Absence>>,
    anything_can_run: Option<bool>,
}

impl<'a> Planner<'a> {
    pub fn new(
        launcher: &'a Rc<dyn Launcher>,
        matrix: &'a Matrix,
        options: &'a RunOptions,
    ) -> Self {
        Self { launcher, matrix, options, located: HashMap::new(), anything_can_run: None }
    }

    /// The programs to start, or else the case's status.
    pub fn plan(&mut self, case: &Case) -> Result<[Rc<Located>; 2], Status> {
        let rules = self.launcher.rules();
        if case.is_known_failure() && !self.options.run_known_failures {
            return Err(Status::Skipped(Skip::Disabled));
        }
        if case.socket_kind() != SocketKind::Tcp && !rules.unix_sockets {
            return Err(Status::Skipped(Skip::NoUnixSockets { platform: rules.name }));
        }
        let unbuilt = match Role::BOTH.map(|role| self.locate(case, role)) {
            [Ok(server), Ok(client)] => return Ok([server, client]),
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

    fn locate(&mut self, case: &Case, role: Role) -> Result<Rc<Located>, Unbuilt> {
        let side = case.side(role);
        let located = |program| Rc::new(Located { launcher: self.launcher.clone(), program });
        let find = || self.launcher.locate(self.matrix.folder(), side).map(located);
        let found = self.located.entry(side).or_insert_with(find).clone();
        found.map_err(|absence| Unbuilt { role, target: side.name.clone(), absence })
    }

    fn may_skip(&mut self, case: &Case, unbuilt: &Unbuilt) -> bool {
        self.launcher.rules().may_skip_unbuilt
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
