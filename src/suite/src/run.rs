//! One call of `Run`: which invocation each of the engine's events belongs to.

use crate::case::CaseReport;
use crate::observer::Observer;
use crate::outlet::Delivery;
use fidl::endpoints::Proxy;
use fidl_fuchsia_test as ftest;
use futures::channel::oneshot;
use futures::future;
use std::cell::RefCell;
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, VecDeque};
use std::pin::pin;
use thrift_cross_engine::{Engine, Event, EventKind, Platform, RunOptions, Status};
use thrift_cross_matrix::{Case, Matrix};

pub(crate) struct Run<'a> {
    invocations: &'a [ftest::Invocation],
    listener: &'a ftest::RunListenerProxy,
    delivery: &'a Delivery<'a>,
    /// Invocations that the engine never sees, by position, with why they fail. Each is reported
    /// in its turn.
    refused: VecDeque<(usize, String)>,
    open: BTreeMap<usize, CaseReport<'a>>,
    finished: usize,
    failure: Option<fidl::Error>,
}

impl<'a> Run<'a> {
    pub(crate) fn new(
        invocations: &'a [ftest::Invocation],
        listener: &'a ftest::RunListenerProxy,
        delivery: &'a Delivery<'a>,
    ) -> Self {
        let (refused, open) = Default::default();
        Self { invocations, listener, delivery, refused, open, finished: 0, failure: None }
    }

    pub(crate) fn refuse_all(&mut self, reason: &str) {
        self.refused.extend((0..self.invocations.len()).map(|at| (at, reason.to_owned())));
    }

    /// Runs the cases until they end, or the listener closes or cannot be called.
    pub(crate) async fn execute<P: Platform>(
        &mut self,
        engine: &Engine<P>,
        options: &RunOptions,
        observer: &RefCell<impl Observer>,
    ) {
        let (positions, cases) = self.resolve(engine.matrix());
        let observed = observer.borrow_mut().run_started(cases.len());
        let (abort, aborted) = oneshot::channel::<()>();
        let mut abort = Some(abort);
        let listener = self.listener;
        let report = |event: Event<'_>| {
            observer.borrow_mut().event(observed, &event);
            if abort.is_some()
                && let Err(error) = self.report(positions[event.index], event.kind)
            {
                (self.failure, abort) = (Some(error), None);
            }
        };
        let closed = pin!(listener.on_closed());
        // Dropping the engine's future ends its processes.
        let cancelled = future::select(closed, aborted);
        drop(future::select(cancelled, Box::pin(engine.run(&cases, options, report))).await);
        observer.borrow_mut().run_ended(observed);
    }

    /// Whether every invocation has had its result.
    pub(crate) fn conclude(mut self) -> Result<bool, fidl::Error> {
        self.failure.take().map_or(Ok(()), Err)?;
        self.report_refused_before(self.invocations.len())?;
        Ok(self.finished == self.invocations.len())
    }

    /// The cases that the invocations name, and the position of each among the invocations.
    fn resolve<'m>(&mut self, matrix: &'m Matrix) -> (Vec<usize>, Vec<&'m Case>) {
        let find = |invocation: &ftest::Invocation| {
            let name = invocation.name.as_deref().ok_or("the invocation has no name")?;
            matrix.find(name).ok_or_else(|| match matrix.defines(name) {
                true => format!("the case {name} is not among those that this suite selects"),
                false => format!("there is no case named {name}"),
            })
        };
        let mut found = (Vec::new(), Vec::new());
        for (position, invocation) in self.invocations.iter().enumerate() {
            match find(invocation) {
                Ok(case) => found.extend([(position, case)]),
                Err(reason) => self.refused.push_back((position, reason)),
            }
        }
        found
    }

    fn report(&mut self, position: usize, event: EventKind<'_>) -> Result<(), fidl::Error> {
        let status = match event {
            // The next event tells whether an interrupted engine has really started the case.
            EventKind::CaseStarted => return Ok(()),
            EventKind::CaseFinished(outcome) => match &outcome.status {
                Status::Judged(verdict) if verdict.passed() => Some(ftest::Status::Passed),
                Status::Judged(_) => Some(ftest::Status::Failed),
                Status::Skipped(_) => Some(ftest::Status::Skipped),
                // The protocol says "no verdict" by closing the listener.
                Status::Interrupted => {
                    self.open.remove(&position);
                    return Ok(());
                }
            },
            _ => None,
        };
        self.report_refused_before(position)?;
        self.case(position)?.narrate(event);
        status.map_or(Ok(()), |status| self.finish(position, status))
    }

    fn report_refused_before(&mut self, end: usize) -> Result<(), fidl::Error> {
        while let Some((position, reason)) = self.refused.pop_front_if(|(at, _)| *at < end) {
            self.case(position)?.remark(&reason);
            self.finish(position, ftest::Status::Failed)?;
        }
        Ok(())
    }

    /// Announces the case on first use.
    fn case(&mut self, position: usize) -> Result<&mut CaseReport<'a>, fidl::Error> {
        Ok(match self.open.entry(position) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let invocation = &self.invocations[position];
                entry.insert(CaseReport::start(self.listener, invocation, self.delivery)?)
            }
        })
    }

    fn finish(&mut self, position: usize, status: ftest::Status) -> Result<(), fidl::Error> {
        self.finished += 1;
        self.open.remove(&position).map_or(Ok(()), |case| case.finish(status))
    }
}
