//! Keeps the start and the end of a program's output, however much it prints.

use crate::case_log::NOTE_STARTS;
use std::collections::VecDeque;
use thrift_cross_engine::text::unfinished_character;

/// How much of the start of one program's output is kept, for each attempt.
pub const HEAD_BYTES: usize = 128 << 10;
/// How much of its end is kept.
pub const TAIL_BYTES: usize = 128 << 10;

#[derive(Debug, Default)]
pub(crate) struct Capture {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    left_out: u64,
}

impl Capture {
    pub fn push(&mut self, bytes: &[u8]) {
        let (head, rest) = bytes.split_at(bytes.len().min(HEAD_BYTES - self.head.len()));
        self.head.extend_from_slice(head);
        if rest.is_empty() {
            return;
        }
        let excess = (self.tail.len() + rest.len()).saturating_sub(TAIL_BYTES);
        let from_tail = excess.min(self.tail.len());
        self.tail.drain(..from_tail);
        self.tail.reserve_exact(TAIL_BYTES - self.tail.len());
        self.tail.extend(&rest[excess - from_tail..]);
        self.left_out += excess as u64;
    }

    /// Moves what was kept to `log`, as whole lines.
    pub fn drain_into(&mut self, log: &mut Vec<u8>) {
        let Self { mut head, mut tail, left_out } = std::mem::take(self);
        if left_out > 0 {
            // Neither cut may leave half a character.
            let before = unfinished_character(&head);
            let after = tail.iter().take(3).take_while(|&&byte| byte & 0xc0 == 0x80).count();
            head.truncate(head.len() - before);
            tail.drain(..after);
            let left_out = left_out + (before + after) as u64;
            head.extend(format!("\n{NOTE_STARTS}{left_out} bytes left out]\n").bytes());
        }
        log.reserve(head.len() + tail.len() + 1024);
        log.append(&mut head);
        log.extend(tail);
        if log.last().is_some_and(|&last| last != b'\n') {
            log.push(b'\n');
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kept(output: &str, piece: usize) -> String {
        let (mut capture, mut log) = (Capture::default(), Vec::new());
        output.as_bytes().chunks(piece).for_each(|bytes| capture.push(bytes));
        capture.drain_into(&mut log);
        String::from_utf8(log).unwrap()
    }

    #[test]
    fn output_up_to_the_cap_is_whole() {
        let output = "x".repeat(HEAD_BYTES + TAIL_BYTES - 1) + "\n";
        assert!(kept(&output, 1000) == output);
    }

    #[test]
    fn keeps_head_and_tail_whatever_the_size_of_the_pieces() {
        let (head, tail) = ("h".repeat(HEAD_BYTES), "t".repeat(TAIL_BYTES));
        let output = [&*head, &"m".repeat(300_000), &tail].concat();
        let expected = format!("{head}\n[thrift-cross: 300000 bytes left out]\n{tail}\n");
        for piece in [7, 65_536, usize::MAX] {
            assert!(kept(&output, piece) == expected, "pieces of {piece}");
        }
    }

    #[test]
    fn cuts_between_characters() {
        let log = kept(&"\u{20ac}".repeat(100_000), 3000);
        let left_out = 300_000 - 3 * log.matches('\u{20ac}').count();
        assert!(log.contains(&format!(" {left_out} bytes left out")));
    }
}
