//! Tests of the server and the client as real processes.

mod bad_input;
mod command_line;
mod concurrency;
mod examiner;
mod pairs;
mod support;
#[cfg(feature = "tls")]
mod tls;
mod wire_format;
