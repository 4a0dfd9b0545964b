//! Few patterns for a set of cases.

use std::array;
use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use thrift_cross_matrix::{Case, CaseId, DIMENSIONS, Matrix};

pub(crate) const ANY: &str = "*";

/// A case's values, of which some may be `*`.
type Shape<'a> = [&'a str; DIMENSIONS.len()];

/// The case's values, with each choice of them replaced by `*`.
fn generalisations(case: &Case) -> impl Iterator<Item = Shape<'_>> {
    let values = case.id().values();
    let replace =
        move |mask| array::from_fn(|at| if mask & (1 << at) == 0 { values[at] } else { ANY });
    (1..1u32 << DIMENSIONS.len()).map(replace)
}

/// Writes sets of cases as patterns. A case is its position in [`Matrix::all_cases`].
pub(crate) struct PatternFinder<'a> {
    matrix: &'a Matrix,
    /// The cases of each shape, which are worked out when they are first needed.
    cases_of: OnceCell<HashMap<Shape<'a>, Vec<usize>>>,
}

impl<'a> PatternFinder<'a> {
    pub fn new(matrix: &'a Matrix) -> Self {
        Self { matrix, cases_of: OnceCell::new() }
    }

    fn by_shape(&self, cases: impl Iterator<Item = usize>) -> HashMap<Shape<'a>, Vec<usize>> {
        let mut shapes = HashMap::<_, Vec<_>>::new();
        for case in cases {
            for shape in generalisations(&self.matrix.all_cases()[case]) {
                shapes.entry(shape).or_default().push(case);
            }
        }
        shapes
    }

    /// Sorted names and patterns that stand for all of `wanted`, and for no case that is not
    /// allowed. The fewest are too dear to find, so each step takes the pattern that adds most
    /// cases, and of those the narrowest.
    pub fn shortest_entries(
        &self,
        wanted: &[usize],
        is_allowed: impl Fn(usize) -> bool,
    ) -> Vec<String> {
        let all = self.matrix.all_cases();
        let cases_of = || self.cases_of.get_or_init(|| self.by_shape(0..all.len()));
        let rank = |shape: Shape<'a>, adds: Vec<usize>| {
            let stars = shape.iter().filter(|&&value| value == ANY).count();
            (adds.len() > 1).then_some((adds.len(), Reverse(stars), Reverse(shape), adds))
        };
        let shapes = self.by_shape(wanted.iter().copied()).into_iter();
        let mut candidates: BinaryHeap<_> = shapes
            .filter_map(|(shape, adds)| rank(shape, adds))
            .filter(|(_, _, Reverse(shape), _)| cases_of()[shape].iter().all(|&it| is_allowed(it)))
            .collect();

        let mut entries = Vec::new();
        let mut is_covered = vec![false; all.len()];
        while let Some((count, _, Reverse(shape), mut adds)) = candidates.pop() {
            adds.retain(|&case| !is_covered[case]);
            if adds.len() < count {
                candidates.extend(rank(shape, adds));
                continue;
            }
            // A `*` may also take in a separator, and so match more than it was made for.
            let pattern = CaseId::from(shape).name();
            let matched: Vec<_> = self.matrix.positions_listed_by(&pattern).collect();
            if matched.iter().all(|&case| is_allowed(case)) {
                matched.iter().for_each(|&case| is_covered[case] = true);
                entries.push(pattern);
            }
        }
        let left = wanted.iter().filter(|&&case| !is_covered[case]);
        entries.extend(left.map(|&case| all[case].name().to_owned()));
        entries.sort_unstable();
        entries
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::{Value, json};
    use std::collections::BTreeSet;
    use thrift_cross_matrix::{Definition, Selection, Source};

    #[test]
    fn the_entries_stand_for_exactly_the_cases() {
        // With these names a `*` can take in a separator.
        let targets = ["c", "c_glib", "glib"].map(|name| {
            json!({
                "name": name, "server": {"command": ["s"]}, "client": {"command": ["c"]},
                "sockets": ["ip", "ip-ssl"],
                "protocols": ["binary", "binary:accel"], "transports": ["framed", "http"],
            })
        });
        let source = Source::new("tests.json", Value::from_iter(targets).to_string());
        let matrix =
            Matrix::new(&Definition::new("", "Linux", source), &Selection::default()).unwrap();
        let finder = PatternFinder::new(&matrix);
        let all = matrix.all_cases();
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..100 {
            let shapes: Vec<_> = generalisations(&all[random.usize(..all.len())]).collect();
            let shape = shapes[random.usize(..shapes.len())];
            let is_chosen = |&case: &usize| {
                generalisations(&all[case]).any(|it| it == shape) != (random.u8(..20) == 0)
            };
            let cases: Vec<_> = (0..all.len()).filter(is_chosen).collect();
            let entries = finder.shortest_entries(&cases, |case| cases.contains(&case));
            let listed: BTreeSet<_> =
                entries.iter().flat_map(|it| matrix.positions_listed_by(it)).collect();
            assert_eq!(Vec::from_iter(listed), cases, "{entries:?}");
        }
    }
}
