//! `--rerun-failed`: the cases that the last run left to be mended.

use crate::reporting::note;
use std::collections::HashSet;
use std::path::Path;
use thrift_cross_matrix::Matrix;
use thrift_cross_results::{ReadError, Results, SubsetKind};

#[derive(Debug, thiserror::Error)]
pub enum RerunError {
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error("none of the last run's unexpected failures, such as {example}, is selected now")]
    NoneSelected { example: String },
    #[error("some failures were skipped instead of run again: {reason}")]
    Skipped { reason: String },
}

/// The selected cases that failed unexpectedly in the last run in `output`.
pub fn names(matrix: &Matrix, output: &Path) -> Result<HashSet<String>, RerunError> {
    let last = Results::read(output)?;
    let failures = last.judged.iter().filter(|case| case.is_unexpected_failure());
    let mut names: HashSet<_> = failures.map(|case| case.id.name()).collect();
    if last.run.subset.is_some_and(|subset| subset.kind == SubsetKind::RerunFailed) {
        // They had failed before that, and have not passed since.
        names.extend(last.interrupted.iter().chain(&last.skipped).map(|case| case.id.name()));
    } else if last.partial {
        note("the last run was interrupted; the cases that it did not finish are not run now");
    }
    let cases: HashSet<_> =
        names.iter().filter(|name| matrix.find(name).is_some()).cloned().collect();
    match names.iter().min() {
        Some(example) if cases.is_empty() => {
            return Err(RerunError::NoneSelected { example: example.clone() });
        }
        _ if cases.len() < names.len() => {
            note(&format!(
                "{} of the last run's {} failures are selected",
                cases.len(),
                names.len()
            ));
        }
        _ => {}
    }
    Ok(cases)
}

/// A failure that is skipped this time has not been mended.
pub fn check_all_ran(results: &Results) -> Result<(), RerunError> {
    let skipped = results.skipped.first();
    skipped.map_or(Ok(()), |case| Err(RerunError::Skipped { reason: case.reason.to_string() }))
}
