use super::fixture::Seen::OnFinished;
use super::fixture::{
    Fixture, Seen, arguments, case, invocation, parallel, see, start, start_invocations, transcript,
};
use fidl_fuchsia_test::Status::{Failed, Passed, Skipped};
use fidl_fuchsia_test::{self as ftest, RunOptions};
use fuchsia_async as fasync;
use futures::{AsyncReadExt, StreamExt, future};
use std::path::Path;
use thrift_cross_engine::fake::Script;
use thrift_cross_engine::{Rules, Stream};
use thrift_cross_results::{LogPolicy, OutputFolder, Recorder, Results, Saving};

const SERVER: &str = "server command: cd /m && s --protocol=p --transport=t --port=9090";
const CLIENT: &str = "client command: cd /m && a --protocol=p --transport=t --port=9090";
const UNBUILT: &str = "client unbuilt is not built: there is no program unbuilt in the fake";

#[test]
fn every_invocation_is_answered_once_in_its_turn_with_its_tag() {
    let mut fixture = Fixture::new(&["a", "b"]);
    fixture.selection.client = vec!["a".into()];
    let tagged = |tag: &str| ftest::Invocation { tag: Some(tag.into()), ..invocation(&case("a")) };
    let nameless = ftest::Invocation::default();
    let sent = [tagged("1"), invocation("x"), tagged(""), invocation(&case("b")), nameless.clone()];
    let seen = fixture.connect(&fixture.suite(), async |suite| {
        transcript(start_invocations(&suite, &sent, &parallel(1))).await
    });
    let unselected = "the case s-b_p_t-ip is not among those that this suite selects";
    let expected = [
        Seen::of(tagged("1"), Passed, &[]),
        Seen::of(invocation("x"), Failed, &["there is no case named x"]),
        Seen::of(tagged(""), Passed, &[]),
        Seen::quiet("b", Failed, &[unselected]),
        Seen::of(nameless, Failed, &["the invocation has no name"]),
        OnFinished,
    ];
    assert_eq!(seen, expected);
    assert_eq!(fixture.platform.started().len(), 4);
}

#[test]
fn a_run_of_nothing_finishes() {
    assert_eq!(Fixture::new(&["a"]).run(&[], RunOptions::default()), [OnFinished]);
}

#[test]
fn a_failure_says_why_and_gives_both_commands() {
    let faults = [
        ("a", Script::exits(10, 10), "client exited 10: structs, exceptions"),
        ("s", Script::default(), "server did not listen within 5 s"),
    ];
    for (program, script, why) in faults {
        let fixture = Fixture::new(&["a"]);
        fixture.platform.scripts(program, [script]);
        let failed = Seen::quiet("a", Failed, &[why, SERVER, CLIENT]);
        assert_eq!(fixture.run(&["a"], arguments(&["--no-diagnosis"])), [failed, OnFinished]);
    }
}

#[test]
fn the_blame_follows_the_result() {
    let fixture = Fixture::new(&["a"]);
    fixture.platform.scripts("a", [Script::exits(10, 64)]);
    let lines = [
        "client exited 64: unknown or set-up failed",
        SERVER,
        CLIENT,
        "at fault: client a",
        "client exited 64, and had never connected",
    ];
    assert_eq!(fixture.run(&["a"], parallel(1)), [Seen::quiet("a", Failed, &lines), OnFinished]);
}

#[test]
fn a_disabled_case_runs_only_when_included() {
    let mut fixture = Fixture::new(&["a"]);
    fixture.definition.known_failures.entries.extend([case("a")]);
    let run = |include_disabled_tests| {
        fixture.run(&["a"], RunOptions { include_disabled_tests, ..Default::default() })
    };
    for include in [None, Some(false)] {
        let reason = "skipped: disabled, as a known failure; --run-disabled runs it";
        assert_eq!(run(include), [Seen::quiet("a", Skipped, &[reason]), OnFinished]);
    }
    assert_eq!(fixture.platform.started(), []);
    assert_eq!(run(Some(true)), [Seen::quiet("a", Passed, &[]), OnFinished]);
}

#[test]
fn a_socket_kind_that_the_platform_lacks_is_skipped() {
    let fixture = Fixture::on(Rules::FUCHSIA, "domain", &["a"]);
    let only = [invocation("s-a_p_t-domain")];
    let seen = fixture.connect(&fixture.suite(), async |suite| {
        transcript(start_invocations(&suite, &only, &parallel(1))).await
    });
    let skipped = Seen::of(only[0].clone(), Skipped, &["skipped: Fuchsia has no Unix sockets"]);
    assert_eq!(seen, [skipped, OnFinished]);
}

