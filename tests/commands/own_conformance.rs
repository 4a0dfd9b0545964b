//! `--conformance` of a user's own service, whose messages the runner's relay rewrites.

use crate::cli_support::{assert_has, expect};
use crate::device::Trait::{self, *};
use crate::device::{project, target};
use crate::support::{Project, RUNNER, with};
use serde_json::{Value, json};
use std::collections::BTreeSet;
use thrift_cross_conformance::Check;

fn plain(server: &[Trait], client: &[Trait]) -> Project {
    project(server, client, json!({}))
}

/// The pairs of the last run's cases that have passed, or else failed, as `SERVER-CLIENT`.
fn pairs(project: &Project, have_passed: bool) -> BTreeSet<String> {
    let results = project.json("results.json");
    let rows = results["results"].as_array().unwrap().iter().filter(|row| row[5] == have_passed);
    rows.map(|row| format!("{}-{}", row[0].as_str().unwrap(), row[1].as_str().unwrap())).collect()
}

#[track_caller]
fn assert_failed(project: &Project, expected: &[&str]) {
    assert_eq!(Vec::from_iter(pairs(project, false)), expected);
}

fn listed(project: &Project, flags: &str) -> Vec<String> {
    let names = expect(project, 0, &format!("list --conformance {flags}")).stdout;
    names.lines().map(String::from).collect()
}

/// The programs fail if a message loses its token, or gains a field that their IDL knows.
#[test]
fn a_sound_pair_is_tested_by_every_check_and_breaks_none() {
    let mut passed = BTreeSet::new();
    for (protocol, transport) in
        [("binary", "http"), ("compact", "zlib"), ("json", "buffered"), ("header", "framed")]
    {
        let project =
            project(&[], &[], json!({"protocols": [protocol], "transports": [transport]}));
        let ran = expect(&project, 0, "run --conformance");
        assert!(!ran.stdout.contains("broken should"), "{}", ran.stdout);
        passed.extend(pairs(&project, true));
    }
    for check in Check::relay_checks() {
        let name = check.spec.name;
        let pair = match check.tested.as_str() {
            "client" => format!("daemon.{name}-host"),
            _ => format!("daemon-host.{name}"),
        };
        assert!(passed.contains(&pair), "{pair} was not tested");
    }
}

#[test]
fn a_flaw_gives_one_finding_that_names_its_side() {
    for (flaw, check) in
        [(RefusesUnknownFields, "unknown-fields"), (NeedsFieldsInOrder, "fields-out-of-order")]
    {
        let project = plain(&[flaw], &[]);
        let ran = expect(&project, 1, "run --conformance");
        assert_failed(&project, &[&format!("daemon-host.{check}")]);
        assert_has(&ran.stdout, &format!("{check} must FAILED 1/1 ok"));
        assert_has(&ran.stdout, &format!("FAILED: {check}, daemon server, on binary_framed"));

        let project = plain(&[], &[flaw]);
        let ran = expect(&project, 1, "run --conformance");
        assert_failed(&project, &[&format!("daemon.{check}-host")]);
        assert_has(&ran.stdout, &format!("FAILED: {check}, host client, on binary_framed"));
    }
}

#[test]
fn a_finding_shows_what_was_sent_and_is_an_ordinary_failure() {
    let case = "daemon.unknown-fields-host_binary_framed-ip";
    let project = plain(&[], &[RefusesUnknownFields]);
    let ran = expect(&project, 1, "run --conformance --client host --junit junit.xml");
    for words in [
        "at: the pair failed after the reply to load",
        "as bytes: 80 01 00 02 00 00 00 04 6c 6f 61 64 00 00 00 01 02 00 0c 01",
        "received: client exited 1",
        "it said: error: unknown field 12",
        "not tested: blocked by `unknown-fields`",
    ] {
        assert_has(&ran.stdout, words);
    }
    assert_has(&project.read("junit.xml"), "the pair failed after the reply to load");
    assert_has(&expect(&project, 1, "run --conformance --rerun-failed").stdout, "1 failed of 1");
    assert_has(&expect(&project, 1, &format!("suite run --conformance {case}")).stdout, case);

    // A fault must not be lost with the case that would report it.
    let blocked = expect(&project, 1, "run --conformance --server daemon.distant-fields");
    assert_has(&blocked.stdout, "client breaks `unknown-fields`, which this check needs");

    project.write("known_failures_Linux.json", json!([case]).to_string());
    assert_has(&expect(&project, 0, "run --conformance -R unknown").stdout, "must ok known 1/1");
    assert!(!expect(&project, 0, "run").stdout.contains("name no case"));
}

