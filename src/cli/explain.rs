//! `thrift-cross explain`: the conversation of any case, and whose fault its failure is.

use crate::config::MatrixArgs;
use crate::output::{note, print_lines};
use fuchsia_async::LocalExecutor;
use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fs, io};
use thrift_cross_diagnosis::{Diagnoser, Diagnosis, Subject};
use thrift_cross_engine::text::printable;
use thrift_cross_engine::{Engine, EventKind, RunOptions, Status};
use thrift_cross_linux::{Interrupts, LinuxPlatform};
use thrift_cross_matrix::{Case, Definition, Matrix, PerRole, Reference};
use thrift_cross_report::blame_groups;
use thrift_cross_results::{Failures, RerunError, Turn, WriteError, capture_name, replace_file};
use thrift_cross_suite::Arguments;

/// Recordings are held for this many cases at a time.
const BATCH: usize = 32;

const EXIT_CODES: &str = "\
Exit status:
  0      the cases were explained, whether they pass or fail
  1      no case could run, or another error
  2      bad usage
  128+N  stopped by signal N";

#[derive(Debug, clap::Args)]
#[command(after_help = EXIT_CODES, mut_arg("no_diagnosis", |flag| flag.hide(true)))]
pub struct ExplainArgs {
    #[command(flatten)]
    matrix: MatrixArgs,

    /// Work through the known failures, and group them by side and fault
    #[arg(short, long, help_heading = "Selection")]
    only_known_failures: bool,

    /// Work through the unexpected failures of the last run, and group them by side and fault
    #[arg(long, alias = "rerun-failed", help_heading = "Selection")]
    #[arg(conflicts_with_all = ["only_known_failures", "shard", "pairwise"])]
    failed: bool,

    /// With --failed: the output folder of that run [default: as for run]
    #[arg(long, value_name = "DIR", requires = "failed", help_heading = "Selection")]
    output_dir: Option<PathBuf>,

    /// How many pairs run at once [default: as many as the machine can take]
    #[arg(short, long, value_name = "N", help_heading = "Running")]
    jobs: Option<NonZeroUsize>,

    #[command(flatten, next_help_heading = "Running")]
    arguments: Arguments,

    /// Print the start of each message's bytes too
    #[arg(long, help_heading = "Results")]
    bytes: bool,

    /// Save each recording in this folder, as CASE.pcapng
    #[arg(long, value_name = "DIR", help_heading = "Results")]
    capture_dir: Option<PathBuf>,
}

impl ExplainArgs {
    /// Whether the cases are summed up by their blame, in the place of their conversations.
    fn groups_by_blame(&self) -> bool {
        self.only_known_failures || self.failed
    }
}

struct Explained<'a> {
    case: &'a Case,
    status: Status,
    diagnosis: Diagnosis,
}

pub fn main(mut args: ExplainArgs) -> anyhow::Result<ExitCode> {
    let selection = &mut args.matrix.selection;
    anyhow::ensure!(
        args.only_known_failures || args.failed || !selection.to_args().is_empty(),
        "name the cases to explain, or give --failed for the last run's failures \
         or -o for the known ones; `thrift-cross list` has the names"
    );
    selection.known.only = args.only_known_failures;
    let (definition, mut remotes) = args.matrix.definition()?;
    let matrix = Matrix::new(&definition, &args.matrix.selection)?;
    anyhow::ensure!(matrix.cases().len() > 0, "no known failure is among the selected cases");
    let failed = args.failed.then(|| last_failures(&args, &definition, &matrix)).transpose()?;
    if failed.as_ref().is_some_and(Failures::is_empty) {
        print_lines(["The last run had no unexpected failures: nothing to explain."])?;
        return Ok(ExitCode::SUCCESS);
    }
    let reference = crate::config::reference(&definition);
    let mut interrupts = Interrupts::install()?;
    let engine =
        Engine::new(LinuxPlatform::new()?, matrix).with_rewriter(thrift_cross_rewriting::rewriter);
    let is_wanted = |case: &&Case| failed.as_ref().is_none_or(|it| it.contains(case.name()));
    let cases = pairs_in_turn(engine.matrix().cases().filter(is_wanted));

    let mut all = Vec::new();
    let mut saved = Ok(());
    let work = async {
        let mut options = RunOptions {
            parallel: args.jobs,
            run_known_failures: true,
            merge_output: true,
            agents: remotes.connect().places(&args.arguments.agent).await,
            ..args.arguments.clone().options()
        };
        failed.iter().for_each(|failed| failed.pass_on_arguments(&mut options, note));
        for batch in cases.chunks(BATCH) {
            let mut batch = explain(&engine, &options, reference.as_ref(), batch).await;
            saved = batch.iter_mut().try_for_each(|it| it.put_aside(&args));
            all.append(&mut batch);
            if saved.is_err() || engine.is_interrupted() {
                break;
            } else if cases.len() > BATCH {
                note(&format!("{} of {} cases explained", all.len(), cases.len()));
            }
        }
    };
    let supervised = interrupts.supervise(work, || engine.interrupt());
    if let Some(signal) = LocalExecutor::default().run_singlethreaded(supervised).signal {
        return Ok(ExitCode::from(128 + signal as u8));
    }
    saved?;
    drop(interrupts);
    let positions: HashMap<_, _> = engine.matrix().cases().map(Case::name).zip(0..).collect();
    all.sort_by_key(|it| positions[it.case.name()]);
    print(&all, &args)?;
    let has_run = |it: &Explained<'_>| matches!(it.status, Status::Judged(_));
    anyhow::ensure!(all.iter().any(has_run), "nothing was explained: every case was skipped");
    Ok(ExitCode::SUCCESS)
}

