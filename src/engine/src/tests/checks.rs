//! How the conformance checks of one target share servers and controls.

use super::{Bench, parallel, peer, summaries, target};
use crate::Ending::{Exited, Signalled};
use crate::fake::Script;
use crate::{Command, Reason, Rules, RunOptions, Stream};
use serde_json::{Value, json};
use thrift_cross_matrix::PEER_PROGRAM;

const PASSED: &str = "0: passed";

/// The program `a` in one role, against the peer with each of `checks` in the other.
fn bench(peer_is: &str, checks: &[&str]) -> Bench {
    let other_is = if peer_is == "server" { "client" } else { "server" };
    let of_check = |(position, check): (usize, &&str)| {
        let command = json!({"command": [PEER_PROGRAM, format!("--check={check}")]});
        target(&format!("check{position}"), json!({peer_is: command, other_is: null}))
    };
    let tested = target("a", json!({peer_is: null}));
    let targets: Vec<Value> = checks.iter().enumerate().map(of_check).chain([tested]).collect();
    let mut bench = Bench::new(Rules::LINUX, targets);
    bench.definition.checks = peer::checks();
    bench
}

fn check_of(command: &Command) -> &str {
    command.args[0].strip_prefix("--check=").unwrap()
}

fn client_prints(text: &str, status: i32) -> Script {
    Script::exits(10, status).prints(1, Stream::Stderr, text)
}

fn tested() -> Script {
    client_prints("TESTED it\n", 0)
}

#[test]
fn checks_share_a_server_unasked_also_after_one_that_was_not_tested() {
    let bench = bench("client", &["uuid", "unknown-fields", "empty-frame"]);
    bench.platform.scripts("a-server", [Script::listens(0)]);
    let lacking = client_prints("NOT TESTED it lacks m\n", 0);
    bench.platform.scripts(PEER_PROGRAM, [tested(), lacking, tested()]);
    assert_eq!(summaries(&bench.run()), [PASSED, "skipped: not tested: it lacks m", PASSED]);
    assert_eq!(bench.starts_of("a-server"), 1);
}

#[test]
fn a_short_run_spreads_its_checks_over_more_servers() {
    for (checks, servers) in [(48, 12), (640, 20)] {
        let bench = bench("client", &vec!["uuid"; checks]);
        bench.platform.scripts("a-server", [Script::listens(0)]).scripts(PEER_PROGRAM, [tested()]);
        bench.run();
        assert_eq!(bench.starts_of("a-server"), servers);
    }
}

#[test]
fn neighbouring_checks_get_different_servers() {
    let bench = bench("client", &["uuid"; 8]);
    bench.platform.scripts("a-server", [Script::listens(0)]).scripts(PEER_PROGRAM, [tested()]);
    let mut started = Vec::new();
    bench.watch(|_, event| {
        started.extend(matches!(event.kind, crate::EventKind::CaseStarted).then_some(event.index));
    });
    assert_eq!(started[..2], [0, 1]);
}

#[test]
fn each_check_that_may_hang_starts_first_on_a_fresh_server() {
    let bench = bench("client", &["uuid", "huge-length", "huge-length", "unknown-fields"]);
    bench.platform.scripts("a-server", [Script::listens(0)]);
    bench.platform.program(PEER_PROGRAM, |command| match check_of(command) {
        "huge-length" => client_prints("SHOULD m\n", 0),
        _ => tested(),
    });
    let mut started = Vec::new();
    let outcomes = bench.watch(|_, event| {
        started.extend(matches!(event.kind, crate::EventKind::CaseStarted).then_some(event.index));
    });
    assert_eq!(started[..2], [1, 2]);
    for outcome in &outcomes[1..3] {
        assert_eq!(outcome.reasons(), [Reason::First]);
        assert!(outcome.attempts[0].broken_should.is_some());
    }
}

#[test]
fn a_server_that_dies_some_time_after_a_check_that_may_hang_still_fails() {
    for options in [RunOptions::default(), parallel(1), parallel(3)] {
        let bench = bench("client", &["huge-length", "uuid"]).with(options);
        let dies = Script::listens(0).ends(70, Signalled(11));
        bench.platform.scripts("a-server", [dies, Script::listens(0)]);
        bench.platform.scripts(PEER_PROGRAM, [tested()]);
        let summary = bench.run()[1].summary();
        assert!(summary.ends_with("also served the checks before this one"), "{summary}");
    }
}

#[test]
fn clients_that_may_hang_start_first() {
    let bench = bench("server", &["uuid", "huge-length"]);
    serve_checks(&bench);
    bench.platform.scripts("a-client", [Script::exits(10, 0)]);
    bench.run();
    assert_eq!(check_of(&bench.platform.started()[0]), "huge-length");
}

