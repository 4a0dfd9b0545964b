//! A small subset that still has every pair of values that the selection has.

use crate::case::Case;
use crate::numbering::Numbering;
use std::collections::HashMap;

const DIMENSION_PAIRS: [(usize, usize); 10] =
    [(0, 1), (0, 2), (0, 3), (0, 4), (1, 2), (1, 3), (1, 4), (2, 3), (2, 4), (3, 4)];

/// A case's ten pairs of values, each as a number.
type Pairs = [u32; DIMENSION_PAIRS.len()];

/// The part of `selected`, which holds ascending positions in `all`, that covers every pair.
///
/// Greedy set cover, in one pass for each number of new pairs that a case can bring. A known
/// failure is taken only for a pair that no other case has, since it would reveal nothing.
pub(crate) fn cover(selected: &[usize], all: &[Case]) -> Vec<usize> {
    let (pairs, distinct) = number_pairs(selected.iter().map(|&at| all[at].values()).collect());
    let mut covering_cases = vec![0u32; distinct];
    let mut chosen = Vec::new();
    let (known, sound): (Vec<_>, Vec<_>) =
        (0..selected.len()).partition(|&case| all[selected[case]].known_failure);
    for candidates in [sound, known] {
        let start = chosen.len();
        for wanted in (1..=DIMENSION_PAIRS.len()).rev() {
            for &case in &candidates {
                let new = pairs[case].iter().filter(|&&pair| covering_cases[pair as usize] == 0);
                if new.count() >= wanted {
                    pairs[case].iter().for_each(|&pair| covering_cases[pair as usize] += 1);
                    chosen.push(case);
                }
            }
        }
        // Later choices may have covered all that an earlier one was taken for.
        for case in chosen.split_off(start) {
            if pairs[case].iter().all(|&pair| covering_cases[pair as usize] > 1) {
                pairs[case].iter().for_each(|&pair| covering_cases[pair as usize] -= 1);
            } else {
                chosen.push(case);
            }
        }
    }
    chosen.sort_unstable();
    chosen.into_iter().map(|case| selected[case]).collect()
}

/// Each case's pairs, and how many distinct ones there are.
fn number_pairs(cases: Numbering<'_>) -> (Vec<Pairs>, usize) {
    let mut numbers = HashMap::new();
    let number = |row: &[u32; 5]| {
        DIMENSION_PAIRS.map(|(a, b)| {
            let next = numbers.len() as u32;
            *numbers.entry((a as u8, b as u8, row[a], row[b])).or_insert(next)
        })
    };
    let pairs = cases.rows.iter().map(number).collect();
    (pairs, numbers.len())
}
