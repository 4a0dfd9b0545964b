//! `thrift-cross run`: what test.py does.

mod abbreviations;
mod args;
mod blame;
mod debug;
mod known_failures;
mod repeat;
mod stream;
mod watch;

use crate::config::BUILTIN_OUTPUT;
use crate::destination::{Destination, lock_if_used};
use crate::output::{READER_GRACE, in_background, note, print_lines, wait_for_reader};
use crate::recording;
pub use abbreviations::like_test_py;
use anyhow::Context;
pub use args::RunArgs;
use fuchsia_async::LocalExecutor;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;
use thrift_cross_diagnosis::{Budget, Diagnoser};
use thrift_cross_engine::Engine;
use thrift_cross_linux::{Interrupts, LinuxPlatform, Remotes, check_one_server};
use thrift_cross_matrix::{Case, Definition, KnownFilter, Matrix};
use thrift_cross_results::{Failures, LogPolicy, Recorder};

/// The cases to run.
struct Chosen {
    definition: Definition,
    matrix: Matrix,
    remotes: Remotes,
    /// With `--rerun-failed`.
    failed: Option<Failures>,
}

impl Chosen {
    fn load(args: &RunArgs, output: &Path) -> anyhow::Result<Self> {
        let (definition, remotes) = args.matrix.definition()?;
        let matrix = Matrix::new(&definition, &args.matrix.selection)?;
        let server_at = args.server_at.as_ref().map(|it| &*it.text);
        if server_at.is_some() {
            let forms = check_one_server(&matrix)?;
            if forms.len() > 1 {
                let forms = forms.join(", ");
                note(&format!("the selected cases need the one server to speak all of: {forms}"));
            }
        }
        let failed = args
            .rerun_failed
            .then(|| Failures::read(&definition, &matrix, server_at, output, note));
        let failed = failed.transpose()?;
        if let Some(failed) = failed.as_ref().filter(|_| args.repetition.is_wanted()) {
            failed.check_may_repeat()?;
        }
        Ok(Self { failed, definition, matrix, remotes })
    }
}

fn cases<'a>(matrix: &'a Matrix, failed: Option<&Failures>) -> Vec<&'a Case> {
    matrix.cases().filter(|case| failed.is_none_or(|failed| failed.contains(case.name()))).collect()
}

pub fn main(mut args: RunArgs) -> anyhow::Result<ExitCode> {
    args.matrix.selection.known =
        KnownFilter { skip: args.skip_known_failures, only: args.only_known_failures };
    args.matrix.selection.only_tcp = args.server_at.is_some();
    if args.is_about_known_failures() {
        return known_failures::main(&args, &output_folder(&args)?);
    }
    if args.dry_run {
        let Chosen { matrix, failed, remotes, .. } = Chosen::load(&args, &output_folder(&args)?)?;
        remotes.check()?;
        let mut names: Vec<_> =
            cases(&matrix, failed.as_ref()).into_iter().map(Case::name).collect();
        names.sort_unstable();
        print_lines(names)?;
        return Ok(ExitCode::SUCCESS);
    }
    if let Some(role) = args.debug.debug {
        return debug::main(&args, role, Chosen::load(&args, &output_folder(&args)?)?);
    }
    if !args.rerun_failed {
        let destination = begin(&args)?;
        return run(&args, Chosen::load(&args, &output_folder(&args)?)?, destination);
    }
    // A rerun that is refused leaves the last run's failures open, for the next one.
    let output = output_folder(&args)?;
    let folder = lock_if_used(&output)?;
    let chosen = Chosen::load(&args, &output)?;
    if chosen.failed.as_ref().is_some_and(Failures::is_empty) {
        print_lines(["The last run had no unexpected failures: nothing to run."])?;
        return Ok(ExitCode::SUCCESS);
    }
    run(&args, chosen, Destination::begin_in(Ok(folder), &output, &args.report)?)
}

pub fn begin(args: &RunArgs) -> anyhow::Result<Destination> {
    let output = output_folder(args).inspect_err(|_| drop(args.report.reset_junit()))?;
    Destination::begin(&output, &args.report)
}

