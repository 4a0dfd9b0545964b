//! Patterns among the known failures, the flaky list, and known failures that change.

use crate::cli_support::{
    HTTP_FAILS, KNOWN_FILE, assert_has, expect, name, project, set_client_b, set_known,
};
use crate::support::{Project, target, with};
use serde_json::json;

#[test]
fn a_pattern_excuses_just_its_cases() {
    let project = project(HTTP_FAILS);
    set_known(&project, &["a-*_http-*".into(), "c-*".into()]);
    let ran = expect(&project, 1, "run -v");
    assert_has(&ran.stdout, "1 unexpected failure.\n2 failed of 8");
    assert_has(&ran.stdout, "Known to fail, but passed (1)");
    assert_has(&ran.stdout, "name no case: 1.");
    assert_has(&ran.stderr, "note: c-* is listed");
    assert_eq!(expect(&project, 0, "run -o --dry-run").stdout.lines().count(), 2);
}

#[test]
fn an_update_keeps_patterns_order_and_the_final_newline() {
    let project = project(HTTP_FAILS);
    let file = |entries: &[&str]| format!("{:#}\n", json!(entries));
    let absent = "x@far-*";
    let added = &*name("a-b", "http");
    project.write(KNOWN_FILE, file(&["b-b_*_http-*", absent, "gone-*", "*-a_*"]));
    expect(&project, 1, "run -R b_binary|^a-");
    expect(&project, 0, "run -U merge");
    assert_eq!(project.read(KNOWN_FILE), file(&["b-b_*_http-*", absent, "gone-*", "*-a_*", added]));
    // Of the cases of `*-a_*`, those of server b did not run.
    expect(&project, 0, "run -U overwrite");
    let entries = project.json(KNOWN_FILE);
    assert_eq!(entries.as_array().unwrap()[..3], ["b-b_*_http-*", absent, "b-a_binary_*-ip"]);
    assert_eq!(entries.as_array().unwrap().last().unwrap(), added);
    assert!(project.read(KNOWN_FILE).ends_with("]\n"));
    let known = expect(&project, 0, "run -o --dry-run").stdout;
    let expected = [("a-b", "http"), ("b-a", "framed"), ("b-a", "http"), ("b-b", "http")];
    assert_eq!(known, expected.map(|(pair, transport)| name(pair, transport) + "\n").concat());
}

#[test]
fn the_shortest_list_has_patterns_for_the_same_cases() {
    let project = project("exit:1");
    expect(&project, 1, "run --server a");
    assert_eq!(expect(&project, 0, "run -P shortest").stdout, "[\n  \"a-b_binary_*-ip\"\n]\n");
    expect(&project, 0, "run -U shortest");
    expect(&project, 0, "run --server a --strict");
}

#[test]
fn overlapping_patterns_that_cover_a_pass_are_narrowed_to_their_own_cases() {
    let project = wide_project("call");
    set_known(&project, &["a-c_binary*", "a-c_*", "c-c_*_framed-ip"].map(String::from));
    let known = || expect(&project, 0, "run -o --dry-run").stdout;
    let before = known();
    expect(&project, 0, "run -o --transport framed");
    expect(&project, 0, "run -U overwrite");
    let not_run: Vec<_> = before.lines().filter(|name| !name.contains("framed")).collect();
    assert_eq!(Vec::from_iter(known().lines()), not_run);
    assert!(project.json(KNOWN_FILE).as_array().unwrap().len() < not_run.len() / 2);
}

/// Every target has these protocols and transports. Only the client of `c` has these steps.
fn wide_project(steps: &str) -> Project {
    let values = json!({"transports": ["buffered", "framed", "http"],
        "protocols": ["binary", "binary:accel", "compact"]});
    let client = |name| if name == "c" { steps } else { "call" };
    let targets = ["a", "c", "c_glib"].map(|name| target(name, "serve", client(name)));
    Project::new(targets.map(|it| with(it, values.clone())))
}

/// Makes the entries that a pairwise run's summary offers the known failures.
fn accept_causes(project: &Project, flags: &str) -> String {
    let summary = expect(project, 1, &format!("run --pairwise --no-diagnosis {flags}")).stdout;
    let label = "to accept it all, add to the known failures: ";
    let offers = summary.lines().filter_map(|line| line.trim().strip_prefix(label));
    let entries = format!("[{}]", offers.collect::<Vec<_>>().join(", "));
    project.write(KNOWN_FILE, &entries);
    entries
}

#[test]
fn a_pairwise_run_offers_patterns_for_just_the_cases_of_its_cause() {
    let project = wide_project("call exit:8");
    // The pattern `*-c_*` would match the client c_glib too.
    let entries = accept_causes(&project, "");
    assert_has(&expect(&project, 0, "run -P merge").stderr, "only the failures that it sampled");
    let whole = expect(&project, 0, "run --strict").stdout;
    assert!(whole.contains("45 failed of 135") && !whole.contains("name no case"), "{entries}");
}

