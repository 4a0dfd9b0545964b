//! The reference server and client for Apache Thrift's `ThriftTest` service.
//!
//! `net` moves bytes and `connection` messages, and `server` and `client` are the two programs.
//! What the bytes mean is the `wire` crate's business, and what to test the `conformance` crate's.

mod client;
mod connection;
mod matrix;
mod net;
mod options;
mod output;
mod server;

use clap::{CommandFactory, Parser};
use options::{Program, Role};
use std::ffi::OsString;
use std::process::ExitCode;

pub use matrix::{client_key_flags, reference_matrix, server_key_flags};

/// The exit bit for bad usage and failed set-up. The usual 2 would read as "structs failed".
const SETUP_FAILED: u8 = 64;

/// The command line, for help and shell completions.
pub fn command() -> clap::Command {
    Program::command()
}

/// Runs the peer. `args` are the words from `server` or `client` on.
pub fn main(args: impl IntoIterator<Item = OsString>) -> ExitCode {
    // Memory that glibc gave back after each large message would be faulted in again for the next.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    for threshold in [libc::M_TRIM_THRESHOLD, libc::M_MMAP_THRESHOLD] {
        // SAFETY: this sets a number, and no other thread runs yet.
        unsafe { libc::mallopt(threshold, 1 << 20) };
    }
    let words = std::iter::once(OsString::from("thrift-cross peer")).chain(args);
    let outcome = match Program::try_parse_from(words).map(|program| program.role) {
        Ok(Role::Server(options)) => server::run(options).map(|()| 0),
        Ok(Role::Client(options)) => client::run(&options),
        Err(usage) => {
            // With the stream closed there is nowhere left to complain.
            let _ = usage.print();
            Ok(if usage.use_stderr() { SETUP_FAILED } else { 0 })
        }
    };
    ExitCode::from(outcome.unwrap_or_else(|error| {
        output::warn(format_args!("error: {error}"));
        SETUP_FAILED
    }))
}

/// Why a program could not start its work.
#[derive(Debug, thiserror::Error)]
enum SetupError {
    #[error("{0} exists on Windows only")]
    WindowsOnly(&'static str),
    #[error("--server-type=nonblocking needs --transport=framed or --transport=http")]
    NonblockingWithoutFrames,
    #[error("--check={0} tests only {1}")]
    CheckOfOtherSide(&'static str, &'static str),
    #[error("--check={name} applies only to the protocols {protocols} over {transports}")]
    CheckOfOtherLayers { name: &'static str, protocols: String, transports: String },
    #[error("--skip leaves nothing to call")]
    NothingToCall,
    // Runners look for these first words, and then try another port.
    #[error("Could not bind {address}: {source}")]
    Bind { address: String, source: std::io::Error },
    #[error("could not start a thread: {0}")]
    Thread(std::io::Error),
    #[error(transparent)]
    Tls(#[from] net::tls::TlsError),
}
