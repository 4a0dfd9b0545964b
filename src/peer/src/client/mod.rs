//! The client: makes the calls on each thread, and composes the exit status.

mod caller;
mod cause;
mod check;
mod examiner;
mod link;
mod optional;

use crate::net::tls;
use crate::options::ClientOptions;
use crate::output::say;
use crate::{SETUP_FAILED, SetupError};
use caller::Caller;
use examiner::{Examiner, Tally};
use std::thread;
use std::time::{Duration, Instant};
use thrift_cross_conformance::usual_calls;
use thrift_cross_wire::service::Group;

/// Gives the exit status.
pub fn run(options: &ClientOptions) -> Result<u8, SetupError> {
    options.common.refuse_windows_options()?;
    let tls = tls::Config::client(&options.common.tls, &options.common.host)?;
    let caller = || Caller::new(options, tls.as_ref());
    if let Some(check) = options.common.check()? {
        if check.of_server.is_none() {
            return Err(SetupError::CheckOfOtherSide(check.name, "clients"));
        }
        return Ok(check::run(check, caller(), options));
    }
    let mut steps = usual_calls(options.common.stack().multiplexed);
    steps.retain(|step| !step.is_among(&options.skip));
    if steps.is_empty() {
        return Err(SetupError::NothingToCall);
    }

    let start = Instant::now();
    let examine = || Examiner::new(options, caller()).run(&steps);
    let tallies = thread::scope(|scope| {
        let others =
            (1..options.threads.get()).map(|_| thread::Builder::new().spawn_scoped(scope, examine));
        let others = others.collect::<Result<Vec<_>, _>>()?;
        let join = |other: thread::ScopedJoinHandle<'_, Tally>| {
            other.join().unwrap_or_else(|_| Tally { status: SETUP_FAILED, ..Tally::default() })
        };
        Ok([examine()].into_iter().chain(others.into_iter().map(join)).collect::<Vec<_>>())
    });
    Ok(summarise(&tallies.map_err(SetupError::Thread)?, start.elapsed(), options))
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
