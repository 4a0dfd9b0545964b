//! For how long further cases are taken: a tenth of the time that the cases have taken, or 2 s if
//! that is more. A case that has been taken is never cut short, since half a recording misleads.

use std::cell::Cell;
use std::time::Duration;
use thrift_cross_engine::Machine;

const LEAST: Duration = Duration::from_secs(2);

#[derive(Debug, Default)]
pub struct Budget {
    started: Cell<Option<Duration>>,
    spent: Cell<Duration>,
}

impl Budget {
    /// Says that cases are about to run. Only the first call counts.
    pub fn start(&self, machine: &dyn Machine) {
        self.started.update(|started| started.or_else(|| Some(machine.now())));
    }

    pub(crate) fn left(&self, now: Duration) -> Duration {
        let tested = (now - self.started.get().unwrap_or(now)).saturating_sub(self.spent.get());
        (tested / 10).max(LEAST).saturating_sub(self.spent.get())
    }

    pub(crate) fn spend(&self, time: Duration) {
        self.spent.update(|spent| spent + time);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_two_seconds_or_a_tenth() {
        let seconds = Duration::from_secs;
        let budget = Budget::default();
        budget.started.set(Some(seconds(0)));
        assert_eq!(budget.left(seconds(5)), seconds(2));
        budget.spend(seconds(3));
        assert_eq!(budget.left(seconds(8)), seconds(0));
        assert_eq!(budget.left(seconds(103)), seconds(10 - 3));
    }
}
