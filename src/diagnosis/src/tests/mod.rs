mod faults;
mod other_service;
mod own_service;
mod planting;
mod stalls;
mod tls;

use crate::analysis::{Reading, analyse};
use crate::conversation::{Conversation, MOST_TURNS};
use crate::decision::{Evidence, Observation, WithRef};
use crate::recording::{MOST_BYTES, Recording};
use futures_lite::future::block_on;
use planting::Pair;
use std::time::Duration;
use thrift_cross_matrix::PerRole;
use thrift_cross_matrix::Role::{Client, Server};
use thrift_cross_relay::Traffic;
use thrift_cross_results::{AtFault, Blame};
use thrift_cross_wire::service::Call;
use thrift_cross_wire::{Form, Stack, Value};

fn stacks() -> impl Iterator<Item = Stack> {
    let protocols = ["binary", "compact", "json", "header", "multi", "multic", "multij", "multih"];
    let transports = ["buffered", "framed", "http", "zlib"];
    protocols
        .into_iter()
        .flat_map(move |protocol| transports.map(|it| Stack::named(protocol, it).unwrap()))
}

fn read(recording: Recording, reading: Reading) -> Observation {
    let analysis = block_on(analyse(&recording, reading, None, &PerRole::default(), &|| false));
    Observation { verdict: recording.verdict, analysis }
}

fn observe(pair: Pair) -> Observation {
    let reading = Reading::Thrift(pair.stack);
    read(pair.finish(), reading)
}

fn played(method: &str, play: impl FnOnce(&mut Pair)) -> Observation {
    played_on("compact", "buffered", method, play)
}

fn played_on(
    protocol: &str,
    transport: &str,
    method: &str,
    play: impl FnOnce(&mut Pair),
) -> Observation {
    let mut pair = Pair::before(method, Stack::named(protocol, transport).unwrap(), 0);
    play(&mut pair);
    observe(pair)
}

fn passed() -> Observation {
    Observation::default()
}

/// The server's attempt with the reference peer, and then the client's.
fn tried(with_ref: [Option<Observation>; 2]) -> PerRole<WithRef> {
    let [server, client] =
        with_ref.map(|it| it.map_or(WithRef::NotTried, |it| WithRef::Tried(Box::new(it))));
    PerRole { server, client }
}

fn decide(again: Observation, with_ref: [Option<Observation>; 2]) -> Blame {
    let verdict = again.verdict.clone();
    Evidence { again, with_ref: tried(with_ref), ..Evidence::default() }.decide(&verdict).0
}

#[test]
fn the_recording_alone_names_the_side_and_the_method_of_every_planted_fault() {
    let planted: Vec<_> = faults::of_servers().into_iter().chain(faults::of_clients()).collect();
    assert_eq!(planted.len(), 42);
    let mut misses = Vec::new();
    for fault in planted {
        for (stack, seed) in stacks().filter(|&it| (fault.is_possible)(it)).zip(0..) {
            let mut pair = Pair::before(fault.method, stack, seed);
            (fault.plant)(&mut pair);
            let Blame { side, method, sentence, .. } = decide(observe(pair), [None, None]);
            if (side, method.as_deref()) != (fault.side.into(), Some(fault.method)) {
                misses.push(format!(
                    "{} {}, {stack:?}: {side:?} {method:?} {sentence}",
                    fault.side, fault.name
                ));
            }
        }
    }
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}

#[test]
fn a_wrong_value_is_shown_with_its_bytes() {
    let again = played("testI64", |it| {
        it.call.body = Value::record([(1, Value::I64(-34359738368))]);
        it.answer(Value::I64(0));
    });
    let blame = decide(again, [None, Some(passed())]);
    assert_eq!(blame.offset, Some(13));
    assert_eq!(
        blame.lines(&["py", "go", "", "", ""].into())[..5],
        [
            "at fault: server py",
            "testI64, reply 2, byte 13, in success: expected -34359738368, found 0",
            "  sent      82 21 02 07 74 65 73 74 49 36 34 16 ff ff ff ff ff 01 00",
            "  received  82 41 02 07 74 65 73 74 49 36 34 06 00 00 00",
            "                                                   ^^",
        ]
    );
}