fn run(args: &RunArgs, chosen: Chosen, mut destination: Destination) -> anyhow::Result<ExitCode> {
    let Chosen { definition, matrix, failed, mut remotes } = chosen;
    let mut described = recording::describe(&args.matrix, &definition, &matrix);
    for entry in described.run.stale_known_failures.iter().filter(|_| args.verbose) {
        note(&format!("{entry} is listed as a known failure or as flaky, but names no case"));
    }
    let mut options = args.options();
    let mut policy = LogPolicy::All;
    if let Some(failed) = &failed {
        policy = failed.prepare(&matrix, &mut described.run, &mut options, note);
    }
    args.server_at.iter().for_each(|it| described.run.note_server_at(&it.text));
    let repetition = args.repetition;
    if repetition.is_wanted() {
        described.run.repeated_cases = Some(cases(&matrix, failed.as_ref()).len());
        policy = LogPolicy::Failures { total_bytes: repeat::LOG_BYTES };
    }
    let mut interrupts = Interrupts::install()?;
    let engine =
        Engine::new(LinuxPlatform::new()?, matrix).with_rewriter(thrift_cross_rewriting::rewriter);
    let mut recorder = Recorder::new(destination.take_folder()?, described, policy)?;
    if !args.matrix.has_file() && args.output_dir.is_none() {
        note(&format!("results and logs go to {BUILTIN_OUTPUT}/; --output-dir changes that"));
    }

    let cases = cases(engine.matrix(), failed.as_ref());
    let (progress, output_failure) = watch::start_progress(repetition.case_count(cases.len()))?;
    let budget = Budget::default();
    let mut verdicts = blame::Verdicts::new();
    let work = async {
        options.agents = remotes.connect().places(&args.arguments.agent).await;
        let watcher = watch::Watcher {
            verdicts: &mut verdicts,
            recorder: &mut recorder,
            progress: &progress,
            repetition,
            streamer: args.stream.then(Default::default),
            verbose: args.verbose,
        };
        budget.start(engine.machine());
        watcher.run(&engine, &cases, &options, output_failure).await;
        let wants_diagnosis = !args.arguments.no_diagnosis && !verdicts.is_empty();
        if wants_diagnosis && !args.may_call_again() {
            note(
                "no failure is diagnosed, since that repeats calls on the running server; --call-again allows it",
            );
        } else if wants_diagnosis
            && !engine.is_interrupted()
            && save_verdicts(&destination, &mut recorder, failed.as_ref())
        {
            let reference = crate::config::reference(&definition);
            let diagnoser =
                Diagnoser { engine: &engine, options: &options, reference: reference.as_ref() };
            blame::diagnose(diagnoser, &budget, &mut recorder, verdicts, args.only_known_failures)
                .await;
        }
    };
    let mut executor = LocalExecutor::default();
    let signal =
        executor.run_singlethreaded(interrupts.supervise(work, || engine.interrupt())).signal;
    drop((options, remotes, engine));

    let mut recorded = recorder.finish();
    let mut all_ran = Ok(());
    if let Some(failed) = failed {
        all_ran = failed.check_all_ran(&recorded.results);
        destination.other_failure = all_ran.as_ref().err().map(ToString::to_string);
        recorded.results = failed.carry_over(recorded.results, note);
    }
    let (status, summary) = match destination.finish(recorded) {
        Ok(summary) => (Ok(summary.status), Some(summary)),
        Err(error) => (Err(error), None),
    };
    let printed = in_background(move || {
        progress.finish()?;
        summary.map_or(Ok(()), |summary| summary.print())
    })?;
    let deadline = signal.map(|_| Instant::now() + READER_GRACE);
    let waited = executor.run_singlethreaded(wait_for_reader(printed, &mut interrupts, deadline));
    let status = status?;
    if let Some(signal) = signal.or(waited.signal) {
        // After a hang-up there is no terminal to print on, which is no further error.
        return Ok(ExitCode::from(128 + signal as u8));
    }
    waited.printed.transpose().context("cannot write to standard output")?;
    all_ran?;
    Ok(status)
}

/// A runner that is killed during a diagnosis must have lost no verdict. If this returns false
/// there is no diagnosis, and the last save reports the cause.
fn save_verdicts(
    destination: &Destination,
    recorder: &mut Recorder,
    failed: Option<&Failures>,
) -> bool {
    let mut results = recorder.snapshot();
    if let Some(failed) = failed {
        // The last save gives the notes.
        results = failed.carry_over(results, |_| ());
    }
    destination.save_verdicts(results, recorder.folder()).is_ok()
}

fn output_folder(args: &RunArgs) -> anyhow::Result<PathBuf> {
    args.matrix.output_folder(args.output_dir.as_deref())
}
