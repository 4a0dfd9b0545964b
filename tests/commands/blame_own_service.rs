//! Whose fault a failure of a user's own service is, on real processes.

use crate::cli_support::{assert_has, expect};
use crate::planted::{Flaw, Habit, Pair, Plan};
use crate::support::{Project, RUNNER, with};
use serde_json::{Value, json};
use thrift_cross_matrix::Role::{self, Client, Server};

/// What the programs keep to: each call and each reply is empty.
const IDL: &str = "service Device { void open(), void reboot(), void close() }";
const CASE: &str = "s-c_binary_framed-ip";

#[test]
#[ignore = "it is the server and the client that the other tests start"]
fn program() {
    crate::planted::run_if_started_as_program();
}

/// Its IDL is in the file `server.thrift` or `client.thrift`.
fn target(name: &str, role: Role, plan: Plan) -> Value {
    let plan = plan.with(Habit::OtherService);
    let arguments = ["--exact", "blame_own_service::program", "--ignored", "--nocapture", "--"];
    let target = Pair::new(plan.clone(), plan).target(name, role, &arguments);
    with(target, json!({"idl": format!("{role}.thrift")}))
}

fn project(
    targets: impl IntoIterator<Item = Value>,
    server_idl: &str,
    client_idl: &str,
) -> Project {
    let project = Project::new(targets);
    project.write("server.thrift", server_idl);
    project.write("client.thrift", client_idl);
    project
}

fn failing_client() -> Plan {
    Plan::flawed(Flaw::Exit, "reboot")
}

fn refusing_server() -> Plan {
    Plan::flawed(Flaw::Exception, "reboot")
}

/// The summary of the case of `s` and `c`, which have the partners `t` and `d` too.
fn among_four([s, t]: [Plan; 2], [c, d]: [Plan; 2]) -> String {
    let targets = [
        target("s", Server, s),
        target("t", Server, t.with(Habit::SplitWrites)),
        target("c", Client, c),
        target("d", Client, d.with(Habit::SplitWrites)),
    ];
    let project = project(targets, IDL, IDL);
    let summary = expect(&project, 1, &format!("run {CASE}")).stdout;
    assert_eq!(project.processes(), [0; 0]);
    summary
}

#[test]
fn a_side_is_held_to_its_idl_in_run_the_suite_and_explain() {
    let targets = [target("s", Server, Plan::right()), target("c", Client, failing_client())];
    let idl = IDL.replace("void reboot", "i32 reboot");
    let project = project(targets, &idl, &idl);
    for (status, words) in [(1, "run"), (1, "suite run --output-dir ."), (0, "explain --server s")]
    {
        let text = expect(&project, status, words).stdout;
        assert_has(&text, "at fault: server s\n");
        assert_has(
            &text,
            "reboot, reply 2, byte 18: expected a result of the type i32, found none",
        );
    }
}

#[test]
fn a_side_on_an_agent_is_held_to_the_idl_that_is_there() {
    let required = IDL.replace("reboot()", "reboot(1: required i32 delay)");
    let there = project([target("c", Client, failing_client())], IDL, &required);
    let here = project([target("s", Server, Plan::right())], IDL, IDL);
    let agent = format!("--remote=x='{RUNNER}' agent --config '{}'", there.path().display());
    let ran = here.run(&["explain", &agent, "s-c@x_binary_framed-ip"]);
    assert_has(
        &ran.stdout,
        "at fault: client c@x\n reboot, call 2, byte 18: expected the required field delay",
    );
}

#[test]
fn a_difference_between_the_idls_accuses_nobody() {
    let targets = [
        target("s", Server, Plan::flawed(Flaw::Exit, "reboot")),
        target("c", Client, Plan::right()),
    ];
    let project = project(targets, &IDL.replace("reboot()", "reboot(1: required i32 delay)"), IDL);
    let text = expect(&project, 1, "run").stdout;
    assert_has(&text, "at fault: unknown\n");
    assert_has(&text, "neither side is accused: reboot, argument delay: the server requires it");
    assert_has(&text, "the case s-c_idl_version-skew compares the whole IDLs");
    let text = expect(&project, 1, "suite run --output-dir .").stdout;
    assert_has(&text, "neither side is accused: reboot, argument delay");
    assert!(!text.contains("not diagnosed"), "{text}");
}

