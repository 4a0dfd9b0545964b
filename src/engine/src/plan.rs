//! Decides, before any program starts, whether a case runs, is skipped or has failed.

use crate::command::{Command, Program};
use crate::options::RunOptions;
use crate::outcome::{Skip, Status};
use crate::place::Place;
use crate::platform::{Absence, Launcher};
use crate::scheduler::{Concurrency, Scheduler, Slot};
use crate::verdict::{Fault, Unbuilt};
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;
use thrift_cross_matrix::{Address, Case, Matrix, PerRole, Role, Side, SocketKind};

/// A side's program, and where it is.
pub(crate) struct Located {
    place: Rc<Place>,
    program: Program,
}

/// A case that can run.
pub(crate) struct Job<'a> {
    pub index: usize,
    pub case: &'a Case,
    sides: PerRole<Rc<Located>>,
    /// The runner's own first, which every case takes: so no two cases wait for each other's slots.
    pub schedulers: Vec<Rc<Scheduler>>,
}

impl Job<'_> {
    pub fn launcher(&self, role: Role) -> &dyn Launcher {
        &*self.sides[role].place.launcher
    }

    /// With the same programs, in the same places.
    pub fn for_case<'c>(&self, case: &'c Case) -> Job<'c> {
        Job {
            index: self.index,
            case,
            sides: self.sides.clone(),
            schedulers: self.schedulers.clone(),
        }
    }

    pub async fn admit(&self, concurrency: Concurrency) -> Vec<Slot> {
        let mut slots = Vec::new();
        for scheduler in &self.schedulers {
            slots.push(scheduler.admit(concurrency).await);
        }
        slots
    }

    /// Of all of the pair's machines.
    pub fn time_paused(&self) -> Duration {
        self.schedulers.iter().map(|scheduler| scheduler.machine.paused()).sum()
    }

    /// How long bytes take from one side to the other.
    pub fn latency(&self) -> Duration {
        Role::BOTH.iter().map(|&role| self.launcher(role).latency()).sum()
    }

    pub fn lost_agent(&self) -> Option<Fault> {
        Role::BOTH.into_iter().find_map(|role| self.launcher(role).loss()).map(Fault::AgentLost)
    }

    pub fn command(&self, role: Role, address: &Address, options: &RunOptions) -> Command {
        const LOOPBACK: &str = "--host=127.0.0.1";
        let side = self.case.side(role);
        let with = |added: &[String]| {
            Command::new(&self.sides[role].program, side, &self.case.flags(role, added), address)
        };
        let added = options.added_to(role);
        let mut command = with(added);
        if role == Role::Client && !self.launcher(role).rules().resolves_localhost {
            // Under `join_args`, or in a script, one argument holds several flags.
            let mut words = command.args.iter().flat_map(|arg| arg.split_whitespace());
            if side.gets_generated_flags()
                && !words.any(|word| word == "--host" || word.starts_with("--host="))
            {
                command = with(&[added, &[LOOPBACK.into()]].concat());
            }
            for arg in command.args.iter_mut().filter(|arg| *arg == "--host=localhost") {
                *arg = LOOPBACK.into();
            }
        }
        command
    }
}

pub(crate) enum Plan<'a> {
    Start(Job<'a>),
    CompareIdls,
    /// The case is skipped, or has failed.
    Settled(Status),
}

/// Lives for one run only, since programs may be built between two.
pub(crate) struct Planner<'a> {
    local: &'a Rc<Place>,
    matrix: &'a Matrix,
    options: &'a RunOptions,
    located: HashMap<*const Side, Result<Rc<Located>, Absence>>,
    anything_can_run: Option<bool>,
}

impl<'a> Planner<'a> {
    pub fn new(local: &'a Rc<Place>, matrix: &'a Matrix, options: &'a RunOptions) -> Self {
        Self { local, matrix, options, located: HashMap::new(), anything_can_run: None }
    }

    pub fn plan<'c>(&mut self, index: usize, case: &'c Case) -> Plan<'c> {
        let rules = self.local.launcher.rules();
        if case.is_known_failure() && !self.options.run_known_failures {
            return Plan::Settled(Status::Skipped(Skip::Disabled));
        }
        if case.compares_idls() {
            return Plan::CompareIdls;
        }
        if case.socket_kind() != SocketKind::Tcp && !rules.unix_sockets {
            return Plan::Settled(Status::Skipped(Skip::NoUnixSockets { platform: rules.name }));
        }
        if let Some(reason) = case.why_not_rewritable() {
            return Plan::Settled(Status::Skipped(Skip::NotTested(reason)));
        }
        let unbuilt = match Role::BOTH.map(|role| self.locate(case, role)) {
            [Ok(server), Ok(client)] => {
                let agents = [&server.place, &client.place]
                    .into_iter()
                    .filter(|it| !Rc::ptr_eq(it, self.local));
                let schedulers =
                    [self.local].into_iter().chain(agents).map(|it| it.scheduler.clone());
                let mut schedulers: Vec<_> = schedulers.collect();
                schedulers[1..].sort_by_key(Rc::as_ptr);
                return Plan::Start(Job {
                    index,
                    case,
                    sides: PerRole { server, client },
                    schedulers,
                });
            }
            [Err(only), Ok(_)] | [Ok(_), Err(only)] => only,
            // A side that may not be skipped outweighs one that may.
            [Err(server), Err(client)] if self.may_skip(case, &client) => server,
            [Err(_), Err(client)] => client,
        };
        Plan::Settled(match self.may_skip(case, &unbuilt) {
            true => Status::Skipped(Skip::NotBuilt(unbuilt)),
            false => Status::Judged(Fault::Unbuilt(unbuilt).into()),
        })
    }

    fn locate(&mut self, case: &Case, role: Role) -> Result<Rc<Located>, Unbuilt> {
        let side = case.side(role);
        let find = || {
            let place = match side.agent().map(|name| self.options.agents.get(name)) {
                _ if role == Role::Server
                    && let Some(place) = &self.options.server_place =>
                {
                    place.clone()
                }
                None => self.local.clone(),
                Some(Some(place)) => place.clone().map_err(Absence::Unusable)?,
                Some(None) => return Err(Absence::Unusable("its agent was not given".into())),
            };
            let program = place.launcher.locate(self.matrix.folder(), side)?;
            Ok(Rc::new(Located { place, program }))
        };
        let found = self.located.entry(side).or_insert_with(find).clone();
        found.map_err(|absence| Unbuilt { role, target: side.name.to_string(), absence })
    }

    fn may_skip(&mut self, case: &Case, unbuilt: &Unbuilt) -> bool {
        let side = case.side(unbuilt.role);
        (side.agent().is_some() || self.local.launcher.rules().may_skip_unbuilt)
            && unbuilt.absence.is_not_built()
            && !self.matrix.is_named(side)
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
