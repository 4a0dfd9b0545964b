//! The entry point: takes a list of cases through planning, scheduling and their attempts.

use crate::event::{Event, EventKind};
use crate::lane::{self, Job};
use crate::options::RunOptions;
use crate::outcome::{Outcome, Status};
use crate::plan::Planner;
use crate::platform::Platform;
use crate::queue::{Durations, Kind, Queue};
use crate::scheduler::{Need, Scheduler};
use futures::channel::oneshot;
use futures::future::{self, Either, Shared};
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use std::cell::RefCell;
use std::future::{Future, poll_fn};
use std::num::NonZeroUsize;
use std::pin::pin;
use std::task::Poll;
use thrift_cross_matrix::{Case, Matrix};

const READ_BYTES: usize = 64 << 10;

pub struct Engine<P> {
    pub(crate) platform: P,
    matrix: Matrix,
    pub(crate) scheduler: Scheduler,
    durations: Durations,
    /// Dropped to interrupt.
    uninterrupted: RefCell<Option<oneshot::Sender<()>>>,
    interruption: Shared<oneshot::Receiver<()>>,
}

/// What the cases of one call to [`Engine::run`] share.
pub(crate) struct Run<'a, P> {
    pub engine: &'a Engine<P>,
    pub options: &'a RunOptions,
    pub read_buffer: RefCell<Vec<u8>>,
    sink: RefCell<&'a mut dyn FnMut(Event<'_>)>,
}

impl<P> Run<'_, P> {
    pub fn emit(&self, index: usize, case: &Case, kind: EventKind<'_>) {
        (self.sink.borrow_mut())(Event { index, case, kind });
    }

    /// Reports a case for which no program is started.
    pub fn settle(&self, index: usize, case: &Case, status: Status) {
        self.emit(index, case, EventKind::CaseStarted);
        self.emit(index, case, EventKind::CaseFinished(&Outcome { status, attempts: Vec::new() }));
    }
}

impl<P: Platform> Engine<P> {
    pub fn new(platform: P, matrix: Matrix) -> Self {
        let (sender, receiver) = oneshot::channel();
        Self {
            scheduler: Scheduler::new(platform.capacity()),
            platform,
            matrix,
            durations: Durations::default(),
            uninterrupted: RefCell::new(Some(sender)),
            interruption: receiver.shared(),
        }
    }

    pub fn matrix(&self) -> &Matrix {
        &self.matrix
    }

    pub fn platform(&self) -> &P {
        &self.platform
    }

    /// Ends every run in good order: clients are killed, servers are stopped, and each case that
    /// has no verdict finishes as interrupted. It may be called from a run's sink.
    pub fn interrupt(&self) {
        self.uninterrupted.take();
    }

    pub fn is_interrupted(&self) -> bool {
        self.uninterrupted.borrow().is_none()
    }

    pub(crate) fn interruption(&self) -> impl Future + Unpin + use<P> {
        self.interruption.clone()
    }

    /// `None` if the engine is interrupted first.
    pub(crate) async fn unless_interrupted<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        match future::select(self.interruption(), pin!(work)).await {
            Either::Left(_) => None,
            Either::Right((output, _)) => Some(output),
        }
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
        let read_buffer = RefCell::new(vec![0; READ_BYTES]);
        let run = Run { engine: self, options, read_buffer, sink: RefCell::new(&mut sink) };
        let most_lanes = options.parallel.map_or(usize::MAX, NonZeroUsize::get);
        let mut planner = Planner::new(&self.platform, &self.matrix, options);
        let mut lanes = FuturesUnordered::new();

        for positions in Queue::new(cases, options, &self.durations) {
            while lanes.len() >= most_lanes {
                lanes.next().await;
            }
            let (kind, mut jobs) = (Kind::of(cases[positions.start]), Vec::new());
            for (index, case) in positions.map(|index| (index, cases[index])) {
                match planner.plan(case) {
                    Ok(programs) => jobs.push(Job { index, case, programs }),
                    Err(status) => run.settle(index, case, status),
                }
                alongside(&mut lanes, yield_once()).await;
            }
            if !jobs.is_empty() {
                let admission = self.scheduler.admit(&self.platform, Need::ordinary(options));
                let slot = alongside(&mut lanes, self.unless_interrupted(admission)).await;
                let started = self.platform.now();
                let record = move |()| self.durations.record(kind, self.platform.now() - started);
                lanes.push(lane::run(&run, jobs, slot).map(record));
            }
        }
        while lanes.next().await.is_some() {}
    }
}

/// Waits for `work` while the running cases go on. They are polled first, so that a case which was
/// just admitted has started its server by the time that the load is next read.
async fn alongside<T>(
    lanes: &mut FuturesUnordered<impl Future<Output = ()>>,
    work: impl Future<Output = T>,
) -> T {
    let mut work = pin!(work);
    poll_fn(|cx| {
        while let Poll::Ready(Some(())) = lanes.poll_next_unpin(cx) {}
        work.as_mut().poll(cx)
    })
    .await
}

/// Lets other tasks run, however many cases in a row need no waiting.
fn yield_once() -> impl Future<Output = ()> {
    let mut yielded = false;
    poll_fn(move |cx| {
        if std::mem::replace(&mut yielded, true) {
            return Poll::Ready(());
        }
        cx.waker().wake_by_ref();
        Poll::Pending
    })
}
