//! Lengths and sizes below zero, and beyond what a message may hold. The specifications forbid them
//! to a writer, and only advise what a reader does.

use crate::variations::{add_last, add_to_result};
use crate::{Check, OfClient, Outgoing, Step};
use thrift_cross_wire::{Kind, Type, Value};

const BINARY: &[&str] = &["binary"];
const LIMITS: &str = "thrift-tconfiguration.md, MaxMessageSize and Error handling";
/// Here no frame's end gives the fault away.
const UNFRAMED: &[&str] = &["buffered"];
/// Only its messages announce a wrong size, so that the calls around it stay as usual.
const MARKED_METHOD: &str = "testDouble";
const MARK: Value = Value::I8(b'#' as i8);

pub(super) const CHECKS: &[Check] = &[
    Check::should(
        "binary-negative-length",
        "A string of negative length is refused.",
        "thrift-binary-protocol.md, Binary encoding",
    )
    .protocols(BINARY)
    .may_hang()
    .server(|| {
        let negative =
            |out: &mut Outgoing| out.damage = Some((b"\0\0\0\x01?", b"\xff\xff\xff\xff"));
        Step::string("?").varying(negative).refused()
    })
    .varying(|out| {
        add_to_result(out, Value::string(""));
        damage_reply(out, b"\x0b\0\x0c\0\0\0\0", b"\x0b\0\x0c\xff\xff\xff\xff");
    })
    .client(OfClient::Notices),
    Check::should(
        "binary-negative-size",
        "A list of negative size is refused.",
        "thrift-binary-protocol.md, List and Set",
    )
    .protocols(BINARY)
    .may_hang()
    .server(|| Step::call("testList", [Value::list(Type::I32, [])]).varying(negate_size).refused())
    .varying(|out| {
        add_to_result(out, Value::list(Type::I32, []));
        damage_reply(out, b"\x0f\0\x0c\x08\0\0\0\0", b"\x0f\0\x0c\x08\xff\xff\xff\xff");
    })
    .client(OfClient::Notices),
    Check::should(
        "binary-negative-set-size",
        "A set of negative size is refused.",
        "thrift-binary-protocol.md, List and Set",
    )
    .needs(&["binary-negative-size"])
    .protocols(BINARY)
    .may_hang()
    .server(|| Step::call("testSet", [Value::set(Type::I32, [])]).varying(negate_size).refused())
    .varying(|out| {
        add_to_result(out, Value::set(Type::I32, []));
        damage_reply(out, b"\x0e\0\x0c\x08\0\0\0\0", b"\x0e\0\x0c\x08\xff\xff\xff\xff");
    })
    .client(OfClient::Notices),
    Check::should(
        "binary-negative-map-size",
        "A map of negative size is refused.",
        "thrift-binary-protocol.md, Map",
    )
    .needs(&["binary-negative-size"])
    .protocols(BINARY)
    .may_hang()
    .server(|| {
        let negative = |out: &mut Outgoing| {
            out.damage = Some((b"\x01\x08\x08\0\0\0\0", b"\x01\x08\x08\xff\xff\xff\xff"))
        };
        Step::call("testMap", [empty_map()]).varying(negative).refused()
    })
    .varying(|out| {
        add_to_result(out, empty_map());
        damage_reply(out, b"\x0d\0\x0c\x08\x08\0\0\0\0", b"\x0d\0\x0c\x08\x08\xff\xff\xff\xff");
    })
    .client(OfClient::Notices),
    Check::should(
        "binary-negative-name-length",
        "A method's name of negative length is refused.",
        "thrift-binary-protocol.md, Message",
    )
    .needs(&["binary-negative-length"])
    .protocols(BINARY)
    .may_hang()
    .server(|| Step::plain(0).varying(negate_name_length).refused())
    .varying(|out| {
        if out.message.head.kind == Kind::Reply {
            negate_name_length(out);
        }
    })
    .client(OfClient::Notices),
    Check::should(
        "compact-negative-size",
        "A list whose size is a varint beyond the largest i32 is refused.",
        "thrift-compact-protocol.md, List and Set",
    )
    .protocols(&["compact"])
    .may_hang()
    .server(|| {
        let negative =
            |out: &mut Outgoing| out.damage = Some((b"\x19\x05", b"\x19\xf5\xff\xff\xff\xff\x0f"));
        Step::call("testList", [Value::list(Type::I32, [])]).varying(negative).refused()
    }),
    Check::should(
        "compact-negative-length",
        "A string whose length is a varint beyond the largest i32 is refused.",
        "thrift-compact-protocol.md, Binary encoding",
    )
    .needs(&["compact-negative-size"])
    .protocols(&["compact"])
    .may_hang()
    .varying(|out| announce(out, Value::string("#"), b"\x01#", b"\xff\xff\xff\xff\x0f"))
    .server(refused_call)
    .client(OfClient::Notices),
    Check::should(
        "compact-negative-map-size",
        "A map whose size is a varint beyond the largest i32 is refused.",
        "thrift-compact-protocol.md, Map",
    )
    .needs(&["compact-negative-length"])
    .protocols(&["compact"])
    .may_hang()
    .varying(|out| {
        let map = Value::map(Type::I8, Type::I8, [(MARK, MARK)]);
        announce(out, map, b"\x01\x33##", b"\xff\xff\xff\xff\x0f\x33");
    })
    .server(refused_call)
    .client(OfClient::Notices),
    Check::should(
        "negative-frame-size",
        "A frame of negative length is refused.",
        "thrift-rpc.md, Framed vs. unframed transport",
    )
    .needs(&["frame-limit"])
    .protocols(BINARY)
    .transports(&["framed"])
    .may_hang()
    .server(|| Step::plain(0).varying(|out| out.form.negative_frame_length = true).refused())
    .varying(|out| out.form.negative_frame_length = out.message.head.kind == Kind::Reply)
    .client(OfClient::Notices),
    Check::should(
        "binary-huge-length",
        "A string that announces 128 MiB is refused, and not waited for.",
        LIMITS,
    )
    .needs(&["binary-negative-length"])
    .protocols(BINARY)
    .transports(UNFRAMED)
    .may_hang()
    .varying(|out| announce(out, Value::string("#"), b"\0\0\0\x01#", b"\x08\0\0\0"))
    .server(refused_call)
    .client(OfClient::Notices),
    Check::should(
        "binary-huge-size",
        "A list that announces 2^27 elements is refused, and not waited for.",
        LIMITS,
    )
    .needs(&["binary-negative-size", "binary-huge-length"])
    .protocols(BINARY)
    .transports(UNFRAMED)
    .may_hang()
    .varying(|out| announce(out, marked_list(), b"\0\0\0\x01#", b"\x08\0\0\0"))
    .server(refused_call)
    .client(OfClient::Notices),
    Check::should(
        "compact-huge-length",
        "A string that announces 128 MiB is refused, and not waited for.",
        LIMITS,
    )
    .needs(&["compact-negative-length"])
    .protocols(&["compact"])
    .transports(UNFRAMED)
    .may_hang()
    .varying(|out| announce(out, Value::string("#"), b"\x01#", b"\x80\x80\x80\x40"))
    .server(refused_call)
    .client(OfClient::Notices),
    Check::should(
        "compact-huge-size",
        "A list that announces 2^27 elements is refused, and not waited for.",
        LIMITS,
    )
    .needs(&["compact-negative-map-size", "compact-huge-length"])
    .protocols(&["compact"])
    .transports(UNFRAMED)
    .may_hang()
    .varying(|out| announce(out, marked_list(), b"\x13#", b"\xf3\x80\x80\x80\x40"))
    .server(refused_call)
    .client(OfClient::Notices),
];

fn marked_list() -> Value {
    Value::list(Type::I8, [MARK])
}

/// Adds `value` as an unknown field, and has `wrong` in place of its size and its `#`.
fn announce(out: &mut Outgoing, value: Value, size: &'static [u8], wrong: &'static [u8]) {
    if out.message.head.name == MARKED_METHOD && out.message.head.kind != Kind::Exception {
        add_last(out, value);
        out.damage = Some((size, wrong));
    }
}

fn refused_call() -> Vec<Step> {
    Step::call(MARKED_METHOD, [Value::double(0.0)]).refused()
}

fn empty_map() -> Value {
    Value::map(Type::I32, Type::I32, [])
}

/// Of the empty list or set of i32 that is the first argument.
fn negate_size(out: &mut Outgoing) {
    out.damage = Some((b"\x01\x08\0\0\0\0", b"\x01\x08\xff\xff\xff\xff"));
}

fn negate_name_length(out: &mut Outgoing) {
    out.damage = Some((b"\0\0\0\x07testI32", b"\xff\xff\xff\xf9testI32"));
}

fn damage_reply(out: &mut Outgoing, old: &'static [u8], new: &'static [u8]) {
    if out.message.head.kind == Kind::Reply {
        out.damage = Some((old, new));
    }
}
