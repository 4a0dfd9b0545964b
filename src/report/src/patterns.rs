//! Few patterns for a set of cases.

use std::array;
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use thrift_cross_matrix::{Case, CaseId, DIMENSIONS, Matrix};

const ANY: &str = "*";

/// The case's values, with each choice of them replaced by `*`.
fn generalisations(case: &Case) -> impl Iterator<Item = [&str; DIMENSIONS.len()]> {
    let values = case.id().values();
    let replace =
        move |mask| array::from_fn(|at| if mask & (1 << at) == 0 { values[at] } else { ANY });
    (1..1u32 << DIMENSIONS.len()).map(replace)
}

/// Sorted names and patterns that stand for just these cases of the matrix. The fewest are too dear
/// to find, so each step takes the pattern that adds most cases, and of those the narrowest.
pub(crate) fn shortest_entries(matrix: &Matrix, cases: &[&Case]) -> Vec<String> {
    let wanted: HashSet<_> = cases.iter().map(|case| case.name()).collect();
    if wanted.len() < 2 {
        return wanted.into_iter().map(String::from).collect();
    }
    let mut candidates = HashMap::<_, HashSet<_>>::new();
    for case in cases {
        generalisations(case)
            .for_each(|it| _ = candidates.entry(it).or_default().insert(case.name()));
    }
    let unwanted = matrix.listed_by(ANY).filter(|case| !wanted.contains(case.name()));
    unwanted.flat_map(generalisations).for_each(|values| _ = candidates.remove(&values));

    let mut entries = Vec::new();
    let mut left = wanted.clone();
    loop {
        candidates.retain(|_, adds| {
            adds.retain(|name| left.contains(name));
            adds.len() > 1
        });
        let stars = |values: &[&str]| values.iter().filter(|&&value| value == ANY).count();
        let ranks =
            candidates.iter().map(|(values, adds)| (Reverse(adds.len()), stars(values), *values));
        let Some((.., values)) = ranks.min() else { break };
        candidates.remove(&values);
        // A `*` may also take in a separator, and so match more than it was made for.
        let pattern = CaseId::from(values).name();
        let matched: HashSet<_> = matrix.listed_by(&pattern).map(Case::name).collect();
        if matched.is_subset(&wanted) {
            left.retain(|name| !matched.contains(name));
            entries.push(pattern);
        }
    }
    entries.extend(left.into_iter().map(String::from));
    entries.sort_unstable();
    entries
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::{Value, json};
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
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..100 {
            let all: Vec<_> = matrix.cases().collect();
            let shapes: Vec<_> = generalisations(all[random.usize(..all.len())]).collect();
            let shape = shapes[random.usize(..shapes.len())];
            let is_chosen = |case: &&Case| {
                generalisations(case).any(|it| it == shape) != (random.u8(..20) == 0)
            };
            let cases: Vec<_> = all.into_iter().filter(is_chosen).collect();
            let entries = shortest_entries(&matrix, &cases);
            let listed: HashSet<_> =
                entries.iter().flat_map(|it| matrix.listed_by(it)).map(Case::name).collect();
            assert_eq!(listed, cases.iter().map(|case| case.name()).collect(), "{entries:?}");
        }
    }
}
