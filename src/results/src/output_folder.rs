//! An output folder has one writer at a time, and says whether its results are the last run's.

use crate::files::{WriteError, create_file, draft_in, remove_if_present};
use crate::model::{RESULTS_FILE, Results};
use crate::read::{Origin, origin};
use crate::write::{Written, write, write_file};
use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};

pub const LOG_FOLDER: &str = "log";
pub const UNEXPECTED_LOG: &str = "log/unexpected_failures.log";
pub const KNOWN_FAILURES_LOG: &str = "log/known_failures.log";
pub const REPORT_PAGE: &str = "log/report.html";
/// Exists from the start of a run until its results are written. It is empty while those that are
/// there are an earlier run's.
pub(crate) const UNFINISHED_MARK: &str = "log/unfinished_run";
/// The cases that have finished since `results.json` was written, as documents of the same form.
pub(crate) const LATER_RESULTS: &str = "log/later_results.json";
const DAMAGED_RESULTS: &str = "log/damaged_results.json";

#[derive(Debug, thiserror::Error)]
pub enum FolderError {
    #[error("another run is writing to {}; wait for it, or give another --output-dir", .0.display())]
    InUse(PathBuf),
    #[error(
        "{} was not written by thrift-cross or test.py, so it is not replaced; \
         move it, or give another --output-dir",
        .0.display()
    )]
    OtherFile(PathBuf),
    #[error(transparent)]
    Write(#[from] WriteError),
}

/// Locked until it is dropped or the process ends.
#[derive(Debug)]
pub struct OutputFolder {
    path: PathBuf,
    damaged_results: Option<PathBuf>,
    _lock: File,
}

impl OutputFolder {
    /// Whether a run may have left something in `path`, or be writing there.
    pub fn was_used(path: &Path) -> bool {
        path.join(RESULTS_FILE).exists() || path.join(LOG_FOLDER).exists()
    }

    /// Makes the folder and its `log/` if they are missing, and fails if it cannot be written.
    pub fn lock(path: &Path) -> Result<Self, FolderError> {
        let logs = path.join(LOG_FOLDER);
        let results = path.join(RESULTS_FILE);
        let origin = origin(&results);
        if origin == Origin::Other {
            return Err(FolderError::OtherFile(results));
        }
        // On the folder itself, a lock leaves no file for a copy or an upload to carry along.
        let lock = fs::create_dir_all(&logs).and_then(|()| File::open(&logs));
        let lock = lock.map_err(WriteError::at(&logs))?;
        // A file system without locks is still of use to one run.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(FolderError::InUse(path.into()));
        }
        draft_in(path).map_err(WriteError::at(path))?;
        let damaged_results = (origin == Origin::Damaged).then(|| path.join(DAMAGED_RESULTS));
        if let Some(kept) = &damaged_results {
            fs::rename(&results, kept).map_err(WriteError::at(kept))?;
        }
        Ok(Self { path: path.into(), damaged_results, _lock: lock })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Where a `results.json` that was broken JSON has been moved.
    pub fn damaged_results(&self) -> Option<&Path> {
        self.damaged_results.as_deref()
    }

    /// Until the next [`OutputFolder::save`], [`Results::read`] refuses the folder: if this run is
    /// refused or killed, the results of the one before must not pass for its own.
    pub fn mark_unfinished(&self) -> Result<(), WriteError> {
        let mark = self.path.join(UNFINISHED_MARK);
        create_file(&mark).map(drop).map_err(WriteError::at(&mark))
    }

    /// Until the next save, the results that are there read as partial.
    pub(crate) fn mark_continued(&self) -> Result<(), WriteError> {
        let mark = self.path.join(UNFINISHED_MARK);
        let words = b"The results are this run's own, but more cases have started.\n";
        create_file(&mark).and_then(|mut file| file.write_all(words)).map_err(WriteError::at(&mark))
    }

    /// Removes the files that sum up an earlier run. A case's own logs are replaced in its turn.
    pub fn remove_reports(&self) -> Result<(), WriteError> {
        let reports = [UNEXPECTED_LOG, KNOWN_FAILURES_LOG, REPORT_PAGE];
        reports.into_iter().try_for_each(|report| remove_if_present(&self.path.join(report)))
    }

    /// Replaces `results.json`.
    pub fn save(&self, results: &Results) -> Result<(), WriteError> {
        write_file(results, &self.path)?;
        remove_if_present(&self.path.join(LATER_RESULTS))?;
        remove_if_present(&self.path.join(UNFINISHED_MARK))
    }

    /// Saves only what has been added, for results that are too large to write again and again.
    pub(crate) fn save_since(&self, results: &Results, before: Written) -> Result<(), WriteError> {
        let path = self.path.join(LATER_RESULTS);
        let mut text = Vec::new();
        write(results, before, &mut text)
            .and_then(|()| File::options().create(true).append(true).open(&path)?.write_all(&text))
            .map_err(WriteError::at(&path))?;
        remove_if_present(&self.path.join(UNFINISHED_MARK))
    }
}
