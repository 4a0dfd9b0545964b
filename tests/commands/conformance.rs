//! `--conformance` through each command. The library under test is the reference peer, made faulty
//! by its flags.

use crate::support::{Project, RUNNER, Ran, with};
use serde_json::{Value, json};
use thrift_cross_conformance::Check;

fn library(server_flags: &[&str], client_flags: &[&str]) -> Value {
    json!({
        "name": "lib",
        "server": {"command": [RUNNER, "peer", "server"], "extra_args": server_flags},
        "client": {"command": [RUNNER, "peer", "client", "--skip=large"], "extra_args": client_flags},
        "protocols": ["binary"],
        "transports": ["framed"],
        "sockets": ["ip", "domain"],
        "delay": 60,
        "timeout": 60,
    })
}

#[track_caller]
fn expect(project: &Project, code: i32, words: &str) -> Ran {
    let ran = project.run(&words.split(' ').collect::<Vec<_>>());
    assert_eq!(ran.code, Some(code), "{}{}", ran.stdout, ran.stderr);
    ran
}

/// Whether a line of `text` is these words, however they are spaced.
fn has_line(text: &str, words: &str) -> bool {
    text.lines().any(|line| line.split_whitespace().eq(words.split(' ')))
}

#[test]
fn each_check_meets_only_the_users_targets_on_one_socket() {
    let project = Project::new([library(&[], &[])]);
    let names = expect(&project, 0, "list --conformance").stdout;
    for name in ["lib-ref.nul_binary_framed-ip", "ref.wrong-value-lib_binary_framed-ip"] {
        assert!(has_line(&names, name), "{names}");
    }
    let is_check = |name: &str| name.matches("ref.").count() == 1 && name.ends_with("-ip");
    assert!(names.lines().all(is_check) && !names.contains("http-chunked"), "{names}");
    let with_reference = expect(&project, 0, "list --conformance --with-reference").stdout;
    let added: Vec<_> = with_reference.lines().filter(|name| !has_line(&names, name)).collect();
    assert!(!added.is_empty() && !added.concat().contains("ref."), "{added:?}");
    let of_server = expect(&project, 0, "list --conformance --server lib").stdout;
    assert!(of_server.lines().all(|name| name.starts_with("lib-ref.")), "{of_server}");
}

#[test]
fn a_check_runs_over_tls_where_that_can_matter_or_there_is_no_other_socket() {
    let offering = |sockets| Project::new([with(library(&[], &[]), json!({"sockets": sockets}))]);
    let lists = |project: &Project, case| {
        has_line(&expect(project, 0, "list --conformance").stdout, &format!("lib-ref.{case}"))
    };
    let both = offering(json!(["ip", "ip-ssl"]));
    assert!(!lists(&both, "split-bytes_binary_framed-ip-ssl"), "no keys are known");
    both.write("keys/CA.pem", "");
    assert!(lists(&both, "split-bytes_binary_framed-ip-ssl"));
    assert!(lists(&both, "split-bytes_binary_framed-ip"));
    assert!(!lists(&both, "nul_binary_framed-ip-ssl"));

    let ran = expect(&offering(json!(["ip-ssl"])), 0, "run --conformance -R ref.(nul|.*resets)");
    for row in ["nul must ok -", "client-resets should ok -", "server-resets should - ok"] {
        assert!(has_line(&ran.stdout, row), "{}", ran.stdout);
    }
}

#[test]
fn a_sound_library_fails_nothing() {
    let ran = expect(&Project::new([library(&[], &[])]), 0, "run --conformance");
    for row in ["check level lib server lib client", "unknown-fields must ok ok", "nul must ok -"] {
        assert!(has_line(&ran.stdout, row), "{}", ran.stdout);
    }
    // The reference client makes no call of the optional methods.
    assert!(has_line(&ran.stdout, "double-text must ok not tested"), "{}", ran.stdout);
}

