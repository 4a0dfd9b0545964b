//! A service of the user's own: its IDL, placeholders, and version skew.

use crate::cli_support::{assert_has, expect};
use crate::support::{ACTOR, Project, RUNNER, target, with};
use serde_json::{Value, json};
use std::os::unix::fs::symlink;

const OLD: &str = "enum Mode { ON = 1 }
    struct Plan { 1: i32 delayS, 2: Mode mode, 3: string note }
    service Device { void reboot(1: Plan plan) }";
const SKEW: &str = "device-host_idl_version-skew";

fn one_side(name: &str, role: &str) -> Value {
    let other = if role == "server" { "client" } else { "server" };
    with(target(name, "serve", "call"), json!({other: null, "idl": format!("{name}.thrift")}))
}

/// The server `device` has [`OLD`], and the client `host` has that with one change.
fn project(from: &str, to: &str) -> Project {
    assert!(OLD.contains(from));
    let project = Project::new([one_side("device", "server"), one_side("host", "client")]);
    project.write("device.thrift", OLD);
    project.write("host.thrift", OLD.replace(from, to));
    project
}

#[test]
fn a_change_that_loses_data_fails_one_more_case_and_is_named() {
    let changes = [
        (
            "i32 delayS",
            "i64 delayS",
            "plan.delayS: the client writes i64, but the server reads i32",
        ),
        ("void reboot", "oneway void reboot", "reboot: oneway for the client only"),
    ];
    for (from, to, words) in changes {
        let project = project(from, to);
        for command in ["run", "run --pairwise", "suite run"] {
            let ran = expect(&project, 1, command);
            assert_has(&(ran.stdout + &ran.stderr), words);
        }
        let results = project.json("results.json");
        let verdicts = results["results"].as_array().unwrap().iter().map(|row| (&row[2], &row[5]));
        assert_eq!(json!(Vec::from_iter(verdicts)), json!([["binary", true], ["idl", false]]));
        assert_eq!(results["details"][1]["blame"], Value::Null);
        assert_has(&project.read(&format!("log/{SKEW}_client.log")), "BREAKS reboot");

        project.write("known_failures_Linux.json", json!([SKEW]).to_string());
        expect(&project, 0, "run");
    }
}

#[test]
fn what_only_one_side_knows_passes_and_is_noted() {
    let changes = [
        ("ON = 1", "ON = 1, OFF = 2", "the server does not know the value OFF (2)"),
        ("plan) }", "plan) void ping() }", "ping: the server has no such method"),
        ("string note", "binary note", "these differ in JSON"),
    ];
    for (from, to, words) in changes {
        let ran = expect(&project(from, to), 0, "run");
        assert_has(&ran.stdout, words);
        assert_has(&ran.stdout, "0 failed of 2 tests");
    }
    let added = expect(&project("note }", "note, 4: optional i8 more }"), 0, "run");
    assert!(!added.stdout.contains("Differences"), "{added:?}");
}

#[test]
fn a_string_for_a_binary_fails_a_pair_that_speaks_json() {
    let project = project("string note", "binary note");
    let on = |protocol| {
        [one_side("device", "server"), one_side("host", "client")]
            .map(|side| with(side, json!({"protocols": [protocol]})))
    };
    project.write("tests.json", json!([on("binary"), on("json")].concat()).to_string());
    assert_has(&expect(&project, 1, &format!("run {SKEW}")).stdout, "these differ in JSON");
}

#[test]
fn the_same_idl_as_another_editor_saves_it_makes_no_further_case() {
    let project = project("", "");
    project.write("host.thrift", format!("\u{feff}// A comment.\n{OLD}").replace('\n', "\r\n"));
    assert_eq!(expect(&project, 0, "list").stdout, "device-host_binary_buffered-ip\n");
}

#[test]
fn a_comparison_alone_does_not_pass_a_run_whose_programs_are_missing() {
    let project = project("plan) }", "plan) void ping() }");
    let unbuilt = with(one_side("host", "client"), json!({"client": {"command": ["./missing"]}}));
    project.write("tests.json", json!([one_side("device", "server"), unbuilt]).to_string());
    assert_has(&expect(&project, 1, "run").stdout, "client host is not built");
}

