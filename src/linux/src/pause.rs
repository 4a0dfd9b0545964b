//! Ctrl-Z: stops the programs and the clock along with the runner, and lets both go on with it.

use crate::mark;
use crate::pause_lock::lock;
use crate::procfs::{self, Stat};
use rustix::process::{Pid, Signal, getpid, kill_process};
use std::time::{Duration, Instant};

/// For a child that is a runner itself, and has a clock of its own to stop.
pub fn pass_pauses_on_to(child: Pid) {
    lock().runner_below = Some(child);
}

pub(crate) fn until_continued() {
    let mut pause = lock();
    let began = Instant::now();
    let own = getpid();
    let mut stopped = Vec::new();
    if let Some(runner) = pause.runner_below {
        let _ = kill_process(runner, Signal::TSTP);
        // Continued before it has stopped, it would stop for good.
        let is_awake = || Stat::of(runner).is_some_and(|it| it.state != 'T' && !it.has_ended());
        while is_awake() && began.elapsed() < Duration::from_secs(5) {
            std::thread::sleep(Duration::from_millis(1));
        }
        stopped.push(runner);
    } else {
        // Each is stopped before its children are read. One that was stopped already stays so.
        // A guardian must stay awake, since a runner or an agent can be killed while it is stopped.
        for process in procfs::tree(vec![own]) {
            if process.pid != own && !mark::is_guardian(process.pid) && process.state != 'T' {
                let _ = kill_process(process.pid, Signal::STOP);
                stopped.push(process.pid);
            }
        }
    }
    let _ = signal_hook::low_level::raise(libc::SIGSTOP);
    for pid in stopped {
        let _ = kill_process(pid, Signal::CONT);
    }
    pause.total += began.elapsed();
}