#[test]
fn not_built_is_skipped_unless_it_could_be_a_packaging_mistake() {
    // The rest of the matrix counts, although this Run has none of it.
    let mut named = Fixture::new(&["a", "unbuilt"]);
    let skipped = Seen::quiet("unbuilt", Skipped, &[&format!("skipped: {UNBUILT}")]);
    assert_eq!(named.run(&["unbuilt"], parallel(1)), [skipped, OnFinished]);

    named.selection.client = vec!["a,unbuilt".into()];
    let fuchsia = Fixture::on(Rules::FUCHSIA, "ip", &["a", "unbuilt"]);
    for fixture in [named, Fixture::new(&["unbuilt"]), fuchsia] {
        let failed = Seen::quiet("unbuilt", Failed, &[UNBUILT]);
        assert_eq!(fixture.run(&["unbuilt"], parallel(1)), [failed, OnFinished]);
    }
}

#[test]
fn parallel_is_the_number_of_cases_at_once() {
    for (options, cases) in
        [(parallel(0), 1), (parallel(1), 1), (parallel(3), 3), (RunOptions::default(), 6)]
    {
        let fixture = Fixture::new(&["a"]);
        fixture.platform.scripts("a", [Script::exits(3000, 0)]);
        assert_eq!(fixture.run(&["a"; 6], options).len(), 7);
        assert_eq!(fixture.platform.most_alive(), 2 * cases);
    }
}

#[test]
fn a_retry_is_explained_and_may_pass() {
    let fixture = Fixture::new(&["a"]);
    fixture.platform.scripts("a", [Script::exits(10, 1), Script::exits(10, 0)]);
    let story = [
        "client exited 1",
        SERVER,
        CLIENT,
        "attempt 2: retry after a failure",
        "flaky: passed after 1 retry",
    ];
    let seen = fixture.run(&["a"], arguments(&["--retry-count", "3"]));
    assert_eq!(seen, [Seen::quiet("a", Passed, &story), OnFinished]);
}

#[test]
fn arguments_reach_their_side_and_a_server_can_be_reused() {
    let fixture = Fixture::new(&["a", "b"]);
    let words = ["--server-arg", "--x", "--client-arg=y", "--client-arg", "-z", "--reuse-servers"];
    let reused = "server: This server is reused: it was started earlier.";
    let expected = [Seen::quiet("a", Passed, &[]), Seen::quiet("b", Passed, &[reused]), OnFinished];
    assert_eq!(fixture.run(&["a", "b"], arguments(&words)), expected);
    let started = fixture.platform.started();
    let added: Vec<_> = started.iter().map(|command| command.args[3..].join(" ")).collect();
    assert_eq!(added, ["--x", "y -z", "y -z"]);
}

#[test]
fn any_other_argument_fails_each_case_with_the_usage() {
    let usage = "usage: [--retry-count N] [--server-arg ARG]... [--client-arg ARG]... [--reuse-servers] [--no-diagnosis] [--agent ADDRESS/TOKEN]...";
    let mistakes = [
        ("--help", "error: unexpected argument '--help' found"),
        ("word", "error: unexpected argument 'word' found"),
        (
            "--server-arg",
            "error: a value is required for '--server-arg <ARG>' but none was supplied",
        ),
        (
            "--retry-count=x",
            "error: invalid value 'x' for '--retry-count <N>': invalid digit found in string",
        ),
    ];
    let fixture = Fixture::new(&["a", "b"]);
    for (word, message) in mistakes {
        let failed = |client| Seen::quiet(client, Failed, &[message, usage]);
        assert_eq!(
            fixture.run(&["a", "b"], arguments(&[word])),
            [failed("a"), failed("b"), OnFinished]
        );
    }
    assert_eq!(fixture.platform.started(), []);
}

#[test]
fn runs_overlap_and_outlive_their_connection() {
    let fixture = Fixture::new(&["a"]);
    fixture.platform.scripts("a", [Script::exits(3000, 0)]);
    let seen = fixture.connect(&fixture.suite(), async |suite| {
        let runs = [(); 2].map(|()| transcript(start(&suite, &["a"], &parallel(1))));
        drop(suite);
        future::join_all(runs).await
    });
    assert_eq!(seen, [(); 2].map(|()| [Seen::quiet("a", Passed, &[]), OnFinished]));
    assert_eq!(fixture.platform.most_alive(), 4);
}

/// The client `a` never ends.
fn hanging() -> Fixture {
    let fixture = Fixture::new(&["a", "b"]);
    fixture.platform.scripts("a", [Script::default()]);
    fixture
}

async fn pause_once_started(fixture: &Fixture) {
    while fixture.platform.alive() < 2 {
        fasync::yield_now().await;
    }
    fixture.clock_is_paused.set(true);
}

