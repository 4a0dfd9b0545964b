//! From a run's results to the next step: causes, reruns, comparisons, JUnit and shards.

use crate::cli_support::{
    HTTP_FAILS, KNOWN_FILE, assert_has, expect, name, project, run_shards, set_client_b, set_known,
};
use crate::support::{Project, RUNNER, Ran, target, with};
use serde_json::json;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::Command;

/// Runs the command that follows `label` in a summary, as a shell would.
fn paste(project: &Project, summary: &str, label: &str) -> Ran {
    let command = summary.lines().find_map(|line| line.trim().strip_prefix(label)).unwrap();
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", command]).env("PATH", Path::new(RUNNER).parent().unwrap());
    shell.current_dir(project.path()).output().unwrap().into()
}

#[test]
fn the_summary_names_the_cause_with_an_example_and_its_log() {
    let ran = expect(&project(HTTP_FAILS), 1, "run --no-diagnosis");
    let expected = "
Causes (1):
  client b + transport http: 2 of 2 fail (exceptions)
    example: a-b_binary_http-ip: client exited 8: exceptions
    client | no http
    rerun: thrift-cross run --output-dir ./log/rerun a-b_binary_http-ip
";
    assert!(ran.stdout.contains(expected), "{}", ran.stdout);
}

#[test]
fn a_cause_has_a_symptom_when_the_status_names_no_group() {
    let ran = expect(&project(&HTTP_FAILS.replace("exit:8", "exit:1")), 1, "run");
    assert_has(&ran.stdout, "2 of 2 fail (client exited 1)");
}

