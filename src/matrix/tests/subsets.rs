//! `--shard` and `--pairwise`, on seeded random matrices.

use proptest::prelude::*;
use proptest::sample::subsequence;
use proptest::test_runner::RngSeed;
use serde_json::json;
use std::collections::BTreeSet;
use std::path::Path;
use thrift_cross_matrix::{
    Case, Definition, Matrix, Role, Runnable, Selection, Shard, Side, SocketKind, Source,
};

fn offers(values: &[&'static str]) -> impl Strategy<Value = Vec<&'static str>> + use<> {
    // All have the first, so that there is always a case.
    let first = values[0];
    subsequence(values[1..].to_vec(), 0..values.len())
        .prop_map(move |more| [vec![first], more].concat())
}

fn definitions() -> impl Strategy<Value = Definition> {
    let target = (
        offers(&["binary", "compact", "json", "header", "binary:accel"]),
        offers(&["buffered", "framed", "http", "zlib"]),
        offers(&["ip", "ip-ssl", "domain"]),
    );
    prop::collection::vec(target, 1..7).prop_map(|targets| {
        let targets =
            targets.into_iter().enumerate().map(|(at, (protocols, transports, sockets))| {
                json!({
                    "name": format!("t{at}"), "command": ["run"], "protocols": protocols,
                    "transports": transports, "sockets": sockets,
                    "server": {"command": ["server"]}, "client": {"command": ["client"]},
                })
            });
        let text = serde_json::Value::from_iter(targets).to_string();
        Definition::new(".", "Linux", Source::new("tests.json", text))
    })
}

fn load(definition: &Definition, pairwise: bool, shard: Option<String>) -> Matrix {
    let shard = shard.map(|text| text.parse().unwrap());
    Matrix::new(definition, &Selection { pairwise, shard, ..Selection::default() }).unwrap()
}

fn names(matrix: &Matrix) -> Vec<String> {
    matrix.cases().map(|case| case.name().into()).collect()
}

fn pairs(matrix: &Matrix, keep: impl Fn(&Case) -> bool) -> BTreeSet<[(usize, &str); 2]> {
    let cases = matrix.cases().filter(|case| keep(case));
    let of_case = |values: [_; 5]| {
        (0..5).flat_map(move |a| (0..a).map(move |b| [(a, values[a]), (b, values[b])]))
    };
    cases.flat_map(|case| of_case(case.id().values())).collect()
}

fn configurations(matrix: &Matrix) -> usize {
    let cases: Vec<_> = matrix.cases().collect();
    cases.chunk_by(|a, b| a.shares_server_with(b)).count()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn shards_are_an_even_partition(definition in definitions(), count in 1..9usize, pairwise: bool) {
        let whole = load(&definition, pairwise, None);
        let shards: Vec<_> =
            (1..=count).map(|at| load(&definition, pairwise, Some(format!("{at}/{count}")))).collect();
        let mut joined = shards.iter().flat_map(names).collect::<Vec<_>>();
        let mut expected = names(&whole);
        joined.sort();
        expected.sort();
        prop_assert_eq!(&joined, &expected);
        for shard in &shards {
            prop_assert!(shard.cases().len().abs_diff(shards[0].cases().len()) <= 1);
            let own = shard.sharding().unwrap();
            let first = shards[0].sharding().unwrap();
            prop_assert_eq!((own.total_cases, own.digest), (expected.len(), first.digest));
            prop_assert_eq!(shard.one_case_per_pair().count(), whole.one_case_per_pair().count());
        }
        let servers_started: usize = shards.iter().map(configurations).sum();
        prop_assert!(servers_started < configurations(&whole) + count);
    }

    #[test]
    fn pairwise_has_every_pair_and_avoids_known_failures(mut definition in definitions()) {
        let all = names(&load(&definition, false, None));
        definition.known_failures.entries = all.iter().step_by(5).cloned().collect();
        let whole = load(&definition, false, None);
        let subset = load(&definition, true, None);
        prop_assert_eq!(pairs(&subset, |_| true), pairs(&whole, |_| true));
        let sound = |case: &Case| !case.is_known_failure();
        prop_assert_eq!(pairs(&subset, sound), pairs(&whole, sound));
        prop_assert_eq!(names(&subset), names(&load(&definition, true, None)));
        prop_assert_eq!(subset.pairwise_of(), Some(all.len()));
        prop_assert!(all.len() < 300 || subset.cases().len() < all.len() / 3);
    }

    #[test]
    fn pairwise_has_every_pair_among_the_cases_that_run(mut definition in definitions(), unix_sockets: bool) {
        let is_built = |_: &Path, side: &Side| !["t0", "t2", "t3"].contains(&&*side.name);
        definition.runnable = Runnable { unix_sockets, is_built };
        let whole = load(&definition, false, None);
        let subset = load(&definition, true, None);
        let is_tcp = |case: &Case| case.socket_kind() == SocketKind::Tcp;
        let runs = |case: &Case| {
            Role::BOTH.iter().all(|&role| is_built(whole.folder(), case.side(role)))
                && (unix_sockets || is_tcp(case))
        };
        let surely_runs = |case: &Case| runs(case) && (is_tcp(case) || &*case.id().transport != "http");
        prop_assert_eq!(pairs(&subset, surely_runs), pairs(&whole, surely_runs));
        prop_assert_eq!(pairs(&subset, runs), pairs(&whole, runs));
        prop_assert_eq!(pairs(&subset, |_| true), pairs(&whole, |_| true));
    }
}

#[test]
fn a_shard_counts_from_one() {
    assert_eq!("2/4".parse::<Shard>().unwrap().to_string(), "2/4");
    for wrong in ["0/4", "5/4", "1/0"] {
        assert!(wrong.parse::<Shard>().unwrap_err().contains("from 1 to N"), "{wrong}");
    }
    for wrong in ["", "2", "a/b", "-1/4", "1/2/3"] {
        assert!(wrong.parse::<Shard>().unwrap_err().contains("expected I/N"), "{wrong}");
    }
}
