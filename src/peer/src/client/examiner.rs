//! Runs the checks over one connection at a time, and judges the replies.

use super::checks::{Check, Expected};
use super::link::{Link, Reply};
use crate::SETUP_FAILED;
use crate::net::tls;
use crate::options::ClientOptions;
use crate::output::{cause, say, warn};
use crate::service::{Value, difference};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};
use thrift::{ApplicationErrorKind, Error, TransportErrorKind};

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

/// The number and method of the check that a thread is at.
#[derive(Default)]
pub struct Progress(Mutex<Option<(usize, &'static str)>>);

impl Progress {
    pub fn current(&self) -> Option<(usize, &'static str)> {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn set(&self, current: Option<(usize, &'static str)>) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = current;
    }
}

/// Why the remaining checks cannot run.
enum Stop {
    NoConnection(std::io::Error),
    Silence,
    NothingUnderstood,
}

pub struct Examiner<'a> {
    options: &'a ClientOptions,
    tls: Option<&'a tls::Config>,
    progress: &'a Progress,
    link: Option<Link<'a>>,
    has_connected: bool,
    has_read_reply: bool,
    tally: Tally,
}

impl<'a> Examiner<'a> {
    pub fn new(
        options: &'a ClientOptions,
        tls: Option<&'a tls::Config>,
        progress: &'a Progress,
    ) -> Self {
        Self {
            options,
            tls,
            progress,
            link: None,
            has_connected: false,
            has_read_reply: false,
            tally: Tally::default(),
        }
    }

    pub fn run(mut self, checks: &[Check]) -> Tally {
        'loops: for _ in 0..self.options.testloops.get() {
            let start = Instant::now();
            for (index, check) in checks.iter().enumerate() {
                self.progress.set(Some((self.tally.passed + self.tally.failed, check.method.name)));
                if let Err(stop) = self.examine(check) {
                    self.give_up(&stop, &checks[index..]);
                    break 'loops;
                }
            }
            // Hanging up gives the other threads their turn with a simple server.
            self.link = None;
            self.tally.loops.push(start.elapsed());
        }
        self.progress.set(None);
        self.tally
    }

    fn give_up(&mut self, stop: &Stop, remaining: &[Check]) {
        let reason = match stop {
            Stop::NoConnection(error) => {
                format!("could not connect to {}: {error}", self.options.common.address())
            }
            Stop::NothingUnderstood => {
                "no reply could be read; do both sides have the same flags?".to_owned()
            }
            Stop::Silence => format!("the server was silent for {} s", self.options.timeout),
        };
        let (count, first) = (remaining.len(), remaining[0].method.name);
        warn(format_args!("FAILED {count} checks from {first} on: {reason}"));
        self.tally.failed += count;
        self.tally.status |= if self.has_connected { 0 } else { SETUP_FAILED };
        for check in remaining {
            self.tally.status |= check.method.group.bit();
        }
    }

    fn examine(&mut self, check: &Check) -> Result<(), Stop> {
        if !self.has_read_reply && self.tally.failed >= CALLS_TO_FIND_COMMON_GROUND {
            return Err(Stop::NothingUnderstood);
        }
        let name = check.method.name;
        let reply = self.call(check, &check.arguments)?;
        if name == "testUuid" && self.lacks_method(check, &reply)? {
            say("the server has no testUuid, which is not a failure");
            return Ok(());
        }
        let fault = match &reply {
            Ok(reply) => judge(&check.expected, reply),
            Err(error) => Some(format!("error:    {}", cause(error))),
        };
        if let Some(fault) = fault {
            let group = check.method.group;
            let sent = &check.arguments;
            warn(format_args!("FAILED {name} ({})\n  sent:     {sent}\n  {fault}", group.name()));
            self.tally.status |= group.bit();
            self.tally.failed += 1;
            // A server may hang up after refusing a call, and the next check is not to blame.
            self.link = None;
        } else {
            if self.options.verbose {
                say(format_args!("ok {name} {}", check.arguments));
            }
            self.tally.passed += 1;
        }
        Ok(())
    }

    fn lacks_method(&mut self, check: &Check, reply: &thrift::Result<Reply>) -> Result<bool, Stop> {
        // A library from before the uuid type cannot skip the argument, and hangs up before it
        // can say that the method is unknown. Without the argument it can.
        let has_hung_up = matches!(reply, Err(Error::Transport(_)));
        Ok(is_unknown(reply)
            || has_hung_up && is_unknown(&self.call(check, &Value::Struct(Vec::new()))?))
    }

    /// After an error the place in the stream is lost, so the next call connects afresh.
    fn call(&mut self, check: &Check, arguments: &Value) -> Result<thrift::Result<Reply>, Stop> {
        let mut link = match self.link.take().filter(Link::is_open) {
            Some(link) => link,
            None => Link::connect(self.options, self.tls).map_err(Stop::NoConnection)?,
        };
        self.has_connected = true;
        let reply = link.call(check.method, arguments);
        match &reply {
            Ok(_) => (self.link, self.has_read_reply) = (Some(link), true),
            Err(Error::Transport(error)) if error.kind == TransportErrorKind::TimedOut => {
                return Err(Stop::Silence);
            }
            Err(_) => {}
        }
        Ok(reply)
    }
}

/// Whether `reply` says that the method is unknown. Node's library leaves out the exception's
/// type, so that only its words tell.
fn is_unknown(reply: &thrift::Result<Reply>) -> bool {
    let Ok(Reply::Exception(error)) = reply else { return false };
    error.kind == ApplicationErrorKind::UnknownMethod
        || error.message.starts_with("Unknown function")
}

/// What is wrong with `reply`, if anything.
fn judge(expected: &Expected, reply: &Reply) -> Option<String> {
    let detail = match (expected, reply) {
        (Expected::ApplicationException, Reply::Exception(_)) => return None,
        (Expected::Result(expected), Reply::Result(received)) => {
            format!("\n  fault:    {}", difference(expected, received)?)
        }
        _ => String::new(),
    };
    let expected = match expected {
        Expected::Result(result) => result.to_string(),
        Expected::ApplicationException => "a TApplicationException".to_owned(),
    };
    let received = match reply {
        Reply::Result(result) => result.to_string(),
        Reply::Exception(error) => {
            format!("TApplicationException {} {:?}", error.kind as i32, error.message)
        }
    };
    Some(format!("expected: {expected}\n  received: {received}{detail}"))
}
