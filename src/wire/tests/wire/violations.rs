//! Each violation, with its offset and its words.

use crate::support::{VOID_CALL, events, framed, messages, stack};
use thrift_cross_wire::*;

/// `^` in `bytes` marks where the violation is, and is not sent.
#[track_caller]
fn assert_violation(words: &str, direction: Direction, bytes: &[u8], expected: &str) {
    let at = bytes.iter().position(|&byte| byte == b'^').unwrap();
    let violation = events(stack(words), direction, [&bytes[..at], &bytes[at + 1..]]).1;
    let violation = violation.unwrap_or_else(|| panic!("no violation in {}", bytes.escape_ascii()));
    assert_eq!(violation.offset, at as u64, "{violation}");
    assert!(violation.to_string().contains(expected), "{violation}");
}

#[test]
fn binary() {
    for (bytes, expected) in [
        (&b"^\x80\x02\0\x01"[..], "version 80 01, found 80 02"),
        (b"\x80\x01\0^\x09", "a message type of 1 to 4, found 9"),
        (b"\x80\x01\0\x01\0\0\0\x01^\xff", "a method name in UTF-8"),
        (b"\x80\x01\0^\x02\0\0\0\0\0\0\0\0\0", "expected a call, found a message of type Reply"),
    ] {
        assert_violation("binary", Direction::Calls, bytes, expected);
    }
    for (fields, expected) in [
        (&b"\x02\0\x01^\xff"[..], "a bool of 00 or 01, found ff"),
        (b"^\x05\0\x01", "a type of the binary protocol, found 5"),
        (b"\x0f\0\x01^\0\0\0\0\0", "a type of the binary protocol, found 0"),
        (b"\x0b\0\x01^\xff\xff\xff\xff", "a string of 0 to 16384000 bytes, found -1"),
        (b"\x0f\0\x01\x08^\x7f\xff\xff\xff", "0 to 1000000 elements, found 2147483647"),
        (b"\x0f\0\x01\x0f\0\x09\0\0^\x08\0\x09\0\0", "at most 1000000 elements and fields"),
        (&[&b"\x0c\0\x01".repeat(MAX_DEPTH + 1)[..], b"^"].concat(), "nesting at most 64 deep"),
    ] {
        assert_violation(
            "binary",
            Direction::Calls,
            &[&VOID_CALL[..20], fields].concat(),
            expected,
        );
    }
    assert_violation(
        "binary",
        Direction::Replies,
        b"^\0\0\0\x01m\x02\0\0\0\0\0",
        "the version word",
    );
}

#[test]
fn compact() {
    for (bytes, expected) in [
        (&b"^\x80\x01"[..], "first byte 82, found 80"),
        (b"\x82^\x22", "version 1, found 2"),
        (b"\x82\x21^\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01", "a varint of at most 32 bits"),
        (b"\x82\x21\0\0\x16^\xff\xff\xff\xff\xff\xff\xff\xff\xff\x02", "at most 64 bits"),
        (b"\x82\x21\0\0\x14^\x80\x80\x04", "an i16, found 32768"),
        (b"\x82\x21\0\0^\x1e", "a type of the compact protocol, found 14"),
        (b"\x82\x21\0\0\x19\x11^\0", "a bool of 01 or 02, found 00"),
        (b"\x82\x21\0\0\x01\xfe\xff\x03^\x11", "a field id of 16 bits"),
    ] {
        assert_violation("compact", Direction::Calls, bytes, expected);
    }
}

