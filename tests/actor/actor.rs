//! A test program that does what its arguments say, one step after another, and then exits 0.
//!
//! Words that start with `-` are the runner's flags. The others are steps:
//!
//! | Step | What it does |
//! |---|---|
//! | `bind`, `bind:IP` | binds, without `SO_REUSEADDR` and without listening; exits 1 if it cannot |
//! | `tcp` | from now on ignores `--domain-socket` |
//! | `listen` | listens, binding first if need be |
//! | `accept` | serves one client; exits 9 at a connection that sends nothing |
//! | `serve`, `serve:anyone` | accepts for ever; the second bears a connection that sends nothing |
//! | `call` | dials the server and exits 64 unless it answers with the same `ID` variable |
//! | `pour:BYTES`, `count` | dials, sends that much, half-closes and exits 1 unless it is told the count; serves that |
//! | `abort`, `await-reset` | serves a client a byte and a reset; dials and exits 1 unless it gets both |
//! | `slow:MS:PROGRAM+ARG` | runs a program, passing its input and output on that much later |
//! | `sleep:MS`, `burn:MS`, `hang` | waits, uses that much CPU, waits for ever |
//! | `out:TEXT`, `err:TEXT`, `args` | prints a line; `\xNN` stands for a byte |
//! | `flood:BYTES`, `errflood:BYTES` | prints that much, in lines of 100 bytes |
//! | `chatter:LINES` | prints that many lines, with a write for each |
//! | `line:BYTES` | prints that much without a line break |
//! | `private` | keeps its descriptors from other processes, as a set-user-ID program does |
//! | `stdin` | exits 1 unless standard input is empty |
//! | `exit:N`, `raise:SIGNAL` | ends, or stops, itself |
//! | `ignore`, `trap:N` | ignores every signal; exits N at SIGHUP, SIGINT or SIGTERM |
//! | `mark:FILE`, `note:FILE` | appends a line to a file: its process id, or its flags |
//! | `await:FILE:N` | waits until the file has N lines |
//! | `first:N:FILE:STEP` | marks the file, and takes STEP if it had fewer than N lines |
//! | `if:TEXT:STEP` | takes STEP if a flag contains TEXT |
//! | `steps:FILE` | takes the steps in the file |
//! | `spawn:A+B`, `daemon:A+B`, `run:A+B` | starts a copy with steps A and B: as a child, in a new session, or waiting for it |
//! | `hide:A+B` | like `daemon`, with no environment and none of the pipes |
//!
//! It uses only the standard library, so that `rustc` alone can compile it.

mod slow;
mod sockets;

use sockets::Server;
use std::ffi::c_int;
use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio, exit};
use std::sync::atomic::{AtomicI32, Ordering};
use std::time::Duration;
use std::{env, fs, thread};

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
    fn signal(signal: c_int, handler: usize) -> usize;
}

extern "C" fn trapped(_: c_int) {
    _exit(TRAP_STATUS.load(Ordering::Relaxed));
}

struct Actor {
    flags: Vec<String>,
    server: Server,
}

fn main() {
    let (flags, steps): (Vec<_>, Vec<_>) =
        env::args().skip(1).partition(|arg| arg.starts_with('-'));
    let mut actor = Actor { server: Server::new(&flags), flags };
    for step in steps {
        if let Err(error) = actor.take(&step) {
            eprintln!("{step}: {error}");
            exit(if step == "call" { 64 } else { 1 });
        }
    }
}

fn split(text: &str) -> (&str, &str) {
    text.split_once(':').unwrap_or((text, ""))
}

fn number<T: std::str::FromStr>(text: &str) -> T {
    text.parse().unwrap_or_else(|_| panic!("{text} is no number"))
}