#[test]
fn closing_the_listener_cancels_that_run_alone() {
    let fixture = hanging();
    fixture.connect(&fixture.suite(), async |suite| {
        let mut events = start(&suite, &["a", "a"], &parallel(1));
        let first = events.next().await.unwrap();
        pause_once_started(&fixture).await;
        let other = start(&suite, &["b"], &parallel(1));
        let ftest::RunListenerRequest::OnTestCaseStarted { listener, control_handle, .. } =
            first.unwrap()
        else {
            panic!("the case did not start");
        };
        drop((events, control_handle));
        assert!(listener.into_stream().next().await.is_none());
        fixture.clock_is_paused.set(false);
        assert_eq!(transcript(other).await, [Seen::quiet("b", Passed, &[]), OnFinished]);
    });
    assert_eq!((fixture.platform.started().len(), fixture.platform.alive()), (4, 0));
}

#[test]
fn an_interrupted_run_claims_no_result() {
    let fixture = hanging();
    let served = fixture.suite();
    fixture.connect(&served, async |suite| {
        let mut events = start(&suite, &["a", "b"], &parallel(1));
        let first = events.next().await.unwrap();
        pause_once_started(&fixture).await;
        fixture.clock_is_paused.set(false);
        served.stop().await;
        assert_eq!(fixture.platform.alive(), 0);
        assert!(matches!(see(first).await, Seen::Case { results, .. } if results.is_empty()));
        assert_eq!(transcript(events).await, []);
    });
}

fn recorder(folder: &Path) -> Option<Recorder> {
    let folder = OutputFolder::lock(folder).unwrap();
    Some(Recorder::new(folder, Results::default(), LogPolicy::All).unwrap().saving(Saving::EachRun))
}

#[test]
fn results_are_saved_before_each_run_finishes_and_note_a_cancelled_one() {
    let fixture = hanging();
    let folder = tempfile::tempdir().unwrap();
    let served = fixture.suite().with_recorder(recorder(folder.path()));
    fixture.connect(&served, async |suite| {
        transcript(start(&suite, &["b"], &arguments(&["--client-arg", "x"]))).await;
        let saved = Results::read(folder.path()).unwrap();
        assert_eq!((saved.judged[0].id.name(), saved.partial), (case("b"), false));
        assert_eq!(saved.run.arguments, ["--client-arg=x"]);
        assert_eq!(saved.run.subset.unwrap().of, 2);
        let _events = start(&suite, &["a"], &parallel(1));
        pause_once_started(&fixture).await;
        let so_far = Results::read(folder.path()).unwrap();
        assert_eq!((so_far.judged.len(), so_far.partial), (1, true));
    });
    let results = Results::read(folder.path()).unwrap();
    assert_eq!((results.judged.len(), results.interrupted.len(), results.partial), (1, 1, true));
    assert!(results.run.mixed_arguments && results.run.subset.is_none());
}

#[test]
fn a_run_with_bad_arguments_leaves_partial_results() {
    let fixture = Fixture::new(&["a"]);
    let folder = tempfile::tempdir().unwrap();
    fixture.connect(&fixture.suite().with_recorder(recorder(folder.path())), async |suite| {
        transcript(start(&suite, &["a"], &arguments(&["--nonsense"]))).await
    });
    assert!(Results::read(folder.path()).unwrap().partial);
}

#[test]
fn a_timed_out_run_gives_up_its_output_and_results_at_once_and_its_programs_after_the_backtraces() {
    let fixture = hanging();
    let folder = tempfile::tempdir().unwrap();
    let client = Script::default().prints(0, Stream::Stdout, "a line\nno end");
    fixture.platform.scripts("a", [client]);
    let served = fixture.suite().with_recorder(recorder(folder.path())).waiting_for_backtraces();
    fixture.connect(&served, async |suite| {
        let mut events = start(&suite, &["a", "b"], &parallel(1));
        let std_handles = match events.next().await {
            Some(Ok(ftest::RunListenerRequest::OnTestCaseStarted { std_handles, .. })) => {
                std_handles
            }
            _ => panic!("the case did not start"),
        };
        let mut out = fasync::Socket::from_socket(std_handles.out.unwrap());
        let mut text = vec![0];
        out.read_exact(&mut text).await.unwrap();
        fixture.clock_is_paused.set(true);
        drop(events);
        out.read_to_end(&mut text).await.unwrap();
        assert_eq!(text, b"[client] a line\n[client] no end\n");
        assert_eq!(Results::read(folder.path()).unwrap().interrupted.len(), 1);

        // Not even the client's own time limit ends it now.
        while fixture.platform.advance() {}
        fasync::Timer::new(std::time::Duration::from_millis(20)).await;
        assert_eq!(fixture.platform.alive(), 2);
    });
    assert_eq!((fixture.platform.started().len(), fixture.platform.alive()), (2, 0));
}