#[test]
fn json() {
    for (field, expected) in [
        (r#""i32":^ 1"#, "expected a number, found white space"),
        (r#""i32"^ :1"#, "expected ':', found white space"),
        (r#""i32":^+1"#, "a JSON i32"),
        (r#""i32":^1.0"#, "a JSON i32"),
        (r#""i8":^128"#, "a JSON i8"),
        (r#""tf":^true"#, "a JSON bool"),
        (r#""tf":^2"#, "a bool of 0 or 1"),
        (r#""dbl":^inf"#, "found inf"),
        (r#""dbl":^NaN"#, "found NaN"),
        (r#""dbl":^1."#, "found 1."),
        (r#""dbl":^"1.5""#, r#"found "1.5""#),
        ("\"str\":\"a^\u{1}\"", "the bare control character 01"),
        (r#""str":"a^\x41""#, "an escape of JSON"),
        (r#""str":"a^\ud83db""#, "a surrogate pair"),
        (r#""str":"^\ude00""#, "a surrogate pair"),
        (r#""uid":^"00112233445566778899aabbccddeeff""#, "a uuid"),
        (r#""lst":["i32",2,1^]"#, "expected ','"),
        (r#""map":["i32","i32",1,{^1:2}]"#, "expected '\"'"),
        (r#"^"int":1"#, "a type of the JSON protocol"),
    ] {
        let message = format!(r#"[1,"m",1,0,{{"1":{{{field}}}}}]"#);
        assert_violation("json", Direction::Calls, message.as_bytes(), expected);
    }
}

#[test]
fn frames_and_headers() {
    for (words, bytes, expected) in [
        ("binary framed", &b"^\x80\x01\0\x01"[..], "a frame of 0 to 16384000 bytes"),
        ("binary framed", b"\0\0\0\x02\x80\x01^\0\0\0\x13", "found the end of the frame"),
        ("binary framed", b"\0\0\0\x15\x80\x01^", "a frame of 21 bytes after 2"),
        ("binary zlib", b"\x80^\x01", "a zlib stream"),
        ("header", b"\0\0\0\x02^\x0f\xfe", "the header's magic"),
        ("header", b"\0\0\0\x0a\x0f\xff\0\0\0\0\0\0^\0\x01", "a header that fits its frame"),
        ("header", b"\0\0\0\x0e\x0f\xff\0\0\0\0\0\0\0\x01^\x07\0\0\0", "a protocol id"),
        ("header", b"\0\0\0\x0e\x0f\xff\0\0\0\0\0\0\0\x01\0\x01^\x03\0", "found transform 3"),
        ("header", b"\0\0\0\x0e\x0f\xff\0\0\0\0\0\0\0\x01\0\0\x01\x01^", "the rest of the header"),
        (
            "header",
            b"\0\0\0\x14\x0f\xff\0\0\0\0\0\0\0\x01\x02\0\0\0\x82\x21\0\0\0^\x2a",
            "found more: 2a",
        ),
    ] {
        assert_violation(words, Direction::Calls, bytes, expected);
    }
}

#[test]
fn http() {
    let post = |rest: &[u8]| [b"POST / HTTP/1.1\r\n", rest].concat();
    for (bytes, expected) in [
        (b"^GET / HTTP/1.1\r\n".to_vec(), "an HTTP POST"),
        (b"^[1,\"testVoid\"".to_vec(), "the first line of an HTTP message"),
        (post(b"A: b^\n"), "ends in CR LF"),
        (post(b"^A : b\r\n"), "an HTTP field"),
        (post(b"^Content-Length: +1\r\n"), "a length"),
        (post(b"^Content-Length: 16384001\r\n"), "an HTTP body of at most"),
        (post(b"Content-Length: 1\r\n^Content-Length: 2\r\n"), "one Content-Length"),
        (post(b"Transfer-Encoding: chunked\r\n\r\n^ffffffffff\r\n"), "an HTTP body of at most"),
        (post(b"Transfer-Encoding: chunked\r\n\r\n1\r\n\x82^x\r\n"), "CR LF after a chunk"),
        (
            post(b"Transfer-Encoding: chunked\r\n\r\n1\r\n\x82\r\n1\r\n^\x22\r\n0\r\n\r\n"),
            "byte 1 of the message",
        ),
        (post(b"Content-Length: 1\r\n\r\n\x82^"), "the end of the HTTP body"),
        (post(&[&b"^A: "[..], &[b'a'; 70_000]].concat()), "an HTTP head of at most"),
    ] {
        assert_violation("compact http", Direction::Calls, &bytes, expected);
    }
    assert_violation(
        "compact http",
        Direction::Replies,
        b"^HTTP/1.1 404 Not Found\r\n",
        "404 Not Found",
    );
}

#[test]
fn a_string_that_never_ends_is_cut_off() {
    let endless = [br#"[1,""#, &vec![b'a'; MAX_MESSAGE_BYTES][..]].concat();
    let violation = events(stack("json"), Direction::Calls, endless.chunks(4096)).1.unwrap();
    assert_eq!(violation.expected, "a message of at most 16384000 bytes");
}

#[test]
fn a_frame_may_not_inflate_beyond_the_limit() {
    let body = Value::record([(1, Value::binary(vec![0; MAX_MESSAGE_BYTES / 4]))]);
    let call = Encoding::Binary.encode(&Message::new("m", Kind::Call, 0, body), &Form::default());
    let deflated =
        Encoder::for_calls(stack("binary zlib"), "", "").carry(call.repeat(5), &Form::default());
    let (events, violation) =
        events(stack("binary framed zlib"), Direction::Calls, [&framed(&deflated)[..]]);
    assert_eq!(violation.unwrap().expected, "at most 16384000 bytes once inflated");
    assert_eq!(messages(events).len(), 3);
}

#[test]
fn each_violation_has_its_kind() {
    use ViolationKind::{HttpStatus, Irregular, Malformed, OverLimit};
    let cases: [(&str, &[u8], ViolationKind); 7] = [
        ("compact", b"\xfe", Malformed),
        ("binary framed", b"\x80\x01\0\x02", Malformed),
        ("binary framed", b"\x01\x10\0\0", OverLimit),
        ("binary", b"\x80\x01\0\x02\0\0\0\x01m\0\0\0\0\x02\0\0\x07", Irregular),
        ("binary", b"\0\0\0\x01m\x02\0\0\0\0\0", Irregular),
        ("json", b"[1, ", Irregular),
        ("json http", b"HTTP/1.1 403 No\r\n", HttpStatus),
    ];
    for (words, bytes, kind) in cases {
        let violation = events(stack(words), Direction::Replies, [bytes]).1.unwrap();
        assert_eq!(violation.kind, kind, "{violation}");
    }
}

#[test]
fn a_reply_without_a_version_is_read_on_request() {
    let mut decoder = Decoder::new(stack("binary"), Direction::Replies).with_optional_version();
    decoder.push(b"\0\0\0\x01m\x02\0\0\0\0\0");
    let event = decoder.next_event();
    assert!(matches!(&event, Ok(Some(Decoded::Message(it))) if it.lacks_version()), "{event:?}");
}
