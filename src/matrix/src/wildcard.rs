//! Patterns of case names, in which `*` stands for any text.
//!
//! A list may hold thousands of patterns, and a matrix thousands of names. So a pattern is tried on
//! a whole block of names at once, with one bit for each name.

use std::iter;

pub const ANY: &str = "*";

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
        self.search(pattern, |_| Names::MAX)
    }

    /// The same, for only some of the names. The fewer they are, the less it costs.
    pub fn matching_among<'a>(
        &'a self,
        pattern: &str,
        among: &'a NameSet,
    ) -> impl Iterator<Item = usize> + use<'a> {
        self.search(pattern, |block| among.0[block])
    }

    fn search<Among: Fn(usize) -> Names>(
        &self,
        pattern: &str,
        among: Among,
    ) -> impl Iterator<Item = usize> + use<'_, Among> {
        let pattern: Vec<_> = pattern.bytes().chain([END]).collect();
        self.blocks.iter().enumerate().flat_map(move |(number, block)| {
            let names = block.matching(&pattern, block.all & among(number));
            members(names).map(move |bit| number * NAMES_A_BLOCK + bit)
        })
    }

    /// For each name, whether one of the patterns matches it.
    pub fn matched_by_any(&self, patterns: impl IntoIterator<Item: AsRef<str>>) -> Vec<bool> {
        let count = self.blocks.iter().map(|block| block.all.count_ones() as usize).sum();
        let mut unmatched = NameSet::new(count, |_| true);
        for pattern in patterns {
            let matched: Vec<_> = self.matching_among(pattern.as_ref(), &unmatched).collect();
            unmatched.remove(&matched);
        }
        (0..count).map(|name| !unmatched.contains(name)).collect()
    }
}

/// Some of the names of a [`NameIndex`], by their positions.
#[derive(Debug)]
pub struct NameSet(Vec<Names>);

impl NameSet {
    /// `count` is the number of names in the index.
    pub fn new(count: usize, has: impl Fn(usize) -> bool) -> Self {
        let mut blocks = vec![0; count.div_ceil(NAMES_A_BLOCK)];
        for name in (0..count).filter(|&name| has(name)) {
            blocks[name / NAMES_A_BLOCK] |= bit_of(name);
        }
        Self(blocks)
    }

    pub fn contains(&self, name: usize) -> bool {
        self.0[name / NAMES_A_BLOCK] & bit_of(name) != 0
    }

    pub fn remove(&mut self, names: &[usize]) {
        names.iter().for_each(|&name| self.0[name / NAMES_A_BLOCK] &= !bit_of(name));
    }
}

fn bit_of(name: usize) -> Names {
    1 << (name % NAMES_A_BLOCK)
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
    /// For each byte, a bit for each byte that follows it in some name. Neighbouring names are much
    /// alike, so this rules out most patterns at once. Only the low seven bits of a byte count.
    followers: [u128; 128],
}

/// The names that match the pattern so far, and the column at which they go on.
#[derive(Clone, Copy)]
struct Reached {
    names: Names,
    column: usize,
}

impl Block {
    fn new(names: &[impl AsRef<str>]) -> Self {
        let mut block = Self { all: 0, with_byte: vec![Vec::new(); 256], followers: [0; 128] };
        for (bit, name) in names.iter().enumerate() {
            block.all |= 1 << bit;
            let name = [name.as_ref().as_bytes(), &[END]].concat();
            for pair in name.windows(2) {
                block.followers[usize::from(pair[0] % 128)] |= 1 << (pair[1] % 128);
            }
            for (column, &byte) in name.iter().enumerate() {
                let columns = &mut block.with_byte[usize::from(byte)];
                columns.resize(columns.len().max(column + 1), 0);
                columns[column] |= 1 << bit;
            }
        }
        block
    }

    fn may_match(&self, pattern: &[u8]) -> bool {
        pattern.windows(2).all(|pair| {
            let followers = self.followers[usize::from(pair[0] % 128)];
            followers & (1 << (pair[1] % 128)) != 0 || pair.contains(&b'*')
        })
    }

    fn matching(&self, pattern: &[u8], among: Names) -> Names {
        if among == 0 || !self.may_match(pattern) {
            return 0;
        }
        let mut pieces = pattern.split(|&byte| byte == b'*');
        let start = pieces.next().unwrap_or_default();
        let names = self.having(among, start, 0);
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
                    if searching == 0 {
                        break;
                    }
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
            let odd = NameSet::new(names.len(), |name| name % 2 == 1);
            let expected = (1..names.len()).step_by(2).filter(|&name| expected[name]);
            assert!(index.matching_among(&pattern, &odd).eq(expected), "{pattern}");
        }
    }
}
