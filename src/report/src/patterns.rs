//! Few patterns for a set of cases.

use std::array;
use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};
use thrift_cross_matrix::{ANY, Case, CaseId, DIMENSIONS, Matrix};

/// A case's values, of which some may be `*`.
type Shape<'a> = [&'a str; DIMENSIONS.len()];

/// The case's values, with each choice of them replaced by `*`.
fn generalisations(case: &Case) -> impl Iterator<Item = Shape<'_>> {
    let values = case.id().values();
    let replace =
        move |mask| array::from_fn(|at| if mask & (1 << at) == 0 { values[at] } else { ANY });
    (1..1u32 << DIMENSIONS.len()).map(replace)
}

/// Sorted names and patterns that stand for all of `wanted`, and for no case that is not allowed.
/// A case is its position in [`Matrix::all_cases`]. The fewest entries are too dear to find, so each
/// step takes the pattern that adds most cases, and of those the narrowest.
pub(crate) fn shortest_entries<'a>(
    matrix: &'a Matrix,
    wanted: &[usize],
    is_allowed: impl Fn(usize) -> bool,
) -> Vec<String> {
    let all = matrix.all_cases();
    let mut shapes = HashMap::<_, Vec<_>>::new();
    for &case in wanted {
        generalisations(&all[case]).for_each(|shape| shapes.entry(shape).or_default().push(case));
    }
    let ranked = |(shape, adds): (Shape<'a>, Vec<usize>)| {
        let stars = shape.iter().filter(|&&value| value == ANY).count();
        (adds.len() > 1).then_some((adds.len(), Reverse(stars), Reverse(shape), adds))
    };
    let mut candidates: BinaryHeap<_> = shapes.into_iter().filter_map(ranked).collect();

    let mut entries = Vec::new();
    let mut covered = HashSet::new();
    while let Some((count, _, Reverse(shape), mut adds)) = candidates.pop() {
        adds.retain(|case| !covered.contains(case));
        if adds.len() < count {
            candidates.extend(ranked((shape, adds)));
            continue;
        }
        // A `*` may also take in a separator, and so match more than it was made for.
        let pattern = CaseId::from(shape).name();
        if matrix.positions_listed_by(&pattern).all(&is_allowed) {
            covered.extend(matrix.positions_listed_by(&pattern));
            entries.push(pattern);
        }
    }
    let left = wanted.iter().filter(|&case| !covered.contains(case));
    entries.extend(left.map(|&case| all[case].name().to_owned()));
    entries.sort_unstable();
    entries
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
        let all = matrix.all_cases();
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..100 {
            let shapes: Vec<_> = generalisations(&all[random.usize(..all.len())]).collect();
            let shape = shapes[random.usize(..shapes.len())];
            let is_chosen = |&case: &usize| {
                generalisations(&all[case]).any(|it| it == shape) != (random.u8(..20) == 0)
            };
            let cases: Vec<_> = (0..all.len()).filter(is_chosen).collect();
            let entries = shortest_entries(&matrix, &cases, |case| cases.contains(&case));
            let listed: BTreeSet<_> =
                entries.iter().flat_map(|it| matrix.positions_listed_by(it)).collect();
            assert_eq!(Vec::from_iter(listed), cases, "{entries:?}");
        }
    }
}
