//! A small subset that still has every pair of values that the selection has.

use crate::address::SocketKind;
use crate::case::{Case, Expected};
use crate::numbering::Numbering;
use crate::role::Role;
use crate::side::Side;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;

const DIMENSION_PAIRS: [(usize, usize); 10] =
    [(0, 1), (0, 2), (0, 3), (0, 4), (1, 2), (1, 3), (1, 4), (2, 3), (2, 4), (3, 4)];

/// A case's ten pairs of values, each as a number.
type Pairs = [u32; DIMENSION_PAIRS.len()];

/// Which cases this machine can run.
#[derive(Clone, Copy, Debug)]
pub struct Runnable {
    pub unix_sockets: bool,
    /// Takes the folder of `tests.json`.
    pub is_built: fn(&Path, &Side) -> bool,
}

impl Runnable {
    pub const EVERYTHING: Self = Self { unix_sockets: true, is_built: |_, _| true };

    /// For a side of an agent's, as the agent has told.
    pub fn has(self, folder: &Path, side: &Side) -> bool {
        side.on_agent.as_ref().map_or_else(|| (self.is_built)(folder, side), |place| place.is_built)
    }
}

/// The reasons why a case might test nothing, the surest first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Doubts {
    cannot_run: bool,
    may_fail: bool,
    /// Some HTTP programs use TCP all the same, which shows only once they run.
    http_on_unix_socket: bool,
}

/// Positions in `cases`, in groups from the least doubtful to the most.
fn by_doubts<'a>(
    cases: impl Iterator<Item = &'a Case>,
    runnable: Runnable,
    folder: &Path,
) -> impl Iterator<Item = Vec<usize>> {
    let mut built = HashMap::<*const Side, bool>::new();
    let mut is_built =
        |side: &Side| *built.entry(side).or_insert_with(|| runnable.has(folder, side));
    let mut groups = BTreeMap::<Doubts, Vec<usize>>::new();
    for (position, case) in cases.enumerate() {
        let unix_socket = case.socket_kind() != SocketKind::Tcp;
        let both_built = Role::BOTH.into_iter().all(|role| is_built(case.side(role)));
        let doubts = Doubts {
            cannot_run: !both_built || (unix_socket && !runnable.unix_sockets),
            may_fail: case.expected != Expected::Pass,
            http_on_unix_socket: unix_socket && &*case.transport.server == "http",
        };
        groups.entry(doubts).or_default().push(position);
    }
    groups.into_values()
}

/// The part of `selected`, which holds ascending positions in `all`, that covers every pair.
///
/// Greedy set cover, in one pass for each number of new pairs that a case can bring. A doubtful
/// case is taken only for a pair that no less doubtful one has. So one that cannot run hides no
/// pair, and is still there to be reported.
pub(crate) fn cover(
    selected: &[usize],
    all: &[Case],
    runnable: Runnable,
    folder: &Path,
) -> Vec<usize> {
    // No other case stands for a comparison of IDLs, and it stands for no pair of programs.
    let (mut covering, selected): (Vec<_>, Vec<_>) =
        selected.iter().partition(|&&at| all[at].compares_idls());
    let cases = selected.iter().map(|&at: &usize| &all[at]);
    let (pairs, distinct) = number_pairs(cases.clone().map(Case::id).collect());
    let mut covering_cases = vec![0u32; distinct];
    let mut chosen = Vec::new();
    for candidates in by_doubts(cases, runnable, folder) {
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
    covering.extend(chosen.into_iter().map(|case| selected[case]));
    covering.sort_unstable();
    covering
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
