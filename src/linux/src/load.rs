//! Measures what the scheduler asks for, cheaply enough to be asked all the time.

use crate::cgroup::Cgroups;
use crate::descendants::Descendants;
use crate::{procfs, usage};
use rustix::process::{Resource, geteuid, getrlimit};
use std::cell::Cell;
use std::fs::File;
use std::io;
use std::num::NonZeroUsize;
use std::time::{Duration, Instant};
use thrift_cross_engine::{Capacity, Load, Memory};

/// Four pipes, two process descriptors and a port's claim, and then two logs and a Suite's three
/// handles with the two files behind them.
const DESCRIPTORS_PER_CASE: u64 = 14;
const SPARE_DESCRIPTORS: u64 = 16;
/// For the runner's own files and one case, with the share that the Suite keeps for unread output.
const LEAST_DESCRIPTORS: u64 = 64;
/// Two runtimes with a pool of threads each.
const TASKS_PER_CASE: u64 = 32;

const MEMORY_INTERVAL: Duration = Duration::from_millis(50);
const SHORTEST_CENSUS_INTERVAL: Duration = Duration::from_millis(25);
const LONGEST_CENSUS_INTERVAL: Duration = Duration::from_secs(1);
/// Many times what counting a thread costs.
const CENSUS_INTERVAL_PER_THREAD: Duration = Duration::from_millis(5);

/// The kernel counts runnable threads for the whole host only. The part that is not ours, being
/// another job's or another container's, is learnt now and then by counting ours one by one.
#[derive(Clone, Copy)]
struct Census {
    ours: usize,
    foreign: usize,
    /// How many programs had been started.
    started: u64,
    taken: Instant,
    interval: Duration,
}

pub(crate) struct LoadMeter {
    pub cores: usize,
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

pub(crate) fn check_descriptor_limit() -> io::Result<()> {
    let needed = LEAST_DESCRIPTORS + procfs::own_descriptors().len().saturating_sub(4) as u64;
    match getrlimit(Resource::Nofile).current {
        Some(limit) if limit < needed => Err(io::Error::other(format!(
            "the limit on open files is {limit}; raise it to at least {needed} with `ulimit -n`"
        ))),
        _ => Ok(()),
    }
}

impl LoadMeter {
    pub fn new() -> Self {
        let machine_bytes = machine_memory().map_or(u64::MAX, |memory| memory.total_bytes);
        let census = Census {
            ours: 0,
            foreign: 0,
            started: 0,
            taken: Instant::now(),
            interval: Duration::ZERO,
        };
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
        let users_tasks = getrlimit(Resource::Nproc).current.filter(|_| !geteuid().is_root());
        let tasks = [self.cgroups.spare_tasks, users_tasks];
        let by_tasks = tasks.into_iter().flatten().map(|tasks| tasks / TASKS_PER_CASE);
        let cases = by_tasks.chain(descriptors.map(|spare| spare / DESCRIPTORS_PER_CASE)).min();
        Capacity {
            cores: self.cores,
            cases: cases.and_then(|cases| cases.try_into().ok()).unwrap_or(usize::MAX),
        }
    }

    pub fn load(&self, descendants: &Descendants) -> Load {
        let runnable = self.runnable(descendants).max(descendants.starting());
        // Other jobs are taken to be spread evenly over the host's cores.
        let foreign = self.census.get().foreign * self.cores / self.host_cores.max(self.cores);
        Load { runnable, foreign, memory: self.memory() }
    }

    /// Without the runner, which is running as it asks. `None` if the file is a dummy, as in gVisor.
    fn host_runnable(&self) -> Option<usize> {
        let text = procfs::reread(self.load_average.as_ref()?);
        text.split([' ', '/']).nth(3)?.parse::<usize>().ok()?.checked_sub(1)
    }

    fn runnable(&self, descendants: &Descendants) -> usize {
        let host = self.host_runnable();
        let last = self.census.get();
        let started = descendants.started.get();
        if last.taken.elapsed() < last.interval {
            let counted = last.ours + (started - last.started) as usize;
            return host.map_or(counted, |host| host.saturating_sub(last.foreign));
        }
        let mut ours = 0;
        let mut threads = 0;
        for process in procfs::tree(descendants.programs()) {
            ours += usage::runnable_threads(&process);
            threads += process.threads as u32;
        }
        // Threads come and go during the count, so one more or less means nothing.
        let foreign = host.min(self.host_runnable()).unwrap_or(0).saturating_sub(ours);
        let interval = match (host, foreign) {
            (None, _) => Duration::ZERO,
            (_, 0 | 1) => {
                (last.interval * 2).clamp(SHORTEST_CENSUS_INTERVAL, LONGEST_CENSUS_INTERVAL)
            }
            _ => SHORTEST_CENSUS_INTERVAL,
        };
        let interval = interval.max(CENSUS_INTERVAL_PER_THREAD * threads);
        self.census.set(Census { ours, foreign, started, taken: Instant::now(), interval });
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
