//! `thrift-cross summary`: the summary of a run that has ended, from its output folder.

use crate::config::{BUILTIN_OUTPUT, MatrixArgs};
use crate::output::buffered_stdout;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use thrift_cross_report::Report;
use thrift_cross_results::Results;

const EXIT_CODES: &str = "\
Exit status:
  0  the run passed, and left no failure open
  1  it did not, or its results cannot be read
  2  bad usage";

#[derive(Debug, clap::Args)]
#[command(after_help = EXIT_CODES)]
pub struct SummaryArgs {
    /// The output folder of the run [default: the folder of tests.json, else thrift-cross-output]
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,

    /// The same as DIR, as the other commands spell it
    #[arg(long, value_name = "DIR", conflicts_with = "folder")]
    output_dir: Option<PathBuf>,
}

pub fn main(args: SummaryArgs) -> anyhow::Result<ExitCode> {
    let folder = args.folder.or(args.output_dir).unwrap_or_else(|| {
        MatrixArgs::default().output_folder(None).unwrap_or_else(|_| BUILTIN_OUTPUT.into())
    });
    let results = Results::read(&folder)?;
    let report = Report::new(&results, &folder, None);
    let mut out = buffered_stdout();
    report.write_saved_summary(&mut out)?;
    out.flush()?;
    Ok(if report.leaves_nothing_open() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
