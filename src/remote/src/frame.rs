//! The unit on the link: a kind, a stream's number and a length, all big-endian, then a payload.

pub(crate) const HEADER_BYTES: usize = 9;
pub(crate) const MOST_PAYLOAD_BYTES: usize = 256 << 10;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum FrameError {
    #[error("a frame of unknown kind {0}")]
    Kind(u8),
    #[error("a frame of {0} bytes, where the limit is {MOST_PAYLOAD_BYTES}")]
    TooLong(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Frame<'a> {
    /// JSON.
    Message(&'a [u8]),
    Bytes(u32, &'a [u8]),
    /// This many bytes have been read, so as many more may be sent.
    Credit(u32, u32),
    Finish(u32),
    Reset(u32),
}

impl<'a> Frame<'a> {
    pub fn write(self, out: &mut Vec<u8>) {
        let (kind, stream, length, payload) = match self {
            Frame::Message(json) => (0, 0, json.len() as u32, json),
            Frame::Bytes(stream, bytes) => (1, stream, bytes.len() as u32, bytes),
            Frame::Credit(stream, count) => (2, stream, count, &[][..]),
            Frame::Finish(stream) => (3, stream, 0, &[][..]),
            Frame::Reset(stream) => (4, stream, 0, &[][..]),
        };
        out.push(kind);
        out.extend_from_slice([stream, length].map(u32::to_be_bytes).as_flattened());
        out.extend_from_slice(payload);
    }

    /// The first frame and what follows it. `None` if it has not all arrived.
    pub fn read(bytes: &'a [u8]) -> Result<Option<(Self, &'a [u8])>, FrameError> {
        let Some((&[kind, a, b, c, d, e, f, g, h], rest)) = bytes.split_first_chunk() else {
            return Ok(None);
        };
        let stream = u32::from_be_bytes([a, b, c, d]);
        let number = u32::from_be_bytes([e, f, g, h]);
        let length = number as usize;
        Ok(match kind {
            0 | 1 if length > MOST_PAYLOAD_BYTES => return Err(FrameError::TooLong(length)),
            0 => rest.split_at_checked(length).map(|(json, rest)| (Frame::Message(json), rest)),
            1 => rest.split_at_checked(length).map(|(it, rest)| (Frame::Bytes(stream, it), rest)),
            2 => Some((Frame::Credit(stream, number), rest)),
            3 => Some((Frame::Finish(stream), rest)),
            4 => Some((Frame::Reset(stream), rest)),
            _ => return Err(FrameError::Kind(kind)),
        })
    }
}
