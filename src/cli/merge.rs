//! `thrift-cross merge`: one run's results from those of its shards.

use crate::reporting::{ReportArgs, note};
use std::path::PathBuf;
use std::process::ExitCode;
use thrift_cross_report::{Merged, Report, merge};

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

pub fn main(args: &MergeArgs) -> anyhow::Result<ExitCode> {
    let baseline = args.report.baseline(&args.output_dir)?;
    args.report.check_destination()?;
    let Merged { results, without_logs } = merge(&args.shards, &args.output_dir)?;
    if without_logs > 0 {
        note(&format!("cases whose logs are not in their shard's folder: {without_logs}"));
    }
    results.write(&args.output_dir)?;
    let report = Report::new(&results, &args.output_dir, baseline);
    args.report.write_files(&report)?;
    Ok(args.report.conclude(&report)?)
}
