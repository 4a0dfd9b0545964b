//! Each rule for a service whose IDL is known, and how a right program could have met it.

use super::decide;
use super::other_service::send;
use super::planting::Pair;
use crate::analysis::{Reading, analyse};
use crate::decision::Observation;
use crate::idls::Idls;
use futures_lite::future::block_on;
use std::time::Duration;
use thrift_cross_engine::{Ending, ExitStatusIs, Fault, Verdict};
use thrift_cross_idl::{Idl, Service, Sources};
use thrift_cross_matrix::PerRole;
use thrift_cross_matrix::Role::{Client, Server};
use thrift_cross_relay::Traffic;
use thrift_cross_results::{AtFault, Blame, BlameKind};
use thrift_cross_wire::service::{IDL, Reply};
use thrift_cross_wire::{Encoding, Kind, Stack, Value};

const DEVICE: &str = "
    union Sink { 1: i32 port, 2: string path }
    struct Config { 1: required string name, 2: Sink sink }
    service Device {
        void ping()
        Config read()
        void write(1: Config config)
        i32 reboot(1: i32 delay)
        oneway void log()
    }";

fn service(text: &str) -> Service {
    Idl::parse(&Sources::from_text("a.thrift", text)).unwrap().services.remove(0)
}

fn idls(server: Option<&str>, client: Option<&str>) -> Idls {
    Idls { own: PerRole { server, client }.map(|it| it.map(service)), version_skew_case: None }
}

fn observed(idls: &Idls, pair: Pair) -> Observation {
    observed_as(Reading::Thrift(pair.stack), idls, pair)
}

fn observed_as(reading: Reading, idls: &Idls, pair: Pair) -> Observation {
    let recording = pair.finish();
    let analysis =
        block_on(analyse(&recording, reading, Some(idls), &PerRole::default(), &|| false));
    Observation { verdict: recording.verdict, analysis }
}

fn pair(protocol: &str, play: impl FnOnce(&mut Pair)) -> Pair {
    let mut pair = Pair::connected(Stack::named(protocol, "framed").unwrap(), 0);
    play(&mut pair);
    pair
}

/// The server's IDL has `new` where the client's has `old`.
fn blame_with(old: &str, new: &str, play: impl FnOnce(&mut Pair)) -> Blame {
    let idls = idls(Some(&DEVICE.replace(old, new)), Some(DEVICE));
    decide(observed(&idls, pair("compact", play)), [None, None])
}

fn blame(play: impl FnOnce(&mut Pair)) -> Blame {
    blame_with("", "", play)
}

#[track_caller]
fn assert_blame(blame: &Blame, side: AtFault, words: &str) {
    let lines = [&blame.sentence].into_iter().chain(&blame.evidence);
    assert!(blame.side == side && lines.into_iter().any(|it| it.contains(words)), "{blame:#?}");
}

fn nothing() -> Value {
    Value::record([])
}

fn field(id: i16, value: Value) -> Value {
    Value::record([(id, value)])
}

fn config(sink: impl IntoIterator<Item = (i16, Value)>) -> Value {
    Value::record([(1, Value::string("a")), (2, Value::record(sink))])
}

fn call(pair: &mut Pair, method: &str, arguments: Value) {
    send(pair, Kind::Call, method, 1, arguments);
}

fn exchange(pair: &mut Pair, method: &str, arguments: Value, result: Value) {
    call(pair, method, arguments);
    send(pair, Kind::Reply, method, 1, result);
}

fn ping(pair: &mut Pair) {
    exchange(pair, "ping", nothing(), nothing());
}

fn reboot(pair: &mut Pair) {
    call(pair, "reboot", field(1, Value::I32(5)));
}

fn refuse_method(pair: &mut Pair, method: &str) {
    call(pair, method, nothing());
    pair.reply = Reply::exception(Reply::UNKNOWN_METHOD, "no").to_message(method, 1);
    pair.send(Server);
}

#[test]
fn the_writer_of_a_struct_that_departs_from_its_idl_is_named_in_each_protocol() {
    let idls = idls(Some(DEVICE), Some(DEVICE));
    for protocol in ["binary", "compact", "json", "header"] {
        for (wrong, words) in [
            (nothing(), ": expected the required field name, found it left out"),
            (
                config([(1, Value::I32(1)), (2, Value::string(""))]),
                ".sink: expected one field of the union Sink",
            ),
            (config([(1, Value::I64(1))]), ".sink.port: expected the type i32, found i64"),
        ] {
            let blame = |pair| decide(observed(&idls, pair), [None, None]);
            let reply =
                pair(protocol, |it| exchange(it, "read", nothing(), field(0, wrong.clone())));
            assert_blame(&blame(reply), AtFault::Server, &format!("in success{words}"));
            let call = pair(protocol, |it| {
                call(it, "write", field(1, wrong));
                it.add(Server, Traffic::Reset);
            });
            assert_blame(&blame(call), AtFault::Client, &format!("in config{words}"));
        }
    }
}