#[test]
fn one_sides_implementation_is_offered_under_each_of_its_names() {
    let accelerated =
        json!({"protocols": ["binary", "binary:accel"], "transports": ["framed", "http"]});
    let targets = ["a", "b", "c"].map(|name| target(name, "serve", "call if:=accel:exit:8"));
    let project = Project::new(targets.map(|it| with(it, accelerated.clone())));
    assert_eq!(accept_causes(&project, ""), r#"["*-*_*-accel_*-ip", "*-*_accel_*-ip"]"#);
}

#[test]
fn an_offered_pattern_keeps_the_values_to_which_the_run_was_narrowed() {
    let project = wide_project("call if:http:exit:8");
    assert_eq!(accept_causes(&project, "--client c"), r#"["*-c_*_http-ip"]"#);
}

#[test]
fn a_flaky_case_may_pass_or_fail_and_the_suite_runs_it() {
    let project = Project::new([target("a", "serve", "call steps:steps")]);
    project.write("flaky_Linux.json", r#"["a-a_*"]"#);
    set_known(&project, &["a-*".into()]);
    for (steps, failed, status) in [("", 0, "[PASSED]"), ("exit:1", 1, "[SKIPPED]")] {
        project.write("steps", steps);
        assert_has(
            &expect(&project, 0, "run -s --strict").stdout,
            &format!("\n{failed} failed of 1"),
        );
        assert_has(&expect(&project, 0, "suite run").stdout, status);
        expect(&project, failed, "suite run --run-disabled");
    }
    set_known(&project, &[]);
    assert_has(&expect(&project, 0, "run -U overwrite").stdout, "0 in all");
    assert_has(&expect(&project, 0, "run --rerun-failed").stdout, "nothing to run");
    project.write("steps", "exit:127");
    expect(&project, 1, "run");
    expect(&project, 1, "suite run");
}

#[test]
fn a_known_failure_that_passed_or_failed_otherwise_has_changed() {
    let project = project("call");
    let case = name("a-b", "http");
    let run = |status, flags: &str| expect(&project, status, &format!("run {case} {flags}")).stdout;
    set_known(&project, std::slice::from_ref(&case));
    run(0, "--output-dir main");
    run(0, "");

    set_client_b(&project, "exit:1");
    let said =
        format!("have changed (1):\n {case}: client exited 1 (changed: it passed in the last run)");
    assert_has(&run(0, ""), &said);
    assert!(!run(0, "--strict").contains("changed"));
    assert_has(
        &run(1, "--strict --baseline main"),
        "fails the run on 1 known failure that has changed",
    );
    assert_has(&project.read("log/report.html"), "Failed: 1 known failure that has changed");
    expect(&project, 1, "run --rerun-failed");

    set_client_b(&project, "exit:0");
    assert_has(&run(1, "--strict"), "(changed: it failed in the client's tests in the last run)");
    assert_eq!(project.json("results.json")["details"][0]["stage"], "client_check");
    run(0, "--strict --shard 1/1 --output-dir shard");
    expect(&project, 1, "merge shard --output-dir all --strict --baseline main");
}

#[test]
fn a_local_target_with_an_at_sign_is_no_absent_agent() {
    let project =
        crate::support::Project::new([crate::support::target("py@3.12", "serve", "call")]);
    set_known(&project, &["py@3.12-gone_binary_buffered-ip".into()]);
    expect(&project, 0, "run");
    assert_has(&expect(&project, 0, "run -U overwrite").stdout, "1 removed");
}

#[test]
fn an_update_takes_only_the_results_that_pass_the_filters() {
    let project = project(HTTP_FAILS);
    let [of_a, of_b] = ["a-b", "b-b"].map(|pair| name(pair, "http"));
    expect(&project, 1, "run --no-diagnosis");
    let printed = |flags: &str| -> Vec<String> {
        serde_json::from_str(&expect(&project, 0, &format!("run -P {flags}")).stdout).unwrap()
    };
    for filter in ["--server a", "--involving a", "-R ^a-", "a-*"] {
        assert_eq!(printed(&format!("merge {filter}")), [&*of_a], "{filter}");
    }
    for filter in ["--client a", "--transport framed", "-o"] {
        assert_eq!(printed(&format!("merge {filter}")), [""; 0], "{filter}");
    }
    assert_has(&expect(&project, 1, "run -U merge --server perl").stderr, "no such target");
    for flag in ["--pairwise", "--shard 1/2", "--rerun-failed", "--server-at 127.0.0.1:1"] {
        assert_has(&expect(&project, 2, &format!("run -U merge {flag}")).stderr, "cannot be used");
    }

    let [passes_a, passes_b] = ["a-a", "b-a"].map(|pair| name(pair, "http"));
    set_known(&project, &[passes_a.clone(), passes_b, "gone".into()]);
    expect(&project, 0, "run -U overwrite --server b");
    assert_eq!(project.json(KNOWN_FILE), json!([passes_a, of_b, "gone"]));
}

#[test]
fn a_pattern_that_covers_only_an_absent_agents_cases_is_kept() {
    let project = Project::new([target("a", "serve", "call")]);
    project.write("far/tests.json", json!([target("java", "serve", "call")]).to_string());
    let patterns = ["*-java*", "a-java*", "java*"].map(String::from);
    set_known(&project, &[&patterns[..], &["gone-*".into()]].concat());
    let remote = format!("--remote=x='{}' agent --config far", crate::support::RUNNER);
    let covered = project.run(&["run", "-o", "--dry-run", &remote]).stdout;
    assert_eq!(covered.lines().count(), 2, "{covered}");

    assert_eq!(project.run(&["run", &remote]).code, Some(0));
    assert_has(&expect(&project, 1, "run -U merge --server a").stderr, "give the --remote");
    expect(&project, 0, "run");
    for how in ["overwrite", "shortest"] {
        assert_has(&expect(&project, 0, &format!("run -U {how}")).stderr, "kept java*, which");
        assert_eq!(project.json(KNOWN_FILE), json!(patterns));
    }
}
