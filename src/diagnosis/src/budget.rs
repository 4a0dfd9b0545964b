//! How long diagnosis may take: a tenth of the time that the cases have taken, or 2 s if that is more.

use std::cell::Cell;
use std::time::Duration;
use thrift_cross_engine::Machine;

const LEAST: Duration = Duration::from_secs(2);
/// For ending the programs, and reading what was recorded.
const RESERVE: Duration = Duration::from_millis(150);

/// Diagnoses that overlap pay for their time once.
#[derive(Debug, Default)]
pub struct Budget {
    started: Cell<Option<Duration>>,
    spent: Cell<Duration>,
    /// How many diagnoses are under way, and up to when `spent` has them.
    under_way: Cell<(usize, Duration)>,
}

/// One diagnosis, until it is dropped.
pub(crate) struct Spending<'a> {
    budget: &'a Budget,
    machine: &'a dyn Machine,
    pub left: Duration,
}

impl Budget {
    /// Says that cases are about to run. Only the first call counts.
    pub fn start(&self, machine: &dyn Machine) {
        self.started.update(|started| started.or_else(|| Some(machine.now())));
    }

    fn count(&self, now: Duration, change: isize) {
        let (count, since) = self.under_way.get();
        if count > 0 {
            self.spent.update(|spent| spent + (now - since));
        }
        self.under_way.set((count.saturating_add_signed(change), now));
    }

    fn left(&self, now: Duration) -> Duration {
        let tested = (now - self.started.get().unwrap_or(now)).saturating_sub(self.spent.get());
        (tested / 10).max(LEAST).saturating_sub(self.spent.get() + RESERVE)
    }

    pub(crate) fn spend<'a>(&'a self, machine: &'a dyn Machine) -> Spending<'a> {
        let now = machine.now();
        self.count(now, 1);
        Spending { budget: self, machine, left: self.left(now) }
    }
}

impl Drop for Spending<'_> {
    fn drop(&mut self) {
        self.budget.count(self.machine.now(), -1);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_two_seconds_or_a_tenth_and_overlaps_count_once() {
        let (budget, at) = (Budget::default(), Duration::from_secs);
        budget.started.set(Some(at(0)));
        assert_eq!(budget.left(at(5)), at(2) - RESERVE);
        for (second, change) in [(5, 1), (6, 1), (7, -1), (8, -1)] {
            budget.count(at(second), change);
        }
        assert_eq!(budget.left(at(8)), at(0));
        assert_eq!(budget.left(at(103)), at(10 - 3) - RESERVE);
    }
}
