//! Each check passes a sound program, and catches one with the flaw that it names.

use crate::flawed::Flaw::{self, *};
use crate::flawed::{Arrival, FlawedServer, run_client};
use crate::support::{Server, VOID_CALL, VOID_REPLY, contains, run};
use std::io::ErrorKind;
use std::thread;
use thrift_cross_conformance::Check;
use thrift_cross_vocabulary::{ClientEnding, Conclusion, Findings, Level};
use thrift_cross_wire::{Encoding, Envelope, Form, Header, Kind, Stack, Type, Uuid, Value};

/// Flaws in reading, which a server and a client can have alike.
const OF_EITHER: &[(&str, Flaw)] = &[
    ("bool-text", Mirrors(invert)),
    (
        "bool-list-text",
        Mirrors(|it| if let Value::List(..) = it { it.rewritten(&invert) } else { it }),
    ),
    (
        "i16-text",
        Mirrors(|it| if let Value::I16(n) = it { Value::I16(n.swap_bytes()) } else { it }),
    ),
    (
        "i64-text",
        Mirrors(|it| if let Value::I64(n) = it { Value::I64(n.swap_bytes()) } else { it }),
    ),
    (
        "double-text",
        Mirrors(|it| if let Value::Double(n) = it { Value::Double(n.swap_bytes()) } else { it }),
    ),
    (
        "binary-text",
        Mirrors(|it| match it {
            Value::Binary(bytes) => Value::Binary(bytes.iter().rev().copied().collect()),
            other => other,
        }),
    ),
    (
        "uuid-text",
        Mirrors(|it| match it {
            Value::Uuid(uuid) => Value::Uuid(Uuid::from_u128(uuid.as_u128().rotate_left(64))),
            other => other,
        }),
    ),
    ("unknown-fields", ChokesOn(|it| has_unknown(it, |value| value.wire_type() == Type::Bool))),
    (
        "unknown-binary-field",
        ChokesOn(|it| {
            has_unknown(it, |value| value.wire_type() == Type::String && value.as_str().is_none())
        }),
    ),
    (
        "unknown-nested-fields",
        ChokesOn(|it| has_unknown(it, |value| value.wire_type() == Type::Set)),
    ),
    ("unknown-uuid-field", ChokesOn(|it| has_unknown(it, |value| value.wire_type() == Type::Uuid))),
    ("fields-out-of-order", ChokesOnValue(|it| !it.fields().is_sorted_by_key(|field| field.0))),
    (
        "fields-out-of-order",
        ChokesOnValue(|it| matches!(it.fields(), [.., (9, _), (1, _), (4, _)])),
    ),
    ("compact-id-after-bool", ChokesOnBytes(b"\x41\x15")),
    ("distant-fields", ChokesOnValue(|it| it.fields().iter().any(|field| field.0 > 255))),
    ("negative-field-ids", ChokesOnValue(|it| it.fields().iter().any(|field| field.0 < 0))),
    ("field-id-widths", MisreadsIds(|id| id & 0xff)),
    ("field-id-widths", MisreadsIds(|id| id & 0x3fff)),
    ("field-id-signs", MisreadsIds(|id| id & i16::MAX)),
    ("integer-widths", ChokesOnValue(|it| *it == Value::I64(1 << 34))),
    ("string-sizes", ChokesOnValue(|it| it.as_str().is_some_and(|text| text.len() == 16_384))),
    (
        "container-sizes",
        ChokesOnValue(|it| matches!(it, Value::Set(_, items) if items.len() == 128)),
    ),
    (
        "huge-containers",
        ChokesOnValue(|it| matches!(it, Value::List(_, items) if items.len() > 65_535)),
    ),
    ("huge-string", ChokesOn(|it| it.raw.len() >> 21 > 0)),
    ("header-sizes", ChokesOn(|it| it.raw[12] != 0)),
    ("mistyped-field", ChokesOnValue(|it| it.field(9).is_some_and(|it| it.as_str().is_some()))),
    (
        "mistyped-any-field",
        ChokesOnValue(|it| it.fields().windows(2).any(|two| two[0].0 == two[1].0)),
    ),
    ("deep-nesting", ChokesOnBytes(b"\x0c\0\x01\x0c\0\x01\x0c\0\x01")),
    ("large-message", ChokesOn(|it| it.raw.len() > 500_000)),
    ("http-common-fields", ChokesOnBytes(b"; charset")),
    ("http-common-fields", ChokesOnBytes(b"\r\nConnection: ")),
    ("http-cookies", ChokesOnBytes(b"Cookie: ")),
    ("http-version-1-0", ChokesOnBytes(b"HTTP/1.0")),
    ("binary-unused-byte", ChokesOn(|it| it.received.bytes()[2] != 0)),
    (
        "compact-long-field-ids",
        ChokesOn(|it| is_written_as(it, Form { long_field_ids: true, ..Form::default() })),
    ),
    ("compact-long-sizes", ChokesOnBytes(b"\xf5\x03")),
    ("compact-short-forms", Sends(|_, form| form.long_sizes = true)),
    ("compact-short-forms", Sends(|_, form| form.long_field_ids = true)),
    ("json-quoted-doubles", ChokesOnBytes(b"\"1.5\"")),
    ("compact-padded-varints", ChokesOnBytes(b"\x81\0")),
    ("compact-bool-type-1", ChokesOnBytes(b"\x21\x01\x02")),
    ("compact-bool-type-2", ChokesOnBytes(b"\x22\x01\x02")),
    ("json-short-escapes", ChokesOnBytes(b"\\/")),
    ("json-unicode-escapes", ChokesOnBytes(b"\\u0061")),
    ("json-upper-case-escapes", ChokesOnBytes(b"\\u002F")),
    ("json-surrogate-pairs", ChokesOnBytes(b"\\ud83d\\ude00")),
    ("json-padded-base64", ChokesOnBytes(b"==\"")),
    (
        "json-unpadded-base64",
        ChokesOn(|it| {
            it.has_value(|value| {
                it.received.message.head.name == "testBinary"
                    && value.as_str().is_some_and(|text| text.len() % 4 != 0)
            })
        }),
    ),
    ("json-exponents", ChokesOnBytes(b"E+")),
    ("json-whole-doubles", ChokesOn(|it| contains(&it.raw, "dbl") && !contains(&it.raw, "."))),
    ("header-info", ChokesOn(|it| header(it).is_some_and(|header| !header.info.is_empty()))),
    ("header-unknown-info", ChokesOn(|it| it.raw.get(16).is_some_and(|info| *info > 1))),
    (
        "header-padding",
        ChokesOn(|it| {
            header(it).is_some_and(
                |header| matches!(&header.info[..], [(_, value)] if value.len() % 4 == 3),
            )
        }),
    ),
    ("header-empty-frame", ChokesOn(|it| it.raw.starts_with(b"\0\0\0\x0e"))),
    ("http-chunk-sizes", ChokesOnBytes(b"\r\nA\r\n")),
    ("http-chunk-sizes", ChokesOnBytes(b"\r\n0000FFFF\r\n")),
    ("http-chunk-sizes", ChokesOnBytes(b"\r\n10000\r\n")),
    ("largest-frame", ChokesOn(|it| it.received.bytes().len() == 16_384_000)),
    ("header-zlib", ChokesOn(|it| header(it).is_some_and(|header| !header.transforms.is_empty()))),
    ("empty-frame", ChokesOn(|it| it.raw.starts_with(&[0; 4]))),
    (
        "zlib-flushes",
        ChokesOn(|it| it.raw.windows(4).filter(|it| it == b"\0\0\xff\xff").count() > 1),
    ),
    ("http-lower-case", ChokesOn(|it| !contains(&it.raw, "Content-Length"))),
    ("http-upper-case", ChokesOn(|it| !contains(&it.raw, "ength:"))),
    ("http-unusual-fields", ChokesOn(|it| !contains(&it.raw, "Content-Length: "))),
    ("http-chunked", ChokesOnBytes(b"chunked")),
    (
        "http-chunk-extras",
        ChokesOn(|it| contains(&it.raw, "chunked") && !it.raw.ends_with(b"0\r\n\r\n")),
    ),
];

