//! What each method answers.

use super::{Call, Field, Reply, Shape};
use crate::{MAX_ELEMENTS, Type, Value};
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

pub(super) fn answer(call: &Call, unset: Unset) -> Reply {
    let method = call.method;
    let argument = |id| {
        let zero = || Field::among(method.arguments, id).map(|field| field.shape.zero());
        call.arguments.field(id).cloned().or_else(zero).unwrap_or_else(|| Value::record([]))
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
        (name, _) if name.starts_with("textTo") => match from_text(text, &method.result[0].shape) {
            Some(value) => (0, value),
            None => {
                return Reply::exception(Reply::INTERNAL_ERROR, format!("cannot convert {first}"));
            }
        },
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

fn from_text(text: &str, shape: &Shape) -> Option<Value> {
    match shape {
        Shape::Scalar(Type::Bool) => text.to_lowercase().parse().ok().map(Value::Bool),
        Shape::Scalar(Type::I64) => text.parse().ok().map(Value::I64),
        Shape::Scalar(Type::Double) => text.parse().ok().map(Value::double),
        Shape::Scalar(Type::Uuid) => Uuid::try_parse(text).ok().map(Value::Uuid),
        Shape::Binary => {
            let byte = |at| u8::from_str_radix(text.get(at..at + 2)?, 16).ok();
            (0..text.len()).step_by(2).map(byte).collect::<Option<_>>().map(Value::Binary)
        }
        Shape::List(element) if text.len() <= MAX_ELEMENTS => {
            let items = text.split_terminator(',').map(|item| from_text(item, element));
            Some(Value::List(element.wire_type(), items.collect::<Option<_>>()?))
        }
        _ => None,
    }
}

/// Whether the call asks for a value as text, and `found` spells that value in another way than
/// `right` does, as `1.50` and `True` do.
pub(super) fn is_same_text(call: &Call, right: &Value, found: &Value) -> bool {
    let meaning = |result: &Value| {
        from_text(result.field(0)?.as_str()?, &call.method.arguments.first()?.shape)
    };
    call.method.name.ends_with("ToText")
        && meaning(found).is_some_and(|it| Some(it) == meaning(right))
}
