//! `--rerun-failed`: what it runs, and what it must not let pass.

use crate::cli_support::{
    HTTP_FAILS, assert_has, expect, name, project, run_shards, set_client_b, set_known,
};
use crate::support::{Project, side, target, with};
use serde_json::json;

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
    let ran = expect(&project, 0, "run --rerun-failed --server a --junit junit.xml");
    assert_has(&project.read("junit.xml"), "errors=\"1\"");
    assert_has(&ran.stdout, "1 earlier failure was not run again");
    set_client_b(&project, HTTP_FAILS);
    assert_has(&expect(&project, 1, "run --rerun-failed").stdout, "b-b binary http-ip failure(8)");
}

#[test]
fn a_rerun_in_a_smaller_matrix_does_not_pass() {
    let project = project("exit:1");
    expect(&project, 1, "run --with-reference --client b -R _binary_framed");
    set_client_b(&project, "call");
    for _ in 0..2 {
        let ran = expect(&project, 1, "run --rerun-failed");
        assert_has(&ran.stderr, "ref-b_binary_framed-ip failed in the last run, but is no case");
    }
    // The actor speaks no Thrift: it passes its one case, and then shows that it can fail.
    set_client_b(&project, "first:1:starts:exit:0 exit:1");
    assert_has(&expect(&project, 0, "run --rerun-failed --with-reference").stdout, "0 failed of 1");
}

#[test]
fn no_rerun_makes_an_interrupted_run_pass() {
    let project = project(HTTP_FAILS);
    expect(&project, 1, "run");
    let partial = with(project.json("results.json"), json!({"partial": true}));
    project.write("results.json", partial.to_string());
    set_client_b(&project, "call");
    let ran = expect(&project, 1, "run --rerun-failed --junit junit.xml");
    assert_has(&project.read("junit.xml"), "errors=\"1\"");
    assert_has(&ran.stdout, "0 failed of 2 tests");
    assert_has(&ran.stderr, "was interrupted");
    assert_has(&expect(&project, 1, "run --rerun-failed").stderr, "was interrupted");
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
    let project = project(HTTP_FAILS);
    expect(&project, 1, "run --shard 1/1 --output-dir s");
    set_client_b(&project, "call");
    let rerun = expect(&project, 0, "run --rerun-failed --output-dir s --client-arg=-lenient");
    assert_has(&rerun.stderr, "--client-arg");
    assert_has(&expect(&project, 1, "merge s --output-dir all").stderr, "is not a shard");
}

#[test]
fn a_shard_still_shows_that_a_rerun_case_first_failed() {
    let project = Project::new([target("a", "serve", "call first:2:tries:exit:2")]);
    expect(&project, 1, "run --shard 1/1 --output-dir s --no-diagnosis");
    expect(&project, 1, "run --rerun-failed --output-dir s --no-diagnosis");
    expect(&project, 0, "run --rerun-failed --output-dir s");
    assert_has(&expect(&project, 0, "merge s --output-dir all").stdout, "flaky(2 retries)");
    expect(&project, 1, "merge s --output-dir all --strict --junit junit.xml");
    assert_eq!(project.read("junit.xml").matches("<flakyFailure").count(), 2);
    let log = project.read("all/log/a-a_binary_buffered-ip_client.log");
    let verdicts = log.lines().filter_map(|line| line.strip_prefix("Verdict: ")?.split(' ').next());
    assert_eq!(verdicts.collect::<Vec<_>>(), ["client", "client", "passed"]);
}

#[test]
fn the_results_of_another_matrix_are_refused() {
    let project = project("call");
    let offers = json!({"name": "b", "protocols": ["binary"], "transports": ["http"], "sockets": ["ip"], "timeout": 60});
    project.write("features/tests.json", json!([with(offers, side("call"))]).to_string());
    project.write("other/tests.json", json!([target("a", "serve", "call")]).to_string());
    for (flags, file) in [("-F", "features/tests.json"), ("--config other", "other/tests.json")] {
        expect(&project, 0, &format!("run --output-dir . {flags}"));
        assert_has(&expect(&project, 1, "run --rerun-failed").stderr, file);
        expect(&project, 0, &format!("run --rerun-failed --output-dir . {flags}"));
    }
    let results = project.json("results.json");
    for (changes, cause) in
        [(json!({"run": {}}), "another matrix"), (json!({"platform": "Fuchsia"}), "on Fuchsia")]
    {
        project.write("results.json", with(results.clone(), changes).to_string());
        assert_has(&expect(&project, 1, "run --rerun-failed").stderr, cause);
    }
}

