//! Sockets and TLS.
//!
//! Every socket is non-blocking and waits in `reactor`. So the nonblocking server and the rest
//! share one kind of stream, and one way to time out.

mod address;
pub mod reactor;
mod stream;
#[cfg_attr(not(feature = "tls"), path = "no_tls.rs")]
pub mod tls;
#[cfg(feature = "tls")]
mod trust;

pub use address::{Address, Listener};
pub use stream::Stream;

/// The certificate of the built-in TLS identity, as PEM.
pub const BUILTIN_CERTIFICATE: &str = include_str!("../../builtin.crt");
