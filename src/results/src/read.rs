//! Reads a `results.json`, ours or upstream's.

use crate::check_record::CheckRecord;
use crate::model::{
    CaseResult, Details, FORMAT_VERSION, Interner, LogPaths, Logs, RESULTS_FILE, Results, Unjudged,
    UnjudgedEntry,
};
use crate::output_folder::{LATER_RESULTS, LOG_FOLDER, UNFINISHED_MARK};
use crate::run_facts::RunFacts;
use serde::de::{DeserializeOwned, Error, IgnoredAny, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use std::collections::HashMap;
use std::fmt;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use thrift_cross_engine::{CODE_ERROR, CODE_TIMEOUT};
use thrift_cross_matrix::{CaseId, PerRole};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("there is no {}: no run has written its results there", .0.display())]
    Missing(PathBuf),
    #[error(
        "the last run in {} was refused, was killed or is still going, so {RESULTS_FILE} is not \
         its own; delete {UNFINISHED_MARK} there to use the results from before",
        .0.display()
    )]
    Unfinished(PathBuf),
    #[error("cannot read {}: {cause}", path.display())]
    Open { path: PathBuf, cause: io::Error },
    #[error("{} is not the UTF-8 JSON that a run writes: {cause}", path.display())]
    Invalid { path: PathBuf, cause: serde_json::Error },
    #[error(
        "{} has format version {version}, and this thrift-cross reads up to {FORMAT_VERSION}; \
         use a newer one",
        path.display()
    )]
    TooNew { path: PathBuf, version: u64 },
    #[error("{} has {results} results but details for {details}", path.display())]
    Mismatch { path: PathBuf, results: usize, details: usize },
}

#[derive(Deserialize)]
struct Version {
    #[serde(default)]
    format_version: u64,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with the key \"results\"")]
struct Document {
    #[serde(default)]
    format_version: u64,
    /// In the later results, how many cases came before.
    #[serde(default)]
    follows: usize,
    #[serde(default)]
    date: String,
    #[serde(default)]
    revision: String,
    #[serde(default)]
    platform: String,
    #[serde(default)]
    duration: String,
    #[serde(default)]
    partial: bool,
    #[serde(default)]
    run: RunFacts,
    #[serde(deserialize_with = "compacted::<Row, _>")]
    results: Vec<CaseResult>,
    details: Option<Vec<Details>>,
    #[serde(default, deserialize_with = "compacted::<UnjudgedEntry, _>")]
    skipped: Vec<Unjudged>,
    #[serde(default, deserialize_with = "compacted::<UnjudgedEntry, _>")]
    interrupted: Vec<Unjudged>,
    #[serde(default)]
    commands: Vec<String>,
}

impl Results {
    /// Reads `results.json` in `folder`.
    pub fn read(folder: &Path) -> Result<Self, ReadError> {
        // First, since a run that ends meanwhile takes its mark away.
        let mark = fs::metadata(folder.join(UNFINISHED_MARK)).ok();
        if mark.as_ref().is_some_and(|mark| mark.len() == 0) {
            return Err(ReadError::Unfinished(folder.into()));
        }
        let mut results = Self::read_file(&folder.join(RESULTS_FILE))?;
        if results.partial {
            results = results.with_later(&folder.join(LATER_RESULTS))?;
        }
        results.partial |= mark.is_some();
        Ok(results)
    }

    fn with_later(mut self, path: &Path) -> Result<Self, ReadError> {
        let Ok(file) = open(path) else { return Ok(self) };
        for document in serde_json::Deserializer::from_reader(file).into_iter::<Document>() {
            match document {
                Ok(it) if it.follows == self.case_count() => {
                    self = Self::of(it, path)?.following(self)
                }
                // A kill has cut it short, or came just after results.json had caught up.
                _ => return Ok(Self { partial: true, ..self }),
            }
        }
        Ok(self)
    }

    /// Reads one file, whichever run's it is.
    pub fn read_file(path: &Path) -> Result<Self, ReadError> {
        let parsed = parse::<Document>(path);
        // A newer file may have shapes that this version cannot parse.
        let version = match &parsed {
            Ok(document) => document.format_version,
            Err(_) => parse::<Version>(path).map_or(0, |only| only.format_version),
        };
        if version > FORMAT_VERSION {
            return Err(ReadError::TooNew { path: path.into(), version });
        }
        Self::of(parsed?, path)
    }

    fn following(mut self, mut earlier: Self) -> Self {
        earlier.judged.append(&mut self.judged);
        earlier.skipped.append(&mut self.skipped);
        earlier.interrupted.append(&mut self.interrupted);
        earlier.commands.append(&mut self.commands);
        let Self { judged, skipped, interrupted, commands, .. } = earlier;
        Self { judged, skipped, interrupted, commands, ..self }
    }

    fn of(mut document: Document, path: &Path) -> Result<Self, ReadError> {
        if let Some(details) = document.details {
            let results = document.results.len();
            if details.len() != results {
                return Err(ReadError::Mismatch {
                    path: path.into(),
                    results,
                    details: details.len(),
                });
            }
            document.results.iter_mut().zip(details).for_each(|(case, own)| case.details = own);
        }
        let judged = document.results.iter_mut().map(|case| (&case.id, &mut case.details.check));
        let unjudged = document.skipped.iter_mut().chain(&mut document.interrupted);
        for (id, check) in judged.chain(unjudged.map(|case| (&case.id, &mut case.check))) {
            *check = check.take().or_else(|| CheckRecord::from_names(id));
        }
        Ok(Self {
            date: document.date,
            revision: document.revision,
            platform: document.platform,
            seconds: document.duration.parse().unwrap_or_default(),
            partial: document.partial,
            run: document.run,
            judged: document.results,
            skipped: document.skipped,
            interrupted: document.interrupted,
            commands: document.commands.into_iter().map(Arc::from).collect(),
        })
    }
}

