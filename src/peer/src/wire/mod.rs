//! Between bytes and Thrift messages. Nothing here knows where the bytes come from.
//!
//! The layers, as Apache's C++ programs stack them: protocol, header, zlib, then frames or HTTP.

mod frames;
mod header;
mod json;
mod zlib;

pub use frames::{frame, read_frame, read_frame_async};

use header::Envelope;
use std::io::{self, BufRead, Read};
use thrift::protocol::{
    TBinaryInputProtocol, TBinaryOutputProtocol, TCompactInputProtocol, TCompactOutputProtocol,
    TInputProtocol, TOutputProtocol,
};
use thrift::{ProtocolErrorKind, Result, TConfiguration};

/// The most bytes in a message, frame or HTTP body, before and after decompression.
pub const MAX_MESSAGE_BYTES: usize = TConfiguration::DEFAULT_MAX_FRAME_SIZE;
/// The most container elements and struct fields in a message.
pub const MAX_ELEMENTS: usize = 1_000_000;
/// Protocols apply their string limit to method names too, which `--string-limit` should not.
const MAX_NAME_BYTES: usize = 256;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub string: usize,
    pub container: usize,
}

impl Limits {
    pub const WIDEST: Self = Self { string: MAX_MESSAGE_BYTES, container: MAX_ELEMENTS };

    pub fn check_string<T: AsRef<[u8]>>(self, string: T) -> Result<T> {
        match string.as_ref().len() {
            size if size > self.string => Err(too_large("a string", size, "bytes", self.string)),
            _ => Ok(string),
        }
    }
}

pub fn invalid(message: impl Into<String>) -> thrift::Error {
    thrift::new_protocol_error(ProtocolErrorKind::InvalidData, message)
}

pub fn too_large(what: &str, size: usize, unit: &str, limit: usize) -> thrift::Error {
    let message = format!("{what} of {size} {unit} is over the limit of {limit}");
    thrift::new_protocol_error(ProtocolErrorKind::SizeLimit, message)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Encoding {
    Binary,
    Compact,
    Json,
}

#[derive(Clone, Copy, Debug)]
pub struct Format {
    pub encoding: Encoding,
    pub header: bool,
    pub zlib: bool,
}

/// One connection's encoder and decoder.
pub struct Codec {
    limits: Limits,
    detects_envelope: bool,
    /// With the header protocol these two follow the last message read, so a reply is in kind.
    envelope: Envelope,
    encoding: Encoding,
    zlib: Option<(zlib::Inflater, zlib::Deflater)>,
}

impl Codec {
    pub fn new(format: Format, limits: Limits) -> Self {
        Self {
            limits,
            detects_envelope: format.header,
            envelope: if format.header { Envelope::Header { zlib: false } } else { Envelope::None },
            encoding: format.encoding,
            zlib: format.zlib.then(Default::default),
        }
    }

    /// Whether the last message read lacked the header that the protocol calls for.
    pub fn fell_back(&self) -> bool {
        self.detects_envelope && !matches!(self.envelope, Envelope::Header { .. })
    }

    /// Has `read` take one message from `input`. Gives `None` if `input` ends before one starts.
    pub fn decode<T>(
        &mut self,
        input: &mut dyn BufRead,
        read: impl FnOnce(&mut dyn TInputProtocol) -> Result<T>,
    ) -> Result<Option<T>> {
        let mut inflated;
        let input: &mut dyn BufRead = match &mut self.zlib {
            Some((inflater, _)) => {
                inflated = inflater.reading(input);
                &mut inflated
            }
            None => input,
        };
        let first_byte = match input.fill_buf() {
            Ok([first, ..]) => *first,
            Ok([]) => return Ok(None),
            Err(error) if is_hang_up(&error) => return Ok(None),
            Err(error) => return Err(error.into()),
        };
        if self.detects_envelope {
            if let Some(encoding) = header::bare_encoding(first_byte) {
                (self.envelope, self.encoding) = (Envelope::None, encoding);
            } else {
                let opened = header::open(input)?;
                (self.envelope, self.encoding) = (opened.envelope, opened.encoding);
                return self.encoding.decode(&mut &opened.payload[..], self.limits, read).map(Some);
            }
        }
        self.encoding.decode(input, self.limits, read).map(Some)
    }

    /// The bytes of the message that `write` writes.
    pub fn encode(
        &mut self,
        sequence: i32,
        write: impl FnOnce(Box<dyn TOutputProtocol + '_>) -> Result<()>,
    ) -> Result<Vec<u8>> {
        let mut payload = Vec::new();
        write(match self.encoding {
            Encoding::Binary => Box::new(TBinaryOutputProtocol::new(&mut payload, true)),
            Encoding::Compact => Box::new(TCompactOutputProtocol::new(&mut payload)),
            Encoding::Json => Box::new(json::Writer::new(&mut payload)),
        })?;
        let message = self.envelope.seal(self.encoding, sequence, payload)?;
        match &mut self.zlib {
            Some((_, deflater)) => Ok(deflater.compress(&message)?),
            None => Ok(message),
        }
    }
}

impl Encoding {
    fn decode<T>(
        self,
        input: &mut dyn BufRead,
        limits: Limits,
        read: impl FnOnce(&mut dyn TInputProtocol) -> Result<T>,
    ) -> Result<T> {
        let longest_string = limits.string.max(MAX_NAME_BYTES);
        let config = TConfiguration::builder().max_string_size(Some(longest_string)).build()?;
        let mut input = input.take(MAX_MESSAGE_BYTES as u64);
        let outcome = match self {
            // Not strict: the specification still allows the old header without a version.
            Self::Binary => read(&mut TBinaryInputProtocol::with_config(&mut input, false, config)),
            Self::Compact => read(&mut TCompactInputProtocol::with_config(&mut input, config)),
            Self::Json => read(&mut json::Reader::new(&mut input)),
        };
        outcome.map_err(|error| match input.limit() {
            0 => invalid(format!("the message is over the limit of {MAX_MESSAGE_BYTES} bytes")),
            _ => error,
        })
    }
}

fn is_hang_up(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::UnexpectedEof | io::ErrorKind::ConnectionReset)
}