#[test]
fn a_missing_result_is_the_servers_unless_the_call_lacked_an_argument() {
    let played = |arguments| blame(|it| exchange(it, "reboot", arguments, nothing()));
    assert_blame(
        &played(field(1, Value::I32(5))),
        AtFault::Server,
        "a result of the type i32, found none",
    );
    assert_blame(&played(nothing()), AtFault::Unknown, "the call lacks an argument");
    let tolerated = blame(|it| {
        exchange(it, "read", nothing(), nothing());
        ping(it);
    });
    assert_blame(&tolerated, AtFault::Server, "the client went on after that");
}

#[test]
fn where_all_is_as_declared_the_last_call_and_reply_are_shown() {
    let blame =
        blame(|it| exchange(it, "reboot", field(1, Value::I32(5)), field(0, Value::I32(6))));
    assert_blame(
        &blame,
        AtFault::Unknown,
        "no message departs from the IDL, and the client exited 1",
    );
    assert_eq!(
        blame.evidence[..2],
        ["last call 1: reboot {delay: i32 5}", "last reply 1: reboot {success: i32 6}"]
    );
}

#[test]
fn what_only_some_languages_refuse_accuses_nobody() {
    let reply = blame(|it| exchange(it, "read", nothing(), field(0, config([]))));
    assert_blame(&reply, AtFault::Unknown, "found none, which only some languages refuse");
    let call = blame(|it| {
        call(it, "write", field(1, config([])));
        it.add(Server, Traffic::Reset);
    });
    assert_blame(&call, AtFault::Unknown, "the call has a value that some languages refuse");
}

#[test]
fn a_oneway_method_that_is_sent_as_a_call_is_owed_no_reply() {
    let hangs_after = |method| {
        blame(|it| {
            ping(it);
            call(it, method, nothing());
            it.time_out();
        })
    };
    assert_blame(&hangs_after("log"), AtFault::Unknown, "5.0 s after the last message");
    let two_way = hangs_after("read");
    assert_eq!(two_way.sentence, "read, call 2: the client had waited 5.0 s and got no reply");
    assert_eq!(two_way.side, AtFault::Server);
}

#[test]
fn a_server_may_be_slow_or_leave_a_call_open_or_end_an_idle_connection() {
    let gives_up_after = |seconds| {
        blame(|it| {
            reboot(it);
            it.wait(Duration::from_secs(seconds));
        })
    };
    assert_blame(&gives_up_after(2), AtFault::Unknown, "had waited 2.0 s");
    assert_blame(&gives_up_after(3), AtFault::Server, "had waited 3.0 s");
    let long_poll = blame(|it| {
        reboot(it);
        it.connection = 1;
        it.add(Client, Traffic::Connected);
        ping(it);
        it.time_out();
    });
    assert_blame(&long_poll, AtFault::Unknown, "the client went on meanwhile");
    let idle = blame(|it| {
        ping(it);
        it.add(Server, Traffic::Finished);
        reboot(it);
    });
    assert_blame(&idle, AtFault::Unknown, "that was before the call");
}

#[test]
fn a_crash_names_a_server_and_only_a_memory_fault_names_a_client() {
    let server = blame(|it| {
        send(it, Kind::Oneway, "log", 1, nothing());
        call(it, "reboot", nothing());
        it.crash(Server);
    });
    assert_blame(&server, AtFault::Server, "the cause may be the oneway call of log before it");
    let client = blame(|it| {
        ping(it);
        it.crash(Client);
    });
    assert_blame(&client, AtFault::Client, "killed by signal 11");
    let aborts = pair("compact", |it| {
        ping(it);
        it.fail(Fault::ClientFailed(Ending::Signalled(6), ExitStatusIs::Any));
    });
    let aborted = decide(observed(&idls(Some(DEVICE), Some(DEVICE)), aborts), [None, None]);
    assert_blame(&aborted, AtFault::Unknown, "killed by signal 6");
}

