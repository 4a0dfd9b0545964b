//! Decides when the machine can take another case. All runs of an engine share it.
//!
//! The rules are the five sentences under Scheduling in docs/verdicts.md.

use crate::platform::{Capacity, Load, Machine, Memory};
use event_listener::Event;
use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

/// A thread in the queue for each one that runs: no core idles between two looks at the load.
const RUNNABLE_PER_CORE: usize = 2;

/// Cases that merely wait use no CPU, yet might all want it at once. So their number is bounded by
/// a window, which widens as cases finish and halves when one has to run again.
const FIRST_WINDOW_PER_CORE: usize = 48;
const WINDOW_GROWTH: f64 = 0.5;

/// What a running case may yet allocate, if nothing is known of it.
const GROWTH_BYTES: u64 = 32 << 20;
/// An eighth of the memory stays free, or this much if that is less.
const MOST_RESERVED_BYTES: u64 = 1 << 30;

const SHORTEST_POLL: Duration = Duration::from_millis(1);
const LONGEST_POLL: Duration = Duration::from_millis(20);
const RECENT: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Concurrency {
    /// The user chose the parallelism, so only hard limits hold the case back.
    Fixed,
    Adaptive,
    /// A first rerun: a core of its own.
    Reduced,
    /// A last rerun: no other case at all.
    Alone,
}

/// One for each [`Concurrency`].
type Counts = [Cell<usize>; 4];

pub(crate) struct Scheduler {
    pub machine: Rc<dyn Machine>,
    capacity: Capacity,
    running: Counts,
    /// Waiting or running.
    wanted: Counts,
    window: Cell<f64>,
    last_start: Cell<Duration>,
    /// Memory that was available when no case ran.
    idle_bytes: Cell<u64>,
    /// A running average of the waits for a slot.
    usual_wait: Cell<Duration>,
    recent_load: Cell<Option<(Duration, Load)>>,
    /// A case or a program has ended.
    ended: Event,
}

/// The right to run one case at a time.
pub(crate) struct Slot {
    scheduler: Rc<Scheduler>,
    pub concurrency: Concurrency,
    admitted: bool,
}

impl Drop for Slot {
    fn drop(&mut self) {
        let Self { scheduler, concurrency, admitted } = self;
        scheduler.wanted[*concurrency as usize].update(|count| count - 1);
        scheduler.running[*concurrency as usize].update(|count| count - usize::from(*admitted));
        scheduler.ended.notify(usize::MAX);
    }
}

impl Scheduler {
    pub fn new(machine: Rc<dyn Machine>) -> Self {
        let capacity = machine.capacity();
        let capacity = Capacity { cores: capacity.cores.max(1), ..capacity };
        Self {
            machine,
            capacity,
            running: Counts::default(),
            wanted: Counts::default(),
            window: Cell::new((FIRST_WINDOW_PER_CORE * capacity.cores) as f64),
            last_start: Cell::default(),
            idle_bytes: Cell::new(0),
            usual_wait: Cell::default(),
            recent_load: Cell::new(None),
            ended: Event::new(),
        }
    }

    pub fn cores(&self) -> usize {
        self.capacity.cores
    }

    pub fn running(&self) -> usize {
        self.running.iter().map(Cell::get).sum()
    }

    /// One reading serves all the cases that ask at about the same time.
    pub fn recent_load(&self) -> Load {
        let now = self.machine.now();
        let fresh = self.recent_load.get().filter(|&(read, _)| now - read < RECENT);
        let reading = fresh.unwrap_or_else(|| (now, self.machine.load()));
        self.recent_load.set(Some(reading));
        reading.1
    }

    /// Its core may be free now, and would otherwise idle until the next look at the load.
    pub fn note_end_of_program(&self) {
        self.ended.notify(usize::MAX);
    }

    /// After each attempt.
    pub fn adjust_window(&self, was_crowded: bool) {
        let halved = self.window.get().min(self.running() as f64) / 2.0;
        self.window.set(match was_crowded {
            true => halved.max((RUNNABLE_PER_CORE * self.cores()) as f64),
            false => self.window.get() + WINDOW_GROWTH,
        });
    }

    /// A case looks idle until its client has started, so only a later look can tell whether there
    /// is CPU for more reruns than cores.
    fn has_place_for_rerun(&self) -> bool {
        let has_settled = self.machine.now() - self.last_start.get() >= RECENT;
        let per_core = if has_settled { RUNNABLE_PER_CORE } else { 1 };
        self.running[Concurrency::Reduced as usize].get() < per_core * self.cores()
    }

    pub async fn admit(self: &Rc<Self>, concurrency: Concurrency) -> Slot {
        self.wanted[concurrency as usize].update(|count| count + 1);
        let mut slot = Slot { scheduler: self.clone(), concurrency, admitted: false };
        let since = self.machine.now();
        while !self.can_start(concurrency) {
            // Short programs free their core soon; long ones need not be watched closely.
            let pause = (self.machine.now() - since).max(self.usual_wait.get()) / 3;
            let timer = self.machine.sleep(pause.clamp(SHORTEST_POLL, LONGEST_POLL));
            futures_lite::future::or(self.ended.listen(), timer).await;
        }
        let waited = (self.machine.now() - since).min(3 * LONGEST_POLL);
        self.usual_wait.update(|usual| (usual * 3 + waited) / 4);
        self.running[concurrency as usize].update(|count| count + 1);
        self.last_start.set(self.machine.now());
        slot.admitted = true;
        slot
    }

    fn can_start(&self, concurrency: Concurrency) -> bool {
        let running = self.running();
        let cores = self.cores();
        if concurrency != Concurrency::Alone && self.wanted[Concurrency::Alone as usize].get() > 0 {
            return false;
        }
        if running == 0 {
            self.idle_bytes
                .set(self.machine.load().memory.map_or(0, |memory| memory.available_bytes));
            return true;
        }
        if running >= self.capacity.cases {
            return false;
        }
        // While cases run again, the others go on too, but none may have to queue for a core.
        let reruns = self.wanted[Concurrency::Reduced as usize].get() > 0;
        let most_runnable = match concurrency {
            Concurrency::Alone => return false,
            Concurrency::Reduced if !self.has_place_for_rerun() => return false,
            Concurrency::Reduced => cores,
            Concurrency::Fixed if !reruns => return true,
            _ if running as f64 >= self.window.get() => return false,
            _ if reruns => cores,
            _ => RUNNABLE_PER_CORE * cores,
        };
        let load = self.machine.load();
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