#[test]
fn init_and_run_give_a_verdict_on_programs_with_flags_of_their_own() {
    let project = Project::empty();
    project.write(
        "idl/device.thrift",
        "include \"types.thrift\" service Other {} service Device { void f(1: types.T t) }",
    );
    project.write("shared/types.thrift", "struct T {}");
    let refused = expect(&project, 1, "init --idl idl/device.thrift -I shared");
    assert_has(&refused.stderr, "name one of Other, Device");

    // The actor would take a generated flag, so the script refuses any.
    let command = |step| {
        let actor = ACTOR.display();
        format!("sh -c 'test $# = 1 && exec {actor} {step} --port=${{1#*:}}' sh localhost:{{port}}")
    };
    let flags = "init --idl idl/device.thrift -I shared --service Device --protocol compact";
    let (server, client) = (command("serve"), command("call"));
    let mut words = Vec::from_iter(flags.split(' '));
    words.extend(["--server", &server, "--client", &client]);
    assert_has(&project.run(&words).stderr, "--transport <NAME>");
    words.push("--transport=framed");
    assert_eq!(project.run(&words).code, Some(0));
    assert_has(&expect(&project, 0, "run").stdout, "0 failed of 1 tests");
    assert_eq!(expect(&project, 0, "list").stdout, "device-device_compact_framed-ip\n");
    assert_has(&project.json("results.json")["commands"].to_string(), "sh localhost:9090");

    let written = project.read("tests.json");
    let again = project.run(&words);
    assert!(again.code == Some(1) && again.stderr.contains(&written[..40]), "{again:?}");
    assert_eq!(project.read("tests.json"), written);
}

#[test]
fn an_agent_sends_its_idl_and_fills_in_its_own_port() {
    let project = project("i32 delayS", "i64 delayS");
    project.write("tests.json", json!([one_side("device", "server")]).to_string());
    let script = format!("exec {} call --port=$PORT", ACTOR.display());
    let client = json!({"command": ["sh", "-c", script], "env": {"PORT": "{port}"}});
    let there = Project::new([with(one_side("host", "client"), json!({"client": client}))]);
    there.write("host.thrift", project.read("host.thrift"));
    let remote = format!("--remote=pc='{RUNNER}' agent --config '{}'", there.path().display());
    let ran = project.run(&["run", &remote]);
    assert_has(&ran.stdout, "device-host@pc_idl_version-skew: the IDLs differ: reboot");
    assert_has(&ran.stdout, "1 failed of 2 tests");
}

#[test]
fn the_exit_status_of_such_a_client_is_not_read_as_groups_of_tests() {
    let changes = json!({"idl": "device.thrift", "protocols": ["binary", "compact"]});
    let project = Project::new([with(target("a", "serve", "call exit:12"), changes)]);
    project.write("device.thrift", OLD);
    let ran = expect(&project, 1, "run --no-diagnosis");
    assert_has(&ran.stdout, "2 of 2 fail (client exited 12)");
    assert!(!ran.stdout.contains("containers"), "{ran:?}");
}

#[test]
fn init_with_one_command_writes_only_that_side() {
    let project = Project::empty();
    project.write("device.thrift", OLD);
    let words = "init --idl device.thrift --protocol binary --transport framed --client ./tool";
    expect(&project, 0, words);
    let target = &project.json("tests.json")[0];
    assert_eq!(
        [&target["server"], &target["client"]],
        [&json!(null), &json!({"command": ["./tool"]})]
    );
}

#[test]
fn choosing_a_protocol_a_transport_or_a_socket_keeps_the_comparison_of_the_chosen_pairs() {
    let project = project("i32 delayS", "i64 delayS");
    let both = json!({"protocols": ["binary", "compact"]});
    let other = json!({"name": "other", "protocols": ["compact"]});
    let host = one_side("host", "client");
    let targets =
        json!([with(one_side("device", "server"), both), host, with(host.clone(), other)]);
    project.write("tests.json", targets.to_string());
    let ordinary = "device-host_binary_buffered-ip\n";
    for flags in ["--protocol binary", "--client host --transport buffered --socket ip"] {
        assert_eq!(
            expect(&project, 0, &format!("list {flags}")).stdout,
            [ordinary, SKEW, "\n"].concat()
        );
    }
    assert_has(&expect(&project, 1, "run --protocol binary").stdout, "the IDLs differ");
    assert_eq!(expect(&project, 0, "list --protocol binary -R buffered").stdout, ordinary);
    let debugged = expect(&project, 0, "run --protocol binary --debug client --debugger env");
    assert!(!debugged.stderr.contains("takes one case"), "{debugged:?}");
}

