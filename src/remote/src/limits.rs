//! How long each end of a link waits for the other.

use std::time::Duration;

#[derive(Clone, Copy, Debug)]
pub struct LinkLimits {
    /// For an agent's greeting.
    pub greeting: Duration,
    /// An agent that is silent for this long is lost.
    pub silent_agent: Duration,
    /// A runner that is silent for this long may be gone for good, so the agent ends its programs.
    /// The link stays, since the runner may only be paused.
    pub silent_runner: Duration,
}

impl Default for LinkLimits {
    fn default() -> Self {
        Self {
            // The user may have to type a passphrase.
            greeting: Duration::from_secs(30),
            silent_agent: Duration::from_secs(10),
            silent_runner: Duration::from_secs(20),
        }
    }
}
