//! Printing that, unlike `println!`, survives a closed stream.

use std::fmt::Display;
use std::io::{self, Write};

pub fn say(line: impl Display) {
    write_line(io::stdout(), line);
}

pub fn warn(line: impl Display) {
    write_line(io::stderr(), line);
}

/// One write a line, so that the lines of several threads stay whole.
fn write_line(mut stream: impl Write, line: impl Display) {
    let _ = stream.write_all(format!("{line}\n").as_bytes());
}

/// The cause of `error`. Its `Display` gives only the category, such as "bad data".
pub fn cause(error: &thrift::Error) -> String {
    match error {
        thrift::Error::Transport(error) if error.kind == thrift::TransportErrorKind::EndOfFile => {
            "the data ended before the message did".to_owned()
        }
        thrift::Error::Transport(error) => error.message.clone(),
        thrift::Error::Protocol(error) => error.message.clone(),
        thrift::Error::Application(error) => error.message.clone(),
        thrift::Error::User(error) => error.to_string(),
    }
}
