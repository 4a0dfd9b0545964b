//! Stands between a client and its server, so that each sees what it would without it.

mod carry;
mod connection;
#[cfg(target_os = "linux")]
pub mod linux;

pub use carry::{Traffic, carry, serve};
pub use connection::{Connection, Incoming};
