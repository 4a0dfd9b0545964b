//! The crate through its public interface.

mod apache;
mod arbitrary;
mod faults;
mod formats;
mod properties;
mod service;
mod support;
