//! The server's bytes against ones written out from the specifications.

use crate::support::{Server, VOID_CALL, VOID_REPLY, contains, deflated, framed, posted};
use std::io::Read;

const COMPACT_CALL: &[u8] = b"\x82\x21\x01\x08testVoid\0";
const COMPACT_REPLY: &[u8] = b"\x82\x41\x01\x08testVoid\0";

fn inflated(bytes: &[u8]) -> Vec<u8> {
    let mut plain = Vec::new();
    // A transport's stream has no end, which the decoder reports after giving all that it has.
    let _ = flate2::read::ZlibDecoder::new(bytes).read_to_end(&mut plain);
    plain
}

#[test]
fn binary_takes_the_old_header_and_skips_unknown_fields() {
    let server = Server::start("");
    assert_eq!(server.exchange(b"\0\0\0\x08testVoid\x01\0\0\0\x01\0"), VOID_REPLY);
    let with_field = [&VOID_CALL[..VOID_CALL.len() - 1], b"\x03\0\x09\x2a\0"].concat();
    assert_eq!(server.exchange(&with_field), VOID_REPLY);
}

#[test]
fn json_is_as_other_languages_write_it() {
    let server = Server::start("--protocol=json");
    for (method, sent, returned) in [
        ("testBool", r#"{"tf":1}"#, None),
        ("testI64", r#"{"i64":-9223372036854775808}"#, None),
        ("testDouble", r#"{"dbl":"-Infinity"}"#, None),
        ("testDouble", r#"{"dbl":-0}"#, Some(r#"{"dbl":-0.0}"#)),
        ("testI64", r#"{"i64":-0001}"#, Some(r#"{"i64":-1}"#)),
        ("testBinary", r#"{"str":"/wA"}"#, Some(r#"{"str":"/wA="}"#)),
        ("testString", r#"{"str":"\ud83d\ude00\/\\"}"#, Some(r#"{"str":"😀/\\"}"#)),
        ("testUuid", r#"{"uid":"00112233-4455-6677-8899-aabbccddeeff"}"#, None),
        ("testSet", r#"{"set":["i32",2,7,-7]}"#, None),
        ("testMap", r#"{"map":["i32","i32",2,{"1":2,"-3":4}]}"#, None),
        ("testStruct", r#"{"rec":{"1":{"str":"a"},"4":{"i8":-1}}}"#, None),
        (
            "testStruct",
            r#"{"rec":{"2":{"rec":{"1":{"str":"?"},"2":{"tf":0}}}}}"#,
            Some(r#"{"rec":{}}"#),
        ),
    ] {
        let reply = server.exchange(format!(r#"[1,"{method}",1,7,{{"1":{sent}}}]"#).as_bytes());
        let expected = format!(r#"[1,"{method}",2,7,{{"0":{}}}]"#, returned.unwrap_or(sent));
        assert_eq!(String::from_utf8(reply).unwrap(), expected);
    }
}

#[test]
fn json_that_other_languages_cannot_read_is_refused() {
    let server = Server::start("--protocol=json");
    for (method, sent, reason) in [
        ("testDouble", r#"{"dbl":inf}"#, "found inf"),
        ("testDouble", r#"{"dbl":"1.5"}"#, "a JSON number"),
        ("testByte", r#"{"i8":128}"#, "a JSON i8"),
        ("testString", "{\"str\":\"\u{1}\"}", "control character"),
        ("testList", r#"{"lst":["i32",2,1]}"#, "expected ','"),
        ("testList", r#"{"lst":["i64",1,1]}"#, "elements of the type i32, found i64"),
    ] {
        let reply = server.exchange(format!(r#"[1,"{method}",1,7,{{"1":{sent}}}]"#).as_bytes());
        assert!(contains(&reply, reason), "{sent}: {}", reply.escape_ascii());
    }
}

#[test]
fn a_header_server_answers_each_client_in_kind() {
    let server = Server::start("--protocol=header");
    let headed = |header: &[u8], payload: &[u8]| {
        let words = [0, header.len() as u8 / 4];
        framed(&[b"\x0f\xff\0\0\0\0\0\x01", &words[..], header, payload].concat())
    };
    for (protocol, call, reply) in [(0, VOID_CALL, VOID_REPLY), (2, COMPACT_CALL, COMPACT_REPLY)] {
        assert_eq!(server.exchange(call), reply);
        assert_eq!(server.exchange(&framed(call)), framed(reply));
        let with_key_and_value = headed(&[protocol, 0, 1, 1, 1, b'k', 1, b'v'], call);
        assert_eq!(server.exchange(&with_key_and_value), headed(&[protocol, 0, 0, 0], reply));
        let compressed = server.exchange(&headed(&[protocol, 1, 1, 0], &deflated(call)));
        assert_eq!(compressed[14..18], [protocol, 1, 1, 0]);
        assert_eq!(inflated(&compressed[18..]), reply);
    }
    assert_eq!(server.exchange(&headed(&[0, 1, 3, 0], VOID_CALL)), b"");
    { server }.stop_when_idle().expect(0, "no transform but zlib");
}

#[test]
fn zlib_compresses_inside_the_frames() {
    let reply = Server::start("--transport=zlib").exchange(&deflated(VOID_CALL));
    assert_eq!(inflated(&reply), VOID_REPLY);
    let reply = Server::start("--transport=framed --zlib").exchange(&framed(&deflated(VOID_CALL)));
    assert_eq!(reply, framed(&reply[4..]));
    assert_eq!(inflated(&reply[4..]), VOID_REPLY);
}

#[test]
fn http_answers_pipelined_chunked_and_oneway_calls() {
    let server = Server::start("--transport=http");
    let oneway = posted(b"\x80\x01\x00\x04\0\0\0\x0atestOneway\0\0\0\x01\x08\0\x01\0\0\0\x09\0");
    let head = b"POST /any HTTP/1.1\r\nHost: x\r\nTransfer-Encoding: chunked\r\n\r\n15\r\n";
    let replies = server.exchange(&[&oneway, &head[..], VOID_CALL, b"\r\n0\r\n\r\n"].concat());
    assert!(replies.starts_with(b"HTTP/1.1 200 OK\r\nContent-Type: application/x-thrift\r\n"));
    assert!(contains(&replies, "Content-Length: 0\r\n") && replies.ends_with(VOID_REPLY));
    assert!(server.exchange(b"GET / HTTP/1.1\r\nHost: x\r\n\r\n").starts_with(b"HTTP/1.1 400"));
    assert!(server.exchange(&posted(b"\xff\xff\xff\xff")).starts_with(b"HTTP/1.1 400"));
}

#[test]
fn an_unknown_method_is_named_and_the_connection_goes_on() {
    let unknown = b"\x80\x01\x00\x01\0\0\0\x04nope\0\0\0\x01\x03\0\x01\x2a\0";
    let replies = Server::start("").exchange(&[unknown, VOID_CALL].concat());
    assert!(contains(&replies, b"unknown method \"nope\"\x08\0\x02\0\0\0\x01\0"));
    assert!(replies.ends_with(VOID_REPLY));
}

#[test]
fn processor_events_show_each_step() {
    let mut server = Server::start("--processor-events");
    server.exchange(VOID_CALL);
    let steps = ["preRead", "postRead", "preWrite", "postWrite"];
    let expected = steps.map(|step| format!("{step}: ThriftTest.testVoid\n")).concat();
    assert_eq!(server.stop(libc::SIGHUP).output, expected);
}