#[test]
fn shards_must_agree_on_the_idls_and_their_includes() {
    let project = project("enum", "include \"more.thrift\" enum");
    project.write("more.thrift", "struct More {\n1: i32 a }");
    expect(&project, 0, "run --shard 1/2 --output-dir s1");
    let merged = |code, included| {
        project.write("more.thrift", included);
        expect(&project, 0, "run --shard 2/2 --output-dir s2");
        expect(&project, code, "merge s1 s2 --output-dir all")
    };
    merged(0, "\u{feff}struct More {\r\n1: i32 a }");
    assert_has(&merged(1, "struct More {\n1: i64 a }").stderr, "their IDLs differ");
}

#[test]
fn a_failed_comparison_is_mended_by_making_the_idls_the_same_and_not_by_dropping_one() {
    let project = project("i32 delayS", "i64 delayS");
    expect(&project, 1, "run");
    assert_has(&expect(&project, 0, "explain --failed").stdout, "0 of the 1 that fail");
    let targets = project.read("tests.json");
    let without_idls = [one_side("device", "server"), one_side("host", "client")];
    project.write(
        "tests.json",
        json!(without_idls.map(|it| with(it, json!({"idl": null})))).to_string(),
    );
    assert_has(&expect(&project, 1, "run --rerun-failed").stderr, "is no case of this matrix");

    project.write("tests.json", targets);
    project.write("host.thrift", OLD);
    assert_has(&expect(&project, 0, "run --rerun-failed").stderr, "now have the same IDL");
}

#[test]
fn the_reference_peer_against_itself_does_not_pass_for_a_service_that_it_cannot_speak() {
    let project = Project::new([one_side("device", "server")]);
    project.write("device.thrift", OLD);
    assert_has(&expect(&project, 1, "run --with-reference").stderr, "speaks only ThriftTest");
}

#[test]
fn init_takes_variables_before_a_program_and_writes_no_file_that_run_would_refuse() {
    let project = Project::empty();
    project.write("device.thrift", OLD);
    let init = |protocols| {
        let mut words =
            vec!["init", "--idl=device.thrift", "--transport=framed", "--protocol", protocols];
        words.extend(["--server=AT=:{port} ./a=b c=d", "--client=./call {port}"]);
        project.run(&words)
    };
    let refused = init("binary,compact");
    assert!(
        refused.code == Some(1) && refused.stderr.contains("put {protocol} into"),
        "{refused:?}"
    );
    assert_eq!(init("binary").code, Some(0));
    let server = json!({"command": ["./a=b", "c=d"], "env": {"AT": ":{port}"}});
    assert_eq!(project.json("tests.json")[0]["server"], server);
}

#[test]
fn the_includes_of_a_linked_file_are_beside_the_file_itself_as_for_apaches_compiler() {
    let project = Project::empty();
    let main = "include \"plan.thrift\" service Device { void reboot(1: plan.Plan plan) }";
    let plan = "include \"delay.thrift\" struct Plan { 1: delay.Delay delayS }";
    for folder in ["", "one/", "two/", "plain/"] {
        let delay = if matches!(folder, "" | "one/") { "i64" } else { "i32" };
        project.write(&format!("{folder}delay.thrift"), format!("typedef {delay} Delay"));
    }
    project.write("plan.thrift", "struct Plan { 1: string delayS }");
    for folder in ["one", "plain"] {
        project.write(&format!("{folder}/device.thrift"), main);
    }
    for folder in ["two", "plain"] {
        project.write(&format!("{folder}/plan.thrift"), plan);
    }
    symlink("one/device.thrift", project.path().join("device.thrift")).unwrap();
    symlink("../two/plan.thrift", project.path().join("one/plan.thrift")).unwrap();
    expect(&project, 0, "compat device.thrift plain/device.thrift");
}
