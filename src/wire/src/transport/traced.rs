//! A queue of bytes that knows where on the connection each came from, whatever layers were
//! taken off on the way.

use crate::Violation;
use std::fmt::Display;

/// Bytes that came together.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Run {
    /// Its first index in `Traced::bytes`.
    start: usize,
    offset: u64,
    /// Inflated bytes have no offsets of their own: all have that of the compressed piece.
    is_inflated: bool,
}

impl Run {
    fn starting_at(self, index: usize) -> Self {
        let skipped = if self.is_inflated { 0 } else { (index - self.start) as u64 };
        Self { start: index, offset: self.offset + skipped, ..self }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Traced {
    bytes: Vec<u8>,
    /// How many of `bytes` have been taken.
    taken: usize,
    /// Apart from the others, since it is mostly the only one.
    first_run: Run,
    later_runs: Vec<Run>,
}

impl Traced {
    pub fn bytes(&self) -> &[u8] {
        &self.bytes[self.taken..]
    }

    pub fn is_empty(&self) -> bool {
        self.bytes().is_empty()
    }

    pub fn offset_of(&self, index: usize) -> u64 {
        let index = self.taken + index;
        self.runs_from(index).0.starting_at(index).offset
    }

    pub fn violation(
        &self,
        index: usize,
        expected: impl Display,
        found: impl Display,
    ) -> Violation {
        Violation::new(self.offset_of(index), expected, found)
    }

    /// The run that has this index of `bytes`, and those after it.
    fn runs_from(&self, index: usize) -> (Run, &[Run]) {
        let (before, after) =
            self.later_runs.split_at(self.later_runs.partition_point(|run| run.start <= index));
        (*before.last().unwrap_or(&self.first_run), after)
    }

    pub fn push(&mut self, bytes: &[u8], offset: u64, is_inflated: bool) {
        self.forget_taken();
        self.add_run(Run { start: self.bytes.len(), offset, is_inflated });
        self.bytes.extend_from_slice(bytes);
    }

    pub fn append(&mut self, other: Self) {
        if self.is_empty() {
            *self = other;
            return;
        }
        self.forget_taken();
        let (first_run, later_runs) = other.runs_of_first(other.bytes().len());
        for run in [first_run].into_iter().chain(later_runs) {
            self.add_run(Run { start: run.start + self.bytes.len(), ..run });
        }
        self.bytes.extend_from_slice(other.bytes());
    }

    fn add_run(&mut self, run: Run) {
        if run.start == 0 {
            self.first_run = run;
            self.later_runs.clear();
        } else if self.later_runs.last().unwrap_or(&self.first_run).starting_at(run.start) != run {
            self.later_runs.push(run);
        }
    }

    pub fn skip(&mut self, count: usize) {
        self.taken += count;
    }

    pub fn take(&mut self, count: usize) -> Self {
        if count == self.bytes().len() {
            return std::mem::take(self);
        }
        let bytes = self.bytes()[..count].to_vec();
        let (first_run, later_runs) = self.runs_of_first(count);
        self.skip(count);
        Self { bytes, taken: 0, first_run, later_runs }
    }

    pub fn take_all(&mut self) -> Self {
        std::mem::take(self)
    }

    /// The runs of the next `count` bytes, as if those stood at index 0.
    fn runs_of_first(&self, count: usize) -> (Run, Vec<Run>) {
        let (first, later) = self.runs_from(self.taken);
        let moved = |run: &Run| Run { start: run.start - self.taken, ..*run };
        let later = later.iter().map(moved).take_while(|run| run.start <= count);
        (moved(&first.starting_at(self.taken)), later.collect())
    }

    /// Waits until half are taken, so that each byte is moved once on average.
    fn forget_taken(&mut self) {
        if self.taken > self.bytes().len() {
            (self.first_run, self.later_runs) = self.runs_of_first(self.bytes().len());
            self.bytes.drain(..self.taken);
            self.taken = 0;
        }
    }
}
