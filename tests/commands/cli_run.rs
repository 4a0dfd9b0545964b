//! `thrift-cross run` in the place of test.py: its flags, exit codes and files.

use crate::cli_support::{HTTP_FAILS, KNOWN_FILE, assert_has, expect, name, project, set_known};
use crate::support::{Project, Ran, side, target, with};
use serde_json::json;

#[test]
fn writes_the_rows_and_files_of_test_py() {
    let project = project(HTTP_FAILS);
    set_known(&project, &[name("b-b", "http"), name("a-a", "http"), "gone".into()]);
    project.write("index.html", "upstream's");
    let ran = expect(&project, 1, "run");
    assert_has(&ran.stdout, "\na-a binary framed-ip success\n");
    assert_has(&ran.stdout, "\nb-b binary http-ip failure(8)\n");
    let heading = "server-client: protocol: transport: result:";
    assert_has(&ran.stdout, &format!("but passed (1):\n{heading}\na-a binary http-ip success\n"));
    assert_has(&ran.stdout, &format!("failures (1):\n{heading}\na-b binary http-ip failure(8)\n"));
    assert_has(&ran.stdout, "Known failures that name no case: 1. `run -v` lists them.\n");
    assert!(
        ran.stdout.ends_with("\n2 failed of 8 tests in total.\n") && !ran.stdout.contains('\x1b')
    );

    let results = project.json("results.json");
    assert!(
        ["date", "revision", "platform", "duration"].iter().all(|key| results[key].is_string())
    );
    let log = |role| format!("log/a-b_binary_http-ip_{role}.log");
    let logs = json!({"server": log("server"), "client": log("client")});
    assert_eq!(
        results["results"][3],
        json!(["a", "b", "binary", "http", "ip", false, false, 8, logs])
    );
    let rows = results["results"].as_array().unwrap().iter();
    let as_expected: Vec<_> = rows.map(|row| row[6] == true).collect();
    assert_eq!(as_expected, [true, false, true, false, true, true, true, true]);
    assert_has(&project.read(&log("client")), "\nno http\n");
    for (file, pair) in [("unexpected", "a-b"), ("known", "b-b")] {
        let joined = project.read(&format!("log/{file}_failures.log"));
        assert!(joined.starts_with(&format!("TEST: [{}]\n", name(pair, "http"))));
        assert_eq!(
            (joined.matches("TEST: ").count(), joined.matches("\nno http\n").count()),
            (1, 1)
        );
    }
    assert_eq!(project.read("index.html"), "upstream's");
}

#[test]
fn flags_have_the_habits_of_argparse() {
    let project = project("call");
    set_known(&project, &[name("a-b", "http")]);
    let framed = name("a-b", "framed") + "\n";
    let http = name("a-b", "http") + "\n";
    for (flags, names) in [
        ("--server a --client ,b,,", framed.clone() + &http),
        ("--server b --server a --client a --client b -R framed -R http", http.clone()),
        ("--serv a --cl b --reg=.* --skip --ret 5 --j 4", framed.clone()),
        ("--server=a --client=b -ssr5 -j2 -j0", framed),
        ("--only-known_failures", http.clone()),
        ("--only-known-failures --server", http.clone()),
        ("--only --server a b", http),
        ("-s -o", String::new()),
    ] {
        assert_eq!(expect(&project, 0, &format!("run --dry {flags}")).stdout, names, "{flags}");
    }
    assert!(!project.path().join("log").exists());
}

#[test]
fn exit_codes_tell_usage_from_filters_from_an_emptied_selection() {
    let project = project("call");
    for usage in
        ["--re x", "-j many", "-U maybe", "-R (?=a)", "--shard 0/2", "--rerun-failed --shard 1/2"]
    {
        expect(&project, 2, &format!("run {usage}"));
    }
    assert_has(&expect(&project, 1, "run -R nothing").stderr, "no case matches");
    assert_has(&expect(&project, 1, "run --server aa").stderr, "the nearest is \"a\"");
    assert_has(&expect(&project, 0, "run -o").stdout, "\n0 failed of 0 tests in total.\n");
    assert_eq!(project.json("results.json")["results"], json!([]));
}

