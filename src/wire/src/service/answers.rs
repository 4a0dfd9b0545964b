//! What each method of ThriftTest answers.

use super::{Call, Reply, wire_type};
use crate::{MAX_ELEMENTS, Type, Value};
use thrift_cross_idl as idl;
use uuid::Uuid;

/// What becomes of the fields to which an answer gives no value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unset {
    LeftOut,
    /// As Apache's C++ server sends them, which some clients insist on.
    Zero,
}

/// An `Xtruct` with every field set.
pub fn xtruct(text: &str, byte: i8, int: i32, long: i64) -> Value {
    let numbers = [(4, Value::I8(byte)), (9, Value::I32(int)), (11, Value::I64(long))];
    Value::record([(1, Value::string(text))].into_iter().chain(numbers))
}

/// What a language without unset values has in place of one.
pub fn zero(declared: &idl::Type) -> Value {
    match declared {
        idl::Type::Bool => Value::Bool(false),
        idl::Type::I8 => Value::I8(0),
        idl::Type::I16 => Value::I16(0),
        idl::Type::I32 | idl::Type::Enum(_) => Value::I32(0),
        idl::Type::I64 => Value::I64(0),
        idl::Type::Double => Value::double(0.0),
        idl::Type::Uuid => Value::Uuid(Uuid::nil()),
        idl::Type::String => Value::string(""),
        idl::Type::Binary => Value::binary([]),
        idl::Type::Struct(_) => Value::record([]),
        idl::Type::List(element) => Value::list(wire_type(element), []),
        idl::Type::Set(element) => Value::set(wire_type(element), []),
        idl::Type::Map(key, value) => Value::map(wire_type(key), wire_type(value), []),
    }
}

pub(super) fn answer(call: &Call, unset: Unset) -> Reply {
    let method = call.method;
    let argument = |id| {
        let unset = || method.arguments.field(id).map(|field| zero(&field.ty));
        call.arguments.field(id).cloned().or_else(unset).unwrap_or_else(|| Value::record([]))
    };
    let first = argument(1);
    let text = first.as_str().unwrap_or_default();
    let only_text = |text: &str| match unset {
        Unset::LeftOut => Value::record([(1, Value::string(text))]),
        Unset::Zero => xtruct(text, 0, 0, 0),
    };
    let exception = |code, detail| Value::record([(1, Value::I32(code)), (2, detail)]);
    let field = match (method.name, text) {
        ("testException", "Xception") => (1, exception(1001, first)),
        ("testException", "TException") => {
            return Reply::exception(Reply::INTERNAL_ERROR, "This is a TException");
        }
        ("testVoid" | "testException", _) => return Reply::Result(Value::record([])),
        ("testMultiException", "Xception") => {
            (1, exception(1001, Value::string("This is an Xception")))
        }
        ("testMultiException", "Xception2") => {
            (2, exception(2002, only_text("This is an Xception2")))
        }
        ("testMultiException", _) => (0, only_text(argument(2).as_str().unwrap_or_default())),
        ("testMapMap", _) => (0, map_map()),
        ("testInsanity", _) => (0, insanity(first, unset)),
        ("testMulti", _) => {
            let fields =
                [(1, Value::string("Hello2")), (4, first), (9, argument(2)), (11, argument(3))];
            (0, Value::record(fields))
        }
        ("secondtestString", _) => (0, Value::string(format!("testString(\"{text}\")"))),
        (name, _) if name.ends_with("ToText") => (0, Value::string(to_text(&first))),
        (name, _) if name.starts_with("textTo") => {
            match from_text(text, &method.result.fields[0].ty) {
                Some(value) => (0, value),
                None => {
                    return Reply::exception(
                        Reply::INTERNAL_ERROR,
                        format!("cannot convert {first}"),
                    );
                }
            }
        }
        _ => (0, first),
    };
    Reply::Result(Value::record([field]))
}

fn map_map() -> Value {
    let identity = |keys: [i32; 4]| {
        Value::map(Type::I32, Type::I32, keys.map(|key| (Value::I32(key), Value::I32(key))))
    };
    let entries = [(-4, [-4, -3, -2, -1]), (4, [1, 2, 3, 4])];
    Value::map(Type::I32, Type::Map, entries.map(|(key, keys)| (Value::I32(key), identity(keys))))
}

fn insanity(argument: Value, unset: Unset) -> Value {
    let empty = [(1, Value::map(Type::I32, Type::I64, [])), (2, Value::list(Type::Struct, []))];
    let nothing = Value::record(empty.into_iter().filter(|_| unset == Unset::Zero));
    let twice = [(Value::I32(2), argument.clone()), (Value::I32(3), argument)];
    let entries = [
        (Value::I64(1), Value::map(Type::I32, Type::Struct, twice)),
        (Value::I64(2), Value::map(Type::I32, Type::Struct, [(Value::I32(6), nothing)])),
    ];
    Value::map(Type::I64, Type::Map, entries)
}

fn to_text(value: &Value) -> String {
    match value {
        Value::Binary(bytes) => bytes.iter().map(|byte| format!("{byte:02x}")).collect(),
        Value::List(_, items) => items.iter().map(to_text).collect::<Vec<_>>().join(","),
        scalar => scalar.to_string(),
    }
}

fn from_text(text: &str, declared: &idl::Type) -> Option<Value> {
    match declared {
        idl::Type::Bool => text.to_lowercase().parse().ok().map(Value::Bool),
        idl::Type::I16 => text.parse().ok().map(Value::I16),
        idl::Type::I64 => text.parse().ok().map(Value::I64),
        idl::Type::Double => text.parse().ok().map(Value::double),
        idl::Type::Uuid => Uuid::try_parse(text).ok().map(Value::Uuid),
        idl::Type::Binary => {
            let byte = |at| u8::from_str_radix(text.get(at..at + 2)?, 16).ok();
            (0..text.len()).step_by(2).map(byte).collect::<Option<_>>().map(Value::Binary)
        }
        idl::Type::List(element) if text.len() <= MAX_ELEMENTS => {
            let items = text.split_terminator(',').map(|item| from_text(item, element));
            Some(Value::List(wire_type(element), items.collect::<Option<_>>()?))
        }
        _ => None,
    }
}

/// Whether the call asks for a value as text, and `found` spells that value in another way than
/// `right` does, as `1.50` and `True` do.
pub(super) fn is_same_text(call: &Call, right: &Value, found: &Value) -> bool {
    let meaning = |result: &Value| {
        from_text(result.field(0)?.as_str()?, &call.method.arguments.fields.first()?.ty)
    };
    call.method.name.ends_with("ToText")
        && meaning(found).is_some_and(|it| Some(it) == meaning(right))
}