/// Who wrote the `results.json` that a run is about to replace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    /// Also if there is none, or the empty one of an interrupted test.py.
    Runner,
    /// A broken JSON object, which anyone may have written.
    Damaged,
    Other,
}

pub(crate) fn origin(path: &Path) -> Origin {
    const KEYS: [&str; 5] = ["date", "revision", "platform", "duration", "results"];
    match fs::metadata(path) {
        Ok(file) if !file.is_file() => return Origin::Other,
        Ok(file) if file.len() > 0 => {}
        _ => return Origin::Runner,
    }
    let Ok(mut reader) = open(path) else { return Origin::Other };
    let is_object = reader.fill_buf().is_ok_and(|start| start.starts_with(b"{"));
    let mut first_value = serde_json::Deserializer::from_reader(reader);
    match HashMap::<String, IgnoredAny>::deserialize(&mut first_value) {
        Ok(object) if KEYS.iter().all(|&key| object.contains_key(key)) => Origin::Runner,
        Err(_) if is_object => Origin::Damaged,
        _ => Origin::Other,
    }
}

fn open(path: &Path) -> io::Result<BufReader<File>> {
    let mut reader = BufReader::new(File::open(path)?);
    if reader.fill_buf()?.starts_with(BYTE_ORDER_MARK) {
        reader.consume(BYTE_ORDER_MARK.len());
    }
    Ok(reader)
}

fn parse<T: DeserializeOwned>(path: &Path) -> Result<T, ReadError> {
    let reader = open(path).map_err(|cause| match cause.kind() {
        io::ErrorKind::NotFound => ReadError::Missing(path.into()),
        _ => ReadError::Open { path: path.into(), cause },
    })?;
    serde_json::from_reader(reader).map_err(|cause| ReadError::Invalid { path: path.into(), cause })
}

/// An entry of the file that has a smaller form in memory.
trait Entry: DeserializeOwned {
    type Compact;

    fn compact(self, interner: &mut Interner) -> Result<Self::Compact, String>;
}

#[derive(Deserialize)]
#[serde(expecting = "a result of nine values")]
struct Row(String, String, String, String, String, bool, bool, Option<i32>, LogPaths);

impl Entry for Row {
    type Compact = CaseResult;

    /// The details are those that upstream's row implies, until ours replace them.
    fn compact(self, interner: &mut Interner) -> Result<CaseResult, String> {
        let Row(server, client, protocol, transport, socket, passed, as_expected, code, paths) =
            self;
        let id = interner.id(&[server, client, protocol, transport, socket].into());
        let code = code.unwrap_or(CODE_ERROR);
        let details = Details {
            known_failure: passed != as_expected,
            timed_out: code == CODE_TIMEOUT,
            ..Details::default()
        };
        Ok(CaseResult { logs: logs(&id, paths)?, id, passed, code, details })
    }
}

impl Entry for UnjudgedEntry {
    type Compact = Unjudged;

    fn compact(self, interner: &mut Interner) -> Result<Unjudged, String> {
        let id = interner.id(&self.case);
        let logs = logs(&id, self.logs.unwrap_or_default())?;
        let blocked_by = self.blocked_by.map(|check| interner.text(&check));
        Ok(Unjudged {
            id,
            reason: interner.text(&self.reason),
            logs,
            check: self.check,
            blocked_by,
        })
    }
}

/// Logs are read and copied by these paths, so they must stay inside the folder.
fn logs(id: &CaseId, LogPaths { server, client }: LogPaths) -> Result<Logs, String> {
    let paths = PerRole { server, client };
    let is_log = |path: &&String| {
        let parts = path.split_once(['/', '\\']);
        parts.is_some_and(|(folder, file)| folder == LOG_FOLDER && !file.contains('/'))
    };
    let outside = paths.iter().find(|path| !is_log(path)).cloned();
    match outside {
        Some(path) if paths != PerRole::default() => {
            Err(format!("the log \"{}\" is not a file in {LOG_FOLDER}/", path.escape_debug()))
        }
        _ => Ok(Logs::new(&id.name(), paths)),
    }
}

/// Compacts each entry as it is read, so that a large file is never in memory as it stands.
fn compacted<'de, E: Entry, D: Deserializer<'de>>(from: D) -> Result<Vec<E::Compact>, D::Error> {
    struct Entries<E>(PhantomData<E>);

    impl<'de, E: Entry> Visitor<'de> for Entries<E> {
        type Value = Vec<E::Compact>;

        fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
            formatter.write_str("an array of cases")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
            let mut all = Vec::new();
            let mut interner = Interner::default();
            while let Some(entry) = entries.next_element::<E>()? {
                all.push(entry.compact(&mut interner).map_err(A::Error::custom)?);
            }
            Ok(all)
        }
    }

    from.deserialize_seq(Entries::<E>(PhantomData))
}
