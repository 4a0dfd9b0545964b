//! Keeps the start and the end of a program's output, however much it prints.

use std::collections::VecDeque;
use std::mem;
use thrift_cross_engine::text::unfinished_character;

/// Neither of its cuts leaves half a character.
#[derive(Debug)]
pub struct Truncation {
    head_left: usize,
    tail_bytes: usize,
    tail: VecDeque<u8>,
    left_out: u64,
}

impl Truncation {
    pub fn new(head_bytes: usize, tail_bytes: usize) -> Self {
        Self { head_left: head_bytes, tail_bytes, tail: VecDeque::new(), left_out: 0 }
    }

    /// Gives back the part of `bytes` that belongs to the start, and keeps the end of the rest.
    pub fn push<'a>(&mut self, bytes: &'a [u8]) -> &'a [u8] {
        if bytes.len() <= self.head_left {
            self.head_left -= bytes.len();
            return bytes;
        }
        let fits = &bytes[..mem::take(&mut self.head_left)];
        let (head, rest) = bytes.split_at(fits.len() - unfinished_character(fits));
        let excess = (self.tail.len() + rest.len()).saturating_sub(self.tail_bytes);
        let from_tail = excess.min(self.tail.len());
        self.tail.drain(..from_tail);
        self.tail.reserve_exact(self.tail_bytes - self.tail.len());
        self.tail.extend(&rest[excess - from_tail..]);
        self.left_out += excess as u64;
        head
    }

    /// How many bytes were left out since the last call, and those that came after them.
    pub fn take_tail(&mut self) -> (u64, Vec<u8>) {
        let left_out = mem::take(&mut self.left_out);
        let mut tail = mem::take(&mut self.tail);
        let is_cut = |byte: &&u8| left_out > 0 && **byte & 0xc0 == 0x80;
        let cut = tail.iter().take(3).take_while(is_cut).count();
        tail.drain(..cut);
        (left_out + cut as u64, tail.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kept(output: &str, piece: usize) -> (String, u64, String) {
        let mut truncation = Truncation::new(4, 4);
        let pieces = output.as_bytes().chunks(piece);
        let head = pieces.flat_map(|bytes| truncation.push(bytes)).copied().collect();
        let (left_out, tail) = truncation.take_tail();
        (String::from_utf8(head).unwrap(), left_out, String::from_utf8(tail).unwrap())
    }

    #[test]
    fn keeps_head_and_tail_whatever_the_size_of_the_pieces() {
        for piece in 1..20 {
            assert_eq!(kept("headtail", piece), ("head".into(), 0, "tail".into()));
            assert_eq!(kept("head-------tail", piece), ("head".into(), 7, "tail".into()));
        }
    }

    #[test]
    fn cuts_between_characters() {
        let euro = "\u{20ac}";
        assert_eq!(kept(&euro.repeat(5), 6), (euro.into(), 9, euro.into()));
    }
}