#[test]
fn a_side_that_dies_of_a_should_breaks_no_more_than_that() {
    let project = plain(&[DiesOfUuid], &[DiesOfUuid]);
    let ran = expect(&project, 0, "run --conformance -R unknown-uuid");
    assert_has(&ran.stdout, "unknown-uuid-field should should 1/1 should 1/1");
}

#[test]
fn a_pair_that_fails_in_the_usual_form_fails_once_and_passes_nothing() {
    let pairs_that_fail: [(&[Trait], &[Trait]); 3] =
        [(&[KnowsNoMethod], &[]), (&[DiesAfterClose], &[]), (&[], &[IgnoresFailure])];
    for (server, client) in pairs_that_fail {
        let project = plain(server, client);
        let ran = expect(&project, 1, "run --conformance");
        assert_failed(&project, &["daemon-host.usual-pair"]);
        assert_eq!(pairs(&project, true), BTreeSet::new());
        assert_has(&ran.stdout, "not tested: blocked by `usual-pair`");
    }
}

#[test]
fn each_side_is_held_to_its_own_idl() {
    let project = plain(&[OmitsRequiredField], &[]);
    expect(&project, 0, "run");
    let ran = expect(&project, 1, "run --conformance -R matches-idl");
    assert_failed(&project, &["daemon-host.matches-idl"]);
    assert_has(&ran.stdout, "in success: expected the required field name");

    let project = plain(&[], &[OmitsRequiredField]);
    expect(&project, 1, "run --conformance -R matches-idl");
    assert_failed(&project, &["daemon.matches-idl-host"]);

    let mut targets = project.json("tests.json");
    targets[1]["idl"] = "lenient.thrift".into();
    project.write("tests.json", targets.to_string());
    project.write("lenient.thrift", crate::device::IDL.replace("required", "optional"));
    expect(&project, 0, "run --conformance -R matches-idl");
}

#[test]
fn a_check_that_changes_no_message_is_not_tested() {
    let project = project(&[], &[OnlyLogs], json!({"protocols": ["json"]}));
    let ran = expect(&project, 1, "run --conformance -R json-exponents");
    assert_has(&ran.stdout, "not tested: the check changed no message (2 cases)");
    assert_has(&ran.stdout, "Nothing was tested");
}

#[test]
fn a_server_of_http_1_0_gets_no_chunks() {
    let project = project(&[SpeaksHttp1_0], &[], json!({"transports": ["http"]}));
    let ran = expect(&project, 0, "run --conformance -R http-(chunked|lower)");
    assert_has(&ran.stdout, "http-lower-case must ok ok");
    assert_has(&ran.stdout, "http-chunked must not tested not tested");
}

#[test]
fn bodies_in_gzip_are_read_and_rewritten() {
    let project = project(&[Gzips], &[Gzips], json!({"transports": ["http"]}));
    let ran = expect(&project, 0, "run --conformance -R matches-idl|unknown-fields");
    assert_has(&ran.stdout, "matches-idl must ok ok");
    assert_has(&ran.stdout, "unknown-fields must ok ok");
}

#[test]
fn a_client_that_waits_for_an_interim_response_is_not_held_up() {
    let project = project(&[], &[ExpectsContinue], json!({"transports": ["http"]}));
    let ran = expect(&project, 0, "run --conformance -R matches-idl|split-bytes");
    assert_has(&ran.stdout, "matches-idl must ok ok");
    assert_has(&ran.stdout, "split-bytes must not tested not tested");
}

