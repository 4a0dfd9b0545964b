use super::fixture::{Fixture, Seen, case, invocation, parallel, start_invocations, transcript};
use crate::{BROKEN_MATRIX_CASE, Suite};
use fidl_fuchsia_test as ftest;

fn iterate(suite: &ftest::SuiteProxy) -> ftest::CaseIteratorProxy {
    let (iterator, server_end) = fidl::endpoints::create_proxy::<ftest::CaseIteratorMarker>();
    suite.get_tests(server_end).unwrap();
    iterator
}

fn listed(name: String, enabled: bool) -> ftest::Case {
    ftest::Case { name: Some(name), enabled: Some(enabled), ..Default::default() }
}

#[test]
fn known_failures_are_listed_as_disabled() {
    let mut fixture = Fixture::new(&["a", "b"]);
    fixture.definition.known_failures.entries.extend([case("b")]);
    let page = fixture.connect(&fixture.suite(), async |suite| iterate(&suite).get_next().await);
    assert_eq!(page.unwrap(), [listed(case("a"), true), listed(case("b"), false)]);
}

#[test]
fn pages_are_full_then_empty_and_iterators_are_independent() {
    // A name of 25 bytes costs 80, so 818 fit.
    let clients: Vec<_> = (0..1000).map(|number| format!("c{number:015}")).collect();
    let fixture = Fixture::new(&clients.iter().map(String::as_str).collect::<Vec<_>>());
    let all: Vec<_> = clients.iter().map(|client| listed(case(client), true)).collect();
    fixture.connect(&fixture.suite(), async |suite| {
        let iterators = [iterate(&suite), iterate(&suite)];
        drop(suite);
        for expected in [&all[..818], &all[818..], &[], &[]] {
            for iterator in &iterators {
                assert!(iterator.get_next().await.unwrap() == expected);
            }
        }
    });
}

#[test]
fn a_broken_matrix_is_one_failing_case_with_the_message() {
    let broken = Suite::broken("tests.json: not valid JSON");
    Fixture::new(&[]).connect(&broken, async |suite| {
        let page = iterate(&suite).get_next().await.unwrap();
        assert_eq!(page, [listed(BROKEN_MATRIX_CASE.into(), true)]);
        let only = invocation(BROKEN_MATRIX_CASE);
        let events = start_invocations(&suite, std::slice::from_ref(&only), &parallel(1));
        let failed = Seen::of(only, ftest::Status::Failed, &["tests.json: not valid JSON"]);
        assert_eq!(transcript(events).await, [failed, Seen::OnFinished]);
    });
}