const OF_SERVERS: &[(&str, Flaw)] = &[
    ("void", Writes(b"Void\0\0\0\x01\0", b"Void\0\0\0\x01")),
    ("successive-calls", HangsUp),
    ("one-field", Writes(b"\x08\0\0\0\0\0\0\0", b"\x08\0\x01\0\0\0\0\0")),
    ("bools", Writes(b"\x02\0\0\x01", b"\x02\0\0\xff")),
    (
        "integers",
        Misreads(|it| if let Value::I64(n) = it { Value::I64(n as f64 as i64) } else { it }),
    ),
    ("i16-text", Misreads(|it| if let Value::I16(n) = it { Value::I16(n & i16::MAX) } else { it })),
    ("doubles", Misreads(|it| with_double(it, |number| f64::from(number as f32)))),
    ("negative-zero", Misreads(|it| with_double(it, |number| number + 0.0))),
    (
        "subnormal",
        Misreads(|it| with_double(it, |number| if number.is_subnormal() { 0.0 } else { number })),
    ),
    ("non-finite", Misreads(|it| with_double(it, |number| number.min(f64::MAX)))),
    ("ascii", Misreads(|it| with_text(it, |text| text.replace("\\\"", "\"")))),
    ("unicode", Misreads(|it| with_text(it, |text| text.bytes().map(char::from).collect()))),
    ("non-bmp", Misreads(|it| with_text(it, |text| text.replace(|it| it > '\u{ffff}', "?")))),
    ("control-characters", Misreads(|it| with_text(it, |text| text.replace('\u{1f}', "")))),
    ("nul", Misreads(|it| with_text(it, |text| text.split('\0').take(1).collect()))),
    ("binary", ChokesOnValue(|it| it.wire_type() == Type::String && it.as_str().is_none())),
    ("large-strings", ChokesOn(|it| it.raw.len() > 65_535)),
    ("uuid", Writes(b"\x10\0\0\0\x11", b"\x10\0\0\0\0\0\x10\0\x11")),
    ("structs", Writes(b"\x03\0\x04", b"\x03\0\x02")),
    ("enums", Misreads(|it| if it == Value::I32(8) { Value::I32(5) } else { it })),
    ("unknown-enum-value", ChokesOnValue(|it| *it == Value::I32(4))),
    ("containers", Writes(b"\x0f\0\0\x08\0\0\0\0", b"\x0f\0\0\x0c\0\0\0\0")),
    (
        "large-containers",
        ChokesOnValue(|it| matches!(it, Value::Map(_, entries) if entries.len() > 255)),
    ),
    ("large-sequence-ids", Sends(|reply, _| reply.head.sequence &= 0xffff)),
    ("sequence-id-widths", ChokesOn(|it| it.received.message.head.sequence == 1 << 14)),
    ("long-method-name", Sends(|reply, _| reply.head.name.truncate(255))),
    ("negative-sequence-ids", Sends(|reply, _| reply.head.sequence &= i32::MAX)),
    ("repeated-sequence-ids", Sends(|reply, _| reply.head.sequence = reply.head.sequence.max(1))),
    ("declared-exceptions", Writes(b"\x0c\0\x02\x08", b"\x0c\0\x01\x08")),
    ("undeclared-exception", Sends(|reply, _| reply.head.sequence %= 77)),
    ("unknown-method", ChokesOnBytes(b"Unknown")),
    ("unknown-method-type", Writes(b"\x08\0\x02\0\0\0\x01", b"")),
    ("empty-method-name", ChokesOn(|it| it.received.message.head.name.is_empty())),
    ("multiplexed-services", KnowsOnly(|method| method.service == "ThriftTest")),
    ("unknown-service", AnswersAnything),
    ("oneway", AnswersOneway(|_| true)),
    ("oneway-as-call", AnswersOneway(|head| head.kind == Kind::Call)),
    ("unknown-oneway", AnswersOneway(|head| head.name != "testOneway")),
    ("back-to-back", ChokesOn(|it| it.has_followers)),
    ("pipelining", ChokesOn(|it| it.has_followers && it.received.message.head.kind == Kind::Call)),
    ("missing-fields", ChokesOnValue(|it| it.field(9).is_some() && it.field(1).is_none())),
    (
        "missing-argument",
        ChokesOn(|it| {
            contains(&it.raw, "testMulti") && it.received.message.body.fields().len() < 6
        }),
    ),
    ("binary-old-head", ChokesOn(|it| it.raw[0] != 0x80)),
    ("binary-bad-version", AnswersAnything),
    ("binary-negative-length", AnswersAnything),
    ("binary-negative-size", AnswersAnything),
    ("compact-bad-version", AnswersAnything),
    ("binary-unknown-type", AnswersUnreadable(b"\x07\0\x02")),
    ("compact-bad-protocol-id", AnswersUnreadable(b"\x83\x21")),
    ("compact-endless-varint", AnswersUnreadable(b"\x80\x80\x80")),
    ("json-bad-version", AnswersAnything),
    ("json-bad-syntax", AnswersUnreadable(b"\\x00")),
    ("json-out-of-range", AnswersUnreadable(b":-129}")),
    ("header-malformed", AnswersUnreadable(b"\x1f\xff")),
    ("header-frame-limit", AnswersUnreadable(b"\x40\0\0")),
    ("http-bad-length", AnswersAnything),
    ("deep-containers", ChokesOnBytes(b"\x0e\0\0\0\x01\x0e\0\0\0\x01")),
    ("container-recursion-limit", AnswersUnreadable(b"\x0e\0\0\0\x01\x0e")),
    ("header-largest-frame", ChokesOn(|it| it.raw.starts_with(&16_384_000u32.to_be_bytes()))),
    ("http-huge-length", AnswersUnreadable(b"4294967301")),
    ("header-bad-info", AnswersUnreadable(b"\x01\xff\x7f")),
    ("binary-bad-bool", AnswersUnreadable(b"\x02\0\x01\xff")),
    ("json-bad-bool", AnswersUnreadable(b":-1}")),
    ("json-bad-base64", AnswersBadValues),
    ("json-unquoted-key", AnswersUnreadable(b"{1.5:")),
    ("compact-unknown-type", AnswersUnreadable(b"\x1f\0")),
    ("compact-out-of-range", AnswersUnreadable(b"\x80\x80\x02")),
    ("binary-huge-length", AnswersUnreadable(b"\x0c\x08\0\0\0")),
    ("binary-huge-size", AnswersUnreadable(b"\x03\x08\0\0\0")),
    ("compact-huge-length", AnswersUnreadable(b"\x80\x80\x80\x40")),
    ("compact-huge-size", AnswersUnreadable(b"\xf3\x80\x80\x80\x40")),
    (
        "recursion-limit-edge",
        ChokesOn(|it| it.raw.windows(3).filter(|it| it == b"\x0c\0\x01").count() == 62),
    ),
    ("string-limit-in-bytes", ChokesOn(|it| contains(&it.raw, "€€aa"))),
    ("binary-old-head-empty-name", ChokesOn(|it| it.raw.starts_with(&[0; 4]))),
    (
        "header-compact-sequence-ids",
        ChokesOn(|it| {
            it.received.encoding == Encoding::Compact && it.received.message.head.sequence < 0
        }),
    ),
    ("header-older-clients", ChokesOn(|it| it.has_followers && header(it).is_none())),
    ("header-sequence-id", Sends(zero_in_header)),
    ("header-compact", ChokesOn(|it| it.received.encoding == Encoding::Compact)),
    ("header-unknown-transform", AnswersAnything),
    ("header-older-clients", Sends(|_, form| form.envelope = Option::None)),
    ("http-keep-alive", HangsUp),
    ("http-oneway", AnswersOneway(|_| true)),
    ("string-limit", LimitsOffBy(1)),
    ("string-limit", LimitsOffBy(-1)),
    ("container-limit", LimitsOffBy(1)),
    ("recursion-limit", AnswersAnything),
    ("declared-exceptions", Sends(add_empty_result)),
    ("reply-to-server", AnswersAnything),
    ("binary-negative-map-size", AnswersUnreadable(b"testMap")),
    ("binary-negative-name-length", AnswersUnreadable(b"\xf9testI32")),
    ("compact-negative-size", AnswersAnything),
    ("binary-negative-set-size", AnswersUnreadable(b"testSet")),
    ("compact-negative-length", AnswersUnreadable(b"testDouble")),
    ("compact-negative-map-size", AnswersUnreadable(b"\x0f\x33")),
    ("negative-frame-size", AnswersUnreadable(b"\xff\xff\xff")),
    ("http-expect-continue", NeverContinues),
    ("many-calls", ChokesOn(|it| it.received.message.head.sequence > 256)),
    ("many-large-messages", ReadsAtMost(100 << 20)),
    // Only a message that is cut short ends a connection with this kind.
    ("client-closes", DiesOf(ErrorKind::Other)),
    ("client-resets", DiesOf(ErrorKind::ConnectionReset)),
    ("client-half-closes", AnswersAnything),
    ("client-abandons-reply", DiesOfAbandonedReply),
    ("frame-limit", AnswersAnything),
];

