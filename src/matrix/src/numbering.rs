//! Cases as rows of small numbers, for work that compares their values many times over.

use std::collections::HashMap;

/// What each of a case's five values is, in the order of `Case::values`.
pub const DIMENSIONS: [&str; 5] = ["server", "client", "protocol", "transport", "socket"];

#[derive(Debug, Default)]
pub struct Numbering<'a> {
    /// For each dimension, its distinct values in the order in which they first occur.
    pub values: [Vec<&'a str>; 5],
    /// For each case, its positions in `values`.
    pub rows: Vec<[u32; 5]>,
}

impl<'a> FromIterator<[&'a str; 5]> for Numbering<'a> {
    fn from_iter<Cases: IntoIterator<Item = [&'a str; 5]>>(cases: Cases) -> Self {
        let mut values: [Vec<&str>; 5] = Default::default();
        let mut positions: [HashMap<&str, u32>; 5] = Default::default();
        let number = |case: [&'a str; 5]| {
            std::array::from_fn(|dimension| {
                *positions[dimension].entry(case[dimension]).or_insert_with(|| {
                    values[dimension].push(case[dimension]);
                    values[dimension].len() as u32 - 1
                })
            })
        };
        let rows = cases.into_iter().map(number).collect();
        Self { values, rows }
    }
}
