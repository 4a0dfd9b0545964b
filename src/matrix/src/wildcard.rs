//! Patterns of case names, in which `*` stands for any text.
//!
//! A list may hold thousands of patterns, and a matrix thousands of names. So a pattern is tried on
//! a whole block of names at once, with one bit for each name.

use std::iter;

pub(crate) const ANY: &str = "*";

/// Added to every name and pattern, so that a pattern's last piece can match only at the end. No
/// UTF-8 text has this byte.
const END: u8 = 0xff;

/// Some of the names of a block.
type Names = u128;
const NAMES_A_BLOCK: usize = Names::BITS as usize;

/// Finds the names that a pattern matches.
#[derive(Debug)]
pub struct NameIndex {
    blocks: Vec<Block>,
}

impl NameIndex {
    pub fn new(names: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let names: Vec<_> = names.into_iter().collect();
        Self { blocks: names.chunks(NAMES_A_BLOCK).map(Block::new).collect() }
    }

    /// The positions, in order, of the names that `pattern` matches as a whole. Without a `*` it
    /// matches only itself.
    pub fn matching(&self, pattern: &str) -> impl Iterator<Item = usize> + use<'_> {
        let pattern: Vec<_> = pattern.bytes().chain([END]).collect();
        self.blocks.iter().enumerate().flat_map(move |(number, block)| {
            members(block.matching(&pattern)).map(move |bit| number * NAMES_A_BLOCK + bit)
        })
    }

    /// For each name, whether one of the patterns matches it.
    pub fn matched_by_any(&self, patterns: impl IntoIterator<Item: AsRef<str>>) -> Vec<bool> {
        let count = self.blocks.iter().map(|block| block.all.count_ones() as usize).sum();
        let mut is_matched = vec![false; count];
        for pattern in patterns {
            self.matching(pattern.as_ref()).for_each(|name| is_matched[name] = true);
        }
        is_matched
    }
}

fn members(mut names: Names) -> impl Iterator<Item = usize> {
    iter::from_fn(move || {
        let first = (names != 0).then(|| names.trailing_zeros() as usize)?;
        names &= names - 1;
        Some(first)
    })
}

#[derive(Debug)]
struct Block {
    all: Names,
    /// By byte and then by column, the names that have that byte there.
    with_byte: Vec<Vec<Names>>,
}

/// The names that match the pattern so far, and the column at which they go on.
#[derive(Clone, Copy)]
struct Reached {
    names: Names,
    column: usize,
}

impl Block {
    fn new(names: &[impl AsRef<str>]) -> Self {
        let mut block = Self { all: 0, with_byte: vec![Vec::new(); 256] };
        for (bit, name) in names.iter().enumerate() {
            block.all |= 1 << bit;
            for (column, byte) in name.as_ref().bytes().chain([END]).enumerate() {
                let columns = &mut block.with_byte[usize::from(byte)];
                columns.resize(columns.len().max(column + 1), 0);
                columns[column] |= 1 << bit;
            }
        }
        block
    }

    fn matching(&self, pattern: &[u8]) -> Names {
        let mut pieces = pattern.split(|&byte| byte == b'*');
        let start = pieces.next().unwrap_or_default();
        let names = self.having(self.all, start, 0);
        if names == 0 {
            return 0;
        }
        let mut reached = vec![Reached { names, column: start.len() }];
        for piece in pieces.filter(|piece| !piece.is_empty()) {
            reached = self.after_next(piece, &reached);
            if reached.is_empty() {
                break;
            }
        }
        reached.iter().fold(0, |all, it| all | it.names)
    }

    /// Those of `names` that have `piece` at this column.
    fn having(&self, mut names: Names, piece: &[u8], column: usize) -> Names {
        for (&byte, column) in piece.iter().zip(column..) {
            names &= self.with_byte[usize::from(byte)].get(column).unwrap_or(&0);
            if names == 0 {
                break;
            }
        }
        names
    }

    /// Moves each name past the next place at which it has `piece`, and drops those that have none.
    /// The nearest place leaves most room for the pieces after it. Both lists are by column.
    fn after_next(&self, piece: &[u8], reached: &[Reached]) -> Vec<Reached> {
        let with_first_byte = &self.with_byte[usize::from(piece[0])];
        let mut after = Vec::new();
        let mut searching = 0;
        for (at, here) in reached.iter().enumerate() {
            searching |= here.names;
            let end = reached.get(at + 1).map_or(usize::MAX, |next| next.column);
            let columns = with_first_byte.iter().enumerate().take(end).skip(here.column);
            for (column, candidates) in columns {
                if searching & candidates == 0 {
                    continue;
                }
                let names = self.having(searching, piece, column);
                if names != 0 {
                    searching &= !names;
                    after.push(Reached { names, column: column + piece.len() });
                }
            }
        }
        after
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every text of these letters, up to this many.
    fn texts(letters: &str, longest: usize) -> Vec<String> {
        let mut texts = vec![String::new()];
        for at in 0.. {
            let is_short = |text: &&String| text.chars().count() < longest;
            let Some(text) = texts.get(at).filter(is_short).cloned() else { break };
            texts.extend(letters.chars().map(|letter| format!("{text}{letter}")));
        }
        texts
    }

    #[test]
    fn agrees_with_a_regular_expression_on_every_short_text() {
        // They fill two blocks and part of a third.
        let names = [texts("aÿ", 7), texts("a*", 3)].concat();
        let index = NameIndex::new(&names);
        for pattern in texts("aÿ*", 6) {
            let regex = format!("^{}$", pattern.replace('*', ".*"));
            let regex = regex_lite::Regex::new(&regex).unwrap();
            let expected: Vec<_> = names.iter().map(|name| regex.is_match(name)).collect();
            assert_eq!(index.matched_by_any([&pattern]), expected, "{pattern}");
        }
    }
}
