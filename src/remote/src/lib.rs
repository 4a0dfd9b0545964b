//! Pairs across machines: the agent, and the launcher that talks to it.
//!
//! After a greeting, one connection carries frames: calls and their answers, and streams of bytes
//! for the programs' output and connections. The agent neither judges nor schedules.

mod agent;
mod agents;
mod frame;
mod greeting;
mod launcher;
mod link;
mod messages;
mod stream;
#[cfg(test)]
mod tests;

pub use agent::Agent;
pub use agents::{Agents, Connect, Places, without_tokens};
pub use greeting::{GREETING_LIMIT, GreetingError, Hello, TOKEN_BYTES, await_runner, greet_agent};
pub use launcher::RemoteLauncher;
pub use link::LinkError;
