//! Whether a server can do nothing more until a client or a signal comes.

use crate::procfs;
use rustix::process::Pid;
use std::fs::{self, File};

/// A thread that has been seen to wait. Its files stay open, since opening is most of the cost.
struct Waiting {
    call: File,
    /// Its `schedstat`, and what that said before `call` was read.
    runs: (File, String),
}

impl Waiting {
    fn find(process: Pid, thread: Pid) -> Option<Self> {
        let open = |name| File::open(format!("/proc/{process}/task/{thread}/{name}")).ok();
        let (runs, call) = (open("schedstat")?, open("syscall")?);
        let earlier = procfs::reread(&runs);
        waits_for_ever(&procfs::reread(&call), process)
            .then_some(Self { call, runs: (runs, earlier) })
    }

    fn has_not_woken(&self) -> bool {
        procfs::reread(&self.call) != "running\n" && procfs::reread(&self.runs.0) == self.runs.1
    }
}

/// Every thread of it and of its descendants waits in the kernel, and with no time limit.
pub(crate) fn is_at_rest(root: Pid) -> bool {
    // A later thread may have woken an earlier one before it came to rest.
    waiting_threads(root).is_some_and(|all| all.iter().all(Waiting::has_not_woken))
}

/// `None` unless all of them wait.
fn waiting_threads(root: Pid) -> Option<Vec<Waiting>> {
    let (mut processes, mut waiting) = (vec![root], Vec::new());
    while let Some(process) = processes.pop() {
        let threads = procfs::thread_ids(process, procfs::thread_count(process)?);
        for &thread in &threads {
            waiting.push(Waiting::find(process, thread)?);
        }
        // Only now, when none of them can start another without waking.
        processes.extend(procfs::children(process, &threads));
        if procfs::thread_count(process)? != threads.len() as u64 {
            return None;
        }
    }
    Some(waiting)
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
    use std::net::TcpListener;
    use std::process::{Child, Command, Stdio};
    use std::time::Duration;

    fn end(mut shell: Child) {
        let all: Vec<_> = procfs::tree(vec![Pid::from_child(&shell)]).collect();
        all.iter().for_each(|it| _ = kill_process(it.pid, Signal::KILL));
        shell.wait().unwrap();
    }

    /// Runs itself as the server, behind a shell.
    #[test]
    fn a_tree_rests_unless_one_of_its_threads_will_wake() {
        const THREAD: &str = "SECOND_THREAD";
        if let Ok(work) = std::env::var(THREAD) {
            std::thread::spawn(move || match &*work {
                "sleeps" => std::thread::sleep(Duration::from_secs(100)),
                _ => loop {
                    std::thread::park();
                },
            });
            drop(TcpListener::bind("127.0.0.1:0").unwrap().accept());
        }
        let start = |work| {
            let mut shell = Command::new("sh");
            shell.args(["-c", r#""$0" --test-threads=1 a_tree_rests; :"#]);
            shell.arg(std::env::current_exe().unwrap()).env(THREAD, work).stdout(Stdio::null());
            shell.spawn().unwrap()
        };
        let (sleeper, waiter) = (start("sleeps"), start("waits"));
        let rests = |shell: &Child| {
            let tree = || procfs::tree(vec![Pid::from_child(shell)]);
            while tree().map(|it| it.threads).sum::<u64>() < 3 || tree().any(|it| it.state != 'S') {
                std::thread::sleep(Duration::from_millis(1));
            }
            (0..200).any(|_| {
                std::thread::sleep(Duration::from_millis(2));
                is_at_rest(Pid::from_child(shell))
            })
        };
        let found = [&sleeper, &waiter].map(rests);
        [sleeper, waiter].into_iter().for_each(end);
        assert_eq!(found, [false, true]);
    }

    #[test]
    fn only_a_wait_without_a_time_limit_is_rest() {
        // The shell waits for a child that sleeps, or that reads its input.
        for script in ["sleep 100; :", "cat; :"] {
            let shell =
                Command::new("sh").args(["-c", script]).stdin(Stdio::piped()).spawn().unwrap();
            std::thread::sleep(Duration::from_millis(100));
            assert!(!is_at_rest(Pid::from_child(&shell)));
            end(shell);
        }
        let waits = |call: String| waits_for_ever(&call, Pid::INIT);
        assert!(waits(format!("{} 0x3 0x0 0x0 0x0", libc::SYS_accept4)));
        assert!(waits(format!("{} 0x1 0x80 0x2 0x0 0x0", libc::SYS_futex)));
        assert!(!waits(format!("{} 0x1 0x80 0x2 0x7f00 0x0", libc::SYS_futex)));
        assert!(!waits("running\n".into()) && !waits(String::new()));
    }
}
