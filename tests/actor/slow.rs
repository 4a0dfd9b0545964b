//! A link with latency, and with no limit on its bandwidth.

use std::io::{self, Read, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

/// `command` has its words joined by `+`.
pub fn run(latency: Duration, command: &str) -> io::Result<()> {
    let words: Vec<_> = command.split('+').collect();
    let mut child = Command::new(words[0])
        .args(&words[1..])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let input = child.stdin.take().expect("a pipe");
    let output = child.stdout.take().expect("a pipe");
    thread::spawn(move || pass_on(io::stdin(), input, latency));
    let _ = pass_on(output, io::stdout(), latency);
    child.wait().map(drop)
}

fn pass_on(
    mut from: impl Read + Send + 'static,
    mut to: impl Write,
    latency: Duration,
) -> io::Result<()> {
    let (sender, pieces) = mpsc::channel();
    thread::spawn(move || {
        let mut buffer = vec![0; 64 << 10];
        while let Ok(read @ 1..) = from.read(&mut buffer) {
            let _ = sender.send((Instant::now() + latency, buffer[..read].to_vec()));
        }
    });
    pieces.into_iter().try_for_each(|(due, bytes)| {
        thread::sleep(due.saturating_duration_since(Instant::now()));
        to.write_all(&bytes).and_then(|()| to.flush())
    })
}
