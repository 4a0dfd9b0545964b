//! Follows the engine's events, and keeps an output folder in step with them.

use crate::blame::Blame;
use crate::case_log::{ProgramLog, date};
use crate::check_record::CheckRecord;
use crate::error_line::{ErrorLines, UsualLines};
use crate::files::WriteError;
use crate::log_folder::{CaseFiles, LogFolder, LogPolicy};
use crate::model::{
    AttemptRecord, CaseResult, Details, FindingRecord, Interner, Results, StrayRecord, Unjudged,
};
use crate::output_folder::OutputFolder;
use crate::run_facts::{Subset, SubsetKind};
use crate::saver::{Saver, Saving};
use crate::stage::Stage;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};
use thrift_cross_engine::{
    Attempt, Command, Event, EventKind, Fault, Outcome, RunOptions, Skip, Status, Verdict,
};
use thrift_cross_matrix::{CaseId, Expected, PerRole, Role};

/// Tells apart the events of runs that share a [`Recorder`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RunId(u64);

#[derive(Debug)]
struct OpenCase {
    id: CaseId,
    check: Option<CheckRecord>,
    stands_for_silent_agent: bool,
    files: CaseFiles,
    /// The server's and the client's part of the attempt in progress.
    attempt: PerRole<ProgramLog>,
    /// In the last attempt.
    printed: PerRole<String>,
    service: Box<str>,
    idl_notes: Vec<String>,
}

impl OpenCase {
    fn write_attempt(&mut self, folder: &mut LogFolder, failed: bool) -> Result<(), WriteError> {
        let attempt = std::mem::take(&mut self.attempt);
        if !folder.wants(&self.files, failed) {
            return Ok(());
        }
        folder.add(&mut self.files, attempt.map(ProgramLog::into_text))
    }

    /// For a verdict that no attempt gave.
    fn write_verdict(
        &mut self,
        folder: &mut LogFolder,
        verdict: &Verdict,
    ) -> Result<(), WriteError> {
        self.attempt.iter_mut().for_each(|log| log.verdict(verdict));
        self.write_attempt(folder, !verdict.passed())
    }
}

/// What a [`Recorder`] leaves.
#[derive(Debug)]
pub struct Recorded {
    /// Sorted, and not saved yet.
    pub results: Results,
    pub folder: OutputFolder,
    pub error: Option<WriteError>,
}

/// A file that cannot be written changes no verdict, and recording goes on.
#[derive(Debug)]
pub struct Recorder {
    folder: OutputFolder,
    logs: LogFolder,
    results: Results,
    /// The first, since a full disk fails every write after it too.
    error: Option<WriteError>,
    /// How many cases there are to choose from.
    offered: Option<usize>,
    saver: Saver,
    started: Instant,
    runs: u64,
    /// The cases of every run so far, finished or not.
    announced: usize,
    open: BTreeMap<(RunId, usize), OpenCase>,
    error_lines: ErrorLines,
    interner: Interner,
    command_positions: HashMap<Arc<str>, u32>,
}

impl Recorder {
    /// `results` hold what is known before any case has run: platform, revision and `run`.
    pub fn new(
        folder: OutputFolder,
        results: Results,
        policy: LogPolicy,
    ) -> Result<Self, WriteError> {
        folder.mark_unfinished()?;
        folder.remove_reports()?;
        Ok(Self {
            logs: LogFolder::new(folder.path(), policy),
            folder,
            results,
            error: None,
            offered: None,
            saver: Saver::default(),
            started: Instant::now(),
            runs: 0,
            announced: 0,
            open: BTreeMap::new(),
            error_lines: ErrorLines::default(),
            interner: Interner::default(),
            command_positions: HashMap::new(),
        })
    }

    pub fn saving(mut self, saving: Saving) -> Self {
        self.saver.saving = saving;
        self
    }

    /// For runs that choose among this many cases. The results say so if they take fewer.
    pub fn offering(mut self, cases: usize) -> Self {
        let is_subset_already = self.results.run.subset.is_some();
        self.offered = (!is_subset_already).then_some(cases);
        self.saver.offered = Some(cases);
        self
    }

    /// Announces one call of `Engine::run`. The results are partial until all of its cases finish.
    /// `options` are absent if it was refused, and runs none of them.
    pub fn start_run(&mut self, cases: usize, options: Option<&RunOptions>) -> RunId {
        if let Some(options) = options {
            self.results.run.note_options(options, self.runs == 0);
        }
        let marked = self.saver.start_run(&self.folder, cases);
        self.keep_error(marked);
        self.announced += cases;
        self.runs += 1;
        RunId(self.runs)
    }

    pub fn record(&mut self, run: RunId, event: &Event<'_>) {
        let written = self.write_event(run, event);
        self.keep_error(written);
    }

    /// For a failure that fails its Suite although a list names it.
    pub fn count_last_failure(&mut self) {
        if let Some(CaseResult { details, .. }) = self.results.judged.last_mut() {
            details.known_failure = false;
            details.known_flaky = false;
        }
    }

