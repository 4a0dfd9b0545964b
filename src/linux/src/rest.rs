//! Whether a server can do nothing more until a client or a signal comes.

use crate::procfs::{self, Stat};
use rustix::net::sockopt::{Timeout, socket_timeout};
use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open};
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

/// Every thread of it and of its descendants waits in the kernel, and no timer can wake one.
pub(crate) fn is_at_rest(root: Pid, orphans: impl FnOnce() -> Vec<Pid>) -> bool {
    // Orphans come last, since the others cannot leave any more without waking.
    let all = waiting_threads(vec![root]).and_then(|own| Some([own, waiting_threads(orphans())?]));
    // A later thread may have woken an earlier one before it came to rest.
    all.is_some_and(|all| all.iter().flatten().all(Waiting::has_not_woken))
}

/// `None` unless all of them wait.
fn waiting_threads(mut processes: Vec<Pid>) -> Option<Vec<Waiting>> {
    let mut waiting = Vec::new();
    while let Some(process) = processes.pop() {
        let threads = procfs::thread_ids(process, procfs::thread_count(process)?);
        for &thread in &threads {
            waiting.push(Waiting::find(process, thread)?);
        }
        // Only now, when none of them can start a thread, a child or a timer without waking.
        processes.extend(procfs::children(process, &threads));
        let stat = Stat::of(process)?;
        // The kernel does not show an alarm, only whether the process is ready for one.
        if stat.threads != threads.len() as u64 || stat.catches_alarm || may_have_timer(process) {
            return None;
        }
    }
    Some(waiting)
}

/// One from `timer_create`.
fn may_have_timer(process: Pid) -> bool {
    let timers = File::open(format!("/proc/{process}/timers"));
    !timers.is_ok_and(|timers| procfs::reread(timers).is_empty())
}

/// `accept` heeds the time limit of its socket. `descriptor` is in hex.
fn accepts_for_ever(process: Pid, descriptor: &str) -> bool {
    let limit = || {
        let number = i32::from_str_radix(descriptor.strip_prefix("0x")?, 16).ok()?;
        let process = pidfd_open(process, PidfdFlags::empty()).ok()?;
        let socket = pidfd_getfd(process, number, PidfdGetfdFlags::empty()).ok()?;
        socket_timeout(socket, Timeout::Recv).ok()
    };
    limit() == Some(None)
}

