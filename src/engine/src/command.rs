//! A program as it is started, and as a person would type it.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

/// Where a side's program was found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Program {
    pub path: PathBuf,
    /// Arguments that belong to the program's name, such as a subcommand.
    pub leading_args: Vec<String>,
    pub workdir: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Command {
    pub program: PathBuf,
    pub args: Vec<String>,
    pub workdir: PathBuf,
    /// Added to the inherited environment.
    pub env: BTreeMap<String, String>,
}

impl Command {
    /// The variables, program and arguments as shell words, without the change of directory.
    pub fn line(&self) -> String {
        let mut line = String::new();
        for (name, value) in &self.env {
            line.extend([name, "=", &shell_word(value), " "]);
        }
        line.push_str(&shell_word(&self.program.to_string_lossy()));
        for arg in &self.args {
            line.extend([" ", &shell_word(arg)]);
        }
        line
    }
}

/// One line, ready to paste into a shell.
impl fmt::Display for Command {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "cd {} && {}", shell_word(&self.workdir.to_string_lossy()), self.line())
    }
}

/// Quotes `word` for a POSIX shell, if it needs that.
pub fn shell_word(word: &str) -> Cow<'_, str> {
    let plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-+=.,/:@%".contains(&byte);
    if !word.is_empty() && word.bytes().all(plain) {
        return word.into();
    }
    format!("'{}'", word.replace('\'', r"'\''")).into()
}
