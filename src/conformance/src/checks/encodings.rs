//! The unusual forms of the binary, compact and JSON protocols.

use super::messages::empty_name;
use crate::values::{self, each};
use crate::variations::{add_unknown_fields, bool_list};
use crate::{Check, Expect, OfClient, Outgoing, Step};
use thrift_cross_wire::{Doubles, Escapes, Type, Value};

pub(super) const BINARY: &[&str] = &["binary"];
pub(super) const COMPACT: &[&str] = &["compact"];
pub(super) const JSON: &[&str] = &["json"];
const BINARY_MESSAGE: &str = "thrift-binary-protocol.md, Message";
const BASE64: &str = "TJSONProtocol.h, item 4; THRIFT-4446";
const NUMBERS: &str = "TJSONProtocol.h, item 2; RFC 8259, section 6";

pub(super) const CHECKS: &[Check] = &[
    Check::should(
        "binary-old-head",
        "A server takes the old message head, which has no version.",
        BINARY_MESSAGE,
    )
    .protocols(&["binary", "header"])
    .varying(|out| out.form.no_version = true)
    .server(values::sample),
    Check::should(
        "binary-old-head-empty-name",
        "An old head with an empty name, which starts with four bytes of 0, is an unknown method.",
        BINARY_MESSAGE,
    )
    .needs(&["empty-method-name", "binary-old-head"])
    .protocols(BINARY)
    .varying(|out| out.form.no_version = true)
    .server(empty_name),
    Check::must("binary-unused-byte", "The third byte of a message is ignored.", BINARY_MESSAGE)
        .protocols(BINARY)
        .accepted(|out| out.form.unused_byte = 0x5a),
    Check::should("binary-bad-version", "A version other than 1 is refused.", BINARY_MESSAGE)
        .protocols(BINARY)
        .server(|| {
            Step::plain(0).refused_with(&[|out| out.damage = Some((b"\x80\x01", b"\x80\x02")), |out| out.damage = Some((b"\x80\x01", b"\x80\0")), |out| out.damage = Some((b"\x80\x01", b"\x81\x01"))])
        }),
    Check::should(
        "binary-versioned-head",
        "A client writes the message head that has a version, since strict servers refuse the old one.",
        BINARY_MESSAGE,
    )
    .protocols(BINARY)
    .client(OfClient::Writes(|call| {
        let old_head = || call.violation(0, "the version word 80 01", "the old head");
        Some(if call.lacks_version() { Err(old_head()) } else { Ok(()) })
    })),
    Check::must(
        "compact-long-field-ids",
        "A field's id may be written in full where a step would do.",
        "thrift-compact-protocol.md, Struct encoding",
    )
    .protocols(COMPACT)
    .accepted(|out| out.form.long_field_ids = true),
    Check::should(
        "compact-long-sizes",
        "A size below 15 may be written in the long form.",
        "thrift-compact-protocol.md, List and Set",
    )
    .protocols(COMPACT)
    .accepted(|out| out.form.long_sizes = true),
    Check::should(
        "compact-short-forms",
        "A writer uses the short form of a field's id and of a size wherever it will do.",
        "thrift-compact-protocol.md, Struct encoding, and List and Set",
    )
    .needs(&["structs"])
    .protocols(COMPACT)
    .server(|| {
        let steps = [values::containers(), values::structs()].concat();
        steps.into_iter().map(|step| step.expecting(Expect::AnswerInShortForms)).collect()
    })
    .client(OfClient::Writes(|call| Some(call.check_short_forms()))),
    Check::should(
        "compact-padded-varints",
        "A varint may be longer than it needs to be.",
        "thrift-compact-protocol.md, Varint encoding",
    )
    .protocols(COMPACT)
    .accepted(|out| out.form.padded_varints = true),
    Check::must(
        "compact-bool-type-1",
        "The element type bool may be written as 1.",
        "thrift-compact-protocol.md, List and Set, note 2",
    )
    .needs(&["unknown-nested-fields"])
    .protocols(COMPACT)
    .accepted(add_bool_list),
    Check::must(
        "compact-bool-type-2",
        "The element type bool may be written as 2.",
        "thrift-compact-protocol.md, List and Set, note 2",
    )
    .needs(&["unknown-nested-fields"])
    .protocols(COMPACT)
    .accepted(|out| {
        add_bool_list(out);
        out.form.bool_type_two = true;
    }),
    Check::should(
        "compact-bad-version",
        "A version other than 1 is refused.",
        "thrift-compact-protocol.md, Message",
    )
    .protocols(COMPACT)
    .server(|| {
        Step::plain(0).refused_with(&[|out| out.damage = Some((b"\x82\x21", b"\x82\x23")), |out| out.damage = Some((b"\x82\x21", b"\x82\x20")), |out| out.damage = Some((b"\x82\x21", b"\x82\x31"))])
    }),
    Check::must(
        "json-short-escapes",
        "Each of \\\" \\\\ \\/ \\b \\f \\n \\r \\t is read.",
        "RFC 8259, section 7",
    )
    .protocols(JSON)
    .accepted(|out| out.form.escapes = Escapes::Solidus)
    .server(|| vec![Step::string(values::ESCAPED)]),
    Check::must(
        "json-unicode-escapes",
        "Any character may be written as \\u and four hex digits.",
        "RFC 8259, section 7",
    )
    .protocols(JSON)
    .accepted(|out| out.form.escapes = Escapes::Bmp)
    .server(|| [vec![Step::string(values::ESCAPED)], values::unicode()].concat()),
    Check::must(
        "json-upper-case-escapes",
        "The hex digits of an escape may be in upper case.",
        "RFC 8259, section 7",
    )
    .needs(&["json-unicode-escapes"])
    .protocols(JSON)
    .accepted(|out| out.form.escapes = Escapes::UpperCaseBmp)
    .server(|| vec![Step::string(values::SHORT_UNICODE)]),
    Check::must(
        "json-surrogate-pairs",
        "Two escapes that make a surrogate pair are one character.",
        "RFC 8259, section 7; THRIFT-3403",
    )
    .needs(&["json-unicode-escapes"])
    .protocols(JSON)
    .accepted(|out| out.form.escapes = Escapes::SurrogatePairs)
    .server(values::non_bmp),
    Check::must("json-padded-base64", "Base64 may end in padding.", BASE64)
        .protocols(JSON)
        .needs(&["binary"])
        .server(base64_lengths)
        .client(OfClient::Sends(|call| {
            let is_binary = call.message.head.name == "testBinary";
            let text = call.message.body.field(1)?.as_str().filter(|_| is_binary)?;
            (text.trim_end_matches('=').len() % 4 != 0).then_some(Ok(()))
        })),
    Check::must("json-unpadded-base64", "Base64 may lack its padding.", BASE64)
        .protocols(JSON)
        .accepted(|out| out.form.unpadded_base64 = true)
        .needs(&["binary"])
        .server(base64_lengths),
    Check::must(
        "json-exponents",
        "A double may have an exponent, with a capital E and a sign.",
        NUMBERS,
    )
    .protocols(JSON)
    .accepted(|out| out.form.doubles = Doubles::Exponent)
    .server(doubles),
    Check::should(
        "json-quoted-doubles",
        "A double in quotes is skipped: one that is not finite, and a map's key.",
        "TJSONProtocol.h, items 2 and 7",
    )
    .needs(&["unknown-nested-fields"])
    .protocols(JSON)
    .accepted(|out| {
        let map = Value::map(Type::Double, Type::I8, [(Value::double(1.5), Value::I8(1))]);
        add_unknown_fields(out, &[Value::double(f64::NAN), Value::double(f64::NEG_INFINITY), map]);
    }),
    Check::must(
        "json-whole-doubles",
        "A double may be written with no point and no exponent.",
        NUMBERS,
    )
    .protocols(JSON)
    .accepted(|out| out.form.doubles = Doubles::Plain)
    .server(doubles),
];

/// The service's required methods have no list of bools, so it goes in a field to be skipped.
fn add_bool_list(out: &mut Outgoing) {
    let map = Value::map(Type::I64, Type::Bool, [(Value::I64(1), Value::Bool(false))]);
    add_unknown_fields(out, &[bool_list(&[true, false]), map]);
}

/// Short ones, and each remainder of 3 at several lengths.
fn base64_lengths() -> Vec<Step> {
    let of_length = |length| Value::binary(Vec::from_iter(0..length));
    [values::padded_binary(), each("testBinary", of_length, 1..=17)].concat()
}

fn doubles() -> Vec<Step> {
    each("testDouble", Value::double, values::ROUND_DOUBLES)
}
