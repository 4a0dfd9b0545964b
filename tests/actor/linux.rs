//! The steps that only Linux can take.

use crate::{exit_unless, mark, number};
use std::ffi::c_int;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::atomic::{AtomicI32, Ordering};
use std::time::Duration;

const SIG_DFL: usize = 0;
const SIG_IGN: usize = 1;
const PR_SET_DUMPABLE: c_int = 4;
const CLOCK_PROCESS_CPUTIME_ID: c_int = 2;

static TRAP_STATUS: AtomicI32 = AtomicI32::new(0);

unsafe extern "C" {
    safe fn setsid() -> c_int;
    safe fn raise(signal: c_int) -> c_int;
    safe fn _exit(status: c_int) -> !;
    safe fn clock_gettime(clock: c_int, time: &mut [i64; 2]) -> c_int;
    safe fn prctl(option: c_int, value: usize) -> c_int;
    safe fn ualarm(microseconds: u32, interval: u32) -> u32;
    fn signal(signal: c_int, handler: usize) -> usize;
}

pub fn take(step: &str, value: &str) {
    match step {
        "burn" => burn(Duration::from_millis(number(value))),
        "private" => exit_unless(prctl(PR_SET_DUMPABLE, 0) == 0),
        "pid" => mark(value, std::process::id()).expect("a file that can be written"),
        "raise" => {
            // Rust catches the first SIGSEGV, to look for a stack overflow.
            handle([number(value)], SIG_DFL);
            raise(number(value));
        }
        "alarm" => drop(ualarm(number::<u32>(value) * 1000, 0)),
        "ignore" => handle(1..32, SIG_IGN),
        "trap" => {
            TRAP_STATUS.store(number(value), Ordering::Relaxed);
            handle([1, 2, 15], trapped as *const () as usize);
        }
        _ => panic!("unknown step {step}"),
    }
}

pub fn start_in_new_session(command: &mut Command) {
    let new_session = || if setsid() < 0 { Err(io::Error::last_os_error()) } else { Ok(()) };
    // SAFETY: `setsid` may be called between fork and exec.
    unsafe { command.pre_exec(new_session) };
}

extern "C" fn trapped(_: c_int) {
    _exit(TRAP_STATUS.load(Ordering::Relaxed));
}

fn handle(signals: impl IntoIterator<Item = c_int>, handler: usize) {
    for number in signals {
        // SAFETY: the handler is the default, "ignore", or `trapped`, which only exits.
        unsafe { signal(number, handler) };
    }
}

fn burn(cpu: Duration) {
    let used = || {
        let mut time = [0; 2];
        clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &mut time);
        Duration::new(time[0] as u64, time[1] as u32)
    };
    let end = used() + cpu;
    while used() < end {}
}