#[test]
fn a_failure_has_its_clause_and_bytes_and_is_an_ordinary_case() {
    let project = Project::new([library(&["--wrong-reply=testBool"], &[])]);
    let ran = expect(&project, 1, "run --conformance --server lib --client ref.bools,ref.nul");
    for line in [
        "bools must FAILED 1/1",
        "nul must ok",
        "FAILED: bools, lib server, on binary_framed",
        "source: thrift-binary-protocol.md and thrift-compact-protocol.md, Boolean encoding",
        "as bytes: 00 00 00 19 80 01 00 01 00 00 00 08 74 65 73 74 42 6f 6f 6c 00 00 00 01 02 00 01 01 00",
        "expected: {success: true}",
        "received: {success: false}",
    ] {
        assert!(has_line(&ran.stdout, line), "no {line:?} in {}", ran.stdout);
    }
    assert_eq!(project.json("results.json")["details"][0]["report"]["sent"], "{thing: true}");
    assert!(
        expect(&project, 1, "run --conformance --rerun-failed").stdout.contains("1 failed of 1")
    );

    expect(&project, 0, "run -U merge");
    assert_eq!(
        project.json("known_failures_Linux.json"),
        json!(["lib-ref.bools_binary_framed-ip"])
    );
    let known = expect(&project, 0, "run --conformance --client ref.bools");
    assert!(has_line(&known.stdout, "bools must known 1/1"), "{}", known.stdout);
    let without = expect(&project, 1, "run");
    assert!(!without.stdout.contains("name no case"), "{}", without.stdout);
    expect(&project, 0, "run -U overwrite");
    assert!(project.read("known_failures_Linux.json").contains("lib-ref.bools"));
}

#[test]
fn results_name_each_check_and_those_that_do_not_still_give_their_table() {
    let project = Project::new([library(&[], &[])]);
    let ran = expect(&project, 0, "run --conformance --regex ref.double-text --shard 1/1");
    let table_row = "double-text must ok not tested";
    assert!(has_line(&ran.stdout, table_row), "{ran:?}");

    let mut results = project.json("results.json");
    for (list, tested) in [("details", "server"), ("skipped", "client")] {
        let check = results[list][0].as_object_mut().unwrap().remove("check");
        assert_eq!(check, Some(json!({"name": "double-text", "tested": tested})));
    }
    project.write("results.json", results.to_string());
    let merged = expect(&project, 0, "merge . --output-dir merged");
    assert!(has_line(&merged.stdout, table_row), "{merged:?}");
}

#[test]
fn a_target_that_is_only_named_like_a_check_makes_no_table() {
    let lookalike = with(library(&[], &[]), json!({"name": "ref.nul", "sockets": ["ip"]}));
    let project = Project::new([lookalike]);
    let ran = expect(&project, 0, "run");
    assert!(ran.stdout.contains("0 failed of 1") && !ran.stdout.contains("must"), "{ran:?}");
}

#[test]
fn the_suite_passes_a_should_and_skips_what_is_not_tested() {
    let project = Project::new([library(&[], &[])]);
    let ran = expect(&project, 0, "suite run --conformance --server ref.empty-frame,ref.i64-text");
    for words in [
        "[PASSED]\tref.empty-frame-lib_binary_framed-ip",
        "A should is broken, which passes: the client failed after the reply to",
        Check::named("empty-frame").unwrap().source,
        "[SKIPPED]\tref.i64-text-lib_binary_framed-ip",
    ] {
        assert!(ran.stdout.contains(words), "no {words:?} in {}", ran.stdout);
    }
}

#[test]
fn a_client_that_fails_anyway_has_not_noticed_anything() {
    let project = Project::new([library(&[], &[])]);
    let words = "run --conformance --server ref.usual-replies,ref.wrong-value";
    let ran = expect(&project, 1, &format!("{words} --server-arg=--wrong-reply=testVoid"));
    assert!(has_line(&ran.stdout, "blocks: 1 check: wrong-value"), "{}", ran.stdout);
    let unfit = "lib client does not work with a right ThriftTest server on binary_framed";
    assert!(ran.stdout.contains(unfit), "{}", ran.stdout);
    let alone = "run --conformance --server ref.wrong-value --server-arg=--wrong-reply=testVoid";
    assert!(expect(&project, 1, alone).stdout.contains("client breaks `usual-replies`"));
}

