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