/// `call` has the number of a system call, and then its arguments.
fn waits_for_ever(call: &str, process: Pid) -> bool {
    let mut words = call.split(' ');
    let Some(number) = words.next().and_then(|word| word.parse().ok()) else { return false };
    let arguments: Vec<_> = words.collect();
    let is_null = |position: usize| arguments.get(position) == Some(&"0x0");
    let accepts = || arguments.first().is_some_and(|it| accepts_for_ever(process, it));
    // A descriptor that is waited for may itself be a timer.
    let has_no_timer = || {
        let links = fs::read_dir(format!("/proc/{process}/fd")).into_iter().flatten().flatten();
        let mut links = links.flat_map(|entry| fs::read_link(entry.path()));
        !links.any(|link| {
            ["anon_inode:[timerfd]", "anon_inode:[eventpoll]"].map(Some).contains(&link.to_str())
        })
    };
    match number {
        libc::SYS_accept4 => accepts(),
        libc::SYS_wait4 | libc::SYS_waitid | libc::SYS_rt_sigsuspend => true,
        libc::SYS_futex => is_null(3),
        libc::SYS_rt_sigtimedwait => is_null(2),
        libc::SYS_ppoll => is_null(2) && has_no_timer(),
        libc::SYS_pselect6 => is_null(4) && has_no_timer(),
        #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
        libc::SYS_accept => accepts(),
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
    use rustix::net::sockopt::set_socket_timeout;
    use rustix::process::{Signal, kill_process};
    use std::net::TcpListener;
    use std::process::{Child, Command, Stdio};
    use std::time::{Duration, Instant};

    const HABIT: &str = "SERVER_HABIT";
    const LONG: Duration = Duration::from_secs(1000);

    /// Waits in `accept`, beside a second thread.
    fn serve(habit: &str) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        match habit {
            "socket" => set_socket_timeout(&listener, Timeout::Recv, Some(LONG)).unwrap(),
            "alarm" => drop(signal_hook::flag::register(libc::SIGALRM, std::sync::Arc::default())),
            "timer" => {
                let (no_event, mut id) = (std::ptr::null_mut(), std::ptr::null_mut());
                // SAFETY: this only writes the timer's id.
                let made = unsafe { libc::timer_create(libc::CLOCK_MONOTONIC, no_event, &mut id) };
                assert_eq!(made, 0);
            }
            _ => {}
        }
        let sleeps = habit == "sleep";
        let wait = move || loop {
            if sleeps { std::thread::sleep(LONG) } else { std::thread::park() }
        };
        std::thread::Builder::new().name("second".into()).spawn(wait).unwrap();
        drop(listener.accept());
    }

    /// A copy of this test behind a shell.
    struct Server(Child);

    impl Server {
        fn start(habit: &str) -> Self {
            let mut shell = Command::new("sh");
            shell.args(["-c", r#""$0" --test-threads=1 a_server_rests; :"#]);
            shell.arg(std::env::current_exe().unwrap()).env(HABIT, habit).stdout(Stdio::null());
            let (server, began) = (Self(shell.spawn().unwrap()), Instant::now());
            while !server.is_ready() {
                assert!(began.elapsed() < Duration::from_secs(60), "{habit} did not start");
                std::thread::sleep(Duration::from_millis(1));
            }
            server
        }

        fn pid(&self) -> Pid {
            Pid::from_child(&self.0)
        }

        fn is_ready(&self) -> bool {
            let stat = |thread| Stat::parse(&procfs::read(format!("/proc/{thread}/stat")));
            let ids = procfs::tree(vec![self.pid()]).flat_map(|process| process.thread_ids());
            let threads: Vec<_> = ids.filter_map(stat).collect();
            threads.iter().any(|it| it.name == "second") && threads.iter().all(|it| it.state == 'S')
        }

        fn rests(&self, orphans: &[Pid]) -> bool {
            (0..100).any(|_| {
                std::thread::sleep(Duration::from_millis(2));
                is_at_rest(self.pid(), || orphans.into())
            })
        }
    }

    impl Drop for Server {
        fn drop(&mut self) {
            let all: Vec<_> = procfs::tree(vec![self.pid()]).collect();
            all.iter().for_each(|it| _ = kill_process(it.pid, Signal::KILL));
            self.0.wait().unwrap();
        }
    }

    #[test]
    fn a_server_rests_unless_it_or_an_orphan_has_a_timer() {
        if let Ok(habit) = std::env::var(HABIT) {
            return serve(&habit);
        }
        let plain = Server::start("none");
        // Not every kernel or sandbox shows that much, and then no server rests.
        let shows = |file| fs::read(format!("/proc/{}/{file}", plain.pid())).is_ok();
        let shell = pidfd_open(plain.pid(), PidfdFlags::empty()).unwrap();
        let is_visible = ["timers", "syscall", "schedstat"].into_iter().all(shows)
            && pidfd_getfd(shell, 1, PidfdGetfdFlags::empty()).is_ok();
        assert_eq!(plain.rests(&[]), is_visible);
        for habit in ["sleep", "socket", "alarm", "timer"] {
            let server = Server::start(habit);
            assert!(!server.rests(&[]) && !plain.rests(&[server.pid()]), "{habit}");
        }
    }

    #[test]
    fn only_a_wait_without_a_time_limit_is_rest() {
        let waits = |call: String| waits_for_ever(&call, Pid::INIT);
        assert!(waits(format!("{} 0x1 0x80 0x2 0x0 0x0", libc::SYS_futex)));
        assert!(!waits(format!("{} 0x1 0x80 0x2 0x7f00 0x0", libc::SYS_futex)));
        assert!(!waits(format!("{} 0x0 0x7f00 0x2000", libc::SYS_read)));
        assert!(!waits("running\n".into()) && !waits(String::new()));
    }
}
