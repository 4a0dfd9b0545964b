//! The entry point: takes a list of cases through planning, scheduling and their attempts.

use crate::can_fail::CanFail;
use crate::case_run;
use crate::check_results::CheckResults;
use crate::durations::{Durations, Kind};
use crate::event::{Event, EventKind};
use crate::options::RunOptions;
use crate::outcome::{Outcome, Status};
use crate::place::Place;
use crate::plan::{Plan, Planner};
use crate::platform::{Launcher, Machine};
use crate::queue::Queue;
use crate::run::{Interruption, Run};
use crate::version_skew::compare_idls;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use futures_lite::future::yield_now;
use std::cell::RefCell;
use std::future::poll_fn;
use std::num::NonZeroUsize;
use std::pin::pin;
use std::rc::Rc;
use std::task::Poll;
use std::time::Duration;
use thrift_cross_matrix::{Case, CaseId, Matrix};
use thrift_cross_relay::NewRewriter;

const READ_BYTES: usize = 64 << 10;

pub struct Engine {
    pub(crate) local: Rc<Place>,
    matrix: Matrix,
    durations: Durations,
    interruption: Interruption,
    can_fail: CanFail,
    check_results: CheckResults,
    new_rewriter: Option<NewRewriter>,
}

impl Engine {
    pub fn new(platform: impl Machine + Launcher + 'static, matrix: Matrix) -> Self {
        Self {
            local: Place::new(Rc::new(platform)),
            matrix,
            durations: Durations::default(),
            interruption: Interruption::default(),
            can_fail: CanFail::default(),
            check_results: CheckResults::default(),
            new_rewriter: None,
        }
    }

    /// Without this, the checks of a user's own service cannot run, and a client that makes only
    /// oneway calls cannot pass.
    pub fn with_rewriter(self, new_rewriter: NewRewriter) -> Self {
        Self { new_rewriter: Some(new_rewriter), ..self }
    }

    pub fn matrix(&self) -> &Matrix {
        &self.matrix
    }

    pub fn machine(&self) -> &dyn Machine {
        &*self.local.scheduler.machine
    }

    /// Ends every run in good order: clients are killed, servers are stopped, and each case that
    /// has no verdict finishes as interrupted. It may be called from a run's sink.
    pub fn interrupt(&self) {
        self.interruption.raise();
    }

    pub fn is_interrupted(&self) -> bool {
        self.interruption.is_raised()
    }

    /// Forgets what controls have shown of each client, since it may have been built anew.
    pub fn check_clients_again(&self) {
        self.can_fail.forget();
        self.check_results.forget();
    }

    /// Tells it how long a case took in an earlier run, so that slow ones can start first.
    pub fn note_duration(&self, id: &CaseId, duration: Duration) {
        self.durations.record(Kind::of(id), duration);
    }

    /// Runs `cases`, starting them in order if `parallel` is set. Several runs may be under way at once.
    ///
    /// `sink` is called as things happen. It must not wait: no program's output is read meanwhile.
    pub async fn run(
        &self,
        cases: &[&Case],
        options: &RunOptions,
        mut sink: impl FnMut(Event<'_>),
    ) {
        let run = &Run {
            machine: &*self.local.scheduler.machine,
            interruption: &self.interruption,
            can_fail: &self.can_fail,
            check_results: &self.check_results,
            new_rewriter: self.new_rewriter,
            options,
            late_alone: RefCell::default(),
            read_buffer: RefCell::new(vec![0; READ_BYTES]),
            sink: RefCell::new(&mut sink),
        };
        let most_at_once = options.parallel.map_or(usize::MAX, NonZeroUsize::get);
        let mut planner = Planner::new(&self.local, &self.matrix, options);
        let mut running = FuturesUnordered::new();

        for positions in Queue::new(cases, options, &self.durations) {
            while running.len() >= most_at_once {
                running.next().await;
            }
            let kind = Kind::of(cases[positions[0]].id());
            let mut jobs = Vec::new();
            for (index, case) in positions.into_iter().map(|index| (index, cases[index])) {
                match planner.plan(index, case) {
                    Plan::Start(job) => jobs.push(job),
                    Plan::Settled(status) => without_attempt(run, index, case, || status),
                    Plan::CompareIdls => without_attempt(run, index, case, || {
                        Status::Judged(compare_idls(run, index, case))
                    }),
                }
                // However many cases in a row need no waiting, other tasks get their turn.
                alongside(&mut running, yield_now()).await;
            }
            if !jobs.is_empty() {
                let admission = jobs[0].admit(options.concurrency());
                let slots =
                    alongside(&mut running, self.interruption.unless_raised(admission)).await;
                let started = run.machine.now();
                let record = move |()| self.durations.record(kind, run.machine.now() - started);
                running.push(case_run::run_in_turn(run, jobs, slots).map(record));
            }
        }
        while running.next().await.is_some() {}
    }
}

fn without_attempt(run: &Run<'_>, index: usize, case: &Case, settle: impl FnOnce() -> Status) {
    run.emit(index, case, EventKind::CaseStarted);
    let outcome = Outcome { status: settle(), attempts: Vec::new() };
    run.emit(index, case, EventKind::CaseFinished(&outcome));
}

/// Waits for `work` while the running cases go on. They are polled first, so that a case which was
/// just admitted has started its server by the time that the load is next read.
async fn alongside<T>(
    running: &mut FuturesUnordered<impl Future<Output = ()>>,
    work: impl Future<Output = T>,
) -> T {
    let mut work = pin!(work);
    poll_fn(|cx| {
        while let Poll::Ready(Some(())) = running.poll_next_unpin(cx) {}
        work.as_mut().poll(cx)
    })
    .await
}
