//! Which cases are diagnosed, and which of them at the same time.

use crate::attempts::{Attempts, Diagnosis, Subject};
use crate::budget::Budget;
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use std::num::NonZeroUsize;
use std::time::Duration;
use thrift_cross_engine::{Engine, RunOptions};
use thrift_cross_matrix::{Case, Reference, Role};

/// The most cases of one run that are diagnosed unasked.
pub const MOST_CASES: usize = 64;
/// Each case under way holds a recording in memory.
const MOST_AT_ONCE: usize = 8;

#[derive(Clone, Copy)]
pub struct Diagnoser<'a> {
    pub engine: &'a Engine,
    /// Those of the run that gave the verdicts.
    pub options: &'a RunOptions,
    pub reference: Option<&'a Reference>,
}

impl Diagnoser<'_> {
    /// One for each subject. They are taken in order, for as long as the `budget` lasts.
    pub async fn diagnose(
        &self,
        subjects: &[Subject<'_>],
        budget: Option<&Budget>,
    ) -> Vec<Diagnosis> {
        let attempts = &Attempts::new(self.engine, self.options, self.reference);
        let machine = self.engine.machine();
        let began = machine.now();
        let allowed = budget.map_or(Duration::MAX, |budget| budget.left(began));
        let parallel = self.options.parallel.map_or(usize::MAX, NonZeroUsize::get);

        let mut diagnoses: Vec<_> = subjects.iter().map(|_| Diagnosis::default()).collect();
        let mut waiting: Vec<_> = (0..subjects.len()).collect();
        let mut under_way: Vec<usize> = Vec::new();
        let mut running = FuturesUnordered::new();
        let mut spent = Duration::ZERO;
        loop {
            let is_free = |&at: &usize| {
                let case = subjects[at].case;
                !under_way.iter().any(|&other| share_a_program(case, subjects[other].case))
            };
            let has_room = spent < allowed
                && under_way.len() < parallel.min(MOST_AT_ONCE)
                && !self.engine.is_interrupted();
            if has_room && let Some(position) = waiting.iter().position(is_free) {
                let at = waiting.remove(position);
                under_way.push(at);
                running.push(async move { (at, Box::pin(attempts.diagnose(&subjects[at])).await) });
                continue;
            }
            let Some((at, diagnosis)) = running.next().await else { break };
            diagnoses[at] = diagnosis;
            under_way.retain(|&other| other != at);
            spent = machine.now() - began;
        }
        budget.inspect(|budget| budget.spend(spent));
        diagnoses
    }
}

/// A right program may allow only one instance of itself, so such cases take turns. Any program of a
/// user's own service may be started as a witness.
fn share_a_program(one: &Case, other: &Case) -> bool {
    let may_share_witnesses = |role| {
        let sides = [one.side(role), other.side(role)];
        sides.iter().any(|side| side.service().is_some())
            && sides[0].service_name() == sides[1].service_name()
    };
    Role::BOTH
        .into_iter()
        .any(|role| one.id().target(role) == other.id().target(role) || may_share_witnesses(role))
}
