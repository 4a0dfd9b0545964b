//! A Run's options and `arguments`, as the engine takes them.

use clap::Parser;
use fidl_fuchsia_test as ftest;
use std::num::NonZeroUsize;
use thrift_cross_engine::RunOptions;

#[derive(Debug, thiserror::Error)]
#[error(
    "{0}\nusage: [--retry-count N] [--server-arg ARG]... [--client-arg ARG]... [--reuse-servers]"
)]
pub(crate) struct UsageError(String);

#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true, args_override_self = true)]
struct Arguments {
    #[arg(long, value_name = "N", default_value_t = 0)]
    retry_count: usize,
    #[arg(long, value_name = "ARG", allow_hyphen_values = true)]
    server_arg: Vec<String>,
    #[arg(long, value_name = "ARG", allow_hyphen_values = true)]
    client_arg: Vec<String>,
    #[arg(long)]
    reuse_servers: bool,
}

pub(crate) fn parse(options: ftest::RunOptions) -> Result<RunOptions, UsageError> {
    let arguments = Arguments::try_parse_from(options.arguments.unwrap_or_default())
        .map_err(|error| UsageError(error.to_string().lines().take(1).collect()))?;
    let at_least_one =
        |parallel: u16| NonZeroUsize::new(parallel.into()).unwrap_or(NonZeroUsize::MIN);
    Ok(RunOptions {
        parallel: options.parallel.map(at_least_one),
        run_known_failures: options.include_disabled_tests.unwrap_or(false),
        retry_count: arguments.retry_count,
        reuse_servers: arguments.reuse_servers,
        server_args: arguments.server_arg,
        client_args: arguments.client_arg,
        ..RunOptions::default()
    })
}