const OF_CLIENTS: &[(&str, Flaw)] = &[
    ("usual-replies", ChokesOnBytes(b"testSet")),
    (
        "bare-exception",
        ChokesOn(|it| {
            it.received.message.head.kind == Kind::Exception
                && it.received.message.body.field(1).is_none()
        }),
    ),
    ("oneway", ChokesOn(|it| it.received.message.head.sequence > 10)),
    ("oneway-type", Sends(|call, _| call.head.kind = Kind::Call)),
    (
        "unset-in-reply",
        ChokesOnValue(|it| it.fields() == [(1, Value::string("This is an Xception2"))]),
    ),
    (
        "reordered-containers",
        ChokesOnValue(|it| matches!(it, Value::Set(_, items) if !items.is_sorted())),
    ),
    ("header-call-sequence-id", Sends(zero_in_header)),
    ("http-connection-close", ChokesOnBytes(b"Connection: close")),
    ("http-interim-response", ChokesOn(|it| !it.raw.starts_with(b"HTTP/1.1 200"))),
    ("http-oneway", ChokesOnBytes(b"Content-Length: 0")),
    ("binary-versioned-head", Sends(|_, form| form.no_version = true)),
    ("http-no-reason", ChokesOnBytes(b"200 \r\n")),
    ("http-body-until-close", ChokesOn(|it| !contains(&it.raw, "Content-Length"))),
    ("many-large-messages", ReadsAtMost(30 << 20)),
    ("http-error-status", IgnoresErrors),
    ("http-error-page", IgnoresErrors),
    ("recursion-limit", IgnoresErrors),
    ("frame-limit", IgnoresErrors),
    ("binary-negative-length", IgnoresErrors),
    ("binary-negative-size", IgnoresErrors),
    ("binary-negative-map-size", IgnoresErrors),
    ("binary-negative-name-length", IgnoresErrors),
    ("negative-frame-size", IgnoresErrors),
    ("binary-negative-set-size", IgnoresErrors),
    ("compact-negative-length", IgnoresErrors),
    ("compact-negative-map-size", IgnoresErrors),
    ("binary-huge-length", IgnoresErrors),
    ("binary-huge-size", IgnoresErrors),
    ("compact-huge-length", IgnoresErrors),
    ("compact-huge-size", IgnoresErrors),
    ("http-request-head", WritesHttp(b"POST /", b"POST http://localhost/")),
    ("http-request-head", WritesHttp(b"Host: ", b"Guest: ")),
    ("server-closes", IgnoresErrors),
    ("cut-reply", IgnoresErrors),
    ("server-resets", IgnoresErrors),
    ("two-results", Overlooks(|_, reply| reply.body.field(0).is_some())),
    ("wrong-value", Overlooks(|_, reply| !reply.body.fields().is_empty())),
    ("wrong-method-name", Overlooks(|call, reply| reply.head.name != call.name)),
    ("wrong-sequence-id", Overlooks(|call, reply| reply.head.sequence != call.sequence)),
    ("wrong-message-type", IgnoresErrors),
    ("missing-result", Overlooks(|_, reply| reply.body.fields().is_empty())),
    ("unexpected-exception", Overlooks(|_, reply| reply.head.kind == Kind::Exception)),
];

