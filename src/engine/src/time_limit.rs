//! When a time limit has been reached. The rule is in the Load section of docs/verdicts.md.

use crate::platform::Usage;
use crate::scheduler::Scheduler;
use std::time::Duration;

/// The clock is read this often, so that it shows if the runner stands still.
pub(crate) const TICK: Duration = Duration::from_millis(250);
const STANDSTILL: Duration = Duration::from_millis(1250);
/// Extra time below this is not worth another wait.
const NEGLIGIBLE: Duration = Duration::from_millis(2);
/// As a multiple of the limit.
const MOST_EXTRA_TIME: u32 = 9;

/// How long a runnable thread may have stood in the queue: this, and a time slice for each thread
/// before it. The system reports that wait only once it is over.
const LEAST_TURN: Duration = Duration::from_millis(50);
const TIME_SLICE: Duration = Duration::from_millis(4);

/// The competition for CPU that an attempt has met.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Crowding {
    cores: usize,
    pub other_cases: bool,
    /// The most threads that stood in the queue of each core.
    queue_length: f64,
}

impl Crowding {
    /// To be called for each machine of the pair.
    pub fn observe(&mut self, scheduler: &Scheduler) {
        let load = scheduler.recent_load();
        let cores = scheduler.cores();
        self.cores = self.cores.max(cores);
        self.other_cases |= scheduler.running() > 1;
        let tests = if self.other_cases { load.runnable.max(1) } else { 1 };
        let queued = (tests + load.foreign).saturating_sub(cores) as f64 / cores as f64;
        self.queue_length = self.queue_length.max(queued);
    }

    /// Measured for the worst-off thread. The others' waiting overlaps with it or has ended with
    /// them, so it is estimated from the load.
    pub fn waited(self, usage: Usage) -> Duration {
        usage.waited + usage.other_cpu.mul_f64(self.queue_length)
    }

    fn time_lost(self, elapsed: Duration, usage: Usage) -> Duration {
        let turn = LEAST_TURN + TIME_SLICE.mul_f64(self.queue_length);
        let waited = self.waited(usage) + if usage.runnable { turn } else { Duration::ZERO };
        // Threads that wait for each other's cores would do so on an empty machine too.
        waited.min(elapsed.saturating_sub(usage.cpu.div_f64(self.cores as f64)))
    }
}

impl Usage {
    /// Of a client and its server together, the server's counted from `earlier`.
    pub(crate) fn of_pair(client: Usage, server: Usage, earlier: Usage) -> Usage {
        Usage {
            cpu: client.cpu + server.cpu.saturating_sub(earlier.cpu),
            waited: client.waited + server.waited.saturating_sub(earlier.waited),
            other_cpu: client.other_cpu + server.other_cpu.saturating_sub(earlier.other_cpu),
            runnable: client.runnable || server.runnable,
        }
    }
}

#[derive(Default)]
pub(crate) struct TimeLimit {
    limit: Duration,
    /// A `delay` or a `timeout`. Waiting for a CPU need not have held the program up, so beside
    /// other cases these are not met in extra time.
    is_users: bool,
    began: Duration,
    last_read: Duration,
    pub extra: Duration,
    /// What the pair's bytes have spent between two places, which a user's limit does not count.
    pub in_transit: Duration,
    /// The program was late, but other cases may have made it so.
    pub is_in_doubt: bool,
    pub runner_stood_still: bool,
}

impl TimeLimit {
    pub fn users(limit: Duration, now: Duration) -> Self {
        Self { is_users: true, ..Self::runners(limit, now) }
    }

    pub fn runners(limit: Duration, now: Duration) -> Self {
        Self { limit, began: now, last_read: now, ..Self::default() }
    }

    pub fn elapsed(&self) -> Duration {
        self.last_read - self.began
    }

    /// Programs go on while the runner stands still, so one that is found done may have been late.
    pub fn passed_unseen(&self) -> bool {
        self.runner_stood_still && self.elapsed() > self.limit
    }

    pub fn left(&mut self, now: Duration) -> Duration {
        self.runner_stood_still |= now - self.last_read > STANDSTILL;
        self.last_read = now;
        let in_transit = self.in_transit.min(self.limit * MOST_EXTRA_TIME * self.is_users.into());
        (self.limit + self.extra + in_transit).saturating_sub(self.elapsed())
    }

    /// For time in which the runner waited for the system's answer, and so did not stand still.
    pub fn leave_out_until(&mut self, now: Duration) {
        self.began += now - self.last_read;
        self.last_read = now;
    }

    /// For when no time is left. Returns whether there is some now.
    pub fn extend(&mut self, usage: Usage, crowding: Crowding) -> bool {
        let doubtful = self.is_users && crowding.other_cases;
        let most = if doubtful { self.limit / 2 } else { self.limit * MOST_EXTRA_TIME };
        // The time in transit is an estimate, and other cases share the link.
        let in_queues = if doubtful { self.in_transit } else { Duration::ZERO };
        let lost = crowding.time_lost(self.elapsed(), usage) + in_queues;
        if crowding.other_cases && lost > most {
            self.is_in_doubt = true;
            return false;
        }
        self.extra = self.extra.max(lost.min(most));
        let goes_on = self.left(self.last_read) >= NEGLIGIBLE;
        self.is_in_doubt = goes_on && doubtful;
        goes_on
    }
}
