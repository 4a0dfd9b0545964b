//! The end of `run` and of `merge`: the files, the summary and the exit status.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use thrift_cross_report::{Baseline, Report};
use thrift_cross_results::{ReadError, Results, WriteError, prepare_folder};

#[derive(Debug, clap::Args)]
pub struct ReportArgs {
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE", help_heading = "Results")]
    junit: Option<PathBuf>,

    /// Say what has changed since the run in this folder [default: the last run in the output
    /// folder]
    #[arg(long, value_name = "DIR", help_heading = "Results")]
    baseline: Option<PathBuf>,

    /// Also fail if a known failure passes, or a pass took a retry or a rerun
    #[arg(long, help_heading = "Results")]
    strict: bool,
}

impl ReportArgs {
    /// To be read before the results in `output` are replaced.
    pub fn baseline(&self, output: &Path) -> Result<Option<Baseline>, ReadError> {
        Ok(match &self.baseline {
            Some(folder) => Some(Baseline::new("the baseline", Results::read(folder)?)),
            // Nobody asked for this comparison, so a bad file must not stop the run.
            None => Results::read(output).ok().map(|last| Baseline::new("the last run", last)),
        })
    }

    /// Finds a JUnit file that cannot be written now, instead of after the run.
    pub fn check_destination(&self) -> Result<(), WriteError> {
        match &self.junit {
            Some(file) if file.is_dir() => {
                Err(WriteError::at(file)(io::ErrorKind::IsADirectory.into()))
            }
            Some(file) if !file.exists() => file.parent().map_or(Ok(()), prepare_folder),
            _ => Ok(()),
        }
    }

    pub fn write_files(&self, report: &Report<'_>) -> Result<(), WriteError> {
        report.write_files()?;
        self.junit.as_ref().map_or(Ok(()), |file| report.write_junit(file))
    }

    pub fn conclude(&self, report: &Report<'_>) -> io::Result<ExitCode> {
        let mut out = BufWriter::new(io::stdout().lock());
        report.write_summary(self.strict, &mut out)?;
        out.flush()?;
        Ok(if report.passes(self.strict) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

/// A remark on standard error, which may be closed.
pub fn note(text: &str) {
    let _ = writeln!(io::stderr(), "note: {text}");
}
