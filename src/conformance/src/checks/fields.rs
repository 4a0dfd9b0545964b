//! Fields that are unknown, missing or out of order, as between two versions of an IDL.

use crate::values::{UUID, nest};
use crate::variations::{add_unknown_fields, change_structs};
use crate::{Check, Expect, OfClient, Outgoing, Step};
use thrift_cross_wire::service::xtruct;
use thrift_cross_wire::{Type, Value};

const STRUCT: &str = "thrift-binary-protocol.md and thrift-compact-protocol.md, Struct";
const STRUCT_ENCODING: &str =
    "thrift-binary-protocol.md and thrift-compact-protocol.md, Struct encoding";
const REQUIREDNESS: &str = "idl.md, Field Requiredness";

pub(super) const CHECKS: &[Check] = &[
    Check::must(
        "unknown-fields",
        "Unknown bools, integers, doubles and strings are skipped, anywhere in any struct.",
        "thrift-binary-protocol.md, Struct; THRIFT-4266; elixir-thrift issue 64",
    )
    .accepted(|out| add_unknown_fields(out, &scalars())),
    Check::must(
        "unknown-binary-field",
        "An unknown string is skipped even if it is not UTF-8.",
        STRUCT,
    )
    .needs(&["unknown-fields"])
    .accepted(|out| add_unknown_fields(out, &[Value::binary([0xff, 0, 0xc3])])),
    Check::must(
        "unknown-nested-fields",
        "Unknown structs, lists, sets and maps are skipped, whatever they hold.",
        "thrift-binary-protocol.md, Struct; THRIFT-4266; elixir-thrift issue 64",
    )
    .needs(&["unknown-fields"])
    .accepted(|out| add_unknown_fields(out, &nested())),
    Check::should(
        "unknown-uuid-field",
        "An unknown uuid is skipped, which libraries from before that type cannot do.",
        STRUCT_ENCODING,
    )
    .needs(&["unknown-fields"])
    .accepted(|out| add_unknown_fields(out, &[Value::Uuid(UUID)])),
    Check::must("fields-out-of-order", "Fields may come in any order.", STRUCT)
        .accepted(|out| change_structs(out, |fields| fields.reverse())),
    Check::must(
        "distant-fields",
        "Field ids may be 15, 16 or thousands apart, up to 32767.",
        STRUCT_ENCODING,
    )
    .needs(&["unknown-fields"])
    .accepted(|out| {
        let ids = [15, 30, 46, 300, 16_384, i16::MAX];
        change_structs(out, |fields| fields.extend(ids.map(|id| (id, Value::I32(id.into())))));
    }),
    // The JSON protocol of C++, which is the reference, refuses them.
    Check::must("negative-field-ids", "A field's id is signed.", STRUCT_ENCODING)
        .needs(&["distant-fields"])
        .protocols(&["binary", "compact", "header"])
        .accepted(|out| {
            change_structs(out, |fields| {
                fields.splice(..0, [-300, -1].map(|id| (id, Value::I32(id.into()))));
            });
        }),
    Check::must("missing-fields", "A field that is not required may be left out.", REQUIREDNESS)
        .needs(&["structs"])
        .server(|| {
            let some = Value::record([(9, Value::I32(7))]);
            let arguments = [
                ("testStruct", some.clone()),
                ("testStruct", Value::record([])),
                ("testNest", nest(1, some, 2)),
                ("testInsanity", Value::record([(1, Value::map(Type::I32, Type::I64, []))])),
            ];
            arguments.map(|(method, argument)| Step::call(method, [argument])).into()
        }),
    Check::must(
        "unset-in-reply",
        "A client takes a reply that leaves out the fields that have no value.",
        REQUIREDNESS,
    )
    .varying(leave_out_zeros)
    .client(OfClient::Accepts),
    Check::should("missing-argument", "An argument may be left out.", REQUIREDNESS)
        .needs(&["structs"])
        .server(|| {
            let first_three = [Value::I8(1), Value::I32(2), Value::I64(3)];
            vec![Step::call("testMulti", first_three).expecting(Expect::AnyResult)]
        }),
    Check::must(
        "reordered-containers",
        "A set or a map may come back in any order.",
        "idl.md, Types; thrift.tex, Containers",
    )
    .varying(|out| {
        out.message.body = out.message.body.rewritten(&|value| match value {
            Value::Set(element, items) => Value::set(element, items.iter().rev().cloned()),
            Value::Map(types, entries) => {
                Value::Map(types, entries.iter().rev().cloned().collect())
            }
            other => other,
        });
    })
    .client(OfClient::Accepts),
];

fn scalars() -> Vec<Value> {
    vec![
        Value::Bool(true),
        Value::I8(-7),
        Value::I16(-300),
        Value::I32(70_000),
        Value::I64(-1 << 50),
        Value::double(2.5),
        Value::string("not \"known\" ]}"),
        Value::Bool(false),
    ]
}

/// Each type within each kind of container, and containers within containers. Containers of bools
/// are left to checks of their own, since the compact protocol has two ways to write them.
fn nested() -> Vec<Value> {
    let record = Value::record((1..).zip(scalars()));
    let empty_map = Value::map(Type::I32, Type::String, []);
    let elements = scalars().into_iter().filter(|it| it.wire_type() != Type::Bool);
    let lists = elements.map(|it| Value::list(it.wire_type(), [it.clone(), it]));
    let others = [
        Value::record([]),
        Value::record([
            (1, record.clone()),
            (2, Value::Bool(true)),
            (40, Value::list(Type::I16, [Value::I16(1)])),
        ]),
        Value::list(Type::I32, []),
        Value::list(Type::I8, (0..20).map(Value::I8)),
        Value::set(Type::String, ["a", "b"].map(Value::string)),
        Value::set(Type::Struct, [xtruct("x", 1, 2, 3)]),
        empty_map.clone(),
        Value::map(Type::I64, Type::I8, [(Value::I64(1), Value::I8(0))]),
        Value::map(
            Type::String,
            Type::List,
            [(Value::string("key"), Value::list(Type::Struct, [record]))],
        ),
        Value::list(Type::Map, [empty_map]),
    ];
    lists.chain(others).collect()
}

/// Only where the service gives the fields no value: an echo has to keep its zeros.
fn leave_out_zeros(out: &mut Outgoing) {
    let is_empty = |value: &Value| match value {
        Value::Map(_, entries) => entries.is_empty(),
        Value::List(_, items) => items.is_empty(),
        _ => false,
    };
    match out.message.head.name.as_str() {
        "testMultiException" => change_structs(out, |fields| fields.retain(|(id, _)| *id <= 2)),
        "testInsanity" => change_structs(out, |fields| {
            if fields.iter().all(|(_, value)| is_empty(value)) {
                fields.clear();
            }
        }),
        _ => {}
    }
}
