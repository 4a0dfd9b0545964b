//! Takes the engine's events to the recorder and the screen.

use super::blame::Verdicts;
use super::repeat::Repetition;
use super::stream::Streamer;
use futures::channel::oneshot;
use futures::future::{Either, select};
use std::collections::HashSet;
use std::io;
use std::pin::pin;
use thrift_cross_engine::{Engine, Event, EventKind, RunOptions, Status};
use thrift_cross_matrix::{Case, Expected};
use thrift_cross_report::Progress;
use thrift_cross_results::Recorder;

/// Also gives a future that ends if standard output fails.
pub fn start_progress(cases: Option<usize>) -> io::Result<(Progress, impl Future + Unpin)> {
    let (failed, failure) = oneshot::channel();
    Ok((Progress::start(cases, move || failed.send(()).unwrap_or_default())?, failure))
}

pub struct Watcher<'a> {
    pub recorder: &'a mut Recorder,
    pub verdicts: &'a mut Verdicts,
    pub progress: &'a Progress,
    pub repetition: Repetition,
    pub streamer: Option<Streamer>,
    pub verbose: bool,
}

impl Watcher<'_> {
    /// Runs the cases, and interrupts the engine once going on would lose logs or rows.
    pub async fn run(
        mut self,
        engine: &Engine,
        cases: &[&Case],
        options: &RunOptions,
        output_failure: impl Future + Unpin,
    ) {
        let run = async {
            for batch in self.repetition.batches(cases) {
                if !self.run_batch(engine, &batch, options).await {
                    break;
                }
            }
        };
        if let Either::Right((_, run)) = select(pin!(run), output_failure).await {
            engine.interrupt();
            run.await;
        }
    }

    /// Returns whether another batch is worth running.
    async fn run_batch(&mut self, engine: &Engine, cases: &[&Case], options: &RunOptions) -> bool {
        let id = self.recorder.start_run(cases.len(), Some(options));
        let judged_before = self.recorder.results().judged.len();
        // A failure that is excused must not cut these cases short, and let the run pass untested.
        // One that is skipped will never fail, so it is not waited for.
        let is_listed = |case: &Case| case.expected() != Expected::Pass;
        let mut unlisted: HashSet<_> =
            cases.iter().filter(|case| !is_listed(case)).map(|case| case.name()).collect();
        let (go_on, stop) = oneshot::channel::<()>();
        let mut go_on = Some(go_on);
        let run = engine.run(cases, options, |event| {
            self.recorder.record(id, &event);
            self.show(&event);
            if self.recorder.has_failed() {
                engine.interrupt();
            }
            let EventKind::CaseFinished(outcome) = event.kind else { return };
            if let Status::Skipped(_) = outcome.status {
                unlisted.remove(event.case.name());
            }
            if let Status::Judged(verdict) = &outcome.status
                && !verdict.passed()
            {
                self.verdicts.insert(self.recorder.results().judged.len() - 1, verdict.clone());
                let counts =
                    unlisted.is_empty() || !is_listed(event.case) || verdict.could_not_run();
                go_on.take_if(|_| self.repetition.until_failure && counts);
            }
        });
        select(Box::pin(run), stop).await;
        if go_on.is_none() {
            self.recorder.withdraw_unfinished();
        }
        let results = self.recorder.results();
        go_on.is_some() && results.interrupted.is_empty() && results.judged.len() > judged_before
    }

    fn show(&mut self, event: &Event<'_>) {
        if let Some(lines) = self.streamer.as_mut().and_then(|streamer| streamer.lines(event)) {
            self.progress.output(lines);
        }
        if let Some(what) = self.verbose.then(|| describe(event.kind)).flatten() {
            self.progress.remark(&format!("{}: {what}", event.case.name()));
        }
        let EventKind::CaseFinished(outcome) = event.kind else { return };
        match (&outcome.status, self.recorder.results().judged.last()) {
            (Status::Judged(_), Some(case)) => self.progress.judged(case),
            (Status::Skipped(_), _) => self.progress.skipped(),
            _ => {}
        }
    }
}

fn describe(kind: EventKind<'_>) -> Option<String> {
    Some(match kind {
        EventKind::AttemptStarted { number, reason } => format!("attempt {number}: {reason}"),
        EventKind::ProgramStarted { role, command } => format!("{role} started: {command}"),
        EventKind::ProgramEnded { role, ending, duration } => {
            format!("{role} {ending} after {:.3} s", duration.as_secs_f64())
        }
        EventKind::Note { role, text } => format!("{role}: {text}"),
        EventKind::AttemptFinished(attempt) => attempt.verdict.to_string(),
        EventKind::CaseFinished(outcome) => match &outcome.status {
            Status::Skipped(skip) => format!("skipped: {skip}"),
            Status::Judged(verdict) if outcome.attempts.is_empty() => verdict.to_string(),
            _ => return None,
        },
        EventKind::CaseStarted | EventKind::Output { .. } | EventKind::Traffic { .. } => {
            return None;
        }
    })
}
