//! A small matrix whose clients can be made to fail, for the tests of `run` and `merge`.

use crate::support::{Project, Ran, target, with};
use serde_json::{Value, json};

pub const KNOWN_FILE: &str = "known_failures_Linux.json";

/// Client `b` fails on http.
pub const HTTP_FAILS: &str = "call if:http:err:no\\x20http if:http:exit:8";

/// Eight cases: `a` and `b` with each other, on framed and http.
pub fn project(steps_of_client_b: &str) -> Project {
    let project = Project::empty();
    set_client_b(&project, steps_of_client_b);
    project
}

pub fn set_client_b(project: &Project, steps: &str) {
    let transports = json!({"transports": ["framed", "http"]});
    let targets = [target("a", "serve", "call"), target("b", "serve", steps)];
    project.write(
        "tests.json",
        Value::from_iter(targets.map(|it| with(it, transports.clone()))).to_string(),
    );
}

/// `("a-b", "http")` is `a-b_binary_http-ip`.
pub fn name(pair: &str, transport: &str) -> String {
    format!("{pair}_binary_{transport}-ip")
}

pub fn set_known(project: &Project, names: &[String]) {
    project.write(KNOWN_FILE, json!(names).to_string());
}

/// `thrift-cross` with these words as its arguments, which must end with this status.
#[track_caller]
pub fn expect(project: &Project, status: i32, words: &str) -> Ran {
    let ran = project.run(&words.split_whitespace().collect::<Vec<_>>());
    assert_eq!(ran.code, Some(status), "{words}\n{}{}", ran.stdout, ran.stderr);
    ran
}

/// Compares with single spaces, whatever the columns' widths.
#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    let squeezed =
        |text: &str| text.split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    assert!(squeezed(text).contains(&squeezed(part)), "no {part:?} in:\n{text}");
}

pub fn run_shards(project: &Project, flags: &str) {
    for index in 1..=3 {
        let words = format!("run --shard {index}/3 --output-dir s{index} {flags}");
        let ran = project.run(&words.split_whitespace().collect::<Vec<_>>());
        assert_has(&ran.stdout, &format!("This was shard {index}/3"));
    }
}
