//! A test program that does what its arguments say, one step after another, and then exits 0.
//!
//! Words that start with `-` are the runner's flags. The others are steps:
//!
//! | Step | What it does |
//! |---|---|
//! | `bind`, `bind:IP` | binds, without `SO_REUSEADDR` and without listening; exits 1 if it cannot |
//! | `tcp` | from now on ignores `--domain-socket` |
//! | `listen` | listens, binding first if need be |
//! | `accept`, `accept:anyone` | serves one client; at a connection that sends nothing the first exits 9, and the second goes on |
//! | `serve`, `serve:anyone` | accepts for ever |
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
//! | `exit:N`, `crash`, `panic` | ends with that status, a page fault or an abort |
//! | `raise:SIGNAL`, `alarm:MS` | sends itself a signal: now, or SIGALRM after that time |
//! | `ignore`, `trap:N` | ignores every signal; exits N at SIGHUP, SIGINT or SIGTERM |
//! | `mark:FILE`, `note:FILE`, `pid:FILE` | appends a line to a file: a mark, its flags, or its process id |
//! | `await:FILE:N` | waits until the file has N lines |
//! | `first:N:FILE:STEP` | marks the file, and takes STEP if it had fewer than N lines |
//! | `if:TEXT:STEP` | takes STEP if a flag contains TEXT |
//! | `steps:FILE` | takes the steps in the file |
//! | `spawn:A+B`, `daemon:A+B`, `run:A+B` | starts a copy with steps A and B: as a child, in a new session, or waiting for it |
//! | `hide:A+B` | like `daemon`, with no environment and none of the pipes |
//!
//! It uses only the standard library, so that `rustc` alone can compile it. On Fuchsia it lacks the
//! steps in `linux.rs`, and `hide`.

#[cfg(target_os = "linux")]
mod linux;
mod slow;
mod sockets;

use sockets::Server;
use std::io::{self, Read, Write};
use std::process::{Command, exit};
use std::time::Duration;
use std::{env, fs, thread};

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
            ("accept", whom) => self.server.accept(whom == "anyone")?,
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
            ("stdin", _) => exit_unless(io::stdin().read(&mut [0])? == 0),
            ("exit", status) => exit(number(status)),
            ("crash", _) => crash(),
            ("panic", _) => panic!("the actor was told to panic"),
            ("mark", file) => mark(file, "mark")?,
            ("note", file) => mark(file, self.flags.join(" "))?,
            ("await", rest) => {
                let (file, lines) = split(rest);
                while marks(file) < number(lines) {
                    thread::sleep(Duration::from_millis(2));
                }
            }
            ("first", rest) => {
                let times = split(rest).0;
                let (file, step) = split(split(rest).1);
                let early = marks(file) < number(times);
                mark(file, "mark")?;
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
            #[cfg(target_os = "linux")]
            (step, value) => linux::take(step, value),
            #[cfg(not(target_os = "linux"))]
            _ => panic!("unknown step {step}"),
        }
        Ok(())
    }

    fn copy(&self, how: &str, steps: &str) -> io::Result<()> {
        let mut copy = Command::new(env::current_exe()?);
        copy.args(steps.split('+')).args(&self.flags);
        if how == "hide" {
            let nowhere = std::process::Stdio::null;
            copy.env_clear().stdout(nowhere()).stderr(nowhere());
        }
        #[cfg(target_os = "linux")]
        if how == "hide" || how == "daemon" {
            linux::start_in_new_session(&mut copy);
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

fn crash() {
    // SAFETY: nothing is mapped at this address, so the write ends the process with a page fault.
    unsafe { std::ptr::dangling_mut::<u64>().write_volatile(0) };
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
