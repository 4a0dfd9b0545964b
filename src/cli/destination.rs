//! Where `run`, `merge` and the Suite leave their results: the output folder and the JUnit file.

use crate::junit_file;
use crate::output::note;
use anyhow::Context;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use thrift_cross_report::{Baseline, Report, stdout, strict_failures};
use thrift_cross_results::{OutputFolder, ReadError, Recorded, Results, WriteError};

#[derive(Clone, Debug, Default, clap::Args)]
pub struct ReportArgs {
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE", help_heading = "Results")]
    junit: Option<PathBuf>,

    /// Say what has changed since the run in this folder [default: the last run in the output
    /// folder]
    #[arg(long, value_name = "DIR", help_heading = "Results")]
    baseline: Option<PathBuf>,

    /// Also fail if a known failure passes or has changed, a pass took a retry or a rerun, or a client hung after a wrong reply
    #[arg(long, help_heading = "Results")]
    strict: bool,
}

impl ReportArgs {
    pub fn reset_junit(&self) -> Result<(), WriteError> {
        self.junit.as_deref().map_or(Ok(()), junit_file::reset)
    }

    fn baseline(&self, output: &Path) -> Result<Option<Baseline>, ReadError> {
        Ok(match &self.baseline {
            Some(folder) => Some(Baseline::new("the baseline", Results::read(folder)?)),
            // Nobody asked for this comparison, so a bad file must not stop the run.
            None => Results::read(output).ok().map(|last| Baseline::new("the last run", last)),
        })
    }
}

pub struct Destination {
    path: PathBuf,
    args: ReportArgs,
    /// A folder that no run has used is made only when there is something to put in it.
    folder: Option<OutputFolder>,
    baseline: Option<Baseline>,
    /// Why the command will fail whatever its verdicts are, for the page to say.
    pub other_failure: Option<String>,
}

impl Destination {
    /// The first step of a command, before anything else can refuse it. From here on nothing that
    /// an earlier run left passes for this one's.
    pub fn begin(path: &Path, args: &ReportArgs) -> anyhow::Result<Self> {
        Self::begin_in(lock_if_used(path), path, args)
    }

    /// For a command that had to read the last results first, under [`lock_if_used`].
    pub fn begin_in(
        folder: anyhow::Result<Option<OutputFolder>>,
        path: &Path,
        args: &ReportArgs,
    ) -> anyhow::Result<Self> {
        // Each step is taken even if another has failed.
        let junit = args.reset_junit();
        let baseline = args.baseline(path);
        let folder = folder?;
        folder.iter().try_for_each(OutputFolder::mark_unfinished)?;
        junit?;
        let baseline = baseline?;
        Ok(Self { path: path.into(), args: args.clone(), folder, baseline, other_failure: None })
    }

    pub fn take_folder(&mut self) -> anyhow::Result<OutputFolder> {
        let folder = self.folder.take().map_or_else(|| lock(&self.path), Ok)?;
        folder.mark_unfinished()?;
        Ok(folder)
    }

    /// Writes `results.json` and a JUnit file, which [`Destination::finish`] replaces. A stream
    /// cannot be replaced, so it gets its report only then.
    pub fn save_verdicts(
        &self,
        mut results: Results,
        folder: &OutputFolder,
    ) -> Result<(), WriteError> {
        self.compare(&mut results);
        folder.save(&results)?;
        if let Some(path) = &self.args.junit {
            junit_file::write(path, &Report::new(&results, &self.path, None))?;
        }
        Ok(())
    }

    /// Adds what the baseline and `--strict` make of the verdicts.
    fn compare(&self, results: &mut Results) {
        self.baseline.iter().for_each(|it| it.mark_changed_failures(&mut results.judged));
        if self.args.strict {
            results.run.strict_failures.extend(strict_failures(&results.judged));
        }
    }

    /// Writes every file. Printing comes later, since its reader may be slow, or gone.
    pub fn finish(self, recorded: Recorded) -> anyhow::Result<Summary> {
        let Recorded { mut results, folder, error } = recorded;
        self.compare(&mut results);
        let ReportArgs { junit, strict, .. } = self.args;
        let saved = folder.save(&results);
        error.map_or(saved, Err)?;
        let report = Report::new(&results, &self.path, self.baseline);
        report.write_files(strict, self.other_failure.as_deref())?;
        let streamed = junit.as_deref().map(|path| junit_file::write(path, &report)).transpose()?;
        let mut text = Vec::new();
        report.write_summary(strict, &mut text).context("cannot compose the summary")?;
        let status = if report.passes(strict) { ExitCode::SUCCESS } else { ExitCode::FAILURE };
        Ok(Summary { status, text, junit: junit.zip(streamed.flatten()) })
    }
}

/// What is left to print.
pub struct Summary {
    pub status: ExitCode,
    text: Vec<u8>,
    junit: Option<(PathBuf, Vec<u8>)>,
}

impl Summary {
    pub fn print(&self) -> io::Result<()> {
        if let Some((path, text)) = &self.junit {
            let name_it =
                |cause: io::Error| io::Error::new(cause.kind(), WriteError::at(path)(cause));
            junit_file::add_to_stream(path, text).map_err(name_it)?;
        }
        stdout().write_all(&self.text)
    }
}

pub fn lock_if_used(path: &Path) -> anyhow::Result<Option<OutputFolder>> {
    OutputFolder::was_used(path).then(|| lock(path)).transpose()
}

fn lock(path: &Path) -> anyhow::Result<OutputFolder> {
    let folder = OutputFolder::lock(path)?;
    if let Some(kept) = folder.damaged_results() {
        note(&format!("results.json is not valid JSON, and is kept as {}", kept.display()));
    }
    Ok(folder)
}
