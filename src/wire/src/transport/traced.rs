//! A queue of bytes that knows where on the connection each came from, whatever layers were
//! taken off on the way.

use crate::Fault;
use std::fmt::Display;

/// Bytes that came together.
#[derive(Clone, Copy, Debug, PartialEq)]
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
    runs: Vec<Run>,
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
        self.runs.get(self.run_of(index)).map_or(0, |run| run.starting_at(index).offset)
    }

    pub fn fault(&self, index: usize, expected: impl Display, found: impl Display) -> Fault {
        Fault::new(self.offset_of(index), expected, found)
    }

    fn run_of(&self, index: usize) -> usize {
        self.runs.partition_point(|run| run.start <= index).saturating_sub(1)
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
        for run in other.runs_of_first(other.bytes().len()) {
            self.add_run(Run { start: run.start + self.bytes.len(), ..run });
        }
        self.bytes.extend_from_slice(other.bytes());
    }

    fn add_run(&mut self, run: Run) {
        if self.runs.last().is_none_or(|last| last.starting_at(run.start) != run) {
            self.runs.push(run);
        }
    }

    pub fn skip(&mut self, count: usize) {
        self.taken += count;
    }

    pub fn take(&mut self, count: usize) -> Self {
        if count == self.bytes().len() {
            return std::mem::take(self);
        }
        let (bytes, runs) = (self.bytes()[..count].to_vec(), self.runs_of_first(count).collect());
        self.skip(count);
        Self { bytes, taken: 0, runs }
    }

    pub fn take_all(&mut self) -> Self {
        std::mem::take(self)
    }

    /// The runs of the next `count` bytes, as if those stood at index 0.
    fn runs_of_first(&self, count: usize) -> impl Iterator<Item = Run> {
        let runs = self.runs[self.run_of(self.taken)..].iter();
        runs.take_while(move |run| run.start <= self.taken + count).map(|run| {
            let run = run.starting_at(run.start.max(self.taken));
            Run { start: run.start - self.taken, ..run }
        })
    }

    /// Waits until half are taken, so that each byte is moved once on average.
    fn forget_taken(&mut self) {
        if self.taken > self.bytes().len() {
            self.runs = self.runs_of_first(self.bytes().len()).collect();
            self.bytes.drain(..self.taken);
            self.taken = 0;
        }
    }
}
