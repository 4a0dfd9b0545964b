//! `--repeat` and `--until-failure`: how often the cases run.

use std::num::NonZeroUsize;
use thrift_cross_matrix::Case;

/// Enough that the machine is seldom idle between two batches.
const CASES_A_BATCH: usize = 1024;

/// A run without end must not fill the disk.
pub const LOG_BYTES: u64 = 1 << 30;

#[derive(Clone, Copy, Debug, clap::Args)]
#[command(next_help_heading = "Debugging")]
pub struct Repetition {
    /// Run each case N times, and count the failures. Only their logs are kept
    #[arg(long, value_name = "N", conflicts_with = "shard")]
    repeat: Option<NonZeroUsize>,

    /// Repeat until a case fails; with --repeat, at most N times
    #[arg(long, conflicts_with = "shard")]
    pub until_failure: bool,
}

impl Repetition {
    /// `None` is without end.
    pub fn rounds(self) -> Option<usize> {
        self.repeat.map(usize::from).or_else(|| (!self.until_failure).then_some(1))
    }

    pub fn is_wanted(self) -> bool {
        self.repeat.is_some() || self.until_failure
    }

    /// Each is some whole rounds.
    pub fn batches<'a>(self, cases: &[&'a Case]) -> impl Iterator<Item = Vec<&'a Case>> {
        let (all, at_once) =
            (self.rounds().unwrap_or(usize::MAX), CASES_A_BATCH.div_ceil(cases.len().max(1)));
        (0..all).step_by(at_once).map(move |done| cases.repeat(at_once.min(all - done)))
    }
}
