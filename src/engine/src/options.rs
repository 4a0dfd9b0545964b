//! How one list of cases is run.

use std::num::NonZeroUsize;

#[derive(Clone, Debug, Default)]
pub struct RunOptions {
    /// The most cases at once. `None` adapts to the machine's load.
    pub parallel: Option<NonZeroUsize>,
    /// Further attempts after a failure.
    pub retry_count: usize,
    /// Otherwise known failures are skipped as disabled.
    pub run_known_failures: bool,
    /// Keeps one server for successive clients of the same configuration.
    pub reuse_servers: bool,
    /// The consumer does not tell standard error from standard output.
    pub merge_output: bool,
    pub server_args: Vec<String>,
    pub client_args: Vec<String>,
}
