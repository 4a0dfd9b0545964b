//! A Run's options and `arguments`, as the engine takes them.

use clap::{ArgAction, CommandFactory, Parser};
use fidl_fuchsia_test as ftest;
use std::num::NonZeroUsize;
use thrift_cross_engine::RunOptions;
use thrift_cross_remote::without_tokens;

#[derive(Debug, thiserror::Error)]
#[error("{0}\nusage: {usage}", usage = Arguments::usage())]
pub(crate) struct UsageError(String);

// The arguments of a Run, which are also flags of `thrift-cross run`.
#[derive(Clone, Debug, clap::Args)]
pub struct Arguments {
    /// Try a failed case up to N more times; a later pass counts, as flaky
    #[arg(short, long, value_name = "N", default_value_t = 0)]
    retry_count: usize,

    /// An argument for every server; may be repeated
    #[arg(long, value_name = "ARG", allow_hyphen_values = true)]
    server_arg: Vec<String>,

    /// An argument for every client; may be repeated
    #[arg(long, value_name = "ARG", allow_hyphen_values = true)]
    client_arg: Vec<String>,

    /// Keep one server for successive clients: faster, but cases are less isolated
    #[arg(long)]
    reuse_servers: bool,

    /// Do not run failed cases again to find whose fault they are
    #[arg(long)]
    pub no_diagnosis: bool,

    /// Where the agent of a --remote-matrix listens, as it prints that; may be repeated
    #[arg(long, value_name = "ADDRESS/TOKEN")]
    pub agent: Vec<String>,
}

#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true, args_override_self = true)]
struct ArgumentList {
    #[command(flatten)]
    arguments: Arguments,
}

impl Arguments {
    pub fn options(self) -> RunOptions {
        RunOptions {
            retry_count: self.retry_count,
            reuse_servers: self.reuse_servers,
            server_args: self.server_arg,
            client_args: self.client_arg,
            ..RunOptions::default()
        }
    }

    /// All of them, on one line.
    pub fn usage() -> String {
        let mut command = ArgumentList::command();
        command.build();
        let flags = command.get_arguments().map(|flag| match flag.get_action() {
            ArgAction::Append => format!("[{flag}]..."),
            _ => format!("[{flag}]"),
        });
        flags.collect::<Vec<_>>().join(" ").replace(['<', '>'], "")
    }
}

/// Also gives the arguments themselves, for those that are not the engine's.
pub(crate) fn parse(options: ftest::RunOptions) -> Result<(RunOptions, Arguments), UsageError> {
    let words = options.arguments.unwrap_or_default();
    let list = ArgumentList::try_parse_from(&words).map_err(|error| {
        UsageError(without_tokens(&error.to_string(), &words).lines().take(1).collect())
    })?;
    let at_least_one =
        |parallel: u16| NonZeroUsize::new(parallel.into()).unwrap_or(NonZeroUsize::MIN);
    let options = RunOptions {
        parallel: options.parallel.map(at_least_one),
        run_known_failures: options.include_disabled_tests.unwrap_or(false),
        ..list.arguments.clone().options()
    };
    Ok((options, list.arguments))
}