    /// For the case at this position among the judged ones. `capture` is its recording as pcapng.
    pub fn add_blame(&mut self, position: usize, mut blame: Blame, capture: Option<&[u8]>) {
        let Some(case) = self.results.judged.get_mut(position) else { return };
        // A diagnosis must not fail the run, so a recording that cannot be saved is left out.
        let saved = capture.map(|bytes| self.logs.save_capture(&case.id.name(), bytes));
        blame.capture = saved.and_then(|it| it.inspect_err(|error| log::warn!("{error}")).ok());
        case.details.blame = Some(blame.into());
        self.saver.start_over();
    }

    /// Cases that are still open count as interrupted, with the output that they had.
    pub fn end_run(&mut self, run: RunId) {
        let open: Vec<_> =
            self.open.extract_if((run, 0)..=(run, usize::MAX), |_, _| true).collect();
        let outcome = Outcome { status: Status::Interrupted, attempts: Vec::new() };
        for (_, case) in open {
            let closed = self.close(case, &outcome, Expected::Pass);
            self.keep_error(closed);
        }
        self.save();
    }

    /// Saves the verdicts so far, unless that is left to the end. A diagnosis calls this first,
    /// since it reads what the programs sent, and a kill during it must lose no verdict.
    pub fn save(&mut self) {
        self.stamp();
        let saved = self.saver.save(&self.folder, &mut self.results, self.logs.distinct_cases());
        self.keep_error(saved);
    }

    /// For runs that were dropped because they had shown enough: their other cases never count.
    pub fn withdraw_unfinished(&mut self) {
        self.open.clear();
        self.announced = self.results.case_count();
    }

    /// What the two programs of this case have printed in passing cases.
    pub fn usual_lines(&self, id: &CaseId) -> PerRole<UsualLines> {
        self.error_lines.usual(id)
    }

    pub fn has_started(&self) -> bool {
        self.runs > 0
    }

    /// Whether a file could not be written.
    pub fn has_failed(&self) -> bool {
        self.error.is_some()
    }

    /// The cases so far, in the order in which they finished.
    pub fn results(&self) -> &Results {
        &self.results
    }

    /// A copy of what [`Recorder::finish`] would give now, between two runs.
    pub fn snapshot(&mut self) -> Results {
        self.stamp();
        let mut results = self.results.clone();
        results.sort();
        results
    }

    pub fn folder(&self) -> &OutputFolder {
        &self.folder
    }

    /// Ends every run whose future was dropped before it could do that itself.
    pub fn finish(mut self) -> Recorded {
        self.saver.saving = Saving::AtTheEnd;
        while let Some(&(run, _)) = self.open.keys().next() {
            self.end_run(run);
        }
        self.stamp();
        self.results.sort();
        Recorded { results: self.results, folder: self.folder, error: self.error }
    }

    fn keep_error(&mut self, written: Result<(), WriteError>) {
        if let (Err(error), None) = (written, &self.error) {
            log::warn!("{error}");
            self.error = Some(error);
        }
    }

    fn write_event(&mut self, run: RunId, event: &Event<'_>) -> Result<(), WriteError> {
        let key = (run, event.index);
        if let EventKind::CaseStarted = event.kind {
            let id = event.case.id().clone();
            let check = CheckRecord::of(event.case);
            let client = event.case.side(Role::Client);
            let files = self.logs.name_files(event.case.name());
            self.open.insert(
                key,
                OpenCase {
                    id,
                    check,
                    stands_for_silent_agent: event.case.stands_for_silent_agent(),
                    files,
                    attempt: Default::default(),
                    printed: PerRole::default(),
                    service: if client.has_own_service() { client.service_name() } else { "" }
                        .into(),
                    idl_notes: Vec::new(),
                },
            );
        }
        let Some(case) = self.open.get_mut(&key) else { return Ok(()) };
        match event.kind {
            EventKind::CaseStarted | EventKind::Traffic { .. } => {}
            EventKind::AttemptStarted { number, reason } => {
                let date = date();
                case.attempt
                    .iter_mut()
                    .for_each(|log| log.begin(event.case, number, reason, &date));
            }
            EventKind::ProgramStarted { role, command } => {
                case.attempt[role].started(command);
            }
            EventKind::Output { role, bytes, .. } => case.attempt[role].output(bytes),
            EventKind::ProgramEnded { role, ending, duration } => {
                case.attempt[role].ended(role, ending, duration);
            }
            EventKind::Note { role, text } => {
                case.attempt[role].note(text);
                case.idl_notes.extend(event.case.compares_idls().then(|| text.into()));
            }
            EventKind::AttemptFinished(attempt) => {
                for (role, log) in Role::BOTH.into_iter().zip(case.attempt.iter_mut()) {
                    log.judged(role, attempt);
                }
                case.printed = case.attempt.each_ref().map(|it| it.printed().unwrap_or_default());
                return case.write_attempt(&mut self.logs, !attempt.verdict.passed());
            }
            EventKind::CaseFinished(outcome) => {
                let expected = event.case.expected();
                let finished = self.open.remove(&key);
                return finished.map_or(Ok(()), |case| self.close(case, outcome, expected));
            }
        }
        Ok(())
    }

