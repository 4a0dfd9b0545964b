//! The names and signatures of Fuchsia's `fidl` crate, with version 2 of the FIDL wire format.
//!
//! [`client`], [`server`] and [`wire`] are what bindings are made of. As on Fuchsia, nothing but
//! bindings uses them, and they are the one place where the two runtimes differ.

#[doc(hidden)]
pub mod client;
pub mod endpoints;
mod error;
#[doc(hidden)]
pub mod server;
#[doc(hidden)]
pub mod wire;

pub use error::{Epitaph, Error, Result};
pub use fuchsia_async::{Channel as AsyncChannel, OnSignalsRef};
pub use zx::{AsHandleRef, Channel, HandleRef, NullableHandle, Socket, Status};

#[doc(hidden)]
pub mod marker {
    /// The hidden member of every table, which makes users write `..Default::default()`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct SourceBreaking;
}
