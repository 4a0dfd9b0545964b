//! Whose fault a failure is, on real processes: in `run`, the Suite and `explain`.

use crate::cli_support::{assert_has, expect};
use crate::support::{Project, RUNNER, target, with};
use serde_json::{Value, json};

const CASE: &str = "bad-good_compact_framed-ip";

/// The reference peer twice: as a server that answers `wrong` wrongly, and as a client.
fn project(wrong: &str) -> Project {
    let project = Project::empty();
    set_wrong(&project, wrong);
    project
}

fn set_wrong(project: &Project, wrong: &str) {
    let values = json!({"protocols": ["compact"], "transports": ["framed"], "timeout": 60,
        "delay": 60, "sockets": ["ip", "ip-ssl", "domain", "abstract"]});
    let server = ["thrift-cross-peer", "server", "--server-type=threaded", "--wrong-reply", wrong];
    let client = ["thrift-cross-peer", "client", "--skip=large"];
    let targets = [
        json!({"name": "bad", "server": {"command": server}}),
        json!({"name": "good", "client": {"command": client}}),
    ];
    project.write("tests.json", json!(targets.map(|it| with(it, values.clone()))).to_string());
}

/// The summary, and the blame of the only case.
fn diagnosed(project: &Project, status: i32, words: &str) -> (String, Value) {
    let ran = expect(project, status, words);
    (ran.stdout, project.json("results.json")["details"][0]["blame"].take())
}

#[test]
fn a_run_names_the_side_in_every_report_and_saves_the_recording() {
    let project = project("testI64");
    let (summary, blame) = diagnosed(&project, 1, &format!("run {CASE} --junit junit.xml"));
    let named = [&blame["side"], &blame["method"], &blame["offset"]];
    assert_eq!(named, [&json!("server"), &json!("testI64"), &json!(13)]);
    for report in [summary, project.read("junit.xml")] {
        assert_has(&report, "at fault: server bad\n");
        assert_has(&report, blame["sentence"].as_str().unwrap());
    }
    let capture = project.path().join(blame["capture"].as_str().unwrap());
    assert!(std::fs::read(&capture).unwrap().starts_with(b"\n\r\r\n"));

    let ran = expect(&project, 1, &format!("run {CASE} --no-diagnosis"));
    assert!(!ran.stdout.contains("at fault") && !capture.exists(), "{ran:?}");
    assert_eq!(project.processes(), [0; 0]);
}

#[test]
fn the_suite_says_it_on_the_cases_standard_error() {
    let project = project("testI64");
    let words = format!("suite run --test-filter {CASE} --output-dir .");
    let (printed, _) = diagnosed(&project, 1, &words);
    assert_has(&printed, "[thrift-cross] at fault: server bad\n");
    assert_has(&printed, &format!("[FAILED]\t{CASE}"));
}

#[test]
fn explain_reads_every_socket_and_tries_each_side_with_ref() {
    let project = project("testNest");
    for socket in ["ip", "domain", "abstract", "ip-ssl"] {
        let text = expect(&project, 0, &format!("explain bad-good_compact_framed-{socket}")).stdout;
        assert_has(&text, "client | call 1: testVoid {}\n server | reply 1: testVoid {}\n");
        assert_has(&text, "at fault: server bad\n testNest, reply ");
        assert_has(&text, "this server also fails with ref as its client");
        assert_has(&text, "this client passes with ref as its server");
        assert_eq!(text.contains("the same case without TLS"), socket == "ip-ssl");
    }
}

