//! Blocking sockets and TLS.

mod address;
mod socket;
mod stream;
pub mod tls;
mod trust;

pub use address::{Address, Listener, accept};
pub use stream::Stream;

/// The certificate of the built-in TLS identity, as PEM.
pub const BUILTIN_CERTIFICATE: &str = include_str!("../../builtin.crt");
