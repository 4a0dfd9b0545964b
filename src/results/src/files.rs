//! Writes a file so that a reader finds the old one or the new one, never a part.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

const BUFFER_BYTES: usize = 64 << 10;

#[derive(Debug, thiserror::Error)]
#[error("cannot write {}: {cause}", path.display())]
pub struct WriteError {
    pub path: PathBuf,
    pub cause: io::Error,
}

impl WriteError {
    /// For `map_err`.
    pub fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self { path: path.into(), cause }
    }
}

/// Replaces `path` with what `write` produces. It keeps its permissions, and a link stays a link.
pub fn replace_file(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), WriteError> {
    let fill = |file: File| {
        let mut buffered = BufWriter::with_capacity(BUFFER_BYTES, file);
        write(&mut buffered)?;
        buffered.flush()
    };
    let old = fs::metadata(path).ok();
    // A device or a pipe, such as /dev/stdout, must not be renamed over.
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return File::create(path).and_then(fill).map_err(WriteError::at(path));
    }
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.into());
    let draft = draft_beside(&target);
    let replaced = File::create(&draft).and_then(|file| {
        if let Some(old) = old {
            // Not every file system has permissions.
            let _ = file.set_permissions(old.permissions());
        }
        fill(file)?;
        fs::rename(&draft, &target)
    });
    if replaced.is_err() {
        let _ = fs::remove_file(&draft);
    }
    replaced.map_err(WriteError::at(path))
}

/// Makes `folder` if it is missing, and finds out whether it takes new files.
pub fn prepare_folder(folder: &Path) -> Result<(), WriteError> {
    let probe = draft_beside(&folder.join("probe"));
    fs::create_dir_all(folder)
        .and_then(|()| File::create(&probe))
        .and_then(|_| fs::remove_file(&probe))
        .map_err(WriteError::at(folder))
}

pub fn remove_if_present(path: &Path) -> Result<(), WriteError> {
    match fs::remove_file(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed.map_err(WriteError::at(path)),
    }
}

fn draft_beside(path: &Path) -> PathBuf {
    path.with_file_name(format!(".thrift-cross-{}.tmp", std::process::id()))
}
