//! Stands between a client and its server, so that each sees what it would without it.

mod carry;
mod connection;
#[cfg(target_os = "linux")]
pub mod linux;
mod rewriter;

pub use carry::{Outlet, Traffic, carry, serve, serve_through};
pub use connection::{Connection, Incoming};
pub use rewriter::{NewRewriter, Passage, Rewriter};
