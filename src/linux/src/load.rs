//! Measures what the scheduler asks for, cheaply enough to be asked all the time.

use crate::cgroup::Cgroups;
use crate::family::Family;
use crate::{procfs, usage};
use rustix::process::{Resource, getrlimit};
use std::cell::Cell;
use std::fs::File;
use std::num::NonZeroUsize;
use std::time::{Duration, Instant};
use thrift_cross_engine::{Capacity, Load, Memory};

/// Four pipes, two process descriptors and a port's claim, and then two logs and a Suite's three
/// handles with the two files behind them.
const DESCRIPTORS_PER_CASE: u64 = 14;
const SPARE_DESCRIPTORS: u64 = 16;
/// Two runtimes with a pool of threads each.
const TASKS_PER_CASE: u64 = 32;

const MEMORY_INTERVAL: Duration = Duration::from_millis(50);
const SHORTEST_CENSUS_INTERVAL: Duration = Duration::from_millis(25);
const LONGEST_CENSUS_INTERVAL: Duration = Duration::from_secs(1);
/// Many times what counting a thread costs.
const CENSUS_INTERVAL_PER_THREAD: Duration = Duration::from_millis(2);

/// The kernel counts runnable threads for the whole host only. The part that is not ours, being
/// another job's or another container's, is learnt now and then by counting ours one by one.
#[derive(Clone, Copy)]
struct Census {
    foreign: usize,
    taken: Instant,
    interval: Duration,
}

pub(crate) struct Gauge {
    cores: usize,
    host_cores: usize,
    load_average: Option<File>,
    cgroups: Cgroups,
    memory: Cell<Option<(Instant, Option<Memory>)>>,
    census: Cell<Census>,
}

fn machine_memory() -> Option<Memory> {
    let text = procfs::read("/proc/meminfo");
    let bytes = |key| Some(procfs::value_of(&text, key)? << 10);
    Some(Memory { available_bytes: bytes("MemAvailable:")?, total_bytes: bytes("MemTotal:")? })
}

impl Gauge {
    pub fn new() -> Self {
        let machine_bytes = machine_memory().map_or(u64::MAX, |memory| memory.total_bytes);
        let census =
            Census { foreign: 0, taken: Instant::now(), interval: SHORTEST_CENSUS_INTERVAL };
        Self {
            // This heeds the CPU affinity and a control group's quota.
            cores: std::thread::available_parallelism().map_or(1, NonZeroUsize::get),
            // SAFETY: this passes an integer, and only reads.
            host_cores: unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) }
                .try_into()
                .unwrap_or(1),
            load_average: File::open("/proc/loadavg").ok(),
            cgroups: Cgroups::of_runner(machine_bytes),
            memory: Cell::new(None),
            census: Cell::new(census),
        }
    }

    pub fn capacity(&self) -> Capacity {
        let in_use = procfs::own_descriptors().len() as u64 + SPARE_DESCRIPTORS;
        let descriptors =
            getrlimit(Resource::Nofile).current.map(|most| most.saturating_sub(in_use));
        let tasks = [self.cgroups.spare_tasks, getrlimit(Resource::Nproc).current];
        let by_tasks = tasks.into_iter().flatten().map(|tasks| tasks / TASKS_PER_CASE);
        let cases = by_tasks.chain(descriptors.map(|spare| spare / DESCRIPTORS_PER_CASE)).min();
        Capacity {
            cores: self.cores,
            cases: cases.and_then(|cases| cases.try_into().ok()).unwrap_or(usize::MAX),
        }
    }

    pub fn load(&self, family: &Family) -> Load {
        let runnable = self.runnable(family);
        // Other jobs are taken to be spread evenly over the host's cores.
        let foreign = self.census.get().foreign * self.cores / self.host_cores.max(self.cores);
        Load { runnable, foreign, memory: self.memory() }
    }

    /// Without the runner, which is running as it asks.
    fn host_runnable(&self) -> usize {
        let text = self.load_average.as_ref().map(procfs::reread).unwrap_or_default();
        let running = text.split([' ', '/']).nth(3).and_then(|count| count.parse::<usize>().ok());
        running.unwrap_or(0).saturating_sub(1)
    }

    fn runnable(&self, family: &Family) -> usize {
        let (host, last) = (self.host_runnable(), self.census.get());
        if last.taken.elapsed() < last.interval {
            return host.saturating_sub(last.foreign);
        }
        let (mut ours, mut threads) = (0, 0);
        for process in procfs::tree(family.program_ids()) {
            ours += usage::runnable_threads(&process);
            threads += process.threads as u32;
        }
        // Threads come and go during the count, so one more or less means nothing.
        let foreign = host.min(self.host_runnable()).saturating_sub(ours);
        let interval = match foreign {
            0 | 1 => (last.interval * 2).min(LONGEST_CENSUS_INTERVAL),
            _ => SHORTEST_CENSUS_INTERVAL,
        };
        let interval = interval.max(CENSUS_INTERVAL_PER_THREAD * threads);
        self.census.set(Census { foreign, taken: Instant::now(), interval });
        ours
    }

    fn memory(&self) -> Option<Memory> {
        match self.memory.get() {
            Some((taken, memory)) if taken.elapsed() < MEMORY_INTERVAL => memory,
            _ => {
                let all = self.cgroups.memory().chain(machine_memory());
                let scarcest = all.min_by_key(|memory| memory.available_bytes);
                self.memory.set(Some((Instant::now(), scarcest)));
                scarcest
            }
        }
    }
}
