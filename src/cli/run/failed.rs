//! `--rerun-failed`: the cases that the last run left to be mended.

use crate::reporting::note;
use std::collections::BTreeSet;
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
    #[error(
        "{example} failed in the last run, but is no case of this matrix; \
         give the --config, --features and --with-reference of that run"
    )]
    Undefined { example: String },
    #[error(
        "these failures are those of an interrupted run, whose other cases have no verdict; \
         only a run without --rerun-failed gives them one"
    )]
    AfterPartialRun,
}

/// What the last run in the output folder left open.
pub struct Failures {
    /// Selected now or not.
    names: BTreeSet<String>,
    undefined: Option<String>,
    after_partial_run: bool,
    /// The last results, if they are a shard's: `merge` needs all of them.
    shard: Option<Results>,
}

impl Failures {
    pub fn read(matrix: &Matrix, output: &Path) -> Result<Self, RerunError> {
        let last = Results::read(output)?;
        let failures = last.judged.iter().filter(|case| case.is_unexpected_failure());
        let left_open = last.run.failures_not_rerun.iter().cloned();
        let names: BTreeSet<_> = failures.map(|case| case.id.name()).chain(left_open).collect();
        // An interrupted rerun has named all that it did not finish.
        let was_rerun = last.run.subset.is_some_and(|it| it.kind == SubsetKind::RerunFailed);
        let after_partial_run = last.run.after_partial_run || (last.partial && !was_rerun);
        let undefined = names.iter().find(|name| !matrix.defines(name)).cloned();
        let shard = Some(last).filter(|last| last.run.shard.is_some());
        let failures = Self { names, undefined, after_partial_run, shard };

        let all = failures.names.len();
        let selected = failures.names.iter().filter(|name| matrix.find(name).is_some()).count();
        if selected == 0 {
            failures.check_nothing_is_lost()?;
            if let Some(example) = failures.names.first() {
                return Err(RerunError::NoneSelected { example: example.clone() });
            }
        } else if selected < all {
            note(&format!("{selected} of the last run's {all} failures are selected"));
        }
        Ok(failures)
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    pub fn contains(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    /// The rerun's results replace the last ones, so they must hold what is still open, and all
    /// the rest of a shard.
    pub fn carry_over(self, mut rerun: Results) -> Results {
        let judged: BTreeSet<_> = rerun.judged.iter().map(|case| case.id.name()).collect();
        let Some(mut shard) = self.shard.filter(|shard| can_update(shard, &rerun)) else {
            rerun.run.failures_not_rerun = self.names.difference(&judged).cloned().collect();
            rerun.run.after_partial_run = self.after_partial_run;
            return rerun;
        };
        shard.judged.retain(|case| !judged.contains(&case.id.name()));
        shard.take_judged(&mut rerun);
        shard.sort();
        let seconds = shard.seconds + rerun.seconds;
        Results { date: rerun.date, seconds, ..shard }
    }

    /// `run || run --rerun-failed` must not pass on cases that neither of the two saw pass.
    pub fn check_all_ran(&self, results: &Results) -> Result<(), RerunError> {
        match results.skipped.first() {
            Some(case) => Err(RerunError::Skipped { reason: case.reason.to_string() }),
            None => self.check_nothing_is_lost(),
        }
    }

    fn check_nothing_is_lost(&self) -> Result<(), RerunError> {
        match &self.undefined {
            Some(example) => Err(RerunError::Undefined { example: example.clone() }),
            None if self.after_partial_run => Err(RerunError::AfterPartialRun),
            None => Ok(()),
        }
    }
}

fn can_update(shard: &Results, rerun: &Results) -> bool {
    let unfinished = rerun.partial || !rerun.skipped.is_empty();
    let obstacle = unfinished.then(|| "some of its cases have no verdict".into());
    let Some(obstacle) = obstacle.or_else(|| shard.difference(rerun)) else { return true };
    note(&format!(
        "this rerun replaces the shard's results, so merge will refuse them: {obstacle}"
    ));
    false
}
