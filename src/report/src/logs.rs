//! Reads the cases' logs back, for the reports that quote or join them.

use crate::rows::safe;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use thrift_cross_engine::text::printable;
use thrift_cross_matrix::Role;
use thrift_cross_results::{CaseResult, NOTE_STARTS, OUTPUT_ENDS, OUTPUT_STARTS, looks_like_error};

/// What one report may quote of all logs together, so that it stays quick to open.
const QUOTED_BYTES: usize = 8 << 20;
const MOST_BYTES_A_LOG: usize = 16 << 10;
const LEAST_BYTES_A_LOG: usize = 1 << 10;

/// A log that is missing only makes a report shorter.
fn open(folder: &Path, case: &CaseResult, role: Role) -> Option<File> {
    File::open(folder.join(case.logs.path(&case.id, role)?)).ok()
}

fn end_of_log(folder: &Path, case: &CaseResult, role: Role, bytes: usize) -> Option<String> {
    end_of_file(&folder.join(case.logs.path(&case.id, role)?), bytes)
}

/// At most `bytes` of the end of a log, from the start of a line where that loses little.
pub(crate) fn end_of_file(path: &Path, bytes: usize) -> Option<String> {
    let mut file = File::open(path).ok()?;
    let length = file.metadata().ok()?.len();
    let start = length.saturating_sub(bytes as u64);
    let mut end = Vec::with_capacity((length - start) as usize);
    file.seek(SeekFrom::Start(start)).ok()?;
    file.take(bytes as u64).read_to_end(&mut end).ok()?;
    if start == 0 {
        return Some(printable(&end));
    }
    let line = end.iter().take(bytes / 4).position(|&byte| byte == b'\n').map(|at| at + 1);
    let cut = line.or_else(|| end.iter().position(|&byte| byte & 0xc0 != 0x80)).unwrap_or(0);
    Some(format!("[...]\n{}", printable(&end[cut..])))
}

/// What to show of a program's output: the line that names its error, or if neither program has
/// one, its last lines.
pub(crate) fn excerpt(folder: &Path, case: &CaseResult, role: Role, lines: usize) -> Vec<String> {
    match case.details.error_lines.as_deref().map(|lines| &lines[role]) {
        Some(line) if line.is_empty() => Vec::new(),
        Some(line) => vec![safe(line)],
        None => last_output(folder, case, role, lines),
    }
}

/// The last lines that a program printed in its last attempt, without blank ones.
fn last_output(folder: &Path, case: &CaseResult, role: Role, lines: usize) -> Vec<String> {
    let log = end_of_log(folder, case, role, MOST_BYTES_A_LOG).unwrap_or_default();
    // An attempt that follows the last output did not start this program.
    let last = log.rsplit_once(OUTPUT_ENDS).filter(|(_, after)| !after.contains("\n=== Attempt "));
    let Some((before, _)) = last else { return Vec::new() };
    let output = before.rsplit(OUTPUT_STARTS).next().unwrap_or_default();
    let printed = output
        .lines()
        .rev()
        .filter(|line| !line.trim().is_empty() && !line.starts_with(NOTE_STARTS))
        // Such a line would be the error line, if passing cases did not print it too.
        .filter(|line| !looks_like_error(line));
    let mut last: Vec<_> = printed.take(lines).map(String::from).collect();
    last.reverse();
    last
}

/// Shares [`QUOTED_BYTES`] among the cases whose logs one report quotes.
pub(crate) struct Quoter<'a> {
    folder: &'a Path,
    bytes_a_log: usize,
    bytes_left: usize,
}

impl<'a> Quoter<'a> {
    pub fn new(folder: &'a Path, cases: usize) -> Self {
        let share = QUOTED_BYTES / (2 * cases).max(1);
        let bytes_a_log = share.clamp(LEAST_BYTES_A_LOG, MOST_BYTES_A_LOG);
        Self { folder, bytes_a_log, bytes_left: QUOTED_BYTES }
    }

    /// The ends of the server's and the client's log, until the budget is spent.
    pub fn quote(&mut self, case: &CaseResult) -> [Option<String>; 2] {
        if self.bytes_left == 0 {
            return [None, None];
        }
        let ends = Role::BOTH.map(|role| end_of_log(self.folder, case, role, self.bytes_a_log));
        self.bytes_left =
            self.bytes_left.saturating_sub(ends.iter().flatten().map(String::len).sum());
        ends
    }
}

/// The whole logs of these cases, one after another.
pub(crate) fn join<'a>(
    folder: &Path,
    cases: impl Iterator<Item = &'a CaseResult>,
    out: &mut dyn Write,
) -> io::Result<()> {
    for case in cases {
        writeln!(out, "TEST: [{}]", safe(&case.id.name()))?;
        for role in Role::BOTH {
            writeln!(out, "{:*^70}", format!(" {role} message "))?;
            if let Some(mut log) = open(folder, case, role) {
                io::copy(&mut log, out)?;
            }
        }
        writeln!(out, "{:*^70}\n", "")?;
    }
    Ok(())
}
