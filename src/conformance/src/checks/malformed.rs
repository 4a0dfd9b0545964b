//! Calls that no writer may send. Thrift does not say what a reader does with them, but
//! one that gives a result has made up a value or taken one protocol for another.
//!
//! Most need an earlier check of a refusal, so that a server that dies of any error has one finding.

use super::encodings::{BINARY, COMPACT, JSON};
use crate::variations::set_header;
use crate::{Check, Expect, Outgoing, Step};
use thrift_cross_wire::{Header, Type, Uuid, Value};

pub(super) const CHECKS: &[Check] = &[
    Check::should(
        "binary-unknown-type",
        "A field of a type that does not exist is refused.",
        "thrift-binary-protocol.md, Struct encoding",
    )
    .needs(&["unknown-fields", "binary-bad-version"])
    .protocols(BINARY)
    .server(|| {
        // Each has 16 bytes after it, which are a value of any type that it is taken for.
        let uuid = Value::Uuid(Uuid::nil());
        let within_struct = Value::record([(2, uuid.clone())]);
        let damages: &[fn(&mut Outgoing)] = &[
            |out| out.damage = Some((b"\x10\0\x02", b"\x05\0\x02")),
            |out| out.damage = Some((b"\x10\0\x02", b"\x07\0\x02")),
            |out| out.damage = Some((b"\x10\0\x02", b"\x09\0\x02")),
            |out| out.damage = Some((b"\x10\0\x02", b"\x55\0\x02")),
            |out| out.damage = Some((b"\x10\0\x02", b"\xf5\0\x02")),
        ];
        let refused = |value| Step::plain(0).with_unknown_argument(value).refused_with(damages);
        [uuid, within_struct].map(refused).concat()
    }),
    Check::should(
        "binary-bad-bool",
        "A bool that is neither 0 nor 1 is refused, or taken for true.",
        "thrift-binary-protocol.md, Boolean encoding",
    )
    .needs(&["bools", "binary-bad-version"])
    .protocols(BINARY)
    .server(|| {
        true_or_refused(&[
            |out| out.damage = Some((b"\x02\0\x01\x01", b"\x02\0\x01\x02")),
            |out| out.damage = Some((b"\x02\0\x01\x01", b"\x02\0\x01\xff")),
        ])
    }),
    Check::should(
        "compact-unknown-type",
        "A field of a type that does not exist is refused.",
        "thrift-compact-protocol.md, Struct encoding",
    )
    .needs(&["unknown-fields", "compact-bad-version"])
    .protocols(COMPACT)
    .server(|| {
        Step::plain(0).with_unknown_argument(Value::Uuid(Uuid::nil())).refused_with(&[
            |out| out.damage = Some((b"\x1d\0", b"\x1e\0")),
            |out| out.damage = Some((b"\x1d\0", b"\x1f\0")),
        ])
    }),
    Check::should(
        "compact-out-of-range",
        "A varint that its type cannot hold is refused.",
        "thrift-compact-protocol.md, Integer encoding",
    )
    .needs(&["integers", "compact-bad-version"])
    .protocols(COMPACT)
    .server(|| {
        // Each is one beyond its type.
        const OVER_I32: &[u8] = b"\x15\x80\x80\x80\x80\x10";
        const OVER_I64: &[u8] = b"\x16\x80\x80\x80\x80\x80\x80\x80\x80\x80\x02";
        let long = Step::call("testI64", [Value::I64(1)]);
        [
            Step::plain(1).varying(|out| out.damage = Some((b"\x15\x02", OVER_I32))).refused(),
            long.varying(|out| out.damage = Some((b"\x16\x02", OVER_I64))).refused(),
        ]
        .concat()
    }),
    Check::should(
        "compact-bad-protocol-id",
        "A first byte other than 0x82 is refused.",
        "thrift-compact-protocol.md, Message",
    )
    .needs(&["compact-bad-version"])
    .protocols(COMPACT)
    .server(|| {
        Step::plain(0).refused_with(&[
            |out| out.damage = Some((b"\x82\x21", b"\x02\x21")),
            |out| out.damage = Some((b"\x82\x21", b"\x83\x21")),
        ])
    }),
    Check::should(
        "compact-endless-varint",
        "A varint of more than 10 bytes is refused.",
        "thrift-compact-protocol.md, Varint encoding",
    )
    .needs(&["compact-bad-version"])
    .protocols(COMPACT)
    .server(|| {
        const ELEVEN_BYTES: &[u8] = b"\x16\x82\x80\x80\x80\x80\x80\x80\x80\x80\x80\0";
        let call = Step::call("testI64", [Value::I64(1)]);
        call.varying(|out| out.damage = Some((b"\x16\x02", ELEVEN_BYTES))).refused()
    }),
    Check::should(
        "json-bad-version",
        "A version other than 1 is refused.",
        "TJSONProtocol.h, item 8",
    )
    .protocols(JSON)
    .server(|| {
        Step::plain(0).refused_with(&[
            |out| out.damage = Some((b"[1,", b"[0,")),
            |out| out.damage = Some((b"[1,", b"[2,")),
        ])
    }),
    Check::should(
        "json-bad-syntax",
        "A wrong separator, and an escape that does not exist, are refused.",
        "RFC 8259, sections 2 and 7",
    )
    .needs(&["json-bad-version"])
    .protocols(JSON)
    .server(|| {
        Step::string("sample").refused_with(&[
            |out| out.damage = Some((b"\"str\":", b"\"str\",")),
            |out| out.damage = Some((b"[1,", b"[1:")),
            |out| out.damage = Some((b"sample", b"\\x0041")),
            |out| out.damage = Some((b"sample", b"\\a0041")),
        ])
    }),
    Check::should(
        "json-unquoted-key",
        "A number that is a map's key and has no quotes is refused.",
        "RFC 8259, section 4; TJSONProtocol.h, item 7",
    )
    .needs(&["json-bad-syntax", "unknown-nested-fields"])
    .protocols(JSON)
    .server(|| {
        let with_key = |key: Value| {
            let map = Value::map(key.wire_type(), Type::I8, [(key, Value::I8(1))]);
            Step::plain(0).with_unknown_argument(map)
        };
        [
            with_key(Value::I32(77)).varying(|out| out.damage = Some((b"\"77\"", b"77"))).refused(),
            with_key(Value::double(1.5)).varying(|out| out.damage = Some((b"\"1.5\"", b"1.5"))).refused(),
        ]
        .concat()
    }),
    Check::should(
        "json-bad-bool",
        "A bool that is neither 0 nor 1 is refused, or taken for true.",
        "TJSONProtocol.h, items 1 and 5",
    )
    .needs(&["bools", "json-bad-version"])
    .protocols(JSON)
    .server(|| {
        true_or_refused(&[
            |out| out.damage = Some((b":1}", b":2}")),
            |out| out.damage = Some((b":1}", b":-1}")),
        ])
    }),
    Check::should(
        "json-bad-base64",
        "Base64 that ends in a lone character, or in others than its own, is refused.",
        "RFC 4648, sections 3.3 and 4; TJSONProtocol.h, item 4",
    )
    .needs(&["binary", "json-bad-version"])
    .protocols(JSON)
    .server(|| {
        Step::call("testBinary", [Value::binary(*b"ABC")]).refused_with(&[
            |out| out.damage = Some((b"QUJD", b"QUJDR")),
            |out| out.damage = Some((b"QUJD", b"QU!")),
            |out| out.damage = Some((b"QUJD", b"QU!!")),
        ])
    }),
    Check::should(
        "json-out-of-range",
        "An integer that its type cannot hold is refused.",
        "idl.md, Types; TJSONProtocol.h, item 1",
    )
    .needs(&["integers", "json-bad-version"])
    .protocols(JSON)
    .server(|| {
        [
            Step::call("testByte", [Value::I8(0)]).refused_with(&[
                |out| out.damage = Some((b":0}", b":128}")),
                |out| out.damage = Some((b":0}", b":-129}")),
            ]),
            Step::plain(0).refused_with(&[
                |out| out.damage = Some((b":0}", b":2147483648}")),
                |out| out.damage = Some((b":0}", b":-2147483649}")),
            ]),
            Step::call("testI64", [Value::I64(0)]).refused_with(&[
                |out| out.damage = Some((b":0}", b":9223372036854775808}")),
                |out| out.damage = Some((b":0}", b":-9223372036854775809}")),
            ]),
        ]
        .concat()
    }),
    Check::should(
        "header-malformed",
        "A header is refused if its magic or protocol id is unknown, or if it is longer than its frame.",
        "HeaderFormat.md, the paragraph on LENGTH, and PROTOCOL ID",
    )
    .needs(&["header-unknown-transform"])
    .protocols(&["header"])
    .server(|| {
        // A header's size of one word, that word, and the start of the message.
        const SIZE_ON: &[u8] = b"\0\x01\0\0\0\0\x80\x01";
        Step::plain(0).refused_with(&[
            |out| out.envelope_damage = Some((b"\x0f\xff", b"\x0f\xfe")),
            |out| out.envelope_damage = Some((b"\x0f\xff", b"\x1f\xff")),
            |out| out.envelope_damage = Some((SIZE_ON, b"\0\x01\x55\0\0\0\x80\x01")),
            |out| out.envelope_damage = Some((SIZE_ON, b"\0\xff\0\0\0\0\x80\x01")),
        ])
    }),
    Check::should(
        "header-frame-limit",
        "A header's frame that announces more than 0x3FFFFFFF bytes is refused.",
        "HeaderFormat.md, PADDING",
    )
    .needs(&["header-unknown-transform"])
    .protocols(&["header"])
    .transports(&["buffered"])
    .may_hang()
    .server(|| {
        Step::plain(0).varying(|out| out.envelope_damage = Some((b"\0", b"\x40"))).refused()
    }),
    Check::should(
        "header-bad-info",
        "A header is refused if it announces more keys than its frame holds.",
        "HeaderFormat.md, Info IDs",
    )
    .needs(&["header-info", "header-unknown-transform"])
    .protocols(&["header"])
    .server(|| {
        let trailer = |out: &mut Outgoing| {
            set_header(out, Header { trailer: b"\x01\xff\x7f".into(), ..Header::default() })
        };
        Step::plain(0).varying(trailer).refused()
    }),
    Check::must(
        "http-bad-length",
        "A Content-Length that is no number of bytes gets the status 400, which in HTTP/1.0 is a should.",
        "RFC 9112, section 6.3, item 5; RFC 1945, section 7.2.2",
    )
    .transports(&["http"])
    .may_hang()
    .server(|| {
        with_lengths(&[400], &[
            |out| out.form.http.length = Some("many"),
            |out| out.form.http.length = Some("-1"),
        ])
    }),
    Check::should(
        "http-huge-length",
        "A Content-Length beyond every limit gets the status 413, or 400 or 431, however many digits it has.",
        "RFC 9110, sections 8.6 and 15.5.14; thrift-tconfiguration.md, MaxMessageSize",
    )
    .needs(&["http-bad-length"])
    .transports(&["http"])
    .may_hang()
    .server(|| {
        // Cut to 32 or 64 bits, the second and the third are 5.
        with_lengths(&[413, 400, 431], &[
            |out| out.form.http.length = Some("134217728"),
            |out| out.form.http.length = Some("4294967301"),
            |out| out.form.http.length = Some("18446744073709551621"),
            |out| out.form.http.length = str::from_utf8(&[b'9'; 5000]).ok(),
        ])
    }),
];

fn with_lengths(statuses: &'static [u64], lengths: &[fn(&mut Outgoing)]) -> Vec<Step> {
    let step = Step::plain(0).expecting(Expect::Status(statuses)).on_new_connection();
    let steps = lengths.iter().map(|length| step.clone().varying(*length));
    steps.chain([Step::plain(2)]).collect()
}

/// Each of `damages` makes another number of the bool true.
fn true_or_refused(damages: &[fn(&mut Outgoing)]) -> Vec<Step> {
    let step = Step::call("testBool", [Value::Bool(true)]).expecting(Expect::AnswerOrRefusal);
    damages.iter().map(|damage| step.clone().varying(*damage).on_new_connection()).collect()
}
