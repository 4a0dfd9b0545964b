//! Writes `results.json`, a line a case.

use crate::files::{WriteError, replace_file};
use crate::model::{
    CaseResult, FORMAT_VERSION, LogPaths, Logs, RESULTS_FILE, Results, Unjudged, UnjudgedEntry,
};
use serde::Serialize;
use std::io::{self, Write};
use std::path::Path;
use thrift_cross_matrix::{CaseId, Role};

/// How many entries of each array have been written.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Written {
    judged: usize,
    skipped: usize,
    interrupted: usize,
    commands: usize,
}

impl Written {
    pub fn all(results: &Results) -> Self {
        let Results { judged, skipped, interrupted, commands, .. } = results;
        Self {
            judged: judged.len(),
            skipped: skipped.len(),
            interrupted: interrupted.len(),
            commands: commands.len(),
        }
    }
}

pub(crate) fn write_file(results: &Results, folder: &Path) -> Result<(), WriteError> {
    replace_file(&folder.join(RESULTS_FILE), |out| write(results, Written::default(), out))
}

/// A whole document, without the entries that have been written `before`.
pub(crate) fn write(results: &Results, before: Written, out: &mut dyn Write) -> io::Result<()> {
    write!(out, "{{\n  \"format_version\": {FORMAT_VERSION}")?;
    if let follows @ 1.. = before.judged + before.skipped + before.interrupted {
        field(out, "follows", &follows)?;
    }
    field(out, "date", &results.date)?;
    field(out, "revision", &results.revision)?;
    field(out, "platform", &results.platform)?;
    field(out, "duration", &format!("{:.1}", results.seconds))?;
    field(out, "partial", &results.partial)?;
    field(out, "run", &results.run)?;
    let judged = &results.judged[before.judged..];
    array(out, "results", judged.iter().map(row))?;
    array(out, "details", judged.iter().map(|case| &case.details))?;
    array(out, "skipped", results.skipped[before.skipped..].iter().map(entry))?;
    array(out, "interrupted", results.interrupted[before.interrupted..].iter().map(entry))?;
    array(out, "commands", results.commands[before.commands..].iter().map(|command| &**command))?;
    out.write_all(b"\n}\n")
}

fn field(out: &mut dyn Write, key: &str, value: &impl Serialize) -> io::Result<()> {
    write!(out, ",\n  \"{key}\": {}", serde_json::to_string(value)?)
}

fn array(out: &mut dyn Write, key: &str, items: impl Iterator<Item: Serialize>) -> io::Result<()> {
    write!(out, ",\n  \"{key}\": [")?;
    let mut line = Vec::new();
    for item in items {
        let separator: &[u8] = if line.is_empty() { b"\n    " } else { b",\n    " };
        line.splice(.., separator.iter().copied());
        serde_json::to_writer(&mut line, &item)?;
        out.write_all(&line)?;
    }
    out.write_all(if line.is_empty() { b"]" } else { b"\n  ]" })
}

fn row(case: &CaseResult) -> impl Serialize {
    let [server, client, protocol, transport, socket] = case.id.values();
    let logs = paths(&case.id, &case.logs).unwrap_or_default();
    (server, client, protocol, transport, socket, case.passed, case.as_expected(), case.code, logs)
}

fn entry(case: &Unjudged) -> UnjudgedEntry {
    let logs = paths(&case.id, &case.logs);
    UnjudgedEntry {
        case: case.id.clone(),
        reason: case.reason.to_string(),
        logs,
        check: case.check.clone(),
        blocked_by: case.blocked_by.as_deref().map(String::from),
    }
}

fn paths(id: &CaseId, logs: &Logs) -> Option<LogPaths> {
    Some(LogPaths { server: logs.path(id, Role::Server)?, client: logs.path(id, Role::Client)? })
}
