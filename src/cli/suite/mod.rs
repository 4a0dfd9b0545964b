//! `thrift-cross suite`: the component on Linux, and the two ffx commands that drive it.

mod case_output;
mod component;
mod console;
mod endpoint;
mod ffx;
mod filter;
mod manager;
mod parent_link;
mod printer;
mod rounds;
mod serve;
mod warnings;

use crate::destination::{Destination, ReportArgs};
use std::path::Path;
use std::process::ExitCode;

#[derive(Debug, clap::Subcommand)]
pub enum SuiteCommand {
    /// Start the component and run its cases, as `ffx test run` does
    #[command(after_help = ffx::EXIT_CODES)]
    Run(ffx::RunArgs),
    /// Start the component and print the names of its cases, as `ffx test list-cases` does
    ListCases(component::ComponentArgs),
    /// Be the component: serve fuchsia.test.Suite on a Unix socket
    Serve(serve::ServeArgs),
}

impl SuiteCommand {
    pub fn output_dir(&self) -> Option<&Path> {
        match self {
            Self::Run(args) => args.output_dir.as_deref(),
            Self::ListCases(_) => None,
            Self::Serve(args) => args.output_dir.as_deref(),
        }
    }
}

pub fn begin(output_dir: Option<&Path>) -> anyhow::Result<Option<Destination>> {
    output_dir.map(|folder| Destination::begin(folder, &ReportArgs::default())).transpose()
}

pub fn main(command: SuiteCommand) -> anyhow::Result<ExitCode> {
    let mut executor = fuchsia_async::LocalExecutor::default();
    match command {
        SuiteCommand::Run(args) => executor.run_singlethreaded(ffx::run(&args)),
        SuiteCommand::ListCases(args) => executor.run_singlethreaded(ffx::list_cases(&args)),
        SuiteCommand::Serve(args) => executor.run_singlethreaded(serve::serve(&args)),
    }
}
