//! ThriftTest's methods and answers, and how replies are judged.

use crate::support::{only_message, stack};
use thrift_cross_wire::service::{Call, Group, IDL, METHODS, Reply, Unset, show, xtruct, zero};
use thrift_cross_wire::*;

fn call(name: &str, arguments: impl IntoIterator<Item = Value>) -> Call {
    Call::new(name, arguments).unwrap()
}

pub fn received(protocol: &str, message: &Message) -> Received {
    let bytes = stack(protocol).encoding.encode(message, &Form::default());
    let is_call = matches!(message.head.kind, Kind::Call | Kind::Oneway);
    only_message(
        stack(protocol),
        if is_call { Direction::Calls } else { Direction::Replies },
        &bytes,
    )
}

fn judged(protocol: &str, call: &Call, kind: Kind, fields: &[(i16, Value)]) -> Result<(), String> {
    let reply = Message::new(call.method.name, kind, 1, Value::record(fields.to_vec()));
    call.judge(1, &received(protocol, &reply)).map_err(|violation| violation.to_string())
}

fn numbers<const N: usize>(numbers: [i32; N]) -> [Value; N] {
    numbers.map(Value::I32)
}

#[test]
fn each_method_is_in_the_group_under_whose_heading_the_idl_has_it() {
    let headings =
        ["// Base types", "// Structs", "// Containers", "// Exceptions", "// Optional:"];
    let starts = headings.map(|heading| IDL.find(heading).unwrap());
    for method in METHODS.iter().filter(|method| method.service == "ThriftTest") {
        let at = IDL.find(&format!(" {}(", method.name)).unwrap();
        match Group::ALL.get(starts.partition_point(|&start| start < at) - 1) {
            Some(&group) => {
                assert_eq!((method.group, method.is_optional), (group, method.name == "testUuid"));
            }
            None => assert!(method.is_optional, "{}", method.name),
        }
    }
    assert_eq!(METHODS.len(), 38);
}

