//! Triage on matrices with planted causes.

mod evidence;
mod planting;

use fastrand::Rng;
use planting::{results, trial};
use serde_json::{Value, json};
use std::time::Instant;
use thrift_cross_matrix::{CaseId, Definition, Matrix, Selection, Source};
use thrift_cross_report::Triage;
use thrift_cross_results::CaseResult;

fn ids_of(tests_json: Source) -> Vec<CaseId> {
    let matrix = Matrix::new(&Definition::new(".", "Linux", tests_json), &Selection::default());
    matrix.unwrap().cases().map(|case| case.id().clone()).collect()
}

/// About as large and as uneven as Apache Thrift's: each language has a random share of the
/// features, and a few have implementations of their own. `x` and `y` have every feature.
fn matrix() -> Vec<CaseId> {
    let mut random = Rng::with_seed(1);
    let mut target = |name: String, chance: f64| {
        let mut some = |usual: &[&str], own: &[&str]| -> Vec<String> {
            let mut chosen = vec![usual[0].into()];
            chosen
                .extend(usual[1..].iter().filter(|_| random.f64() < chance).map(|&one| one.into()));
            chosen
                .extend(own.iter().filter(|_| random.f64() < chance / 4.0).map(|&one| one.into()));
            chosen
        };
        json!({
            "name": name,
            "protocols": some(&["binary", "compact", "json", "header", "multi"], &["binary:accel", "compact:accelc"]),
            "transports": some(&["buffered", "framed", "http", "zlib"], &["framed:fastframed"]),
            "sockets": some(&["ip", "ip-ssl", "domain"], &[]),
            "server": {"command": ["server"]},
            "client": {"command": ["client"]},
        })
    };
    let mut targets = vec![target("x".into(), 4.0), target("y".into(), 4.0)];
    targets.extend((0..22).map(|number| target(format!("t{number}"), 0.58)));
    ids_of(Source::new("tests.json", Value::from(targets).to_string()))
}

fn causes(cases: &[CaseResult]) -> Vec<String> {
    Triage::new(cases).causes.iter().map(ToString::to_string).collect()
}

fn share_found(ids: &[CaseId], trials: u64) -> f64 {
    let began = Instant::now();
    let missed: Vec<_> = (0..trials).filter(|&seed| !trial(ids, seed)).collect();
    let cases = ids.len();
    let each = began.elapsed() / trials as u32;
    println!("{cases} cases, {trials} trials of {each:.0?} each, missed the seeds {missed:?}");
    1.0 - missed.len() as f64 / trials as f64
}

#[test]
fn names_exactly_the_planted_causes() {
    let ids = matrix();
    assert!((8000..12_000).contains(&ids.len()), "{} cases", ids.len());
    assert!(share_found(&ids, 40) >= 0.95);
}

#[test]
#[ignore = "needs THRIFT_TESTS_JSON, the path of Apache Thrift's test/tests.json"]
fn names_exactly_the_planted_causes_in_thrifts_matrix() {
    let path = std::env::var_os("THRIFT_TESTS_JSON").expect("THRIFT_TESTS_JSON is not set");
    assert!(share_found(&ids_of(Source::read(path.as_ref()).unwrap()), 1000) >= 0.95);
}

#[test]
fn a_cause_may_have_a_few_passes() {
    let mut seen = 0;
    let cases = results(&matrix(), |_, id| {
        let inside = matches!(id.values(), [_, "x", _, "http", _]);
        seen += usize::from(inside);
        inside && seen % 20 != 0
    });
    let failed = seen - seen / 20;
    assert_eq!(
        causes(&cases),
        [format!("client x + transport http: {failed} of {seen} fail (exceptions)")]
    );
}

#[test]
fn one_sides_implementation_is_one_cause_under_all_its_names() {
    let cases =
        results(&matrix(), |_, id| matches!(id.values(), [_, "x", "accel" | "binary-accel", ..]));
    let titles: Vec<_> = Triage::new(&cases).causes.iter().map(|cause| cause.title()).collect();
    assert_eq!(titles, ["client x + client's protocol accel"]);
}

