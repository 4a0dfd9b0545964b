//! Version 2 of the FIDL wire format, for the types that `fuchsia.test` is made of.
//!
//! None of them is recursive and unknown table members are skipped unread, so no message can reach
//! the format's limit on nesting.

mod decoder;
mod encoder;
mod types;

pub use decoder::Decoder;
pub use encoder::Encoder;
pub use types::{BoundedString, Endpoint, Vector};

use crate::Result;
use std::borrow::Borrow;

const HEADER_SIZE: usize = 16;
const ENVELOPE_SIZE: usize = 8;
/// A table member of at most this size sits inside its envelope.
const INLINE_SIZE: usize = 4;
const WIRE_FORMAT_V2: u8 = 0b10;
const MAGIC: u8 = 1;
pub(crate) const EPITAPH_ORDINAL: u64 = u64::MAX;

/// The members of a message's header that vary.
#[derive(Clone, Copy, Debug)]
pub struct Header {
    /// 0 unless the method has a reply.
    pub txid: u32,
    pub ordinal: u64,
}

/// A FIDL type. It takes `SIZE` bytes at the offset `at`, and appends whatever it points to.
pub trait Codec {
    type Value: Borrow<Self::Borrowed>;
    /// What encoding needs: for a vector, a slice.
    type Borrowed: ?Sized;
    const SIZE: usize;

    fn encode(value: &Self::Borrowed, encoder: &mut Encoder, at: usize) -> Result<()>;

    fn decode(decoder: &mut Decoder, at: usize) -> Result<Self::Value>;
}
