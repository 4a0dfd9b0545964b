//! Says whose fault a failure is. It runs after the verdict, and cannot change it.
//!
//! A [`Diagnoser`] runs the case again through a recording relay, and then each side with the
//! reference peer, or for a user's own service with its other partners. Each recording is read into
//! a conversation, whose analysis gives a clue. The clues together decide the [`thrift_cross_results::Blame`].

mod analysis;
mod attempts;
mod budget;
mod clue;
mod connection;
mod conversation;
mod decision;
mod diagnoser;
mod excerpt;
mod idls;
#[cfg(target_os = "linux")]
mod linux;
mod oneway;
mod recording;
mod skew;
#[cfg(test)]
mod tests;
mod tls;
mod witnesses;

pub use attempts::{Diagnosis, Subject};
pub use budget::Budget;
pub use diagnoser::{Diagnoser, MOST_CASES};
