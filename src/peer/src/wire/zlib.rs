//! The zlib transport: one stream each way for the whole connection, flushed after each message.

use flate2::write::ZlibEncoder;
use flate2::{Compression, Decompress, FlushDecompress, Status};
use std::io::{self, BufRead, Read, Write};

pub struct Deflater(ZlibEncoder<Vec<u8>>);

impl Default for Deflater {
    fn default() -> Self {
        Self(ZlibEncoder::new(Vec::new(), Compression::fast()))
    }
}

impl Deflater {
    pub fn compress(&mut self, message: &[u8]) -> io::Result<Vec<u8>> {
        self.0.write_all(message)?;
        self.0.flush()?;
        Ok(std::mem::take(self.0.get_mut()))
    }
}

/// flate2's own readers wait for more input while they still hold output, which would stall a
/// connection whose other end waits for the reply.
pub struct Inflater {
    state: Decompress,
    output: Vec<u8>,
    consumed: usize,
    ended: bool,
}

impl Default for Inflater {
    fn default() -> Self {
        let output = Vec::with_capacity(16 * 1024);
        Self { state: Decompress::new(true), output, consumed: 0, ended: false }
    }
}

impl Inflater {
    pub fn reading<'a>(&'a mut self, input: &'a mut dyn BufRead) -> Inflating<'a> {
        Inflating { inflater: self, input }
    }

    /// Refills the output, and says how much of `input` that took.
    fn inflate(&mut self, input: &[u8]) -> io::Result<usize> {
        self.output.clear();
        self.consumed = 0;
        let before = self.state.total_in();
        let status = self
            .state
            .decompress_vec(input, &mut self.output, FlushDecompress::None)
            .map_err(|error| io::Error::other(format!("not a valid zlib stream: {error}")))?;
        self.ended = status == Status::StreamEnd;
        Ok((self.state.total_in() - before) as usize)
    }

    fn wants_input(&self) -> bool {
        self.consumed == self.output.len() && !self.ended
    }
}

pub struct Inflating<'a> {
    inflater: &'a mut Inflater,
    input: &'a mut dyn BufRead,
}

impl BufRead for Inflating<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.inflater.wants_input() {
            self.inflater.inflate(&[])?;
        }
        while self.inflater.wants_input() {
            let compressed = self.input.fill_buf()?;
            if compressed.is_empty() {
                break;
            }
            let taken = self.inflater.inflate(compressed)?;
            self.input.consume(taken);
        }
        Ok(&self.inflater.output[self.inflater.consumed..])
    }

    fn consume(&mut self, amount: usize) {
        self.inflater.consumed += amount;
    }
}

impl Read for Inflating<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}
