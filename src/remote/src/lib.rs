//! Pairs across machines: the agent, and the launcher that talks to it.
//!
//! After a greeting, one connection carries frames: calls and their answers, and streams of bytes
//! for the programs' output and connections. The agent neither judges nor schedules.

mod agent;
mod agents;
mod frame;
mod greeting;
mod launcher;
mod limits;
mod link;
mod messages;
mod stream;
#[cfg(test)]
mod tests;
mod token;

pub use agent::Agent;
pub use agents::{Agents, Connect, Places};
pub use greeting::{GreetingError, Hello, await_runner, greet_agent};
pub use launcher::RemoteLauncher;
pub use limits::LinkLimits;
pub use link::LinkError;
pub use token::{TOKEN_BYTES, without_tokens};
