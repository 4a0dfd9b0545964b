//! What the reference peer tests, as data, and how it tells the runner what it found.
//!
//! A [`Check`] says which calls to make of a server, or how to answer a client. The peer carries
//! that out and prints [`Report`]s, which the runner reads.

mod check;
mod checks;
mod conclusion;
mod report;
mod step;
mod values;
mod variations;

pub use check::{Check, Level, OfClient, TARGET_PREFIX};
pub use conclusion::{ClientEnding, Conclusion};
pub use report::{Finding, Report, ReportReader};
pub use step::{Expect, Outgoing, Step};
pub use values::{VALUE_KINDS, usual_calls};
pub use variations::wrong_value;
