//! Where `--junit` goes: a file that is replaced, or a stream that is added to.

use std::fs::{self, File, Metadata};
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use thrift_cross_report::{Report, stderr, stdout, write_unfinished_junit};
use thrift_cross_results::{WriteError, folder_of, update_file};

/// Enough for the declaration and any comments above the first element.
const START_BYTES: u64 = 4096;

/// Until the run has ended the file holds one error, so that no earlier report passes for its own.
/// This also finds a file that cannot be written, before the run instead of after it.
pub fn reset(path: &Path) -> Result<(), WriteError> {
    if is_stream(path) {
        return Ok(());
    }
    check_is_junit(path)
        .and_then(|()| fs::create_dir_all(folder_of(path)))
        .map_err(WriteError::at(path))?;
    update_file(path, write_unfinished_junit)
}

/// Gives the report back if it goes to a stream, whose reader may keep us waiting.
pub fn write(path: &Path, report: &Report<'_>) -> Result<Option<Vec<u8>>, WriteError> {
    if !is_stream(path) {
        return update_file(path, |out| report.write_junit(out)).map(|()| None);
    }
    let mut text = Vec::new();
    report.write_junit(&mut text).map_err(WriteError::at(path))?;
    Ok(Some(text))
}

/// Our own two streams are not opened again: a socket cannot be, and a file would get a second
/// position to be written at.
pub fn add_to_stream(path: &Path, text: &[u8]) -> io::Result<()> {
    let file = identity(&fs::metadata(path)?);
    if is_file(io::stdout(), file) {
        return stdout().write_all(text);
    }
    if is_file(io::stderr(), file) {
        return stderr().write_all(text);
    }
    File::options().append(true).open(path)?.write_all(text)
}

/// A pipe, a device, or a file that we were started with, as `/dev/stdout` is after `>> ci.log`.
fn is_stream(path: &Path) -> bool {
    let Ok(file) = fs::metadata(path) else { return false };
    let descriptors = fs::read_dir("/proc/self/fd").into_iter().flatten().flatten();
    let mut open = descriptors.filter_map(|descriptor| fs::metadata(descriptor.path()).ok());
    !file.is_dir() && (!file.is_file() || open.any(|other| identity(&other) == identity(&file)))
}

fn is_file(stream: impl AsFd, file: (u64, u64)) -> bool {
    let own = stream.as_fd().try_clone_to_owned().and_then(|own| File::from(own).metadata());
    own.is_ok_and(|own| identity(&own) == file)
}

fn identity(file: &Metadata) -> (u64, u64) {
    (file.dev(), file.ino())
}

fn check_is_junit(path: &Path) -> io::Result<()> {
    // These may be files that the run has yet to read or write.
    if path.extension().is_some_and(|extension| extension == "json" || extension == "html") {
        return Err(io::Error::other("--junit writes XML, which this name is not for"));
    }
    let mut start = Vec::new();
    match File::open(path).and_then(|file| file.take(START_BYTES).read_to_end(&mut start)) {
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => return Err(cause),
        _ => {}
    }
    match String::from_utf8_lossy(&start).trim_start_matches('\u{feff}').trim() {
        "" => Ok(()),
        start if start.starts_with('<') && start.contains("<testsuite") => Ok(()),
        _ => Err(io::Error::other("it holds something other than a JUnit report")),
    }
}
