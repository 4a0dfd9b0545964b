//! Pairs in which one side has a flaw, and the other does something unusual that is no fault.

use crate::cli_support::{assert_has, expect};
use crate::planted::{Flaw, Habit, Pair, Plan};
use crate::support::Project;
use serde_json::{Value, json};
use thrift_cross_results::{AtFault, Blame};

#[test]
#[ignore = "it is the server and the client that the other tests start"]
fn program() {
    crate::planted::run_if_started_as_program();
}

fn project(pair: &Pair) -> Project {
    pair.project(&["--exact", "blame_planted::program", "--ignored", "--nocapture", "--"])
}

fn blame_in(project: &Project) -> Blame {
    serde_json::from_value(project.json("results.json")["details"][0]["blame"].take()).unwrap()
}

/// The lines of its blame, which must name this side.
#[track_caller]
fn blamed(pair: &Pair, side: AtFault) -> String {
    let project = project(pair);
    let summary = expect(&project, 1, "run").stdout;
    let blame = blame_in(&project);
    assert_eq!(blame.side, side, "{summary}");
    [vec![blame.sentence], blame.evidence].concat().join("\n")
}

#[test]
fn a_slow_server_is_not_blamed_for_a_client_that_never_exits() {
    let pair = Pair::new(Plan::right().with(Habit::Slow), Plan::flawed(Flaw::HangAfterwards, ""));
    let lines = blamed(&Pair { timeout_seconds: 5, ..pair }, AtFault::Client);
    assert_has(&lines, "every answer was right (9 in all), and the client timed out after 5 s");
}

#[test]
fn a_client_that_allows_one_instance_is_not_disturbed() {
    let client = Plan::right().with(Habit::OneInstance);
    let pair = Pair::new(Plan::flawed(Flaw::WrongValue, "testI64"), client);
    assert_has(&blamed(&pair, AtFault::Server), "this client passes with ref as its server");

    // Two servers fail with it, each in its own way.
    let project = project(&pair);
    let Value::Array(mut targets) = project.json("tests.json") else { panic!() };
    let mut second = targets[0].to_string().replace("testI64", "testMap");
    second = second.replace(r#""name":"s""#, r#""name":"t""#);
    targets.push(serde_json::from_str(&second).unwrap());
    project.write("tests.json", json!(targets).to_string());
    let text = expect(&project, 0, "explain --client c -j2").stdout;
    assert_eq!(text.matches("this client passes with ref as its server").count(), 2, "{text}");
}

#[test]
fn the_old_head_on_both_sides_does_not_hide_a_clients_fault() {
    let client = Plan::flawed(Flaw::Exit, "testList").with(Habit::OldHead);
    let lines = blamed(&Pair::new(Plan::right().with(Habit::OldHead), client), AtFault::Client);
    assert_has(&lines, "its last call was testList");
}

#[test]
fn a_large_frame_that_the_server_accepted_does_not_excuse_its_exit() {
    let server = Plan::flawed(Flaw::Exit, "testList").with(Habit::LargeFrame);
    let lines = blamed(&Pair::new(server, Plan::right().with(Habit::LargeFrame)), AtFault::Server);
    assert_has(&lines, "server exited 4");
}

#[test]
fn a_server_of_another_service_is_blamed_for_an_exit_or_a_hang() {
    for flaw in [Flaw::Exit, Flaw::Hang] {
        let server = Plan::flawed(flaw, "reboot").with(Habit::OtherService);
        let pair = Pair::new(server, Plan::right().with(Habit::OtherService));
        let lines = blamed(&Pair { timeout_seconds: 4, ..pair }, AtFault::Server);
        assert!(lines.starts_with("reboot, call 2: ") && !lines.contains("ref"), "{lines}");
    }
}

#[test]
fn the_exit_status_of_another_services_client_names_no_tests() {
    let client = Plan::flawed(Flaw::Exit, "reboot").with(Habit::OtherService);
    let lines =
        blamed(&Pair::new(Plan::right().with(Habit::OtherService), client), AtFault::Unknown);
    assert_has(&lines, "the client exited 4, and the answers cannot be judged");
}

#[test]
fn a_client_that_pipelines_gets_the_open_calls_and_the_servers_line() {
    // The server's pause lets all calls arrive before it closes.
    let server = Plan::flawed(Flaw::Close, "testI64").with(Habit::Slow).with(Habit::Noisy);
    let lines = blamed(&Pair::new(server, Plan::right().with(Habit::Pipelines)), AtFault::Server);
    assert!(lines.starts_with("calls "), "{lines}");
    assert_has(&lines, "to testVoid: the server ");
    assert_has(&lines, "; the server printed: 1:Type 16 not recognized\n");
}

#[test]
fn a_flood_over_zlib_is_blamed_within_a_memory_limit() {
    let pair = Pair::new(Plan::flawed(Flaw::Flood, "testI32"), Plan::right());
    let project = project(&Pair { protocol: "compact", transport: "zlib", ..pair });
    for words in ["run", "suite run --output-dir ."] {
        let mut limited = std::process::Command::new("sh");
        limited.args([
            "-c",
            &format!("ulimit -d 524288 && exec \"$0\" {words}"),
            crate::support::RUNNER,
        ]);
        let ran = limited.current_dir(project.path()).output().unwrap();
        assert_eq!(ran.status.code(), Some(1), "{ran:?}");
        assert_eq!(blame_in(&project).side, AtFault::Server);
    }
}

/// The blame's lines, where a side stops reading at `testString`, which is too large for the socket.
fn blamed_for_not_reading(server: Plan, client: Plan, side: AtFault) -> String {
    let pair = Pair::new(server, client.with(Habit::LargeString));
    blamed(&Pair { socket: "domain", timeout_seconds: 6, ..pair }, side)
}

#[test]
fn a_server_that_stops_reading_a_large_call_is_blamed() {
    let server = Plan::flawed(Flaw::StopsReading, "testI64");
    let lines = blamed_for_not_reading(server, Plan::right(), AtFault::Server);
    assert_has(&lines, "testString, call 4: the server had stopped reading for ");
}

#[test]
fn a_client_that_does_not_read_a_large_reply_is_blamed() {
    let client = Plan::flawed(Flaw::StopsReading, "testString");
    let lines = blamed_for_not_reading(Plan::right(), client, AtFault::Client);
    assert_has(&lines, "testString, reply 4: the client had stopped reading for ");
}
