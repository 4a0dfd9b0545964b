//! From a run's results to the next step: causes, reruns, comparisons, JUnit and shards.

mod cli_support;
mod support;

use cli_support::{
    HTTP_FAILS, KNOWN_FILE, assert_has, expect, name, project, set_client_b, set_known,
};
use serde_json::json;
use std::path::Path;
use std::process::Command;
use support::{Project, RUNNER, Ran, target, with};

/// Runs the command that follows `label` in a summary, as a shell would.
fn paste(project: &Project, summary: &str, label: &str) -> Ran {
    let command = summary.lines().find_map(|line| line.trim().strip_prefix(label)).unwrap();
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", command]).env("PATH", Path::new(RUNNER).parent().unwrap());
    shell.current_dir(project.path()).output().unwrap().into()
}

#[test]
fn the_summary_names_the_cause_with_an_example_and_its_log() {
    let ran = expect(&project(HTTP_FAILS), 1, "run");
    let expected = "
Causes (1):
  client b + transport http: 2 of 2 fail (exceptions)
    example: a-b_binary_http-ip: client exited 8: exceptions
    client | no http
    rerun: thrift-cross run --output-dir ./log/rerun -R '^a-b_binary_http-ip$'
";
    assert!(ran.stdout.contains(expected), "{}", ran.stdout);
}

#[test]
fn the_printed_commands_work_whatever_the_names_and_keep_the_results() {
    let project = Project::empty();
    let odd = with(
        target("c++ (it's #1)", "serve", "if:-x:if:framed:exit:2"),
        json!({"transports": ["framed", "http"]}),
    );
    project.write("my tests/tests.json", json!([odd]).to_string());
    let summary = project.run(&["run", "--config", "my tests", "--client-arg=-x"]).stdout;
    assert_has(&paste(&project, &summary, "rerun: ").stdout, "1 failed of 1 tests");
    assert_eq!(project.json("my tests/results.json")["results"].as_array().unwrap().len(), 2);
    assert_has(&paste(&project, &summary, "To run them again: ").stdout, "1 failed of 1 tests");
}

#[test]
fn the_printed_commands_work_for_paths_that_start_with_a_dash() {
    let project = project(HTTP_FAILS);
    project.write("-t/tests.json", project.read("tests.json"));
    let summary = expect(&project, 1, "run --config=-t --output-dir=-o").stdout;
    assert_has(&paste(&project, &summary, "rerun: ").stdout, "1 failed of 1 tests");
    assert_has(&paste(&project, &summary, "To run them again: ").stdout, "2 failed of 2 tests");
    expect(&project, 0, "suite run --config=-t --output-dir=-o --client a");
}

#[test]
fn rerun_failed_narrows_until_nothing_is_left() {
    let project = project(HTTP_FAILS);
    assert_has(&expect(&project, 1, "run --rerun-failed").stderr, "there is no ./results.json");
    set_known(&project, &[name("b-b", "http")]);
    expect(&project, 1, "run");
    assert_eq!(
        expect(&project, 0, "run --rerun-failed --dry-run").stdout,
        name("a-b", "http") + "\n"
    );
    assert_has(&expect(&project, 1, "run --rerun-failed --server b").stderr, "is selected now");

    set_client_b(&project, "call");
    let ran = expect(&project, 0, "run --rerun-failed");
    assert_has(&ran.stdout, "Newly passing (1):\n a-b_binary_http-ip\n");
    assert_has(&ran.stdout, "a rerun of failures only: 1 of 8 cases");
    assert!(!project.path().join("log/unexpected_failures.log").exists());
    let results = project.read("results.json");
    assert_has(&expect(&project, 0, "run --rerun-failed").stdout, "nothing to run");
    assert_eq!(project.read("results.json"), results);
}

#[test]
fn failures_that_a_narrowed_rerun_leaves_out_stay_open() {
    let project = project(HTTP_FAILS);
    expect(&project, 1, "run");
    set_client_b(&project, "call");
    let ran = expect(&project, 0, "run --rerun-failed --server a");
    assert_has(&ran.stdout, "1 earlier failure was not run again");
    set_client_b(&project, HTTP_FAILS);
    assert_has(&expect(&project, 1, "run --rerun-failed").stdout, "b-b binary http-ip failure(8)");
}

#[test]
fn a_rerun_in_a_smaller_matrix_does_not_pass() {
    let project = project("exit:1");
    expect(&project, 1, "run --with-reference --client b -R _binary_framed");
    set_client_b(&project, "exit:0");
    for _ in 0..2 {
        let ran = expect(&project, 1, "run --rerun-failed");
        assert_has(&ran.stderr, "ref-b_binary_framed-ip failed in the last run, but is no case");
    }
    assert_has(&expect(&project, 0, "run --rerun-failed --with-reference").stdout, "0 failed of 1");
}

#[test]
fn no_rerun_makes_an_interrupted_run_pass() {
    let project = project(HTTP_FAILS);
    expect(&project, 1, "run");
    let partial = with(project.json("results.json"), json!({"partial": true}));
    project.write("results.json", partial.to_string());
    set_client_b(&project, "call");
    let ran = expect(&project, 1, "run --rerun-failed");
    assert_has(&ran.stdout, "0 failed of 2 tests");
    assert_has(&ran.stderr, "those of an interrupted run");
    assert_has(&expect(&project, 1, "run --rerun-failed").stderr, "those of an interrupted run");
}

