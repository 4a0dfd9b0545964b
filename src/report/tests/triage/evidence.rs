//! Causes that blame and error lines split and join.

use crate::causes;
use thrift_cross_matrix::{CaseId, PerRole};
use thrift_cross_report::failures_to_diagnose;
use thrift_cross_results::{AtFault, Blame, CaseResult, Details, Logs};

const TARGETS: [&str; 6] = ["c", "go", "php", "py", "rb", "rs"];

/// Every pair on two protocols. `errors` gives the server's and the client's line of a failure.
fn run(errors: impl Fn([&str; 3]) -> Option<[String; 2]>) -> Vec<CaseResult> {
    let pairs = TARGETS.into_iter().flat_map(|server| TARGETS.map(|client| (server, client)));
    let values =
        pairs.flat_map(|(server, client)| ["accel", "json"].map(|it| [server, client, it]));
    let case = |values @ [server, client, protocol]: [&str; 3]| {
        let error_lines =
            errors(values).map(|[server, client]| Box::new(PerRole { server, client }));
        let passed = error_lines.is_none();
        let message = "failed".into();
        let id = CaseId::from([server, client, protocol, "framed", "ip"]);
        let details = Details { error_lines, message, ..Details::default() };
        CaseResult { id, passed, code: (!passed).into(), logs: Logs::NotKept, details }
    };
    values.map(case).collect()
}

fn of_client(line: String) -> Option<[String; 2]> {
    Some([String::new(), line])
}

fn blame(cases: &mut [CaseResult], side: AtFault) {
    for at in failures_to_diagnose(cases) {
        let sentence = format!("call {at} is wrong");
        cases[at].details.blame = Some(Blame { side, sentence, ..Blame::default() }.into());
    }
}

#[test]
fn unrelated_errors_under_one_value_are_two_causes() {
    let mut cases = run(|values| match values {
        [server, "rb", "accel"] => of_client(format!("/{server}/a.rb:9: no extension (LoadError)")),
        [server, "php", "accel"] => {
            of_client(format!("Fatal error: no code, port {}", server.len()))
        }
        _ => None,
    });
    cases.retain(|case| !case.passed || &*case.id.protocol == "json");
    let expected =
        ["php", "rb"].map(|it| format!("client {it} + protocol accel: 6 of 6 fail (failed)"));
    assert_eq!(causes(&cases), expected);
}

#[test]
fn the_clients_words_for_one_server_split_it_only_if_the_blame_differs() {
    let mut cases =
        run(|[server, client, _]| of_client(format!("{client} error")).filter(|_| server == "py"));
    let whole = ["server py: 12 of 12 fail (failed)"];
    assert_eq!(causes(&cases), whole);
    blame(&mut cases, AtFault::Server);
    assert_eq!(causes(&cases), whole);
    blame(&mut cases, AtFault::Client);
    assert_eq!(causes(&cases).len(), TARGETS.len());
}

#[test]
fn one_programs_error_joins_its_server_and_its_client() {
    let line = || "no extension (LoadError)".to_owned();
    let cases = run(|values| match values {
        ["rb", ..] => Some([line(), String::new()]),
        [_, "rb", _] => of_client(line()),
        _ => None,
    });
    let found = causes(&cases);
    assert!(
        found.len() == 1 && found[0].contains("rb, and ") && found[0].contains(": 22 of 22"),
        "{found:?}"
    );
}

#[test]
fn joined_causes_that_differ_in_one_value_name_the_others_once() {
    let mut cases = run(|values| match values {
        ["py", "go" | "rb", _] => of_client("refused".into()),
        _ => None,
    });
    blame(&mut cases, AtFault::Server);
    assert!(causes(&cases)[0].starts_with("server py + client go or rb: "), "{:?}", causes(&cases));
}
