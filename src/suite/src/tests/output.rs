use super::fixture::{Fixture, Seen, case, invocation, parallel, see, start, transcript};
use fidl_fuchsia_test::{self as ftest, Status::Passed};
use futures::StreamExt;
use thrift_cross_engine::Stream::{Stderr, Stdout};
use thrift_cross_engine::fake::Script;

fn passed(out: String, err: &str) -> Seen {
    Seen::Case { invocation: invocation(&case("a")), out, err: err.into(), results: vec![Passed] }
}

/// A client that prints far more than a socket holds, and what its stream then carries.
fn talkative() -> (Fixture, String) {
    let lines = (0..100_000).map(|number| format!("line {number}\n"));
    let fixture = Fixture::new(&["a", "b"]);
    let printed: String = lines.clone().collect();
    fixture.platform.scripts("a", [Script::exits(10, 0).prints(0, Stdout, printed)]);
    (fixture, lines.map(|line| format!("[client] {line}")).collect())
}

#[test]
fn each_line_is_marked_and_goes_to_its_own_stream() {
    let fixture = Fixture::new(&["a"]);
    let server = Script::listens(0).prints(0, Stdout, "up\nhalf").prints(900, Stdout, " a line\n");
    let client = Script::exits(2000, 0).prints(1, Stdout, "\x1b[1m\n").prints(2, Stderr, "no end");
    fixture.platform.scripts("s", [server]).scripts("a", [client]);
    let out = "[server] up\n[client] \x1b[1m\n[server] half a line\n";
    let expected = [passed(out.into(), "[client] no end\n"), Seen::OnFinished];
    assert_eq!(fixture.run(&["a"], parallel(1)), expected);
}

#[test]
fn a_stalled_reader_holds_nothing_up_and_loses_nothing() {
    let (fixture, out) = talkative();
    let seen = fixture.connect(&fixture.suite(), async |suite| {
        let unread: Vec<_> = start(&suite, &["a", "b"], &parallel(1)).collect().await;
        drop(suite);
        futures::stream::iter(unread).then(see).collect::<Vec<_>>().await
    });
    assert!(seen == [passed(out, ""), Seen::quiet("b", Passed, &[]), Seen::OnFinished]);
}

#[test]
fn past_the_backlog_limit_the_stream_counts_what_it_lost() {
    let (fixture, whole) = talkative();
    let served = fixture.suite().with_backlog_limit(500_000);
    let seen = fixture.connect(&served, async |suite| {
        let mut unread: Vec<_> = start(&suite, &["a"], &parallel(1)).collect().await;
        see(unread.remove(0)).await
    });
    let Seen::Case { out, results, .. } = seen else { panic!("{seen:?}") };
    // How many gaps there are depends on how much the system's socket holds.
    let mut pieces = out.split("\n[thrift-cross] ");
    let mut unseen = whole.strip_prefix(pieces.next().unwrap()).unwrap();
    assert_ne!(unseen, "", "nothing was left out");
    for piece in pieces {
        let (note, kept) = piece.split_once('\n').unwrap();
        let left_out: usize = note.split_once(" bytes left out: ").unwrap().0.parse().unwrap();
        unseen = unseen[left_out..].strip_prefix(kept).unwrap();
    }
    assert_eq!(unseen, "");
    assert_eq!(results, [Passed]);
}

#[test]
fn closed_sockets_and_a_closed_case_listener_cancel_nothing() {
    let (fixture, _) = talkative();
    fixture.connect(&fixture.suite(), async |suite| {
        let mut events = start(&suite, &["a", "b"], &parallel(1));
        let first = events.next().await.unwrap();
        assert!(matches!(first, Ok(ftest::RunListenerRequest::OnTestCaseStarted { .. })));
        drop(first);
        assert_eq!(transcript(events).await, [Seen::quiet("b", Passed, &[]), Seen::OnFinished]);
    });
}