#[test]
fn the_evidence_speaks_of_the_connection_on_which_the_fault_was() {
    let again = played("testI64", |it| {
        it.answer(Value::I64(0));
        it.connection = 1;
        it.add(Client, Traffic::Connected);
    });
    let connections: Vec<_> = again.analysis.turns.iter().map(|it| it.connection).collect();
    assert_eq!(connections[..6], [1, 1, 1, 1, 1, 2]);
    let blame = decide(again, [None, None]);
    assert!(blame.evidence[3].starts_with("connection 1 carried "), "{blame:?}");
    assert_eq!(blame.wrong_byte.map(|it| (it.line, it.byte)), Some((1, "00".into())));
}

#[test]
fn a_failure_that_does_not_come_back_is_nobodys() {
    let verdict = played("testI64", Pair::both).verdict;
    let with_ref = tried([Some(passed()), Some(played("testI64", Pair::both))]);
    let blame = Evidence { again: passed(), with_ref, ..Evidence::default() }.decide(&verdict).0;
    assert_eq!(
        (blame.side, blame.sentence.contains("did not come back")),
        (AtFault::Unknown, true)
    );
}

#[test]
fn attempts_with_ref_that_contradict_the_recording_leave_it_open() {
    let again = played("testI64", |it| it.answer(Value::I64(0)));
    let blame = decide(again, [Some(passed()), Some(played("testMap", Pair::both))]);
    assert_eq!((blame.side, blame.sentence.contains("mixed")), (AtFault::Unknown, true));
}

#[test]
fn a_suspicion_needs_both_attempts_with_ref() {
    let slow = || {
        played("testI64", |it| {
            it.send(Client);
            it.wait(Duration::from_secs(2));
            it.send(Server);
        })
    };
    assert_eq!(decide(slow(), [None, None]).side, AtFault::Unknown);
    assert_eq!(decide(slow(), [Some(passed()), Some(passed())]).side, AtFault::Unknown);
    assert_eq!(decide(slow(), [Some(slow()), Some(passed())]).side, AtFault::Server);
    let another_matter = played("testString", |it| it.answer(Value::string("other")));
    assert_eq!(decide(slow(), [Some(another_matter), Some(passed())]).side, AtFault::Unknown);
}

#[test]
fn a_client_with_a_short_time_limit_is_not_blamed_for_a_missing_reply() {
    let again = played("testI64", |it| {
        it.send(Client);
        it.wait(Duration::from_millis(100));
    });
    assert_eq!(decide(again, [None, None]).side, AtFault::Unknown);
}

#[test]
fn wrong_bytes_that_the_other_side_put_up_with_do_not_decide() {
    let again = played("testI64", |it| {
        it.write(Client, b"\x82\x21\x02\x08testBool\x19\x11\xff\x00");
        it.send(Server);
        it.both();
    });
    let blame = decide(again, [None, None]);
    assert_eq!((blame.side, blame.sentence.contains("went on")), (AtFault::Unknown, true));
}

#[test]
fn wrong_bytes_after_a_wrong_value_are_a_second_fault() {
    let again = played("testI64", |it| {
        it.answer(Value::I64(0));
        it.write(Client, b"nonsense");
    });
    assert_eq!(decide(again, [None, None]).side, AtFault::Both);
}

#[test]
fn a_wrong_value_that_the_client_put_up_with_gives_way_to_what_stopped_it() {
    let again = played("testI64", |it| {
        it.answer(Value::I64(0));
        it.call = Call::new("testVoid", []).unwrap().to_message(9, false);
        it.send(Client);
        it.time_out();
    });
    assert_eq!(decide(again, [None, None]).method.as_deref(), Some("testVoid"));
}

#[test]
fn the_answers_of_another_service_are_not_taken_for_right() {
    let again = played("testI32", |it| {
        (it.call.head.name, it.reply.head.name) = ("add".into(), "add".into());
        it.both();
    });
    assert_eq!(decide(again, [None, None]).side, AtFault::Unknown);
}

