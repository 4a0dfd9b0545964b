//! Load, and a paused runner, never decide a verdict.

use super::{Bench, cases, ms, parallel, summaries, target};
use crate::Ending::{Exited, OutOfMemory};
use crate::fake::Script;
use crate::{EventKind, Outcome, Reason, Rules, Stream};
use serde_json::json;

const TIMED_OUT: &str = "128: client timed out after 5 s";

/// Four cases at once. The first to start follows these scripts, and so do its reruns in turn; the
/// other three pass after four seconds.
fn crowded<const N: usize>(server: Script, clients: [Script; N]) -> Bench {
    let bench = Bench::of(cases(4), [Script::listens(0)], [Script::default()]).with(parallel(4));
    let is_first = |args: &[String]| args[0] == "--protocol=p0000";
    let mut server = Some(server);
    let mut clients = clients.into_iter();
    bench.platform.program("a-server", move |command| {
        server.take_if(|_| is_first(&command.args)).unwrap_or_else(|| Script::listens(0))
    });
    bench.platform.program("a-client", move |command| match is_first(&command.args) {
        true => clients.next().expect("no further attempt"),
        false => Script::exits(4000, 0),
    });
    bench
}

fn first(bench: &Bench) -> (String, Vec<Reason>) {
    let outcomes = bench.run();
    (outcomes[0].summary(), outcomes[0].reasons())
}

fn after_rerun(summary: &str) -> (String, Vec<Reason>) {
    (summary.into(), vec![Reason::First, Reason::Crowded])
}

#[test]
fn a_client_that_is_late_beside_other_cases_has_to_show_it_with_less_load() {
    let held_up = Script::listens(0).busy(0.1, 0.3);
    let starved = Script::listens(0).busy(0.1, 0.9);
    for (server, first_ms) in [(held_up, 6000), (starved, 40_000)] {
        for (again_ms, summary) in [(700, "0: passed"), (6000, TIMED_OUT)] {
            let bench =
                crowded(server.clone(), [first_ms, again_ms].map(|ms| Script::exits(ms, 0)));
            assert_eq!(first(&bench), after_rerun(summary));
        }
    }
    let late_server = crowded(Script::listens(6000).busy(0.1, 0.3), [Script::exits(1, 0)]);
    assert_eq!(first(&late_server), after_rerun("0: passed"));
}

#[test]
fn a_late_start_beside_other_cases_is_tried_alone_though_no_figure_shows_a_cause() {
    let bench = crowded(Script::listens(6000), [Script::exits(1, 0)]);
    let mut company = Vec::new();
    let outcomes = bench.watch(|engine, event| {
        if let EventKind::AttemptStarted { number: 2.., .. } = event.kind {
            company.push(engine.local.scheduler.running() - 1);
        }
    });
    assert_eq!((outcomes[0].summary(), outcomes[0].reasons()), after_rerun("0: passed"));
    assert_eq!(company, [0]);
}

#[test]
fn a_server_that_never_listens_is_tried_alone_once_for_all_its_clients() {
    let clients = ["b", "c", "d"].map(|name| target(name, json!({"server": null})));
    let server = target("a", json!({"client": null, "protocols": ["binary"]}));
    let bench = Bench::new(Rules::LINUX, clients.into_iter().chain([server]));
    for program in ["a-server", "b-client", "c-client", "d-client"] {
        bench.platform.scripts(program, [Script::default()]);
    }
    assert_eq!(summaries(&bench.run()), ["64: server did not listen within 5 s"; 3]);
    assert_eq!(bench.starts_of("a-server"), 3 + 1);
}

#[test]
fn a_time_out_stands_once_the_waiting_is_made_up_for_and_extra_time_has_a_cap() {
    let bench = crowded(Script::listens(0), [Script::default().busy(0.5, 0.2)]);
    assert_eq!(first(&bench), (TIMED_OUT.into(), vec![Reason::First]));
    assert!((ms(6250)..ms(6500)).contains(&bench.now()), "{:?}", bench.now());
    let alone = Bench::pair([Script::listens(0)], [Script::default().busy(0.01, 0.99)]);
    assert_eq!((alone.one().summary(), alone.now()), (TIMED_OUT.into(), ms(50_052)));
}

#[test]
fn threads_that_crowd_each_other_earn_no_time() {
    let bench = Bench::pair([Script::listens(0)], [Script::exits(6000, 0).busy(2.0, 0.75)]);
    assert_eq!(bench.one().summary(), TIMED_OUT);
}

#[test]
fn a_starved_pair_may_have_tripped_a_limit_of_its_own() {
    let gave_up = |waiting_share| Script::exits(1000, 64).busy(0.1, waiting_share);
    let starved = crowded(Script::listens(0), [gave_up(0.9), Script::exits(1, 0)]);
    assert_eq!(first(&starved), after_rerun("0: passed"));
    assert_eq!(first(&crowded(Script::listens(0), [gave_up(0.3)])).1, [Reason::First]);
}

#[test]
fn reruns_that_compute_have_a_core_each_and_those_that_wait_share_one() {
    for (cpu_share, most) in [(1.0, 2), (0.0, 4)] {
        let bench =
            Bench::of(cases(8), [Script::listens(0)], [Script::default()]).with(parallel(8));
        let mut starts = 0;
        bench.platform.program("a-client", move |_| {
            starts += 1;
            let again = Script::exits(1000, 0).busy(cpu_share, 0.0);
            if starts <= 8 { Script::default().ends(10, OutOfMemory) } else { again }
        });
        let mut starts = Vec::new();
        bench.watch(|_, event| {
            let is_rerun = matches!(event.kind, EventKind::AttemptStarted { number: 2, .. });
            starts.extend(is_rerun.then(|| bench.now()));
        });
        assert_eq!(starts.iter().filter(|&&at| at < ms(1000)).count(), most, "{starts:?}");
    }
}