#[test]
fn a_client_that_crashes_on_a_wrong_reply_has_not_noticed_it() {
    let mut library = library(&[], &[]);
    let crashing = r#""$0" peer client --skip=large "$@" || kill -SEGV $$"#;
    library["client"]["command"] = json!(["sh", "-c", crashing, RUNNER]);
    let project = Project::new([library]);
    let ran = expect(&project, 1, "run --conformance --server ref.wrong-value");
    assert!(ran.stdout.contains("the client crashed"), "{}", ran.stdout);
    let subject = &project.json("results.json")["details"][0]["report"]["subject"];
    assert!(subject.as_str().is_some_and(|it| it.contains(" test")), "{subject}");
}

/// Its client runs `script`, in which `call` is the reference client.
fn with_client_script(script: &str) -> Project {
    let mut library = library(&[], &[]);
    let script = format!(r#"call() {{ "$0" peer client --skip=large "$@"; }}; {script}"#);
    library["client"]["command"] = json!(["sh", "-c", script, RUNNER]);
    Project::new([library])
}

#[test]
fn a_client_that_fails_anyway_is_judged_on_what_its_calls_show() {
    let project = with_client_script(r#"call "$@"; exit 1"#);
    let checks = "ref.usual-replies,ref.oneway-type,ref.binary-versioned-head,ref.oneway";
    let text = expect(&project, 1, &format!("run --conformance --server {checks}")).stdout;
    for line in
        ["oneway-type should ok", "binary-versioned-head should ok", "blocks: 1 check: oneway"]
    {
        assert!(has_line(&text, line), "no {line:?} in {text}");
    }
}

#[test]
fn a_client_that_takes_every_exception_for_success_has_one_finding() {
    let project = with_client_script(
        r#"said=$(call "$@" 2>&1) && exit; echo "$said" | grep -q 'received: .*on purpose\|received: *{}'"#,
    );
    let words = "run --conformance --server ref.unexpected-exception,ref.missing-result";
    let text = expect(&project, 1, words).stdout;
    assert!(has_line(&text, "blocks: 1 check: missing-result"), "{text}");
}

/// Its client calls `testVoid`, and runs `then` if it gets a reply of another length.
fn with_client_that_skips_a_reply(then: &str) -> Project {
    let script = format!(
        r"for flag; do case $flag in --port=*) port=${{flag#*=}};; esac; done
        exec 3<>/dev/tcp/127.0.0.1/$port
        printf '\0\0\0\25\200\1\0\1\0\0\0\10testVoid\0\0\0\1\0' >&3
        case $(head -c 25 <&3 | od -An -tx1 | tr -d ' \n') in
            0000001580010002*) exit 0;;
            ????????80010002*) {then};;
        esac
        exit 1"
    );
    let mut library = library(&[], &[]);
    library["client"] = json!({"command": ["bash", "-c", script, "client"], "timeout": 2});
    Project::new([library])
}

#[test]
fn a_client_that_waits_for_the_right_reply_fails_only_a_strict_run() {
    let project = with_client_that_skips_a_reply("cat <&3");
    let text =
        expect(&project, 1, "run --conformance --server ref.wrong-method-name --strict").stdout;
    assert!(has_line(&text, "wrong-method-name should should 1/1"), "{text}");
    assert!(text.contains("--strict fails the run on 1 pass"), "{text}");
    let results = project.json("results.json");
    assert_eq!(results["results"][0][5], true);
    assert_eq!(results["details"][0]["report"]["hung"], true);
}

#[test]
fn a_client_that_hangs_even_once_the_server_has_closed_fails() {
    let project = with_client_that_skips_a_reply("sleep 600");
    let text = expect(&project, 1, "run --conformance --server ref.wrong-method-name").stdout;
    assert!(has_line(&text, "wrong-method-name should FAILED 1/1"), "{text}");
    assert!(text.contains("even when the server closes the connection"), "{text}");
}