#[test]
fn a_failure_that_is_skipped_on_its_rerun_does_not_pass() {
    let unbuilt = with(target("b", "serve", "call"), json!({"workdir": "b"}));
    let project = Project::new([target("a", "serve", "call"), unbuilt]);
    expect(&project, 1, "run --client b");
    for _ in 0..2 {
        assert_has(
            &expect(&project, 1, "run --rerun-failed").stderr,
            "skipped instead of run again",
        );
    }
}

#[test]
fn changes_are_counted_from_the_last_run_or_a_baseline() {
    let project = project(HTTP_FAILS);
    assert!(!expect(&project, 1, "run --output-dir old").stdout.contains("Since"));
    set_client_b(&project, "call if:framed:exit:1");
    let ran = expect(&project, 1, "run --server a --baseline old");
    assert_has(&ran.stdout, "1 newly failing, 1 newly passing.");
    assert_has(&ran.stdout, "Newly failing (1):\n a-b_binary_framed-ip\n");
    assert_has(&ran.stdout, "Newly passing (1):\n a-b_binary_http-ip\n");
    assert_has(&expect(&project, 1, "run").stdout, "no change in the 4 cases in common");
    project.write("results.json", "{ cut sho");
    assert!(!expect(&project, 1, "run").stdout.contains("Since"));
}

#[test]
fn junit_marks_new_known_flaky_and_skipped_cases() {
    let client = "if:=new:exit:8 if:=known:exit:2 if:=flaky:first:1:tries:exit:1";
    let protocols = json!({"protocols": ["flaky", "good", "known", "new"]});
    let unbuilt = with(target("b", "serve", "call"), json!({"workdir": "b"}));
    let project = Project::new([with(target("a", "serve", client), protocols), unbuilt]);
    set_known(&project, &["a-a_known_buffered-ip".into()]);
    expect(&project, 1, "run -r1 --junit reports/junit.xml");
    let text = project.read("reports/junit.xml");
    let junit = roxmltree::Document::parse(&text).unwrap();
    let cases = junit.descendants().filter(|node| node.has_tag_name("testcase")).map(|case| {
        let marks =
            case.children().filter(|child| child.is_element()).map(|mark| mark.tag_name().name());
        format!("{}: {}", case.attribute("name").unwrap(), marks.collect::<Vec<_>>().join(" "))
    });
    let expected = [
        "a-a_flaky_buffered-ip: flakyFailure system-out",
        "a-a_good_buffered-ip: ",
        "a-a_known_buffered-ip: skipped",
        "a-a_new_buffered-ip: failure rerunFailure system-out",
        "b-b_binary_buffered-ip: skipped",
    ];
    assert_eq!(cases.collect::<Vec<_>>(), expected);
    let count = |key| junit.root_element().attribute(key).unwrap();
    assert_eq!(["tests", "failures", "errors"].map(count), ["5", "1", "0"]);
    assert_has(&text, "message=\"known failure: client exited 2: structs\"");
}

fn run_shards(project: &Project, flags: &str) {
    for index in 1..=3 {
        let words = format!("run --shard {index}/3 --output-dir s{index} {flags}");
        let ran = project.run(&words.split_whitespace().collect::<Vec<_>>());
        assert_has(&ran.stdout, &format!("This was shard {index}/3"));
    }
}

#[test]
fn merged_shards_equal_the_whole_run() {
    let project = project(HTTP_FAILS);
    run_shards(&project, "");
    let merged = expect(&project, 1, "merge s3 s1 s2 --output-dir all --junit all/junit.xml");
    assert_has(&merged.stdout, "client b + transport http: 2 of 2 fail");
    assert_has(&merged.stdout, "client | no http\n");
    assert!(!merged.stdout.contains("This was shard"));
    assert_has(&project.read("all/junit.xml"), "tests=\"8\"");

    expect(&project, 1, "run");
    let view = |file| {
        let results = project.json(file);
        let details = results["details"].as_array().unwrap().iter();
        let commands =
            details.flat_map(|one| [0, 1].map(|role| one["commands"][role].as_u64().unwrap()));
        let commands: Vec<_> =
            commands.map(|at| results["commands"][at as usize].clone()).collect();
        (results["results"].clone(), commands)
    };
    assert_eq!(view("all/results.json"), view("results.json"));
    expect(&project, 0, "run -U overwrite --output-dir all");
    assert_eq!(project.json(KNOWN_FILE), json!([name("a-b", "http"), name("b-b", "http")]));
}