/// Those that `run --rerun-failed` would take. The results are only read.
fn last_failures(
    args: &ExplainArgs,
    definition: &Definition,
    matrix: &Matrix,
) -> anyhow::Result<Failures> {
    let output = args.matrix.output_folder(args.output_dir.as_deref())?;
    Failures::read(definition, matrix, None, &output, note).map_err(|error| match error {
        RerunError::OtherServer(address) => anyhow::anyhow!(
            "the last run tested the server at {address}, and explain starts its own; \
             `run --server-at` with --call-again diagnoses failures there"
        ),
        RerunError::AfterPartialRun | RerunError::AfterStrictFailure { .. } => anyhow::anyhow!(
            "the last run did not pass, but no selected case failed unexpectedly in it; \
             `thrift-cross summary` says why"
        ),
        other => other.into(),
    })
}

/// The first case of each pair, then the second, and so on. Cases that share a program are
/// diagnosed one after another, so a batch of one pair would leave the machine idle.
fn pairs_in_turn<'a>(cases: impl Iterator<Item = &'a Case>) -> Vec<&'a Case> {
    let mut counts = HashMap::new();
    let mut turns = Vec::new();
    for case in cases {
        let count: &mut usize = counts.entry((&case.id().server, &case.id().client)).or_default();
        *count += 1;
        turns.push((*count, case));
    }
    turns.sort_by_key(|&(turn, _)| turn);
    turns.into_iter().map(|(_, case)| case).collect()
}

/// The verdict comes first and with no relay, as in `run`.
async fn explain<'a>(
    engine: &Engine,
    options: &RunOptions,
    reference: Option<&Reference>,
    cases: &[&'a Case],
) -> Vec<Explained<'a>> {
    let unexplained =
        |&case| Explained { case, status: Status::Interrupted, diagnosis: Diagnosis::default() };
    let mut all: Vec<_> = cases.iter().map(unexplained).collect();
    let run = engine.run(cases, options, |event| {
        if let EventKind::CaseFinished(outcome) = event.kind {
            all[event.index].status = outcome.status.clone();
        }
    });
    run.await;
    let judged = all.iter_mut().filter_map(|it| match &it.status {
        Status::Judged(verdict) => {
            let usual_lines = PerRole::default();
            Some((
                Subject { case: it.case, verdict: verdict.clone(), usual_lines },
                &mut it.diagnosis,
            ))
        }
        _ => None,
    });
    let (subjects, places): (Vec<_>, Vec<_>) = judged.unzip();
    let diagnoses = Diagnoser { engine, options, reference }.diagnose(&subjects, None).await;
    places.into_iter().zip(diagnoses).for_each(|(place, diagnosis)| *place = diagnosis);
    all
}

impl Explained<'_> {
    /// Saves or drops what will not be printed.
    fn put_aside(&mut self, args: &ExplainArgs) -> Result<(), WriteError> {
        if args.groups_by_blame() {
            self.diagnosis.conversation = Vec::new();
        }
        match (&args.capture_dir, self.diagnosis.capture.take()) {
            (Some(folder), Some(capture)) => save(folder, self.case, &capture),
            _ => Ok(()),
        }
    }

    fn headline(&self) -> String {
        match &self.status {
            Status::Judged(verdict) => format!("{}: {verdict}", self.case.name()),
            Status::Skipped(skip) => format!("{}: skipped: {skip}", self.case.name()),
            Status::Interrupted => format!("{}: interrupted", self.case.name()),
        }
    }

    fn lines(&self, with_bytes: bool) -> Vec<String> {
        let turns =
            self.diagnosis.conversation.iter().flat_map(|turn| turn_lines(turn, with_bytes));
        let blame = self.diagnosis.blame.iter().flat_map(|blame| blame.lines(self.case.id()));
        let blame = blame.map(|line| format!("  {line}"));
        [self.headline()].into_iter().chain(turns).chain([String::new()]).chain(blame).collect()
    }
}

fn save(folder: &Path, case: &Case, capture: &[u8]) -> Result<(), WriteError> {
    fs::create_dir_all(folder).map_err(WriteError::at(folder))?;
    replace_file(&folder.join(capture_name(case.name())), |out| out.write_all(capture))
}

fn turn_lines(turn: &Turn, with_bytes: bool) -> impl Iterator<Item = String> {
    let mark = if turn.at_fault { "!" } else { " " };
    let bytes = (with_bytes && !turn.bytes.is_empty()).then(|| format!("{:11}{}", "", turn.bytes));
    [format!("{mark} {} | {}", turn.from, turn.text)].into_iter().chain(bytes)
}

fn print(all: &[Explained<'_>], args: &ExplainArgs) -> io::Result<()> {
    let mut lines = Vec::new();
    if args.groups_by_blame() {
        let blamed =
            || all.iter().filter_map(|it| Some((it.case.id(), it.diagnosis.blame.as_ref()?)));
        for group in blame_groups(blamed()) {
            lines.extend(group.lines(usize::MAX).into_iter().chain([String::new()]));
        }
        lines.extend(all.iter().filter(|it| it.diagnosis.blame.is_none()).map(Explained::headline));
        let named = blamed().filter(|(_, blame)| blame.names_a_side()).count();
        let fails = |it: &&Explained<'_>| matches!(&it.status, Status::Judged(it) if !it.passed());
        let failing = all.iter().filter(fails).count();
        lines.push(format!("A side is named for {named} of the {failing} that fail."));
    } else {
        let cases: Vec<_> = all.iter().map(|it| it.lines(args.bytes).join("\n")).collect();
        lines.push(cases.iter().map(|text| text.trim_end()).collect::<Vec<_>>().join("\n\n"));
    }
    print_lines(lines.iter().map(|line| printable(line.as_bytes())))
}
