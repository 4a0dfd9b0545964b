//! The number by which a test program's descendants are known, wherever they go.
//!
//! It is the program's soft limit on file locks, which Linux does not enforce: a daemon sheds its
//! session, environment and pipes, but not its limits. For where that limit cannot be set, or a
//! program resets it, the number is in a variable too.

use crate::procfs;
use rustix::process::Pid;
use std::fmt;

pub(crate) const VARIABLE: &str = "THRIFT_CROSS_PROGRAM";
const SERIAL_BITS: u32 = 27;
/// The mark of every guardian. No token gives it, so no guardian ends another before its work is done.
pub(crate) const GUARDIAN: u64 = (1 << SERIAL_BITS) - 1;

pub(crate) fn is_guardian(pid: Pid) -> bool {
    find(pid, |&mark| mark == GUARDIAN).is_some()
}

fn find(pid: Pid, is_wanted: impl Fn(&u64) -> bool) -> Option<u64> {
    let by_variable = || procfs::variable(pid, VARIABLE)?.parse().ok().filter(&is_wanted);
    procfs::file_lock_limit(pid).filter(&is_wanted).or_else(by_variable)
}

/// Tells one runner from another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Token(u64);

impl Token {
    pub fn random() -> Self {
        Self(fastrand::u64(1..1 << (63 - SERIAL_BITS)))
    }

    pub fn parse(text: &str) -> Option<Self> {
        u64::from_str_radix(text, 16).ok().map(Self)
    }

    pub fn mark(self, serial: u64) -> u64 {
        self.0 << SERIAL_BITS | (serial % (1 << SERIAL_BITS))
    }

    /// `None` if the process has no mark of this runner's.
    pub fn mark_of(self, pid: Pid) -> Option<u64> {
        find(pid, |mark| mark >> SERIAL_BITS == self.0)
    }
}

impl fmt::Display for Token {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:09x}", self.0)
    }
}