#[test]
fn explain_shows_a_pass_and_keeps_a_programs_arguments_from_ref() {
    let project = Project::empty();
    let words = "explain --builtin ref-ref_json_http-ip";
    let text = expect(&project, 0, words).stdout;
    assert_has(&text, "ref-ref_json_http-ip: passed\n");
    assert!(text.contains("{thing: ") && !text.contains("at fault"), "{text}");
    let text = expect(&project, 0, &format!("{words} --server-arg=--wrong-reply=testMap")).stdout;
    assert_has(&text, "this client passes with ref as its server");
    // This server with ref as its client would be the same case again.
    assert!(!text.contains("with ref as its client"), "{text}");
    assert_has(&text, r#"{"0":{"map":["i32","i32",4,{"0":-2,"#);
    assert_has(&expect(&project, 1, "explain --builtin").stderr, "name the cases");
}

#[test]
fn a_server_on_an_agent_is_diagnosed() {
    let there = project("testMap");
    let here = project("testI64");
    let agent = format!("--remote=x='{RUNNER}' agent --config '{}'", there.path().display());
    let ran = here.run(&["explain", &agent, "bad@x-good_compact_framed-ip"]);
    assert_has(&ran.stdout, "at fault: server bad@x\n testMap, reply ");
    assert_has(&ran.stdout, "this client passes with ref as its server");
}

#[test]
fn known_failures_are_grouped_and_another_blame_is_only_shown() {
    let project = project("testI64");
    project.write("known_failures_Linux.json", r#"["bad-good_*"]"#);
    let text = expect(&project, 0, "explain -o --socket ip,domain").stdout;
    assert_has(&text, "at fault: server bad (2 cases)\n");
    assert_has(&text, "A side is named for 2 of the 2 that fail.");

    let words = format!("run -o {CASE}");
    assert_has(&diagnosed(&project, 0, &words).0, "at fault: server bad (1 case)");
    project.write("before/results.json", project.read("results.json"));
    set_wrong(&project, "testI32");
    let (summary, _) = diagnosed(&project, 0, &format!("{words} --baseline before --strict"));
    assert_has(&summary, "it was the fault of server bad at testI64 in the baseline");
}

#[test]
fn a_run_that_passes_starts_nothing_more() {
    let project = Project::new([target("a", "mark:starts serve", "call exit:1")]);
    project.write("known_failures_Linux.json", r#"["a-a_*"]"#);
    expect(&project, 0, "run");
    assert_eq!(project.marks("starts"), 1);
}

#[test]
fn a_recording_has_the_cases_own_time_limit_and_leaves_the_verdict() {
    let client =
        json!({"command": ["sh", "-c", "test -e once && exec sleep 600; touch once; exit 4"]});
    let project =
        Project::new([with(target("a", "serve", "call"), json!({"client": client, "timeout": 3}))]);
    let summary = expect(&project, 1, "run").stdout;
    assert_has(&summary, "the recorded attempt had another verdict: client timed out after 3 s");
    assert_eq!(project.json("results.json")["results"][0][7], 4);
    assert_eq!(project.processes(), [0; 0]);
}

#[test]
fn every_case_of_a_cause_points_to_its_blame() {
    let project = project("testI64");
    expect(&project, 1, "run --socket ip,domain,abstract --junit junit.xml");
    let junit = project.read("junit.xml");
    assert_eq!(junit.matches("at fault: server bad\n").count(), 3, "{junit}");
    assert_eq!(junit.matches(", which has the same cause").count(), 2, "{junit}");
    assert_eq!(
        project.read(thrift_cross_results::REPORT_PAGE).matches("at fault: server bad").count(),
        3
    );

    let printed = expect(&project, 1, "suite run --test-filter *-domain --test-filter *-ip").stdout;
    assert_eq!(printed.matches("at fault: server bad").count(), 1, "{printed}");
    assert_has(&printed, "for whose fault it is, see bad-good_compact_framed-");
}

#[test]
fn an_error_line_that_a_passing_case_prints_too_is_not_quoted() {
    // With one job the failure comes first in one order of the transports, and last in the other.
    for failing in ["framed", "http"] {
        let noise = r"err:Error:\x20no\x20settings";
        let client = format!("{noise} call if:{failing}:err:sum\\x20failed if:{failing}:exit:1");
        let server = format!("{noise} serve");
        let transports = json!({"transports": ["framed", "http"]});
        let project = Project::new([with(target("a", &server, &client), transports)]);
        let summary = expect(&project, 1, "run -j1").stdout;
        assert_has(&summary, "client | sum failed");
        assert!(!summary.contains("no settings"), "{summary}");
    }
}

#[test]
fn the_suites_extra_attempts_wait_for_its_cases() {
    let transports = json!({"transports": ["buffered", "framed", "http"]});
    let client = "note:starts call if:buffered:exit:1";
    let project = Project::new([with(target("a", "serve", client), transports)]);
    expect(&project, 1, "suite run --parallel 1");
    let starts = project.read("starts");
    let is_failing: Vec<_> = starts.lines().map(|flags| flags.contains("buffered")).collect();
    let between = &is_failing[1..is_failing.len() - 1];
    assert!(is_failing[0] && is_failing.ends_with(&[true]) && !between.contains(&true), "{starts}");
}

#[test]
fn a_check_that_fails_for_a_more_basic_one_names_that_side() {
    let project = project("testVoid");
    let (_, blame) = diagnosed(&project, 1, "run --conformance bad-ref.bools_compact_framed-ip");
    assert_eq!(blame["side"], "server");
    assert_has(blame["sentence"].as_str().unwrap(), "server breaks `void`");
}