#[test]
fn the_last_rerun_has_the_machine_to_itself() {
    let out_of_memory = || Script::default().ends(10, OutOfMemory);
    let bench = crowded(Script::listens(0), [out_of_memory(), out_of_memory(), out_of_memory()]);
    let mut company = Vec::new();
    let outcomes = bench.watch(|engine, event| {
        if let EventKind::AttemptStarted { reason: Reason::Crowded, .. } = event.kind {
            company.push(engine.local.scheduler.running() - 1);
        }
    });
    assert_eq!(company, [3, 0]);
    assert_eq!(outcomes[0].summary(), "-9: client was killed for lack of memory");
}

#[test]
fn the_watch_waits_for_a_server_that_has_had_no_turn() {
    let dying = Script::listens(0).busy(0.05, 0.95).ends(400, Exited(1));
    let bench = crowded(dying, [Script::exits(1, 0)]);
    assert_eq!(first(&bench).0, "64: server exited 1 before it was told to stop");
}

#[test]
fn real_hangs_overlap_and_run_once() {
    let bench = Bench::of(cases(40), [Script::listens(0)], [Script::default()]);
    let outcomes = bench.run();
    assert_eq!(summaries(&outcomes), [TIMED_OUT; 40]);
    assert_eq!(outcomes.iter().map(Outcome::reruns).sum::<usize>(), 0);
    assert_eq!(bench.now(), ms(2 + 5000 + 50));
}

#[test]
fn a_server_that_needs_the_cpu_to_stop_gets_its_whole_grace() {
    let judged = |stop_ms| {
        let server = Script::listens(0).busy(0.2, 0.8).on_signal(stop_ms, Exited(0));
        let outcome = crowded(server, [Script::exits(1, 0)]).run().remove(0);
        (outcome.verdict().code(), outcome.reruns())
    };
    assert_eq!([9000, 14_000].map(judged), [(0, 0), (64, 0)]);
}

fn wrapper(script: Script) -> Script {
    Script { is_wrapper: true, ..script.busy(0.1, 0.0) }
}

#[test]
fn what_cannot_be_seen_behind_a_wrapper_is_judged_by_the_load() {
    let slow_stop = wrapper(Script::listens(0).on_signal(30_000, Exited(0)));
    let pass = || Script::exits(1, 0);
    let gives_up = || wrapper(Script::exits(1000, 64));
    for (server, client) in [(slow_stop, pass()), (Script::listens(0), gives_up())] {
        let bench = crowded(server, [client, pass()]);
        bench.platform.set_foreign(30);
        assert_eq!(first(&bench), after_rerun("0: passed"));
    }
    assert_eq!(first(&crowded(Script::listens(0), [gives_up()])).1, [Reason::First]);
}

#[test]
fn a_case_that_is_alone_may_use_the_time_that_other_jobs_took() {
    let slow = || Script::exits(20_000, 0);
    for (server, client, foreign, summary) in [
        (Script::listens(0).busy(0.1, 0.9), slow(), 20, "0: passed"),
        (Script::listens(0), wrapper(slow()), 20, "0: passed"),
        (Script::listens(0), wrapper(slow()), 0, TIMED_OUT),
    ] {
        let bench = Bench::pair([server], [client]);
        bench.platform.set_foreign(foreign);
        assert_eq!(first(&bench), (summary.into(), vec![Reason::First]));
    }
}

/// The runner stands still for a minute whenever a program prints.
fn stopped_at_output(bench: &Bench) -> Outcome {
    let mut outcomes = bench.watch(|_, event| {
        if let EventKind::Output { .. } = event.kind {
            bench.platform.jump(ms(60_000));
        }
    });
    outcomes.remove(0)
}

#[test]
fn a_pause_of_the_runner_gives_no_false_time_out_and_hides_no_true_one() {
    for (unpaused_ms, summary) in [(100, "0: passed"), (9000, TIMED_OUT)] {
        let paused = Script::exits(61_000, 0).prints(10, Stream::Stdout, "pause now");
        let bench = Bench::pair([Script::listens(0)], [paused, Script::exits(unpaused_ms, 0)]);
        let outcome = stopped_at_output(&bench);
        assert_eq!((outcome.summary(), outcome.reasons()), after_rerun(summary));
    }
}

#[test]
fn a_pause_during_the_watch_or_the_grace_decides_nothing() {
    let ends_after_the_watch = Script::listens(0).ends(600, Exited(0));
    let slow_to_stop = || Script::listens(0).on_signal(3500, Exited(0));
    let killed = "64: server did not end";
    for (server, pause_ms, start) in [
        (ends_after_the_watch, 30, "0: passed"),
        (slow_to_stop(), 70, killed),
        (slow_to_stop(), 400, killed),
    ] {
        let paused = server.clone().prints(pause_ms, Stream::Stdout, "pause now");
        let bench = Bench::pair([paused, server], [Script::exits(1, 0)]);
        let outcome = stopped_at_output(&bench);
        assert!(outcome.summary().starts_with(start), "{}", outcome.summary());
        assert_eq!(outcome.reasons(), [Reason::First, Reason::Crowded]);
    }
}
