//! Shows a run as it goes: a bar and the surprises on a terminal, a row a case elsewhere.

use crate::category::Category;
use crate::conformance::{Mark, Trial};
use crate::rows::{heading, row, safe};
use crate::stdio::{stderr, stdout};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use std::collections::HashSet;
use std::io::{self, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;
use thrift_cross_results::CaseResult;

/// Fits in 80 columns with the counts of ten thousand cases.
const TEMPLATE: &str = "[{bar:10.cyan}] {pos}/{len}, {eta} left: {wide_msg}";
const ENDLESS_TEMPLATE: &str = "[{elapsed}] {wide_msg}";
const TICK: Duration = Duration::from_millis(250);
const BATCH: Duration = Duration::from_millis(20);

/// Prints on a thread of its own: a pager or a paused terminal must not hold up the engine while
/// time-outs run.
#[derive(Debug)]
pub struct Progress {
    updates: Sender<Update>,
    printer: JoinHandle<io::Result<()>>,
}

#[derive(Debug)]
enum Update {
    Judged(Box<CaseResult>),
    Skipped,
    Remark(String),
    Output(String),
}

impl Progress {
    /// `cases` is `None` for a run without end. `on_failure` is called if standard output is closed
    /// or full. [`Progress::finish`] then has the error.
    pub fn start(
        cases: Option<usize>,
        on_failure: impl FnOnce() + Send + 'static,
    ) -> io::Result<Self> {
        let (updates, received) = mpsc::channel();
        let printer = thread::Builder::new().spawn(move || {
            let mut printer = Printer::new(cases);
            let printed = printer.follow(&received);
            printer.bar.finish_and_clear();
            printed.inspect_err(|_| on_failure())
        })?;
        Ok(Self { updates, printer })
    }

    pub fn judged(&self, case: &CaseResult) {
        self.send(Update::Judged(Box::new(case.clone())));
    }

    pub fn skipped(&self) {
        self.send(Update::Skipped);
    }

    /// A line for standard error, which does not disturb the bar.
    pub fn remark(&self, line: &str) {
        self.send(Update::Remark(safe(line)));
    }

    /// Whole lines for standard output, which must be printable already.
    pub fn output(&self, lines: String) {
        self.send(Update::Output(lines));
    }

    /// Waits until everything is printed.
    pub fn finish(self) -> io::Result<()> {
        drop(self.updates);
        self.printer.thread().unpark();
        self.printer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    fn send(&self, update: Update) {
        // If the printer has ended, `finish` tells why.
        let _ = self.updates.send(update);
    }
}

struct Printer {
    /// Hidden unless standard output is a terminal.
    bar: ProgressBar,
    on_terminal: bool,
    has_heading: bool,
    /// The programs that have failed to start for a check. One row is enough for each.
    not_started: HashSet<String>,
    passed: usize,
    failed: usize,
    known: usize,
    skipped: usize,
}

impl Printer {
    fn new(cases: Option<usize>) -> Self {
        let style = ProgressStyle::with_template(cases.map_or(ENDLESS_TEMPLATE, |_| TEMPLATE));
        let style = style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> ");
        let bar =
            ProgressBar::with_draw_target(cases.map(|it| it as u64), ProgressDrawTarget::stdout());
        let on_terminal = !bar.is_hidden();
        let bar = bar.with_style(style);
        Self {
            bar,
            on_terminal,
            has_heading: false,
            not_started: HashSet::new(),
            passed: 0,
            failed: 0,
            known: 0,
            skipped: 0,
        }
    }

    fn follow(&mut self, updates: &Receiver<Update>) -> io::Result<()> {
        loop {
            // Being woken for each row would cost the engine's thread a system call.
            let update = updates.try_recv().or_else(|_| {
                thread::park_timeout(BATCH);
                updates.recv_timeout(TICK)
            });
            match update {
                Ok(Update::Judged(case)) => self.judged(&case)?,
                Ok(Update::Skipped) => self.skipped += 1,
                Ok(Update::Output(lines)) => {
                    self.bar.suspend(|| stdout().write_all(lines.as_bytes()))?
                }
                // A closed standard error is no reason to stop.
                Ok(Update::Remark(line)) => self.bar.suspend(|| {
                    let _ = stderr().write_all((line + "\n").as_bytes());
                }),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
            }
            if self.on_terminal {
                let Self { passed, failed, known, skipped, .. } = *self;
                self.bar.set_position((passed + failed + known + skipped) as u64);
                self.bar.set_message(format!(
                    "{passed} passed, {failed} failed, {known} known, {skipped} skipped"
                ));
            }
        }
    }

    fn judged(&mut self, case: &CaseResult) -> io::Result<()> {
        let category = Category::of(case);
        *match category {
            Category::New => &mut self.failed,
            Category::Known => &mut self.known,
            _ => &mut self.passed,
        } += 1;
        if let Some(trial) = Trial::judged(case).filter(|trial| trial.mark == Mark::NotRun)
            && !self.not_started.insert(trial.target_name())
        {
            return Ok(());
        }
        let line = match category {
            _ if !self.on_terminal => row(case),
            Category::New => format!("{}\n    {}", row(case), safe(&case.details.message)),
            Category::Flaky => row(case),
            _ => return Ok(()),
        };
        let first = !std::mem::replace(&mut self.has_heading, true);
        let text = if first { format!("{}\n{line}\n", heading()) } else { line + "\n" };
        self.bar.suspend(|| stdout().write_all(text.as_bytes()))
    }
}
