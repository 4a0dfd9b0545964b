//! `thrift-cross list`: the selected cases, and the commands that they would run.

use crate::config::MatrixArgs;
use crate::list_checks::ListedCheck;
use crate::output::buffered_stdout;
use serde::Serialize;
use serde_json::Number;
use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;
use thrift_cross_conformance::Check;
use thrift_cross_engine::text::{printable, printable_json};
use thrift_cross_matrix::{Address, Case, Role};

#[derive(Debug, clap::Args)]
pub struct ListArgs {
    #[arg(long, value_enum, default_value = "names", help = "What to print for each case")]
    format: Format,

    /// With --conformance, print each check's level, rule and source in place of the cases.
    /// It reads no tests.json
    #[arg(long, requires = "conformance")]
    rules: bool,

    #[command(flatten)]
    matrix: MatrixArgs,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Format {
    /// Its name
    Names,
    /// One line of JSON, with its limits and both commands
    Json,
}

#[derive(Serialize)]
struct Listed<'a> {
    name: &'a str,
    delay: Option<Number>,
    timeout: Option<Number>,
    stop_signal: i32,
    server: ListedSide<'a>,
    client: ListedSide<'a>,
}

#[derive(Serialize)]
struct ListedSide<'a> {
    argv: Vec<String>,
    workdir: &'a Path,
    env: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    agent: Option<&'a str>,
}

impl<'a> Listed<'a> {
    fn new(case: &'a Case, address: &Address) -> Self {
        let [server, client] = Role::BOTH.map(|role| {
            let side = case.side(role);
            ListedSide {
                argv: if case.compares_idls() { Vec::new() } else { case.argv(role, address, &[]) },
                workdir: &side.workdir,
                env: case.environment(role, address),
                agent: side.agent(),
            }
        });
        let delay = seconds(case.delay());
        let timeout = seconds(case.timeout());
        Self { name: case.name(), delay, timeout, stop_signal: case.stop_signal(), server, client }
    }
}

fn seconds(duration: Duration) -> Option<Number> {
    match duration.subsec_nanos() {
        0 => Some(duration.as_secs().into()),
        _ => Number::from_f64(duration.as_secs_f64()),
    }
}

pub fn main(args: &ListArgs) -> anyhow::Result<ExitCode> {
    if args.rules {
        return list_rules(args);
    }
    let matrix = args.matrix.load()?;
    let mut out = buffered_stdout();
    let address = Address::placeholder();
    for case in matrix.cases() {
        let line = match args.format {
            Format::Names => printable(case.name().as_bytes()),
            Format::Json => printable_json(serde_json::to_string(&Listed::new(case, &address))?),
        };
        writeln!(out, "{line}")?;
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

fn list_rules(args: &ListArgs) -> anyhow::Result<ExitCode> {
    anyhow::ensure!(
        args.matrix.source_args().is_empty()
            && args.matrix.selection.to_args() == ["--conformance"],
        "--rules prints every check, so it takes no flag that names a matrix or selects cases"
    );
    let mut out = buffered_stdout();
    for check in Check::all_with_relayed().map(ListedCheck::new) {
        match args.format {
            Format::Names => writeln!(out, "{check}")?,
            Format::Json => writeln!(out, "{}", serde_json::to_string(&check)?)?,
        }
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}
