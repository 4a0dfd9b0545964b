//! Composes the server's and the client's log of one attempt.

use crate::truncation::Truncation;
use std::io::Write;
use std::mem;
use std::time::Duration;
use thrift_cross_engine::text::printable;
use thrift_cross_engine::{Attempt, Command, Ending, Reason};
use thrift_cross_matrix::{Case, Role};

/// How much of the start of one program's output is kept, for each attempt.
pub const HEAD_BYTES: usize = 128 << 10;
/// How much of its end is kept.
pub const TAIL_BYTES: usize = 128 << 10;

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
#[derive(Debug)]
pub(crate) struct ProgramLog {
    text: Vec<u8>,
    output: Truncation,
    started: bool,
    running: bool,
}

impl Default for ProgramLog {
    fn default() -> Self {
        let output = Truncation::new(HEAD_BYTES, TAIL_BYTES);
        Self { text: Vec::new(), output, started: false, running: false }
    }
}

impl ProgramLog {
    /// Ends the output so far, and adds a line of the runner's own.
    fn line(&mut self, line: std::fmt::Arguments<'_>) {
        let mut output = mem::replace(&mut self.output, Truncation::new(HEAD_BYTES, TAIL_BYTES));
        let (left_out, tail) = output.take_tail();
        // Writing to a Vec cannot fail.
        if left_out > 0 {
            let _ = writeln!(self.text, "\n{NOTE_STARTS}{left_out} bytes left out]");
        }
        self.text.extend(tail);
        if self.text.last().is_some_and(|&last| last != b'\n') {
            self.text.push(b'\n');
        }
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
        let workdir = printable(command.workdir.as_os_str().as_encoded_bytes());
        // What followed a line break in the name would be a command of its own when it is pasted.
        let workdir = workdir.replace('\n', "\\x0a");
        self.line(format_args!("Directory: {workdir}\n{OUTPUT_STARTS}"));
        (self.started, self.running) = (true, true);
    }

    pub fn output(&mut self, bytes: &[u8]) {
        self.text.extend_from_slice(self.output.push(bytes));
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
        let running = mem::take(&mut self.running);
        if running {
            self.line(format_args!("{OUTPUT_ENDS}"));
        }
        running
    }

    /// What the program itself has printed.
    pub fn printed(&self) -> Option<String> {
        let text = printable(&self.text);
        Some(text.split_once(OUTPUT_STARTS)?.1.rsplit_once(OUTPUT_ENDS)?.0.into())
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    pub fn into_text(self) -> String {
        printable(&self.text)
    }
}
