//! `thrift-cross init`: the files with which a user starts, for a library or for a service.

use crate::config::{FILE_NAME, default_file};
use anyhow::{Context, ensure};
use serde_json::json;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use thrift_cross_engine::{Rules, is_shell_name};
use thrift_cross_idl::Idl;
use thrift_cross_matrix::{Definition, LoadError, Matrix, Selection, Source, read_idl};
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

#[derive(Debug, clap::Args)]
pub struct InitArgs {
    /// Write the tests.json for this service of your own [default: for ThriftTest]
    #[arg(long, value_name = "FILE")]
    idl: Option<String>,
    /// The service to test, if the IDL has several
    #[arg(long, value_name = "NAME", requires = "idl")]
    service: Option<String>,
    /// Look for included files in this folder too
    #[arg(short = 'I', long = "include", value_name = "FOLDER", requires = "idl")]
    include_folders: Vec<String>,
    /// The command that starts your server, such as './deviced --listen=127.0.0.1:{port}'
    #[arg(long, value_name = "COMMAND", value_parser = command)]
    #[arg(requires_all = ["idl", "protocol", "transport"])]
    server: Option<Command>,
    /// The command of a client that calls the server, and exits 0 if all went well
    #[arg(long, value_name = "COMMAND", value_parser = command)]
    #[arg(requires_all = ["idl", "protocol", "transport"])]
    client: Option<Command>,
    /// The protocol that the programs speak, such as binary or compact. Several, separated by
    /// commas, need {protocol} in the commands
    #[arg(long, value_name = "NAME", requires = "idl", value_delimiter = ',')]
    protocol: Vec<String>,
    /// The transport that the programs use, such as buffered or framed. Several need {transport}
    #[arg(long, value_name = "NAME", requires = "idl", value_delimiter = ',')]
    transport: Vec<String>,
}

#[derive(Clone, Debug)]
struct Command {
    env: BTreeMap<String, String>,
    words: Vec<String>,
}

/// As in a shell, the words `NAME=VALUE` before the program set its variables.
fn command(text: &str) -> Result<Command, &'static str> {
    let words = shlex::split(text).ok_or("a quote is not closed")?;
    let variables = Vec::from_iter(words.iter().map_while(|word| variable(word)));
    match words[variables.len()..].to_vec() {
        words if words.is_empty() => Err("the command names no program"),
        words => Ok(Command { env: variables.into_iter().collect(), words }),
    }
}

fn variable(word: &str) -> Option<(String, String)> {
    let (name, value) = word.split_once('=')?;
    is_shell_name(name).then(|| (name.into(), value.into()))
}

impl Command {
    /// The object of a server or a client, as JSON on one line.
    fn side(&self) -> String {
        let command = array(&self.words, &[]);
        match self.env.is_empty() {
            true => format!(r#"{{ "command": {command} }}"#),
            false => format!(r#"{{ "command": {command}, "env": {} }}"#, json!(self.env)),
        }
    }
}

pub fn main(args: &InitArgs) -> anyhow::Result<ExitCode> {
    match &args.idl {
        Some(idl) => for_service(idl, args)?,
        None => for_library()?,
    }
    Ok(ExitCode::SUCCESS)
}

fn for_service(idl_file: &str, args: &InitArgs) -> anyhow::Result<()> {
    let include_folders = Vec::from_iter(args.include_folders.iter().map(PathBuf::from));
    let idl = Idl::parse(&read_idl(Path::new(idl_file), &include_folders)?)?;
    let service = idl.service(args.service.as_deref()).with_context(|| idl_file.to_owned())?;

    // It is written by hand, since a map of serde_json's would sort the keys.
    let mut lines = vec![
        format!(r#""name": {}"#, json!(service.short_name().to_lowercase())),
        format!(r#""idl": {}"#, json!(idl_file)),
        format!(r#""service": {}"#, json!(service.name)),
    ];
    if !args.include_folders.is_empty() {
        lines.push(format!(r#""idl_includes": {}"#, array(&args.include_folders, &[])));
    }
    let has_commands = args.server.is_some() || args.client.is_some();
    let sides = [
        ("server", &args.server, ["./server", "--listen=127.0.0.1:{port}"]),
        ("client", &args.client, ["./client", "--connect=127.0.0.1:{port}"]),
    ];
    for (role, given, example) in sides {
        let command = match given {
            Some(command) => command.clone(),
            // The other side is then another target's, or on another machine.
            None if has_commands => continue,
            None => Command { words: example.map(String::from).into(), env: BTreeMap::new() },
        };
        lines.push(format!(r#""{role}": {}"#, command.side()));
    }
    lines.extend([
        format!(r#""protocols": {}"#, array(&args.protocol, &["binary"])),
        format!(r#""transports": {}"#, array(&args.transport, &["buffered"])),
        r#""sockets": ["ip"]"#.into(),
    ]);
    let text = format!("[\n  {{\n    {}\n  }}\n]\n", lines.join(",\n    "));
    check_targets(&text).context("nothing is written, since `run` would refuse it")?;
    let is_written =
        create(FILE_NAME, &text).with_context(|| format!("cannot write {FILE_NAME}"))?;
    ensure!(is_written, "{FILE_NAME} exists already, and is kept. Add the target to it:\n{text}");

    let config = config_flag();
    let to_edit = match has_commands {
        true => "",
        false => {
            " Put your own commands, protocol and transport into it.\n{port} stands for a free port."
        }
    };
    writeln!(
        thrift_cross_report::stdout(),
        "Wrote {FILE_NAME} for the service {}.{to_edit}

  thrift-cross run{config}                  # does the client pass with the server?
  thrift-cross run{config} --conformance    # do both take every legal form of these messages?",
        service.name
    )?;
    Ok(())
}

fn check_targets(text: &str) -> Result<(), LoadError> {
    let targets = Source::new(FILE_NAME, text).with_idls_in(PathBuf::new());
    match Matrix::new(&Definition::new(".", Rules::LINUX.name, targets), &Selection::default()) {
        // A single side has no case until it gets a partner.
        Ok(_) | Err(LoadError::Selection(_)) => Ok(()),
        Err(error) => Err(error),
    }
}

/// The words that were `given`, or else an example, as JSON on one line.
fn array(given: &[String], example: &[&str]) -> String {
    let words = match given {
        [] => Vec::from_iter(example.iter().map(|word| json!(word).to_string())),
        _ => Vec::from_iter(given.iter().map(|word| json!(word).to_string())),
    };
    format!("[{}]", words.join(", "))
}

fn for_library() -> anyhow::Result<()> {
    let mut report = String::new();
    for (name, text) in [(FILE_NAME, TESTS_JSON), (IDL_FILE, IDL)] {
        report += &match create(name, text).with_context(|| format!("cannot write {name}"))? {
            true => format!("Wrote {name}.\n"),
            false => format!("Kept {name}, which exists already.\n"),
        };
    }
    let config = config_flag();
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
    Ok(())
}

/// What the next commands need in order to take the new file.
fn config_flag() -> String {
    let is_default = default_file().is_some_and(|file| file == Path::new(FILE_NAME));
    if is_default { String::new() } else { format!(" --config {FILE_NAME}") }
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
