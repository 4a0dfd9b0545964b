//! Keeps a [pause](crate::pause) apart from the start of a program and from a reading of the clock.

use rustix::process::Pid;
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};
use std::time::Duration;

pub(crate) struct Pause {
    pub total: Duration,
    pub runner_below: Option<Pid>,
}

static PAUSE: RwLock<Pause> = RwLock::new(Pause { total: Duration::ZERO, runner_below: None });

/// To be held while the clock is read or a program is started.
pub(crate) fn prevent() -> RwLockReadGuard<'static, Pause> {
    PAUSE.read().unwrap_or_else(PoisonError::into_inner)
}

/// Waits for the programs that are being started, and lets no other start meanwhile.
pub(crate) fn lock() -> RwLockWriteGuard<'static, Pause> {
    PAUSE.write().unwrap_or_else(PoisonError::into_inner)
}
