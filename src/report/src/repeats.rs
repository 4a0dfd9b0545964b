//! How often cases failed that ran many times.

use std::collections::BTreeMap;

#[derive(Debug, Default)]
pub struct Repeats {
    /// For each case's name, its failures and all its verdicts.
    counts: BTreeMap<String, [usize; 2]>,
}

impl Repeats {
    pub fn add(&mut self, name: String, passed: bool) {
        let [failed, all] = self.counts.entry(name).or_default();
        (*failed, *all) = (*failed + usize::from(!passed), *all + 1);
    }

    /// Of several cases, a line for each that failed. Then the total.
    pub fn lines(&self) -> Vec<String> {
        let failing =
            self.counts.iter().filter(|(_, [failed, _])| *failed > 0 && self.counts.len() > 1);
        let each =
            failing.map(|(name, [failed, all])| format!("  {name}: {failed} of {all} failed"));
        let [failed, all] = [0, 1].map(|at| self.counts.values().map(|it| it[at]).sum::<usize>());
        each.chain([format!("{failed} of {all} failed")]).collect()
    }
}
