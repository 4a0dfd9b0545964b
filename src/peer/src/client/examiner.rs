//! The client's usual work: it calls every method, and goes on after each failure.

use super::caller::{Caller, Failure, Miss};
use super::cause::Cause;
use super::link::Trouble;
use crate::SETUP_FAILED;
use crate::options::ClientOptions;
use crate::output::{say, warn};
use std::time::{Duration, Instant};
use thrift_cross_conformance::Step;
use thrift_cross_vocabulary::{Finding, FindingKind};

/// When this many calls have failed and no reply has ever been read, the two sides differ in
/// protocol, transport or TLS, and further calls would only repeat the error.
const CALLS_TO_FIND_COMMON_GROUND: usize = 3;

#[derive(Default)]
pub struct Tally {
    pub status: u8,
    pub passed: usize,
    pub failed: usize,
    /// How long each finished loop took.
    pub loops: Vec<Duration>,
}

/// A miss that has been printed, and the later calls that missed for the same cause.
struct Printed {
    cause: Cause,
    method: &'static str,
    repeats: Vec<&'static str>,
}

pub struct Examiner<'a> {
    options: &'a ClientOptions,
    caller: Caller<'a>,
    printed: Vec<Printed>,
    tally: Tally,
}

impl<'a> Examiner<'a> {
    pub fn new(options: &'a ClientOptions, caller: Caller<'a>) -> Self {
        Self { options, caller, printed: Vec::new(), tally: Tally::default() }
    }

    pub fn run(mut self, steps: &[Step]) -> Tally {
        'loops: for _ in 0..self.options.testloops.get() {
            let start = Instant::now();
            for (index, step) in steps.iter().enumerate() {
                if let Err(reason) = self.examine(step) {
                    self.give_up(&reason, &steps[index..]);
                    break 'loops;
                }
            }
            // Hanging up gives the other threads their turn with a simple server.
            self.caller.hang_up();
            self.tally.loops.push(start.elapsed());
        }
        for Printed { method, mut repeats, .. } in self.printed {
            let count = repeats.len();
            repeats.dedup();
            if count > 0 {
                warn(format_args!("{count} more failed as {method} did: {}", repeats.join(", ")));
            }
        }
        self.tally
    }

    fn give_up(&mut self, reason: &str, remaining: &[Step]) {
        let count = remaining.len();
        let first = remaining[0].call.method.name;
        let subject = format_args!("{count} calls from {first} on: {reason}");
        warn(Finding::new(FindingKind::Failed, subject));
        self.tally.failed += count;
        self.tally.status |= if self.caller.has_connected { 0 } else { SETUP_FAILED };
        for step in remaining {
            self.tally.status |= step.call.method.group.bit();
        }
    }

    /// Fails with the reason why the remaining steps cannot run.
    fn examine(&mut self, step: &Step) -> Result<(), String> {
        if !self.caller.has_read_reply && self.tally.failed >= CALLS_TO_FIND_COMMON_GROUND {
            return Err("no reply could be read; do both sides have the same flags?".to_owned());
        }
        match self.caller.call(std::slice::from_ref(step), |_| {}) {
            Ok(_) => {
                if self.options.verbose {
                    say(format_args!("ok {}", step.call));
                }
                self.tally.passed += 1;
            }
            Err(Failure::NoConnection(cause)) => {
                return Err(format!(
                    "could not connect to {}: {cause}",
                    self.options.common.address()
                ));
            }
            Err(Failure::Miss(miss)) if matches!(miss.trouble, Trouble::Silence { .. }) => {
                print(&miss);
                return Err(miss.trouble.to_string());
            }
            Err(Failure::Miss(miss)) if self.caller.lacks_method(&miss) => {
                say(format_args!(
                    "the server has no {}, which is not a failure",
                    step.call.method.name
                ));
            }
            Err(Failure::Miss(miss)) => {
                self.print_once(*miss);
                self.tally.status |= step.call.method.group.bit();
                self.tally.failed += 1;
            }
        }
        Ok(())
    }

    fn print_once(&mut self, miss: Miss) {
        let method = miss.step.call.method.name;
        match self.printed.iter_mut().find(|printed| printed.cause == miss.cause) {
            Some(printed) => printed.repeats.push(method),
            None => {
                print(&miss);
                self.printed.push(Printed { cause: miss.cause, method, repeats: Vec::new() });
            }
        }
    }
}

/// Without the call's bytes, which here are always in the usual form.
fn print(miss: &Miss) {
    warn(Finding { bytes: String::new(), ..miss.finding.clone() });
}
