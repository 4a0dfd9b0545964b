//! Runs cases and gives their verdicts, on any [`Machine`] and [`Launcher`].
//!
//! An [`Engine`] holds a matrix and the scheduler that all of its runs share. [`Engine::run`]
//! reports through one stream of [`Event`]s. Everything happens on the caller's thread, and
//! dropping a run's future kills its processes.

mod attempt;
mod can_fail;
mod case_run;
mod check_results;
mod command;
mod control;
mod durations;
mod ending;
mod engine;
mod event;
#[cfg(any(test, feature = "testing"))]
pub mod fake;
mod judge;
mod observation;
mod options;
mod outcome;
mod pair;
mod peer_output;
mod place;
mod plan;
mod platform;
mod queue;
mod relay_verdict;
mod retry;
mod rewriting;
mod route;
mod run;
mod running;
mod scheduler;
#[cfg(test)]
mod tests;
pub mod text;
mod time_limit;
mod verdict;
mod version_skew;

pub use command::{Command, Program, is_shell_name, shell_path, shell_word};
pub use durations::Kind;
pub use ending::{Ending, Signal};
pub use engine::Engine;
pub use event::{Event, EventKind};
pub use options::RunOptions;
pub use outcome::{Attempt, Outcome, Reason, Skip, Status};
pub use place::Place;
pub use platform::{
    Absence, Answer, Capacity, Launch, Launcher, Lease, Listener, Load, Machine, Memory, Process,
    Rules, Stray, Stream, Usage, is_shortage,
};
pub use verdict::{CODE_ERROR, CODE_TIMEOUT, ExitStatusIs, Fault, Unbuilt, Verdict, failed_groups};
