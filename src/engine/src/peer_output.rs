//! Reads the reference peer's findings from its output, which comes in pieces.

use crate::platform::Stream;
use thrift_cross_vocabulary::Findings;

/// The peer's lines are shorter. Another program under its name must not use up memory.
const LONGEST_LINE: usize = 16 * 1024;

#[derive(Default)]
pub(crate) struct PeerOutput {
    pub findings: Findings,
    stdout_line: Vec<u8>,
    stderr_line: Vec<u8>,
}

impl PeerOutput {
    pub fn read(&mut self, stream: Stream, bytes: &[u8]) {
        let line = match stream {
            Stream::Stdout => &mut self.stdout_line,
            Stream::Stderr => &mut self.stderr_line,
        };
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            line.extend(piece.iter().take(LONGEST_LINE - line.len()));
            if piece.ends_with(b"\n") {
                self.findings.read_line(&String::from_utf8_lossy(line));
                line.clear();
            }
        }
    }
}
