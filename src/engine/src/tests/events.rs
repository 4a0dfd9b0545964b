//! The order and content of the event stream, and how a run ends early.

use super::{Bench, cases, ms, parallel, summaries};
use crate::fake::Script;
use crate::{EventKind, Machine, RunOptions, Stray, Stream};
use futures::future::select;
use std::pin::pin;
use thrift_cross_matrix::Role;

#[test]
fn a_case_tells_its_whole_story_in_order() {
    let server = Script::listens(10).prints(1, Stream::Stdout, "up");
    let client =
        Script { strays: vec![Stray { id: 7, name: "sleep".into() }], ..Script::exits(5, 0) }
            .prints(1, Stream::Stderr, b"caf\xc3")
            .prints(2, Stream::Stderr, b"\xa9")
            .prints(5, Stream::Stdout, b"\xc3");
    let options = RunOptions { client_args: vec!["a b".into()], ..RunOptions::default() };
    let mut story = Vec::new();
    Bench::pair([server], [client]).with(options).watch(|_, event| {
        story.push(match event.kind {
            EventKind::CaseStarted => event.case.name().into(),
            EventKind::AttemptStarted { number, reason } => format!("{number}: {reason}"),
            EventKind::ProgramStarted { role, command } => format!("{role}: {command}"),
            EventKind::Output { role, stream, bytes } => {
                format!("{role} {stream:?} {}", bytes.escape_ascii())
            }
            EventKind::Note { role, text } => format!("{role} note: {text}"),
            EventKind::ProgramEnded { role, ending, duration } => {
                format!("{role} {ending} after {duration:?}")
            }
            EventKind::Traffic { .. } => "traffic, which was not asked for".into(),
            EventKind::AttemptFinished(attempt) => format!("{} stray", attempt.strays.len()),
            EventKind::CaseFinished(outcome) => outcome.summary(),
        })
    });
    let flags = "--protocol=binary --transport=buffered --port=9090";
    let expected = [
        "a-a_binary_buffered-ip",
        "1: first attempt",
        &format!("server: cd /test && a-server {flags}"),
        "server Stdout up",
        &format!("client: cd /test && a-client {flags} 'a b'"),
        "client Stderr caf",
        r"client Stderr \xc3\xa9",
        r"client Stdout \xc3",
        "client note: Ended a process that it left behind: sleep (7).",
        "client exited 0 after 5ms",
        "server was killed by signal 1 (SIGHUP) after 65ms",
        "client note: To see that it can fail, it was also started against a listener that hangs \
         up (client exited 64: unknown or set-up failed).",
        "1 stray",
        "0: passed",
    ];
    assert_eq!(story, expected);
}

#[test]
fn an_interruption_stops_servers_in_order_and_gives_no_verdict() {
    let clients = [Script::exits(1, 0), Script::default().prints(10, Stream::Stdout, "now")];
    let bench = Bench::of(cases(3), [Script::listens(0)], clients).with(parallel(1));
    let mut endings = Vec::new();
    let outcomes = bench.watch(|engine, event| match event.kind {
        EventKind::Output { .. } => engine.interrupt(),
        EventKind::ProgramEnded { role, ending, .. } if event.index == 1 => {
            endings.push((role, ending.code()));
        }
        _ => {}
    });
    assert_eq!(summaries(&outcomes), ["0: passed", "interrupted", "interrupted"]);
    assert_eq!(endings, [(Role::Client, -9), (Role::Server, -1)]);
    assert_eq!(bench.starts_of("a-server"), 2);
}

#[test]
fn dropping_a_run_kills_its_programs_and_frees_its_slots() {
    let bench = Bench::of(cases(4), [Script::listens(0)], [Script::default()]);
    let engine = bench.engine();
    let platform = &bench.platform;
    let all: Vec<_> = engine.matrix().cases().collect();
    platform.block_on(async {
        let run = pin!(engine.run(&all, &bench.options, |_| {}));
        select(run, pin!(platform.sleep(ms(1000)))).await;
        assert_eq!(platform.alive(), 8);
    });
    assert_eq!((platform.alive(), engine.local.scheduler.running()), (0, 0));
}
