//! What `ffx test run` prints.

use super::printer::Printer;
use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;
use thrift_cross_engine::text::printable;
use thrift_cross_report::Repeats;

/// How a case or a suite ended, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Outcome {
    Skipped,
    Passed,
    Failed,
    Inconclusive,
    TimedOut,
    Cancelled,
}

impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Skipped => "SKIPPED",
            Self::Passed => "PASSED",
            Self::Failed => "FAILED",
            Self::Inconclusive => "INCONCLUSIVE",
            Self::TimedOut => "TIMED_OUT",
            Self::Cancelled => "CANCELLED",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct CaseId(usize);

#[derive(Default)]
struct Tally {
    started: usize,
    passed: usize,
    skipped: usize,
    failed: Vec<String>,
    never_completed: Vec<String>,
    /// For each reason why checks were not reached, how many cases after the first were left out.
    left_out: BTreeMap<String, usize>,
    broken_shoulds: usize,
}

struct OpenCase {
    name: String,
    shown: Shown,
}

#[derive(Clone, Copy, PartialEq)]
enum Shown {
    NotYet,
    Yes,
    Never,
}

pub(super) struct Console {
    pub printer: Printer,
    url: String,
    /// A check is announced only with its first output, so that it can still be left out.
    runs_checks: bool,
    open: BTreeMap<CaseId, OpenCase>,
    tally: Tally,
    /// Over all rounds.
    repeats: Repeats,
    skipped_in_all: usize,
    /// Whose output was printed last, and so needs no header to go on.
    last_printed: Option<(CaseId, &'static str)>,
    is_mid_line: bool,
}

impl Console {
    pub(super) fn new(printer: Printer, url: String, runs_checks: bool) -> Self {
        Self {
            printer,
            url,
            runs_checks,
            open: BTreeMap::new(),
            tally: Tally::default(),
            repeats: Repeats::default(),
            skipped_in_all: 0,
            last_printed: None,
            is_mid_line: false,
        }
    }

    pub(super) fn suite_started(&mut self) {
        self.line(&format!("Running test '{}'", self.url));
    }

    pub(super) fn case_started(&mut self, name: String) -> CaseId {
        let case = CaseId(self.tally.started);
        self.tally.started += 1;
        self.open.insert(case, OpenCase { name, shown: Shown::NotYet });
        if !self.runs_checks {
            self.announce(case);
        }
        case
    }

    /// Gives the case's name, unless it has ended or is left out.
    fn announce(&mut self, case: CaseId) -> Option<String> {
        let open = self.open.get_mut(&case).filter(|open| open.shown != Shown::Never)?;
        let name = open.name.clone();
        if std::mem::replace(&mut open.shown, Shown::Yes) == Shown::NotYet {
            self.line(&format!("[RUNNING]\t{name}"));
        }
        Some(name)
    }

    /// One fault may keep hundreds of checks from being reached. Only the first is shown.
    pub(super) fn case_was_unreached(&mut self, case: CaseId, reason: String) {
        let Some(open) = self.open.get_mut(&case) else { return };
        match self.tally.left_out.get_mut(&reason) {
            Some(count) if open.shown == Shown::NotYet => {
                open.shown = Shown::Never;
                *count += 1;
            }
            Some(_) => {}
            None => drop(self.tally.left_out.insert(reason, 0)),
        }
    }

    pub(super) fn count_shoulds(&mut self, broken: usize) {
        self.tally.broken_shoulds = broken;
    }

    /// `stream` is "stdout" or "stderr".
    pub(super) fn case_output(&mut self, case: CaseId, stream: &'static str, bytes: &[u8]) {
        if bytes.is_empty() {
            return;
        }
        let Some(name) = self.announce(case) else { return };
        if self.last_printed != Some((case, stream)) {
            self.line(&format!("[{stream} - {name}]"));
            self.last_printed = Some((case, stream));
        }
        self.write(&printable(bytes));
    }

    pub(super) fn case_is_slow(&mut self, case: CaseId, after: Duration) {
        let Some(name) = self.announce(case) else { return };
        self.line(&format!(
            "[duration - {name}]:\tStill running after {} seconds",
            after.as_secs()
        ));
    }

    pub(super) fn case_stopped(&mut self, case: CaseId, outcome: Outcome) {
        self.announce(case);
        let Some(OpenCase { name, shown }) = self.open.remove(&case) else { return };
        if outcome != Outcome::Inconclusive && shown == Shown::Yes {
            self.line(&format!("[{outcome}]\t{name}"));
        }
        if !matches!(outcome, Outcome::Skipped | Outcome::Cancelled) {
            self.repeats.add(name.clone(), outcome == Outcome::Passed);
        }
        match outcome {
            Outcome::Skipped => self.tally.skipped += 1,
            Outcome::Passed => self.tally.passed += 1,
            Outcome::Failed | Outcome::TimedOut => self.tally.failed.push(name),
            Outcome::Inconclusive => self.tally.never_completed.push(name),
            Outcome::Cancelled => {}
        }
    }

    /// Cases that are still open share the suite's outcome. `round` is given with `--count`.
    pub(super) fn suite_stopped(&mut self, outcome: Outcome, round: Option<(u32, u32)>) {
        while let Some(&case) = self.open.keys().next() {
            self.case_stopped(case, outcome.max(Outcome::Inconclusive));
        }
        let Tally {
            started,
            passed,
            skipped,
            mut failed,
            mut never_completed,
            left_out,
            broken_shoulds,
        } = std::mem::take(&mut self.tally);
        self.skipped_in_all += skipped;
        if let Some((round, rounds)) = round {
            self.line(&format!("\nTest suite count {round}/{rounds}"));
        }
        self.line("");
        if !failed.is_empty() {
            failed.sort();
            self.line(&format!("Failed tests: {}", failed.join(", ")));
        }
        if !never_completed.is_empty() {
            never_completed.sort();
            self.line("\nThe following test(s) never completed:");
            self.line(&never_completed.join("\n"));
        }
        for (reason, count) in left_out.into_iter().filter(|&(_, count)| count > 0) {
            self.line(&format!("{reason} (further cases, not shown: {count})"));
        }
        if broken_shoulds > 0 {
            self.line(&format!("Broken shoulds, which pass: {broken_shoulds}"));
        }
        let attempted = started - skipped;
        self.line(&match skipped {
            0 => format!("{passed} out of {attempted} tests passed..."),
            _ => format!(
                "{passed} out of {attempted} attempted tests passed, {skipped} tests skipped..."
            ),
        });
        self.line(&match outcome {
            Outcome::Cancelled => format!("{} was cancelled before completion.", self.url),
            _ => format!("{} completed with result: {outcome}", self.url),
        });
    }

    /// The last round's result must not pass for that of all.
    pub(super) fn rounds_ended(&mut self) {
        self.line("\nOver all rounds:");
        self.repeats.lines().iter().for_each(|line| self.line(line));
        if self.skipped_in_all > 0 {
            self.line(&format!(
                "{} skipped, with any failures of flaky cases; --run-disabled counts those.",
                self.skipped_in_all
            ));
        }
    }

    pub(super) fn line(&mut self, text: &str) {
        if self.is_mid_line {
            self.write("\n");
        }
        self.write(&printable(text.as_bytes()));
        self.write("\n");
        self.last_printed = None;
    }

    fn write(&mut self, text: &str) {
        self.is_mid_line = !text.ends_with('\n');
        self.printer.write(text);
    }
}
