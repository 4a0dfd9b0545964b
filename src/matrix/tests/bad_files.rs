//! Files that are wrong, and files that only look it.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use thrift_cross_matrix::{Definition, LoadError, Matrix, Selection, Source};

fn target(changes: Value) -> Value {
    let mut target = json!({
        "name": "a", "server": {"command": ["serve"]}, "client": {"command": ["call"]},
        "protocols": ["p"], "transports": ["t"], "sockets": ["ip"],
    });
    target.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    target
}

fn parse(targets: &Value) -> Result<Matrix, LoadError> {
    let source = Source::new("tests.json", targets.to_string());
    Matrix::new(&Definition::new("", "Linux", source), &Selection::default())
}

fn error(targets: Value) -> String {
    parse(&targets).unwrap_err().to_string()
}

/// Errors come without the folder's path.
fn read(tests: &[u8], known_failures: &[u8]) -> Result<Matrix, String> {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("tests.json");
    let selection = Selection::default();
    std::fs::write(&file, tests).unwrap();
    std::fs::write(folder.path().join("known_failures_Linux.json"), known_failures).unwrap();
    let definition = Definition::read(&file, "Linux", &selection).map_err(LoadError::from);
    let matrix = definition.and_then(|definition| Matrix::new(&definition, &selection));
    matrix.map_err(|error| error.to_string().replace(&format!("{}/", folder.path().display()), ""))
}

#[test]
fn a_byte_order_mark_and_crlf_are_fine() {
    let saved = |value: Value| format!("\u{feff}{value:#}\n").replace('\n', "\r\n").into_bytes();
    let matrix = read(&saved(json!([target(json!({}))])), &saved(json!(["a-a_p_t-ip"]))).unwrap();
    assert!(matrix.find("a-a_p_t-ip").unwrap().is_known_failure());
}

#[test]
fn an_empty_file_holds_no_known_failures() {
    let matrix = read(json!([target(json!({}))]).to_string().as_bytes(), b"\r\n").unwrap();
    assert!(!matrix.find("a-a_p_t-ip").unwrap().is_known_failure());
}

#[test]
fn a_broken_file_is_named_with_its_line() {
    let good = json!([target(json!({}))]).to_string().into_bytes();
    let too_large = vec![b' '; (16 << 20) + 1];
    let cases: [(&[u8], &[u8], &str); 9] = [
        (
            b"[\n{},\n]",
            b"[]",
            r#"tests.json: not valid JSON: trailing comma at line 3 column 1, near "]""#,
        ),
        (
            b"[\r\n  // mine\r\n]",
            b"[]",
            r#"tests.json: not valid JSON: expected value at line 2 column 3, near "// mine""#,
        ),
        (
            b"[{",
            b"[]",
            "tests.json: not valid JSON: EOF while parsing an object at line 1 column 2, near the end of the file",
        ),
        (b"\n", b"[]", "tests.json: expected an array of targets, found an empty file"),
        (b"[\n\"\xe9\"]", b"[]", "tests.json: line 2 is not UTF-8 text; save the file as UTF-8"),
        (b"{}", b"[]", "tests.json: expected an array of targets, found an object"),
        (b"[]", b"[]", "tests.json pairs no server with a client on Linux"),
        (&too_large, b"[]", "tests.json: the file is larger than the limit of 16 MiB"),
        (&good, b"[\"a\", 5]", "known_failures_Linux.json: entry 2: expected a case name, found 5"),
    ];
    for (tests, known_failures, message) in cases {
        assert_eq!(read(tests, known_failures).unwrap_err(), message);
    }
}