#[test]
fn a_matrix_stays_the_same_when_it_is_moved_or_mended_and_in_results_that_do_not_name_it() {
    let project = project(HTTP_FAILS);
    expect(&project, 1, "run");
    project.write("moved/tests.json", project.read("tests.json"));
    let moved = expect(&project, 1, "run --rerun-failed --config moved --output-dir .");
    assert_has(&moved.stdout, "2 failed of 2 tests");
    project
        .write("results.json", with(project.json("results.json"), json!({"run": {}})).to_string());
    assert_has(&expect(&project, 1, "run --rerun-failed").stdout, "2 failed of 2 tests");
    project.write("tests.json", "[{");
    expect(&project, 1, "run --rerun-failed");
    set_client_b(&project, "call");
    assert_has(&expect(&project, 0, "run --rerun-failed").stdout, "0 failed of 2 tests");
}

#[test]
fn a_rerun_has_the_arguments_of_its_run() {
    let project = Project::new([target("a", "serve", "call if:-hard:exit:2")]);
    for first in ["run --client-arg -hard", "suite run --output-dir . -- --client-arg -hard"] {
        expect(&project, 1, first);
        for flags in ["", "--server-arg -other"] {
            let ran = expect(&project, 1, &format!("run --rerun-failed {flags}"));
            assert_has(&ran.stderr, "as in the last run: --client-arg -hard");
            assert_has(&ran.stdout, "1 failed of 1 tests");
        }
    }
}

#[test]
fn no_rerun_undoes_what_strict_found() {
    let project = Project::new([
        target("a", "serve", "call first:1:flaky:exit:2"),
        target("b", "serve", "call first:2:failing:exit:2"),
    ]);
    expect(&project, 1, "run --server a -r1 --strict");
    for _ in 0..2 {
        assert_has(
            &expect(&project, 1, "run --rerun-failed").stderr,
            "--strict failed the last run",
        );
    }
    set_known(&project, &[name("a-a", "buffered")]);
    expect(&project, 1, "run --strict");
    expect(&project, 1, "run --rerun-failed");
    expect(&project, 0, "run");
    expect(&project, 0, "run --rerun-failed");
}

#[test]
fn a_failure_that_is_no_longer_listed_as_known_is_run_again() {
    let project = project(HTTP_FAILS);
    set_known(&project, &[name("a-b", "http")]);
    expect(&project, 0, "run --server a");
    set_known(&project, &[]);
    assert_has(&expect(&project, 1, "run --rerun-failed").stdout, "1 failed of 1 tests");
}

#[test]
fn a_rerun_does_not_clear_a_run_that_left_cases_untested() {
    let over_tcp =
        with(target("a", "tcp serve", "tcp call"), json!({"sockets": ["domain"], "delay": 1}));
    let fails_once =
        [target("a", "serve", "first:1:once:exit:3 call"), target("z", "serve", "call")];
    let runs = [
        (Project::new([over_tcp]), "run"),
        (Project::new(fails_once), "run -j1 --until-failure --no-diagnosis"),
        (project("call"), "run --remote x=false"),
    ];
    for (project, words) in runs {
        expect(&project, 1, words);
        assert_has(&expect(&project, 1, "run --rerun-failed").stderr, "left cases with no verdict");
    }
}

#[test]
fn repeats_do_not_replace_a_shard() {
    let project = project(HTTP_FAILS);
    expect(&project, 1, "run --shard 1/1");
    let results = project.read("results.json");
    assert_has(&expect(&project, 1, "run --rerun-failed --repeat 2").stderr, "this shard");
    assert_eq!(project.read("results.json"), results);
}

#[test]
fn a_known_failure_that_fails_the_suite_is_recorded_as_a_failure() {
    let project = project(HTTP_FAILS);
    set_known(&project, &[name("a-b", "http"), name("b-b", "http")]);
    expect(&project, 1, "suite run --run-disabled --output-dir out");
    let open = expect(&project, 0, "run --rerun-failed --output-dir out --dry-run").stdout;
    assert_eq!(open.lines().count(), 2);
}
