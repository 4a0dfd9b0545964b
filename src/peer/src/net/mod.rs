//! Sockets, TLS and HTTP bodies.
//!
//! Every socket is non-blocking and waits in `reactor`. So hyper, the nonblocking server and the
//! blocking code share one kind of stream, and one way to time out.

mod address;
pub mod http;
pub mod reactor;
mod stream;
#[cfg_attr(not(feature = "tls"), path = "no_tls.rs")]
pub mod tls;
#[cfg(feature = "tls")]
mod trust;

pub use address::{Address, Listener};
pub use stream::{Blocking, READ_BUFFER_BYTES, Stream};

/// The certificate of the built-in TLS identity, as PEM.
pub const BUILTIN_CERTIFICATE: &str = include_str!("../../builtin.crt");