#[test]
fn a_later_pass_is_flaky_and_only_strict_minds() {
    let flaky =
        |times| Project::new([target("a", "serve", &format!("call first:{times}:tries:exit:3"))]);
    let project = flaky(2);
    assert_has(
        &expect(&project, 0, "run -r 5").stdout,
        "a-a binary buffered-ip flaky(2 retries)\n",
    );
    let log = project.read("log/a-a_binary_buffered-ip_client.log");
    assert_eq!(log.matches("Verdict: client exited 3: base types, structs").count(), 2);
    assert_has(&log, "=== Attempt 3: retry after a failure ===");
    assert_has(&expect(&flaky(1), 1, "run -r 5 --strict").stdout, "flaky(1 retry)\n");
    expect(&flaky(2), 1, "run -r 1");

    expect(&project, 0, "run --strict");
    set_known(&project, &[name("a-a", "buffered")]);
    expect(&project, 0, "run");
    assert_has(&expect(&project, 1, "run --strict").stdout, "--strict fails the run on 1 pass");
}

#[test]
fn a_pass_on_a_fresh_server_is_shown_as_a_rerun() {
    let project = Project::new([
        target("a", "serve", "call"),
        target("b", "serve", "call first:1:tries:exit:1"),
    ]);
    let ran = expect(&project, 1, "run --server a --reuse-servers -j1 --strict");
    assert_has(
        &ran.stdout,
        "Run again by the runner (1):\n a-b_binary_buffered-ip: rerun on a fresh server",
    );
    assert_has(&ran.stdout, "0 failed of 2 tests");
    assert_eq!(project.json("results.json")["details"][1]["reruns"], 1);
}

#[test]
fn only_the_runner_calls_a_failure_a_time_out() {
    let hangs = with(target("hangs", "serve", "hang"), json!({"timeout": 0.2}));
    let ran = expect(&Project::new([hangs]), 1, "run -j1");
    assert_has(&ran.stdout, "buffered-ip failure(timeout)\n");
    let ran = expect(&Project::new([target("a", "serve", "exit:128")]), 1, "run");
    assert_has(&ran.stdout, "buffered-ip failure(128)\n");
}

#[test]
fn a_language_that_is_not_built_is_skipped_unless_named_and_never_excused() {
    let unbuilt = with(target("b", "serve", "call"), json!({"workdir": "b"}));
    let project = Project::new([target("a", "serve", "call"), unbuilt]);
    let ran = expect(&project, 0, "run");
    assert_has(&ran.stdout, "Skipped (3):\n client b is not built: there is no folder");
    assert_has(&ran.stdout, "0 failed of 1 tests in total.");
    assert_eq!(project.json("results.json")["skipped"].as_array().unwrap().len(), 3);

    set_known(&project, &[name("a-b", "buffered")]);
    let ran = expect(&project, 1, "run --server a --client b");
    assert_has(&ran.stdout, "a-b_binary_buffered-ip: client b is not built");
    assert_has(&project.read("log/unexpected_failures.log"), "Verdict: client b is not built");
    set_known(&project, &[]);
    assert_eq!(expect(&project, 0, "run -P merge").stdout, "[]\n");
}

#[test]
fn jobs_come_from_the_flag_or_else_the_environment() {
    // The clients wait for each other, so they pass only side by side.
    let run = |variable: &str, flags: &[&str], timeout: f64| {
        let changes = json!({"protocols": ["binary", "json"], "timeout": timeout});
        let project =
            Project::new([with(target("a", "serve", "mark:met await:met:2 call"), changes)]);
        let mut command = project.command(&[&["run"], flags].concat());
        Ran::from(command.env("THRIFT_CROSSTEST_CONCURRENCY", variable).output().unwrap())
    };
    assert_has(&run("1", &[], 0.5).stdout, "failure(timeout)");
    assert_eq!(run("1", &["-j2"], 60.0).code, Some(0));
    assert_has(&run("many", &[], 60.0).stderr, "THRIFT_CROSSTEST_CONCURRENCY=many is no number");
}

#[test]
fn extra_arguments_reach_their_side_and_verbose_shows_them() {
    let project = Project::new([target("a", "args serve", "args call")]);
    let ran = expect(
        &project,
        0,
        "run -v --server-arg --one --server-arg=--two --client-arg -x --output-dir o",
    );
    assert_has(&project.read("o/log/a-a_binary_buffered-ip_server.log"), " --one --two\n---");
    assert_has(&project.read("o/log/a-a_binary_buffered-ip_client.log"), " -x\n---");
    assert_has(&ran.stderr, "a-a_binary_buffered-ip: client exited 0 after");
    assert!(!project.path().join("results.json").exists());
}

