//! Tells a path that is not there from one that cannot be looked up.

use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

/// Whether the path exists is unknown, so this never means that a program is not built.
#[derive(Debug, thiserror::Error)]
#[error("cannot look up {}: {cause}", path.display())]
pub struct LookupError {
    pub path: PathBuf,
    pub cause: io::Error,
}

/// `None` if there is nothing at `path`.
pub fn look_up(path: &Path) -> Result<Option<Metadata>, LookupError> {
    match fs::metadata(path) {
        Ok(found) => Ok(Some(found)),
        Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        Err(cause) => Err(LookupError { path: path.into(), cause }),
    }
}
