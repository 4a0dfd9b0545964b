//! How much CPU a tree of processes has had, and how long it has waited for it.

use crate::procfs::{self, Stat};
use rustix::process::Pid;
use std::time::Duration;
use thrift_cross_engine::Usage;

pub(crate) fn runnable_threads(process: &Stat) -> usize {
    if process.threads <= 1 {
        return usize::from(process.state == 'R');
    }
    let stat =
        |thread| Stat::parse(&procfs::read(format!("/proc/{}/task/{thread}/stat", process.pid)));
    process.thread_ids().into_iter().filter_map(stat).filter(|thread| thread.state == 'R').count()
}

pub(crate) fn of_tree(root: Pid) -> Usage {
    let mut ticks = 0;
    let mut threads_cpu = Duration::ZERO;
    let mut runnable = false;
    // Its waiting, and its CPU time. On a kernel that keeps no `schedstat` both stay zero.
    let mut worst_off = (Duration::ZERO, Duration::ZERO);
    for process in procfs::tree(vec![root]) {
        ticks += process.cpu_ticks;
        runnable = runnable || runnable_threads(&process) > 0;
        for thread in process.thread_ids() {
            let text = procfs::read(format!("/proc/{}/task/{thread}/schedstat", process.pid));
            let mut times = text.split(' ').map_while(|word| word.parse().ok());
            let [ran, waited] = [(); 2].map(|()| Duration::from_nanos(times.next().unwrap_or(0)));
            threads_cpu += ran;
            worst_off = worst_off.max((waited, ran));
        }
    }
    // Ticks are coarse, but include the threads and children that have ended.
    let cpu = Duration::from_millis(ticks * 1000 / rustix::param::clock_ticks_per_second());
    let cpu = cpu.max(threads_cpu);
    Usage { cpu, waited: worst_off.0, other_cpu: cpu - worst_off.1, runnable }
}
