//! Takes the runner's standard input to a debugger.
//!
//! Every program has a session of its own, and so cannot share the runner's terminal. The debugger
//! gets a new one, which is joined to the runner's, Ctrl-C included.

use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, OptionalActions, Termios};
use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::thread::{self, JoinHandle};

pub struct Input {
    // Before the terminal, whose output ends only once this is closed.
    debuggers_end: OwnedFd,
    terminal: Option<Terminal>,
}

/// Gives the runner's terminal back when it is dropped.
struct Terminal {
    settings: Termios,
    output: Option<JoinHandle<io::Result<()>>>,
}

impl Input {
    pub fn open() -> io::Result<Self> {
        if !io::stdin().is_terminal() {
            let (reader, writer) = io::pipe()?;
            forward(io::stdin(), writer, |_| {})?;
            return Ok(Self { debuggers_end: reader.into(), terminal: None });
        }
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let ours = File::from(pty::openpt(flags)?);
        pty::unlockpt(&ours)?;
        let debuggers_end = pty::ioctl_tiocgptpeer(&ours, flags)?;
        let settings = termios::tcgetattr(io::stdin())?;
        termios::tcsetattr(&debuggers_end, OptionalActions::Now, &settings)?;
        copy_size(&ours);

        let mut raw = settings.clone();
        raw.make_raw();
        // The other program's lines are printed here too.
        raw.output_modes = settings.output_modes;
        let output = Some(forward(ours.try_clone()?, io::stdout(), |_| {})?);
        let input = Self { debuggers_end, terminal: Some(Terminal { settings, output }) };
        termios::tcsetattr(io::stdin(), OptionalActions::Now, &raw)?;
        forward(io::stdin(), ours, copy_size)?;
        Ok(input)
    }

    pub fn is_terminal(&self) -> bool {
        self.terminal.is_some()
    }

    /// For a shell that leads a session, which a terminal then controls by being opened.
    pub fn redirection(&self) -> String {
        let path = format!("/proc/{}/fd/{}", std::process::id(), self.debuggers_end.as_raw_fd());
        if self.is_terminal() { format!("<>{path} >&0 2>&0") } else { format!("<{path}") }
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.output.take().map(JoinHandle::join);
        // This fails only if the terminal is gone.
        let _ = termios::tcsetattr(io::stdin(), OptionalActions::Now, &self.settings);
    }
}

fn copy_size(to: &File) {
    // A terminal need not have a size.
    let _ = termios::tcgetwinsize(io::stdin()).and_then(|size| termios::tcsetwinsize(to, size));
}

/// Unlike `io::copy`, this does not hold back a prompt for the end of its line.
fn forward<W: Write + Send + 'static>(
    mut from: impl Read + Send + 'static,
    mut to: W,
    before_each: fn(&W),
) -> io::Result<JoinHandle<io::Result<()>>> {
    thread::Builder::new().spawn(move || {
        let mut buffer = [0; 4096];
        while let read @ 1.. = from.read(&mut buffer)? {
            before_each(&to);
            to.write_all(&buffer[..read])?;
            to.flush()?;
        }
        Ok(())
    })
}
