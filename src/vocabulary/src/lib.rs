//! The words that the runner shares with the reference peer. With these, the matrix and the engine
//! need to know neither Thrift's wire nor what a conformance check sends.

mod aliases;
mod check;
mod conclusion;
mod finding;
mod relay_check;

pub use aliases::{plain_name, without_multiplexing};
pub use check::{CheckSpec, ClientMust, Level, TARGET_PREFIX};
pub use conclusion::{ClientEnding, Conclusion};
pub use finding::{Finding, FindingKind, Findings};
pub use relay_check::{CheckCourse, OnewayCalls, RelayCheck, Relayed, Tested};

/// Apache's test service, which is that of a side that has no `idl`.
pub const THRIFT_TEST: &str = "ThriftTest";
