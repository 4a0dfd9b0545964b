//! Languages that are not built: Apache's scripts among them, and `--pairwise` in their presence.

use crate::support::{Project, RUNNER, with};
use serde_json::{Value, json};
use std::collections::BTreeSet;

/// The reference peer under another name.
fn working(name: &str) -> Value {
    json!({
        "name": name, "command": [RUNNER, "peer"], "delay": 60, "timeout": 60,
        "server": {"command": ["server"]}, "client": {"command": ["client"]},
        "protocols": ["binary"], "transports": ["framed"], "sockets": ["ip"],
    })
}

/// A client that works whatever is built, and has `word` in its command as Apache's script has.
fn script(workdir: &str, word: &str) -> Value {
    let client = json!({"command": ["sh", "-c", r#"exec "$PEER" peer client "$@""#, word]});
    let keys = json!({"command": null, "server": null, "client": client, "workdir": workdir});
    with(with(working("script"), keys), json!({"env": {"PEER": RUNNER}}))
}

fn tree(script: &Value, files: &[&str]) -> Project {
    let project = Project::empty();

    project.write("test/tests.json", json!([working("native"), script]).to_string());
    project.write(&format!("test/{}/README", script["workdir"].as_str().unwrap()), "");
    files.iter().for_each(|file| project.write(file, ""));
    project
}

const APACHE: [&str; 2] = ["compiler/cpp/src/main.cc", "test/ThriftTest.thrift"];

#[track_caller]
fn assert_script_runs(project: &Project) {
    let ran = project.run(&["run"]);
    assert!(ran.stdout.contains("0 failed of 2 tests"), "{ran:?}");
}

#[test]
fn apache_s_scripts_are_skipped_until_they_are_built() {
    for (workdir, word, product) in [
        ("py", "--genpydir=gen-py", "gen-py/ThriftTest"),
        ("features", "string_limit.py", "../../lib/py/build"),
        ("perl", "-Igen-perl/", "gen-perl"),
        ("php", "TestClient.php", "gen-php"),
        ("lua", "test_basic_client.lua", "gen-lua"),
        ("../lib/nodejs/test", "client.mjs", "gen-nodejs"),
        ("../lib/nodets/test", "runClient.sh", "../test-compiled/client.js"),
    ] {
        let project = tree(&script(workdir, word), &APACHE);
        let ran = project.run(&["run"]);
        assert!(ran.code == Some(0) && ran.stdout.contains("0 failed of 1 tests"), "{ran:?}");
        let reason = ran.stdout.lines().rfind(|line| line.contains("client script is not built"));
        assert!(reason.is_some_and(|reason| reason.contains(product)), "{ran:?}");
        assert_eq!(project.run(&["run", "--client", "script"]).code, Some(1));

        project.write(&format!("test/{workdir}/{product}"), "");
        assert_script_runs(&project);
    }
}

#[test]
fn a_target_that_only_resembles_apache_s_runs() {
    let python = script("py", "--genpydir=gen-py");
    assert_script_runs(&tree(&python, &["test/ThriftTest.thrift"]));
    assert_script_runs(&tree(&script("mine/py", "--genpydir=gen-py"), &APACHE));
    assert_script_runs(&tree(&with(script("py", "mine.py"), json!({"name": "py"})), &APACHE));
    assert_script_runs(&tree(&with(python, json!({"requires": ["README"]})), &APACHE));
}

/// Three languages that are not built, then one that is, all on the same six combinations.
fn mostly_unbuilt() -> Project {
    let values =
        json!({"protocols": ["binary", "compact", "json"], "transports": ["buffered", "framed"]});
    Project::new(["a", "b", "c", "built"].map(|name| {
        let requires = json!({"requires": [if name == "built" { "." } else { name }]});
        with(with(working(name), values.clone()), requires)
    }))
}

#[test]
fn pairwise_covers_the_built_languages_and_reports_the_others() {
    let project = mostly_unbuilt();
    let listed = project.run(&["list", "--pairwise"]).stdout;
    let built: BTreeSet<_> =
        listed.lines().filter(|name| name.starts_with("built-built")).collect();
    assert_eq!(built.len(), 6, "{listed}");

    let ran = project.run(&["run", "--pairwise"]);
    assert!(ran.stdout.contains("0 failed of 6 tests"), "{ran:?}");
    assert!(ran.stdout.contains("server a is not built"), "{ran:?}");
    let suite = project.run(&["suite", "run", "--pairwise"]);
    assert_eq!(suite.stdout.matches("[PASSED]").count(), 6, "{suite:?}");
    assert_eq!(project.run(&["run", "--pairwise", "--server", "a,built"]).code, Some(1));
}

#[test]
fn pairwise_shards_merge_only_if_the_same_is_built() {
    let project = mostly_unbuilt();
    let shard = |part, folder| {
        project.run(&["run", "--pairwise", "--shard", part, "--output-dir", folder]);
    };
    shard("1/2", "first");
    shard("2/2", "second");
    let merged = project.run(&["merge", "first", "second", "--output-dir", "all"]);
    assert!(merged.stdout.contains("0 failed of 6 tests"), "{merged:?}");

    project.write("a", "");
    shard("2/2", "later");
    let refused = project.run(&["merge", "first", "later", "--output-dir", "mixed"]);
    assert!(
        refused.code == Some(1) && refused.stderr.contains("not shards of one run"),
        "{refused:?}"
    );
}
