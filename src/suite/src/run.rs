//! One call of `Run`: which invocation each of the engine's events belongs to.

use crate::blame::{Choice, Diagnosed, Failure, explain, explains_itself, failure};
use crate::case::CaseReport;
use crate::socket_writer::UnreadOutput;
use fidl::endpoints::Proxy;
use fidl_fuchsia_test as ftest;
use futures::channel::oneshot;
use futures::future::{self, Either};
use std::cell::RefCell;
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, VecDeque};
use std::mem;
use std::pin::pin;
use thrift_cross_diagnosis::Diagnoser;
use thrift_cross_engine::{Event, EventKind, Status, Verdict};
use thrift_cross_matrix::{Case, Expected, Matrix};
use thrift_cross_results::Recorder;

pub(crate) struct Run<'a> {
    invocations: &'a [ftest::Invocation],
    listener: &'a ftest::RunListenerProxy,
    unread: &'a UnreadOutput<'a>,
    /// Invocations that the engine never sees, by position, with why they fail. Each is reported
    /// in its turn.
    refused: VecDeque<(usize, String)>,
    open: BTreeMap<usize, CaseReport<'a>>,
    /// They have had their result, and their streams are still open.
    to_diagnose: Vec<Failure<'a>>,
    finished: usize,
    failure: Option<fidl::Error>,
}

impl<'a> Run<'a> {
    pub(crate) fn new(
        invocations: &'a [ftest::Invocation],
        listener: &'a ftest::RunListenerProxy,
        unread: &'a UnreadOutput<'a>,
    ) -> Self {
        Self {
            invocations,
            listener,
            unread,
            refused: VecDeque::new(),
            open: BTreeMap::new(),
            to_diagnose: Vec::new(),
            finished: 0,
            failure: None,
        }
    }

    pub(crate) fn refuse_all(&mut self, reason: &str) {
        self.refused.extend((0..self.invocations.len()).map(|at| (at, reason.to_owned())));
    }

    /// Runs the cases until they end, or the listener closes or cannot be called. After it has
    /// closed, the programs that were running stay as they are until `released` ends.
    pub(crate) async fn execute(
        &mut self,
        diagnoser: Diagnoser<'_>,
        diagnosed: Option<&Diagnosed>,
        recorder: Option<&RefCell<Recorder>>,
        observer: &dyn Fn(&Event<'_>),
        released: impl Future,
    ) {
        let Diagnoser { engine, options, .. } = diagnoser;
        diagnosed.inspect(|it| it.budget.start(engine.machine()));
        let mut found = self.resolve(engine.matrix());
        if found.iter().any(|(_, case)| options.may_share_server(case)) {
            // Back into the order of the matrix, in which those that share a server follow each other.
            found.sort_by_key(|&(_, case)| std::ptr::from_ref(case));
        }
        let (positions, cases): (Vec<_>, Vec<_>) = found.into_iter().unzip();
        let recording =
            recorder.map(|it| (it, it.borrow_mut().start_run(cases.len(), Some(options))));
        let (abort, aborted) = oneshot::channel::<()>();
        let mut abort = Some(abort);
        let closed = pin!(self.listener.on_closed());
        let this = RefCell::new(self);
        let report = |event: Event<'_>| {
            observer(&event);
            if let Some((recorder, run)) = recording {
                recorder.borrow_mut().record(run, &event);
                if options.run_known_failures && failure(event.kind).is_some() {
                    recorder.borrow_mut().count_last_failure();
                }
            }
            let may_fail = event.case.expected() == Expected::Either && !options.run_known_failures;
            let verdict =
                failure(event.kind).filter(|it| !may_fail && !explains_itself(event.case, it));
            let choice = verdict.zip(diagnosed).map(|(it, all)| (it, all.choose(event.case, it)));
            let recorded = || recorder.map_or(0, |it| it.borrow().results().judged.len() - 1);
            let mut this = this.borrow_mut();
            let position = positions[event.index];
            if abort.is_none() {
                return;
            }
            let reported = match choice {
                Some((verdict, Choice::Diagnose)) => {
                    this.report_for_diagnosis(position, &event, recorded(), verdict)
                }
                Some((_, Choice::PointTo(example))) => {
                    this.point_to(position, &example);
                    this.report(position, event.kind, may_fail)
                }
                _ => this.report(position, event.kind, may_fail),
            };
            if let Err(error) = reported {
                this.failure = Some(error);
                abort = None;
            }
        };
        // Dropping this ends the programs. While it is not polled, none is stopped or started.
        let mut programs = Box::pin(async {
            engine.run(&cases, options, report).await;
            // An extra attempt beside a case could change that case's verdict, so they come last.
            let failures = mem::take(&mut this.borrow_mut().to_diagnose);
            if let Some(diagnosed) = diagnosed.filter(|_| !failures.is_empty()) {
                Box::pin(explain(failures, &cases, &diagnoser, diagnosed, recorder)).await;
            }
        });
        let first = future::select(future::select(closed, aborted), &mut programs).await;
        let was_closed = matches!(first, Either::Left((Either::Left(_), _)));

        this.borrow_mut().to_diagnose.clear();
        mem::take(&mut this.borrow_mut().open).into_values().for_each(CaseReport::cancel);
        if let Some((recorder, run)) = recording {
            recorder.borrow_mut().end_run(run);
        }
        if was_closed {
            released.await;
        }
    }