#[test]
fn a_client_that_waits_for_a_reply_to_a_oneway_method_does_not_accuse_the_server() {
    let targets = [
        target("s", Server, Plan::flawed(Flaw::Hang, "close")),
        target("c", Client, Plan::right()),
    ];
    let targets = targets.map(|it| with(it, json!({"timeout": 5})));
    let idl = IDL.replace("void close", "oneway void close");
    let text = expect(&project(targets, &idl, &idl), 1, "run --retry-count 0").stdout;
    assert_has(&text, "at fault: unknown\n");
    assert_has(&text, "last call 3: close {}");
}

#[test]
fn witnesses_name_the_odd_one_out() {
    let text = among_four([refusing_server(), Plan::right()], [Plan::right(), Plan::right()]);
    assert_has(&text, "at fault: server s\n");
    assert_has(&text, "last reply 2: reboot TApplicationException");
    assert_has(&text, "the server t passes with the client d, so this server is the odd one out");
    let text = among_four([Plan::right(), Plan::right()], [failing_client(), Plan::right()]);
    assert_has(&text, "at fault: client c\n");
    assert_has(&text, "this client fails alike with the server t");
}

#[test]
fn witnesses_name_nobody_where_they_may_only_be_less_thorough_or_share_the_fault() {
    let right = Plan::right;
    let calls_less = || right().with(Habit::CallsLess);
    let fails_earlier = Plan::flawed(Flaw::Exit, "open");
    for (servers, clients, words) in [
        (
            [right(), right()],
            [failing_client(), calls_less()],
            "this server passes with the client d",
        ),
        (
            [refusing_server(), right()],
            [right(), calls_less()],
            "this client passes with the server t",
        ),
        (
            [refusing_server(), refusing_server()],
            [right(), right()],
            "this client fails alike with the server t",
        ),
        (
            [refusing_server(), right()],
            [right(), fails_earlier],
            "fails in another way with the client d",
        ),
        (
            [refusing_server(), right()],
            [right(), failing_client()],
            "this server fails alike with the client d",
        ),
    ] {
        let text = among_four(servers, clients);
        assert_has(&text, "at fault: unknown\n");
        assert_has(&text, words);
    }
}

#[test]
fn no_witness_is_the_same_program_under_another_name_or_a_known_failure() {
    let targets = [
        target("s", Server, Plan::right()),
        target("twin", Server, Plan::right()),
        target("c", Client, failing_client()),
        target("d", Client, Plan::right()),
    ];
    let project = project(targets, IDL, IDL);
    crate::cli_support::set_known(&project, &["s-d_binary_framed-ip".into()]);
    let text = expect(&project, 1, &format!("run {CASE}")).stdout;
    assert_has(&text, "at fault: unknown\n");
    assert_has(&text, "this server has no other client to be tried with");
    assert_has(&text, "this client has no other server to be tried with");
}

#[test]
fn a_program_with_its_own_command_line_is_not_tried_without_tls() {
    // The peer is told of TLS by the project, so that no case could turn it off.
    let side = |role: &str, more: &str| json!({"command": ["thrift-cross-peer", role, "--port={port}", "--ssl", more]});
    let project = Project::new([json!({
        "name": "own",
        "server": side("server", "--wrong-reply=testI32"),
        "client": side("client", "--skip=large"),
        "protocols": ["binary"], "transports": ["buffered"], "sockets": ["ip-ssl"],
        "timeout": 60, "delay": 60,
    })]);
    let text = expect(&project, 1, "run").stdout;
    assert_has(&text, "at fault: unknown\n");
    assert_has(&text, "TLS hides the conversation");
}
