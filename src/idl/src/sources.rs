//! The texts of an IDL file and of all that it includes.

use crate::error::{Cause, Error, Located};
use crate::grammar;
use crate::limits::{MAX_BYTES, MAX_FILES};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::io;
use std::path::{Component, Path, PathBuf};

/// All that [`Idl::parse`](crate::Idl::parse) needs, in a form that can go to another machine.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sources {
    /// The main file is the first.
    pub(crate) files: Vec<Source>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Source {
    pub path: String,
    pub text: String,
    /// The index of the file that each `include` means, if it was found.
    pub includes: BTreeMap<String, usize>,
}

impl Source {
    fn new(path: &Path, bytes: &[u8]) -> Self {
        let text = String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}').into();
        Self { path: path.display().to_string(), text, includes: BTreeMap::new() }
    }

    pub fn error(&self, Located { at, cause }: Located) -> Error {
        Error { file: self.path.clone(), position: Some(at.position(&self.text)), cause }
    }
}

impl Sources {
    /// One file, whose includes are not looked for.
    pub fn from_text(path: &str, text: &str) -> Self {
        Self { files: vec![Source::new(Path::new(path), text.as_bytes())] }
    }

    /// Collects `path` and its includes, which are sought beside the file that names them and then
    /// in `include_folders`. `read` gives a file's bytes, and `follow_link` the path of the file to
    /// which a symbolic link leads, or else the same path.
    ///
    /// As with Apache's compiler, a missing include is an error only once a name needs it.
    pub fn read(
        path: &Path,
        include_folders: &[PathBuf],
        mut read: impl FnMut(&Path) -> io::Result<Vec<u8>>,
        follow_link: impl Fn(&Path) -> PathBuf,
    ) -> Result<Self, Error> {
        let bytes = read(path).map_err(|error| unreadable(path, &error))?;
        let mut sources = Self { files: vec![Source::new(path, &bytes)] };
        let mut paths = vec![path.to_owned()];
        let mut indexes = BTreeMap::from([(normalized(path), 0)]);
        let mut next = 0;
        while let Some(source) = sources.files.get(next) {
            let includes = grammar::includes(&source.text).map_err(|it| source.error(it))?;
            let own_folder = follow_link(&paths[next]).with_file_name("");
            for include in includes {
                for folder in [&own_folder].into_iter().chain(include_folders) {
                    let path = folder.join(&include.path);
                    let key = normalized(&path);
                    if !indexes.contains_key(&key) {
                        match read(&path) {
                            Ok(bytes) => sources.files.push(Source::new(&path, &bytes)),
                            Err(error) if is_absent(&error) => continue,
                            Err(error) => return Err(unreadable(&path, &error)),
                        }
                        sources.check_limits()?;
                        indexes.insert(key.clone(), paths.len());
                        paths.push(path);
                    }
                    sources.files[next].includes.insert(include.path, indexes[&key]);
                    break;
                }
            }
            next += 1;
        }
        Ok(sources)
    }

    /// The main file's path, then those of its includes.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|file| file.path.as_str())
    }

    /// The lines of all the files, whichever way they end.
    pub fn lines(&self) -> impl Iterator<Item = &str> {
        self.files.iter().flat_map(|file| file.text.lines())
    }

    /// Sources that were deserialized may hold anything.
    pub(crate) fn check_limits(&self) -> Result<(), Error> {
        let mut included = self.files.iter().flat_map(|file| file.includes.values());
        let cause = if self.files.len() > MAX_FILES {
            Cause::TooManyFiles
        } else if self.files.iter().map(|file| file.text.len()).sum::<usize>() > MAX_BYTES {
            Cause::TooManyBytes
        } else if self.files.is_empty() || included.any(|&index| index >= self.files.len()) {
            Cause::IncompleteSources
        } else {
            return Ok(());
        };
        Err(Error { file: self.paths().next().unwrap_or("IDL").into(), position: None, cause })
    }
}

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

fn unreadable(path: &Path, error: &io::Error) -> Error {
    let cause = Cause::Unreadable(error.to_string());
    Error { file: path.display().to_string(), position: None, cause }
}

/// One spelling for the paths by which several files include the same one.
fn normalized(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if result.file_name().is_some() => drop(result.pop()),
            _ => result.push(component),
        }
    }
    result
}