#[test]
fn the_printed_commands_work_whatever_the_names_and_keep_the_results() {
    let project = Project::empty();
    let odd = with(
        target("c++ (it's #1)", "serve", "if:-x:if:framed:exit:2 call"),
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
fn the_printed_commands_work_in_a_folder_whose_name_is_not_text() {
    let project = project(HTTP_FAILS);
    let folder = OsStr::from_bytes(b"caf\xe9\x1b");
    fs::create_dir(project.path().join(folder)).unwrap();
    fs::rename(project.path().join("tests.json"), project.path().join(folder).join("tests.json"))
        .unwrap();
    let summary =
        Ran::from(project.command(&["run", "--config"]).arg(folder).output().unwrap()).stdout;
    assert_has(&paste(&project, &summary, "rerun: ").stdout, "1 failed of 1 tests");
    assert_has(&paste(&project, &summary, "To run them again: ").stdout, "2 failed of 2 tests");
}

#[test]
fn a_programs_command_is_only_that_command_when_it_is_pasted() {
    let env = json!({"X;touch P;Y": "1", "-i": "2", "Z": "\u{1b}'$(touch P)\r\n"});
    let client =
        json!({"client": {"command": ["printenv", "--", "X;touch P;Y", "-i", "Z"], "env": env}});
    let project = Project::new([with(target("a", "serve:anyone", ""), client)]);
    expect(&project, 1, "run");
    let command = project.json("results.json")["commands"][1].as_str().unwrap().to_owned();
    assert!(!command.contains(['\u{1b}', '\r']), "{command}");
    let pasted = Ran::from(Command::new("sh").args(["-c", &command]).output().unwrap());
    assert_eq!(pasted.stdout, "1\n2\n\u{1b}'$(touch P)\r\n\n");
    assert!(!project.path().join("P").exists());
}

#[test]
fn summary_prints_a_saved_run_again_with_its_exit_status() {
    let project = project(HTTP_FAILS);
    assert_has(&expect(&project, 1, "summary").stderr, "no run has written its results there");
    let ran = expect(&project, 1, "run").stdout;
    let saved = project.read("results.json");
    let again = expect(&project, 1, "summary").stdout;
    let (title, summary) = again.split_once('\n').unwrap();
    assert_has(title, project.json("results.json")["date"].as_str().unwrap());
    assert!(summary.contains("Causes (1):") && ran.ends_with(summary), "{again}");
    assert_eq!(project.read("results.json"), saved);

    run_shards(&project, "");
    expect(&project, 1, "merge s1 s2 s3 --output-dir all");
    assert_has(&expect(&project, 1, "summary all").stdout, "transport http: 2 of 2 fail");
    expect(&project, 0, "run --client a --output-dir good");
    assert_has(&expect(&project, 0, "summary --output-dir good").stdout, "No unexpected failures.");
    expect(&project, 1, "run --client typo --output-dir good");
    assert_has(&expect(&project, 1, "summary good").stderr, "was refused");
}

#[test]
fn summary_fails_on_what_strict_refused_and_on_what_a_rerun_left_open() {
    let project = project(HTTP_FAILS);
    set_known(&project, &[name("a-a", "http")]);
    expect(&project, 1, "run --strict");
    set_client_b(&project, "call");
    expect(&project, 1, "run --rerun-failed");
    assert_has(&expect(&project, 1, "summary").stdout, "--strict failed the run that found them");
    expect(&project, 1, "run --strict");
    assert_has(&expect(&project, 1, "summary").stdout, "--strict fails the run on 1 pass");
    assert_has(&expect(&project, 1, "explain --failed").stderr, "`thrift-cross summary` says why");

    set_client_b(&project, HTTP_FAILS);
    expect(&project, 1, "run");
    set_client_b(&project, "call");
    expect(&project, 0, "run --rerun-failed --server a");
    assert_has(&expect(&project, 1, "summary").stdout, "1 earlier failure was not run again");
}

#[test]
fn the_commands_of_a_saved_summary_work_from_another_folder() {
    let project = project(HTTP_FAILS);
    expect(&project, 1, "run --config tests.json --output-dir out");
    let elsewhere = Project::empty();
    let summary = elsewhere.run(&["summary", project.path().join("out").to_str().unwrap()]).stdout;
    assert_has(&paste(&elsewhere, &summary, "rerun: ").stdout, "1 failed of 1 tests");
    assert_has(&paste(&elsewhere, &summary, "To run them again: ").stdout, "2 failed of 2 tests");
}

#[test]
fn explain_takes_the_last_runs_failures_with_its_arguments() {
    let project = project("call if:-x:if:http:exit:8");
    expect(&project, 0, "run");
    assert_has(&expect(&project, 0, "explain --failed").stdout, "nothing to explain");

    let summary = expect(&project, 1, "run --client-arg=-x --output-dir out --no-diagnosis").stdout;
    let saved = project.read("out/results.json");
    let text = paste(&project, &summary, "To find whose fault each is: ").stdout;
    let listed: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("  - ")).collect();
    assert_eq!(listed, [name("a-b", "http"), name("b-b", "http")], "{text}");
    let text = expect(&project, 0, "explain --failed --output-dir out --server b").stdout;
    assert_has(&text, "of the 1 that fail.");
    assert!(!text.contains("a-b_") && !text.contains("framed"), "{text}");
    assert_eq!(project.read("out/results.json"), saved);
    let ran = expect(&project, 1, "explain --failed --output-dir out --client a");
    assert_has(&ran.stderr, "none of the last run's unexpected failures");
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
    let client = "if:=new:exit:8 if:=known:exit:2 if:=flaky:first:1:tries:exit:1 call";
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
    assert_is_valid_junit(&text);
    let count = |key| junit.root_element().attribute(key).unwrap();
    assert_eq!(["tests", "failures", "errors"].map(count), ["5", "1", "0"]);
    assert_has(&text, "message=\"known failure: client exited 2\"");
}

/// What `surefire-test-report-3.0.xsd` asks of the elements that we write, and allows them.
fn assert_follows_surefire(node: roxmltree::Node<'_, '_>) {
    const IN_A_CASE: &str = "failure rerunFailure flakyFailure skipped error rerunError system-out";
    let (required, optional, order) = match node.tag_name().name() {
        "testsuite" => ("name tests errors skipped failures", "time", "testcase"),
        "testcase" => ("name time", "classname", IN_A_CASE),
        "failure" | "error" => ("type", "message", ""),
        "rerunFailure" | "flakyFailure" | "rerunError" => ("type", "message", "stackTrace"),
        "skipped" => ("", "message", ""),
        _ => ("", "", ""),
    };
    let position = |list: &str, name: &str| list.split_whitespace().position(|each| each == name);
    assert!(required.split_whitespace().all(|name| node.has_attribute(name)), "{node:?}");
    let allowed = format!("{required} {optional}");
    assert!(node.attributes().all(|it| position(&allowed, it.name()).is_some()), "{node:?}");
    let children = || node.children().filter(|child| child.is_element());
    assert!(
        children().map(|it| position(order, it.tag_name().name()).unwrap()).is_sorted(),
        "{node:?}"
    );
    assert!(order != "stackTrace" || children().count() == 1, "{node:?}");
    children().for_each(assert_follows_surefire);
}

fn assert_is_valid_junit(text: &str) {
    let junit = roxmltree::Document::parse(text).unwrap();
    junit.root_element().children().filter(|it| it.is_element()).for_each(assert_follows_surefire);
}

#[test]
fn junit_errors_follow_the_schema_too() {
    let unbuilt = with(target("b", "serve", "call"), json!({"workdir": "b"}));
    let project = Project::new([target("a", "serve", "call"), unbuilt]);
    expect(&project, 1, "run --client b --shard 1/1");
    expect(&project, 1, "run --client b --rerun-failed --junit junit.xml");
    assert_has(&project.read("junit.xml"), "<rerunError");
    assert_is_valid_junit(&project.read("junit.xml"));
    expect(&project, 1, "run --client typo --junit junit.xml");
    assert_is_valid_junit(&project.read("junit.xml"));
}

#[test]
fn shards_of_different_files_are_refused_however_those_are_laid_out() {
    let project = project("call");
    let shard =
        |index| expect(&project, 0, &format!("run -R a-a --shard {index}/2 --output-dir s{index}"));
    shard(1);
    let resaved = format!("\u{feff}{:#}\n", project.json("tests.json")).replace('\n', "\r\n");
    project.write("tests.json", resaved);
    set_known(&project, &[]);
    shard(2);
    expect(&project, 0, "merge s1 s2 --output-dir all");

    set_known(&project, &[name("a-a", "http")]);
    shard(2);
    assert_has(
        &expect(&project, 1, "merge s1 s2 --output-dir all").stderr,
        "known failures differ",
    );
    set_client_b(&project, "call out:other");
    shard(2);
    assert_has(
        &expect(&project, 1, "merge s1 s2 --output-dir all").stderr,
        "tests.json files differ",
    );
}

#[test]
fn shards_must_agree_on_what_is_built() {
    let only =
        |name| with(target(name, "serve", "call"), json!({"workdir": name, "protocols": [name]}));
    let project = Project::new([only("a"), only("b")]);
    for command in ["run", "suite run"] {
        for (index, built) in [(1, "b"), (2, "a")] {
            fs::create_dir(project.path().join(built)).unwrap();
            expect(&project, 0, &format!("{command} --shard {index}/2 --output-dir s{index}"));
            assert_eq!(project.json(&format!("s{index}/results.json"))["results"], json!([]));
            fs::remove_dir(project.path().join(built)).unwrap();
        }
        let ran = expect(&project, 1, "merge s1 s2 --output-dir all --strict");
        assert_has(&ran.stderr, "client a was built for the second, and not built for the other");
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
    fs::remove_dir_all(project.path().join("s1/log")).unwrap();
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

#[test]
fn the_example_workflow_uploads_only_the_runner_and_results() {
    let workflow = include_str!("../../examples/github-actions.yml");
    let steps_using = |action| workflow.split("      - ").filter(move |step| step.contains(action));
    let checkouts: Vec<_> = steps_using("actions/checkout").collect();
    assert!(matches!(checkouts[..], [step] if step.contains("persist-credentials: false")));
    let uploaded = steps_using("actions/upload-artifact")
        .map(|step| step.split_once("path: ").unwrap().1.lines().next().unwrap());
    assert_eq!(Vec::from_iter(uploaded), ["bin/thrift-cross", "shard", "results"]);
}
