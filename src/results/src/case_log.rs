//! Composes the server's and the client's log of one attempt.

use crate::capture::Capture;
use std::io::Write;
use std::time::Duration;
use thrift_cross_engine::text::printable;
use thrift_cross_engine::{Attempt, Command, Ending, Reason};
use thrift_cross_matrix::{Case, Role};

/// The line in a log above what the program printed.
pub const OUTPUT_STARTS: &str =
    "------------------------------- output -------------------------------";
/// The line below it.
pub const OUTPUT_ENDS: &str =
    "---------------------------- end of output ---------------------------";

/// How a line of the runner's own starts, between those of a program.
pub const NOTE_STARTS: &str = "[thrift-cross: ";

/// Now, in the form that upstream's files have.
pub(crate) fn date() -> String {
    chrono::Local::now().format("%a %b %d %H:%M:%S %Y").to_string()
}

/// One program's part. It stays bytes until it is written, since escaping can make it four times
/// as large, and a flood is mostly left out.
#[derive(Debug, Default)]
pub(crate) struct ProgramLog {
    text: Vec<u8>,
    output: Capture,
    started: bool,
    running: bool,
}

impl ProgramLog {
    fn line(&mut self, line: std::fmt::Arguments<'_>) {
        self.output.drain_into(&mut self.text);
        // Writing to a Vec cannot fail.
        let _ = writeln!(self.text, "{line}");
    }

    pub fn begin(&mut self, case: &Case, number: usize, reason: Reason, date: &str) {
        if number > 1 {
            self.line(format_args!(""));
        }
        self.line(format_args!("=== Attempt {number}: {reason} ===\n{date}"));
        self.line(format_args!("config:delay: {}", case.delay().as_secs_f64()));
        self.line(format_args!("config:timeout: {}", case.timeout().as_secs_f64()));
    }

    pub fn started(&mut self, command: &Command) {
        self.end_output();
        self.line(format_args!("Executing: {}", command.line()));
        self.line(format_args!("Directory: {}\n{OUTPUT_STARTS}", command.workdir.display()));
        (self.started, self.running) = (true, true);
    }

    pub fn output(&mut self, bytes: &[u8]) {
        self.output.push(bytes);
    }

    pub fn ended(&mut self, role: Role, ending: Ending, duration: Duration) {
        self.end_output();
        self.line(format_args!("Return code: {} (the {role} {ending})", ending.code()));
        self.line(format_args!("Duration: {:.3} s", duration.as_secs_f64()));
    }

    pub fn note(&mut self, text: &str) {
        self.line(format_args!("{NOTE_STARTS}{text}]"));
    }

    pub fn judged(&mut self, role: Role, attempt: &Attempt) {
        if self.end_output() {
            self.note(&format!("the {role} is kept running for the next case"));
        }
        if !self.started {
            let command = if role == Role::Server { &attempt.server } else { &attempt.client };
            self.line(format_args!("Not started: {command}"));
        }
        self.verdict(&attempt.verdict);
    }

    pub fn verdict(&mut self, verdict: &dyn std::fmt::Display) {
        self.end_output();
        self.line(format_args!("Verdict: {verdict}"));
    }

    /// Whether the program was still running.
    fn end_output(&mut self) -> bool {
        let running = std::mem::take(&mut self.running);
        if running {
            self.line(format_args!("{OUTPUT_ENDS}"));
        }
        running
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    pub fn into_text(self) -> String {
        printable(&self.text)
    }
}
