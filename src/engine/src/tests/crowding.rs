//! Load, and a paused runner, never decide a verdict.

use super::{Bench, cases, ms, parallel, summaries};
use crate::Ending::{Exited, OutOfMemory};
use crate::fake::Script;
use crate::{EventKind, Outcome, Reason, Stream};

const TIMED_OUT: &str = "128: client timed out after 5 s";

/// Four cases at once. The first to start follows these scripts, and so do its reruns in turn; the
/// other three pass after four seconds.
fn crowded<const N: usize>(server: Script, clients: [Script; N]) -> Bench {
    let bench = Bench::of(cases(4), [Script::listens(0)], [Script::default()]).with(parallel(4));
    let is_first = |args: &[String]| args[0] == "--protocol=p0000";
    let (mut server, mut clients) = (Some(server), clients.into_iter());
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

fn passed_at_once() -> (String, Vec<Reason>) {
    ("0: passed".into(), vec![Reason::First])
}

fn after_rerun(summary: &str) -> (String, Vec<Reason>) {
    (summary.into(), vec![Reason::First, Reason::Crowded])
}

#[test]
fn time_spent_waiting_for_a_cpu_does_not_count() {
    let client = Script::exits(20_000, 0).busy(0.1, 0.9);
    assert_eq!(first(&crowded(Script::listens(0), [client])), passed_at_once());
    let server = Script::listens(20_000).busy(0.1, 0.9);
    assert_eq!(first(&crowded(server, [Script::exits(1, 0)])), passed_at_once());
}

#[test]
fn a_client_that_is_too_slow_by_itself_still_times_out() {
    let client = Script::exits(12_000, 0).busy(0.5, 0.5);
    assert_eq!(
        first(&crowded(Script::listens(0), [client])),
        (TIMED_OUT.into(), vec![Reason::First])
    );
}

#[test]
fn threads_that_crowd_each_other_earn_no_time() {
    let bench = Bench::pair([Script::listens(0)], [Script::exits(6000, 0).busy(2.0, 0.75)]);
    assert_eq!(bench.one().summary(), TIMED_OUT);
}

#[test]
fn a_client_that_the_server_may_have_held_up_has_to_show_it_with_room() {
    let starved = || Script::listens(0).busy(0.1, 0.9);
    let quick = crowded(starved(), [Script::exits(7000, 0), Script::exits(700, 0)]);
    assert_eq!(first(&quick), after_rerun("0: passed"));
    let slow = crowded(starved(), [Script::exits(7000, 0), Script::exits(7000, 0)]);
    assert_eq!(first(&slow), after_rerun(TIMED_OUT));
    let cut_short = crowded(starved(), [Script::exits(40_000, 0), Script::exits(700, 0)]);
    assert_eq!(first(&cut_short), after_rerun("0: passed"));
}

#[test]
fn a_starved_pair_may_have_tripped_a_limit_of_its_own() {
    let gave_up = |waiting_share| Script::exits(1000, 64).busy(0.1, waiting_share);
    let starved = crowded(Script::listens(0), [gave_up(0.9), Script::exits(1, 0)]);
    assert_eq!(first(&starved), after_rerun("0: passed"));
    assert_eq!(first(&crowded(Script::listens(0), [gave_up(0.3)])).1, [Reason::First]);
}

#[test]
fn the_last_rerun_has_the_machine_to_itself() {
    let out_of_memory = || Script::default().ends(10, OutOfMemory);
    let bench = crowded(Script::listens(0), [out_of_memory(), out_of_memory(), out_of_memory()]);
    let mut company = Vec::new();
    let outcomes = bench.watch(|engine, event| {
        if let EventKind::AttemptStarted { reason: Reason::Crowded, .. } = event.kind {
            company.push(engine.scheduler.running() - 1);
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
    assert_eq!(bench.now(), ms(5052));
}

#[test]
fn a_paused_runner_counts_no_time() {
    // A client that could not go on while nobody read its output.
    let client = Script::exits(61_000, 0).prints(10, Stream::Stdout, "pause now");
    let bench = Bench::pair([Script::listens(0)], [client]);
    let outcomes = bench.watch(|engine, event| {
        if let EventKind::Output { .. } = event.kind {
            engine.platform().jump(ms(60_000));
        }
    });
    assert_eq!((outcomes[0].summary(), outcomes[0].reasons()), passed_at_once());
}
