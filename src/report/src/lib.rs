//! Turns results into what people and CI systems read: rows and a progress bar while cases run,
//! then a summary with causes, JUnit XML and a web page. It also merges shards, and derives the
//! known failures from a run.

mod blame_groups;
mod category;
mod comparison;
mod conformance;
mod conformance_summary;
mod expected_failures;
mod junit;
mod logs;
mod merge;
mod output;
mod page;
mod patterns;
mod progress;
mod repeats;
mod report;
mod rows;
mod stdio;
mod summary;
mod triage;

pub use blame_groups::{BlameGroup, blame_groups};
pub use category::strict_failures;
pub use comparison::Baseline;
pub use expected_failures::ExpectedFailures;
pub use junit::write_unfinished_junit;
pub use merge::{MergeError, Merged, Shards, check_output};
pub use progress::Progress;
pub use repeats::Repeats;
pub use report::Report;
pub use stdio::{stderr, stdout};
pub use triage::{Cause, Facet, Trend, Triage, failures_to_diagnose, known_failures_to_diagnose};
