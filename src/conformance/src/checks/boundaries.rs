//! Each width of an id, a size or a varint, placed so that losing a bit changes the answer.
//!
//! A client chooses the values of its calls, so it meets the widths in fields that it has to skip.

use super::messages::around;
use crate::own_structs;
use crate::values::{containers_of, each};
use crate::variations::{FIRST_UNKNOWN_ID, change_structs, set_header};
use crate::{Check, Expect, OfClient, Outgoing, Step};
use thrift_cross_wire::service::xtruct;
use thrift_cross_wire::{Header, Type, Value};

const STRUCTS: &str = "thrift-binary-protocol.md and thrift-compact-protocol.md, Struct encoding";
const STRINGS: &str = "thrift-binary-protocol.md and thrift-compact-protocol.md, Binary encoding";
const CONTAINERS: &str =
    "thrift-binary-protocol.md and thrift-compact-protocol.md, List and Set, Map";
/// JSON writes a size as it does any number, and C++ refuses a negative id in it.
const NOT_JSON: &[&str] = &["binary", "compact", "header"];

const STRING_SIZES: [usize; 10] =
    [127, 128, 255, 256, 16_383, 16_384, 32_767, 32_768, 65_535, 65_536];
const CHUNK_SIZES: [usize; 11] = [1, 9, 10, 15, 16, 255, 256, 4095, 4096, 65_535, 65_536];
const CONTAINER_SIZES: [i32; 5] = [16, 127, 128, 255, 256];
/// Cut to 16 bits or fewer, it is 1. Strings try the sizes between, at far less cost.
const HUGE_CONTAINER: i32 = 65_537;
/// The first size whose varint has four bytes. One of five would exceed the limit of a frame.
const HUGE_STRING: usize = 1 << 21;

pub(super) const CHECKS: &[Check] = &[
    Check::must(
        "field-id-widths",
        "An unknown field is not taken for a known one whose id has the same low bits.",
        STRUCTS,
    )
    .needs(&["distant-fields"])
    .accepted(|out| add_lookalikes(out, |id| (4..15).filter_map(|bit| id.checked_add(1 << bit)).collect())),
    Check::must(
        "field-id-signs",
        "A negative id is not taken for a positive one, and a known id may be a step of 15 above it.",
        STRUCTS,
    )
    .needs(&["negative-field-ids", "field-id-widths"])
    .protocols(NOT_JSON)
    .accepted(|out| {
        add_lookalikes(out, |id| {
            let ids = [id.wrapping_add(i16::MIN), id.wrapping_sub(256), id.wrapping_neg(), !id];
            ids.into_iter().filter(|id| *id < 0).collect()
        });
        add_step_before_first_field(out);
    }),
    Check::must(
        "integer-widths",
        "Integers are right on both sides of each length of a varint, and of each byte.",
        "thrift-binary-protocol.md and thrift-compact-protocol.md, Integer encoding",
    )
    .needs(&["integers", "unknown-fields"])
    .accepted(|out| {
        put_first(out, || {
            let shorts = edges().map(Value::I16);
            shorts.chain(edges().map(Value::I32)).chain(edges().map(Value::I64)).collect()
        });
    })
    .server(|| {
        let ints = each("testI32", Value::I32, edges());
        [ints, each("testI64", Value::I64, edges()), vec![carrier()]].concat()
    }),
    Check::must(
        "sequence-id-widths",
        "A sequence id comes back on both sides of each length of a varint, and of each byte.",
        "SequenceNumbers.md, rules 1 and 3",
    )
    .needs(&["large-sequence-ids"])
    .server(|| {
        let powers = (1..31).filter(|bits| bits % 7 == 0 || is_at_byte(*bits)).map(|bits| 1 << bits);
        powers.flat_map(|power| [power - 1, power]).map(|id| Step::plain(1).numbered(id)).collect()
    }),
    Check::must(
        "string-sizes",
        "Strings may have 127, 255, 16383, 32767 or 65535 bytes, or one more.",
        STRINGS,
    )
    .needs(&["large-strings", "unknown-fields"])
    .accepted(|out| put_first(out, || STRING_SIZES.map(string_of).into()))
    .server(|| {
        let steps = each("testString", string_of, STRING_SIZES).into_iter().chain([carrier()]);
        steps.map(|step| step.of_kind("large")).collect()
    }),
    Check::must(
        "container-sizes",
        "Lists, sets and maps may have 16, 127, 128, 255 or 256 elements.",
        CONTAINERS,
    )
    .needs(&["large-containers", "unknown-nested-fields"])
    .accepted(|out| put_first(out, || CONTAINER_SIZES.into_iter().flat_map(to_skip).collect()))
    .server(|| CONTAINER_SIZES.into_iter().flat_map(to_echo).chain([carrier()]).collect()),
    Check::should("huge-containers", "Lists, sets and maps may have 65,537 elements.", CONTAINERS)
        .needs(&["container-sizes", "string-sizes"])
        .protocols(NOT_JSON)
        // Perl's client needs seconds to skip a set and a map of that size too.
        .varying(|out| put_first(out, || vec![zeros(HUGE_CONTAINER)]))
        .client(OfClient::Accepts)
        .server(|| to_echo(HUGE_CONTAINER).into_iter().map(|it| it.of_kind("large")).collect()),
    Check::should("huge-string", "A string may have 2 MiB, which is 22 bits of size.", STRINGS)
        .needs(&["string-sizes", "large-message"])
        .protocols(NOT_JSON)
        .accepted(|out| put_first(out, || vec![string_of(HUGE_STRING)]))
        .server(|| vec![carrier().of_kind("large")]),
    Check::should(
        "long-method-name",
        "An unknown method's name may have more than 255 bytes, and comes back whole.",
        "thrift-binary-protocol.md and thrift-compact-protocol.md, Message",
    )
    .needs(&["unknown-method", "string-sizes"])
    .server(|| {
        // Cut to 7 or 8 bits, its size is that of the known name with which it starts.
        let step = Step::plain(0).varying(|out| out.message.head.name += &"x".repeat(256));
        around(step.expecting(Expect::Exception(None)))
    }),
    Check::must(
        "header-sizes",
        "A header may have 128 keys, and a value of 16,384 bytes.",
        "HeaderFormat.md, Header Size and Info IDs",
    )
    .needs(&["header-info", "string-sizes"])
    .protocols(&["header"])
    .accepted(|out| {
        let short = (1..128).map(|key| (format!("key{key}").into_bytes(), b"value".to_vec()));
        let info = short.chain([(b"long".to_vec(), vec![b'v'; 16_384])]).collect();
        set_header(out, Header { info, ..Header::default() });
    }),
    Check::must(
        "http-chunk-sizes",
        "A chunk's size has any number of hex digits, in either case, and may have zeros before it.",
        "RFC 9112, section 7.1; RFC 5234, section 2.3",
    )
    .needs(&["http-chunked", "string-sizes"])
    .only_http_1_1()
    .transports(&["http"])
    .accepted(|out| {
        if has_carrier(out) {
            put_first(out, || vec![string_of(CHUNK_SIZES.iter().sum())]);
            out.form.http.chunk_bytes = Some(10);
            out.form.http.first_chunks = &CHUNK_SIZES;
        }
    })
    .server(|| vec![carrier().of_kind("large")]),
];

