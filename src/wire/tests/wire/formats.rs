//! Bytes written out from the specifications.

use crate::support::{VOID_CALL, events, framed, messages, only_message, stack};
use thrift_cross_wire::*;

fn call(value: Value) -> Message {
    Message::new("m", Kind::Call, -1, Value::record([(1, value)]))
}

#[test]
fn each_unusual_binary_and_compact_form_is_as_specified() {
    let message = call(Value::list(Type::Bool, [true, false].map(Value::Bool)));
    let body = b"\xff\xff\xff\xff\x0f\0\x01\x02\0\0\0\x02\x01\0\0";
    let binary = |form| Encoding::Binary.encode(&message, &form);
    let usual = Form::default;
    assert_eq!(binary(usual()), [&b"\x80\x01\0\x01\0\0\0\x01m"[..], body].concat());
    assert_eq!(
        binary(Form { no_version: true, ..usual() }),
        [&b"\0\0\0\x01m\x01"[..], body].concat()
    );
    assert_eq!(binary(Form { unused_byte: 7, ..usual() })[..4], [0x80, 1, 7, 1]);

    for (form, rest) in [
        (usual(), &b"\x01m\x19\x21\x01\x02\0"[..]),
        (Form { bool_type_two: true, ..usual() }, b"\x01m\x19\x22\x01\x02\0"),
        (Form { long_field_ids: true, ..usual() }, b"\x01m\x09\x02\x21\x01\x02\0"),
        (Form { long_sizes: true, ..usual() }, b"\x01m\x19\xf1\x02\x01\x02\0"),
        (Form { padded_varints: true, ..usual() }, b"\x81\0m\x19\x21\x01\x02\0"),
    ] {
        let expected = [b"\x82\x21\xff\xff\xff\xff\x0f", rest].concat();
        assert_eq!(Encoding::Compact.encode(&message, &form), expected);
    }
}

