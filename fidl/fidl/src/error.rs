use std::fmt;
use zx::Status;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// How a server closed its channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Epitaph {
    Explicit(Result<(), Status>),
    PeerClosed,
}

impl Epitaph {
    pub(crate) fn status(self) -> Result<(), Status> {
        match self {
            Self::Explicit(status) => status,
            Self::PeerClosed => Err(Status::PEER_CLOSED),
        }
    }
}

impl From<Status> for Epitaph {
    fn from(status: Status) -> Self {
        Self::Explicit(Err(status))
    }
}

impl fmt::Display for Epitaph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.status() {
            Ok(()) => f.write_str("OK"),
            Err(status) => status.fmt(f),
        }
    }
}

/// Why a message could not be made, sent, received or understood.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("the message is shorter than a header")]
    InvalidHeader,
    #[error("the header's magic number is {0}, not 1")]
    IncompatibleMagicNumber(u8),
    #[error("the header does not select version 2 of the wire format")]
    UnsupportedWireFormatVersion,
    #[error("{protocol_name} has no method with the ordinal {ordinal:#x}")]
    UnknownOrdinal { ordinal: u64, protocol_name: &'static str },
    #[error("the transaction id must be 0 for a one-way method, and only then")]
    InvalidRequestTxid,
    #[error("the reply's transaction id belongs to no request")]
    InvalidResponseTxid,
    #[error("the reply's ordinal is not the request's")]
    InvalidResponseOrdinal,
    #[error("the message needs {expected} bytes but has {actual}")]
    OutOfRange { expected: usize, actual: usize },
    #[error("bytes follow the end of the message")]
    ExtraBytes,
    #[error("the message needs more handles than came with it")]
    OutOfHandles,
    #[error("more handles came than the message uses")]
    ExtraHandles,
    #[error("a handle is of the wrong kind")]
    InvalidHostHandle,
    #[error("the padding from byte {padding_start} on is not zero")]
    NonZeroPadding { padding_start: usize },
    #[error("a presence marker is neither 0 nor all ones")]
    InvalidPresenceIndicator,
    #[error("a value or handle that is not optional is absent")]
    NotNullable,
    #[error("a bool is neither 0 nor 1")]
    InvalidBoolean,
    #[error("a strict enum has no such member")]
    InvalidEnumValue,
    #[error("a string is not UTF-8")]
    Utf8Error,
    #[error("a string of {actual_bytes} bytes is over its bound of {max_bytes}")]
    StringTooLong { max_bytes: usize, actual_bytes: usize },
    #[error("an envelope's flags are neither 0 nor 1")]
    InvalidInlineMarkerInEnvelope,
    #[error("a table member must be inline if, and only if, it takes at most 4 bytes")]
    InvalidInlineBitInEnvelope,
    #[error("an envelope gives the wrong number of bytes")]
    InvalidNumBytesInEnvelope,
    #[error("an envelope gives the wrong number of handles")]
    InvalidNumHandlesInEnvelope,
    #[error("cannot read a request: {0}")]
    ServerRequestRead(Status),
    #[error("cannot write a reply: {0}")]
    ServerResponseWrite(Status),
    #[error("cannot read a reply: {0}")]
    ClientRead(Status),
    #[error("cannot write a request: {0}")]
    ClientWrite(Status),
    #[error("the server closed the {protocol_name} channel: {epitaph}")]
    ClientChannelClosed { epitaph: Epitaph, protocol_name: &'static str },
}

impl Error {
    /// Whether the error only says that the server has gone.
    pub fn is_closed(&self) -> bool {
        matches!(self, Self::ClientChannelClosed { .. })
    }
}
