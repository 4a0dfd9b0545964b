//! `suite run` and `suite list-cases`: ffx's flags and exit codes.

use super::component::Component;
use super::console::{Console, Outcome};
use super::filter::{self, Filter};
use super::manager::{self, Manager};
use crate::config::MatrixArgs;
use anyhow::{Context, bail};
use fidl_fuchsia_test as ftest;
use fuchsia_async::TimeoutExt;
use futures::channel::oneshot;
use futures::future::{self, Either};
use futures::{FutureExt, TryFutureExt};
use std::cell::RefCell;
use std::io::{self, Write};
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::task::Poll;
use std::time::Duration;
use thrift_cross_linux::Interrupts;

const TIMED_OUT: u8 = 21;
const CANNOT_CONNECT: u8 = 28;

pub(super) const EXIT_CODES: &str = "Exit codes: 0 passed; 1 failed, did not finish, cancelled or \
    could not list the cases; 2 bad usage; 21 timed out; 28 could not start the component";

#[derive(Debug, clap::Args)]
pub struct RunArgs {
    /// Only cases whose whole name matches; with a leading "-", only those that do not. Repeatable
    #[arg(long, value_name = "GLOB", allow_hyphen_values = true)]
    test_filter: Vec<Filter>,

    /// Pass if the filters match no case
    #[arg(long)]
    no_cases_equals_success: bool,

    /// The most cases at once [default: adapt to the machine]
    #[arg(long, value_name = "N")]
    parallel: Option<u16>,

    /// Run the known failures too
    #[arg(long)]
    run_disabled: bool,

    /// A limit for the whole suite; 0 means none
    #[arg(short, long, value_name = "SECONDS", default_value_t = 0)]
    timeout: u32,

    /// Run the suite this many times
    #[arg(long, value_name = "N", default_value_t = NonZeroU32::MIN)]
    count: NonZeroU32,

    /// Also write logs, results.json and the report page to this folder
    #[arg(long, alias = "output-directory", value_name = "DIR")]
    output_dir: Option<PathBuf>,

    /// For the suite: --retry-count N, --server-arg ARG, --client-arg ARG, --reuse-servers
    #[arg(last = true, value_name = "ARGS")]
    arguments: Vec<String>,

    #[command(flatten)]
    matrix: MatrixArgs,
}

pub(super) async fn list_cases(matrix: &MatrixArgs) -> anyhow::Result<ExitCode> {
    with_component(matrix, None, async |_, names| {
        let lines: String = names.iter().flat_map(|name| [name, "\n"]).collect();
        io::stdout().write_all(lines.as_bytes())?;
        Ok(ExitCode::SUCCESS)
    })
    .await
}

pub(super) async fn run(args: &RunArgs) -> anyhow::Result<ExitCode> {
    with_component(&args.matrix, args.output_dir.as_deref(), async |component, mut names| {
        names.retain(|name| filter::keeps(&args.test_filter, name));
        if names.is_empty() && !args.test_filter.is_empty() && !args.no_cases_equals_success {
            bail!("no test cases matched --test-filter; `suite list-cases` prints their names");
        }
        let options = ftest::RunOptions {
            include_disabled_tests: Some(args.run_disabled),
            parallel: args.parallel,
            arguments: Some(args.arguments.clone()),
            ..Default::default()
        };
        let console = RefCell::new(Console::new(url(&args.matrix)?));
        let manager = Manager { suite: &component.suite, options, console: &console };
        Ok(match flushing(&console, run_rounds(args, component, &manager, &names)).await? {
            Outcome::Passed => ExitCode::SUCCESS,
            Outcome::TimedOut => TIMED_OUT.into(),
            _ => ExitCode::FAILURE,
        })
    })
    .await
}

/// Starts the component, lists its cases for `work`, and stops it again.
async fn with_component(
    matrix: &MatrixArgs,
    output_dir: Option<&Path>,
    work: impl AsyncFnOnce(&Component, Vec<String>) -> anyhow::Result<ExitCode>,
) -> anyhow::Result<ExitCode> {
    let component = match Component::start(matrix, output_dir) {
        Ok(component) => component,
        Err(error) => {
            writeln!(io::stderr(), "error: cannot start the component: {error}")?;
            return Ok(CANNOT_CONNECT.into());
        }
    };
    let listed = manager::enumerate(&component.suite).err_into();
    let result = listed.and_then(|names| work(&component, names)).boxed_local().await;
    match component.stop().await {
        // It has said what is wrong. An error of ours would only say that it has gone.
        Some(status) if status.code() == Some(1) => Ok(ExitCode::FAILURE),
        Some(status) if !status.success() => bail!("the component ended with {status}"),
        _ => result,
    }
}

/// What stands in the place of a component's URL.
fn url(matrix: &MatrixArgs) -> anyhow::Result<String> {
    if matrix.builtin {
        return Ok("thrift-cross:builtin".into());
    }
    Ok(format!("file://{}", std::path::absolute(matrix.file()?)?.display()))
}

/// Gives the worst outcome of the `--count` rounds.
async fn run_rounds(
    args: &RunArgs,
    component: &Component,
    manager: &Manager<'_>,
    names: &[String],
) -> anyhow::Result<Outcome> {
    let mut interrupts = Interrupts::install().context("cannot handle signals")?;
    let (rounds, mut worst) = (args.count.get(), Outcome::Passed);
    for round in 1..=rounds {
        manager.console.borrow_mut().suite_started();
        let limit = match args.timeout {
            0 => Duration::MAX,
            seconds => Duration::from_secs(seconds.into()),
        };
        let cases = Box::pin(manager.run(names).on_timeout(limit, || Ok(Outcome::TimedOut)));
        let (cancel, cancelled) = oneshot::channel::<()>();
        let work = future::select(cancelled, cases).then(async |first| match first {
            Either::Left((_, _open_run)) => {
                component.interrupt().map(|()| Ok(Outcome::Cancelled)).await
            }
            Either::Right((outcome, _)) => outcome,
        });
        let supervised = interrupts.supervise(work, || drop(cancel)).await;
        let outcome = supervised.output.unwrap_or(Ok(Outcome::Cancelled))?;
        manager
            .console
            .borrow_mut()
            .suite_stopped(outcome, (rounds > 1).then_some((round, rounds)));
        worst = worst.max(outcome);
        if outcome > Outcome::Failed {
            break;
        }
    }
    Ok(worst)
}

/// Flushes the console whenever `work` waits, so that output is live yet written in large pieces.
/// Ends `work` if it cannot be written.
async fn flushing<T>(
    console: &RefCell<Console>,
    work: impl Future<Output = anyhow::Result<T>>,
) -> anyhow::Result<T> {
    let mut work = Box::pin(work);
    future::poll_fn(|cx| {
        let progress = work.poll_unpin(cx);
        match console.borrow_mut().flush().context("cannot write to standard output") {
            Ok(()) => progress,
            Err(error) => Poll::Ready(Err(error)),
        }
    })
    .await
}