#[test]
fn a_client_that_refuses_the_certificate_is_not_tested_and_one_without_tls_fails() {
    let folder = tempfile::tempdir().unwrap();
    let stranger = folder.path().join("CA.pem");
    std::fs::write(&stranger, rcgen::generate_simple_self_signed([]).unwrap().cert.pem()).unwrap();
    let words = "run --conformance --server ref.usual-replies";
    let refusing = library(&[], &[&format!("--ca={}", stranger.display())]);
    let project = Project::new([with(refusing, json!({"sockets": ["ip-ssl"]}))]);
    let text = expect(&project, 1, words).stdout;
    assert!(text.contains("not tested: the client ended TLS before a call"), "{text}");
    assert!(text.contains("Nothing was tested"), "{text}");

    let mut plain = with(library(&[], &[]), json!({"sockets": ["ip-ssl"]}));
    let script = r#"for flag; do case $flag in --port=*) port=$flag;; esac; done; exec "$0" peer client $port"#;
    plain["client"]["command"] = json!(["sh", "-c", script, RUNNER]);
    let text = expect(&Project::new([plain]), 1, words).stdout;
    assert!(has_line(&text, "usual-replies must FAILED 1/1"), "{text}");
}

#[test]
fn the_plain_reference_server_fails_a_client_that_falls_back_to_binary() {
    let offers =
        json!({"protocols": ["binary", "header", "multi", "multi:binary"], "sockets": ["ip"]});
    let project = Project::new([with(library(&[], &["--protocol=binary"]), offers)]);
    let ran = expect(&project, 1, "run --with-reference --server ref --client lib");
    let results = project.json("results.json");
    let failed = results["results"].as_array().unwrap().iter().filter(|row| row[5] == false);
    let failed: Vec<_> = failed.map(|row| row[2].as_str().unwrap()).collect();
    assert_eq!(failed, ["header", "multi", "multih-header"], "{}", ran.stdout);
}

#[test]
fn a_server_that_does_not_serve_thrift_test_is_one_finding() {
    let project = Project::new([library(&["--wrong-reply=testVoid"], &[])]);
    let words = "run --conformance --server lib --client ref.void,ref.nul,ref.bools,ref.ascii";
    let ran = expect(&project, 1, &format!("{words} --shard 1/1"));
    for line in [
        "lib server does not serve ThriftTest on binary_framed: it fails `void`.",
        "blocks: 3 checks: ascii, bools, nul",
        "and 3 checks whose cases were blocked or not run",
    ] {
        assert!(has_line(&ran.stdout, line), "no {line:?} in {}", ran.stdout);
    }
    for repeat in ["Causes", "fit no cause", "at fault", "Unexpected failures (", "Run again"] {
        assert!(!ran.stdout.contains(repeat), "{repeat:?} in {}", ran.stdout);
    }
    let results = project.json("results.json");
    assert_eq!(results["skipped"][0]["blocked_by"], "void");
    let merged = expect(&project, 1, "merge . --output-dir merged");
    assert!(has_line(&merged.stdout, "blocks: 3 checks: ascii, bools, nul"), "{merged:?}");

    let suite = expect(&project, 1, &format!("suite {words}")).stdout;
    let counts = ["[RUNNING]", "[FAILED]", "[SKIPPED]", "at fault"];
    assert_eq!(counts.map(|it| suite.matches(it).count()), [2, 1, 1, 0], "{suite}");
    let rest = "lib server: not tested: blocked by `void` (further cases, not shown: 2)";
    assert!(has_line(&suite, rest) && suite.contains("3 tests skipped"), "{suite}");
}

#[test]
fn a_confirmation_is_no_rerun() {
    let project = Project::new([library(&["--wrong-reply=testBool"], &[])]);
    let ran = expect(&project, 1, "run --conformance --client ref.void,ref.bools -j 1 --strict");
    let bools = &project.json("results.json")["details"][0];
    assert_eq!(bools["attempts"][1]["reason"], "confirmation", "{bools}");
    assert!(bools.get("reruns").is_none() && bools.get("retries").is_none(), "{bools}");
    assert!(!ran.stdout.contains("Run again") && !ran.stdout.contains("flaky"), "{ran:?}");
}

