//! Whether a server can do nothing more until a client or a signal comes.

use crate::procfs;
use rustix::process::Pid;
use std::fs;

/// Every thread of it and of its descendants waits in the kernel, and with no time limit.
pub(crate) fn is_at_rest(root: Pid) -> bool {
    let mut threads = Vec::new();
    for process in procfs::tree(vec![root]) {
        for thread in process.thread_ids() {
            let folder = format!("/proc/{}/task/{thread}", process.pid);
            // How often it has run, read before its call.
            let runs = procfs::read(format!("{folder}/schedstat"));
            if !waits_for_ever(&procfs::read(format!("{folder}/syscall")), process.pid) {
                return false;
            }
            threads.push((folder, runs));
        }
    }
    // A later thread may have woken an earlier one, or started another, before it came to rest.
    let has_not_run = |(folder, runs): &(String, String)| {
        !runs.is_empty()
            && procfs::read(format!("{folder}/schedstat")) == *runs
            && procfs::read(format!("{folder}/syscall")) != "running\n"
    };
    match &threads[..] {
        [] => false,
        [_] => true,
        all => {
            all.iter().all(has_not_run)
                && procfs::tree(vec![root]).map(|it| it.threads).sum::<u64>() == all.len() as u64
        }
    }
}

/// `call` has the number of a system call, and then its arguments.
fn waits_for_ever(call: &str, process: Pid) -> bool {
    let mut words = call.split(' ');
    let Some(number) = words.next().and_then(|word| word.parse().ok()) else { return false };
    let arguments: Vec<_> = words.collect();
    let is_null = |position: usize| arguments.get(position) == Some(&"0x0");
    // A descriptor that is waited for may itself be a timer.
    let has_no_timer = || {
        let links = fs::read_dir(format!("/proc/{process}/fd")).into_iter().flatten().flatten();
        let mut links = links.flat_map(|entry| fs::read_link(entry.path()));
        !links.any(|link| {
            ["anon_inode:[timerfd]", "anon_inode:[eventpoll]"].map(Some).contains(&link.to_str())
        })
    };
    match number {
        libc::SYS_accept4 | libc::SYS_wait4 | libc::SYS_waitid | libc::SYS_rt_sigsuspend => true,
        libc::SYS_futex => is_null(3),
        libc::SYS_rt_sigtimedwait => is_null(2),
        libc::SYS_ppoll => is_null(2) && has_no_timer(),
        libc::SYS_pselect6 => is_null(4) && has_no_timer(),
        #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
        libc::SYS_accept => true,
        #[cfg(target_arch = "x86_64")]
        libc::SYS_poll => {
            arguments.get(2).is_some_and(|it| it.ends_with("ffffffff")) && has_no_timer()
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rustix::process::{Signal, kill_process};
    use std::process::{Command, Stdio};
    use std::time::Duration;

    #[test]
    fn only_a_wait_without_a_time_limit_is_rest() {
        // The shell waits for a child that sleeps, or that reads its input.
        for script in ["sleep 100; :", "cat; :"] {
            let mut shell =
                Command::new("sh").args(["-c", script]).stdin(Stdio::piped()).spawn().unwrap();
            let pid = Pid::from_child(&shell);
            std::thread::sleep(Duration::from_millis(100));
            assert!(!is_at_rest(pid));
            let all: Vec<_> = procfs::tree(vec![pid]).collect();
            all.iter().for_each(|it| _ = kill_process(it.pid, Signal::KILL));
            shell.wait().unwrap();
        }
        let waits = |call: String| waits_for_ever(&call, Pid::INIT);
        assert!(waits(format!("{} 0x3 0x0 0x0 0x0", libc::SYS_accept4)));
        assert!(waits(format!("{} 0x1 0x80 0x2 0x0 0x0", libc::SYS_futex)));
        assert!(!waits(format!("{} 0x1 0x80 0x2 0x7f00 0x0", libc::SYS_futex)));
        assert!(!waits("running\n".into()) && !waits(String::new()));
    }
}
