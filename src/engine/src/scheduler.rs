//! Decides when the machine has room for another case. All runs of an engine share it.

use crate::options::RunOptions;
use crate::platform::{Capacity, Load, Memory, Platform};
use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::pin::pin;
use std::task::{Poll, Waker};
use std::time::Duration;

/// A thread in the queue for each one that runs: no core idles between two looks at the load.
const RUNNABLE_PER_CORE: usize = 2;

/// Cases that merely wait use no CPU, yet might all want it at once. So their number is bounded by
/// a window, which widens as cases finish and halves when one has to run again.
const FIRST_WINDOW_PER_CORE: usize = 48;
const WINDOW_GROWTH: f64 = 0.5;

/// What a running case may yet allocate, if nothing is known of it.
const GROWTH_BYTES: u64 = 32 << 20;
const MOST_RESERVED_BYTES: u64 = 1 << 30;

const SHORTEST_LOOK: Duration = Duration::from_millis(1);
const LONGEST_LOOK: Duration = Duration::from_millis(20);
const RECENT: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Need {
    /// The user chose the parallelism, so only hard limits hold the case back.
    Fixed,
    Adaptive,
    /// A first rerun: a core of its own.
    Spare,
    /// A last rerun: no other case at all.
    Alone,
}

impl Need {
    pub fn ordinary(options: &RunOptions) -> Self {
        if options.parallel.is_some() { Need::Fixed } else { Need::Adaptive }
    }
}

#[derive(Default)]
struct Counts([Cell<usize>; 4]);

impl Counts {
    fn of(&self, need: Need) -> usize {
        self.0[need as usize].get()
    }

    fn total(&self) -> usize {
        self.0.iter().map(Cell::get).sum()
    }
}

pub(crate) struct Scheduler {
    capacity: Capacity,
    running: Counts,
    /// Waiting or running.
    wanted: Counts,
    window: Cell<f64>,
    /// Memory that was available when no case ran.
    idle_bytes: Cell<u64>,
    /// A running average of the waits for room.
    usual_wait: Cell<Duration>,
    recent_load: Cell<Option<(Duration, Load)>>,
    sleepers: RefCell<Vec<Waker>>,
    releases: Cell<u64>,
}

/// The right to run one case at a time.
pub(crate) struct Slot<'a> {
    scheduler: &'a Scheduler,
    need: Need,
    admitted: bool,
}

impl Slot<'_> {
    pub fn need(&self) -> Need {
        self.need
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        let scheduler = self.scheduler;
        scheduler.wanted.0[self.need as usize].update(|count| count - 1);
        if self.admitted {
            scheduler.running.0[self.need as usize].update(|count| count - 1);
        }
        scheduler.releases.update(|count| count + 1);
        scheduler.sleepers.take().into_iter().for_each(Waker::wake);
    }
}

impl Scheduler {
    pub fn new(capacity: Capacity) -> Self {
        let capacity = Capacity { cores: capacity.cores.max(1), ..capacity };
        Self {
            capacity,
            running: Counts::default(),
            wanted: Counts::default(),
            window: Cell::new((FIRST_WINDOW_PER_CORE * capacity.cores) as f64),
            idle_bytes: Cell::new(0),
            usual_wait: Cell::default(),
            recent_load: Cell::new(None),
            sleepers: RefCell::default(),
            releases: Cell::new(0),
        }
    }

    pub fn cores(&self) -> usize {
        self.capacity.cores
    }

    pub fn running(&self) -> usize {
        self.running.total()
    }

    /// One reading serves all the cases that ask at about the same time.
    pub fn recent_load(&self, platform: &impl Platform) -> Load {
        let now = platform.now();
        let fresh = self.recent_load.get().filter(|&(read, _)| now - read < RECENT);
        let reading = fresh.unwrap_or_else(|| (now, platform.load()));
        self.recent_load.set(Some(reading));
        reading.1
    }

    pub fn note_crowding(&self) {
        let halved = self.window.get().min(self.running() as f64) / 2.0;
        self.window.set(halved.max((RUNNABLE_PER_CORE * self.cores()) as f64));
    }

    pub fn note_room(&self) {
        self.window.update(|window| window + WINDOW_GROWTH);
    }

    pub async fn admit(&self, platform: &impl Platform, need: Need) -> Slot<'_> {
        self.wanted.0[need as usize].update(|count| count + 1);
        let mut slot = Slot { scheduler: self, need, admitted: false };
        let since = platform.now();
        while !self.has_room(platform, need) {
            // Short programs free their core soon; long ones need not be watched closely.
            let look = (platform.now() - since).max(self.usual_wait.get()) / 3;
            self.until_release(platform.sleep(look.clamp(SHORTEST_LOOK, LONGEST_LOOK))).await;
        }
        let waited = (platform.now() - since).min(3 * LONGEST_LOOK);
        self.usual_wait.update(|usual| (usual * 3 + waited) / 4);
        self.running.0[need as usize].update(|count| count + 1);
        slot.admitted = true;
        slot
    }

    async fn until_release(&self, at_most: impl Future<Output = ()>) {
        let (mut at_most, releases) = (pin!(at_most), self.releases.get());
        poll_fn(|cx| {
            if self.releases.get() != releases {
                return Poll::Ready(());
            }
            let mut sleepers = self.sleepers.borrow_mut();
            if !sleepers.iter().any(|sleeper| sleeper.will_wake(cx.waker())) {
                sleepers.push(cx.waker().clone());
            }
            drop(sleepers);
            at_most.as_mut().poll(cx)
        })
        .await
    }

    fn has_room(&self, platform: &impl Platform, need: Need) -> bool {
        let (running, cores) = (self.running(), self.cores());
        if need != Need::Alone && self.wanted.of(Need::Alone) > 0 {
            return false;
        }
        if running == 0 {
            self.idle_bytes.set(platform.load().memory.map_or(0, |memory| memory.available_bytes));
            return true;
        }
        if running >= self.capacity.cases {
            return false;
        }
        // While cases run again, the others go on too, but none may have to queue for a core.
        let reruns = self.wanted.of(Need::Spare) > 0;
        let most_runnable = match need {
            Need::Alone => return false,
            Need::Spare if self.running.of(Need::Spare) >= cores => return false,
            Need::Spare => cores,
            Need::Fixed if !reruns => return true,
            _ if running as f64 >= self.window.get() => return false,
            _ if reruns => cores,
            _ => RUNNABLE_PER_CORE * cores,
        };
        let load = platform.load();
        (running < cores || load.runnable < most_runnable)
            && load.memory.is_none_or(|memory| self.has_memory(memory))
    }

    fn has_memory(&self, memory: Memory) -> bool {
        let running = self.running() as u64;
        let per_case = self.idle_bytes.get().saturating_sub(memory.available_bytes) / running;
        let reserved = (memory.total_bytes / 8).min(MOST_RESERVED_BYTES);
        // The newest cases, one for each core, may not have taken their share yet.
        let coming = per_case * running.min(self.cores() as u64) + GROWTH_BYTES * running;
        memory.available_bytes > reserved + coming
    }
}
