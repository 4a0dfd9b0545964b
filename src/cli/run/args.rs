//! The flags of `thrift-cross run`: all of test.py's, and ours.

use super::debug::DebugArgs;
use super::repeat::Repetition;
use crate::config::MatrixArgs;
use crate::destination::ReportArgs;
use crate::output::note;
use std::env;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use thrift_cross_engine::RunOptions;
use thrift_cross_linux::HostAndPort;
use thrift_cross_suite::Arguments;

const JOBS_VARIABLE: &str = "THRIFT_CROSSTEST_CONCURRENCY";

/// The flags that choose cases for a run, and that `-U` and `-P` cannot apply to its results.
const NO_FILTERS_ON_RESULTS: [&str; 4] = ["pairwise", "shard", "rerun_failed", "server_at"];

const EXIT_CODES: &str = "\
Exit status:
  0      nothing failed unexpectedly
  1      an unexpected failure, nothing but skips, or an error such as filters that match no case
  2      bad usage
  128+N  stopped by signal N";

#[derive(Debug, clap::Args)]
#[command(after_help = EXIT_CODES)]
#[command(infer_long_args = true, args_override_self = true)]
pub struct RunArgs {
    #[command(flatten)]
    pub matrix: MatrixArgs,

    /// Leave out the cases in known_failures_Linux.json
    #[arg(short, long, help_heading = "Selection")]
    pub skip_known_failures: bool,

    /// Only the cases in known_failures_Linux.json
    #[arg(short, long, help_heading = "Selection")]
    pub only_known_failures: bool,

    /// Only the unexpected failures of the last run in the output folder
    #[arg(long, conflicts_with_all = ["shard", "pairwise"], help_heading = "Selection")]
    pub rerun_failed: bool,

    /// Print the names of the selected cases, and run nothing. With -U, write nothing
    #[arg(long, help_heading = "Selection")]
    pub dry_run: bool,

    /// How many cases run at once [default: $THRIFT_CROSSTEST_CONCURRENCY, else as many as the
    /// machine can take]
    #[arg(short, long, value_name = "N", help_heading = "Running")]
    jobs: Option<usize>,

    #[command(flatten, next_help_heading = "Running")]
    pub arguments: Arguments,

    /// Say on standard error what each case is doing
    #[arg(short, long, help_heading = "Running")]
    pub verbose: bool,

    #[command(flatten)]
    pub repetition: Repetition,

    /// Show both programs' output as it comes. Without -j, one case runs at a time
    #[arg(long, help_heading = "Debugging")]
    pub stream: bool,

    #[command(flatten)]
    pub debug: DebugArgs,

    /// Run the clients against a server that is running already. Without -j, one runs at a time
    #[arg(long, value_name = "HOST:PORT", help_heading = "Debugging")]
    #[arg(conflicts_with_all = ["shard", "server_arg"])]
    pub server_at: Option<HostAndPort>,

    /// With --server-at: let the runner repeat a client's calls, to diagnose a failure or to rule
    /// out a busy machine
    #[arg(long, requires = "server_at", help_heading = "Debugging")]
    call_again: bool,

    /// Where results.json and log/ go [default: the folder of tests.json; with --builtin,
    /// thrift-cross-output]
    #[arg(long, value_name = "DIR", help_heading = "Results")]
    pub output_dir: Option<PathBuf>,

    #[command(flatten)]
    pub report: ReportArgs,

    /// Run nothing: write the known failures from the last results.json. merge adds the cases that
    /// failed; overwrite also removes those that passed or no longer exist; shortest is overwrite
    /// with patterns in the place of names. Filters such as --server choose the results to take
    #[arg(short = 'U', long, value_name = "HOW", help_heading = "Known failures")]
    #[arg(conflicts_with_all = NO_FILTERS_ON_RESULTS)]
    pub update_expected_failures: Option<Update>,

    /// Like -U, but print them instead
    #[arg(short = 'P', long, value_name = "HOW", help_heading = "Known failures")]
    #[arg(conflicts_with_all = NO_FILTERS_ON_RESULTS)]
    pub print_expected_failures: Option<Update>,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Update {
    Merge,
    Overwrite,
    Shortest,
}

impl RunArgs {
    /// The ids of the flags for which [`RunArgs::keeps_results_if_refused`] holds.
    pub const READING_FLAGS: [&str; 5] =
        ["update_expected_failures", "print_expected_failures", "dry_run", "rerun_failed", "debug"];

    /// Whether the command only reads the last results, or needs them for its next try.
    pub fn keeps_results_if_refused(&self) -> bool {
        self.is_about_known_failures()
            || self.dry_run
            || self.rerun_failed
            || self.debug.debug.is_some()
    }

    pub fn is_about_known_failures(&self) -> bool {
        self.update_expected_failures.is_some() || self.print_expected_failures.is_some()
    }

    /// A call on a server that the runner did not start may have lasting effects.
    pub fn may_call_again(&self) -> bool {
        self.server_at.is_none() || self.call_again
    }

    pub fn options(&self) -> RunOptions {
        // As in test.py, zero means one.
        let serial = (self.stream || self.server_at.is_some()).then_some(1);
        let jobs = self.jobs.or(serial).or_else(jobs_from_environment);
        RunOptions {
            parallel: jobs.map(|jobs| NonZeroUsize::new(jobs).unwrap_or(NonZeroUsize::MIN)),
            run_known_failures: true,
            merge_output: true,
            server_place: self.server_at.as_ref().map(HostAndPort::place),
            forbids_reruns: !self.may_call_again(),
            ..self.arguments.clone().options()
        }
    }
}

fn jobs_from_environment() -> Option<usize> {
    let text = env::var(JOBS_VARIABLE).ok().filter(|text| !text.trim().is_empty())?;
    let warn = |_: &_| note(&format!("{JOBS_VARIABLE}={text} is no number, and is ignored"));
    text.trim().parse().inspect_err(warn).ok()
}