#[test]
fn the_answers_are_those_of_the_idl() {
    let text = Value::string;
    let bools = Value::list(Type::Bool, [true, false].map(Value::Bool));
    let users = Value::map(Type::I32, Type::I64, [(Value::I32(5), Value::I64(7))]);
    for (call, answer) in [
        (call("testVoid", []), "{}"),
        (call("testI32", []), "{success: 0}"),
        (
            call("testMulti", [Value::I8(1), Value::I32(2), Value::I64(3)]),
            r#"{success: {string_thing: "Hello2", byte_thing: 1, i32_thing: 2, i64_thing: 3}}"#,
        ),
        (
            call("testInsanity", [Value::record([(1, users)])]),
            "{success: {1 => {2 => {userMap: {5 => 7}}, 3 => {userMap: {5 => 7}}}, 2 => {6 => {}}}}",
        ),
        (
            call("testMapMap", []),
            "{success: {-4 => {-4 => -4, -3 => -3, -2 => -2, -1 => -1}, 4 => {1 => 1, 2 => 2, 3 => 3, 4 => 4}}}",
        ),
        (
            call("testException", [text("Xception")]),
            r#"{err1: {errorCode: 1001, message: "Xception"}}"#,
        ),
        (
            call("testException", [text("TException")]),
            r#"TApplicationException {message: "This is a TException", type: 6}"#,
        ),
        (call("testException", [text("other")]), "{}"),
        (
            call("testMultiException", [text("Xception")]),
            r#"{err1: {errorCode: 1001, message: "This is an Xception"}}"#,
        ),
        (
            call("testMultiException", [text("Xception2")]),
            r#"{err2: {errorCode: 2002, struct_thing: {string_thing: "This is an Xception2"}}}"#,
        ),
        (call("testMultiException", [text("a"), text("b")]), r#"{success: {string_thing: "b"}}"#),
        (call("secondtestString", [text("a")]), r#"{success: "testString(\"a\")"}"#),
        (call("boolListToText", [bools]), r#"{success: "true,false"}"#),
        (call("textToBoolList", [text("false,true")]), "{success: [false, true]}"),
        (call("binaryToText", [Value::binary([0, 255])]), r#"{success: "00ff"}"#),
        (call("textToBinary", [text("00ff")]), r#"{success: hex"00ff"}"#),
        (call("textToDouble", [text("-15e-1")]), "{success: -1.5}"),
    ] {
        assert_eq!(call.answer(Unset::LeftOut).unwrap().show(call.method.name), answer);
    }
    assert_eq!(call("testOneway", []).answer(Unset::Zero), None);
}

#[test]
fn each_answer_passes_its_own_judgement_in_each_encoding() {
    for protocol in ["binary", "compact", "json"] {
        for method in METHODS.iter().filter(|method| !method.is_oneway) {
            let sent =
                call(method.name, method.arguments.fields.iter().map(|field| zero(&field.ty)));
            let read = Call::read(&received(protocol, &sent.to_message(1, true)), true).unwrap();
            assert_eq!(read.arguments, sent.arguments);
            let reply = read.answer(Unset::Zero).unwrap().to_message(method.name, 1);
            assert_eq!(sent.judge(1, &received(protocol, &reply)), Ok(()), "{}", method.name);
        }
    }
}

#[test]
fn replies_that_differ_only_as_libraries_may_are_right() {
    let set = |items| Value::set(Type::I32, numbers(items));
    let map =
        |keys: [i32; 2]| Value::map(Type::I32, Type::I32, numbers(keys).map(|it| (it.clone(), it)));
    let unknown_field = Value::record([(1, Value::string("a")), (77, Value::Bool(true))]);
    for (method, sent, returned) in [
        ("testSet", set([1, 2]), set([2, 1])),
        ("testSet", set([1, 1]), Value::set(Type::I32, numbers([1]))),
        ("testMap", map([1, 2]), map([2, 1])),
        ("testDouble", Value::double(f64::NAN), Value::double(-f64::NAN)),
        ("testStruct", Value::record([(1, Value::string("a"))]), xtruct("a", 0, 0, 0)),
        ("testStruct", Value::record([(1, Value::string("a"))]), unknown_field),
        ("testNest", Value::record([]), Value::record([(2, xtruct("", 0, 0, 0))])),
        ("doubleToText", Value::double(1.5), Value::string("1.500000")),
        ("boolToText", Value::Bool(true), Value::string("True")),
    ] {
        assert_eq!(judged("binary", &call(method, [sent]), Kind::Reply, &[(0, returned)]), Ok(()));
    }
}

#[test]
fn a_wrong_reply_is_placed_and_named() {
    let list = |items| Value::list(Type::I32, numbers(items));
    let map = |value| Value::map(Type::I32, Type::I32, [(Value::I32(5), Value::I32(value))]);
    let nest = |int| Value::record([(2, xtruct("", 0, int, 0))]);
    for (method, sent, returned, violation) in [
        (
            "testList",
            list([1, 2]),
            list([1, 3]),
            "byte 32 of the message, in success[1]: expected 2, found 3",
        ),
        ("testMap", map(1), map(2), "byte 32 of the message, in success[5]: expected 1, found 2"),
        ("testNest", nest(1), nest(2), "byte 40 of the message, in success.struct_thing.i32_thing"),
        (
            "testI32",
            Value::I32(1),
            Value::I64(1),
            "byte 19 of the message, in success: expected the type i32",
        ),
        (
            "testList",
            Value::list(Type::I32, []),
            Value::list(Type::I8, []),
            "elements of the type i32, found i8",
        ),
        ("testDouble", Value::double(-0.0), Value::double(0.0), "expected -0.0, found 0.0"),
        ("testString", Value::string("é"), Value::binary([0xe9]), "expected UTF-8"),
        (
            "testSet",
            Value::set(Type::I32, numbers([1, 2])),
            Value::set(Type::I32, numbers([1, 1])),
            "the element 2",
        ),
        (
            "testStruct",
            xtruct("", 0, 0, 0),
            Value::record([]),
            "expected string_thing: \"\", found it unset",
        ),
        ("doubleToText", Value::double(1.5), Value::string("1.4"), "expected \"1.5\""),
    ] {
        let found =
            judged("binary", &call(method, [sent]), Kind::Reply, &[(0, returned)]).unwrap_err();
        assert!(found.contains(violation), "{found}");
    }
    let throws = call("testException", [Value::string("TException")]);
    assert_eq!(judged("json", &throws, Kind::Exception, &[]), Ok(()));
    let wrong_type = judged("json", &throws, Kind::Exception, &[(2, Value::I8(6))]).unwrap_err();
    assert!(wrong_type.contains("in type: expected the type i32, found i8"), "{wrong_type}");
    let returns = call("testException", [Value::string("other")]);
    assert!(judged("json", &returns, Kind::Reply, &[(1, Value::record([]))]).is_err());
    assert!(judged("json", &returns, Kind::Exception, &[]).is_err());
}

#[test]
fn a_reply_must_have_the_name_and_sequence_id_of_its_call() {
    let reply = received("compact", &Reply::Result(Value::record([])).to_message("testVoid", 2));
    let violation =
        |method, sequence| Reply::read(method, sequence, &reply).unwrap_err().to_string();
    assert_eq!(
        violation("testVoid", 1),
        "byte 2 of the message: expected the sequence id 1, found 2"
    );
    assert!(
        violation("testI32", 2)
            .starts_with("byte 4 of the message: expected a reply to \"testI32\"")
    );
}

#[test]
fn a_message_is_shown_by_name_where_the_service_has_one() {
    let body = Value::record([(1, Value::I32(4)), (9, Value::string("\u{1b}"))]);
    let shown = |name| show(&Message::new(name, Kind::Call, 0, body.clone()));
    assert_eq!(shown("ThriftTest:testI32"), r#"{thing: 4, 9: "\u{1b}"}"#);
    assert_eq!(shown("other"), r#"{1: 4, 9: "\u{1b}"}"#);
}
