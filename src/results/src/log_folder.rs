//! The cases' logs in `log/`: what they are called, and which are kept.

use crate::files::{WriteError, create_file, remove_if_present, replace_file};
use crate::model::{CaseResult, Logs};
use crate::output_folder::{LOG_FOLDER, OutputFolder};
use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use thrift_cross_engine::text::needs_escape;
use thrift_cross_matrix::{CaseId, PerRole, Role, digest};

/// A file name has 255 bytes, of which `_server.log` takes 11.
const MAX_STEM_BYTES: usize = 244;
/// Short enough to be followed by a digest.
const SHORTENED_STEM_BYTES: usize = 200;
/// Windows has no file names with these, so the artifact stores of CI services take none.
const REFUSED_IN_NAMES: [char; 7] = ['"', '*', ':', '<', '>', '?', '|'];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogPolicy {
    All,
    /// All, each after the attempts that the case's log has from the last run.
    Continued,
    /// Only the cases with a failed attempt, and of those only as many as fit.
    Failures {
        total_bytes: u64,
    },
}

pub(crate) fn log_path(stem: &str, role: Role) -> String {
    [LOG_FOLDER, "/", stem, "_", role.as_str(), ".log"].concat()
}

/// A name that has to be changed gets a digest, which keeps it apart from others.
fn stem(name: &str) -> String {
    let is_refused = |letter| REFUSED_IN_NAMES.contains(&letter) || needs_escape(letter);
    if name.len() <= MAX_STEM_BYTES && !name.contains(is_refused) {
        return name.into();
    }
    let start = name[..name.floor_char_boundary(SHORTENED_STEM_BYTES)].replace(is_refused, "_");
    format!("{start}~{:016x}", digest([name]))
}

/// The file name of a case's recording.
pub fn capture_name(case: &str) -> String {
    stem(case) + ".pcapng"
}

fn capture_path(case: &str) -> String {
    [LOG_FOLDER, "/", &capture_name(case)].concat()
}

fn remove_logs(output: &Path, stem: &str) -> Result<(), WriteError> {
    let path = |role| output.join(log_path(stem, role));
    Role::BOTH.into_iter().try_for_each(|role| remove_if_present(&path(role)))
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
            true => Logs::new(name, PerRole::from_fn(|role| log_path(&self.stem, role))),
            false => Logs::NotKept,
        }
    }
}

#[derive(Debug)]
pub(crate) struct LogFolder {
    output: PathBuf,
    policy: LogPolicy,
    bytes_written: u64,
    /// An earlier run left logs here.
    was_used: bool,
    old_captures: HashSet<String>,
    /// How often each case has started, by the digest of its name.
    starts: HashMap<u64, u32>,
}

impl LogFolder {
    pub fn new(output: &Path, policy: LogPolicy) -> Self {
        let name = |file: fs::DirEntry| file.file_name().into_string().ok();
        let files = fs::read_dir(output.join(LOG_FOLDER));
        let mut was_used = files.is_err();
        let mut old_captures = HashSet::new();
        for name in files.into_iter().flatten().flatten().filter_map(name) {
            was_used |= name.ends_with(".log");
            old_captures.extend(name.ends_with(".pcapng").then_some(name));
        }
        let output = output.into();
        let starts = HashMap::new();
        Self { output, policy, bytes_written: 0, was_used, old_captures, starts }
    }

    pub fn distinct_cases(&self) -> usize {
        self.starts.len()
    }

    /// A case that runs again, as under `--count`, gets files of its own.
    pub fn name_files(&mut self, name: &str) -> CaseFiles {
        let starts = self.starts.entry(digest([name])).or_default();
        *starts += 1;
        let stem = if *starts == 1 { stem(name) } else { stem(&format!("{name}~{starts}")) };
        CaseFiles { stem, written: false }
    }

    pub fn wants(&self, files: &CaseFiles, failed: bool) -> bool {
        !matches!(self.policy, LogPolicy::Failures { .. }) || failed || files.written
    }

