//! Chooses the candidates that describe the failures most briefly.
//!
//! Lengths are in bits: what it takes to name a cause's values and its exceptions, against what it
//! takes to name each of its failures singly.

use super::candidates::{Candidate, is_convincing};
use super::trends;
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
const MOST_ROUNDS: usize = 8;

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
    let mut single_bits = vec![MOST_SINGLE_BITS; cases.len()];
    // Where many cases fail at random, each is cheaper to name, and a few side by side are chance.
    // That holds for the whole run, and for a value that is flaky by itself.
    let mut rounds = 1..MOST_ROUNDS;
    loop {
        let Choice { chosen, explanations, .. } = best_choice(candidates, &single_bits);
        let singles = singles(cases, &explanations);
        let among = (passes + singles.len()).max(LEAST_POPULATION);
        let usual = bits_for_each(singles.len(), among).ceil() as i64;
        let trends = trends::find(cases, singles.into_iter());
        let lowered = cases.iter().zip(&single_bits).map(|(case, &bits)| {
            let own = trends.iter().filter(|trend| trend.has(case));
            own.map(|trend| bits_at_share(trend.share())).fold(bits.min(usual), i64::min)
        });
        let lowered: Vec<_> = lowered.collect();
        if lowered == single_bits || rounds.next().is_none() {
            return (chosen, explanations);
        }
        single_bits = lowered;
    }
}

/// The unexpected failures that have no explanation.
pub(super) fn singles(cases: &[CaseResult], explanations: &[u32]) -> Vec<usize> {
    let is_single = |&case: &usize| explanations[case] == 0 && cases[case].is_unexpected_failure();
    (0..cases.len()).filter(is_single).collect()
}

/// How surprising a failure is where this share of the cases fails by chance.
fn bits_at_share(share: f64) -> i64 {
    (-share.log2()).round().max(1.0) as i64
}

fn best_choice<'a>(candidates: &'a [Candidate<'a>], single_bits: &'a [i64]) -> Choice<'a> {
    let explanations = vec![0; single_bits.len()];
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
    /// For each case.
    single_bits: &'a [i64],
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
        let failures = candidate.failures.iter().map(|&case| case as usize);
        let (own, singly) = failures
            .filter(|&case| self.explanations[case] == explanations)
            .fold((0, 0), |(own, singly), case| (own + 1, singly + self.single_bits[case]));
        let saving = singly - bits(candidate);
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

    /// A candidate that became needless may have stood in the way of a better one for the few
    /// failures that it alone explained.
    fn fill(&mut self, barred: Option<usize>) {
        for _ in 0..MOST_ROUNDS {
            self.add_worthwhile(barred);
            let added = self.chosen.len();
            self.drop_needless();
            if self.chosen.len() == added {
                break;
            }
        }
    }

    /// Adds the best candidate while any saves something.
    fn add_worthwhile(&mut self, barred: Option<usize>) {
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
