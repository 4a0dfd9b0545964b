//! Why an IDL cannot be read, and where.

use crate::limits::{MAX_BYTES, MAX_DEPTH, MAX_FILES, MAX_TYPE_PARTS, MAX_VALUES};
use std::fmt;

/// Both count from 1, and the column counts characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub struct Error {
    pub file: String,
    /// An error about a whole file has none.
    pub position: Option<Position>,
    pub cause: Cause,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { file, position, cause } = self;
        match position {
            Some(Position { line, column }) => write!(f, "{file}:{line}:{column}: {cause}"),
            None => write!(f, "{file}: {cause}"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Cause {
    #[error("cannot read it: {0}")]
    Unreadable(String),
    #[error("the IDL has more than {MAX_BYTES} bytes, with its includes")]
    TooManyBytes,
    #[error("the IDL has more than {MAX_FILES} files")]
    TooManyFiles,
    #[error("this is nested more than {MAX_DEPTH} deep, or is defined by itself")]
    TooDeep,
    #[error("this type has more than {MAX_TYPE_PARTS} parts")]
    TypeTooLarge,
    #[error("the constants and defaults hold more than {MAX_VALUES} values")]
    TooManyValues,
    #[error("the texts of the IDL are incomplete")]
    IncompleteSources,
    #[error("{0} includes itself")]
    IncludeCycle(String),
    #[error("unexpected character {0:?}")]
    Character(char),
    #[error("this comment has no end")]
    OpenComment,
    #[error("this string does not end on its line")]
    OpenString,
    #[error(r#"a string's only escapes are \r, \n, \t, \", \' and \\"#)]
    Escape,
    #[error("`{0}` is not a number that fits 64 bits")]
    Number(String),
    #[error("expected {expected}, found {found}")]
    Expected { expected: String, found: String },
    #[error("the name `{0}` may not have a dot")]
    DottedName(String),
    #[error("`{0}` is already defined")]
    DuplicateName(String),
    #[error("the field id {0} is already used")]
    DuplicateId(i16),
    #[error("the value of `{0}` does not fit 32 bits")]
    EnumRange(String),
    #[error("there is no {what} `{name}`")]
    Undefined { what: &'static str, name: String },
    #[error("`{name}` needs {include}, which is neither beside this file nor in an include folder")]
    MissingInclude { name: String, include: String },
    #[error("this is not a value of the type {0}")]
    WrongValue(String),
    #[error("`{0}` is thrown, but its type is not an exception")]
    NotAnException(String),
    #[error("a oneway method cannot throw")]
    OnewayThrows,
    #[error("only one field of a union may have a default")]
    UnionDefaults,
}

/// A cause at a place in some file's text.
#[derive(Debug)]
pub(crate) struct Located {
    pub at: Place,
    pub cause: Cause,
}

/// The count of bytes from here to the end of the text, which a parser knows at no cost.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place(pub usize);

impl Place {
    pub fn error(self, cause: Cause) -> Located {
        Located { at: self, cause }
    }

    pub fn position(self, text: &str) -> Position {
        let before = &text[..text.len() - self.0];
        let line = before.rsplit('\n').next().unwrap_or_default();
        Position { line: before.matches('\n').count() + 1, column: line.chars().count() + 1 }
    }
}