#[test]
fn a_recording_that_is_full_blames_nobody() {
    let piece = vec![0; MOST_BYTES];
    let again = played("testI64", |it| it.add(Client, Traffic::Bytes(&piece)));
    assert!(again.analysis.turns.len() < 10);
    assert_eq!(decide(again, [None, None]).side, AtFault::Unknown);
}

#[test]
fn both_lines_of_bytes_are_cut_around_the_first_that_differs() {
    let text =
        |middle: &str| Value::string(format!("{}{middle}{}", "a".repeat(90), "z".repeat(90)));
    let evidence = |protocol| {
        let again = played_on(protocol, "framed", "testString", |it| {
            it.call.body = Value::record([(1, text("B"))]);
            it.answer(text("C"));
        });
        decide(again, [None, None]).evidence[..3].to_vec()
    };
    for protocol in ["binary", "compact", "header", "multi", "multic"] {
        let line = |byte| format!("... {}{byte} {}...", "61 ".repeat(12), "7a ".repeat(11));
        let pointer = format!("{:52}^^", "");
        let lines =
            [format!("  sent      {}", line(42)), format!("  received  {}", line(43)), pointer];
        assert_eq!(evidence(protocol), lines, "{protocol}");
    }
    for protocol in ["json", "multij"] {
        let line = |letter| format!("... {}{letter}{} ...", "a".repeat(36), "z".repeat(35));
        let pointer = format!("{:52}^", "");
        let lines =
            [format!("  sent      {}", line('B')), format!("  received  {}", line('C')), pointer];
        assert_eq!(evidence(protocol), lines, "{protocol}");
    }
}

#[test]
fn http_is_shown_as_text() {
    let again = played_on("binary", "http", "testI64", |it| {
        it.send(Client);
        it.write(Server, b"HTTP/1.1 403 Forbidden\r\n\r\n");
    });
    let last_of_server = again.analysis.turns.iter().rfind(|it| !it.bytes.is_empty()).cloned();
    assert_eq!(last_of_server.unwrap().bytes, r"HTTP/1.1 403 Forbidden\r\n\r\n");
    assert_eq!(
        decide(again, [None, None]).evidence[1],
        r"  received  HTTP/1.1 403 Forbidden\r\n\r\n"
    );
}

#[test]
fn the_old_head_is_the_servers_fault_only_where_the_client_has_refused_it() {
    let old = Form { no_version: true, ..Form::default() };
    let side = |of_client: &Form, exchanges| {
        let again = played_on("binary", "buffered", "testI32", |it| {
            for (from, form) in [(Client, of_client), (Server, &old)].repeat(exchanges) {
                let bytes = it.bytes(from, form, |_| ());
                it.write(from, &bytes);
            }
        });
        decide(again, [None, None]).side
    };
    assert_eq!(side(&Form::default(), 1), AtFault::Server);
    assert_eq!(side(&Form::default(), 3), AtFault::Unknown);
    assert_eq!(side(&old, 1), AtFault::Client);
}

#[test]
fn several_open_calls_are_named_as_a_range_with_the_servers_own_line() {
    let again = played("testI64", |it| {
        it.print_on_server("error 1 in the settings\n");
        it.send(Client);
        it.call = Call::new("testVoid", []).unwrap().to_message(9, false);
        it.send(Client);
        it.print_on_server("error 2 in the settings\n1:Type 16 not recognized\n");
        it.add(Server, Traffic::Finished);
        it.send(Client);
    });
    let blame = decide(again, [None, None]);
    assert_eq!(
        blame.sentence,
        "calls 2 to 3, from testI64 to testVoid: the server closed the connection with no reply \
         sent; the server printed: 1:Type 16 not recognized"
    );
    assert_eq!((blame.side, blame.method), (AtFault::Server, None));
}

#[test]
fn a_client_that_has_used_up_its_own_time_does_not_make_a_server_silent() {
    let again = played("testI64", |it| {
        it.send(Client);
        it.time_out_after(Duration::from_millis(1500));
    });
    assert_eq!(decide(again, [None, None]).side, AtFault::Unknown);
}