#[test]
fn what_a_shared_server_shows_counts_only_on_a_fresh_one_and_is_no_rerun() {
    let findings = [("FAILED m\n", 1), ("SHOULD m\n", 0), ("BLOCKED BY void\n", 0)];
    for (text, status) in findings {
        let bench = bench("client", &["uuid", "empty-frame"]);
        bench.platform.scripts("a-server", [Script::listens(0)]);
        bench.platform.scripts(PEER_PROGRAM, [tested(), client_prints(text, status), tested()]);
        let second = bench.run().remove(1);
        assert_eq!(second.reasons(), [Reason::First, Reason::Confirmation]);
        assert_eq!((second.summary(), second.reruns()), (PASSED.into(), 0));
        assert_eq!(second.attempts[1].finding(), None);
        assert_eq!(bench.starts_of("a-server"), 2);
    }
}

#[test]
fn a_server_that_dies_of_a_more_basic_check_fails_only_that_one() {
    let bench = bench("client", &["uuid"]);
    bench.platform.scripts("a-server", [Script::listens(0).ends(5, Signalled(11))]);
    bench.platform.scripts(PEER_PROGRAM, [client_prints("BLOCKED BY void\n", 0)]);
    assert_eq!(bench.one().summary(), "skipped: not tested: blocked by `void`");
}

/// Two cases at once, of which the first's client has these scripts in turn.
fn beside_another<const N: usize>(check: &str, clients: [Script; N]) -> (String, Vec<Reason>) {
    let mut bench = bench("client", &[check]).with(parallel(2));
    let other = json!([target("b", json!({"protocols": ["other"]}))]).to_string();
    bench.definition.targets.push(thrift_cross_matrix::Source::new("more.json", other));
    bench.platform.scripts("a-server", [Script::listens(0)]).scripts(PEER_PROGRAM, clients);
    bench.platform.scripts("b-server", [Script::listens(0)]);
    bench.platform.scripts("b-client", [Script::exits(9000, 0)]);
    let outcome = bench.run().remove(0);
    (outcome.summary(), outcome.reasons())
}

#[test]
fn a_silence_that_load_may_have_caused_gives_no_broken_should_and_no_skip() {
    for text in ["SHOULD m\nNO ANSWER m\n", "BLOCKED BY void\nNO ANSWER m\n"] {
        let silent = Script::exits(3000, 0).prints(1, Stream::Stderr, text);
        let starved = beside_another("empty-frame", [silent.clone().busy(0.1, 0.2), tested()]);
        assert_eq!(starved, (PASSED.into(), vec![Reason::First, Reason::Crowded]));
        assert_eq!(beside_another("empty-frame", [silent]).1, [Reason::First]);
    }
}

fn serve_checks(bench: &Bench) {
    bench.platform.program(PEER_PROGRAM, |command| {
        let heading =
            if check_of(command).starts_with("wrong-") { "WRONG ON PURPOSE" } else { "TESTED" };
        Script::listens(0).prints(3, Stream::Stderr, format!("{heading} a reply\n"))
    });
}

#[test]
fn a_client_that_fails_on_usual_replies_is_put_to_that_control_twice_for_all_checks() {
    let bench = bench("server", &["uuid", "unknown-fields", "empty-frame", "wrong-value"]);
    serve_checks(&bench);
    bench.platform.scripts("a-client", [Script::exits(10, 1)]);
    assert_eq!(summaries(&bench.run()), ["skipped: not tested: blocked by `usual-replies`"; 4]);
    assert_eq!(bench.starts_of("a-client"), 4 + 2);
}

#[test]
fn a_failure_in_the_needed_checks_own_case_is_one_of_the_two_that_block() {
    let blocked = "skipped: not tested: blocked by `usual-replies`";
    let failed = "65: the client failed after a reply";
    // The starts are the needed check's own case, the case that needs it, and then the controls.
    for (statuses, second, starts) in [([1, 1, 1, 0], blocked, 3), ([1, 1, 0, 1], failed, 3)] {
        let bench = bench("server", &["usual-replies", "uuid"]).with(parallel(1));
        serve_checks(&bench);
        bench.platform.scripts("a-client", statuses.map(|status| Script::exits(10, status)));
        let summary = bench.run()[1].summary();
        assert!(summary.starts_with(second), "{summary}");
        assert_eq!(bench.starts_of("a-client"), starts);
    }
}

#[test]
fn a_failure_that_a_retry_has_made_good_is_not_one_of_those_two() {
    let options = RunOptions { retry_count: 1, ..parallel(1) };
    let bench = bench("server", &["usual-replies", "uuid"]).with(options);
    serve_checks(&bench);
    // Two starts each for the needed check's own case, and after the other's first, for its control.
    bench.platform.scripts("a-client", [1, 0, 1, 1, 0, 1].map(|status| Script::exits(10, status)));
    let summary = bench.run()[1].summary();
    assert!(summary.starts_with("65: the client failed after a reply"), "{summary}");
}

#[test]
fn a_failure_that_load_may_have_caused_is_not_one_of_those_two() {
    let bench = bench("server", &["usual-replies", "uuid"]).with(parallel(2));
    serve_checks(&bench);
    let starved = Script::exits(1000, 1).busy(0.1, 0.9);
    let fails_later = Script::exits(3000, 1);
    let passes = || Script::exits(10, 0);
    // The third start is the rerun of the first, and the last two are the control.
    let scripts = [starved, fails_later, passes(), Script::exits(10, 1), passes()];
    bench.platform.scripts("a-client", scripts);
    let summaries = summaries(&bench.run());
    assert_eq!(summaries[0], PASSED);
    assert!(summaries[1].starts_with("65: the client failed after a reply"), "{summaries:?}");
}

