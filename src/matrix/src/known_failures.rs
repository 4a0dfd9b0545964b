//! `known_failures_PLATFORM.json`: a JSON array of case names.

use crate::source::{Source, SourceError, describe};
use serde_json::Value;
use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct KnownFailures {
    pub names: BTreeSet<String>,
}

impl KnownFailures {
    pub(crate) fn path(folder: &Path, platform: &str) -> PathBuf {
        folder.join(format!("known_failures_{platform}.json"))
    }

    /// No file, or an empty one, means no known failures.
    pub fn read(path: &Path) -> Result<Self, SourceError> {
        match Source::read(path) {
            Err(SourceError::Read { cause, .. }) if cause.kind() == ErrorKind::NotFound => {
                Ok(Self::default())
            }
            Ok(source) if source.is_blank() => Ok(Self::default()),
            source => Self::parse(&source?),
        }
    }

    fn parse(source: &Source) -> Result<Self, SourceError> {
        let entries = source.array("an array of case names")?.into_iter().enumerate();
        let names = entries.map(|(index, entry)| match entry {
            Value::String(name) => Ok(name),
            other => Err(SourceError::Shape {
                file: format!("{}: entry {}", source.name(), index + 1),
                expected: "a case name",
                found: describe(&other),
            }),
        });
        Ok(Self { names: names.collect::<Result<_, _>>()? })
    }

    /// The file's text: sorted, indented by two, without a final line break.
    pub fn to_json(&self) -> String {
        format!("{:#}", self.names.iter().map(String::as_str).collect::<Value>())
    }
}