#[test]
fn json_is_as_the_cpp_library_has_it() {
    let usual = Form::default;
    let text = || Value::string("a/\n\u{1}é😀");
    let doubles = || Value::list(Type::Double, [1.0, -2.5e-7, f64::NAN].map(Value::double));
    let uuid = Uuid::from_u128(0x00112233_4455_6677_8899_aabbccddeeff);
    for (value, form, expected) in [
        (Value::Bool(true), usual(), r#""tf":1"#),
        (Value::Uuid(uuid), usual(), r#""uid":"00112233-4455-6677-8899-aabbccddeeff""#),
        (Value::binary([0xff, 0]), usual(), r#""str":"/wA=""#),
        (Value::binary([0xff, 0]), Form { unpadded_base64: true, ..usual() }, r#""str":"/wA""#),
        (text(), usual(), r#""str":"a/\n\u0001é😀""#),
        (text(), Form { escapes: Escapes::Solidus, ..usual() }, r#""str":"a\/\n\u0001é😀""#),
        (
            text(),
            Form { escapes: Escapes::UpperCaseBmp, ..usual() },
            r#""str":"\u0061\u002F\u000A\u0001\u00E9😀""#,
        ),
        (
            text(),
            Form { escapes: Escapes::SurrogatePairs, ..usual() },
            r#""str":"a/\n\u0001é\ud83d\ude00""#,
        ),
        (doubles(), usual(), r#""lst":["dbl",3,1.0,-2.5e-7,"NaN"]"#),
        (
            doubles(),
            Form { doubles: Doubles::Exponent, ..usual() },
            r#""lst":["dbl",3,1E+0,-2.5E-7,"NaN"]"#,
        ),
        (
            doubles(),
            Form { doubles: Doubles::Plain, ..usual() },
            r#""lst":["dbl",3,1,-0.00000025,"NaN"]"#,
        ),
        (
            Value::map(Type::I32, Type::Struct, [(Value::I32(-3), Value::record([]))]),
            usual(),
            r#""map":["i32","rec",1,{"-3":{}}]"#,
        ),
    ] {
        let written = String::from_utf8(Encoding::Json.encode(&call(value), &form)).unwrap();
        assert_eq!(written, format!(r#"[1,"m",1,-1,{{"1":{{{expected}}}}}]"#));
    }
}

#[test]
fn a_header_is_as_specified() {
    let bytes = framed(
        &[b"\x0f\xff\0\x05\0\0\0\x09\0\x03\0\0\x01\x01\x01k\x02vw\0\0\0", VOID_CALL].concat(),
    );
    let received = only_message(stack("header"), Direction::Calls, &bytes);
    let info = vec![(b"k".into(), b"vw".into())];
    let header = Header { flags: 5, sequence: Some(9), info, ..Header::default() };
    assert_eq!(received.envelope, Envelope::Header(header));
    let form = Form { envelope: Some(received.envelope), ..Form::default() };
    assert_eq!(Encoder::for_calls(stack("header"), "", "").encode(&received.message, &form), bytes);
}

#[test]
fn http_responses_end_in_each_way_that_the_rfc_has() {
    let reply = b"\x82\x41\x01\x01m\0";
    for (head, tail, keep_alive) in [
        ("HTTP/1.1 200 OK\r\ncontent-LENGTH:6\r\n\r\n", "", true),
        ("HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 \r\nContent-Length: 6\r\n\r\n", "", true),
        ("HTTP/1.1 200 OK\r\nConnection: x, Close\r\nContent-Length: 6\r\n\r\n", "", false),
        ("HTTP/1.0 200 OK\r\nContent-Length: 6\r\n\r\n", "", false),
        ("HTTP/1.0 200 OK\r\nConnection: keep-alive\r\nContent-Length: 6\r\n\r\n", "", true),
        ("HTTP/1.1 200 OK\r\n\r\n", "", false),
        (
            "HTTP/1.1 200 OK\r\nTransfer-Encoding: Chunked\r\n\r\n6;a=b\r\n",
            "\r\n0\r\nA: b\r\n\r\n",
            true,
        ),
    ] {
        let pieces = [head.as_bytes(), reply, tail.as_bytes()];
        let (events, violation) = events(stack("compact http"), Direction::Replies, pieces);
        assert_eq!(
            (events.last(), violation),
            (Some(&Decoded::HttpEnd { keep_alive }), None),
            "{head}"
        );
        assert_eq!(messages(events)[0].bytes(), reply);
    }
    let empty =
        events(stack("compact http"), Direction::Replies, [&b"HTTP/1.1 204 No\r\n\r\n"[..]]);
    assert_eq!(empty, (vec![Decoded::HttpEnd { keep_alive: true }], None));
}

#[test]
fn an_http_body_may_be_in_gzip_and_another_coding_is_no_fault() {
    let reply = b"\x82\x41\x01\x01m\0";
    let mut packed = Vec::new();
    let mut packer = flate2::read::GzEncoder::new(&reply[..], flate2::Compression::fast());
    std::io::copy(&mut packer, &mut packed).unwrap();
    let read = |coding: &str, body: &[u8]| {
        let head = format!("HTTP/1.1 200 OK\r\nContent-Encoding: {coding}\r\n\r\n");
        events(stack("compact http"), Direction::Replies, [head.as_bytes(), body])
    };
    assert_eq!(messages(read("gzip", &packed).0)[0].bytes(), reply);
    assert_eq!(read("gzip", reply).1.unwrap().kind, ViolationKind::Malformed);
    assert_eq!(read("br", reply).1.unwrap().kind, ViolationKind::OverLimit);
}

#[test]
fn a_client_that_awaits_continue_is_reported_before_its_body() {
    let mut decoder = Decoder::new(stack("binary http"), Direction::Calls);
    decoder.push(b"POST / HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 21\r\n\r\n");
    assert_eq!(decoder.next_event(), Ok(Some(Decoded::AwaitsContinue)));
    assert_eq!(decoder.next_event(), Ok(None));
}

#[test]
fn an_unfinished_message_is_named() {
    let mut decoder = Decoder::new(stack("binary"), Direction::Calls);
    assert_eq!(decoder.unfinished(), None);
    decoder.push(&VOID_CALL[..20]);
    assert_eq!(decoder.next_event(), Ok(None));
    let Unfinished { head, bytes } = decoder.unfinished().unwrap();
    assert_eq!((head.unwrap().name.as_str(), bytes), ("testVoid", &VOID_CALL[..20]));
}
