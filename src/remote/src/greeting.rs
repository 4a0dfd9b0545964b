//! The start of a link: a line from the runner, then a line and a [`Hello`] from the agent.

use crate::messages::one_line;
use serde::{Deserialize, Serialize};
use std::io;
use std::time::Duration;
use thrift_cross_engine::{Capacity, Program};
use thrift_cross_matrix::{Remote, SentIdl, Source};
use thrift_cross_relay::Connection;

/// Changes with the messages, and with the way in which sides are numbered.
const VERSION: &str = "2";
const RUNNER: &str = "thrift-cross runner ";
const AGENT: &str = "thrift-cross agent ";
/// Stands in the place of the version. `ffx forward` passes on no end of file, so a runner would not
/// notice an agent that only hung up.
const STALE_TOKEN: &str = "has another token";
/// This is also all that an agent reads from a connection that has not yet given the token.
const MOST_LINE_BYTES: usize = 128;
const MOST_HELLO_BYTES: usize = 40 << 20;

#[derive(Debug, thiserror::Error)]
pub enum GreetingError {
    #[error("it ended the link without a greeting")]
    Closed,
    #[error("it has not greeted within {} s", .0.as_secs())]
    Silent(Duration),
    #[error(
        "it printed {0:?} in place of a greeting; nothing but `thrift-cross agent` may write to its \
         standard output, so turn off any login banner, and use no terminal (ssh -T, docker run -i)"
    )]
    Unexpected(String),
    #[error(
        "it speaks version {0} of the link, and this thrift-cross version {VERSION}; install the same release at both ends"
    )]
    Version(String),
    #[error("it has another token; check that the token is that of its latest start")]
    Token,
    #[error("its greeting is larger than the limit of {} MiB", MOST_HELLO_BYTES >> 20)]
    TooLarge,
    #[error("its greeting makes no sense: {}", one_line(&.0.to_string()))]
    Json(#[from] serde_json::Error),
    #[error(transparent)]
    Io(io::Error),
}

impl From<io::Error> for GreetingError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe | io::ErrorKind::ConnectionReset => Self::Closed,
            _ => Self::Io(error),
        }
    }
}

/// What an agent offers.
#[derive(Debug, Serialize, Deserialize)]
pub struct Hello {
    pub(crate) capacity: Capacity,
    /// Its `tests.json` first.
    pub(crate) files: Vec<File>,
    /// For each of its sides.
    pub(crate) programs: Vec<Result<Program, Missing>>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct File {
    pub name: String,
    pub text: String,
    pub built_in: bool,
    pub idls: Vec<SentIdl>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Missing {
    pub why: String,
    pub is_not_built: bool,
}

impl Hello {
    pub fn remote(&self, name: &str) -> Remote {
        let source = |file: &File| {
            let label = format!("agent {name}: {}", one_line(&file.name));
            if file.built_in {
                Source::built_in(label, &file.text)
            } else {
                Source::new(label, &file.text).with_sent_idls(file.idls.clone())
            }
        };
        let not_built = (0..self.programs.len()).filter(|&side| self.programs[side].is_err());
        Remote {
            not_built: not_built.collect(),
            ..Remote::new(name, self.files.iter().map(source).collect())
        }
    }
}

/// A byte at a time, so that nothing beyond the line is taken.
async fn read_line(connection: &dyn Connection, start: &str) -> Result<String, GreetingError> {
    let mut line = Vec::new();
    let mut byte = [0];
    let ending = loop {
        match connection.read(&mut byte).await {
            Ok(0) => break Some(GreetingError::Closed),
            Ok(_) if byte == *b"\n" => break None,
            Ok(_) if line.len() == MOST_LINE_BYTES => break Some(GreetingError::TooLarge),
            Ok(_) => line.extend(byte),
            Err(error) => break Some(error.into()),
        }
    };
    let line = String::from_utf8_lossy(&line);
    match (ending, line.strip_prefix(start)) {
        (None, Some(rest)) if !rest.ends_with('\r') => Ok(rest.into()),
        (Some(error), _) if line.is_empty() => Err(error),
        _ => Err(GreetingError::Unexpected(line.into())),
    }
}

async fn read_exactly(
    connection: &dyn Connection,
    length: usize,
) -> Result<Vec<u8>, GreetingError> {
    let mut bytes = Vec::new();
    let mut piece = vec![0; length.min(64 << 10)];
    while bytes.len() < length {
        let wanted = piece.len().min(length - bytes.len());
        match connection.read(&mut piece[..wanted]).await? {
            0 => return Err(GreetingError::Closed),
            read => bytes.extend_from_slice(&piece[..read]),
        }
    }
    Ok(bytes)
}

/// The runner's part. The token is empty for an agent that the runner has started itself.
pub async fn greet_agent(connection: &dyn Connection, token: &str) -> Result<Hello, GreetingError> {
    // If this fails, what the other end printed before it left says more.
    let _ = connection.write_all(format!("{RUNNER}{VERSION} {token}\n").as_bytes()).await;
    let version = read_line(connection, AGENT).await?;
    match &*version {
        VERSION => {}
        STALE_TOKEN => return Err(GreetingError::Token),
        other => return Err(GreetingError::Version(one_line(other))),
    }
    let length = read_exactly(connection, 4).await?;
    let length = length.iter().fold(0, |length, &byte| length << 8 | usize::from(byte));
    if length > MOST_HELLO_BYTES {
        return Err(GreetingError::TooLarge);
    }
    let hello: Hello = serde_json::from_slice(&read_exactly(connection, length).await?)?;
    if hello.files.is_empty() {
        return Err(GreetingError::Json(serde::de::Error::custom("it has no tests.json")));
    }
    Ok(hello)
}

/// The agent's part. It answers only a runner that has a token, and says no more to a wrong one.
pub async fn await_runner(connection: &dyn Connection, token: &str) -> Result<(), GreetingError> {
    let line = read_line(connection, RUNNER).await?;
    let (version, given) = line.split_once(' ').unwrap_or((&line, ""));
    if given.len() != token.len() {
        return Err(GreetingError::Token);
    }
    // With no early exit, so that the time taken says nothing of the token.
    let difference = given.bytes().zip(token.bytes()).fold(0, |all, (a, b)| all | (a ^ b));
    if std::hint::black_box(difference) != 0 {
        connection.write_all(format!("{AGENT}{STALE_TOKEN}\n").as_bytes()).await?;
        return Err(GreetingError::Token);
    }
    connection.write_all(format!("{AGENT}{VERSION}\n").as_bytes()).await?;
    if version == VERSION { Ok(()) } else { Err(GreetingError::Version(one_line(version))) }
}

pub(crate) async fn send_hello(connection: &dyn Connection, hello: &Hello) -> io::Result<()> {
    let json = serde_json::to_vec(hello)?;
    connection.write_all(&[&(json.len() as u32).to_be_bytes()[..], &json].concat()).await
}