#[test]
fn known_failures_neither_make_a_cause_nor_hide_one() {
    let mut cases = results(&matrix(), |_, id| matches!(id.values(), ["x", ..] | [.., "domain"]));
    for case in &mut cases {
        case.details.known_failure = &*case.id.socket == "domain";
    }
    let new = cases.iter().filter(|case| case.is_unexpected_failure()).count();
    assert_eq!(causes(&cases), [format!("server x: {new} of {new} fail (exceptions)")]);
}

#[test]
fn scattered_failures_are_listed_singly() {
    let mut random = Rng::with_seed(2);
    let cases = results(&matrix(), |_, _| random.u32(..500) == 0);
    let triage = Triage::new(&cases);
    assert!(triage.causes.is_empty(), "{:?}", causes(&cases));
    assert_eq!(triage.singles.len(), cases.iter().filter(|case| !case.passed).count());
}

#[test]
fn many_random_failures_add_no_cause() {
    let mut random = Rng::with_seed(3);
    let fails = |_, id: &CaseId| matches!(id.values(), ["x", "y", ..]) || random.u32(..10) == 0;
    let cases = results(&matrix(), fails);
    let titles: Vec<_> = Triage::new(&cases).causes.iter().map(|cause| cause.title()).collect();
    assert_eq!(titles, ["server x + client y"]);
}

#[test]
fn a_run_in_which_all_fails_has_one_cause_with_its_commonest_symptom() {
    let mut ids = matrix();
    ids.retain(|id| matches!(id.values(), [_, "x", _, "http", _]));
    let mut cases = results(&ids, |_, _| true);
    cases[9..].iter_mut().for_each(|case| case.details.timed_out = true);
    let title = "the whole run, which is all client x + transport http";
    let all = ids.len();
    assert_eq!(causes(&cases), [format!("{title}: {all} of {all} fail (most often: time-out)")]);
}

fn trends<'a>(triage: &Triage<'a>) -> Vec<(usize, &'a str)> {
    triage.trends.iter().map(|trend| (trend.facet.dimension, trend.value)).collect()
}

#[test]
fn a_flaky_client_is_a_trend_and_not_a_heap_of_chance_causes() {
    let ids = matrix();
    for percent in [10, 30, 50, 65] {
        let mut random = Rng::with_seed(4);
        let cases = results(&ids, |_, id| match id.values() {
            ["y", _, _, "zlib", _] => true,
            [_, client, ..] => client == "x" && random.u32(..100) < percent,
        });
        let triage = Triage::new(&cases);
        let titles: Vec<_> = triage.causes.iter().map(|cause| cause.title()).collect();
        assert_eq!(titles, ["server y + transport zlib"], "{percent}%");
        assert_eq!(trends(&triage), [(1, "x")], "{percent}%");
    }
}

#[test]
fn a_server_that_fails_with_many_clients_is_a_trend_beside_its_causes() {
    let fails =
        |_, id: &CaseId| matches!(id.values(), ["x", client, ..] if client.starts_with("t1"));
    let cases = results(&matrix(), fails);
    let triage = Triage::new(&cases);
    assert_eq!((triage.causes.len(), trends(&triage)), (11, vec![(0, "x")]));

    let cases = results(&matrix(), |_, id| matches!(id.values(), ["x", "y", ..] | [_, "t1", ..]));
    assert_eq!(trends(&Triage::new(&cases)), []);
}

#[test]
fn where_nearly_every_server_fails_the_smallest_is_still_a_cause() {
    let mut ids = matrix();
    let is_basic = |id: &CaseId| matches!(id.values(), [_, _, "binary", "buffered", "ip"]);
    ids.retain(|id| &*id.server != "t0" || is_basic(id));
    let cases = results(&ids, |_, id| &*id.server != "x");
    assert_eq!(Triage::new(&cases).singles, [0; 0]);
}