#[test]
fn a_control_that_fails_only_once_blocks_nothing() {
    let bench = bench("server", &["uuid"]);
    serve_checks(&bench);
    bench.platform.scripts("a-client", [1, 1, 0].map(|status| Script::exits(10, status)));
    assert!(bench.one().summary().starts_with("65: the client failed after a reply"));
}

#[test]
fn a_block_by_a_must_that_is_not_selected_fails_unless_that_is_a_known_failure() {
    let failed = "64: server breaks `uuid`, which this check needs and the selection leaves out";
    let skipped = "skipped: not tested: blocked by `uuid`";
    for (known, summary) in [(None, failed), (Some("a-check0_binary_buffered-ip"), skipped)] {
        let mut bench = bench("client", &["uuid", "unknown-fields"]);
        bench.selection.client = vec!["check1".into()];
        bench.definition.known_failures.entries.extend(known.map(String::from));
        bench.platform.scripts("a-server", [Script::listens(0)]);
        bench.platform.scripts(PEER_PROGRAM, [client_prints("BLOCKED BY uuid\n", 0)]);
        assert_eq!(bench.one().summary(), summary);
    }
}

#[test]
fn a_server_that_ends_badly_only_when_it_is_shared_still_fails() {
    let leaks = Script::listens(0).on_signal(0, Exited(23));
    let dies = Script::listens(0).ends(70, Signalled(11));
    for (shared, second_client) in
        [(leaks, tested()), (dies, client_prints("BLOCKED BY void\n", 0))]
    {
        let bench = bench("client", &["uuid", "unknown-fields"]);
        bench.platform.scripts("a-server", [shared, Script::listens(0)]);
        bench.platform.scripts(PEER_PROGRAM, [tested(), second_client, tested()]);
        let summary = bench.run()[1].summary();
        assert!(summary.starts_with("64: server "), "{summary}");
        assert!(summary.ends_with("also served the checks before this one"), "{summary}");
    }
}

#[test]
fn a_client_that_cannot_fail_is_no_finding_of_the_other_checks() {
    let bench = bench("server", &["uuid", "wrong-value"]);
    serve_checks(&bench);
    bench.platform.scripts("a-client", [Script::exits(10, 0)]);
    bench.platform.set_unanswered(Script::exits(1, 0));
    assert_eq!(summaries(&bench.run()), ["skipped: not tested: blocked by `usual-replies`"; 2]);
}

#[test]
fn a_client_that_hangs_or_crashes_after_a_wrong_reply_fails() {
    let crash = Script::default().ends(10, Signalled(11));
    for (client, words) in [(Script::default(), "did not end"), (crash, "crashed")] {
        let bench = bench("server", &["wrong-value"]);
        serve_checks(&bench);
        bench.platform.scripts("a-client", [client, Script::exits(10, 0)]);
        let summary = bench.one().summary();
        assert!(summary.contains(&format!(": the client {words} after a reply")), "{summary}");
    }
}

#[test]
fn a_broken_should_blocks_another_and_hides_no_crash_or_hang() {
    let passes = || Script::exits(10, 0);
    let crashes = Script::default().ends(10, Signalled(11));
    let hangs = Script::default;
    // The second and third start are for the check that this one needs.
    for (first, last, words) in [
        (passes(), passes(), "blocked by `wrong-first`"),
        (crashes, passes(), "the client crashed"),
        (hangs(), hangs(), "even when the server closes"),
    ] {
        let bench = bench("server", &["wrong-second"]);
        serve_checks(&bench);
        bench.platform.scripts("a-client", [first, passes(), passes(), last]);
        let summary = bench.one().summary();
        assert!(summary.contains(words), "{summary}");
    }
}

#[test]
fn a_broken_should_that_holds_with_less_load_has_taken_no_rerun_to_pass() {
    let bench = bench("server", &["empty-frame", "uuid"]).with(parallel(2));
    serve_checks(&bench);
    let starved = Script::exits(1000, 1).busy(0.1, 0.9);
    let passes = Script::exits(2000, 0);
    bench.platform.scripts("a-client", [starved, passes.clone(), passes, Script::exits(10, 1)]);
    let outcome = bench.run().remove(0);
    assert_eq!(outcome.reasons(), [Reason::First, Reason::Crowded]);
    assert!(outcome.attempts[1].broken_should.is_some());
    assert_eq!((outcome.summary(), outcome.reruns()), (PASSED.into(), 0));
}

#[test]
fn the_failure_that_a_check_asks_for_is_not_run_again_for_load() {
    let bench = bench("server", &["wrong-value", "uuid"]).with(parallel(2));
    serve_checks(&bench);
    let starved = Script::default().ends(1000, Exited(1)).busy(0.1, 0.9);
    bench.platform.scripts("a-client", [starved, Script::exits(2000, 0)]);
    let outcome = bench.run().remove(0);
    assert_eq!((outcome.summary(), outcome.reasons()), (PASSED.into(), vec![Reason::First]));
}
