//! The known failures and the flaky cases: each a JSON array of case names and patterns.

use crate::source::{Source, SourceError, describe};
use crate::wildcard::NameIndex;
use serde_json::Value;
use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::Path;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CaseList {
    /// In the file's order, each once.
    pub entries: Vec<String>,
    ends_in_newline: bool,
}

impl CaseList {
    /// No file, or an empty one, means an empty list.
    pub(crate) fn read(path: &Path) -> Result<Self, SourceError> {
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
        let entries = entries.map(|(index, entry)| match entry {
            Value::String(name) => Ok(name),
            other => Err(SourceError::Shape {
                file: format!("{}: entry {}", source.name(), index + 1),
                expected: "a case name",
                found: describe(&other),
            }),
        });
        let empty = Self { entries: Vec::new(), ends_in_newline: source.ends_in_newline() };
        Ok(empty.with_entries(entries.collect::<Result<_, _>>()?))
    }

    /// A list for the same file.
    pub fn with_entries(&self, mut entries: Vec<String>) -> Self {
        let mut seen = HashSet::new();
        entries.retain(|entry| seen.insert(entry.clone()));
        Self { entries, ends_in_newline: self.ends_in_newline }
    }

    /// Those of `names` for which no entry stands.
    pub fn not_covered(&self, names: Vec<String>) -> Vec<String> {
        let covered = NameIndex::new(&names).matched_by_any(&self.entries);
        names.into_iter().zip(covered).filter(|(_, covered)| !covered).map(|it| it.0).collect()
    }

    /// The file's text, indented by two as test.py writes it.
    pub fn to_json(&self) -> String {
        let end = if self.ends_in_newline { "\n" } else { "" };
        format!("{:#}{end}", self.entries.iter().map(String::as_str).collect::<Value>())
    }
}
