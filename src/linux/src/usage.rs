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
    let (mut usage, mut ticks) = (Usage::default(), 0);
    let (mut tracked_cpu, mut all_waited) = (Duration::ZERO, Duration::ZERO);
    for process in procfs::tree(vec![root]) {
        ticks += process.cpu_ticks;
        usage.runnable = usage.runnable || runnable_threads(&process) > 0;
        for thread in process.thread_ids() {
            let text = procfs::read(format!("/proc/{}/task/{thread}/schedstat", process.pid));
            let mut times =
                text.split(' ').map_while(|word| word.parse().ok()).map(Duration::from_nanos);
            let (ran, waited) =
                (times.next().unwrap_or_default(), times.next().unwrap_or_default());
            tracked_cpu += ran;
            all_waited += waited;
            usage.waited = usage.waited.max(waited);
        }
    }
    // On a kernel that keeps no `schedstat`, all of the CPU time is untracked.
    let cpu = Duration::from_millis(ticks * 1000 / rustix::param::clock_ticks_per_second());
    Usage {
        cpu: cpu.max(tracked_cpu),
        others_waited: all_waited - usage.waited,
        untracked_cpu: cpu.saturating_sub(tracked_cpu),
        ..usage
    }
}
