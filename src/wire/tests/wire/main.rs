//! The crate through its public interface.

mod apache;
mod arbitrary;
mod formats;
mod own_service;
mod properties;
mod service;
mod support;
mod violations;
