//! A second consumer of the engine's events.

use thrift_cross_engine::Event;
use thrift_cross_results::{Recorder, RunId, WriteError};

/// Sees what the engine does in all the Runs of a Suite, which may overlap.
pub trait Observer {
    /// Tells Runs apart.
    type Run: Copy;

    fn run_started(&mut self, cases: usize) -> Self::Run;

    fn event(&mut self, run: Self::Run, event: &Event<'_>);

    /// Called before the client learns that a Run has finished. Also called for a Run that was
    /// cancelled, whose open cases get no further event.
    fn run_ended(&mut self, run: Self::Run);
}

/// No observer.
impl Observer for () {
    type Run = ();

    fn run_started(&mut self, _: usize) {}

    fn event(&mut self, (): (), _: &Event<'_>) {}

    fn run_ended(&mut self, (): ()) {}
}

/// An observer that may be absent.
impl<O: Observer> Observer for Option<O> {
    type Run = Option<O::Run>;

    fn run_started(&mut self, cases: usize) -> Self::Run {
        self.as_mut().map(|observer| observer.run_started(cases))
    }

    fn event(&mut self, run: Self::Run, event: &Event<'_>) {
        if let (Some(observer), Some(run)) = (self, run) {
            observer.event(run, event);
        }
    }

    fn run_ended(&mut self, run: Self::Run) {
        if let (Some(observer), Some(run)) = (self, run) {
            observer.run_ended(run);
        }
    }
}

/// Keeps logs and `results.json`. A file that cannot be written changes no verdict.
pub struct Recording {
    recorder: Recorder,
    saves_each_run: bool,
    first_error: Option<WriteError>,
}

impl Recording {
    /// Saves the results after every Run, for a component that may be killed without notice.
    pub fn new(recorder: Recorder) -> Self {
        Self { recorder, saves_each_run: true, first_error: None }
    }

    /// Leaves the saving to the caller of [`Recording::finish`].
    pub fn unsaved(recorder: Recorder) -> Self {
        Self { saves_each_run: false, ..Self::new(recorder) }
    }

    /// The recorder, and the first error that it had.
    pub fn finish(self) -> (Recorder, Option<WriteError>) {
        (self.recorder, self.first_error)
    }

    fn check(&mut self, written: Result<(), WriteError>) {
        if let (Err(error), None) = (written, &self.first_error) {
            log::warn!("{error}");
            self.first_error = Some(error);
        }
    }
}

impl Observer for Recording {
    type Run = RunId;

    fn run_started(&mut self, cases: usize) -> RunId {
        self.recorder.start_run(cases)
    }

    fn event(&mut self, run: RunId, event: &Event<'_>) {
        let written = self.recorder.record(run, event);
        self.check(written);
    }

    fn run_ended(&mut self, run: RunId) {
        let closed = self.recorder.abandon(run);
        let saved = if self.saves_each_run { self.recorder.save() } else { Ok(()) };
        self.check(closed.and(saved));
    }
}
