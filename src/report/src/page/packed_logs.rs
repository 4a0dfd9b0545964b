//! The logs inside the page, which can neither read nor search the files beside it.
//!
//! They are a JSON array of `[case, server's log, client's log]`, in gzip and then base64. A log is
//! an array of lines, or null. Logs repeat each other, so a line is a string only where it first
//! occurs, and after that its number among those strings. `script/logs.js` reads this.

use crate::category::Category;
use crate::logs::end_of_file;
use crate::report::Report;
use base64::prelude::BASE64_STANDARD;
use base64::write::EncoderWriter;
use flate2::Compression;
use flate2::write::GzEncoder;
use serde::Serialize;
use std::collections::{HashMap, HashSet};
use std::io::{self, BufWriter, Write};
use thrift_cross_matrix::Role;

/// Of all logs together, before gzip, so that a browser searches them between two keystrokes.
const TOTAL_BYTES: usize = 32 << 20;
const MOST_BYTES_A_LOG: usize = 1 << 20;
/// What is set aside for the end of a log, however long those before it are.
const RESERVED_FOR_NOTABLE: usize = 16 << 10;
const RESERVED_FOR_OTHER: usize = 1 << 10;
const BYTES_A_NUMBER: usize = 4;

pub(super) fn write(report: &Report<'_>, out: &mut dyn Write) -> io::Result<()> {
    let base64 = EncoderWriter::new(out, &BASE64_STANDARD);
    let mut json = BufWriter::new(GzEncoder::new(base64, Compression::fast()));
    write_json(report, TOTAL_BYTES, &mut json)?;
    json.into_inner()?.finish()?.finish().map(drop)
}

fn write_json(report: &Report<'_>, total_bytes: usize, out: &mut impl Write) -> io::Result<()> {
    let results = report.results;
    let unjudged = results.skipped.iter().chain(&results.interrupted);
    let judged = results.judged.iter().map(|case| (&case.id, &case.logs));
    let cases: Vec<_> = judged.chain(unjudged.map(|case| (&case.id, &case.logs))).collect();

    let (notable, others) = by_interest(report);
    let reserving = |positions: Vec<usize>, wanted: usize| {
        let bytes = wanted.min(total_bytes / 4 / (2 * positions.len()).max(1));
        positions.into_iter().map(move |position| (position, bytes))
    };
    let order: Vec<_> = reserving(notable, RESERVED_FOR_NOTABLE)
        .chain(reserving(others, RESERVED_FOR_OTHER))
        .collect();
    let mut reserved: usize = order.iter().map(|(_, bytes)| 2 * bytes).sum();

    let mut lines = Lines::default();
    out.write_all(b"[")?;
    for (rank, (position, own_bytes)) in order.into_iter().enumerate() {
        let (id, logs) = cases[position];
        write!(out, "{}[{position}", if rank == 0 { "" } else { "," })?;
        for role in Role::BOTH {
            reserved -= own_bytes;
            let free = total_bytes.saturating_sub(lines.bytes + reserved);
            let bytes = free.clamp(own_bytes, MOST_BYTES_A_LOG);
            let log =
                logs.path(id, role).and_then(|it| end_of_file(&report.folder.join(it), bytes));
            out.write_all(b",")?;
            serde_json::to_writer(&mut *out, &log.as_deref().map(|log| lines.add(log)))?;
        }
        out.write_all(b"]")?;
    }
    out.write_all(b"]")
}

/// The cases that did not simply pass, the likeliest to be opened first, and then all others.
fn by_interest(report: &Report<'_>) -> (Vec<usize>, Vec<usize>) {
    let judged = &report.results.judged;
    let category = |&position: &usize| Category::of(&judged[position]);
    let examples: HashSet<_> = report.triage.causes.iter().map(|cause| cause.example).collect();
    let (mut notable, mut others): (Vec<_>, Vec<_>) = (0..judged.len())
        .partition(|it| category(it) != Category::Passed || judged[*it].details.finding.is_some());
    notable.sort_by_key(|position| (!examples.contains(position), category(position)));
    others.extend(report.results.judged.len()..report.results.case_count());
    (notable, others)
}

#[derive(Serialize)]
#[serde(untagged)]
enum Line<'a> {
    First(&'a str),
    Repeated(usize),
}

#[derive(Default)]
struct Lines {
    numbers: HashMap<Box<str>, usize>,
    bytes: usize,
}

impl Lines {
    fn add<'a>(&mut self, log: &'a str) -> Vec<Line<'a>> {
        let line = |text: &'a str| {
            self.bytes += BYTES_A_NUMBER;
            if let Some(&number) = self.numbers.get(text) {
                return Line::Repeated(number);
            }
            self.bytes += text.len();
            self.numbers.insert(text.into(), self.numbers.len());
            Line::First(text)
        };
        log.lines().map(line).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::{Value, json};
    use std::fs;
    use thrift_cross_results::Results;

    const TOTAL: usize = 200_000;

    /// The size of the JSON and the clients' logs in it, for 50 cases of which the last fails.
    fn pack(log: impl Fn(usize) -> String) -> (usize, Vec<Vec<String>>) {
        let folder = tempfile::tempdir().unwrap();
        let row = |at: usize| {
            let path = format!("log/{at}.log");
            fs::write(folder.path().join(&path), log(at)).unwrap();
            let logs = json!({"server": "log/missing.log", "client": path});
            let passed = at < 49;
            json!(["s", format!("c{at:02}"), "p", "t", "ip", passed, passed, !passed as u8, logs])
        };
        fs::create_dir(folder.path().join("log")).unwrap();
        let document = json!({"results": (0..50).map(row).collect::<Vec<_>>()});
        fs::write(folder.path().join("results.json"), document.to_string()).unwrap();
        let results = Results::read(folder.path()).unwrap();
        let mut json = Vec::new();
        write_json(&Report::new(&results, folder.path(), None), TOTAL, &mut json).unwrap();

        let mut seen = Vec::<String>::new();
        let mut logs = vec![Vec::new(); 50];
        let packed: Vec<(usize, (), Vec<Value>)> = serde_json::from_slice(&json).unwrap();
        for (position, (), lines) in packed {
            for line in lines {
                seen.extend(line.as_str().map(String::from));
                let number = line.as_u64().map_or(seen.len() - 1, |number| number as usize);
                logs[position].push(seen[number].clone());
            }
        }
        (json.len(), logs)
    }

    #[test]
    fn logs_that_repeat_each_other_stay_whole_beyond_the_total() {
        let long = "x".repeat(TOTAL / 10);
        let (bytes, logs) = pack(|at| format!("{long}\n\n{at}\n"));
        assert!(bytes < TOTAL / 5, "{bytes}");
        for (at, log) in logs.iter().enumerate() {
            assert_eq!(*log, [&*long, "", &at.to_string()]);
        }
    }

    #[test]
    fn floods_leave_every_log_its_end_and_a_failure_the_most() {
        let (bytes, logs) =
            pack(|at| (0..2000).map(|line| format!("case {at}, line {line}\n")).collect());
        assert!(bytes < TOTAL * 11 / 10, "{bytes}");
        assert_eq!(logs[49].len(), 2000);
        assert_eq!(logs[48][0], "[...]");
        for (at, log) in logs.iter().enumerate() {
            assert_eq!(log[log.len() - 10], format!("case {at}, line 1990"));
        }
    }
}
