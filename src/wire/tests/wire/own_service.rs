//! Messages held to any IDL.

use crate::service::received;
use thrift_cross_idl::{Idl, Service, Sources};
use thrift_cross_wire::service::{show_as, typed, verify};
use thrift_cross_wire::{Kind, Message, Type, Value, ViolationKind};

const IDL: &str = "
    enum State { OFF = 0, READY = 2 }
    union Target { 1: i32 port, 2: string path }
    struct Config { 1: required string name, 2: list<Target> targets, 3: map<binary, State> states }
    exception Busy { 1: required i32 seconds }
    service Base { State state() throws (1: Busy busy) }
    service Device extends Base { void configure(1: Config config), oneway void log(1: i32 level) }";

fn device() -> Service {
    let idl = Idl::parse(&Sources::from_text("device.thrift", IDL)).unwrap();
    idl.service(Some("Device")).unwrap().clone()
}

fn message<const N: usize>(name: &str, kind: Kind, fields: [(i16, Value); N]) -> Message {
    Message::new(name, kind, 1, Value::record(fields))
}

fn configure(id: i16, value: Value) -> Message {
    let config = Value::record([(1, Value::string("a")), (id, value)]);
    message("configure", Kind::Call, [(1, config)])
}

fn target<const N: usize>(fields: [(i16, Value); N]) -> Message {
    configure(2, Value::list(Type::Struct, [Value::record(fields)]))
}

fn busy() -> (i16, Value) {
    (1, Value::record([(1, Value::I32(3))]))
}

fn assert_violation(message: &Message, kind: ViolationKind, words: &str) {
    for protocol in ["binary", "compact"] {
        let violation = verify(&device(), &received(protocol, message)).unwrap_err();
        assert!(violation.to_string().ends_with(words), "{violation}");
        assert_eq!(violation.kind, kind, "{violation}");
    }
}

#[test]
fn what_right_programs_write_passes() {
    for message in [
        target([(1, Value::I32(80))]),
        target([(9, Value::I32(80))]),
        configure(3, Value::map(Type::String, Type::I32, [])),
        configure(3, Value::map(Type::String, Type::I32, [(Value::binary([255]), Value::I32(7))])),
        configure(9, Value::Bool(true)),
        message("configure", Kind::Call, []),
        message("configure", Kind::Reply, []),
        message("log", Kind::Call, []),
        message("Device:log", Kind::Oneway, []),
        message("Base:state", Kind::Call, []),
        message("Other:log", Kind::Call, [(1, Value::Bool(true))]),
        message("state", Kind::Reply, [busy()]),
        message("unheard", Kind::Exception, [(1, Value::string("no such method"))]),
    ] {
        for protocol in ["binary", "compact", "json"] {
            assert_eq!(verify(&device(), &received(protocol, &message)), Ok(()), "{message:?}");
        }
    }
}

#[test]
fn each_departure_from_the_idl_is_named() {
    let states =
        |value: Value| Value::map(Type::String, value.wire_type(), [(Value::binary([1]), value)]);
    for (message, words) in [
        (message("Device:reset", Kind::Call, []), "a method of Device, found \"Device:reset\""),
        (message("state", Kind::Oneway, []), "expected a call, found a oneway call"),
        (message("log", Kind::Reply, []), "expected no reply to a oneway call, found one"),
        (
            message("Device:log", Kind::Call, [(1, Value::I64(1))]),
            "in level: expected the type i32, found i64",
        ),
        (
            target([(1, Value::I16(1))]),
            "in config.targets[0].port: expected the type i32, found i16",
        ),
        (
            configure(2, Value::list(Type::I32, [Value::I32(1)])),
            "elements of the type struct, found i32",
        ),
        (
            configure(3, states(Value::I8(1))),
            "in config.states: expected values of the type i32, found i8",
        ),
        (
            message("configure", Kind::Call, [(1, Value::record([]))]),
            "in config: expected the required field name, found it left out",
        ),
        (
            message("state", Kind::Reply, [(1, Value::record([]))]),
            "in busy: expected the required field seconds, found it left out",
        ),
        (
            target([(1, Value::I32(1)), (2, Value::string(""))]),
            "one field of the union Target, found both port and path",
        ),
        (message("state", Kind::Reply, []), "expected a result of the type State, found none"),
        (
            message("state", Kind::Reply, [(0, Value::I32(0)), busy()]),
            "one result, found both success and busy",
        ),
        (
            message("state", Kind::Exception, [(2, Value::I8(1))]),
            "in type: expected the type i32, found i8",
        ),
    ] {
        assert_violation(&message, ViolationKind::WrongValue, words);
    }
}

#[test]
fn what_only_some_languages_refuse_is_irregular_and_hides_nothing_worse() {
    for (message, words) in [
        (target([]), "expected one field of the union Target, found none"),
        (target([(2, Value::binary([255]))]), "expected UTF-8, found \"\\xff\""),
        (configure(2, Value::list(Type::I8, [])), "elements of the type struct, found i8"),
    ] {
        assert_violation(&message, ViolationKind::Irregular, words);
    }
    let targets =
        Value::list(Type::Struct, [Value::record([]), Value::record([(1, Value::I8(1))])]);
    assert_violation(&configure(2, targets), ViolationKind::WrongValue, "the type i32, found i8");
}

#[test]
fn typed_values_are_the_same_in_each_protocol_and_keep_what_is_unknown() {
    let states = Value::map(Type::String, Type::I32, [(Value::binary([0, 255]), Value::I32(2))]);
    for (sent, shown) in [
        (
            configure(3, states),
            r#"{config: {name: "a", states: map<string, i32> {hex"00ff" => 2 (READY)}}}"#,
        ),
        (
            configure(3, Value::map(Type::String, Type::I32, [])),
            r#"{config: {name: "a", states: map<string, i32> {}}}"#,
        ),
        (configure(9, Value::I16(4)), r#"{config: {name: "a", 9: i16 4}}"#),
        (configure(3, Value::I64(4)), r#"{config: {name: "a", states: i64 4}}"#),
        (message("Other:log", Kind::Call, [(1, Value::I8(4))]), "{1: i8 4}"),
    ] {
        for protocol in ["binary", "compact", "json"] {
            let read = typed(&device(), &received(protocol, &sent));
            assert_eq!(read, sent);
            assert_eq!(show_as(&device(), &read), shown);
        }
    }
}