#[test]
fn an_unknown_method_counts_only_where_it_is_refused_and_ends_the_conversation() {
    assert_blame(&blame(|it| refuse_method(it, "ping")), AtFault::Server, "its IDL declares it");
    assert_blame(
        &blame(|it| refuse_method(it, "zip")),
        AtFault::Client,
        "neither side's IDL declares",
    );
    let plays: [fn(&mut Pair); 3] = [
        |it| exchange(it, "zip", nothing(), nothing()),
        |it| refuse_method(it, "Device:ping"),
        |it| {
            refuse_method(it, "zip");
            ping(it);
        },
    ];
    for play in plays {
        assert_eq!(blame(play).side, AtFault::Unknown);
    }
}

#[test]
fn a_call_to_another_multiplexed_service_is_not_held_to_the_idl() {
    let played = |name| {
        blame(|it| {
            call(it, name, nothing());
            send(it, Kind::Reply, "read", 1, field(0, Value::I8(1)));
        })
    };
    assert_blame(&played("Disk:read"), AtFault::Unknown, "last reply 1: read {0: 1}");
    assert_blame(&played("Disk:read"), AtFault::Unknown, "the calls to Disk are not judged");
    assert_blame(&played("Device:read"), AtFault::Server, "expected the type struct, found i8");
}

#[test]
fn a_server_owes_an_answer_only_for_a_multiplexed_service_that_it_is_known_to_have() {
    let played = |answered: Option<&str>, unanswered| {
        blame(|it| {
            if let Some(name) = answered {
                call(it, name, nothing());
                send(it, Kind::Reply, "ping", 1, nothing());
            }
            call(it, unanswered, nothing());
            it.add(Server, Traffic::Reset);
        })
    };
    for answered in [None, Some("Device:ping"), Some("Lamp:ping")] {
        assert_blame(&played(answered, "Disk:read"), AtFault::Unknown, "no service named Disk");
    }
    assert_blame(&played(Some("Disk:ping"), "Disk:read"), AtFault::Server, "no reply sent");
    assert_blame(&played(None, "Device:read"), AtFault::Server, "no reply sent");
}

#[test]
fn an_http_error_may_be_the_right_answer_to_the_path_or_the_values_of_a_call() {
    for status in ["403 Forbidden", "500 Internal Server Error"] {
        let mut pair = Pair::connected(Stack::named("binary", "http").unwrap(), 0);
        reboot(&mut pair);
        let response = format!("HTTP/1.1 {status}\r\nContent-Length: 0\r\n\r\n");
        pair.add(Server, Traffic::Bytes(response.as_bytes()));
        let blame = decide(observed(&idls(Some(DEVICE), Some(DEVICE)), pair), [None, None]);
        assert_blame(&blame, AtFault::Unknown, status);
    }
}

#[test]
fn a_wrong_sequence_id_counts_unless_the_client_went_on() {
    let played = |later_calls| {
        blame(|it| {
            call(it, "ping", nothing());
            send(it, Kind::Reply, "ping", 7, nothing());
            (0..later_calls).for_each(|_| ping(it));
        })
    };
    assert_blame(&played(0), AtFault::Server, "expected the sequence id 1, found 7");
    assert_eq!(played(2).side, AtFault::Unknown);
}

#[test]
fn nobody_is_accused_of_what_a_difference_between_the_idls_can_have_caused() {
    let plays: [fn(&mut Pair); 4] = [
        |it| it.crash(Server),
        |it| it.time_out(),
        |it| send(it, Kind::Reply, "reboot", 1, nothing()),
        |it| send(it, Kind::Reply, "reboot", 1, field(0, Value::I32(0))),
    ];
    for play in plays {
        let blame = blame_with("i32 delay", "i64 delay", |it| {
            reboot(it);
            play(it);
        });
        assert_blame(
            &blame,
            AtFault::Unknown,
            "reboot, argument delay: the client writes i32, but the server reads i64",
        );
        assert_eq!((blame.kind, blame.method.as_deref()), (BlameKind::VersionSkew, Some("reboot")));
    }
    // The struct is first used by another method.
    let shared = blame_with("i32 port", "i16 port", |it| {
        call(it, "write", field(1, config([(1, Value::I32(1))])));
        it.crash(Server);
    });
    assert_blame(&shared, AtFault::Unknown, "write, argument config.sink.port");
}

#[test]
fn a_server_that_dies_of_a_changed_call_is_not_accused_though_the_client_passes() {
    let idls = idls(Some(&DEVICE.replace("log()", "log(1: required i8 level)")), Some(DEVICE));
    let death = Fault::ServerEndedEarly(Ending::Exited(1));
    let again = observed(
        &idls,
        pair("compact", |it| {
            send(it, Kind::Oneway, "log", 1, nothing());
            it.fail(death.clone());
        }),
    );
    assert_eq!(again.verdict, Verdict::from(death));
    assert_blame(&decide(again, [None, None]), AtFault::Unknown, "log, argument level");
}

