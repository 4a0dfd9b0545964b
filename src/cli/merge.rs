//! `thrift-cross merge`: one run's results from those of its shards.

use crate::destination::{Destination, ReportArgs};
use crate::output::note;
use std::path::PathBuf;
use std::process::ExitCode;
use thrift_cross_report::{Merged, Shards, check_output};
use thrift_cross_results::Recorded;

#[derive(Debug, clap::Args)]
pub struct MergeArgs {
    /// The output folder of each shard, in any order
    #[arg(value_name = "SHARD", required = true)]
    shards: Vec<PathBuf>,

    /// Where the joined results.json and log/ go
    #[arg(long, value_name = "DIR", help_heading = "Results")]
    output_dir: PathBuf,

    #[command(flatten)]
    report: ReportArgs,
}

pub fn begin(args: &MergeArgs) -> anyhow::Result<Destination> {
    if let Err(error) = check_output(&args.shards, &args.output_dir) {
        args.report.reset_junit()?;
        return Err(error.into());
    }
    Destination::begin(&args.output_dir, &args.report)
}

pub fn main(args: &MergeArgs) -> anyhow::Result<ExitCode> {
    let mut destination = begin(args)?;
    let shards = Shards::read(&args.shards)?;
    let folder = destination.take_folder()?;
    let Merged { results, without_logs } = shards.merge(&folder)?;
    if without_logs > 0 {
        note(&format!("cases whose logs are not in their shard's folder: {without_logs}"));
    }
    let summary = destination.finish(Recorded { results, folder, error: None })?;
    summary.print()?;
    Ok(summary.status)
}
