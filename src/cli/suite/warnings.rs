//! Shows the Suite's warnings, such as why it closed a channel, on standard error.

use std::io::{self, Write};
use std::sync::atomic::{AtomicUsize, Ordering};

/// So few that they fit in a pipe which nobody reads, and so cannot stall the server.
const MOST_WARNINGS: usize = 100;

struct Warnings(AtomicUsize);

pub(super) fn show() {
    static WARNINGS: Warnings = Warnings(AtomicUsize::new(0));
    if log::set_logger(&WARNINGS).is_ok() {
        log::set_max_level(log::LevelFilter::Warn);
    }
}

impl log::Log for Warnings {
    fn enabled(&self, _: &log::Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &log::Record<'_>) {
        // Standard error may be closed.
        let _ = match self.0.fetch_add(1, Ordering::Relaxed) {
            ..MOST_WARNINGS => writeln!(io::stderr(), "warning: {}", record.args()),
            MOST_WARNINGS => writeln!(io::stderr(), "warning: further warnings are not shown"),
            _ => Ok(()),
        };
    }

    fn flush(&self) {}
}
