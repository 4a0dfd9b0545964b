//! zlib: as a transport, one stream that is flushed after each message; as a transform of the
//! header protocol, a whole stream for each. An HTTP body may be a whole stream of gzip.

use super::Traced;
use crate::{MAX_MESSAGE_BYTES, Violation, ViolationKind};
use flate2::bufread::MultiGzDecoder;
use flate2::{Compress, Compression, Decompress, FlushCompress, FlushDecompress, Status};
use std::io::Read;

/// How much is inflated before the reader has a look at it.
const STEP_BYTES: usize = 32 * 1024;

pub(crate) struct Deflater(Compress);

impl Deflater {
    pub fn new() -> Self {
        Self(Compress::new(Compression::fast(), true))
    }

    pub fn deflate(&mut self, mut plain: &[u8], flush: FlushCompress) -> Vec<u8> {
        let mut out = Vec::new();
        loop {
            out.reserve(plain.len() / 2 + 256);
            let before = self.0.total_in();
            let status = self.0.compress_vec(plain, &mut out, flush);
            plain = &plain[(self.0.total_in() - before) as usize..];
            // Room left over means that the flush is complete.
            if !matches!(status, Ok(Status::Ok)) || plain.is_empty() && out.len() < out.capacity() {
                return out;
            }
        }
    }
}

pub(crate) struct Inflater {
    state: Decompress,
    step: Vec<u8>,
    has_ended: bool,
    /// Where the latest compressed piece started.
    piece_offset: u64,
}

impl Inflater {
    pub fn new() -> Self {
        Self { state: Decompress::new(true), step: Vec::new(), has_ended: false, piece_offset: 0 }
    }

    /// Inflates a little of `input` into `output`. Gives how much, or `None` if it needs more.
    pub fn step(
        &mut self,
        input: &mut Traced,
        output: &mut Traced,
    ) -> Result<Option<usize>, Violation> {
        if !input.is_empty() {
            self.piece_offset = input.offset_of(0);
        }
        if self.has_ended {
            let more =
                || input.violation(0, "nothing after the end of the zlib stream", "more bytes");
            return if input.is_empty() { Ok(None) } else { Err(more()) };
        }
        self.step.clear();
        self.step.reserve(STEP_BYTES);
        let before = self.state.total_in();
        let status =
            self.state.decompress_vec(input.bytes(), &mut self.step, FlushDecompress::None);
        let taken = (self.state.total_in() - before) as usize;
        let Ok(status) = status else {
            let offset = self.piece_offset + taken.saturating_sub(1) as u64;
            return Err(Violation::new(offset, "a zlib stream", "bytes that do not inflate"));
        };
        self.has_ended = status == Status::StreamEnd;
        input.skip(taken);
        if !self.step.is_empty() {
            output.push(&self.step, self.piece_offset, true);
        }
        Ok((taken > 0 || !self.step.is_empty()).then_some(self.step.len()))
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// How many compressed bytes it has taken in all.
    pub fn taken(&self) -> u64 {
        self.state.total_in()
    }
}

pub(crate) fn too_much(offset: u64) -> Violation {
    Violation::new(offset, format_args!("at most {MAX_MESSAGE_BYTES} bytes once inflated"), "more")
        .of_kind(ViolationKind::OverLimit)
}

/// Inflates a whole stream.
pub(crate) fn inflate_whole(mut input: Traced) -> Result<Traced, Violation> {
    let mut inflater = Inflater::new();
    let mut output = Traced::default();
    let offset = input.offset_of(0);
    while inflater.step(&mut input, &mut output)?.is_some() {
        if output.bytes().len() > MAX_MESSAGE_BYTES {
            return Err(too_much(offset));
        }
    }
    match inflater.has_ended {
        true => Ok(output),
        false => Err(input.violation(0, "the end of the zlib stream", "the end of the frame")),
    }
}

pub(crate) fn gunzip(input: &Traced) -> Result<Traced, Violation> {
    let mut plain = Vec::new();
    let mut limited = MultiGzDecoder::new(input.bytes()).take(MAX_MESSAGE_BYTES as u64 + 1);
    if limited.read_to_end(&mut plain).is_err() {
        return Err(input.violation(0, "a body in gzip", "bytes that do not inflate"));
    } else if plain.len() > MAX_MESSAGE_BYTES {
        return Err(too_much(input.offset_of(0)));
    }
    let mut output = Traced::default();
    output.push(&plain, input.offset_of(0), true);
    Ok(output)
}
