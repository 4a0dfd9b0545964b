//! How many cases run at once.

use super::{Bench, cases, ms, parallel, target};
use crate::fake::Script;
use crate::{Capacity, EventKind, Memory, Rules};
use serde_json::json;
use thrift_cross_matrix::Role;

fn waiting(count: usize) -> Bench {
    Bench::of(cases(count), [Script::listens(0)], [Script::exits(1000, 0)])
}

/// The most cases at once, in a run where all pass at the first attempt.
fn width(bench: &Bench) -> usize {
    let mut most = 0;
    let outcomes = bench.watch(|engine, _| most = most.max(engine.local.scheduler.running()));
    assert!(outcomes.iter().all(|each| each.verdict().passed() && each.attempts.len() == 1));
    most
}

#[test]
fn a_fixed_parallelism_is_reached_and_kept_whatever_the_load() {
    for count in [1, 7] {
        let busy = Script::listens(10).busy(1.0, 0.0);
        let bench = Bench::of(cases(20), [busy], [Script::exits(10, 0)]).with(parallel(count));
        assert_eq!(width(&bench), count);
    }
}

#[test]
fn cases_that_wait_overlap() {
    let bench = waiting(60);
    assert_eq!(width(&bench), 60);
    assert_eq!(bench.now(), ms(1052));
}

#[test]
fn cases_that_compute_keep_two_threads_for_each_core() {
    let bench = Bench::of(cases(20), [Script::listens(100).busy(1.0, 0.0)], [Script::exits(0, 0)]);
    assert_eq!(width(&bench), 4);
}

#[test]
fn a_case_starts_as_soon_as_a_client_has_left_its_core() {
    let computes = Script::exits(507, 0).busy(1.0, 0.0);
    let bench = Bench::of(cases(6), [Script::listens(0)], [Script::exits(10, 0), computes]);
    // So the last case has to wait until the first has ended, and then finds four clients at work.
    bench.platform.set_capacity(Capacity { cores: 2, cases: 5 });
    let mut client_ends = Vec::new();
    let mut last_start = None;
    bench.watch(|engine, event| match event.kind {
        EventKind::ProgramEnded { role: Role::Client, .. } => {
            client_ends.push(engine.machine().now());
        }
        EventKind::CaseStarted => last_start = Some(engine.machine().now()),
        _ => {}
    });
    assert_eq!(last_start, Some(client_ends[1]));
}

#[test]
fn the_descriptor_limit_binds_both_ways_of_scheduling() {
    for count in [0, 50] {
        let bench = waiting(20).with(parallel(count));
        bench.platform.set_capacity(Capacity { cores: 2, cases: 5 });
        assert_eq!(width(&bench), 5);
    }
}

#[test]
fn cases_are_held_back_before_memory_runs_out() {
    let memory = |gib: u64| Memory { available_bytes: gib << 30, total_bytes: 8 << 30 };
    for (available, most) in [(8, 5), (0, 1)] {
        let server = Script { memory_bytes: 1 << 30, ..Script::listens(0) };
        let bench = Bench::of(cases(20), [server], [Script::exits(1000, 0)]);
        bench.platform.set_memory(memory(available));
        assert_eq!(width(&bench), most);
    }
}

#[test]
fn slow_cases_do_not_start_last() {
    let protocols = cases(50)["protocols"].clone();
    let both = target("a", json!({"protocols": protocols, "transports": ["quick", "slow"]}));
    let bench = Bench::of(both, [Script::listens(0)], [Script::default()]);
    bench.platform.set_capacity(Capacity { cores: 2, cases: 60 });
    bench.platform.program("a-client", |command| {
        Script::exits(if command.args[1] == "--transport=slow" { 1000 } else { 10 }, 0)
    });
    bench.run();
    // In the order of the matrix, the last slow case starts only after three rounds of quick ones.
    assert!(bench.now() < ms(1052 + 2 * 62), "{:?}", bench.now());
}

/// The server `a` with three clients, after these seconds for a server and a client.
fn first_to_start(earlier: &[(&str, &str, u64)]) -> Vec<String> {
    let bench = Bench::new(Rules::LINUX, ["a", "b", "c"].map(|name| target(name, json!({}))));
    bench.platform.scripts("a-server", [Script::listens(0)]);
    for client in ["a-client", "b-client", "c-client"] {
        bench.platform.scripts(client, [Script::exits(100, 0)]);
    }
    let engine = bench.engine();
    let mut order = Vec::new();
    for &(server, client, seconds) in earlier {
        engine
            .note_duration(&[server, client, "other", "buffered", "ip"].into(), ms(seconds * 1000));
    }
    let of_a: Vec<_> = engine.matrix().cases().filter(|case| &*case.id().server == "a").collect();
    bench.platform.block_on(engine.run(&of_a, &bench.options, |event| {
        let is_start = matches!(event.kind, EventKind::CaseStarted);
        order.extend(is_start.then(|| event.case.id().client.to_string()));
    }));
    order
}

#[test]
fn what_was_slow_starts_first_and_what_is_unknown_before_that() {
    assert_eq!(first_to_start(&[]), ["a", "b", "c"]);
    assert_eq!(first_to_start(&[("a", "a", 1), ("a", "b", 3), ("a", "c", 2)]), ["b", "c", "a"]);
    assert_eq!(first_to_start(&[("a", "a", 9), ("a", "b", 3)]), ["c", "a", "b"]);
}

#[test]
fn a_client_that_was_slow_with_every_server_starts_first_with_the_next() {
    let earlier = [("b", "a", 1), ("b", "b", 2), ("b", "c", 3), ("c", "a", 9)];
    assert_eq!(first_to_start(&earlier), ["c", "b", "a"]);
}

#[test]
fn a_fixed_parallelism_keeps_the_order_and_so_does_a_recording() {
    let mixed = target("a", json!({"protocols": ["p", "q", "r"], "transports": ["s", "t"]}));
    let bench = || Bench::of(mixed.clone(), [Script::listens(0)], [Script::exits(1, 0)]);
    let mut recording = bench();
    recording.options.records_traffic = true;
    for bench in [bench().with(parallel(2)), recording] {
        let mut order = Vec::new();
        bench.watch(|_, event| {
            order.extend(matches!(event.kind, EventKind::CaseStarted).then_some(event.index));
        });
        assert_eq!(order, [0, 1, 2, 3, 4, 5]);
    }
}

#[test]
fn two_runs_share_the_machine() {
    let bench = waiting(10);
    bench.platform.set_capacity(Capacity { cores: 2, cases: 6 });
    let engine = bench.engine();
    let all: Vec<_> = engine.matrix().cases().collect();
    let run = || engine.run(&all, &bench.options, |_| {});
    bench.platform.block_on(futures::future::join(run(), run()));
    assert_eq!((bench.starts_of("a-client"), bench.platform.most_alive()), (20, 12));
}

#[test]
fn starts_that_take_time_overlap() {
    let slow = |script| Script { start_time: ms(300), ..script };
    let bench = Bench::of(cases(64), [slow(Script::listens(0))], [slow(Script::exits(0, 0))]);
    bench.platform.set_capacity(Capacity { cores: 64, cases: 1000 });
    assert_eq!((width(&bench), bench.now()), (64, ms(652)));
}