#[test]
fn traffic_that_cannot_be_read_is_no_finding_of_a_form_and_no_pass() {
    let project = plain(&[SpeaksCompact], &[SpeaksCompact]);
    let ran = expect(&project, 1, "run --conformance");
    assert_failed(&project, &["daemon-host.matches-idl", "daemon.matches-idl-host"]);
    assert_eq!(Vec::from_iter(pairs(&project, true)), ["daemon-host.usual-pair"]);
    assert_has(&ran.stdout, "not tested: the relay cannot read what the client sent");

    // The relay waits for the rest of a frame, and so holds the pair up.
    let project =
        crate::device::project(&[OverstatesLength], &[OverstatesLength], json!({"timeout": 2}));
    let ran = expect(&project, 1, "run --conformance -R split-bytes");
    assert_has(&ran.stdout, "Nothing was tested");
}

#[test]
fn another_service_on_the_connection_is_left_as_it_is() {
    let project = project(&[], &[Multiplexes], json!({"protocols": ["multic"]}));
    let ran = expect(&project, 0, "run --conformance -R (unknown-fields|matches-idl|long-sizes)");
    assert_has(&ran.stdout, "0 failed of 6 tests");
}

#[test]
fn messages_beyond_those_that_are_changed_arrive_whole() {
    let project = project(&[], &[Loads(300)], json!({"transports": ["zlib", "http"]}));
    let ran = expect(&project, 0, "run --conformance -R daemon.unknown-nested");
    assert_has(&ran.stdout, "0 failed of 2 tests");
}

#[test]
fn a_pair_that_cannot_be_rewritten_is_told_so() {
    let only_tls = project(&[], &[], json!({"sockets": ["ip-ssl"]}));
    assert_has(&expect(&only_tls, 1, "run --conformance").stdout, "cannot rewrite TLS");
    let unknown = project(&[], &[], json!({"transports": ["sasl"]}));
    assert_has(&expect(&unknown, 1, "run --conformance").stdout, "cannot read binary over sasl");
}

#[test]
fn a_selection_names_the_side_to_test_the_pair_or_one_check() {
    let project = plain(&[], &[]);
    let on = |socket| {
        let targets = [target("daemon", "server", &[]), target("host", "client", &[])];
        targets.map(|it| with(it, json!({"sockets": [socket]})))
    };
    project.write("tests.json", json!([on("ip"), on("ip-ssl")].concat()).to_string());
    let all = listed(&project, "");
    assert!(all.iter().all(|name| name.ends_with("_binary_framed-ip")), "{all:?}");
    let starting = |start| Vec::from_iter(all.iter().filter(|it| it.starts_with(start)).cloned());
    assert_eq!(listed(&project, "--server daemon"), starting("daemon-host."));
    assert_eq!(
        listed(&project, "--client host"),
        [starting("daemon-host.usual-pair"), starting("daemon.")].concat()
    );
    assert_eq!(listed(&project, "--server daemon --client host"), all);
    assert_eq!(listed(&project, "--client host.split-bytes"), starting("daemon-host.split-bytes"));

    let shards = ["--shard 1/2", "--shard 2/2"].map(|shard| listed(&project, shard)).concat();
    assert_eq!(BTreeSet::from_iter(shards), BTreeSet::from_iter(all));
}

#[test]
fn a_side_may_be_behind_an_agent() {
    let one_side = |target: Value| {
        let project = Project::new([target]);
        project.write("device.thrift", crate::device::IDL);
        project
    };
    let here = one_side(target("host", "client", &[OnlyLogs, IgnoresFailure]));
    let there = one_side(target("daemon", "server", &[NeedsFieldsInOrder, RefusesUnknownFields]));
    let remote = format!("--remote=pc='{RUNNER}' agent --config '{}'", there.path().display());
    assert_has(&here.run(&["run", &remote]).stdout, "0 failed of 1 test");
    let ran = here.run(&["run", "--conformance", "-R", "unknown-fields|split-bytes", &remote]);
    assert_failed(&here, &["daemon@pc-host.unknown-fields"]);
    assert_has(&ran.stdout, "split-bytes must ok not tested");
    let listing = here.run(&["list", "--conformance", &remote]).stdout;
    assert_has(&listing, "daemon.split-bytes@pc-host_binary_framed-ip");
}
