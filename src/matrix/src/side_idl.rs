//! The IDL that a side names, and where its text comes from.

use crate::digest::digest;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use thrift_cross_idl::limits::MAX_BYTES;
use thrift_cross_idl::{ChoiceError, Idl, Service, Sources};

#[derive(Debug, thiserror::Error)]
pub enum IdlError {
    #[error(transparent)]
    Idl(#[from] thrift_cross_idl::Error),
    #[error("cannot read the include folder {}: {cause}", .folder.display())]
    IncludeFolder { folder: PathBuf, cause: io::Error },
    #[error("{path}: {cause}")]
    Service { path: String, cause: ChoiceError },
    /// In the agent's words.
    #[error("{0}")]
    OnAgent(String),
    #[error("{0}: the text of this file is not at hand")]
    NotSent(String),
}

/// A side's `idl` and `idl_includes`, as they are written.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct IdlPaths {
    pub file: String,
    pub include_folders: Vec<String>,
}

/// An IDL as an agent sends it, or why the agent cannot read it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SentIdl {
    paths: IdlPaths,
    sources: Result<Sources, String>,
}

/// Where the IDLs of one file of targets are.
#[derive(Clone, Debug)]
pub(crate) enum IdlPlace {
    Folder(PathBuf),
    Sent(Vec<SentIdl>),
}

impl IdlPlace {
    fn read(&self, paths: &IdlPaths) -> Result<Sources, IdlError> {
        match self {
            IdlPlace::Folder(folder) => {
                let includes =
                    Vec::from_iter(paths.include_folders.iter().map(|it| folder.join(it)));
                read_idl(&folder.join(&paths.file), &includes)
            }
            IdlPlace::Sent(idls) => match idls.iter().find(|sent| sent.paths == *paths) {
                Some(sent) => sent.sources.clone().map_err(IdlError::OnAgent),
                None => Err(IdlError::NotSent(paths.file.clone())),
            },
        }
    }

    pub fn for_sending(&self, paths: &IdlPaths) -> SentIdl {
        let sources = self.read(paths).map_err(|error| error.to_string());
        SentIdl { paths: paths.clone(), sources }
    }
}

/// Reads an IDL and all that it includes.
pub fn read_idl(file: &Path, include_folders: &[PathBuf]) -> Result<Sources, IdlError> {
    for folder in include_folders {
        fs::read_dir(folder)
            .map_err(|cause| IdlError::IncludeFolder { folder: folder.clone(), cause })?;
    }
    Ok(Sources::read(file, include_folders, read_file, follow_link)?)
}

/// Any other path stays as it is written, since errors show it.
fn follow_link(path: &Path) -> PathBuf {
    let target = path.is_symlink().then(|| fs::canonicalize(path).ok()).flatten();
    target.unwrap_or_else(|| path.into())
}

/// Reads enough to tell that a file is too large, even if it starts with a byte order mark.
fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(2 * MAX_BYTES as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

#[derive(Clone, Debug)]
pub(crate) struct SideIdl {
    pub paths: IdlPaths,
    pub service: Arc<Service>,
    /// Of the text of the file and its includes.
    pub digest: u64,
}

/// Parses each IDL once, however many sides name it.
pub(crate) struct IdlReader<'a> {
    place: &'a IdlPlace,
    /// Each with the digest of its text.
    parsed: HashMap<IdlPaths, (Idl, u64)>,
}

impl<'a> IdlReader<'a> {
    pub fn new(place: &'a IdlPlace) -> Self {
        Self { place, parsed: HashMap::new() }
    }

    pub fn read(&mut self, paths: IdlPaths, service: Option<&str>) -> Result<SideIdl, IdlError> {
        if !self.parsed.contains_key(&paths) {
            let sources = self.place.read(&paths)?;
            self.parsed.insert(paths.clone(), (Idl::parse(&sources)?, digest(sources.lines())));
        }
        let (idl, digest) = &self.parsed[&paths];
        match idl.service(service) {
            Ok(service) => {
                Ok(SideIdl { service: Arc::new(service.clone()), digest: *digest, paths })
            }
            Err(cause) => Err(IdlError::Service { path: paths.file, cause }),
        }
    }
}