    fn stamp(&mut self) {
        let results = &mut self.results;
        results.date = date();
        results.seconds = seconds(self.started.elapsed());
        results.partial = !results.interrupted.is_empty() || results.case_count() < self.announced;
        if let Some(of) = self.offered {
            let requested = Subset { kind: SubsetKind::Requested, of };
            results.run.subset = (self.logs.distinct_cases() < of).then_some(requested);
        }
    }

    fn close(
        &mut self,
        mut case: OpenCase,
        outcome: &Outcome,
        expected: Expected,
    ) -> Result<(), WriteError> {
        let mid_attempt = !case.attempt.server.is_empty();
        let written = match &outcome.status {
            Status::Judged(verdict) if outcome.attempts.is_empty() => {
                case.write_verdict(&mut self.logs, verdict)
            }
            Status::Interrupted if mid_attempt => {
                case.write_verdict(&mut self.logs, &Fault::Interrupted.into())
            }
            _ => Ok(()),
        };
        let closed = self.logs.close(&case.files);
        let logs = case.files.logs(&case.id.name());
        let id = case.id;
        match &outcome.status {
            Status::Judged(verdict) => {
                let passed = verdict.passed();
                let details = Details {
                    service: case.service,
                    idl_notes: if passed { case.idl_notes.into() } else { Box::default() },
                    check: case.check,
                    silent_agent: case.stands_for_silent_agent,
                    ..self.details(verdict, outcome, expected)
                };
                let code = verdict.code();
                self.results.judged.push(CaseResult { id, passed, code, logs, details });
                if self.error_lines.add(&mut self.results.judged, &case.printed) {
                    self.saver.start_over();
                }
            }
            Status::Skipped(skip) => {
                let reason = self.interner.text(&skip.to_string());
                let blocked_by = match skip {
                    Skip::BlockedBy(check) => Some(self.interner.text(check)),
                    _ => None,
                };
                self.results.skipped.push(Unjudged {
                    id,
                    reason,
                    logs,
                    check: case.check,
                    blocked_by,
                });
            }
            Status::Interrupted => {
                let reason = self.interner.text(&Fault::Interrupted.to_string());
                self.results.interrupted.push(Unjudged {
                    id,
                    reason,
                    logs,
                    check: case.check,
                    blocked_by: None,
                });
            }
        }
        written.and(closed)
    }

    fn details(&mut self, verdict: &Verdict, outcome: &Outcome, expected: Expected) -> Details {
        let listed = if outcome.attempts.len() > 1 { &outcome.attempts[..] } else { &[] };
        let attempts = listed.iter().map(|attempt| AttemptRecord {
            reason: attempt.reason,
            code: attempt.verdict.code(),
            seconds: seconds(attempt.duration),
            message: message(&attempt.verdict),
        });
        let strays = outcome.attempts.iter().flat_map(|attempt| &attempt.strays);
        let strays = strays.map(|(role, stray)| StrayRecord {
            left_by: role.to_string(),
            id: stray.id,
            name: stray.name.clone(),
        });
        let last = outcome.attempts.last();
        Details {
            seconds: seconds(outcome.duration()),
            message: message(verdict),
            known_failure: expected == Expected::Failure,
            known_flaky: expected == Expected::Either,
            stage: Stage::of(verdict),
            changed: Box::default(),
            timed_out: verdict.timed_out(),
            could_not_run: verdict.could_not_run(),
            retries: outcome.retries() as u32,
            reruns: outcome.reruns() as u32,
            commands: last
                .map(|last| Role::BOTH.map(|role| self.position(&last.at_placeholder[role]))),
            attempts: attempts.collect(),
            strays: strays.collect(),
            finding: last.and_then(finding).map(Box::new),
            silent_agent: false,
            error_lines: None,
            blame: None,
            check: None,
            service: Box::default(),
            idl_notes: Box::default(),
        }
    }

    fn position(&mut self, command: &Command) -> u32 {
        let commands = &mut self.results.commands;
        let line = Arc::from(command.to_string());
        *self.command_positions.entry(line).or_insert_with_key(|line| {
            commands.push(line.clone());
            commands.len() as u32 - 1
        })
    }
}

fn finding(attempt: &Attempt) -> Option<FindingRecord> {
    let finding = attempt.finding()?.clone();
    Some(FindingRecord {
        subject: finding.subject,
        sent: finding.sent,
        bytes: finding.bytes,
        expected: finding.expected,
        received: finding.received,
        fault: finding.fault,
        hung: attempt.broken_should.as_ref().is_some_and(|it| it.is_hang()),
    })
}

fn message(verdict: &Verdict) -> Box<str> {
    if verdict.passed() { Box::default() } else { verdict.to_string().into() }
}

/// To the millisecond.
fn seconds(duration: Duration) -> f64 {
    duration.as_millis() as f64 / 1000.0
}