#[test]
fn a_wrong_value_is_named_with_its_target_and_key() {
    let cases = [
        (json!({"protocols": "p"}), r#""protocols": expected an array of strings, found "p""#),
        (
            json!({"sockets": null}),
            r#""server.sockets": expected an array of strings, found no such key"#,
        ),
        (json!({"client": []}), r#""client": expected an object, found an empty array"#),
        (
            json!({"client": {"command": []}}),
            r#""client.command": expected an array that starts with a program"#,
        ),
        (
            json!({"client": {"command": ["x", 1]}}),
            r#""client.command": expected only strings in the array, found 1"#,
        ),
        (json!({"delay": -1}), r#""delay": expected a number of seconds"#),
        (json!({"timeout": 1e300}), r#""timeout": expected a number of seconds"#),
        (json!({"stop_signal": "HUP"}), r#""stop_signal": expected a signal number"#),
        (json!({"env": {"A": 1}}), r#""env": expected a string for each variable, found 1"#),
        (json!({"env": {"A=B": ""}}), r#""env": expected variable names, found "A=B""#),
        (json!({"workdir": "a\0"}), r#""workdir": expected text without NUL"#),
        (json!({"join_args": "yes"}), r#""join_args": expected true or false"#),
    ];
    for (changes, message) in cases {
        let said = error(json!([target(changes)]));
        assert!(
            said.starts_with(&format!(r#"tests.json: target 1 ("a"), key {message}"#)),
            "{said}"
        );
    }
    assert_eq!(
        error(json!([target(json!({})), 7])),
        "tests.json: target 2: expected an object, found 7"
    );
    assert!(error(json!([{"name": "a"}])).ends_with("or both, found neither"));
}

#[test]
fn two_spellings_of_one_value_are_both_named() {
    for (key, usual, odd) in [
        ("transports", "buffered", "Buffered "),
        ("transports", "fast-framed", "fast_framed"),
        ("protocols", "binary", "binary\u{a0}:accel"),
        ("protocols", "json", "JSON"),
        ("sockets", "ip", " ip,"),
    ] {
        let other = target(json!({"name": "b", key: [odd]}));
        let said = error(json!([target(json!({key: [usual]})), other]));
        let kind = key.trim_end_matches('s');
        let spec = odd.trim_end_matches(":accel");
        let expected = format!(
            "tests.json: target 2 (\"b\"): the {kind} {spec:?} differs from {usual:?} only in \
             case, spaces or punctuation; spell it alike here and in tests.json: target 1 (\"a\")"
        );
        assert_eq!(said, expected);
    }
    let in_a_side = json!({"client": {"command": ["call"], "transports": ["T"]}});
    assert!(error(json!([target(in_a_side)])).contains(r#""T" differs from "t""#));
}

#[test]
fn a_word_with_a_meaning_has_one_spelling() {
    for (changes, wrong, right) in [
        (json!({"sockets": ["ip_ssl"]}), r#"socket "ip_ssl""#, "ip-ssl"),
        (json!({"platforms": ["linux"]}), r#"platform "linux""#, "Linux"),
        (json!({"Server": {}}), r#"key "Server""#, "server"),
        (
            json!({"client": {"command": ["c"], "extra-args": []}}),
            r#"key "extra-args""#,
            "extra_args",
        ),
    ] {
        let said = error(json!([target(changes)]));
        assert!(said.contains(wrong) && said.ends_with(&format!("write {right:?}")), "{said}");
    }
}

#[test]
fn words_that_never_meet_may_be_spelled_as_they_like() {
    let first = target(json!({"protocols": ["p:Fast", "T"], "_timeout": "off", "// env": 1}));
    let second = target(json!({"name": "A", "protocols": ["p:fast"]}));
    let elsewhere = target(json!({"name": "c", "protocols": ["P"], "platforms": ["Darwin"]}));
    assert_eq!(parse(&json!([first, second, elsewhere])).unwrap().cases().len(), 5);
}

#[test]
fn what_has_no_partner_is_named() {
    let unpaired = |changes| {
        let mut other = target(changes);
        other["name"] = "b".into();
        parse(&json!([target(json!({})), other])).unwrap().unpaired().to_vec()
    };
    assert!(unpaired(json!({"transports": ["only-with-itself"]})).is_empty());
    assert_eq!(
        unpaired(json!({"server": null, "transports": ["t", "bufered"], "protocols": ["q:p"]})),
        [
            r#"client "b": no server has the protocol "q""#,
            r#"client "b": no server has the transport "bufered""#
        ]
    );
    assert_eq!(
        unpaired(json!({"client": null, "sockets": []})),
        [r#"server "b": no client shares a protocol, a transport and a socket with it"#]
    );
}

#[test]
fn two_different_cases_of_one_name_point_to_both_targets() {
    let other = target(json!({"server": null, "client": {"command": ["other"]}}));
    let said = error(json!([target(json!({})), other]));
    assert!(said.starts_with(r#"two different cases are named "a-a_p_t-ip""#), "{said}");
    assert!(
        said.contains(r#"1 ("a") as client"#) && said.contains(r#"2 ("a") as client"#),
        "{said}"
    );
}

#[test]
fn a_name_must_fit_a_message_and_a_file_name() {
    let protocol = |name: String| json!([target(json!({"protocols": [name]}))]);
    assert!(parse(&protocol("p".repeat(503))).is_ok());
    assert!(error(protocol("p".repeat(504))).ends_with("is 513 bytes long; the limit is 512"));
    for name in ["../p", "a\\b", "a\nb", "\u{1b}[2J"] {
        let said = error(protocol(name.into()));
        assert!(
            said.contains("could not be a plain file name") && !said.contains(char::is_control)
        );
    }
}

#[test]
fn too_many_cases_are_refused_without_being_built() {
    let many: Vec<_> = (0..5000).map(|number| number.to_string()).collect();
    let huge = target(json!({"protocols": many, "transports": many, "sockets": many}));
    assert!(error(json!([huge])).ends_with("exceeds the limit of 1,000,000 cases"));
}

fn any_json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        "[p:/.\\x00é]{0,3}".prop_map(Value::from),
    ];
    leaf.prop_recursive(3, 16, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec((any_key(), inner), 0..3).prop_map(Value::from_iter),
        ]
    })
}

fn any_key() -> impl Strategy<Value = &'static str> {
    prop::sample::select(&[
        "name",
        "server",
        "client",
        "command",
        "workdir",
        "protocols",
        "transports",
        "sockets",
        "platforms",
        "requires",
        "env",
        "remote_args",
        "extra_args",
        "join_args",
        "delay",
        "timeout",
        "stop_signal",
    ])
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), cases: 2000, failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_value_under_any_key_gives_cases_or_one_line(key in any_key(), value in any_json()) {
        match parse(&json!([target(json!({key: value}))])) {
            Ok(matrix) => prop_assert!(matrix.cases().len() > 0),
            Err(error) => {
                let said = error.to_string();
                prop_assert!(said.starts_with("tests.json") && !said.contains('\n'), "{}", said);
            }
        }
    }
}

#[test]
fn a_key_twice_in_one_object_is_named_with_its_line() {
    let whole = json!([target(json!({"env": {"A": "1"}, "timeout": 1.5, "x": [null, true, -1]}))]);
    assert!(parse(&whole).is_ok());
    for (key, spelling) in [("timeout", "timeout"), ("command", "command"), ("A", r"\u0041")] {
        let twice = format!("\"{spelling}\": 0,\n\"{key}\":");
        let text = whole.to_string().replacen(&format!("\"{key}\":"), &twice, 1);
        let error = read(text.as_bytes(), b"").unwrap_err();
        let start = format!("tests.json: the key \"{key}\" occurs twice in one object at line 2");
        assert!(error.starts_with(&start), "{error}");
    }
}
