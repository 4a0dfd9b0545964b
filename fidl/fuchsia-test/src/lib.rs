//! Bindings of `fuchsia.test.fidl`, shaped like the `fidl_fuchsia_test` that Fuchsia generates.

mod protocols;
mod scaffold;
mod types;

pub use protocols::*;
pub use types::{Case, Invocation, MAX_TEST_NAME, Result_, RunOptions, Status, StdHandles};