/// Whether its pieces arrive apart depends on the scheduler, so `splitting` tests what it sends.
const SPLIT_BYTES: &str = "split-bytes";

fn invert(value: Value) -> Value {
    if let Value::Bool(value) = value { Value::Bool(!value) } else { value }
}

fn with_double(value: Value, change: fn(f64) -> f64) -> Value {
    if let Value::Double(bits) = value {
        Value::double(change(f64::from_bits(bits)))
    } else {
        value
    }
}

fn with_text(value: Value, change: fn(&str) -> String) -> Value {
    value.as_str().map(change).map_or(value, Value::string)
}

fn has_unknown(arrival: &Arrival, is_it: fn(&Value) -> bool) -> bool {
    arrival.has_value(|value| value.fields().iter().any(|(id, value)| *id > 11 && is_it(value)))
}

fn is_written_as(arrival: &Arrival, form: Form) -> bool {
    let written = |form| arrival.received.encoding.encode(&arrival.received.message, form);
    written(&form) == arrival.raw && written(&Form::default()) != arrival.raw
}

fn header(arrival: &Arrival) -> Option<&Header> {
    if let Envelope::Header(header) = &arrival.received.envelope {
        Some(header)
    } else {
        Option::None
    }
}

fn add_empty_result(reply: &mut thrift_cross_wire::Message, _: &mut Form) {
    if reply.head.name == "testMultiException" && reply.body.field(0).is_none() {
        let fields = reply.body.fields().iter().cloned();
        reply.body = Value::record([(0, Value::record([]))].into_iter().chain(fields));
    }
}

