//! Chooses the candidates that describe the failures most briefly.
//!
//! Lengths are in bits: what it takes to name a cause's values and its exceptions, against what it
//! takes to name each of its failures singly.

use super::candidates::{Candidate, is_convincing};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// One case among several thousand.
const SINGLE_BITS: i64 = 13;
/// One value among a few dozen.
const TERM_BITS: i64 = 5;
/// So that the plain value wins where one side's half selects the same cases.
const HALF_BITS: i64 = 1;
const CAUSE_BITS: i64 = 3;
/// How many of the greedy choices are questioned afterwards. Each costs a pass over all candidates.
const SECOND_THOUGHTS: usize = 8;

fn bits(candidate: &Candidate<'_>) -> i64 {
    let halves = candidate.terms.iter().filter(|(facet, _)| facet.side.is_some()).count();
    let cases = (candidate.failures.len() + candidate.passes) as f64;
    let naming_passes = match candidate.passes as f64 {
        0.0 => 0.0,
        passes => passes * (std::f64::consts::E * cases / passes).log2(),
    };
    let terms = TERM_BITS * candidate.terms.len() as i64 + HALF_BITS * halves as i64;
    CAUSE_BITS + terms + naming_passes.ceil() as i64
}

/// The chosen candidates, and for each case how many of them explain it.
pub(super) fn choose(candidates: &[Candidate<'_>], cases: usize) -> (Vec<usize>, Vec<u32>) {
    let mut best =
        Choice { candidates, chosen: Vec::new(), explanations: vec![0; cases], saved: 0 };
    best.fill(None);
    // The largest candidate may only resemble the union of a few exact ones.
    for doubted in best.chosen.iter().copied().take(SECOND_THOUGHTS).collect::<Vec<_>>() {
        let mut other = best.clone();
        other.remove(doubted);
        other.fill(Some(doubted));
        if other.saved > best.saved {
            best = other;
        }
    }
    (best.chosen, best.explanations)
}

#[derive(Clone)]
struct Choice<'a> {
    candidates: &'a [Candidate<'a>],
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
        let saving = own as i64 * SINGLE_BITS - bits(candidate);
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
        for at in self.chosen.clone() {
            if !self.saving(at, 1).1 {
                self.remove(at);
            }
        }
    }
}
