//! Takes the engine's events to the recorder and the screen.

use futures::FutureExt;
use futures::channel::oneshot;
use futures::future::{Either, Shared, select};
use std::io;
use std::pin::pin;
use thrift_cross_engine::{Engine, Event, EventKind, Platform, RunOptions, Status};
use thrift_cross_matrix::Case;
use thrift_cross_report::Progress;
use thrift_cross_results::{Recorder, RunId, WriteError};

pub struct Watcher {
    pub recorder: Recorder,
    pub progress: Progress,
    /// The first, since a full disk fails every write after it too.
    pub write_error: Option<WriteError>,
    output_failure: Shared<oneshot::Receiver<()>>,
    run: RunId,
    verbose: bool,
}

impl Watcher {
    pub fn new(mut recorder: Recorder, cases: usize, verbose: bool) -> io::Result<Self> {
        let (failed, output_failure) = oneshot::channel();
        let progress = Progress::start(cases, move || failed.send(()).unwrap_or_default())?;
        let (run, output_failure) = (recorder.start_run(cases), output_failure.shared());
        Ok(Self { recorder, progress, write_error: None, output_failure, run, verbose })
    }

    /// Runs the cases, and interrupts the engine once going on would lose logs or rows.
    pub async fn run(
        &mut self,
        engine: &Engine<impl Platform>,
        cases: &[&Case],
        options: &RunOptions,
    ) {
        let output_failure = self.output_failure.clone();
        let run = engine.run(cases, options, |event| {
            self.see(&event);
            if self.write_error.is_some() {
                engine.interrupt();
            }
        });
        if let Either::Right((_, run)) = select(pin!(run), output_failure).await {
            engine.interrupt();
            run.await;
        }
    }

    fn see(&mut self, event: &Event<'_>) {
        let recorded = self.recorder.record(self.run, event);
        self.remember(recorded);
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

    /// For a run that was dropped, and sends no more events.
    pub fn abandon(&mut self) {
        let closed = self.recorder.abandon(self.run);
        self.remember(closed);
    }

    fn remember(&mut self, written: Result<(), WriteError>) {
        self.write_error = self.write_error.take().or_else(|| written.err());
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
        EventKind::CaseStarted | EventKind::Output { .. } => return None,
    })
}
