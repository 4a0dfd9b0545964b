//! Writes `results.json`, a line a case.

use crate::files::{WriteError, replace_file};
use crate::model::{
    CaseId, CaseResult, FORMAT_VERSION, LogPaths, Logs, RESULTS_FILE, Results, Unjudged,
    UnjudgedEntry,
};
use serde::Serialize;
use std::io::{self, Write};
use std::path::Path;
use thrift_cross_matrix::Role;

/// The text of the five arrays so far, which spares a growing run from encoding a case twice.
#[derive(Debug, Default)]
pub(crate) struct Encoded([EncodedArray; 5]);

#[derive(Debug, Default)]
struct EncodedArray {
    text: Vec<u8>,
    items: usize,
}

pub(crate) fn write_file(
    results: &Results,
    folder: &Path,
    encoded: Option<&mut Encoded>,
) -> Result<(), WriteError> {
    replace_file(&folder.join(RESULTS_FILE), |out| {
        write!(out, "{{\n  \"format_version\": {FORMAT_VERSION}")?;
        field(out, "date", &results.date)?;
        field(out, "revision", &results.revision)?;
        field(out, "platform", &results.platform)?;
        field(out, "duration", &format!("{:.1}", results.seconds))?;
        field(out, "partial", &results.partial)?;
        field(out, "run", &results.run)?;
        let mut caches = encoded.into_iter().flat_map(|encoded| &mut encoded.0);
        array(out, "results", &results.judged, row, caches.next())?;
        array(out, "details", &results.judged, |case| &case.details, caches.next())?;
        array(out, "skipped", &results.skipped, entry, caches.next())?;
        array(out, "interrupted", &results.interrupted, entry, caches.next())?;
        array(out, "commands", &results.commands, |command| &**command, caches.next())?;
        out.write_all(b"\n}\n")
    })
}

fn field(out: &mut dyn Write, key: &str, value: &impl Serialize) -> io::Result<()> {
    write!(out, ",\n  \"{key}\": {}", serde_json::to_string(value)?)
}

fn array<'a, T, Shown: Serialize>(
    out: &mut dyn Write,
    key: &str,
    items: &'a [T],
    show: impl Fn(&'a T) -> Shown,
    cache: Option<&mut EncodedArray>,
) -> io::Result<()> {
    let encode = |index: usize, text: &mut Vec<u8>| {
        text.extend_from_slice(if index == 0 { b"\n    " } else { b",\n    " });
        serde_json::to_writer(text, &show(&items[index]))
    };
    write!(out, ",\n  \"{key}\": [")?;
    if let Some(cache) = cache {
        (cache.items..items.len()).try_for_each(|index| encode(index, &mut cache.text))?;
        cache.items = items.len();
        out.write_all(&cache.text)?;
    } else {
        let mut line = Vec::new();
        for index in 0..items.len() {
            line.clear();
            encode(index, &mut line)?;
            out.write_all(&line)?;
        }
    }
    out.write_all(if items.is_empty() { b"]" } else { b"\n  ]" })
}

fn row(case: &CaseResult) -> impl Serialize {
    let [server, client, protocol, transport, socket] = case.id.values();
    let logs = paths(&case.id, &case.logs).unwrap_or_default();
    (server, client, protocol, transport, socket, case.passed, case.as_expected(), case.code, logs)
}

fn entry(case: &Unjudged) -> UnjudgedEntry {
    let logs = paths(&case.id, &case.logs);
    UnjudgedEntry { case: case.id.clone(), reason: case.reason.to_string(), logs }
}

fn paths(id: &CaseId, logs: &Logs) -> Option<LogPaths> {
    Some(LogPaths { server: logs.path(id, Role::Server)?, client: logs.path(id, Role::Client)? })
}
