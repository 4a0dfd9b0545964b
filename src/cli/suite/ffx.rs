//! `suite run` and `suite list-cases`: ffx's flags and exit codes.

use super::component::{Component, ComponentArgs};
use super::console::{Console, Outcome};
use super::filter::{self, Filter};
use super::manager;
use super::printer::Printer;
use super::rounds::Rounds;
use crate::config::MatrixArgs;
use crate::output::{print_lines, say, wait_for_reader};
use anyhow::{Context, bail};
use fidl_fuchsia_test as ftest;
use futures::{FutureExt, TryFutureExt, future};
use std::cell::RefCell;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::task::Poll;
use std::time::Duration;
use thrift_cross_linux::Interrupts;
use thrift_cross_suite::Arguments;

const TIMED_OUT: u8 = 21;
const CANNOT_CONNECT: u8 = 28;
const CANNOT_PRINT: &str = "cannot write to standard output";

pub(super) const EXIT_CODES: &str = "Exit codes: 0 passed; 1 failed, tested nothing, did not finish, cancelled or \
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
    pub output_dir: Option<PathBuf>,

    #[command(flatten)]
    component: ComponentArgs,

    #[arg(last = true, value_name = "ARGS", help_heading = None::<&str>)]
    #[arg(help = format!("For the suite: {}", Arguments::usage()))]
    arguments: Vec<String>,
}

pub(super) async fn list_cases(args: &ComponentArgs) -> anyhow::Result<ExitCode> {
    let listed = with_component(args, None, async |component, names| {
        match component.link.silent_agents().first() {
            Some(name) => bail!("an agent has not greeted; `suite run` says why, in {name}"),
            None => Ok(names),
        }
    });
    match listed.await? {
        Ok(names) => Ok(print_lines(names).map(|()| ExitCode::SUCCESS)?),
        Err(status) => Ok(status),
    }
}

pub(super) async fn run(args: &RunArgs) -> anyhow::Result<ExitCode> {
    let output_dir = args.output_dir.as_deref();
    let mut interrupts = None;
    let mut deadline = None;
    let mut console = None;
    let ran = with_component(&args.component, output_dir, async |component, mut names| {
        // The filters might have kept some of the cases that are unknown.
        let silent_agents = component.link.silent_agents();
        let mut is_kept = filter::kept(&args.test_filter, &names).into_iter();
        names.retain(|name| is_kept.next() == Some(true) || silent_agents.contains(name));
        if names.is_empty() && !args.test_filter.is_empty() && !args.no_cases_equals_success {
            bail!("no test cases matched --test-filter; `suite list-cases` prints their names");
        }
        let interrupts = interrupts.insert(Interrupts::install().context("cannot handle signals")?);
        let matrix = &args.component.matrix;
        let started = Console::new(Printer::start()?, url(matrix)?, matrix.selection.conformance);
        let shown = console.insert(RefCell::new(started));
        let options = ftest::RunOptions {
            include_disabled_tests: Some(args.run_disabled),
            parallel: args.parallel,
            arguments: Some(args.arguments.clone()),
            ..Default::default()
        };
        let limit = (args.timeout > 0).then(|| Duration::from_secs(args.timeout.into()));
        let rounds = Rounds {
            count: args.count.get(),
            limit,
            options,
            component,
            console: shown,
            names: &names,
        };
        let outcome = flushing(shown, rounds.run(interrupts, &mut deadline)).await;
        outcome.inspect_err(|_| drop(console.take()))?
    });
    let ran = ran.await;

    // The programs have ended and the results are written, so only the reader is left to wait for.
    let mut unprinted = None;
    if let Some((console, interrupts)) = console.zip(interrupts.as_mut()) {
        let waited =
            wait_for_reader(console.into_inner().printer.finish(), interrupts, deadline).await;
        match (waited.printed, waited.signal) {
            (Some(printed), _) => printed.context(CANNOT_PRINT)?,
            (None, Some(_)) => unprinted = Some(Outcome::Cancelled),
            (None, None) => unprinted = Some(Outcome::TimedOut),
        }
    }
    Ok(match ran?.map(|outcome| unprinted.map_or(outcome, |it| it.max(outcome))) {
        Ok(Outcome::Passed) => ExitCode::SUCCESS,
        Ok(Outcome::TimedOut) => TIMED_OUT.into(),
        Ok(_) => ExitCode::FAILURE,
        Err(status) => status,
    })
}

/// Starts the component, lists its cases for `work`, and stops it again. The inner error is the
/// exit status for a failure that has been reported already.
async fn with_component<T>(
    args: &ComponentArgs,
    output_dir: Option<&Path>,
    work: impl AsyncFnOnce(&Component, Vec<String>) -> anyhow::Result<T>,
) -> anyhow::Result<Result<T, ExitCode>> {
    let component = match Component::start(args, output_dir) {
        Ok(component) => component,
        Err(error) => {
            say(&format!("error: cannot start the component: {error}"));
            super::begin(output_dir)?;
            return Ok(Err(CANNOT_CONNECT.into()));
        }
    };
    let listed = manager::enumerate(&component.suite).err_into();
    let result = listed.and_then(|names| work(&component, names)).boxed_local().await;
    match component.stop().await {
        // It has said what is wrong. An error of ours would only say that it has gone.
        Some(status) if status.code() == Some(1) => Ok(Err(ExitCode::FAILURE)),
        Some(status) if !status.success() => bail!("the component ended with {status}"),
        _ => result.map(Ok),
    }
}

/// What stands in the place of a component's URL.
fn url(matrix: &MatrixArgs) -> anyhow::Result<String> {
    if !matrix.has_file() {
        return Ok(format!("thrift-cross:{}", if matrix.builtin { "builtin" } else { "agents" }));
    }
    Ok(format!("file://{}", std::path::absolute(matrix.file()?)?.display()))
}

/// Flushes the console whenever `work` waits, so that output is live yet written in large pieces.
/// Ends `work` if it cannot be written.
async fn flushing<T>(
    console: &RefCell<Console>,
    work: impl Future<Output = T>,
) -> anyhow::Result<T> {
    let mut work = Box::pin(work);
    future::poll_fn(|cx| {
        let progress = work.poll_unpin(cx);
        if let Poll::Ready(printed) = console.borrow_mut().printer.poll_flush(cx) {
            printed.context(CANNOT_PRINT)?;
        }
        progress.map(Ok)
    })
    .await
}
