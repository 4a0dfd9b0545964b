//! Shows the Suite's warnings, such as why it closed a channel, on standard error.

use crate::output::say;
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
        match self.0.fetch_add(1, Ordering::Relaxed) {
            ..MOST_WARNINGS => say(&format!("warning: {}", record.args())),
            MOST_WARNINGS => say("warning: further warnings are not shown"),
            _ => {}
        }
    }

    fn flush(&self) {}
}
