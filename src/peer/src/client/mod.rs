//! The client: runs the checks on each thread, and composes the exit status.

mod checks;
mod examiner;
mod link;
mod transport;

pub use checks::EDGES;

use crate::net::tls;
use crate::options::ClientOptions;
use crate::output::{say, warn};
use crate::service::Group;
use crate::{SETUP_FAILED, SetupError};
use examiner::{Examiner, Progress, Tally};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

/// How often to look for a call that is stuck.
const WATCH_INTERVAL: Duration = Duration::from_secs(2);

/// Gives the exit status.
pub fn run(options: &ClientOptions) -> Result<u8, SetupError> {
    options.common.refuse_windows_options()?;
    let tls = tls::Config::client(&options.common.tls, &options.common.host)?;
    let mut checks = checks::all(options.common.is_multiplexed());
    checks.retain(|check| !check.is_among(&options.skip));
    if checks.is_empty() {
        return Err(SetupError::NothingToCheck);
    }
    let progress: Vec<_> = (0..options.threads.get()).map(|_| Progress::default()).collect();

    let start = Instant::now();
    let tallies = thread::scope(|scope| {
        let (_running, finished) = mpsc::channel::<()>();
        let (progress, checks, tls) = (&progress, &checks, tls.as_ref());
        thread::Builder::new().spawn_scoped(scope, move || watch(progress, &finished))?;
        let start_examiner = |progress| {
            let examine = move || Examiner::new(options, tls, progress).run(checks);
            thread::Builder::new().spawn_scoped(scope, examine)
        };
        let examiners = progress.iter().map(start_examiner).collect::<Result<Vec<_>, _>>()?;
        let join = |examiner: thread::ScopedJoinHandle<'_, Tally>| {
            examiner.join().unwrap_or_else(|_| Tally { status: SETUP_FAILED, ..Tally::default() })
        };
        Ok(examiners.into_iter().map(join).collect::<Vec<_>>())
    });
    Ok(summarise(&tallies.map_err(SetupError::Thread)?, start.elapsed(), options))
}

/// Names a call that hangs, since a runner is likely to kill the client before it gives up.
fn watch(threads: &[Progress], finished: &mpsc::Receiver<()>) {
    let mut seen = vec![None; threads.len()];
    while finished.recv_timeout(WATCH_INTERVAL) == Err(RecvTimeoutError::Timeout) {
        for (thread, seen) in threads.iter().zip(&mut seen) {
            let current = thread.current();
            if let Some((_, method)) = current.filter(|_| current == *seen) {
                warn(format_args!("still waiting for {method}"));
            }
            *seen = current;
        }
    }
}

fn summarise(tallies: &[Tally], elapsed: Duration, options: &ClientOptions) -> u8 {
    let milliseconds = |time: Duration| format!("{:.1} ms", time.as_secs_f64() * 1000.0);
    let loops: Vec<Duration> = tallies.iter().flat_map(|tally| &tally.loops).copied().collect();
    if let (2.., Some(min), Some(max)) = (loops.len(), loops.iter().min(), loops.iter().max()) {
        let mean = loops.iter().sum::<Duration>().div_f64(loops.len() as f64);
        let [min, mean, max] = [*min, mean, *max].map(milliseconds);
        say(format_args!("{} loops: min {min}, mean {mean}, max {max}", loops.len()));
    }
    if !options.skip.is_empty() {
        say(format_args!("skipped: {}", options.skip.join(", ")));
    }
    let status = tallies.iter().fold(0, |status, tally| status | tally.status);
    let passed: usize = tallies.iter().map(|tally| tally.passed).sum();
    let elapsed = milliseconds(elapsed);
    if status == 0 {
        say(format_args!("{passed} checks passed in {elapsed}"));
    } else {
        let failed: usize = tallies.iter().map(|tally| tally.failed).sum();
        let groups = Group::ALL.into_iter().filter(|group| status & group.bit() != 0);
        let groups = groups.map(Group::name).collect::<Vec<_>>().join(", ");
        say(format_args!("{passed} checks passed and {failed} failed in {elapsed}: {groups}"));
    }
    status
}