    /// Adds an attempt to the server's and the client's log.
    pub fn add(&mut self, files: &mut CaseFiles, texts: PerRole<String>) -> Result<(), WriteError> {
        let bytes = self.bytes_written + texts.iter().map(|text| text.len() as u64).sum::<u64>();
        if matches!(self.policy, LogPolicy::Failures { total_bytes } if bytes > total_bytes) {
            return Ok(());
        }
        self.bytes_written = bytes;
        for role in Role::BOTH {
            let path = self.output.join(log_path(&files.stem, role));
            let file = match files.written {
                true => File::options().create(true).append(true).open(&path),
                false => self.start_log(&path),
            };
            if let Err(cause) = file.and_then(|mut file| file.write_all(texts[role].as_bytes())) {
                // So that a half of this attempt is cleared away with the case.
                self.was_used = true;
                return Err(WriteError { path, cause });
            }
        }
        files.written = true;
        Ok(())
    }

    fn start_log(&self, path: &Path) -> io::Result<File> {
        let earlier = (self.policy == LogPolicy::Continued).then(|| File::open(path));
        let mut file = create_file(path)?;
        if let Some(Ok(earlier)) = earlier {
            io::copy(&mut earlier.chain(&b"\n"[..]), &mut file)?;
        }
        Ok(file)
    }

    /// Gives its path within the output folder.
    pub fn save_capture(&self, case: &str, bytes: &[u8]) -> Result<String, WriteError> {
        let path = capture_path(case);
        replace_file(&self.output.join(&path), |out| out.write_all(bytes)).map(|()| path)
    }

    /// An earlier run's logs and recording must not pass for this one's.
    pub fn close(&mut self, files: &CaseFiles) -> Result<(), WriteError> {
        if let Some(stale) = self.old_captures.take(&capture_name(&files.stem)) {
            remove_if_present(&self.output.join(LOG_FOLDER).join(stale))?;
        }
        if files.written || !self.was_used {
            Ok(())
        } else {
            remove_logs(&self.output, &files.stem)
        }
    }
}

impl OutputFolder {
    /// Gives a case the recording that it has in the output folder `from`, if that is still there.
    pub fn copy_capture(&self, case: &mut CaseResult, from: &Path) -> Result<(), WriteError> {
        let Some(blame) = &mut case.details.blame else { return Ok(()) };
        let path = capture_path(&case.id.name());
        if let Some(Ok(bytes)) = blame.capture.take().map(|_| fs::read(from.join(&path))) {
            replace_file(&self.path().join(&path), |out| out.write_all(&bytes))?;
            blame.capture = Some(path);
        }
        Ok(())
    }

    /// Gives a case the logs that it has in the output folder `from`, and no others. False if they
    /// are missing there.
    pub fn copy_logs(&self, id: &CaseId, logs: &Logs, from: &Path) -> Result<bool, WriteError> {
        // Opened before anything is removed, since a link may make both paths one file.
        let originals = logs.paths(id).map(|path| Ok((File::open(from.join(&path))?, path)));
        let originals = match originals.collect::<io::Result<Vec<_>>>() {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => None,
            opened => Some(opened.map_err(WriteError::at(&self.path().join(LOG_FOLDER)))?),
        };
        if originals.as_ref().is_none_or(Vec::is_empty) {
            remove_logs(self.path(), &stem(&id.name()))?;
        }
        let Some(originals) = originals else { return Ok(false) };
        for (mut original, path) in originals {
            let path = self.path().join(path);
            let copied = create_file(&path).and_then(|mut copy| io::copy(&mut original, &mut copy));
            copied.map_err(WriteError::at(&path))?;
        }
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_are_changed_stay_apart() {
        let stems = ["a:b", "a*b", "a_b"].map(stem);
        assert!(stems[0] != stems[1] && stems[0].starts_with("a_b~") && stems[2] == "a_b");
    }
}
