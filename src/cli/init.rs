//! `thrift-cross init`: the files with which the author of a library starts.

use crate::config::{FILE_NAME, default_file};
use anyhow::Context;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use thrift_cross_wire::service::IDL;

const IDL_FILE: &str = "ThriftTest.thrift";

const TESTS_JSON: &str = r#"[
  {
    "comment": "Give your programs' commands, and what they support. Delete a side that you lack.",
    "name": "mylib",
    "server": { "command": ["./test-server"] },
    "client": { "command": ["./test-client"] },
    "protocols": ["binary", "compact"],
    "transports": ["buffered", "framed"],
    "sockets": ["ip"]
  }
]
"#;

pub fn main() -> anyhow::Result<ExitCode> {
    let mut report = String::new();
    for (name, text) in [(FILE_NAME, TESTS_JSON), (IDL_FILE, IDL)] {
        report += &match create(name, text).with_context(|| format!("cannot write {name}"))? {
            true => format!("Wrote {name}.\n"),
            false => format!("Kept {name}, which exists already.\n"),
        };
    }
    let is_default = default_file().is_some_and(|file| file == Path::new(FILE_NAME));
    let config = if is_default { String::new() } else { format!(" --config {FILE_NAME}") };
    // Naming the target makes a missing program a failure, where it would otherwise be skipped.
    writeln!(
        thrift_cross_report::stdout(),
        "{report}
Write a server or a client for {IDL_FILE} that takes --protocol=P, --transport=T and
--port=N, and put its command in {FILE_NAME}, under the name mylib. Then test it:

  thrift-cross run{config} --with-reference --server mylib --client ref    # a server
  thrift-cross run{config} --with-reference --server ref --client mylib    # a client
  thrift-cross run{config} --conformance                                   # both, against the specifications"
    )?;
    Ok(ExitCode::SUCCESS)
}

/// False if anything has that name already, even a link that leads nowhere.
fn create(name: &str, text: &str) -> io::Result<bool> {
    let mut file = match File::create_new(name) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => return Ok(false),
        created => created?,
    };
    // The next `init` would take half a file for the user's own.
    file.write_all(text.as_bytes()).inspect_err(|_| drop(fs::remove_file(name)))?;
    Ok(true)
}
