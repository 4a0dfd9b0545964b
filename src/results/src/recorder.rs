//! Follows the engine's events, and keeps an output folder in step with them.

use crate::case_log::{ProgramLog, date};
use crate::files::WriteError;
use crate::log_folder::{CaseFiles, LogFolder, LogPolicy};
use crate::model::{
    AttemptRecord, CaseId, CaseResult, Details, Interner, Results, RunFacts, StrayRecord, Unjudged,
};
use crate::write::{Encoded, write_file};
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};
use thrift_cross_engine::{Command, Event, EventKind, Fault, Outcome, Status, Verdict};
use thrift_cross_matrix::{Address, Role};

/// Tells apart the events of runs that share a [`Recorder`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RunId(u64);

#[derive(Debug)]
struct OpenCase {
    id: CaseId,
    files: CaseFiles,
    /// The server's and the client's part of the attempt in progress.
    attempt: [ProgramLog; 2],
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
        self.write_attempt(folder, true)
    }
}

#[derive(Debug)]
pub struct Recorder {
    folder: PathBuf,
    logs: LogFolder,
    results: Results,
    started: Instant,
    runs: u64,
    /// The cases of every run so far, finished or not.
    announced: usize,
    open: BTreeMap<(RunId, usize), OpenCase>,
    interner: Interner,
    command_positions: HashMap<Arc<str>, u32>,
    encoded: Encoded,
}

impl Recorder {
    /// Makes `folder` and its `log/`, and fails at once if they cannot be written.
    pub fn create(
        folder: &Path,
        platform: &str,
        run: RunFacts,
        policy: LogPolicy,
    ) -> Result<Self, WriteError> {
        Ok(Self {
            folder: folder.into(),
            logs: LogFolder::create(folder, policy)?,
            results: Results { platform: platform.into(), run, ..Results::default() },
            started: Instant::now(),
            runs: 0,
            announced: 0,
            open: BTreeMap::new(),
            interner: Interner::default(),
            command_positions: HashMap::new(),
            encoded: Encoded::default(),
        })
    }

    /// Announces one call of `Engine::run`. The results are partial until all of its cases finish.
    pub fn start_run(&mut self, cases: usize) -> RunId {
        self.announced += cases;
        self.runs += 1;
        RunId(self.runs)
    }

    /// An error means that a log is missing. The verdict is kept, and recording can go on.
    pub fn record(&mut self, run: RunId, event: &Event<'_>) -> Result<(), WriteError> {
        let key = (run, event.index);
        if let EventKind::CaseStarted = event.kind {
            let id = self.interner.id(event.case.values());
            let files = self.logs.name_files(event.case.name());
            self.open.insert(key, OpenCase { id, files, attempt: Default::default() });
        }
        let Some(case) = self.open.get_mut(&key) else { return Ok(()) };
        match event.kind {
            EventKind::CaseStarted => {}
            EventKind::AttemptStarted { number, reason } => {
                let date = date();
                case.attempt
                    .iter_mut()
                    .for_each(|log| log.begin(event.case, number, reason, &date));
            }
            EventKind::ProgramStarted { role, command } => {
                case.attempt[role as usize].started(command);
            }
            EventKind::Output { role, bytes, .. } => case.attempt[role as usize].output(bytes),
            EventKind::ProgramEnded { role, ending, duration } => {
                case.attempt[role as usize].ended(role, ending, duration);
            }
            EventKind::Note { role, text } => case.attempt[role as usize].note(text),
            EventKind::AttemptFinished(attempt) => {
                for (role, log) in Role::BOTH.into_iter().zip(&mut case.attempt) {
                    log.judged(role, attempt);
                }
                return case.write_attempt(&mut self.logs, !attempt.verdict.passed());
            }
            EventKind::CaseFinished(outcome) => {
                let known_failure = event.case.is_known_failure();
                let finished = self.open.remove(&key);
                return finished.map_or(Ok(()), |case| self.close(case, outcome, known_failure));
            }
        }
        Ok(())
    }

