//! Holds what the bindings send against `fuchsia.test.fidl`.

use crate::harness::{Handles, encode};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use thrift_cross_fidl_fuchsia_test as ftest;

/// Every line of the definition as its words, with the name of the type or protocol around it.
fn lines() -> Vec<(&'static str, Vec<&'static str>)> {
    let mut owner = "";
    let read = |line: &'static str| {
        let words: Vec<_> =
            line.split([' ', '(', ':', ';']).filter(|word| !word.is_empty()).collect();
        if let ["type", name, ..] | ["closed", "protocol", name, ..] = words[..] {
            owner = name;
        }
        (owner, words)
    };
    include_str!("../../../fuchsia.test.fidl").lines().map(read).collect()
}

fn word(message: &str, value: &Value, at: usize) -> u64 {
    let (bytes, _) = encode(message, 1, value, &mut Handles::default());
    u64::from_le_bytes(*bytes[at..].first_chunk().unwrap())
}

#[test]
fn ordinals_are_the_hashes_of_the_methods() {
    let mut methods = 0;
    for (protocol, words) in lines() {
        let ["strict", method, ..] = words[..] else { continue };
        let hash = Sha256::digest(format!("fuchsia.test/{protocol}.{method}"));
        let ordinal = u64::from_le_bytes(*hash.first_chunk().unwrap()) & (u64::MAX >> 1);
        let message = format!("{protocol}.{method}");
        assert_eq!(word(&message, &json!({"tests": []}), 8), ordinal, "{message}");
        methods += 1;
    }
    assert_eq!(methods, 6);
}

/// A table with one member set has as many envelopes as that member's number.
#[test]
fn table_members_have_their_numbers() {
    let mut members = 0;
    for (table, words) in lines() {
        let [number, member, kind, ..] = words[..] else { continue };
        let Ok(number) = number.parse::<u64>() else { continue };
        let sample = match kind {
            "bool" => json!({member: true}),
            "uint16" => json!({member: 1}),
            "vector<string" => json!({member: ["x"]}),
            _ => json!({member: "PASSED"}),
        };
        let (message, value, at) = match table {
            "Case" => ("CaseIterator.GetNext.response", json!({"cases": [sample]}), 32),
            "Invocation" => ("RunListener.OnTestCaseStarted", json!({"invocation": sample}), 16),
            "StdHandles" => ("RunListener.OnTestCaseStarted", json!({"std_handles": sample}), 32),
            "RunOptions" => ("Suite.Run", json!({"tests": [], "options": sample}), 32),
            _ => ("CaseListener.Finished", json!({"result": sample}), 16),
        };
        assert_eq!(word(message, &value, at), number, "{table}.{member}");
        members += 1;
    }
    assert_eq!(members, 10);
}

#[test]
fn constants_have_their_values() {
    let value = |(_, words): (&str, Vec<&'static str>)| match words[..] {
        [name, "=", value] | ["const", name, _, "=", value] => Some((name, value.parse().unwrap())),
        _ => None,
    };
    let expected = [
        ("MAX_TEST_NAME", ftest::MAX_TEST_NAME),
        ("PASSED", ftest::Status::Passed as u64),
        ("FAILED", ftest::Status::Failed as u64),
        ("SKIPPED", ftest::Status::Skipped as u64),
    ];
    assert_eq!(lines().into_iter().filter_map(value).collect::<Vec<_>>(), expected);
}
