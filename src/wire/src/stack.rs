//! What a connection speaks, and the limits on what it carries.

use crate::Encoding;
use thrift_cross_vocabulary::{plain_name, without_multiplexing};

/// The most bytes in a message, frame or HTTP body, before and after decompression.
pub const MAX_MESSAGE_BYTES: usize = 16_384_000;
/// The most container elements and struct fields in a message.
pub const MAX_ELEMENTS: usize = 1_000_000;
/// How deep structs and containers may nest within a message's own struct.
pub const MAX_DEPTH: usize = 64;

/// Lower limits on single values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    pub string_bytes: usize,
    pub container_elements: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { string_bytes: MAX_MESSAGE_BYTES, container_elements: MAX_ELEMENTS }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// From the client to the server.
    Calls,
    Replies,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transport {
    Buffered,
    Framed,
    Http,
}

/// The layers from the inside out, as Apache's C++ programs stack them. So the header protocol
/// over the framed transport has two layers of frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stack {
    pub multiplexed: bool,
    /// With `header`, what is written unless a [`crate::Form`] says otherwise.
    pub encoding: Encoding,
    pub header: bool,
    /// One zlib stream each way, for the whole connection.
    pub zlib: bool,
    pub transport: Transport,
}

impl Stack {
    /// By the words of a tests.json, Apache's names for a library's variants included.
    pub fn named(protocol: &str, transport: &str) -> Option<Self> {
        let wrapped = without_multiplexing(protocol);
        let multiplexed = wrapped.is_some();
        let (encoding, header) = match wrapped.unwrap_or_else(|| plain_name(protocol)) {
            "binary" => (Encoding::Binary, false),
            "compact" => (Encoding::Compact, false),
            "json" => (Encoding::Json, false),
            "header" => (Encoding::Binary, true),
            _ => return None,
        };
        let (transport, zlib) = match plain_name(transport) {
            "buffered" => (Transport::Buffered, false),
            "zlib" => (Transport::Buffered, true),
            "framed" => (Transport::Framed, false),
            "http" => (Transport::Http, false),
            _ => return None,
        };
        Some(Self { multiplexed, encoding, header, zlib, transport })
    }
}
