//! What a runner and an agent say to each other. Nothing here names a program, a folder, a variable
//! or an address to connect to.

use serde::{Deserialize, Serialize};
use std::io::{self, ErrorKind};
use std::time::Duration;
use thrift_cross_engine::Load;
use thrift_cross_engine::text::printable;

/// A runner pings this often.
pub(crate) const PING_INTERVAL: Duration = Duration::from_millis(250);
const MOST_TEXT_LETTERS: usize = 1000;

/// Chosen by the runner, and even. It also names the port, program or stream that the call makes.
/// A program's standard output is the stream of its id, and its standard error the next.
pub(crate) type Id = u32;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum ToAgent {
    Ping(Duration),
    Call(Id, Call),
    Signal {
        program: Id,
        signal: i32,
    },
    Kill(Id),
    /// Gives a port back, or ends a program.
    Release(Id),
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum Call {
    Reserve,
    Listen {
        port: u16,
    },
    /// Answered when a client has connected.
    Accept {
        port: u16,
    },
    /// To the server that was started with this port.
    Connect {
        port: u16,
    },
    Start(Start),
    Ask(Id, Question),
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Start {
    /// Its position among the agent's sides.
    pub side: usize,
    pub port: u16,
    pub protocol: String,
    pub transport: String,
    pub socket: String,
    pub from_partner: Vec<String>,
    pub added: Vec<String>,
    pub merge_output: bool,
}

/// About a program.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Question {
    /// Answered when it has ended.
    Wait,
    Ending,
    Listeners,
    Usage,
    Clear,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum ToRunner {
    Pong(Duration),
    Load(Load),
    Answer(Id, Result<serde_json::Value, Failure>),
}

/// An `io::Error`, with as much of its kind as the engine and the relay act on.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Failure {
    Refused,
    Shortage(String),
    Other(String),
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::ConnectionRefused | ErrorKind::ConnectionReset => Failure::Refused,
            _ if thrift_cross_engine::is_shortage(&error) => Failure::Shortage(error.to_string()),
            _ => Failure::Other(error.to_string()),
        }
    }
}

impl From<Failure> for io::Error {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Refused => ErrorKind::ConnectionRefused.into(),
            Failure::Shortage(text) => io::Error::new(ErrorKind::WouldBlock, one_line(&text)),
            Failure::Other(text) => io::Error::other(one_line(&text)),
        }
    }
}

/// An agent's words, fit to stand in a message.
pub(crate) fn one_line(text: &str) -> String {
    let start: String = text.chars().take(MOST_TEXT_LETTERS).collect();
    printable(start.as_bytes()).replace('\n', " ")
}