fn zero_in_header(_: &mut thrift_cross_wire::Message, form: &mut Form) {
    form.envelope = Some(Envelope::Header(Header { sequence: Some(0), ..Header::default() }));
}

fn read(output: &str) -> Findings {
    let mut findings = Findings::default();
    output.lines().for_each(|line| findings.read_line(line));
    findings
}

fn ending(has_passed: bool) -> ClientEnding {
    if has_passed { ClientEnding::Passed } else { ClientEnding::Failed }
}

/// The protocol on the first transport that the check applies to, and the peer's flags for them.
fn layers(check: &Check, protocol: &str) -> (Stack, String) {
    let transport = check.transports[0];
    let flags = format!("--check={} --protocol={protocol} --transport={transport}", check.name);
    (Stack::named(protocol, transport).unwrap(), flags)
}

fn of_server(name: &str, flaw: Flaw) -> Conclusion {
    of_server_with(name, Check::named(name).unwrap().protocols[0], flaw)
}

fn of_server_with(name: &str, protocol: &str, flaw: Flaw) -> Conclusion {
    let check = Check::named(name).unwrap();
    let (stack, flags) = layers(check, protocol);
    // Only these flaws make the client wait.
    let patience =
        if matches!(flaw, Writes(..) | NeverRespondsToOneway | NeverContinues) { 1 } else { 60 };
    conclude_of_flawed_server(check, stack, flaw, &format!("{flags} --timeout={patience}"))
}