#[test]
fn a_shard_stays_whole_when_its_failures_are_rerun() {
    let project = project(HTTP_FAILS);
    run_shards(&project, "");
    set_client_b(&project, "call if:b-only:exit:1");
    let rerun = |shard, filter: &[&str]| {
        project.run(&[&["run", "--rerun-failed", "--output-dir", shard], filter].concat())
    };
    for shard in ["s1", "s2", "s3"] {
        rerun(shard, &["--server", "a"]);
    }
    let merged = expect(&project, 1, "merge s1 s2 s3 --output-dir all");
    assert_has(&merged.stdout, "1 failed of 8 tests");
    for shard in ["s1", "s2", "s3"] {
        assert_eq!(rerun(shard, &[]).code, Some(0));
    }
    assert_has(&expect(&project, 0, "merge s1 s2 s3 --output-dir all").stdout, "0 failed of 8");
    let results = project.json("all/results.json");
    let mut rows = results["results"].as_array().unwrap().iter();
    let at = rows.position(|row| row[1] == "b" && row[3] == "http").unwrap();
    let client = results["details"][at]["commands"][1].as_u64().unwrap() as usize;
    assert_has(results["commands"][client].as_str().unwrap(), "b-only");
}

#[test]
fn a_rerun_that_is_unlike_its_shard_cannot_be_merged() {
    for (changes, flag, cause) in [
        (json!({}), "--client-arg=-lenient", "--client-arg"),
        (json!({"platform": "Fuchsia"}), "", "on Fuchsia and on Linux"),
    ] {
        let project = project(HTTP_FAILS);
        expect(&project, 1, "run --shard 1/1 --output-dir s");
        project.write("s/results.json", with(project.json("s/results.json"), changes).to_string());
        set_client_b(&project, "call");
        let rerun = expect(&project, 0, &format!("run --rerun-failed --output-dir s {flag}"));
        assert_has(&rerun.stderr, cause);
        assert_has(&expect(&project, 1, "merge s --output-dir all").stderr, "is not a shard");
    }
}

#[test]
fn junit_shows_no_failure_for_an_attempt_that_passed() {
    let project = project("call");
    expect(&project, 0, "run --shard 1/1 --output-dir s");
    let mut results = project.json("s/results.json");
    let attempts = [("first", 0), ("crowded", 128), ("crowded", 0)]
        .map(|(reason, code)| json!({"reason": reason, "code": code, "seconds": 1}));
    results["details"][0] =
        with(results["details"][0].take(), json!({"attempts": attempts, "reruns": 2}));
    project.write("s/results.json", results.to_string());
    expect(&project, 0, "merge s --output-dir all --junit junit.xml");
    assert_eq!(project.read("junit.xml").matches("<flakyFailure").count(), 1);
}

#[test]
fn an_empty_shard_and_one_without_logs_still_merge() {
    let project = project("call");
    run_shards(&project, "-R a-a");
    std::fs::remove_dir_all(project.path().join("s1/log")).unwrap();
    let ran = expect(&project, 0, "merge s1 s2 s3 --output-dir all");
    assert_has(&ran.stdout, "0 failed of 2 tests");
    assert_has(&ran.stderr, "logs are not in their shard's folder: 1");
}

#[test]
fn shards_that_are_not_one_whole_run_are_refused() {
    let project = project("call");
    run_shards(&project, "--server a");
    expect(&project, 0, "run --shard 3/3 --server b --output-dir other");
    expect(&project, 0, "run -o --output-dir whole");
    let changed = |folder: &str, changes| {
        let results = with(project.json("s3/results.json"), changes);
        project.write(&format!("{folder}/results.json"), results.to_string());
    };
    changed("partial", json!({"partial": true}));
    changed("short", json!({"results": [], "details": []}));
    let first = project.json("s2/results.json");
    changed("overlap", json!({"results": first["results"], "details": first["details"]}));
    expect(&project, 0, "run --shard 3/3 --server a --client-arg -x --output-dir flagged");
    changed("old", json!({"revision": "1111111"}));
    changed("new", json!({"revision": "2222222"}));
    for (shards, cause) in [
        ("s2", "missing: shard 1/3, 3/3"),
        ("s1 s2 s3 ./s2", "shard 2/3 is given twice: s2 and ./s2"),
        ("s1 s2 partial", "shard 3/3 in partial is partial"),
        ("s1 s2 other", "different selections"),
        ("s1 s2 overlap", "is in both s2 and overlap"),
        ("s1 s2 flagged", "differ in --server-arg or --client-arg"),
        ("old new", "the revisions 1111111 and 2222222"),
        ("s1 s2 short", "hold 3 cases, but their selection has 4"),
        ("s1 s2 whole", "whole is not a shard"),
        ("s1 s2 s4", "there is no s4/results.json"),
    ] {
        assert_has(&expect(&project, 1, &format!("merge {shards} --output-dir all")).stderr, cause);
    }
    assert!(!project.path().join("all").exists());
    assert_has(
        &expect(&project, 1, "merge s1 s2 s3 --output-dir ./s1").stderr,
        "cannot also be the output",
    );
}

#[test]
fn a_pairwise_run_says_that_it_was_a_subset() {
    let project = project("call");
    let ran = expect(&project, 0, "run --pairwise");
    let listed = expect(&project, 0, "list --pairwise").stdout.lines().count();
    assert!(listed < 8);
    assert_has(&ran.stdout, &format!("This was a pairwise subset: {listed} of 8 cases."));
}
