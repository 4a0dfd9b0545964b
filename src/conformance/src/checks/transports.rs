//! The header protocol's envelope, frames, zlib and HTTP.

use super::messages::{around, calls_oneway, numbered};
use crate::values;
use crate::variations::set_header;
use crate::{Check, Expect, OfClient, Outgoing, Step};
use thrift_cross_wire::{Encoding, Envelope, Header, NameCase};

const HEADER: &[&str] = &["header"];
const HTTP: &[&str] = &["http"];
const TRANSFORMS: &str = "HeaderFormat.md, Transform IDs";
const FIELD_NAMES: &str = "RFC 9110, section 5.1; THRIFT-5922";

pub(super) const CHECKS: &[Check] = &[
    Check::should(
        "header-sequence-id",
        "A reply's header has the sequence id of the call's header.",
        "SequenceNumbers.md, rule 6; airlift/drift issue 6",
    )
    .protocols(&["header", "multih"])
    .server(|| {
        let step = |id| Step::plain(1).numbered(id).expecting(Expect::AnswerWithHeaderSequence);
        [5, 70_000, 0].map(step).into()
    }),
    Check::should(
        "header-call-sequence-id",
        "A call has the same sequence id in its header as in its message.",
        "SequenceNumbers.md, rule 6",
    )
    .protocols(&["header", "multih"])
    .client(OfClient::Writes(|call| Some(call.check_header_sequence()))),
    Check::must(
        "header-info",
        "Keys and values in a header are read past.",
        "HeaderFormat.md, Info IDs",
    )
    .protocols(HEADER)
    .accepted(|out| {
        let info = vec![
            (b"trace".into(), b"1".into()),
            (b"empty".into(), Vec::new()),
            (b"long".into(), vec![b'v'; 200]),
        ];
        set_header(out, Header { info, ..Header::default() });
    }),
    Check::must(
        "header-unknown-info",
        "An unknown kind of info is skipped, by the header's size.",
        "HeaderFormat.md, the paragraphs on info headers",
    )
    .protocols(HEADER)
    .accepted(|out| {
        // A reader that goes on after the id 0x55 finds what looks like thousands of keys.
        let trailer = b"\x55\x07unknown\x01\xff\x7f".into();
        set_header(out, Header { trailer, ..Header::default() })
    }),
    Check::must(
        "header-padding",
        "A header may end in 0, 1, 2 or 3 bytes of padding.",
        "HeaderFormat.md, PADDING",
    )
    .needs(&["header-info"])
    .protocols(HEADER)
    .accepted(|out| {
        // The names of the methods have lengths of every remainder.
        let info = vec![(b"method".into(), out.message.head.name.clone().into_bytes())];
        set_header(out, Header { info, ..Header::default() });
    })
    .server(|| [values::sample(), vec![Step::plain(1)]].concat()),
    Check::should(
        "header-empty-frame",
        "A header with no message after it is read past.",
        "HeaderFormat.md, the paragraph on LENGTH",
    )
    .protocols(HEADER)
    .transports(&["buffered"])
    .accepted(|out| {
        // It goes before the first byte of the usual frame, which is 0.
        out.envelope_damage = Some((b"\0", b"\0\0\0\x0e\x0f\xff\0\0\0\0\0\0\0\x01\0\0\0\0\0"));
    }),
    Check::should(
        "header-compact",
        "A header may name the compact protocol.",
        "HeaderFormat.md, PROTOCOL ID",
    )
    .protocols(HEADER)
    .varying(|out| out.form.encoding = Some(Encoding::Compact))
    .server(values::sample),
    Check::should(
        "header-compact-sequence-ids",
        "With the compact protocol within a header, too, a sequence id may be any i32.",
        "SequenceNumbers.md, rules 1 and 6; thrift-compact-protocol.md, Message",
    )
    .needs(&["negative-sequence-ids", "header-compact"])
    .protocols(HEADER)
    .varying(|out| out.form.encoding = Some(Encoding::Compact))
    .server(|| numbered(&[0, i32::MAX, -1, -2, -129, i32::MIN + 1, i32::MIN])),
    Check::should("header-zlib", "A header may name the zlib transform.", TRANSFORMS)
        .protocols(HEADER)
        .accepted(|out| {
            set_header(out, Header { transforms: vec![Header::ZLIB], ..Header::default() })
        }),
    Check::must(
        "header-unknown-transform",
        "An unknown transform is refused.",
        "HeaderFormat.md, the paragraph on transform IDs",
    )
    .protocols(HEADER)
    .server(|| {
        let unknown = |out: &mut Outgoing| {
            set_header(out, Header { transforms: vec![0x55], ..Header::default() })
        };
        Step::plain(0).varying(unknown).refused()
    }),
    Check::should(
        "header-older-clients",
        "A header server answers plain and framed binary and compact calls in kind.",
        "HeaderFormat.md, PADDING; Apache's theader feature tests",
    )
    .needs(&["back-to-back"])
    .protocols(HEADER)
    .transports(&["buffered"])
    .server(|| {
        let forms: [fn(&mut Outgoing); 4] = [
            |out| send_as(out, Envelope::Frame, Encoding::Binary),
            |out| send_as(out, Envelope::Frame, Encoding::Compact),
            |out| send_as(out, Envelope::None, Encoding::Binary),
            |out| send_as(out, Envelope::None, Encoding::Compact),
        ];
        let calls =
            [Step::plain(1).on_new_connection(), Step::oneway().joined_to_next(), Step::plain(2)];
        forms.into_iter().flat_map(|form| calls.clone().map(|call| call.varying(form))).collect()
    }),
    Check::should(
        "empty-frame",
        "A frame of no bytes is read past.",
        "thrift-rpc.md, Framed vs. unframed transport",
    )
    .transports(&["framed"])
    .accepted(|out| out.form.empty_frame_first = true),
    Check::must(
        "zlib-flushes",
        "A zlib stream may be flushed anywhere, and in any way.",
        "RFC 1950; RFC 1951, section 3.2.4",
    )
    .transports(&["zlib"])
    .accepted(|out| out.form.extra_flushes = true),
    Check::must("http-lower-case", "Field names may be in lower case.", FIELD_NAMES)
        .transports(HTTP)
        .accepted(|out| out.form.http.names = NameCase::Lower),
    Check::must("http-upper-case", "Field names may be in upper case.", FIELD_NAMES)
        .needs(&["http-lower-case"])
        .transports(HTTP)
        .accepted(|out| out.form.http.names = NameCase::Upper),
    Check::must(
        "http-unusual-fields",
        "Fields may be unknown, empty or long, and have no space after the colon.",
        "RFC 9112, section 5",
    )
    .transports(HTTP)
    .accepted(|out| {
        out.form.http.extra_fields = true;
        out.form.http.tight_fields = true;
    }),
    Check::must(
        "http-chunked",
        "In HTTP/1.1 a body may come in chunks, call after call, unless the server answers 411.",
        "RFC 9112, sections 6.1, 6.3 and 7.1",
    )
    .only_http_1_1()
    .transports(HTTP)
    .accepted(|out| out.form.http.chunk_bytes = Some(11)),
    Check::must(
        "http-chunk-extras",
        "Chunks may have extensions, and trailer fields after them.",
        "RFC 9112, sections 7.1.1 and 7.1.2",
    )
    .needs(&["http-chunked"])
    .only_http_1_1()
    .transports(HTTP)
    .accepted(|out| {
        out.form.http.chunk_bytes = Some(4096);
        out.form.http.chunk_extras = true;
    }),
    Check::must(
        "http-connection-close",
        "After Connection: close, a client makes its next call on a new connection.",
        "RFC 9112, section 9.6",
    )
    .transports(HTTP)
    .varying(|out| out.form.http.close = true)
    .client(OfClient::Accepts),
    Check::must(
        "http-interim-response",
        "A client reads past 100 Continue.",
        "RFC 9110, section 15.2",
    )
    .only_http_1_1()
    .transports(HTTP)
    .varying(|out| out.form.http.interim_response = true)
    .client(OfClient::Accepts),
    Check::must(
        "http-oneway",
        "A oneway call gets an HTTP response with no body, which a client takes for no reply.",
        "thrift-rpc.md, Message; RFC 9110, section 3.4; THRIFT-4798",
    )
    .transports(HTTP)
    .server(|| around(Step::oneway().expecting(Expect::EmptyResponse)))
    .client(OfClient::Sends(calls_oneway)),
];

fn send_as(out: &mut Outgoing, envelope: Envelope, encoding: Encoding) {
    out.form.envelope = Some(envelope);
    out.form.encoding = Some(encoding);
}
