//! Writes files so that no other file changes, and a reader never finds a part of one.

#![cfg_attr(
    target_os = "fuchsia",
    expect(
        clippy::disallowed_methods,
        reason = "there are no links, owners or permissions to keep"
    )
)]

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

const BUFFER_BYTES: usize = 64 << 10;
/// As in Linux.
const MOST_LINKS: usize = 40;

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

/// Replaces a file of an output folder atomically. A link is replaced too, and not followed.
pub fn replace_file(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), WriteError> {
    replace(path, write).map_err(WriteError::at(path))
}

/// Replaces a file that the user named or keeps. A link is followed, and a read-only file refused.
pub fn update_file(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), WriteError> {
    let target = link_target(path);
    // Renaming asks nothing of the file itself, and root may open any.
    let updated = match File::options().append(true).open(path).and_then(|old| old.metadata()) {
        Ok(old) if old.permissions().readonly() => Err(io::Error::other("it is read-only")),
        Ok(old) if !old.is_file() => Err(io::Error::other("it is not a regular file")),
        Err(cause) if cause.kind() != ErrorKind::NotFound => Err(cause),
        _ => replace(&target, write),
    };
    updated.map_err(WriteError::at(path))
}

/// Where a chain of links ends, whether or not a file is there.
pub fn link_target(path: &Path) -> PathBuf {
    let next = |link: &PathBuf| Some(folder_of(link).join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.into()), next).take(MOST_LINKS + 1).last().unwrap_or_default()
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or_else(|| Path::new("."))
}

fn replace(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let draft = draft_in(folder_of(path))?;
    let file = draft.as_file();
    if let Some(old) = fs::symlink_metadata(path).ok().filter(fs::Metadata::is_file) {
        // Only root can give a file away, and not every file system has owners and permissions.
        let _ = fchown(file, None, Some(old.gid()));
        let _ = fchown(file, Some(old.uid()), None);
        let _ = file.set_permissions(old.permissions());
    }
    let mut buffered = BufWriter::with_capacity(BUFFER_BYTES, file);
    write(&mut buffered)?;
    buffered.into_inner()?;
    draft.persist(path)?;
    Ok(())
}

/// With the permissions of any new file, where a temporary one would be private.
pub(crate) fn draft_in(folder: &Path) -> io::Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".thrift-cross-").permissions(Permissions::from_mode(0o666));
    builder.tempfile_in(folder)
}

/// Never opens an old file, which may be a link to one that is not ours.
pub(crate) fn create_file(path: &Path) -> io::Result<File> {
    match File::create_new(path) {
        Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {
            fs::remove_file(path).and_then(|()| File::create_new(path))
        }
        created => created,
    }
}

pub fn remove_if_present(path: &Path) -> Result<(), WriteError> {
    match fs::remove_file(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed.map_err(WriteError::at(path)),
    }
}
