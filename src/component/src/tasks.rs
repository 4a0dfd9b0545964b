//! Looks into jobs, processes and threads, which takes no privilege below the component's own job.
//!
//! Any task may end while it is looked at, so one that cannot be read is taken to be gone.

use std::time::Duration;
use thrift_cross_engine::{Ending, Stray, Usage};
use zx::{Rights, Task, ThreadBlockType, ThreadState};

/// The jobs below `job`, at any depth.
pub fn descendants(job: &zx::Job) -> Vec<zx::Job> {
    let mut jobs = Vec::new();
    for id in job.children().unwrap_or_default() {
        if let Ok(child) = job.get_child(&id, Rights::SAME_RIGHTS).map(zx::Job::from) {
            jobs.extend(descendants(&child));
            jobs.push(child);
        }
    }
    jobs
}

fn processes(job: &zx::Job) -> impl Iterator<Item = zx::Process> {
    let ids = job.processes().unwrap_or_default().into_iter();
    ids.filter_map(|id| job.get_child(&id, Rights::SAME_RIGHTS).ok()).map(zx::Process::from)
}

/// The oldest comes first.
pub fn threads(process: &zx::Process) -> Vec<zx::Thread> {
    let ids = process.threads().unwrap_or_default().into_iter();
    ids.filter_map(|id| process.get_child(&id, Rights::SAME_RIGHTS).ok()).collect()
}

pub fn threads_in<'a>(
    jobs: impl IntoIterator<Item = &'a zx::Job>,
) -> impl Iterator<Item = zx::Thread> {
    jobs.into_iter().flat_map(processes).flat_map(|process| threads(&process))
}

fn state(thread: &zx::Thread) -> ThreadState {
    thread.info().map_or(ThreadState::Dead, |info| info.state)
}

/// `Running` includes waiting for a CPU. A thread in a call or a page fault counts too, since the
/// netstack or a file system is then at work for it.
pub fn wants_cpu(thread: &zx::Thread) -> bool {
    matches!(
        state(thread),
        ThreadState::New
            | ThreadState::Running
            | ThreadState::Blocked(ThreadBlockType::Channel | ThreadBlockType::Pager)
    )
}

/// Whether a thread has faulted, or asked for a backtrace, and waits for the system's handlers.
pub fn is_in_exception(process: &zx::Process) -> bool {
    let waits = |state| matches!(state, ThreadState::Blocked(ThreadBlockType::Exception(_)));
    threads(process).iter().map(state).any(waits)
}

/// Known as soon as the process begins to die, and not changed by a later kill.
pub fn ending(process: &zx::Process) -> Option<Ending> {
    let info = process.info().ok()?;
    info.flags.contains(zx::ProcessInfoFlags::EXITED).then(|| Ending::from_zircon(info.return_code))
}

/// The processes in and below `job` that have not ended.
pub fn survivors(job: &zx::Job) -> Vec<Stray> {
    let below = descendants(job);
    let alive = below.iter().chain([job]).flat_map(processes).filter(|it| ending(it).is_none());
    let describe = |process: zx::Process| {
        let id = process.koid().ok()?;
        let name = process.get_name().ok()?;
        Some(Stray { id: id.raw_koid(), name: name.to_string() })
    };
    alive.filter_map(describe).collect()
}

/// `first_thread` is asked even after it has ended, when its process no longer lists it.
pub fn usage(job: &zx::Job, first_thread: Option<&zx::Thread>) -> Usage {
    let below = descendants(job);
    // A job's figures cover its processes, the ended ones too, but not its child jobs.
    let jobs = || below.iter().chain([job]);
    let totals: Vec<_> = jobs().filter_map(|job| job.get_runtime_info().ok()).collect();
    let threads: Vec<_> = threads_in(jobs()).collect();
    let each = threads.iter().chain(first_thread).filter_map(|it| it.get_runtime_info().ok());
    let waited = each.map(|info| info.queue_time).max().unwrap_or(0);
    let paging: i64 = totals.iter().map(|info| info.page_fault_time).sum();
    let cpu = nanoseconds(totals.iter().map(|info| info.cpu_time).sum());
    Usage {
        cpu,
        waited: nanoseconds(waited + paging),
        // The netstack works for the program in a process of its own, whose waiting cannot be
        // seen from here. The program's own work stands in as a measure of that.
        other_cpu: cpu,
        runnable: threads.iter().any(wants_cpu),
    }
}

fn nanoseconds(count: i64) -> Duration {
    Duration::from_nanos(count.try_into().unwrap_or(0))
}
