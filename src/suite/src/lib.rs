//! Serves an [`Engine`](thrift_cross_engine::Engine) as `fuchsia.test.Suite`.
//!
//! It is written against Fuchsia's API and compiled unchanged for Linux. It decides nothing about
//! a case: it turns the engine's events into calls on listeners and bytes on sockets. It needs a
//! single-threaded executor, and a temporary folder (`/tmp`) for output whose reader is behind.

mod arguments;
mod backlog;
mod blame;
mod case;
mod lines;
mod listing;
mod order;
mod run;
mod socket_writer;
mod suite;
#[cfg(test)]
mod tests;

pub use arguments::Arguments;
pub use lines::{Lines, OUTPUT_CAP};
pub use suite::{BROKEN_MATRIX_CASE, Suite};
