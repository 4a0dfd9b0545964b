//! What each method answers.

use crate::service::{INSANITY, Method, Value, XCEPTION, XCEPTION2, XTRUCT};
use thrift::{ApplicationError, ApplicationErrorKind};

/// The method's result struct, or the `TApplicationException` to send in its place.
pub type Answer = Result<Value, ApplicationError>;

pub fn answer(method: &Method, arguments: &Value) -> Answer {
    let argument = |id| {
        arguments.field(id).cloned().ok_or_else(|| {
            let message = format!("{} lacks its argument {id}", method.name);
            ApplicationError::new(ApplicationErrorKind::ProtocolError, message)
        })
    };
    let text = |id| {
        argument(id).map(|value| if let Value::String(text) = value { text } else { String::new() })
    };
    let nothing = Ok(Value::Struct(Vec::new()));
    let throw = |id, fields, code, detail| {
        Ok(method.result_with(id, Value::record(fields, [Value::I32(code), detail])))
    };
    let returned = match method.name {
        // The IDL has testOneway sleep. No client can tell, so that would only slow the tests.
        "testVoid" | "testOneway" => return nothing,
        "testMapMap" => map_map(),
        "testInsanity" => insanity(argument(1)?),
        "testMulti" => Value::record(
            XTRUCT,
            [Value::string("Hello2"), argument(1)?, argument(2)?, argument(3)?],
        ),
        "testException" => {
            return match text(1)?.as_str() {
                "Xception" => throw(1, XCEPTION, 1001, argument(1)?),
                "TException" => Err(internal_error("This is a TException")),
                _ => nothing,
            };
        }
        "testMultiException" => match text(1)?.as_str() {
            "Xception" => return throw(1, XCEPTION, 1001, Value::string("This is an Xception")),
            "Xception2" => {
                return throw(2, XCEPTION2, 2002, Value::xtruct("This is an Xception2", 0, 0, 0));
            }
            _ => Value::xtruct(&text(2)?, 0, 0, 0),
        },
        "secondtestString" => Value::string(format!("testString(\"{}\")", text(1)?)),
        _ => argument(1)?,
    };
    Ok(method.result_with(0, returned))
}

fn internal_error(message: &str) -> ApplicationError {
    ApplicationError::new(ApplicationErrorKind::InternalError, message)
}

fn map_map() -> Value {
    let identity = |keys: [i32; 4]| Value::Map(keys.map(|n| (Value::I32(n), Value::I32(n))).into());
    Value::Map(vec![
        (Value::I32(-4), identity([-4, -3, -2, -1])),
        (Value::I32(4), identity([1, 2, 3, 4])),
    ])
}

fn insanity(argument: Value) -> Value {
    let empty = Value::record(INSANITY, [Value::Map(Vec::new()), Value::List(Vec::new())]);
    let twice = vec![(Value::I32(2), argument.clone()), (Value::I32(3), argument)];
    Value::Map(vec![
        (Value::I64(1), Value::Map(twice)),
        (Value::I64(2), Value::Map(vec![(Value::I32(6), empty)])),
    ])
}

/// A well-formed answer that is slightly wrong, for `--wrong-reply`.
pub fn falsify(answer: Answer) -> Answer {
    match answer {
        Ok(Value::Struct(fields)) if fields.is_empty() => Err(internal_error("wrong on purpose")),
        Ok(mut result) => {
            alter(&mut result);
            Ok(result)
        }
        Err(_) => Ok(Value::Struct(Vec::new())),
    }
}

/// Changes the first scalar in `value`.
fn alter(value: &mut Value) {
    match value {
        Value::Bool(value) => *value ^= true,
        Value::I8(value) => *value ^= 1,
        Value::I16(value) => *value ^= 1,
        Value::I32(value) => *value ^= 1,
        Value::I64(value) => *value ^= 1,
        Value::Double(bits) => *bits ^= 1 << 63,
        Value::String(text) => text.push('?'),
        Value::Binary(bytes) => bytes.push(0),
        Value::Uuid(uuid) => *uuid = uuid::Uuid::from_u128(uuid.as_u128() ^ 1),
        Value::Struct(fields) => fields.iter_mut().take(1).for_each(|(_, value)| alter(value)),
        Value::List(items) | Value::Set(items) => items.iter_mut().take(1).for_each(alter),
        Value::Map(entries) => entries.iter_mut().take(1).for_each(|(_, value)| alter(value)),
    }
}
