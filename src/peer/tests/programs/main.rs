//! Tests of the server and the client as real processes.

mod bad_input;
mod command_line;
mod concurrency;
mod conformance;
mod examiner;
mod flawed;
mod one_finding;
mod pairs;
mod splitting;
mod strictness;
mod support;
mod time_limits;
mod tls;
mod wire_format;