#[test]
fn right_answers_do_not_blame_a_client_that_only_fails_with_a_server_that_ref_finds_wrong() {
    let wrong = played("testString", |it| it.answer(Value::string("other")));
    let blame = decide(played("testI64", Pair::both), [Some(wrong), Some(passed())]);
    assert_eq!(blame.side, AtFault::Unknown);
}

/// The server sends its reply, which has this many bytes of text, `count` times over zlib.
fn flood(text_bytes: usize, count: usize) -> (Recording, Reading) {
    let mut pair = Pair::before("testString", Stack::named("binary", "zlib").unwrap(), 0);
    pair.reply.body = Value::record([(0, Value::string("a".repeat(text_bytes)))]);
    pair.call.body = Value::record([(1, Value::string("a".repeat(text_bytes)))]);
    pair.send(Client);
    pair.send_changed(Server, |bytes| *bytes = bytes.repeat(count));
    let reading = Reading::Thrift(pair.stack);
    (pair.finish(), reading)
}

#[test]
fn a_flood_is_read_only_up_to_the_limits_on_turns_and_bytes() {
    for (text_bytes, count, most_turns) in [(1, 100_000, MOST_TURNS), (1 << 20, 20, 14)] {
        let (recording, reading) = flood(text_bytes, count);
        let again = read(recording, reading);
        assert!(again.analysis.turns.len() <= most_turns, "{}", again.analysis.turns.len());
        assert_eq!(decide(again, [None, None]).side, AtFault::Server);
    }
}

#[test]
fn decoding_lets_other_tasks_run_after_each_message_and_stops_when_it_is_late() {
    let (recording, reading) = flood(1, 1000);
    let pauses = std::cell::Cell::new(0);
    let usual_lines = PerRole::default();
    let is_late = || pauses.get() >= 100;
    let mut decoding = Box::pin(analyse(&recording, reading, None, &usual_lines, &is_late));
    let analysis = loop {
        match block_on(futures_lite::future::poll_once(&mut decoding)) {
            Some(analysis) => break analysis,
            None => pauses.update(|count| count + 1),
        }
    };
    // The first turn opens the connection.
    assert_eq!(analysis.turns.len(), 1 + 100);
}

#[test]
fn a_silent_server_is_blamed_at_the_first_of_several_open_calls() {
    let again = played("testI64", |it| {
        it.send(Client);
        it.call = Call::new("testVoid", []).unwrap().to_message(9, false);
        it.send(Client);
        it.time_out();
    });
    assert_eq!(decide(again, [None, None]).method.as_deref(), Some("testI64"));
}

#[test]
fn bytes_that_cannot_be_read_belong_to_the_first_method_that_they_name() {
    let again = played("testI64", |it| it.write(Client, b"\xfe testMapMap testMultiException"));
    assert_eq!(decide(again, [None, None]).method.as_deref(), Some("testMapMap"));
}

#[test]
fn without_ref_the_blame_says_why() {
    let again = played("testI64", Pair::both);
    let verdict = again.verdict.clone();
    let evidence =
        Evidence { again, no_ref: Some("the package has no ref"), ..Evidence::default() };
    let (blame, _) = evidence.decide(&verdict);
    assert_eq!(
        blame.evidence.last().unwrap(),
        "neither was tried with ref: the package has no ref"
    );
}

#[test]
fn a_connection_that_is_over_keeps_no_decoder() {
    let stack = Stack::named("binary", "zlib").unwrap();
    let mut pair = Pair::before("testI64", stack, 0);
    pair.add(Server, Traffic::Reset);
    pair.connection = 1;
    pair.add(Client, Traffic::Finished);
    pair.connection = 2;
    let conversation = block_on(Conversation::read(&pair.finish(), Some(stack), None, &|| false));
    let decoders = conversation.connections.values().map(|it| it.decoders.iter().flatten().count());
    assert_eq!(decoders.collect::<Vec<_>>(), [0, 2, 0]);
}
