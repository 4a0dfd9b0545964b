//! Fields that are unknown, missing or out of order, as between two versions of an IDL.

use crate::values::{UUID, nest};
use crate::variations::{add_unknown_fields, change_structs};
use crate::{Check, Expect, OfClient, Outgoing, Step};
use thrift_cross_wire::service::xtruct;
use thrift_cross_wire::{Kind, Type, Value};

const STRUCT: &str = "thrift-binary-protocol.md and thrift-compact-protocol.md, Struct";
const STRUCT_ENCODING: &str =
    "thrift-binary-protocol.md and thrift-compact-protocol.md, Struct encoding";
const REQUIREDNESS: &str = "idl.md, Field Requiredness";

pub(super) const CHECKS: &[Check] = &[
    Check::must("fields-out-of-order", "Fields may come in any order.", STRUCT)
        .also_multiplexed()
        .accepted(|out| change_structs(out, |fields| reorder(fields))),
    Check::must(
        "unknown-fields",
        "Unknown bools, integers, doubles and strings are skipped, anywhere in any struct.",
        "thrift-binary-protocol.md, Struct; THRIFT-4266; elixir-thrift issue 64",
    )
    .also_multiplexed()
    // Its unknown fields come before known ones with lower ids.
    .needs(&["one-field", "fields-out-of-order"])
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
    .needs(&["unknown-fields", "structs"])
    .accepted(|out| add_unknown_fields(out, &nested())),
    Check::should(
        "unknown-uuid-field",
        "An unknown uuid is skipped, which libraries from before that type cannot do.",
        STRUCT_ENCODING,
    )
    .needs(&["unknown-fields"])
    .accepted(|out| add_unknown_fields(out, &[Value::Uuid(UUID)])),
    Check::must(
        "compact-id-after-bool",
        "A bool has its value in its field's head, and the next id still counts from the bool's.",
        "thrift-compact-protocol.md, Struct encoding",
    )
    .needs(&["unknown-fields"])
    .protocols(&["compact"])
    .accepted(|out| {
        set_beside(out, 9, (8, Value::Bool(true)));
        set_beside(out, 11, (10, Value::Bool(false)));
    }),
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
            let some = only_field_9();
            let arguments = [
                ("testStruct", without_field_9()),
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
    // The source also allows an exception, but nearly every library skips the field.
    Check::should(
        "mistyped-field",
        "A field that has a known id and another type is skipped, and the other fields are kept.",
        "thrift-binary-protocol.md and thrift-compact-protocol.md, Struct; THRIFT-4023",
    )
    .needs(&["unknown-nested-fields", "compact-id-after-bool", "missing-fields", "unset-in-reply"])
    .server(mistyped_calls)
    .varying(mistype_unset_fields)
    .client(OfClient::Accepts),
    Check::should(
        "mistyped-any-field",
        "An argument, a result or any field of another type is skipped, and the right one after it is read.",
        "thrift-binary-protocol.md and thrift-compact-protocol.md, Struct; thriftrw-go 544",
    )
    .needs(&["mistyped-field"])
    .accepted(|out| {
        if out.message.head.kind != Kind::Exception {
            change_structs(out, |fields| *fields = fields.iter().flat_map(after_mistyped).collect());
        }
    }),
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

/// Of three fields or more, the ids fall and then rise, so that in the compact protocol a short
/// head counts from a long one.
fn reorder(fields: &mut [(i16, Value)]) {
    fields.reverse();
    if let [_, .., second, first] = fields {
        std::mem::swap(second, first);
    }
}

fn only_field_9() -> Value {
    Value::record([(9, Value::I32(7))])
}

fn without_field_9() -> Value {
    Value::record([(1, Value::string("kept")), (4, Value::I8(2)), (11, Value::I64(3))])
}

/// A reader that ignores the type takes the first for an i64, and loses its place at the others.
fn mistyped_calls() -> Vec<Step> {
    let call = |argument| Step::call("testStruct", [argument]);
    vec![
        call(only_field_9()).varying(|out| set_beside(out, 9, (11, Value::double(2.5)))),
        call(without_field_9()).varying(|out| set_beside(out, 4, (9, Value::string("nine")))),
        call(only_field_9()).varying(|out| set_beside(out, 9, (1, Value::Bool(true)))),
        call(only_field_9()).varying(|out| set_beside(out, 9, (4, xtruct("four", 1, 2, 3)))),
    ]
}

fn after_mistyped((id, value): &(i16, Value)) -> [(i16, Value); 2] {
    let is_string = value.wire_type() == Type::String;
    let other = if is_string { Value::I64(-1) } else { Value::string("of another type") };
    [(*id, other), (*id, value.clone())]
}

/// Sets a field in each struct that has one with the id `beside`.
fn set_beside(out: &mut Outgoing, beside: i16, field: (i16, Value)) {
    change_structs(out, |fields| {
        if fields.iter().any(|(id, _)| *id == beside) {
            fields.retain(|(id, _)| *id != field.0);
            fields.push(field.clone());
            fields.sort_by_key(|(id, _)| *id);
        }
    });
}

/// The service gives these fields no value, so a client cannot miss them.
fn mistype_unset_fields(out: &mut Outgoing) {
    if out.message.head.name == "testMultiException" {
        set_beside(out, 4, (9, Value::string("nine")));
        set_beside(out, 4, (11, Value::list(Type::I32, [Value::I32(11)])));
    }
}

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
