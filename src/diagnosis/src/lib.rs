//! Says whose fault a failure is. It runs after the verdict, and cannot change it.
//!
//! A [`Diagnoser`] runs the case again through a recording relay, and each side against the
//! reference peer. Each recording is read into a conversation, which gives a finding. The findings
//! are then weighed into one [`thrift_cross_results::Blame`].

mod attempts;
mod budget;
mod connection;
mod conversation;
mod finding;
mod judge;
#[cfg(target_os = "linux")]
mod linux;
mod recording;
#[cfg(test)]
mod tests;
mod tls;
mod weigh;

pub use attempts::{Diagnoser, Diagnosis, MOST_CASES, Subject};
pub use budget::Budget;
