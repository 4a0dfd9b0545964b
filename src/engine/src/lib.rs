//! Runs cases and gives their verdicts, on any [`Platform`].
//!
//! An [`Engine`] holds a matrix and the scheduler that all of its runs share. [`Engine::run`]
//! reports through one stream of [`Event`]s. Everything happens on the caller's thread, and
//! dropping a run's future kills its processes.

mod command;
mod ending;
mod event;
mod options;
mod outcome;
mod platform;
pub mod text;
mod verdict;

pub use command::{Command, Program, shell_word};
pub use ending::{Ending, Signal};
pub use event::{Event, EventKind, Stream};
pub use options::RunOptions;
pub use outcome::{Attempt, Outcome, Reason, Skip, Status, Unbuilt};
pub use platform::{
    Absence, Capacity, Listener, Load, Memory, Platform, Process, Rules, Stray, Usage,
};
pub use verdict::{CODE_ERROR, CODE_TIMEOUT, Fault, Verdict, failed_groups};