#[test]
fn a_program_that_does_not_start_is_one_line() {
    let dying = json!(["sh", "-c", "echo 'ImportError: no thrift' >&2; exit 1"]);
    for (side, command, why) in [
        ("server", json!(["./absent"]), "server lib is not built"),
        ("client", json!(["./absent"]), "client lib is not built"),
        ("server", dying, "server exited 1 before it listened. It said: ImportError: no thrift"),
    ] {
        let mut library = library(&[], &[]);
        library[side]["command"] = command;
        let project = Project::new([library]);
        let words = format!("run --conformance --{side} lib");
        let text = expect(&project, 1, &words).stdout;
        assert!(text.contains(&format!("\nlib {side} could not be tested: {why}")), "{text}");
        assert!(text.lines().count() < 25 && !text.contains("FAILED"), "{text}");
        let suite = expect(&project, 1, &format!("suite {words}")).stdout;
        assert_eq!(suite.matches("[FAILED]").count(), 1, "{suite}");
        assert!(!suite.contains("for whose fault it is"), "{suite}");
    }
}

#[test]
fn a_failure_that_breaks_no_rule_has_a_cause_and_is_no_finding() {
    let mut library = library(&[], &[]);
    let ending_badly = r#"trap 'kill $!; exit 7' TERM INT; "$0" peer server "$@" & wait"#;
    library["server"]["command"] = json!(["sh", "-c", ending_badly, RUNNER]);
    library["stop_signal"] = json!(15);
    let project = Project::new([library]);
    let text = expect(&project, 1, "run --conformance --client ref.void").stdout;
    assert!(text.contains("exited 7 when told to stop"), "{text}");
    assert!(!text.contains("FAILED: void") && !text.contains("does not serve"), "{text}");
}

#[test]
fn a_broken_should_is_counted_comes_first_and_passes_a_strict_run() {
    let project = Project::new([library(&[], &[])]);
    let words = "run --conformance --server ref.usual-replies,ref.empty-frame";
    let text = expect(&project, 0, &format!("{words} --strict")).stdout;
    assert!(has_line(&text, "No unexpected failures. 1 broken should."), "{text}");
    assert!(has_line(&text, "should: a should is broken, which passes"), "{text}");
    let rows = ["\n  empty-frame ", "\n  usual-replies "].map(|row| text.find(row).unwrap());
    assert!(rows.is_sorted(), "{text}");
    let suite = expect(&project, 0, &format!("suite {words}")).stdout;
    assert!(has_line(&suite, "Broken shoulds, which pass: 1"), "{suite}");
}

#[test]
fn the_rules_are_listed_without_a_matrix() {
    let project = Project::new([]);
    project.write("tests.json", "not a matrix");
    let text = expect(&project, 0, "list --conformance --rules").stdout;
    for line in ["nul (must; server)", "unknown-fields (must; server and client)"] {
        assert!(has_line(&text, line), "{text}");
    }
    let lines = expect(&project, 0, "list --conformance --rules --format json").stdout;
    assert_eq!(lines.lines().count(), Check::all_with_relayed().count());
    for (line, check) in lines.lines().zip(Check::all_with_relayed()) {
        let listed: Value = serde_json::from_str(line).unwrap();
        assert_eq!(listed["name"], check.name);
        assert_eq!(listed["level"], check.level.as_str());
        assert_eq!(listed["rule"], check.rule);
        assert_eq!(listed["source"], check.source);
        assert_eq!(listed["needs"], json!(check.needs));
        assert!(text.contains(&format!("\n  {}\n  source: {}\n", check.rule, check.source)));
    }
    for flag in ["--server=lib", "--config=tests.json"] {
        let refused = expect(&project, 1, &format!("list --conformance --rules {flag}"));
        assert!(refused.stderr.contains("prints every check"), "{refused:?}");
    }
}
