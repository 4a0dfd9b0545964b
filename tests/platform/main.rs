//! What each system's platform must make of programs that misbehave. The steps of the programs are
//! explained in `tests/actor/actor.rs`.
//!
//! Cargo runs these tests on Linux, and GN packages the same ones for a device. After each, the
//! system's module also checks that no process is left.

#[cfg_attr(target_os = "fuchsia", path = "fuchsia.rs")]
#[cfg_attr(target_os = "linux", path = "linux.rs")]
mod system;

use serde_json::{Value, json};
use system::{ABORT, PAGE_FAULT};

/// On Fuchsia the runner learns that a server listens by connecting to it.
const SERVE: &str = "serve:anyone";
const SERVE_ONE: &str = "accept:anyone";

/// What became of the one case of a target.
#[derive(Debug)]
struct Seen {
    code: i32,
    /// Empty for a pass.
    message: String,
    /// Of both programs, on both streams.
    output: String,
    /// The side that left each process behind.
    strays_of: Vec<String>,
}

/// How a system names an ending that a program did not choose.
struct Crash {
    code: i32,
    words: &'static str,
}

/// Its limits are long, so that a slow device does not trip them.
fn pair(server_steps: &str, client_steps: &str) -> Value {
    let side = |steps: &str| {
        let command = [system::actor()].into_iter().chain(steps.split_whitespace());
        json!({"command": Vec::from_iter(command)})
    };
    json!({
        "name": "a",
        "server": side(server_steps),
        "client": side(client_steps),
        "protocols": ["binary"],
        "transports": ["buffered"],
        "sockets": ["ip"],
        "delay": 60,
        "timeout": 60,
    })
}

fn with_limit(mut target: Value, key: &str) -> Value {
    target[key] = 1.into();
    target
}

#[track_caller]
fn expect(target: Value, code: i32, message: &str) -> Seen {
    let seen = system::run(target);
    assert_eq!((seen.code, &*seen.message), (code, message));
    seen
}

#[test]
fn a_right_pair_passes_and_its_output_arrives() {
    let seen = expect(pair(&format!("out:one err:two {SERVE}"), "call out:three err:four"), 0, "");
    for line in ["one\n", "two\n", "three\n", "four\n"] {
        assert!(seen.output.contains(line), "{seen:?}");
    }
    assert!(seen.strays_of.is_empty(), "{seen:?}");
}

#[test]
fn a_program_has_its_folder_its_variables_and_an_empty_input() {
    let mut target = pair(&format!("stdin mark:here {SERVE}"), "stdin await:here:1 call");
    target["server"]["env"] = json!({"ID": "7"});
    expect(target.clone(), 64, "client exited 64: unknown or set-up failed");
    target["client"]["env"] = json!({"ID": "7"});
    expect(target, 0, "");
}

#[test]
fn the_exit_status_of_a_client_is_its_code() {
    expect(pair(SERVE, "call exit:1"), 1, "client exited 1");
    expect(pair(SERVE, "call exit:10"), 10, "client exited 10: structs, exceptions");
    expect(pair(SERVE, "call exit:128"), 128, "client exited 128");
}

#[test]
fn a_client_that_cannot_fail_does_not_pass() {
    let message = "client passes with no working server: it also exits 0 against one that hangs up; \
                   if it makes only oneway calls, give its target the key \"idl\"";
    expect(pair(SERVE, "exit:0"), 64, message);
}

#[test]
fn a_client_that_faults_or_panics_has_crashed() {
    expect(pair(SERVE, "call crash"), PAGE_FAULT.code, &format!("client {}", PAGE_FAULT.words));
    let seen = expect(pair(SERVE, "call panic"), ABORT.code, &format!("client {}", ABORT.words));
    assert!(seen.output.contains("the actor was told to panic"), "{seen:?}");
}

#[test]
fn a_crash_is_no_time_out_however_long_the_system_takes_over_it() {
    let target = with_limit(pair(SERVE, "crash"), "timeout");
    expect(target, PAGE_FAULT.code, &format!("client {}", PAGE_FAULT.words));
}

#[test]
fn a_client_that_hangs_times_out() {
    expect(with_limit(pair(SERVE, "hang"), "timeout"), 128, "client timed out after 1 s");
}

#[test]
fn a_server_that_never_listens_fails() {
    let target = with_limit(pair("bind hang", "call"), "delay");
    expect(target, 64, "server did not listen within 1 s");
}

#[test]
fn a_server_that_ends_before_it_listens_fails() {
    expect(pair("exit:0", "call"), 64, "server exited 0 before it listened");
    expect(pair("crash", "call"), 64, &format!("server {} before it listened", PAGE_FAULT.words));
}

#[test]
fn a_server_that_ends_after_its_reply_spoils_the_pass() {
    let endings = [("exit:0", "exited 0"), ("crash", PAGE_FAULT.words), ("panic", ABORT.words)];
    for (step, words) in endings {
        let target = pair(&format!("{SERVE_ONE} mark:replied {step}"), "call await:replied:1");
        expect(target, 64, &format!("server {words} before it was told to stop"));
    }
}

#[test]
fn a_process_that_either_side_leaves_behind_is_ended_and_reported() {
    let leave = "daemon:mark:up+hang await:up:1";
    let seen = expect(pair(SERVE, &format!("{leave} call")), 0, "");
    assert_eq!(seen.strays_of, ["client"]);
    let seen = expect(pair(&format!("{leave} {SERVE}"), "call"), 0, "");
    assert_eq!(seen.strays_of, ["server"]);
}

#[test]
fn a_flood_of_output_holds_nothing_up_and_hides_no_last_words() {
    let server = format!("errflood:2000000 err:server-done {SERVE}");
    let seen = expect(pair(&server, "call flood:2000000 out:client-done"), 0, "");
    assert!(seen.output.contains("server-done\n") && seen.output.contains("client-done\n"));
}

#[test]
fn a_missing_program_fails_and_is_named() {
    let mut target = pair(SERVE, "call");
    target["client"]["command"] = json!(["absent"]);
    let seen = system::run(target);
    let start = "client a is not built: there is no program absent in ";
    assert!(seen.code == 64 && seen.message.starts_with(start), "{seen:?}");
}

#[test]
fn cancelling_a_run_ends_its_programs_and_their_children() {
    let child = "daemon:mark:up+hang";
    let target = pair(&format!("{child} {SERVE}"), &format!("{child} call mark:up hang"));
    system::cancel_at(target, "up", 3);
}
