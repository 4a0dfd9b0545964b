//! A JSON file as text, with the name that messages call it by.

use crate::side_idl::{IdlPlace, SentIdl};
use crate::unique_keys::UniqueKeys;
use serde_json::Value;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// The largest `tests.json` or known-failures file that is read.
const MAX_FILE_BYTES: u64 = 16 << 20;

#[derive(Debug, thiserror::Error)]
pub enum SourceError {
    #[error("{file}: cannot read it: {cause}")]
    Read { file: String, cause: io::Error },
    #[error("{file}: the file is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20)]
    TooLarge { file: String },
    #[error("{file}: line {line} is not UTF-8 text; save the file as UTF-8")]
    Encoding { file: String, line: usize },
    #[error("{file}: not valid JSON: {cause}, near {near}")]
    Syntax { file: String, cause: serde_json::Error, near: String },
    #[error("{file}: {cause}; keep one of the two")]
    RepeatedKey { file: String, cause: serde_json::Error },
    #[error("{file}: expected {expected}, found {found}")]
    Shape { file: String, expected: &'static str, found: String },
}

/// Who wrote a file of targets. Only the user is told to mend one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Author {
    User,
    BuiltIn,
    /// Built in, and joined to the user's by `--with-reference` or `--conformance`.
    Added,
}

#[derive(Clone, Debug)]
pub struct Source {
    name: String,
    text: String,
    pub(crate) author: Author,
    pub(crate) idl_place: IdlPlace,
}

impl Source {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        let idl_place = IdlPlace::Sent(Vec::new());
        Self { name: name.into(), text: text.into(), author: Author::User, idl_place }
    }

    /// Targets that the user did not write, and is not told to mend.
    pub fn built_in(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { author: Author::BuiltIn, ..Self::new(name, text) }
    }

    /// Built-in targets that join those of a `tests.json`.
    pub fn added(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { author: Author::Added, ..Self::new(name, text) }
    }

    pub fn read(path: &Path) -> Result<Self, SourceError> {
        let file = path.display().to_string();
        let mut bytes = Vec::new();
        if let Err(cause) =
            File::open(path).and_then(|open| open.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
        {
            return Err(SourceError::Read { file, cause });
        }
        if bytes.len() as u64 > MAX_FILE_BYTES {
            return Err(SourceError::TooLarge { file });
        }
        match String::from_utf8(bytes) {
            Ok(text) => Ok(Self::new(file, text).with_idls_in(path.with_file_name(""))),
            Err(error) => {
                let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
                let line = 1 + valid.iter().filter(|&&byte| byte == b'\n').count();
                Err(SourceError::Encoding { file, line })
            }
        }
    }

    /// With `folder` as the start of the paths in `idl` and `idl_includes`.
    pub fn with_idls_in(self, folder: PathBuf) -> Self {
        Self { idl_place: IdlPlace::Folder(folder), ..self }
    }

    /// For an agent's file, with the IDLs that came with it.
    pub fn with_sent_idls(self, idls: Vec<SentIdl>) -> Self {
        Self { idl_place: IdlPlace::Sent(idls), ..self }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn is_built_in(&self) -> bool {
        self.author != Author::User
    }

    fn json(&self) -> &str {
        self.text.trim_start_matches('\u{feff}')
    }

    pub(crate) fn ends_in_newline(&self) -> bool {
        self.text.ends_with('\n')
    }

    pub(crate) fn is_blank(&self) -> bool {
        self.json().trim().is_empty()
    }

    /// What the file says, without its layout. Empty if it is no JSON array.
    pub fn compact_text(&self) -> String {
        self.array("").map(|items| Value::Array(items).to_string()).unwrap_or_default()
    }

    /// Both kinds of file are one JSON array.
    pub(crate) fn array(&self, expected: &'static str) -> Result<Vec<Value>, SourceError> {
        let file = self.name.clone();
        if self.is_blank() {
            return Err(SourceError::Shape { file, expected, found: "an empty file".into() });
        }
        match serde_json::from_str(self.json()) {
            Ok(Value::Array(items)) => match serde_json::from_str(self.json()) {
                Ok(UniqueKeys) => Ok(items),
                Err(cause) => Err(SourceError::RepeatedKey { file, cause }),
            },
            Ok(other) => Err(SourceError::Shape { file, expected, found: describe(&other) }),
            Err(cause) => Err(SourceError::Syntax { file, near: self.text_at(&cause), cause }),
        }
    }

    /// The rest of the line, which shows a comment or a curly quote for what it is.
    fn text_at(&self, error: &serde_json::Error) -> String {
        if error.is_eof() {
            return "the end of the file".into();
        }
        let line = self.json().lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
        quote(&line[line.floor_char_boundary(error.column().saturating_sub(1))..])
    }
}

/// A value as a message shows it: in full only if it is short.
pub(crate) fn describe(value: &Value) -> String {
    match value {
        Value::Array(items) if items.is_empty() => "an empty array".into(),
        Value::Array(_) => "an array".into(),
        Value::Object(_) => "an object".into(),
        Value::String(text) => quote(text),
        scalar => scalar.to_string(),
    }
}

pub(crate) fn quote(text: &str) -> String {
    const SHOWN: usize = 80;
    let shown: String = text.chars().take(SHOWN).collect();
    let ellipsis = if shown.len() < text.len() { "..." } else { "" };
    format!("\"{}{ellipsis}\"", shown.escape_debug())
}
