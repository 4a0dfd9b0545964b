//! A time limit that counts only the time which a program really had.

use crate::platform::{Load, Usage};
use std::time::Duration;

/// The clock is read this often, so that a pause of the runner shows as one overlong nap.
pub(crate) const LONGEST_NAP: Duration = Duration::from_millis(250);
/// How far a nap may overrun and still count in full.
const NAP_SLACK: Duration = Duration::from_millis(50);
const PAUSE: Duration = Duration::from_secs(1);
/// Credit smaller than this is not worth another wait.
const NEGLIGIBLE: Duration = Duration::from_millis(2);
/// Doubtful credit may always reach this, and otherwise the limit itself.
const LEAST_OVERTIME: Duration = Duration::from_secs(2);

/// How long a runnable thread may stand in the queue: this, and a time slice for each case before
/// it. The system reports that wait only once it is over.
const LEAST_TURN: Duration = Duration::from_millis(50);
const TIME_SLICE: Duration = Duration::from_millis(4);

/// Time that a program lost to other work.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Credit {
    /// Surely lost, so the limit is longer by this much.
    pub certain: Duration,
    /// Perhaps lost. A program that needs this too has to show it again with room.
    pub doubtful: Duration,
}

/// The competition for CPU that an attempt has seen, each figure at its highest.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Crowd {
    pub cores: usize,
    /// The cases that ran at once, this one included.
    pub cases: usize,
    /// The runnable threads of test programs and other jobs together.
    pub runnable: usize,
    /// Those of other jobs.
    pub foreign: usize,
}

impl Crowd {
    pub fn see(&mut self, load: Load) {
        self.runnable = self.runnable.max(load.runnable + load.foreign);
        self.foreign = self.foreign.max(load.foreign);
    }

    pub fn has_others(self) -> bool {
        self.cases > 1
    }

    /// How many of `competitors` stand in the queue of each core.
    fn queued(self, competitors: usize) -> f64 {
        competitors.saturating_sub(self.cores) as f64 / self.cores as f64
    }

    /// What a program's worst-off thread has lost, with a guess for threads that have ended.
    pub fn likely_loss(self, usage: Usage) -> Duration {
        usage.waited + usage.untracked_cpu.mul_f64(self.queued(self.runnable))
    }

    fn possible_loss(self, usage: Usage) -> Duration {
        let turn = LEAST_TURN + TIME_SLICE.mul_f64(self.queued(self.cases.max(self.runnable)));
        let queued_now = if usage.runnable { turn } else { Duration::ZERO };
        self.likely_loss(usage) + usage.others_waited + queued_now
    }

    /// For `subject`, which has run for `elapsed` and may have had to wait for `partner`.
    pub fn credit(self, elapsed: Duration, subject: Usage, partner: Usage) -> Credit {
        // Threads that wait for each other's cores would do so on an empty machine too.
        let beyond = |cpu: Duration| elapsed.saturating_sub(cpu.div_f64(self.cores as f64));
        let certain = subject.waited.min(beyond(subject.cpu));
        let possible = self.possible_loss(subject) + self.possible_loss(partner);
        let possible = possible.min(beyond(subject.cpu + partner.cpu));
        Credit { certain, doubtful: possible.saturating_sub(certain) }
    }

    /// For a limit that decides a verdict. A case that is alone has all the room that a rerun could
    /// give it, so it gets the benefit of the doubt if other jobs fill the cores, and else none.
    pub fn settled_credit(self, elapsed: Duration, subject: Usage, partner: Usage) -> Credit {
        if self.has_others() {
            return self.credit(elapsed, subject, partner);
        }
        if self.foreign < self.cores {
            return Credit { doubtful: Duration::ZERO, ..self.credit(elapsed, subject, partner) };
        }
        // Many idle threads wait side by side, faster than the clock runs. Work can only have been
        // held up in proportion to its size.
        let bounded = |usage: Usage| {
            let most = usage.cpu.mul_f64(self.foreign as f64 / self.cores as f64);
            Usage { others_waited: usage.others_waited.min(most), ..usage }
        };
        let Credit { certain, doubtful } = self.credit(elapsed, bounded(subject), bounded(partner));
        Credit { certain: certain + doubtful, doubtful: Duration::ZERO }
    }
}

impl Usage {
    pub(crate) fn since(self, earlier: Usage) -> Usage {
        let waited = self.waited.saturating_sub(earlier.waited);
        let all_waited = (self.waited + self.others_waited)
            .saturating_sub(earlier.waited + earlier.others_waited);
        Usage {
            cpu: self.cpu.saturating_sub(earlier.cpu),
            waited,
            others_waited: all_waited.saturating_sub(waited),
            untracked_cpu: self.untracked_cpu.saturating_sub(earlier.untracked_cpu),
            runnable: self.runnable,
        }
    }
}

pub(crate) struct Allowance {
    limit: Duration,
    began: Duration,
    counted: Duration,
    /// When the last nap began, and how long it was to be.
    nap: (Duration, Duration),
    /// The most seen, since a thread's figures vanish with it.
    certain: Duration,
    /// The limit has passed, and only doubtful credit keeps the wait going.
    pub in_overtime: bool,
    /// The wait ended with doubtful credit left over.
    pub cut_short: bool,
    /// The runner itself stood still for a while.
    pub paused: bool,
}

impl Allowance {
    pub fn new(limit: Duration, now: Duration) -> Self {
        Self {
            limit,
            began: now,
            counted: Duration::ZERO,
            nap: (now, Duration::ZERO),
            certain: Duration::ZERO,
            in_overtime: false,
            cut_short: false,
            paused: false,
        }
    }

    /// Counts the nap that has just ended.
    pub fn wake(&mut self, now: Duration) {
        let (began, intended) = std::mem::replace(&mut self.nap, (now, Duration::ZERO));
        self.paused |= now - began > intended + PAUSE;
        self.counted += (now - began).min(intended + NAP_SLACK);
    }

    pub fn counted(&self) -> Duration {
        self.counted
    }

    /// Programs go on while the runner is paused, so one that is found done may have been late.
    pub fn passed_unseen(&self) -> bool {
        self.paused && self.nap.0 - self.began > self.limit + self.certain
    }

    /// By how much the limit was overrun, on certain credit.
    pub fn extension(&self) -> Duration {
        self.counted.saturating_sub(self.limit).min(self.certain)
    }

    /// How long to wait next, or `None` if the time is up. `credit` is given the time so far, and
    /// is only asked once the limit is reached.
    pub fn next_nap(
        &mut self,
        longest: Duration,
        credit: impl FnOnce(Duration) -> Credit,
    ) -> Option<Duration> {
        let mut left = (self.limit + self.certain).saturating_sub(self.counted);
        if left.is_zero() {
            let credit = credit(self.counted);
            self.certain = self.certain.max(credit.certain);
            left = (self.limit + self.certain).saturating_sub(self.counted);
            let spent = left < NEGLIGIBLE;
            if spent {
                let overtime = credit.doubtful.min(self.limit.max(LEAST_OVERTIME));
                left = (self.limit + self.certain + overtime).saturating_sub(self.counted);
                if left < NEGLIGIBLE {
                    self.cut_short = overtime < credit.doubtful;
                    return None;
                }
            }
            self.in_overtime = spent;
        }
        self.nap.1 = left.min(longest);
        Some(self.nap.1)
    }
}
