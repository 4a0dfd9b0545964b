//! The layers around messages.

pub(crate) mod frame;
pub(crate) mod header;
pub(crate) mod http;
mod traced;
pub(crate) mod zlib;

pub(crate) use traced::Traced;
