//! A client that makes only oneway calls passes on the evidence that the server has taken them.

use crate::cli_support::{assert_has, expect};
use crate::device::Trait::{self, *};
use crate::device::project;
use serde_json::json;

#[track_caller]
fn fails(server: &[Trait], client: &[Trait], transport: &str, words: &str) {
    // A server that never reads is waited for until the time is up.
    let timeout = if server.contains(&NeverAccepts) { 2 } else { 60 };
    let project = project(server, client, json!({"transports": [transport], "timeout": timeout}));
    assert_has(&expect(&project, 1, "run").stdout, words);
}

#[test]
fn a_right_pair_passes_on_every_layer_and_through_the_suite() {
    let layers = json!({
        "protocols": ["binary", "json", "header"],
        "transports": ["buffered", "framed", "zlib", "http"],
    });
    let project = project(&[], &[OnlyLogs], layers);
    assert_has(&expect(&project, 0, "run").stdout, "0 failed of 12 tests");
    expect(&project, 0, "suite run");
}

#[test]
fn a_right_pair_passes_whatever_its_habits() {
    let habits: [(&[Trait], Trait); 7] = [
        (&[ComputesBeforeReading], OnlyLogs),
        (&[StartsReadingLate], OnlyLogs),
        (&[], LogsWithTypeCall),
        (&[], ConnectsForEachCall),
        (&[], LeavesByReset),
        (&[], ReadsNothing),
        (&[], Multiplexes),
    ];
    for (server, habit) in habits {
        let project =
            project(server, &[OnlyLogs, habit], json!({"transports": ["framed", "http"]}));
        assert_has(&expect(&project, 0, "run").stdout, "0 failed of 2 tests");
    }
    let closing = project(&[SpeaksHttp1_0], &[OnlyLogs], json!({"transports": ["http"]}));
    expect(&closing, 0, "run");
}

#[test]
fn a_right_pair_passes_with_its_own_ways_of_compressing() {
    expect(&project(&[Gzips], &[OnlyLogs], json!({"transports": ["http"]})), 0, "run");
    let client = [OnlyLogs, EndsStream, IgnoresFailure];
    let ending = project(&[EndsStream], &client, json!({"transports": ["zlib"]}));
    expect(&ending, 0, "run");
    let ran = expect(&ending, 0, "run --conformance -R unknown-fields");
    assert_has(&ran.stdout, "unknown-fields must ok not tested");
    fails(&[HangsUpAfterCall], &client, "zlib", "server did not take the oneway calls");
}

/// The client ignores a failed write, so that only the runner can notice.
#[test]
fn a_server_that_does_not_take_the_calls_fails() {
    let not_taken = "server did not take the oneway calls: it";
    let client = [OnlyLogs, IgnoresFailure];
    fails(&[NeverAccepts], &client, "framed", &format!("{not_taken} did not read to the end"));
    for server in [HangsUpAtOnce, HangsUpAfterCall, SpeaksCompact] {
        fails(&[server], &client, "buffered", not_taken);
    }
    fails(&[ComputesBeforeReading, HangsUpAfterCall], &client, "buffered", not_taken);
    for transport in ["framed", "http"] {
        fails(&[KnowsNoMethod], &client, transport, "answered log with TApplicationException");
    }
    fails(&[HangsUpAfterCall], &[OnlyLogs, IgnoresFailure, ReadsNothing], "http", not_taken);
    for server in [DiesOfCall, DiesAfterClose] {
        fails(&[server], &client, "framed", "server exited 3");
    }
}

#[test]
fn a_client_that_tests_nothing_still_fails() {
    fails(&[], &[CallsNothing], "framed", "client passes without a reply, but it sent no call");
    fails(&[], &[OnlyLogs, StopsMidCall], "framed", "sent what is no whole call");
    fails(&[], &[IgnoresFailure], "framed", "client passes with no working server");
    fails(&[NeverAccepts], &[CallsNothing], "framed", "sent no call");

    let project = project(&[], &[OnlyLogs], json!({}));
    project.write("device.thrift", crate::device::IDL.replace("void log", "void other() void log"));
    assert_has(&expect(&project, 1, "run").stdout, "called log, which is no oneway method");
}

#[test]
fn without_an_idl_the_failure_points_at_the_key() {
    let project = project(&[], &[OnlyLogs, IgnoresFailure], json!({"idl": null}));
    let words = "if it makes only oneway calls, give its target the key \"idl\"";
    assert_has(&expect(&project, 1, "run").stdout, words);
}

#[test]
fn such_a_client_puts_its_server_to_the_checks() {
    let client = [OnlyLogs, IgnoresFailure];
    let sound = expect(&project(&[], &client, json!({})), 0, "run --conformance").stdout;
    assert_has(&sound, "unknown-fields must ok not tested");
    assert_has(&sound, "split-bytes must ok not tested");

    let flawed = project(&[RefusesUnknownFields], &client, json!({}));
    let ran = expect(&flawed, 1, "run --conformance --server daemon");
    assert_has(&ran.stdout, "FAILED: unknown-fields, daemon server");
    assert_has(&ran.stdout, "received: server did not take the oneway calls");
    assert_has(&ran.stdout, "1 failed of");
}

/// Only on the last connection can a server that hangs up be told from one that closes in turn.
#[test]
fn calls_on_an_earlier_connection_pass_no_check() {
    let project = project(&[], &[OnlyLogs, EndsWithEmptyConnection], json!({}));
    let ran = expect(&project, 0, "run --conformance -R usual-pair|unknown-fields");
    assert_has(&ran.stdout, "unknown-fields must not tested not tested");
}