/// Follows the fields of each struct with others of the same types and of different values. A
/// reader keeps the last value of a field, so one that mistakes an id gives a wrong answer.
fn add_lookalikes(out: &mut Outgoing, ids_like: fn(i16) -> Vec<i16>) {
    change_structs(out, |fields| {
        let mut lookalikes = Vec::new();
        for (id, value) in fields.iter() {
            let Some(other) = other_scalar(value) else { continue };
            lookalikes.extend(ids_like(*id).into_iter().map(|id| (id, other.clone())));
        }
        // In this order the compact protocol also steps from one wide id to the next.
        lookalikes.sort();
        lookalikes.dedup_by_key(|(id, _)| *id);
        fields.extend(lookalikes);
    });
}

fn other_scalar(value: &Value) -> Option<Value> {
    Some(match value {
        Value::Bool(value) => Value::Bool(!value),
        Value::I8(value) => Value::I8(value ^ 1),
        Value::I32(value) => Value::I32(value ^ 1),
        Value::I64(value) => Value::I64(value ^ 1),
        Value::String(_) => Value::string("of an unknown field"),
        _ => return None,
    })
}

/// Reaches the message's first field by a step from a negative id, with all four bits of it set.
fn add_step_before_first_field(out: &mut Outgoing) {
    let fields = out.message.body.fields();
    let Some((first, _)) = fields.first() else { return };
    let id = first.wrapping_sub(15);
    if !own_structs::is_free_in_body(out, id) {
        return;
    }
    let before = (id, Value::I32(0));
    out.message.body = Value::record([before].into_iter().chain(fields.iter().cloned()));
}

/// The call whose messages get the fields of [`put_first`]. One is enough, and they may be large.
fn carrier() -> Step {
    Step::call("testStruct", [xtruct("Zero", 1, -3, -5)])
}

fn has_carrier(out: &Outgoing) -> bool {
    out.message.head.name == carrier().call.method.name
}

/// A reader that skips too much or too little of these unknown fields loses the known one.
fn put_first(out: &mut Outgoing, values: fn() -> Vec<Value>) {
    if has_carrier(out) {
        let known = out.message.body.fields().iter().cloned();
        out.message.body = Value::record((FIRST_UNKNOWN_ID..).zip(values()).chain(known));
    }
}

/// Whether this many bits fill whole bytes, with a sign or without.
fn is_at_byte(bits: u32) -> bool {
    matches!(bits % 8, 0 | 7)
}

/// The numbers of a type on both sides of each length of a zigzag varint, and of each byte.
fn edges<T: TryFrom<i128>>() -> impl Iterator<Item = T> {
    let powers = (1..64).filter(|bits| bits % 7 == 6 || is_at_byte(*bits)).map(|bits| 1 << bits);
    let numbers = powers.flat_map(|power: i128| [power - 1, power, -power, -power - 1]);
    numbers.filter_map(|number| number.try_into().ok())
}

/// No protocol takes this byte for the start of a field.
fn string_of(size: usize) -> Value {
    Value::string("?".repeat(size))
}

fn to_echo(size: i32) -> Vec<Step> {
    containers_of(&Vec::from_iter(0..size))
}

/// Each byte that is not skipped ends a struct.
fn zeros(size: i32) -> Value {
    Value::list(Type::I8, (0..size).map(|_| Value::I8(0)))
}

fn to_skip(size: i32) -> [Value; 3] {
    [
        zeros(size),
        Value::set(Type::I32, (0..size).map(Value::I32)),
        Value::map(Type::I32, Type::I8, (0..size).map(|key| (Value::I32(key), Value::I8(0)))),
    ]
}
