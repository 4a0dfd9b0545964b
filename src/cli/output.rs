//! What the commands print, to a reader that may be slow, stuck or gone.

use fuchsia_async::TimeoutExt;
use futures::FutureExt;
use futures::channel::oneshot;
use futures::future::{Either, select};
use std::io::{self, BufWriter, Write};
use std::pin::pin;
use std::thread;
use std::time::{Duration, Instant};
use thrift_cross_engine::text::printable;
use thrift_cross_linux::Interrupts;
use thrift_cross_report::{stderr, stdout};

/// How long a command that a signal or a time-out has stopped goes on waiting for its reader.
pub const READER_GRACE: Duration = Duration::from_secs(5);

pub fn buffered_stdout() -> impl Write {
    BufWriter::with_capacity(64 << 10, stdout())
}

/// Prints each on a line of its own, as text on which no terminal acts.
pub fn print_lines(lines: impl IntoIterator<Item: AsRef<str>>) -> io::Result<()> {
    let mut out = buffered_stdout();
    for line in lines {
        writeln!(out, "{}", printable(line.as_ref().as_bytes()))?;
    }
    out.flush()
}

/// A line on standard error, which may be closed.
pub fn say(text: &str) {
    let _ = stderr().write_all((printable(text.as_bytes()) + "\n").as_bytes());
}

pub fn note(text: &str) {
    say(&format!("note: {text}"));
}

/// Prints on a thread of its own, which is left behind if its reader is stuck.
pub fn in_background(
    print: impl FnOnce() -> io::Result<()> + Send + 'static,
) -> io::Result<impl Future<Output = io::Result<()>> + Unpin> {
    let (done, printed) = oneshot::channel();
    thread::Builder::new().spawn(move || done.send(print()))?;
    Ok(printed.map(|printed| printed.unwrap_or_else(|ended| Err(io::Error::other(ended)))))
}

/// How [`wait_for_reader`] ended.
pub struct Waited {
    /// `None` if the reader was given up on.
    pub printed: Option<io::Result<()>>,
    pub signal: Option<i32>,
}

/// Waits for `printed` until `deadline`, or until [`READER_GRACE`] after a signal.
pub async fn wait_for_reader(
    printed: impl Future<Output = io::Result<()>>,
    interrupts: &mut Interrupts,
    deadline: Option<Instant>,
) -> Waited {
    let limit = deadline.map_or(Duration::MAX, |at| at.saturating_duration_since(Instant::now()));
    let printed = pin!(printed.map(Some).on_timeout(limit, || None));
    let (stop, stopped) = oneshot::channel::<()>();
    let work = select(printed, stopped).then(async |first| match first {
        Either::Left((printed, _)) => printed,
        Either::Right((_, printed)) => printed.on_timeout(READER_GRACE, || None).await,
    });
    let supervised = interrupts.supervise(work, || drop(stop)).await;
    Waited { printed: supervised.output.flatten(), signal: supervised.signal }
}