    /// For a run whose future was dropped: its open cases count as interrupted, with the output
    /// that they had.
    pub fn abandon(&mut self, run: RunId) -> Result<(), WriteError> {
        let open: Vec<_> =
            self.open.extract_if((run, 0)..=(run, usize::MAX), |_, _| true).collect();
        let outcome = Outcome { status: Status::Interrupted, attempts: Vec::new() };
        let closed = open.into_iter().map(|(_, case)| self.close(case, &outcome, false));
        closed.fold(Ok(()), Result::and)
    }

    /// The cases so far, in the order in which they finished.
    pub fn results(&self) -> &Results {
        &self.results
    }

    /// Replaces `results.json` with what there is so far. Each case is encoded only once, however
    /// often this is called.
    pub fn save(&mut self) -> Result<(), WriteError> {
        self.stamp();
        write_file(&self.results, &self.folder, Some(&mut self.encoded))
    }

    /// The results, sorted, for a caller that has more to add before [`Results::write`].
    pub fn finish(mut self) -> Results {
        self.stamp();
        self.results.sort();
        self.results
    }

    fn stamp(&mut self) {
        let results = &mut self.results;
        results.date = date();
        results.seconds = seconds(self.started.elapsed());
        results.partial = !results.interrupted.is_empty() || results.case_count() < self.announced;
    }

    fn close(
        &mut self,
        mut case: OpenCase,
        outcome: &Outcome,
        known: bool,
    ) -> Result<(), WriteError> {
        let mid_attempt = !case.attempt[0].is_empty();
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
        let (logs, id) = (case.files.logs(&case.id.name()), case.id);
        match &outcome.status {
            Status::Judged(verdict) => {
                let details = Details { known_failure: known, ..self.details(verdict, outcome) };
                let (passed, code) = (verdict.passed(), verdict.code());
                self.results.judged.push(CaseResult { id, passed, code, logs, details });
            }
            Status::Skipped(skip) => {
                let reason = self.interner.text(&skip.to_string());
                self.results.skipped.push(Unjudged { id, reason, logs });
            }
            Status::Interrupted => {
                let reason = self.interner.text(&Fault::Interrupted.to_string());
                self.results.interrupted.push(Unjudged { id, reason, logs });
            }
        }
        written.and(closed)
    }

    fn details(&mut self, verdict: &Verdict, outcome: &Outcome) -> Details {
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
            known_failure: false,
            timed_out: verdict.timed_out(),
            could_not_run: verdict.could_not_run(),
            retries: outcome.retries() as u32,
            reruns: outcome.reruns() as u32,
            commands: last.map(|last| [&last.server, &last.client].map(|one| self.position(one))),
            attempts: attempts.collect(),
            strays: strays.collect(),
        }
    }

    fn position(&mut self, command: &Command) -> u32 {
        let commands = &mut self.results.commands;
        let line = Arc::from(at_placeholder(command).to_string());
        *self.command_positions.entry(line).or_insert_with_key(|line| {
            commands.push(line.clone());
            commands.len() as u32 - 1
        })
    }
}

/// Without its own port and socket path, a command is shared by many cases.
fn at_placeholder(command: &Command) -> Command {
    let Address { port, path } = Address::placeholder();
    // A side with `join_args` has several flags in one argument.
    let flag = |flag: &str| match flag.split_once('=') {
        Some(("--port", _)) => format!("--port={port}"),
        Some(("--domain-socket", _)) => format!("--domain-socket={path}"),
        _ => flag.into(),
    };
    let argument = |arg: &String| arg.split(' ').map(flag).collect::<Vec<_>>().join(" ");
    Command { args: command.args.iter().map(argument).collect(), ..command.clone() }
}

fn message(verdict: &Verdict) -> Box<str> {
    if verdict.passed() { Box::default() } else { verdict.to_string().into() }
}

/// To the millisecond.
fn seconds(duration: Duration) -> f64 {
    duration.as_millis() as f64 / 1000.0
}
