mod faults;
mod planting;

use crate::judge::{Reading, judge};
use crate::recording::{MOST_BYTES, Recording};
use crate::weigh::{Evidence, Observation};
use planting::Pair;
use std::time::Duration;
use thrift_cross_engine::Verdict;
use thrift_cross_matrix::Role::{Client, Server};
use thrift_cross_relay::Traffic;
use thrift_cross_results::{AtFault, Blame};
use thrift_cross_wire::service::Call;
use thrift_cross_wire::{Stack, Value};

fn stacks() -> impl Iterator<Item = Stack> {
    let protocols = ["binary", "compact", "json", "header", "multi", "multic", "multij", "multih"];
    let transports = ["buffered", "framed", "http", "zlib"];
    protocols
        .into_iter()
        .flat_map(move |protocol| transports.map(|it| Stack::named(protocol, it).unwrap()))
}

fn observe(pair: Pair) -> Observation {
    let reading = Reading::Thrift(pair.stack);
    let (recording, verdict) = pair.finish();
    Observation { judgement: judge(&recording, reading, false), verdict: Some(verdict) }
}

fn played(method: &str, play: impl FnOnce(&mut Pair)) -> Observation {
    let mut pair = Pair::before(method, Stack::named("compact", "buffered").unwrap(), 0);
    play(&mut pair);
    observe(pair)
}

fn passed() -> Observation {
    Observation { verdict: Some(Verdict::default()), ..Observation::default() }
}

fn weigh(again: Observation, witnesses: [Option<Observation>; 2]) -> Blame {
    let verdict = again.verdict.clone().unwrap();
    Evidence { again, witnesses, ..Evidence::default() }.weigh(&verdict)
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
            let Blame { side, method, sentence, .. } = weigh(observe(pair), [None, None]);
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
    let blame = weigh(again, [None, Some(passed())]);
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
fn a_failure_that_does_not_come_back_is_nobodys() {
    let verdict = played("testI64", Pair::both).verdict.unwrap();
    let witnesses = [Some(passed()), Some(played("testI64", Pair::both))];
    let blame = Evidence { again: passed(), witnesses, ..Evidence::default() }.weigh(&verdict);
    assert_eq!(
        (blame.side, blame.sentence.contains("did not come back")),
        (AtFault::Unknown, true)
    );
}

#[test]
fn witnesses_that_contradict_the_recording_leave_it_open() {
    let again = played("testI64", |it| it.answer(Value::I64(0)));
    let blame = weigh(again, [Some(passed()), Some(played("testMap", Pair::both))]);
    assert_eq!((blame.side, blame.sentence.contains("mixed")), (AtFault::Unknown, true));
}

#[test]
fn a_suspicion_needs_both_witnesses() {
    let slow = || {
        played("testI64", |it| {
            it.send(Client);
            it.wait(Duration::from_secs(2));
            it.send(Server);
        })
    };
    assert_eq!(weigh(slow(), [None, None]).side, AtFault::Unknown);
    assert_eq!(weigh(slow(), [Some(passed()), Some(passed())]).side, AtFault::Unknown);
    assert_eq!(weigh(slow(), [Some(slow()), Some(passed())]).side, AtFault::Server);
    let another_matter = played("testString", |it| it.answer(Value::string("other")));
    assert_eq!(weigh(slow(), [Some(another_matter), Some(passed())]).side, AtFault::Unknown);
}

#[test]
fn a_client_with_a_short_time_limit_is_not_blamed_for_a_missing_reply() {
    let again = played("testI64", |it| {
        it.send(Client);
        it.wait(Duration::from_millis(100));
    });
    assert_eq!(weigh(again, [None, None]).side, AtFault::Unknown);
}

#[test]
fn wrong_bytes_that_the_other_side_put_up_with_are_only_a_suspicion() {
    let again = played("testI64", |it| {
        it.write(Client, b"\x82\x21\x02\x08testBool\x19\x11\xff\x00");
        it.send(Server);
        it.both();
    });
    let blame = weigh(again, [None, None]);
    assert_eq!((blame.side, blame.sentence.contains("went on")), (AtFault::Unknown, true));
}

#[test]
fn wrong_bytes_after_a_wrong_value_are_a_second_fault() {
    let again = played("testI64", |it| {
        it.answer(Value::I64(0));
        it.write(Client, b"nonsense");
    });
    assert_eq!(weigh(again, [None, None]).side, AtFault::Both);
}

#[test]
fn a_wrong_value_that_the_client_put_up_with_gives_way_to_what_stopped_it() {
    let again = played("testI64", |it| {
        it.answer(Value::I64(0));
        it.call = Call::new("testVoid", []).unwrap().to_message(9, false);
        it.send(Client);
        it.time_out();
    });
    assert_eq!(weigh(again, [None, None]).method.as_deref(), Some("testVoid"));
}

#[test]
fn the_answers_of_another_service_are_not_taken_for_right() {
    let again = played("testI32", |it| {
        (it.call.head.name, it.reply.head.name) = ("add".into(), "add".into());
        it.both();
    });
    assert_eq!(weigh(again, [None, None]).side, AtFault::Unknown);
}

#[test]
fn a_recording_that_is_full_accuses_nobody() {
    let piece = vec![0; MOST_BYTES];
    let again = played("testI64", |it| it.add(Client, Traffic::Bytes(&piece)));
    assert!(again.judgement.turns.len() < 10);
    assert_eq!(weigh(again, [None, None]).side, AtFault::Unknown);
}

#[test]
fn a_tls_alert_is_named_and_accuses_nobody_but_plain_bytes_do() {
    let finding = |answer: &[u8]| {
        let mut recording = Recording::default();
        recording.add(Duration::ZERO, 0, Client, Traffic::Bytes(&[22, 3, 1, 0, 1, 1]));
        recording.add(Duration::ZERO, 0, Server, Traffic::Bytes(answer));
        judge(&recording, Reading::Tls, false).finding
    };
    let alert = finding(&[21, 3, 3, 0, 2, 2, 70]);
    assert_eq!(
        alert.sentence,
        "the server ended the TLS handshake with alert 70 (protocol_version)"
    );
    assert_eq!(alert.accused, None);
    assert!(finding(b"HTTP/1.1 400").shows(Server));
}
