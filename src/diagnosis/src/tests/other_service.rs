//! What is right in a service whose IDL is not known.

use super::planting::Pair;
use super::{decide, played, played_on};
use thrift_cross_matrix::Role::{Client, Server};
use thrift_cross_relay::Traffic;
use thrift_cross_results::{AtFault, Blame};
use thrift_cross_wire::{Kind, MAX_DEPTH, MAX_ELEMENTS, Message, Type, Value};

pub fn send(pair: &mut Pair, kind: Kind, method: &str, sequence: i32, body: Value) {
    let message = Message::new(method, kind, sequence, body);
    if matches!(kind, Kind::Call | Kind::Oneway) {
        pair.call = message;
        pair.send(Client);
    } else {
        pair.reply = message;
        pair.send(Server);
    }
}

/// The client hangs after these messages.
fn blame_after(messages: &[(Kind, &str, i32)]) -> Blame {
    let again = played("testI32", |it| {
        for &(kind, method, sequence) in messages {
            send(it, kind, method, sequence, Value::record([]));
        }
        it.time_out();
    });
    decide(again, [None, None])
}

#[test]
fn replies_may_come_in_any_order_but_only_once() {
    let mut messages = vec![
        (Kind::Call, "sum", 1),
        (Kind::Call, "ping", 2),
        (Kind::Reply, "ping", 2),
        (Kind::Reply, "sum", 1),
    ];
    assert_eq!(blame_after(&messages).side, AtFault::Unknown);
    messages.push((Kind::Reply, "sum", 1));
    assert_eq!(blame_after(&messages).side, AtFault::Server);
}

#[test]
fn a_late_reply_is_not_taken_for_that_of_a_later_call() {
    let blame = blame_after(&[
        (Kind::Call, "sum", 1),
        (Kind::Call, "ping", 2),
        (Kind::Reply, "ping", 2),
        (Kind::Call, "ping", 3),
        (Kind::Reply, "sum", 1),
    ]);
    assert_eq!((blame.side, blame.method.as_deref()), (AtFault::Server, Some("ping")));
}

#[test]
fn a_server_may_refuse_an_earlier_oneway_call() {
    let messages =
        [(Kind::Oneway, "zip", 1), (Kind::Oneway, "log", 2), (Kind::Exception, "zip", 1)];
    assert_eq!(blame_after(&messages).side, AtFault::Unknown);
}

#[test]
fn a_call_without_a_reply_is_read_by_what_shows_whether_it_is_oneway() {
    let judged = |before: &[(Kind, &str, i32)]| {
        let blame = blame_after(&[before, &[(Kind::Call, "zip", 9)]].concat());
        (blame.side, blame.sentence.ends_with("holds unless the method is oneway"))
    };
    let zip = (Kind::Call, "zip", 1);
    let ping = [(Kind::Call, "ping", 2), (Kind::Reply, "ping", 2)];
    assert_eq!(judged(&ping), (AtFault::Server, true));
    assert_eq!(judged(&[zip, (Kind::Reply, "zip", 1)]), (AtFault::Server, false));
    assert_eq!(judged(&[(Kind::Oneway, "log", 1)]), (AtFault::Server, false));
    assert_eq!(judged(&[(Kind::Oneway, "zip", 1)]), (AtFault::Unknown, false));
    assert_eq!(judged(&[zip, ping[0], ping[1]]), (AtFault::Unknown, false));
    assert_eq!(judged(&[zip]), (AtFault::Unknown, false));
}

#[test]
fn a_client_that_closes_or_goes_on_elsewhere_has_not_waited_for_a_reply() {
    let endings: [fn(&mut Pair); 2] = [
        |it| it.add(Client, Traffic::Finished),
        |it| {
            it.connection = 1;
            it.add(Client, Traffic::Connected);
            send(it, Kind::Call, "ping", 2, Value::record([]));
            send(it, Kind::Reply, "ping", 2, Value::record([]));
        },
    ];
    for go_on in endings {
        let again = played("testI32", |it| {
            send(it, Kind::Call, "zip", 1, Value::record([]));
            go_on(it);
            it.time_out();
        });
        assert_eq!(decide(again, [None, None]).side, AtFault::Unknown);
    }
}

fn too_long() -> Value {
    Value::record([(1, Value::list(Type::I32, vec![Value::I32(0); MAX_ELEMENTS + 1]))])
}

fn too_deep() -> Value {
    (0..MAX_DEPTH + 2).fold(Value::record([]), |inner, _| Value::record([(1, inner)]))
}

#[test]
fn a_message_over_the_decoders_limits_is_no_mistake() {
    let plays: [fn(&mut Pair); 4] = [
        |it| {
            send(it, Kind::Call, "list", 1, Value::record([]));
            send(it, Kind::Reply, "list", 1, too_long());
        },
        |it| send(it, Kind::Call, "store", 1, too_deep()),
        |it| {
            send(it, Kind::Call, "store", 1, too_deep());
            it.write(Server, b"HTTP/1.1 413 Too Large\r\n\r\n");
        },
        // A server of ThriftTest that answers such a call has accepted it.
        |it| {
            send(it, Kind::Call, "testList", 1, too_long());
            send(it, Kind::Reply, "testList", 1, too_long());
        },
    ];
    for first_method in ["testI32", "testI64"] {
        for play in plays {
            let again = played_on("compact", "http", first_method, play);
            let blame = decide(again, [None, None]);
            assert_eq!(blame.side, AtFault::Unknown, "{}", blame.sentence);
            assert!(blame.sentence.contains("only the decoder's limit"), "{}", blame.sentence);
        }
    }
}

#[test]
fn text_in_place_of_a_reply_is_not_taken_for_a_large_message() {
    let again = played_on("binary", "buffered", "testI32", |it| {
        send(it, Kind::Call, "list", 1, Value::record([]));
        it.write(Server, b"Traceback");
    });
    assert_eq!(decide(again, [None, None]).side, AtFault::Server);
}