#[test]
fn a_difference_that_loses_nothing_or_was_not_met_excuses_nothing() {
    let crash = |it: &mut Pair| {
        reboot(it);
        it.crash(Server);
    };
    assert_blame(&blame_with("i32 port", "i16 port", crash), AtFault::Server, "signal 11");
    let added = "i32 delay, 2: bool force";
    assert_blame(&blame_with("i32 delay", added, crash), AtFault::Server, "signal 11");
    let own_mistake =
        blame_with("i32 delay", "i64 delay", |it| call(it, "reboot", field(1, Value::I8(5))));
    assert_blame(&own_mistake, AtFault::Client, "expected the type i32, found i8");
    // It may still be why a client is not content.
    let content = blame_with("i32 delay", added, |it| {
        exchange(it, "reboot", field(1, Value::I32(5)), field(0, Value::I32(6)))
    });
    assert_blame(&content, AtFault::Unknown, "the IDLs differ");
}

#[test]
fn two_programs_that_share_another_protocol_than_the_cases_are_not_accused() {
    let mut pair = pair("binary", |it| {
        it.stack.encoding = Encoding::Compact;
        ping(it);
    });
    pair.stack.encoding = Encoding::Binary;
    let blame = decide(observed(&idls(Some(DEVICE), Some(DEVICE)), pair), [None, None]);
    assert_blame(&blame, AtFault::Unknown, "tests.json may name the wrong ones");
}

#[test]
fn only_the_real_thrift_test_has_right_answers() {
    let doubles =
        |it: &mut Pair| exchange(it, "testI32", field(1, Value::I32(2)), field(0, Value::I32(4)));
    let played = |idls: Idls, play: fn(&mut Pair)| {
        decide(observed(&idls, pair("binary", play)), [None, None])
    };
    assert_blame(&played(idls(Some(IDL), None), doubles), AtFault::Server, "expected 2, found 4");
    let namesake = "service ThriftTest { i32 testI32(1: i32 thing) }";
    assert_eq!(played(idls(Some(namesake), Some(namesake)), doubles).side, AtFault::Unknown);
    assert_eq!(played(idls(None, Some(namesake)), doubles).side, AtFault::Unknown);

    // A side without an IDL is held neither to its partner's nor to ThriftTest's.
    let changed = IDL.replace("i32 testI32(1: i32", "i64 testI32(1: i64");
    let plays: [fn(&mut Pair); 2] = [
        |it| exchange(it, "testI32", field(1, Value::I64(2)), field(0, Value::I8(2))),
        |it| {
            call(it, "testI32", field(1, Value::I64(2)));
            it.add(Server, Traffic::Reset);
        },
    ];
    for play in plays {
        assert_blame(
            &played(idls(None, Some(&changed)), play),
            AtFault::Unknown,
            "the server names no IDL",
        );
    }
}

#[test]
fn in_an_unread_conversation_any_method_may_have_met_a_difference() {
    let idls = idls(Some(&DEVICE.replace("i32 delay", "i64 delay")), Some(DEVICE));
    let played = |play: fn(&mut Pair)| {
        decide(observed_as(Reading::Opaque, &idls, pair("binary", play)), [None, None])
    };
    assert_eq!(played(ping).sentence, "this protocol or transport cannot be decoded");
    let crash = played(|it| {
        ping(it);
        it.crash(Server);
    });
    assert_blame(&crash, AtFault::Unknown, "reboot, argument delay");
}

#[test]
fn a_server_may_be_right_not_to_take_a_oneway_call() {
    let client_idl = DEVICE.replace("log()", "log(1: Config config)");
    let played = |server_idl: &str, argument: Value| {
        let pair = pair("compact", |it| {
            send(it, Kind::Oneway, "log", 1, field(1, argument));
            it.add(Server, Traffic::Reset);
            it.fail(Fault::OnewayCallsNotTaken("refused or reset a connection".into()));
        });
        decide(observed(&idls(Some(server_idl), Some(&client_idl)), pair), [None, None])
    };
    let right = || config([(1, Value::I32(1))]);
    assert_blame(&played(&client_idl, right()), AtFault::Server, "did not take the oneway calls");
    assert_blame(&played(&client_idl, nothing()), AtFault::Client, "the required field name");
    assert_blame(&played(&client_idl, config([])), AtFault::Unknown, "some languages refuse");
    let changed = client_idl.replace("i32 port", "i16 port");
    assert_blame(&played(&changed, right()), AtFault::Unknown, "the IDLs differ");
}