impl Actor {
    fn take(&mut self, step: &str) -> io::Result<()> {
        match split(step) {
            ("bind", ip) => self.server.bind(ip)?,
            ("tcp", _) => {
                self.flags.retain(|flag| !flag.starts_with("--domain-socket"));
                self.server = Server::new(&self.flags);
            }
            ("listen", _) => self.server.listen()?,
            ("accept", _) => self.server.accept(false)?,
            ("serve", whom) => loop {
                self.server.accept(whom == "anyone")?;
            },
            ("call", _) => sockets::call(&self.flags)?,
            ("pour", bytes) => sockets::pour(&self.flags, number(bytes))?,
            ("count", _) => self.server.count()?,
            ("abort", _) => self.server.abort()?,
            ("await-reset", _) => sockets::await_reset(&self.flags)?,
            ("slow", rest) => {
                slow::run(Duration::from_millis(number(split(rest).0)), split(rest).1)?
            }
            ("sleep", ms) => thread::sleep(Duration::from_millis(number(ms))),
            ("burn", ms) => burn(Duration::from_millis(number(ms))),
            ("hang", _) => loop {
                thread::park();
            },
            ("out", text) => io::stdout().write_all(&unescape(text))?,
            ("err", text) => io::stderr().write_all(&unescape(text))?,
            ("args", _) => println!("{}", self.flags.join(" ")),
            ("flood", bytes) => flood(io::stdout(), number(bytes), b'\n')?,
            ("errflood", bytes) => flood(io::stderr(), number(bytes), b'\n')?,
            ("chatter", lines) => (0..number(lines)).for_each(|line: usize| println!("{line:099}")),
            ("line", bytes) => flood(io::stdout(), number(bytes), b'x')?,
            ("private", _) => exit_unless(prctl(PR_SET_DUMPABLE, 0) == 0),
            ("stdin", _) => exit_unless(io::stdin().read(&mut [0])? == 0),
            ("exit", status) => exit(number(status)),
            ("raise", signal) => {
                // Rust catches the first SIGSEGV, to look for a stack overflow.
                handle([number(signal)], 0);
                raise(number(signal));
            }
            ("ignore", _) => handle(1..32, SIG_IGN),
            ("trap", status) => {
                TRAP_STATUS.store(number(status), Ordering::Relaxed);
                handle([1, 2, 15], trapped as *const () as usize);
            }
            ("mark", file) => mark(file, std::process::id())?,
            ("note", file) => mark(file, self.flags.join(" "))?,
            ("await", rest) => {
                let (file, lines) = split(rest);
                while marks(file) < number(lines) {
                    thread::sleep(Duration::from_millis(2));
                }
            }
            ("first", rest) => {
                let (times, (file, step)) = (split(rest).0, split(split(rest).1));
                let early = marks(file) < number(times);
                mark(file, std::process::id())?;
                if early {
                    self.take(step)?;
                }
            }
            ("if", rest) => {
                let (text, step) = split(rest);
                if self.flags.iter().any(|flag| flag.contains(text)) {
                    self.take(step)?;
                }
            }
            ("steps", file) => {
                fs::read_to_string(file)?.split_whitespace().try_for_each(|step| self.take(step))?
            }
            (how @ ("spawn" | "daemon" | "hide" | "run"), steps) => self.copy(how, steps)?,
            _ => panic!("unknown step {step}"),
        }
        Ok(())
    }

    fn copy(&self, how: &str, steps: &str) -> io::Result<()> {
        let mut copy = Command::new(env::current_exe()?);
        copy.args(steps.split('+')).args(&self.flags);
        if how == "hide" {
            copy.env_clear().stdout(Stdio::null()).stderr(Stdio::null());
        }
        if how == "hide" || how == "daemon" {
            let new_session =
                || if setsid() < 0 { Err(io::Error::last_os_error()) } else { Ok(()) };
            // SAFETY: `setsid` may be called between fork and exec.
            unsafe { copy.pre_exec(new_session) };
        }
        let mut child = copy.spawn()?;
        if how == "run" {
            exit_unless(child.wait()?.success());
        }
        Ok(())
    }
}

fn exit_unless(all_is_well: bool) {
    if !all_is_well {
        exit(1);
    }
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

fn unescape(text: &str) -> Vec<u8> {
    let mut pieces = text.split("\\x");
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        bytes.push(u8::from_str_radix(&piece[..2], 16).expect("two hex digits"));
        bytes.extend(&piece.as_bytes()[2..]);
    }
    bytes.push(b'\n');
    bytes
}

fn flood(mut out: impl Write, mut bytes: usize, every_hundredth: u8) -> io::Result<()> {
    let block = [[b'x'; 99].as_slice(), &[every_hundredth]].concat().repeat(640);
    while bytes > 0 {
        let length = bytes.min(block.len());
        out.write_all(&block[..length])?;
        bytes -= length;
    }
    out.flush()
}

fn mark(file: &str, line: impl std::fmt::Display) -> io::Result<()> {
    let mut file = fs::File::options().create(true).append(true).open(file)?;
    file.write_all(format!("{line}\n").as_bytes())
}

fn marks(file: &str) -> usize {
    fs::read_to_string(file).map_or(0, |text| text.lines().count())
}
