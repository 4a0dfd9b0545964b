//! Calls that no writer may send. Thrift does not say what a reader does with them, but
//! one that gives a result has made up a value or taken one protocol for another.
//!
//! Most need an earlier check of a refusal, so that a server that dies of any error has one finding.

use super::encodings::{BINARY, COMPACT, JSON};
use crate::{Check, Expect, Step};
use thrift_cross_wire::{Uuid, Value};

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
        Step::plain(0).with_unknown_argument(Value::Uuid(Uuid::nil())).refused_with(&[
            |out| out.damage = Some((b"\x10\0\x02", b"\x05\0\x02")),
            |out| out.damage = Some((b"\x10\0\x02", b"\x07\0\x02")),
            |out| out.damage = Some((b"\x10\0\x02", b"\x09\0\x02")),
            |out| out.damage = Some((b"\x10\0\x02", b"\x55\0\x02")),
            |out| out.damage = Some((b"\x10\0\x02", b"\xf5\0\x02")),
        ])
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
    .server(|| {
        Step::plain(0).varying(|out| out.envelope_damage = Some((b"\0", b"\x40"))).refused()
    }),
    // The RFC requires it of a server, but Apache's libraries differ.
    Check::should(
        "http-bad-length",
        "A Content-Length that is no number of bytes gets the status 400.",
        "RFC 9112, section 6.3, item 5",
    )
    .transports(&["http"])
    .server(|| {
        let step = Step::plain(0).expecting(Expect::BadRequest).on_new_connection();
        vec![
            step.clone().varying(|out| out.form.http.length = Some("many")),
            step.varying(|out| out.form.http.length = Some("-1")),
            Step::plain(2),
        ]
    }),
];
