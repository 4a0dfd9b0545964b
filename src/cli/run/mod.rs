//! `thrift-cross run`: what test.py does.

mod args;
mod failed;
mod known_failures;
mod watch;

use crate::config::REFERENCE_TARGET;
use crate::reporting::note;
use anyhow::Context;
pub use args::{RunArgs, like_test_py};
use failed::Failures;
use fuchsia_async::LocalExecutor;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use thrift_cross_engine::{Engine, Rules};
use thrift_cross_linux::{Interrupts, LinuxPlatform, Supervised};
use thrift_cross_matrix::{Case, Definition, KnownFilter, Matrix};
use thrift_cross_report::{Baseline, Report};
use thrift_cross_results::{LogPolicy, Recorder, Results, RunFacts, Subset, SubsetKind};
use watch::Watcher;

/// The built-in matrix has no folder of its own.
const BUILTIN_OUTPUT: &str = "thrift-cross-output";

pub fn main(mut args: RunArgs) -> anyhow::Result<ExitCode> {
    args.matrix.selection.known =
        KnownFilter { skip: args.skip_known_failures, only: args.only_known_failures };
    let definition = args.matrix.definition()?;
    let output = output_folder(&args, &definition);
    if args.update_expected_failures.is_some() || args.print_expected_failures.is_some() {
        return known_failures::main(&args, definition, &output);
    }
    let matrix = Matrix::new(&definition, &args.matrix.selection)?;
    let failed = args.rerun_failed.then(|| Failures::read(&matrix, &output)).transpose()?;
    let is_chosen =
        |case: &&Case| failed.as_ref().is_none_or(|failed| failed.contains(case.name()));
    if args.dry_run {
        print_names(matrix.cases().filter(is_chosen))?;
        return Ok(ExitCode::SUCCESS);
    }
    if failed.as_ref().is_some_and(Failures::is_empty) {
        writeln!(io::stdout(), "The last run had no unexpected failures: nothing to run.")?;
        return Ok(ExitCode::SUCCESS);
    }

    let baseline = args.report.baseline(&output)?;
    args.report.check_destination()?;
    let facts = facts(&args, &definition, &matrix);
    let recorder = Recorder::create(&output, Rules::LINUX.name, facts, LogPolicy::All)?;
    Results::announce(&output)?;
    if args.matrix.builtin && args.output_dir.is_none() {
        note(&format!("results and logs go to {BUILTIN_OUTPUT}/; --output-dir changes that"));
    }
    // Before the platform exists, which would take git for a stray process.
    let revision = if args.matrix.builtin { None } else { revision(matrix.folder()) };

    let mut interrupts = Interrupts::install()?;
    let engine = Engine::new(LinuxPlatform::new()?, matrix);
    let cases: Vec<_> = engine.matrix().cases().filter(is_chosen).collect();
    let options = args.options();
    let mut watcher = Watcher::new(recorder, cases.len(), args.verbose)?;
    let run = watcher.run(&engine, &cases, &options);
    let ending = LocalExecutor::default()
        .run_singlethreaded(interrupts.supervise(run, || engine.interrupt()));
    drop(engine);
    conclude(&args, watcher, &ending, &output, revision, baseline, failed)
}

/// The files come first: the reader of standard output may be slow, or gone.
fn conclude(
    args: &RunArgs,
    mut watcher: Watcher,
    ending: &Supervised<()>,
    output: &Path,
    revision: Option<String>,
    baseline: Option<Baseline>,
    failed: Option<Failures>,
) -> anyhow::Result<ExitCode> {
    watcher.abandon();
    let mut results = watcher.recorder.finish();
    results.revision = revision.unwrap_or_default();
    let mut all_ran = Ok(());
    if let Some(failed) = failed {
        all_ran = failed.check_all_ran(&results);
        results = failed.carry_over(results);
    }
    let saved = results.write(output);
    let report = Report::new(&results, output, baseline);
    let written =
        watcher.write_error.map_or(saved, Err).and_then(|()| args.report.write_files(&report));
    let printed = watcher.progress.finish();
    written?;
    let status = printed.and_then(|()| args.report.conclude(&report));
    if let Some(signal) = ending.signal {
        // After a hang-up there is no terminal to print on, which is no further error.
        return Ok(ExitCode::from(128 + signal as u8));
    }
    let status = status.context("cannot write to standard output")?;
    all_ran?;
    Ok(status)
}

/// Relative to the current folder where it can be, since the summary's commands show it.
fn output_folder(args: &RunArgs, definition: &Definition) -> PathBuf {
    if let Some(folder) = &args.output_dir {
        return folder.clone();
    }
    if args.matrix.builtin {
        return BUILTIN_OUTPUT.into();
    }
    let home = definition.home();
    match std::env::current_dir().ok().and_then(|here| home.strip_prefix(here).ok()) {
        Some(below) if below.as_os_str().is_empty() => ".".into(),
        Some(below) => below.into(),
        None => home,
    }
}

fn print_names<'a>(cases: impl Iterator<Item = &'a Case>) -> io::Result<()> {
    let mut names: Vec<_> = cases.map(Case::name).collect();
    names.sort_unstable();
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    names.iter().try_for_each(|name| writeln!(out, "{name}"))?;
    out.flush()
}

fn facts(args: &RunArgs, definition: &Definition, matrix: &Matrix) -> RunFacts {
    let rerun = Subset { kind: SubsetKind::RerunFailed, of: matrix.cases().len() };
    let mut facts = RunFacts::of(matrix);
    if facts.stale_known_failures.iter().any(|name| name.contains(REFERENCE_TARGET))
        && let Ok(widest) = args.matrix.widest(definition)
    {
        facts.stale_known_failures = widest.stale_known_failures().to_vec();
    }
    let subset = if args.rerun_failed { Some(rerun) } else { facts.subset };
    RunFacts { arguments: args.arguments_for_reruns(), subset, ..facts }
}

/// `None` without git, or outside a repository.
fn revision(folder: &Path) -> Option<String> {
    let mut git = Command::new("git");
    git.args(["rev-parse", "--short", "HEAD"]).current_dir(folder);
    let answer =
        git.stderr(Stdio::null()).output().ok().filter(|answer| answer.status.success())?;
    Some(String::from_utf8_lossy(&answer.stdout).trim().into())
}