/// `flags` are the reference client's, and name the check.
pub fn conclude_of_flawed_server(
    check: &Check,
    stack: Stack,
    flaw: Flaw,
    flags: &str,
) -> Conclusion {
    let server = FlawedServer::start(stack, flaw, !check.server_flags.is_empty());
    let client = run(&format!("client {flags} --port={}", server.port));
    read(&client.output).conclude_of_server(ending(client.status == Some(0)))
}

fn of_client(name: &str, flaw: Flaw) -> Conclusion {
    let check = Check::named(name).unwrap();
    let (stack, flags) = layers(check, check.protocols[0]);
    let mut server = Server::start(&format!("{flags} --server-type=threaded"));
    let has_passed = run_client(stack, flaw, server.port);
    read(&server.stop(libc::SIGHUP).output)
        .conclude_of_client(Some(&check.spec()), ending(has_passed))
}

fn assert_all_caught(
    own: &[(&str, Flaw)],
    tests: fn(&Check) -> bool,
    conclude: fn(&str, Flaw) -> Conclusion,
) {
    let checks = Vec::from_iter(Check::all().filter(|check| tests(check)));
    let wrong_in = |checks: &[&Check]| {
        Vec::from_iter(checks.iter().flat_map(|check| wrong_conclusions(check, own, conclude)))
    };
    // Many checks pause, so several run at once.
    let wrong: Vec<_> = thread::scope(|scope| {
        let parts = checks.chunks(checks.len().div_ceil(4));
        let threads = Vec::from_iter(parts.map(|part| scope.spawn(move || wrong_in(part))));
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// Of a sound program, and of one with each flaw that is meant for `check`.
fn wrong_conclusions(
    check: &Check,
    own: &[(&str, Flaw)],
    conclude: fn(&str, Flaw) -> Conclusion,
) -> Vec<String> {
    let mut wrong = Vec::new();
    let sound = conclude(check.name, None);
    if !matches!(sound, Conclusion::AsEnded | Conclusion::Noticed | Conclusion::CallsAreRight) {
        wrong.push(format!("{}, with no flaw: {sound:?}", check.name));
    }
    let flaws: Vec<_> = OF_EITHER.iter().chain(own).filter(|it| it.0 == check.name).collect();
    assert!(!flaws.is_empty() || check.name == SPLIT_BYTES, "no flaw for {}", check.name);
    for (name, flaw) in flaws {
        match (check.level, conclude(name, *flaw)) {
            (Level::Must, Conclusion::Failed(_)) | (Level::Should, Conclusion::BrokeShould(_)) => {}
            (_, other) => wrong.push(format!("{name}: {other:?}")),
        }
    }
    wrong
}

#[test]
fn each_check_of_servers_catches_its_flaw() {
    assert_all_caught(OF_SERVERS, |check| check.of_server.is_some(), of_server);
}

#[test]
fn each_check_of_clients_catches_its_flaw() {
    assert_all_caught(OF_CLIENTS, |check| check.of_client.is_some(), of_client);
}

#[test]
fn an_echo_hides_what_the_text_methods_show() {
    assert_eq!(of_server("bools", Mirrors(invert)), Conclusion::AsEnded);
    let Conclusion::Failed(finding) = of_server("bool-text", Mirrors(invert)) else { panic!() };
    assert_eq!(
        [finding.sent, finding.expected, finding.received],
        ["{thing: true}", r#"{success: "true"}"#, r#"{success: "false"}"#]
    );
    assert!(finding.bytes.ends_with("02 00 01 01 00"), "{}", finding.bytes);
}

#[test]
fn what_a_library_lacks_is_not_tested() {
    let not_tested = |method| Conclusion::NotTested(format!("the server has no {method}"));
    assert_eq!(
        of_server("double-text", KnowsOnly(|it| !it.is_optional)),
        not_tested("doubleToText")
    );
    let hangs_up_on_unknown = ChokesOn(|it| !it.received.message.head.name.starts_with("test"));
    assert_eq!(of_server("double-text", hangs_up_on_unknown), not_tested("doubleToText"));
    assert!(matches!(of_server("uuid", ChokesOnBytes(b"testUuid\0")), Conclusion::Failed(_)));
    let only_void = Sends(|call, _| call.head.name = "testVoid".into());
    let mut server = Server::start("--check=json-surrogate-pairs --protocol=json");
    run_client(Stack::named("json", "buffered").unwrap(), only_void, server.port);
    let findings = read(&server.stop(libc::SIGHUP).output);
    let conclusion = findings.conclude_of_client(
        Check::named("json-surrogate-pairs").map(Check::spec).as_ref(),
        ClientEnding::Passed,
    );
    assert!(matches!(conclusion, Conclusion::NotTested(_)), "{conclusion:?}");
}

#[test]
fn a_limit_that_has_no_effect_and_a_missing_response_are_told_apart_from_faults() {
    assert!(matches!(of_server("container-limit", LimitsOffBy(1000)), Conclusion::BrokeShould(_)));
    assert!(matches!(of_server("http-oneway", NeverRespondsToOneway), Conclusion::Failed(_)));
}

#[test]
fn a_server_may_hang_up_after_an_unknown_method() {
    for name in ["unknown-method", "unknown-oneway"] {
        let conclusion = of_server(name, HangsUpAfterUnknownMethod);
        assert!(matches!(conclusion, Conclusion::BrokeShould(_)), "{name}: {conclusion:?}");
    }
}

#[test]
fn a_byte_order_mark_should_stay() {
    let strips = Misreads(|it| with_text(it, |text| text.trim_start_matches('\u{feff}').into()));
    assert!(matches!(of_server("unicode", strips), Conclusion::BrokeShould(_)));
}

#[test]
fn precision_is_only_advised_in_json_and_its_loss_is_one_finding() {
    let rounds = Misreads(|it| with_double(it, |number| (number * 1e6).round() / 1e6));
    let in_json = |name| of_server_with(name, "json", rounds);
    assert!(matches!(of_server("doubles", rounds), Conclusion::Failed(_)));
    assert!(matches!(in_json("doubles"), Conclusion::BrokeShould(_)));
    assert_eq!(
        in_json("subnormal"),
        Conclusion::NotTested("it needs the part of `doubles` that is a should".into())
    );
    assert_eq!(in_json("json-exponents"), Conclusion::AsEnded);
    let negates = Misreads(|it| with_double(it, |number| number.abs()));
    assert!(matches!(of_server_with("doubles", "json", negates), Conclusion::Failed(_)));
}

#[test]
fn what_http_1_1_added_is_not_asked_of_a_side_that_may_lack_it() {
    let speaks_1_0 = Sends(|_, form| form.http.version_1_0 = true);
    for conclusion in [
        of_server("http-chunked", speaks_1_0),
        of_server("http-expect-continue", speaks_1_0),
        of_server("http-chunked", DeclinesChunks),
        of_server("http-chunk-extras", DeclinesChunks),
    ] {
        assert!(matches!(conclusion, Conclusion::NotTested(_)), "{conclusion:?}");
    }
    let mut server = Server::start("--check=http-chunked --transport=http");
    let head = format!("POST / HTTP/1.0\r\nContent-Length: {}\r\n\r\n", VOID_CALL.len());
    assert!(server.exchange(&[head.as_bytes(), VOID_CALL].concat()).ends_with(VOID_REPLY));
    assert!(!server.stop(libc::SIGHUP).output.contains("TESTED"));
}

#[test]
fn http_1_0_only_advises_the_status_of_a_bad_length() {
    let hangs_up = |speaks_1_0| of_server("http-bad-length", HangsUpOnBadHttp { speaks_1_0 });
    assert!(matches!(hangs_up(true), Conclusion::BrokeShould(_)));
    assert!(matches!(hangs_up(false), Conclusion::Failed(_)));
}

#[test]
fn a_reset_is_not_tested_on_a_socket_that_has_none() {
    let folder = tempfile::tempdir().unwrap();
    let socket = format!("--domain-socket={}", folder.path().join("socket").display());
    let _server = Server::start(&socket);
    run(&format!("client --check=client-resets {socket}")).expect(0, "NOT TESTED this connection");
}

#[test]
fn a_refused_certificate_breaks_no_check() {
    let folder = tempfile::tempdir().unwrap();
    let ca = folder.path().join("CA.pem");
    let stranger = rcgen::generate_simple_self_signed(["stranger".to_owned()]).unwrap();
    std::fs::write(&ca, stranger.cert.pem()).unwrap();
    let server = Server::start(&format!("--ssl --ca={}", ca.display()));
    for name in ["void", "split-bytes"] {
        server.client(&format!("--ssl --check={name}")).expect(0, "NOT TESTED every TLS");
    }
    let wrong = Server::start("--ssl --wrong-reply=testVoid");
    wrong.client("--ssl --check=void").expect(1, "FAILED testVoid");
}

#[test]
fn a_late_reply_to_a_oneway_call_is_waited_for() {
    assert!(matches!(of_server("oneway", AnswersOnewayWhenIdle), Conclusion::Failed(_)));
}

#[test]
fn a_malformed_result_is_no_refusal() {
    let spoilt = Writes(b"\x80\x01\0\x03", b"\x80\x01\0\x02\0\0\0\x01x\0\0\0\x01\x63");
    assert!(matches!(of_server("unknown-service", spoilt), Conclusion::BrokeShould(_)));
}

#[test]
fn the_peer_passes_its_own_checks_on_every_layer() {
    let layers = ["binary", "compact", "json", "header", "multih"]
        .into_iter()
        .zip(["zlib", "http", "framed", "buffered", "http"]);
    thread::scope(|scope| {
        for (protocol, transport) in layers {
            scope.spawn(move || assert_peer_passes_checks(protocol, transport));
        }
    });
}

fn assert_peer_passes_checks(protocol: &str, transport: &str) {
    let flags = format!("--protocol={protocol} --transport={transport}");
    let server = Server::start(&flags);
    let stack = Stack::named(protocol, transport).unwrap();
    let applies =
        |it: &&Check| it.of_server.is_some() && it.server_flags.is_empty() && it.applies_to(stack);
    for check in Check::all().filter(applies) {
        let client = server.client(&format!("{flags} --check={}", check.name));
        // The peer's server reports a mistyped field, since no client of the service has one.
        let heading = match check.name {
            "mistyped-field" => "SHOULD ",
            "mistyped-any-field" => "BLOCKED BY mistyped-field",
            _ => "TESTED ",
        };
        assert!(client.output.starts_with(heading), "{} {flags}: {}", check.name, client.output);
    }
}

#[test]
fn a_check_is_refused_where_it_would_test_nothing() {
    run("client --check=http-chunked").expect(64, "applies only to the protocols");
    run("client --check=wrong-value").expect(64, "tests only clients");
    run("server --check=nul").expect(64, "tests only servers");
    run("client --check=nul --skip=control-characters").expect(0, "NOT TESTED");
}
