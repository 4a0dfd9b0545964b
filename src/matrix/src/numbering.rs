//! Cases as rows of small numbers, for work that compares their values many times over.

use crate::case_id::CaseId;
use std::collections::HashMap;

#[derive(Debug, Default)]
pub struct Numbering<'a> {
    /// For each dimension, its distinct values in the order in which they first occur.
    pub values: [Vec<&'a str>; 5],
    /// For each case, its positions in `values`.
    pub rows: Vec<[u32; 5]>,
}

impl<'a> FromIterator<&'a CaseId> for Numbering<'a> {
    fn from_iter<Cases: IntoIterator<Item = &'a CaseId>>(cases: Cases) -> Self {
        let mut values: [Vec<&str>; 5] = Default::default();
        let mut positions: [HashMap<&str, u32>; 5] = Default::default();
        let number = |id: &'a CaseId| {
            let case = id.values();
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
