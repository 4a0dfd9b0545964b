//! `--repeat` and `--until-failure`: how often the cases run.

use std::num::NonZeroUsize;
use thrift_cross_matrix::Case;

/// Enough that the machine is seldom idle between two batches.
const CASES_A_BATCH: usize = 1024;

/// Where `--until-failure` gives up, unless `--repeat` says otherwise.
const MOST_ROUNDS: usize = 10_000;

/// A long run must not fill the disk.
pub const LOG_BYTES: u64 = 1 << 30;

#[derive(Clone, Copy, Debug, clap::Args)]
#[command(next_help_heading = "Debugging")]
pub struct Repetition {
    /// Run each case N times, and count the failures. Only their logs are kept
    #[arg(long, value_name = "N", conflicts_with = "shard")]
    repeat: Option<NonZeroUsize>,

    /// Repeat until a case fails, at most 10,000 times or as often as --repeat says
    #[arg(long, conflicts_with = "shard")]
    pub until_failure: bool,
}

impl Repetition {
    /// The most that there will be.
    fn rounds(self) -> usize {
        self.repeat.map_or(if self.until_failure { MOST_ROUNDS } else { 1 }, usize::from)
    }

    /// For the progress bar. It is unknown if a failure is what ends the run.
    pub fn case_count(self, cases_a_round: usize) -> Option<usize> {
        let is_open_ended = self.until_failure && self.repeat.is_none();
        (!is_open_ended).then(|| self.rounds().saturating_mul(cases_a_round))
    }

    pub fn is_wanted(self) -> bool {
        self.repeat.is_some() || self.until_failure
    }

    /// Each is some whole rounds.
    pub fn batches<'a>(self, cases: &[&'a Case]) -> impl Iterator<Item = Vec<&'a Case>> {
        let all = self.rounds();
        let at_once = CASES_A_BATCH.div_ceil(cases.len().max(1));
        (0..all).step_by(at_once).map(move |done| cases.repeat(at_once.min(all - done)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use thrift_cross_matrix::{Definition, Matrix, Selection, Source};

    #[test]
    fn until_failure_has_a_last_round() {
        let source = Source::built_in("the matrix", thrift_cross_peer::reference_matrix(None));
        let matrix = Matrix::new(&Definition::new("", "Linux", source), &Selection::default());
        let matrix = matrix.unwrap();
        let cases: Vec<_> = matrix.cases().take(3).collect();
        let batches = Repetition { repeat: None, until_failure: true }.batches(&cases);
        assert_eq!(batches.take(1000).map(|batch| batch.len()).sum::<usize>(), 30_000);
    }
}
