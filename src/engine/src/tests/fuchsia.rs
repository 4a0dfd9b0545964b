//! The rules that hold on Fuchsia alone. The fake panics if it is sent a signal there.

use super::{Bench, ms, summaries, target};
use crate::fake::Script;
use crate::{Ending, Rules, RunOptions};
use serde_json::{Value, json};

const KILL: i64 = -1024;
const CRASH: i64 = -1028;

fn fuchsia(changes: Value, server: Script, client: Script) -> Bench {
    let bench = Bench::new(Rules::FUCHSIA, [target("a", changes)]);
    bench.platform.scripts("a-server", [server]).scripts("a-client", [client]);
    bench
}

fn summary(server: Script, client: Script) -> String {
    fuchsia(json!({}), server, client).one().summary()
}

fn passes() -> Script {
    Script::exits(10, 0)
}

#[test]
fn a_server_is_killed_at_once_and_that_is_a_good_ending() {
    let bench = fuchsia(json!({"stop_signal": 15}), Script::listens(0), passes());
    assert_eq!(bench.one().summary(), "0: passed");
    assert!(bench.now() < ms(100), "it waited as if for a signal: {:?}", bench.now());
}

#[test]
fn any_other_ending_at_the_kill_is_judged() {
    let at_kill = |code| {
        summary(Script { on_kill: Some(Ending::from_zircon(code)), ..Script::listens(0) }, passes())
    };
    assert_eq!(at_kill(KILL), "0: passed");
    assert_eq!(at_kill(0), "0: passed");
    assert_eq!(at_kill(CRASH), "64: server crashed (return code -1028) when told to stop");
    assert_eq!(at_kill(-1025), "64: server was killed for lack of memory when told to stop");
    let policy = "64: server broke a job policy (return code -1026) when told to stop";
    assert_eq!(at_kill(-1026), policy);
    // On Linux this status would answer SIGHUP.
    assert_eq!(at_kill(129), "64: server exited 129 when told to stop");
}

#[test]
fn a_server_that_ends_before_the_kill_fails_whoever_ended_it() {
    let during_watch =
        |code| summary(Script::listens(0).ends(40, Ending::from_zircon(code)), passes());
    let crashed = "64: server crashed (return code -1028) before it was told to stop";
    assert_eq!(during_watch(CRASH), crashed);
    assert_eq!(during_watch(KILL), "64: server was killed before it was told to stop");
}

#[test]
fn a_crash_that_the_system_holds_is_named_as_a_crash_and_is_not_run_again() {
    let held = |script: Script| Script {
        crashes: Some(ms(20)),
        ..script.ends(8000, Ending::from_zircon(CRASH))
    };
    let server = fuchsia(json!({}), held(Script::listens(0)), passes()).one();
    let crashed = "64: server crashed (return code -1028) before it was told to stop";
    assert_eq!((&*server.summary(), server.reruns()), (crashed, 0));
    let client = fuchsia(json!({}), Script::listens(0), held(Script::default())).one();
    let crashed = "-1028: client crashed (return code -1028)";
    assert_eq!((&*client.summary(), client.reruns()), (crashed, 0));
}

#[test]
fn no_return_code_of_a_client_but_zero_passes() {
    let ending =
        |code| summary(Script::listens(0), Script::default().ends(10, Ending::from_zircon(code)));
    assert_eq!(ending(0), "0: passed");
    assert_eq!(ending(10), "10: client exited 10: structs, exceptions");
    assert_eq!(ending(KILL), "-1024: client was killed");
    assert_eq!(ending(CRASH), "-1028: client crashed (return code -1028)");
    // Return codes have 64 bits, and the low 32 of this one are zero.
    assert_eq!(ending(1 << 32), "2147483647: client exited 2147483647");
}

#[test]
fn a_client_that_hangs_has_timed_out_though_its_ending_is_a_kill() {
    assert_eq!(summary(Script::listens(0), Script::default()), "128: client timed out after 5 s");
}

#[test]
fn clients_are_given_an_address_in_place_of_localhost() {
    let hosts = |changes, client_args: &[&str]| -> [Vec<String>; 2] {
        let client_args = client_args.iter().map(|&arg| arg.into()).collect();
        let bench = fuchsia(changes, Script::listens(0), passes())
            .with(RunOptions { client_args, ..RunOptions::default() });
        bench.run();
        let started = <[_; 2]>::try_from(bench.platform.started()).unwrap();
        started.map(|it| it.args.into_iter().filter(|arg| arg.starts_with("--host")).collect())
    };
    let loopback = [vec![], vec!["--host=127.0.0.1"]];
    assert_eq!(hosts(json!({}), &[]), loopback);
    let written = json!({"client": {"command": ["a-client", "--host=localhost"]}});
    assert_eq!(hosts(written, &[]), loopback);
    assert_eq!(hosts(json!({}), &["--host=::1"]), [vec![], vec!["--host=::1"]]);
    assert_eq!(hosts(json!({}), &["--host", "::1"]), [vec![], vec!["--host"]]);
    let similar = [vec![], vec!["--hostname-check", "--host=127.0.0.1"]];
    assert_eq!(hosts(json!({}), &["--hostname-check"]), similar);
}

#[test]
fn unix_sockets_are_skipped_with_the_reason() {
    let sockets = ["abstract", "domain", "domain-socketactivated", "ip", "ip-ssl"];
    let bench = fuchsia(json!({"sockets": sockets}), Script::listens(0), passes());
    let skipped = "skipped: Fuchsia has no Unix sockets";
    let passed = "0: passed";
    assert_eq!(summaries(&bench.run()), [skipped, skipped, skipped, passed, passed]);
    assert_eq!(bench.starts_of("a-server"), 2);
}

#[test]
fn a_program_that_is_not_in_the_package_fails_though_others_can_run() {
    let bench = Bench::new(Rules::FUCHSIA, [target("a", json!({})), target("b", json!({}))]);
    bench.platform.scripts("a-server", [Script::listens(0)]).scripts("a-client", [passes()]);
    let failed = "64: client b is not built: there is no program b-client in the fake";
    assert_eq!(summaries(&bench.run())[..2], ["0: passed", failed]);
}
