//! Splits a selection into equal parts, for the job matrix of a CI system.

use crate::case::Case;
use std::fmt;
use std::str::FromStr;

/// Part `index` of `count`, from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: u32,
    count: u32,
}

/// The selection that a shard was cut from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sharding {
    pub shard: Shard,
    pub total_cases: usize,
    /// Of the names of all those cases.
    pub digest: u64,
}

impl Shard {
    pub fn index(self) -> usize {
        self.index as usize
    }

    pub fn count(self) -> usize {
        self.count as usize
    }

    /// This shard's part of `selected`, which holds ascending positions in `all`.
    ///
    /// Server configurations are dealt out in turn, so that a slow language is spread over all
    /// shards while a reused server still finds its clients in one. Cutting the dealt cases into
    /// equal lengths then splits at most one configuration between two neighbouring shards.
    pub(crate) fn take(self, selected: &[usize], all: &[Case]) -> Vec<usize> {
        let configurations = selected.chunk_by(|&a, &b| all[a].shares_server_with(&all[b]));
        let mut dealt: Vec<_> = configurations.enumerate().collect();
        dealt.sort_by_key(|(turn, _)| turn % self.count());
        let cut = |index: u32| {
            (selected.len() as u64 * u64::from(index)).div_ceil(self.count.into()) as usize
        };
        let cases = dealt.into_iter().flat_map(|(_, cases)| cases).copied();
        let mut part: Vec<_> = cases.take(cut(self.index)).skip(cut(self.index - 1)).collect();
        part.sort_unstable();
        part
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.split_once('/').map(|(a, b)| (a.trim().parse(), b.trim().parse()));
        match numbers {
            Some((Ok(index), Ok(count))) if (1..=count).contains(&index) => {
                Ok(Self { index, count })
            }
            Some((Ok(_), Ok(_))) => Err("shards count from 1, so I must be from 1 to N"),
            _ => Err("expected I/N, such as 2/4 for the second of four shards"),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.index, self.count)
    }
}
