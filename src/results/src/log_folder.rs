//! The folder `log/`: what its files are called, and which are kept.

use crate::files::{WriteError, prepare_folder, remove_if_present};
use crate::model::Logs;
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use thrift_cross_matrix::{Role, digest};

pub const LOG_FOLDER: &str = "log";
pub const UNEXPECTED_LOG: &str = "log/unexpected_failures.log";
pub const KNOWN_FAILURES_LOG: &str = "log/known_failures.log";
pub const REPORT_PAGE: &str = "log/report.html";
/// Exists from the start of a run until its results are written.
pub(crate) const UNFINISHED_MARK: &str = "log/unfinished_run";

/// A file name has 255 bytes, of which `_server.log` takes 11.
const MAX_STEM_BYTES: usize = 244;
/// Leaves room for a digest.
const SHORTENED_STEM_BYTES: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogPolicy {
    All,
    /// Only the cases with a failed attempt, and of those only as many as fit.
    Failures {
        total_bytes: u64,
    },
}

pub(crate) fn log_path(stem: &str, role: Role) -> String {
    [LOG_FOLDER, "/", stem, "_", role.as_str(), ".log"].concat()
}

/// The two logs of one case.
#[derive(Debug)]
pub(crate) struct CaseFiles {
    stem: String,
    written: bool,
}

impl CaseFiles {
    pub fn logs(&self, name: &str) -> Logs {
        match self.written {
            true => Logs::new(name, Role::BOTH.map(|role| log_path(&self.stem, role))),
            false => Logs::NotKept,
        }
    }
}

#[derive(Debug)]
pub(crate) struct LogFolder {
    output: PathBuf,
    policy: LogPolicy,
    bytes_written: u64,
    /// An earlier run left files here.
    was_used: bool,
    /// How often each case has started, by the digest of its name.
    starts: HashMap<u64, u32>,
}

impl LogFolder {
    /// Removes the files that sum up an earlier run. A case's own logs are replaced in its turn.
    pub fn create(output: &Path, policy: LogPolicy) -> Result<Self, WriteError> {
        let folder = output.join(LOG_FOLDER);
        prepare_folder(output)?;
        prepare_folder(&folder)?;
        for summary in [UNEXPECTED_LOG, KNOWN_FAILURES_LOG, REPORT_PAGE] {
            remove_if_present(&output.join(summary))?;
        }
        let was_used = fs::read_dir(&folder).map_or(true, |mut files| files.next().is_some());
        Ok(Self {
            output: output.into(),
            policy,
            bytes_written: 0,
            was_used,
            starts: HashMap::new(),
        })
    }

    /// A case that runs again, as under `--count`, gets files of its own.
    pub fn name_files(&mut self, name: &str) -> CaseFiles {
        let starts = self.starts.entry(digest([name])).or_default();
        *starts += 1;
        let mut stem = if *starts == 1 { name.into() } else { format!("{name}~{starts}") };
        if stem.len() > MAX_STEM_BYTES {
            let start = &stem[..stem.floor_char_boundary(SHORTENED_STEM_BYTES)];
            stem = format!("{start}~{:016x}", digest([&*stem]));
        }
        CaseFiles { stem, written: false }
    }

    pub fn wants(&self, files: &CaseFiles, failed: bool) -> bool {
        self.policy == LogPolicy::All || failed || files.written
    }

    /// Adds an attempt to the server's and the client's log.
    pub fn add(&mut self, files: &mut CaseFiles, texts: [String; 2]) -> Result<(), WriteError> {
        let bytes = self.bytes_written + texts.iter().map(|text| text.len() as u64).sum::<u64>();
        if matches!(self.policy, LogPolicy::Failures { total_bytes } if bytes > total_bytes) {
            return Ok(());
        }
        self.bytes_written = bytes;
        for (role, text) in Role::BOTH.into_iter().zip(texts) {
            let path = self.output.join(log_path(&files.stem, role));
            let mut options = File::options();
            let written = options.create(true).write(true).append(files.written).open(&path);
            let written = written.and_then(|mut file| {
                file.write_all(text.as_bytes())?;
                // Cheaper than emptying the old log first, which makes ext4 flush the new one.
                let replaces = self.was_used && !files.written;
                if replaces { file.set_len(text.len() as u64) } else { Ok(()) }
            });
            if let Err(cause) = written {
                // So that a half of this attempt is cleared away with the case.
                self.was_used = true;
                return Err(WriteError { path, cause });
            }
        }
        files.written = true;
        Ok(())
    }

    /// If the case has no logs in this run, an earlier run's must not pass for them.
    pub fn close(&self, files: &CaseFiles) -> Result<(), WriteError> {
        if files.written || !self.was_used {
            return Ok(());
        }
        let path = |role| self.output.join(log_path(&files.stem, role));
        Role::BOTH.into_iter().try_for_each(|role| remove_if_present(&path(role)))
    }
}
