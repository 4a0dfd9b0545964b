//! The names and signatures of Fuchsia's `fuchsia-async` crate, on Tokio's reactor.
//!
//! Anything else that is built on Tokio runs on the same executor and the same thread.

mod channel;
mod executor;
mod readiness;
mod socket;
mod timer;

pub use channel::{Channel, OnSignalsRef};
pub use executor::{LocalExecutor, Task};
pub use futures_lite::future::yield_now;
pub use socket::Socket;
pub use timer::{OnTimeout, TimeoutExt, Timer, WakeupTime};
