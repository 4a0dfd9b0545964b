//! Chooses the candidates that describe the failures most briefly.
//!
//! Lengths are in bits: what it takes to name a cause's values and its exceptions, against what it
//! takes to name each of its failures singly.

use super::candidates::{Candidate, is_convincing};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use thrift_cross_results::CaseResult;

/// One case among several thousand.
const MOST_SINGLE_BITS: i64 = 13;
/// A few stray failures in a small run are no sign that cases fail at random.
const LEAST_POPULATION: usize = 2000;
/// One value among a few dozen.
const TERM_BITS: i64 = 5;
/// So that the plain value wins where one side's half selects the same cases.
const HALF_BITS: i64 = 1;
const CAUSE_BITS: i64 = 3;
/// How many of the greedy choices are questioned afterwards. Each costs a pass over all candidates.
const SECOND_THOUGHTS: usize = 8;

/// What it takes to name each of `some` cases among `all`.
fn bits_for_each(some: usize, all: usize) -> f64 {
    (std::f64::consts::E * all as f64 / some.max(1) as f64).log2()
}

fn bits(candidate: &Candidate<'_>) -> i64 {
    let halves = candidate.terms.iter().filter(|(facet, _)| facet.side.is_some()).count();
    let passes = candidate.passes;
    let naming_passes = passes as f64 * bits_for_each(passes, candidate.failures.len() + passes);
    let terms = TERM_BITS * candidate.terms.len() as i64 + HALF_BITS * halves as i64;
    CAUSE_BITS + terms + naming_passes.ceil() as i64
}

/// The chosen candidates, and for each case how many of them explain it.
pub(super) fn choose(candidates: &[Candidate<'_>], cases: &[CaseResult]) -> (Vec<usize>, Vec<u32>) {
    let passes = cases.iter().filter(|case| case.passed).count();
    let failures = cases.iter().filter(|case| case.is_unexpected_failure()).count();
    let mut single_bits = MOST_SINGLE_BITS;
    // Where many cases fail at random, each is cheaper to name, and a few side by side are chance.
    loop {
        let choice = best_choice(candidates, cases.len(), single_bits);
        let singles = failures - choice.explanations.iter().filter(|&&count| count > 0).count();
        let among = (passes + singles).max(LEAST_POPULATION);
        match bits_for_each(singles, among).ceil() {
            bits if bits < single_bits as f64 => single_bits = bits as i64,
            _ => return (choice.chosen, choice.explanations),
        }
    }
}

fn best_choice<'a>(candidates: &'a [Candidate<'a>], cases: usize, single_bits: i64) -> Choice<'a> {
    let explanations = vec![0; cases];
    let mut best = Choice { candidates, single_bits, chosen: Vec::new(), explanations, saved: 0 };
    best.fill(None);
    // The largest candidate may only resemble the union of a few exact ones.
    for doubted in best.chosen.iter().copied().take(SECOND_THOUGHTS).collect::<Vec<_>>() {
        let mut other = best.clone();
        other.remove(doubted);
        other.fill(Some(doubted));
        // The gain may have come from elsewhere, with only a worse twin in the doubted one's place.
        let mut restored = other.clone();
        restored.add(doubted);
        restored.drop_needless();
        for choice in [restored, other] {
            if choice.saved > best.saved {
                best = choice;
            }
        }
    }
    best
}

#[derive(Clone)]
struct Choice<'a> {
    candidates: &'a [Candidate<'a>],
    single_bits: i64,
    chosen: Vec<usize>,
    explanations: Vec<u32>,
    /// Bits saved against listing every failure singly.
    saved: i64,
}

impl Choice<'_> {
    /// The bits that a candidate saves on the failures that have this many explanations, and
    /// whether those failures alone make it a cause.
    fn saving(&self, at: usize, explanations: u32) -> (i64, bool) {
        let candidate = &self.candidates[at];
        let failures = candidate.failures.iter();
        let own =
            failures.filter(|&&case| self.explanations[case as usize] == explanations).count();
        let saving = own as i64 * self.single_bits - bits(candidate);
        (saving, saving > 0 && is_convincing(own, candidate.passes))
    }

    fn add(&mut self, at: usize) {
        self.saved += self.saving(at, 0).0;
        self.candidates[at].failures.iter().for_each(|&case| self.explanations[case as usize] += 1);
        self.chosen.push(at);
    }

    fn remove(&mut self, at: usize) {
        let Some(position) = self.chosen.iter().position(|&chosen| chosen == at) else { return };
        self.saved -= self.saving(at, 1).0;
        self.candidates[at].failures.iter().for_each(|&case| self.explanations[case as usize] -= 1);
        self.chosen.remove(position);
    }

    /// Adds the best candidate while any saves something, then drops those that became needless.
    fn fill(&mut self, barred: Option<usize>) {
        // Of two that save the same, the one that holds for more cases is the likelier cause.
        let rank = |choice: &Self, at: usize| {
            let (saving, worthwhile) = choice.saving(at, 0);
            worthwhile.then(|| (saving, choice.candidates[at].failures.len(), Reverse(at)))
        };
        let allowed = (0..self.candidates.len()).filter(|&at| Some(at) != barred);
        let mut queue: BinaryHeap<_> = allowed.filter_map(|at| rank(self, at)).collect();
        // Savings only shrink, so a rank that is still right is the best of all.
        while let Some(queued @ (_, _, Reverse(at))) = queue.pop() {
            match rank(self, at) {
                Some(current) if current == queued => self.add(at),
                current => queue.extend(current),
            }
        }
        self.drop_needless();
    }

    /// The earliest go first.
    fn drop_needless(&mut self) {
        for at in self.chosen.clone() {
            if !self.saving(at, 1).1 {
                self.remove(at);
            }
        }
    }
}