    /// Whether every invocation has had its result.
    pub(crate) fn conclude(mut self) -> Result<bool, fidl::Error> {
        self.failure.take().map_or(Ok(()), Err)?;
        self.report_refused_before(self.invocations.len())?;
        Ok(self.finished == self.invocations.len())
    }

    /// The cases that the invocations name, and the position of each among the invocations.
    fn resolve<'m>(&mut self, matrix: &'m Matrix) -> Vec<(usize, &'m Case)> {
        let find = |invocation: &ftest::Invocation| {
            let name = invocation.name.as_deref().ok_or("the invocation has no name")?;
            matrix.find(name).ok_or_else(|| match matrix.defines(name) {
                true => format!("the case {name} is not among those that this suite selects"),
                false => format!("there is no case named {name}"),
            })
        };
        let mut found = Vec::new();
        for (position, invocation) in self.invocations.iter().enumerate() {
            match find(invocation) {
                Ok(case) => found.push((position, case)),
                Err(reason) => self.refused.push_back((position, reason)),
            }
        }
        found
    }

    fn report(
        &mut self,
        position: usize,
        event: EventKind<'_>,
        may_fail: bool,
    ) -> Result<(), fidl::Error> {
        let mut remark = None;
        let status = match event {
            // The next event tells whether an interrupted engine has really started the case.
            EventKind::CaseStarted => return Ok(()),
            EventKind::CaseFinished(outcome) => match &outcome.status {
                Status::Judged(verdict) if verdict.passed() => Some(ftest::Status::Passed),
                // The protocol has no other status that is neither a pass nor fails the suite.
                Status::Judged(verdict) if may_fail && !verdict.could_not_run() => {
                    remark = Some(
                        "skipped: it failed, and is listed as flaky; --run-disabled counts that",
                    );
                    Some(ftest::Status::Skipped)
                }
                Status::Judged(_) => Some(ftest::Status::Failed),
                Status::Skipped(_) => Some(ftest::Status::Skipped),
                // The protocol says "no verdict" by closing the listener.
                Status::Interrupted => {
                    self.open.remove(&position).into_iter().for_each(CaseReport::cancel);
                    return Ok(());
                }
            },
            _ => None,
        };
        self.report_refused_before(position)?;
        let case = self.case(position)?;
        case.write_event(event);
        remark.into_iter().for_each(|text| case.remark(text));
        status.map_or(Ok(()), |status| self.finish(position, status))
    }

    fn point_to(&mut self, position: usize, example: &str) {
        if let Some(case) = self.open.get_mut(&position) {
            case.remark(&format!(
                "for whose fault it is, see {example}, which failed in the same way"
            ));
        }
    }

    /// Gives a failed case its result, and keeps its streams open.
    fn report_for_diagnosis(
        &mut self,
        position: usize,
        event: &Event<'_>,
        recorded: usize,
        verdict: &Verdict,
    ) -> Result<(), fidl::Error> {
        self.report_refused_before(position)?;
        let case = self.case(position)?;
        case.write_event(event.kind);
        case.send_result(ftest::Status::Failed)?;
        self.finished += 1;
        let failure =
            |report| Failure { report, index: event.index, recorded, verdict: verdict.clone() };
        self.to_diagnose.extend(self.open.remove(&position).map(failure));
        Ok(())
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
                entry.insert(CaseReport::start(self.listener, invocation, self.unread)?)
            }
        })
    }

    fn finish(&mut self, position: usize, status: ftest::Status) -> Result<(), fidl::Error> {
        self.finished += 1;
        self.open.remove(&position).map_or(Ok(()), |case| case.finish(status))
    }
}
