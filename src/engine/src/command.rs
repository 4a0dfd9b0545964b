//! A program as it is started, and as a person would type it.

use crate::text::needs_escape;
use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use thrift_cross_matrix::{Address, Flags, Side};

/// Where a side's program was found.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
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
    /// The agent on whose machine all this is.
    pub agent: Option<String>,
}

impl Command {
    pub fn new(program: &Program, side: &Side, flags: &Flags<'_>, address: &Address) -> Self {
        let mut argv = side.argv(flags, address);
        argv.splice(..1, program.leading_args.iter().cloned());
        Self {
            program: program.path.clone(),
            args: argv,
            workdir: program.workdir.clone(),
            env: side.environment(flags, address),
            agent: side.agent().map(String::from),
        }
    }

    /// As it is displayed, without the change of directory.
    pub fn line(&self) -> String {
        self.commented_if_remote(&self.words())
    }

    /// An argument may hold line breaks, and a comment ends at each.
    fn commented_if_remote(&self, text: &str) -> String {
        let Some(agent) = &self.agent else { return text.into() };
        let lines: Vec<_> = text.split('\n').map(|line| format!("# on {agent}: {line}")).collect();
        lines.join("\n")
    }

    /// The variables, program and arguments as shell words.
    fn words(&self) -> String {
        // A shell takes an assignment only to a name that one of its own variables could have.
        let needs_env = !self.env.keys().all(|name| is_shell_name(name));
        let variables = self.env.iter().map(|(name, value)| match needs_env {
            true => shell_word(format!("{name}={value}")),
            false => format!("{name}={}", shell_word(value)),
        });
        let words = needs_env.then(|| "env --".into()).into_iter().chain(variables);
        let words =
            words.chain([shell_path(&self.program)]).chain(self.args.iter().map(shell_word));
        words.collect::<Vec<_>>().join(" ")
    }
}

/// Ready to paste into a shell. An agent's does nothing if it is pasted whole.
impl fmt::Display for Command {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = format!("cd {} && {}", shell_path(&self.workdir), self.words());
        formatter.write_str(&self.commented_if_remote(&text))
    }
}

/// Whether a shell takes `NAME=VALUE` for a variable.
pub fn is_shell_name(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

pub fn shell_path(path: &Path) -> String {
    shell_word(path.as_os_str().as_encoded_bytes())
}

/// Quotes `word` for a POSIX shell, if it needs that. Bytes that could not be shown as they are
/// come from `printf`, so that the word is right both on a screen and when it is pasted.
pub fn shell_word(word: impl AsRef<[u8]>) -> String {
    let word = word.as_ref();
    let plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-+=.,/:@%".contains(byte);
    if !word.is_empty() && word.iter().all(plain) {
        return String::from_utf8_lossy(word).into();
    }
    let printed = |bytes: &[u8]| {
        let octal: String = bytes.iter().map(|byte| format!("\\{byte:03o}")).collect();
        format!("'\"$(printf '{octal}')\"'")
    };
    let mut quoted = String::from("'");
    for chunk in word.utf8_chunks() {
        for letter in chunk.valid().chars() {
            match letter {
                '\'' => quoted += r"'\''",
                _ if needs_escape(letter) => quoted += &printed(letter.to_string().as_bytes()),
                _ => quoted.push(letter),
            }
        }
        if !chunk.invalid().is_empty() {
            quoted += &printed(chunk.invalid());
        }
    }
    quoted + "'"
}
