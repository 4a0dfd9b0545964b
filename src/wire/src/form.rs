//! The choices that a writer has. Each default is what Apache's libraries write.

use crate::Encoding;

/// How to write a message. A choice for a layer that is not in use changes nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Form {
    /// Binary: the old message head, which has no version word.
    pub no_version: bool,
    /// Binary: the third byte of the version word, which readers ignore.
    pub unused_byte: u8,
    /// Compact: each field's id in full, not as a step from the one before.
    pub long_field_ids: bool,
    /// Compact: each list's and set's size in a varint of its own.
    pub long_sizes: bool,
    /// Compact: a needless last byte of zero in each varint that has room for one.
    pub padded_varints: bool,
    /// Compact: 2, not 1, as the element type bool.
    pub bool_type_two: bool,
    pub escapes: Escapes,
    /// JSON: base64 without its `=`.
    pub unpadded_base64: bool,
    pub doubles: Doubles,
    /// Header protocol: the encoding within, in place of the stack's.
    pub encoding: Option<Encoding>,
    /// Header protocol: in place of a header with nothing in it.
    pub envelope: Option<Envelope>,
    /// Framed: a frame of no bytes goes first.
    pub empty_frame_first: bool,
    /// Framed: the frame's length with a minus sign, which no reader should take.
    pub negative_frame_length: bool,
    /// zlib: a flush in the middle of the message, and the dictionary dropped at its end.
    pub extra_flushes: bool,
    pub http: HttpForm,
}

/// JSON: what a string value escapes, beyond what it must.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Escapes {
    #[default]
    Fewest,
    /// `/` as `\/`.
    Solidus,
    /// Each character of the Basic Multilingual Plane as `\uxxxx`.
    Bmp,
    /// The same, with hex digits in upper case.
    UpperCaseBmp,
    /// Each character beyond that plane as a surrogate pair.
    SurrogatePairs,
}

/// JSON: how a finite double is written.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Doubles {
    /// `1.0`, `1e21`
    #[default]
    Shortest,
    /// `1E+0`, `1E+21`
    Exponent,
    /// `1`, `1000000000000000000000`
    Plain,
}

/// What is around a message of the header protocol, whose servers also take older clients.
#[derive(Clone, Debug, PartialEq)]
pub enum Envelope {
    None,
    Frame,
    Header(Header),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Header {
    pub flags: u16,
    /// `None` writes the message's own.
    pub sequence: Option<i32>,
    /// Only [`Header::ZLIB`] can be read. Any other is named in the header, and not applied.
    pub transforms: Vec<u32>,
    /// Keys and values. A decoder keeps the first [`Header::MOST_INFO_KEPT`].
    pub info: Vec<(Vec<u8>, Vec<u8>)>,
    /// Written after `info`, and skipped by a reader: an unknown kind of info, or more padding.
    pub trailer: Vec<u8>,
}

impl Header {
    pub const ZLIB: u32 = 1;
    pub const MOST_INFO_KEPT: usize = 256;
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct HttpForm {
    pub names: NameCase,
    /// Chunks of this many bytes, in place of a Content-Length.
    pub chunk_bytes: Option<usize>,
    /// With chunks: the first ones have these sizes, in upper case, and every other one has zeros
    /// before it.
    pub first_chunks: &'static [usize],
    /// With chunks: an extension on each, and a trailer field after the last.
    pub chunk_extras: bool,
    /// Fields that a reader does not know: an empty one, a long one, and one whose name
    /// ends like one that it does.
    pub extra_fields: bool,
    /// Fields that browsers, proxies and web servers add, and a parameter in Content-Type.
    pub common_fields: bool,
    /// No space after a field's colon.
    pub tight_fields: bool,
    /// A response starts with an interim `100 Continue`.
    pub interim_response: bool,
    /// `Connection: close`.
    pub close: bool,
    /// `Cookie` in a request, and `Set-Cookie` twice in a response.
    pub cookies: bool,
    /// A request has `Expect: 100-continue`.
    pub expects_continue: bool,
    /// `HTTP/1.0`, which implies that the connection ends.
    pub version_1_0: bool,
    /// A response's status and reason, in place of `200 OK`.
    pub status: Option<&'static str>,
    /// HTML in place of the body.
    pub page: Option<&'static str>,
    /// What Content-Length says, in place of the body's length.
    pub length: Option<&'static str>,
    /// No Content-Length, so that a response ends with the connection.
    pub no_length: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum NameCase {
    /// `Content-Length`
    #[default]
    Title,
    Lower,
    Upper,
}