#[test]
fn feature_tests_keep_to_their_own_folder() {
    let project = Project::new([target("a", "serve", "call")]);
    let feature = |name, steps| {
        let offers = json!({"name": name, "protocols": ["binary"], "transports": ["buffered"], "sockets": ["ip"]});
        with(offers, with(side(steps), json!({"timeout": 60})))
    };
    project.write(
        "features/tests.json",
        json!([feature("good", "call"), feature("bad", "exit:1")]).to_string(),
    );
    assert_has(&expect(&project, 0, "run -F go").stdout, "0 failed of 1 tests");
    assert_has(
        &expect(&project, 1, "run -F").stdout,
        "run --features --output-dir features --rerun-failed",
    );
    assert_has(&expect(&project, 1, "run -P merge --output-dir features").stderr, "no case in");
    expect(&project, 0, "run -F -U merge");
    assert_eq!(project.json(&format!("features/{KNOWN_FILE}")), json!([name("a-bad", "buffered")]));
    expect(&project, 0, "run -F");
    expect(&project, 1, "run -F --client a");
    assert!(!project.path().join("log").exists() && !project.path().join(KNOWN_FILE).exists());
}

#[test]
fn overwrite_keeps_the_entries_of_cases_that_did_not_run() {
    let project = project(HTTP_FAILS);
    assert_has(&expect(&project, 1, "run -U merge").stderr, "there is no ./results.json");
    let [passes, fails, not_run] = ["a-a", "a-b", "b-a"].map(|pair| name(pair, "http"));
    set_known(&project, &[not_run.clone(), "gone".into(), passes.clone()]);
    expect(&project, 1, "run --server a");

    let before = project.read(KNOWN_FILE);
    let printed = |how| expect(&project, 0, &format!("run -P {how}")).stdout;
    assert_eq!(printed("merge"), format!("{:#}\n", json!([not_run, "gone", passes, fails])));
    let overwritten = format!("[\n  \"{not_run}\",\n  \"{fails}\"\n]");
    assert_eq!(printed("overwrite"), format!("{overwritten}\n"));
    assert_has(&expect(&project, 0, "run -U overwrite --dry-run").stdout, "Would update");
    assert_eq!(project.read(KNOWN_FILE), before);
    let ran = expect(&project, 0, "run -U overwrite");
    assert_has(&ran.stdout, "1 added, 2 removed, 2 in all");
    assert_eq!(ran.stderr, "note: removed gone, which names no case\n");
    assert_eq!(project.read(KNOWN_FILE), overwritten);
    expect(&project, 0, "run --server a --strict");
}

#[test]
fn known_failures_with_the_reference_peer_outlive_a_run_without_it() {
    let project = project("exit:1");
    expect(&project, 1, "run --with-reference -R ^ref-b_binary_http");
    expect(&project, 0, "run -U merge");
    assert!(!expect(&project, 0, "run --client a").stdout.contains("name no case"));
    expect(&project, 0, "run -U overwrite");
    assert_eq!(project.json(KNOWN_FILE), json!([name("ref-b", "http")]));
}

#[test]
fn the_builtin_matrix_says_where_it_writes_and_needs_no_git() {
    let project = Project::empty();
    let mut command = project.command(&["run", "--builtin", "-R", "_binary_framed-ip$"]);
    let ran = Ran::from(command.env("PATH", "").output().unwrap());
    assert_eq!(ran.code, Some(0), "{ran:?}");
    assert_has(&ran.stderr, "go to thrift-cross-output/");
    assert_eq!(project.json("thrift-cross-output/results.json")["revision"], "");
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish"] {
        assert_has(
            &expect(&Project::empty(), 0, &format!("completions {shell}")).stdout,
            "rerun-failed",
        );
    }
}

#[test]
fn a_client_that_skips_one_protocol_fails_just_those_cases_whichever_runs_first() {
    for skipped in ["binary", "json"] {
        let steps = format!("if:{skipped}:exit:0 call");
        let values = json!({"protocols": ["binary", "json"], "transports": ["framed", "http"]});
        let project = Project::new([with(target("a", "serve", &steps), values)]);
        expect(&project, 1, "run -j1 --no-diagnosis");
        for row in project.json("results.json")["results"].as_array().unwrap() {
            assert_eq!(row[7], if row[2] == skipped { 64 } else { 0 }, "{row}");
        }
    }
}

#[test]
fn an_error_masks_a_token_and_nothing_else() {
    let project = project("call");
    let digits = "0123456789abcdef".repeat(2);
    let path = format!("{digits}/tests.json");
    assert_has(&expect(&project, 1, &format!("run --config {path}")).stderr, &path);
    let ran = expect(&project, 1, &format!("run 127.0.0.1:9500/{digits}"));
    assert_has(&ran.stderr, "no case is named 127.0.0.1:9500/TOKEN;");
}
