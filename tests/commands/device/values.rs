//! The one value that the two programs exchange, and how they read a message.

use super::{IDL, Program, Trait};
use anyhow::{Result, ensure};
use std::sync::LazyLock;
use thrift_cross_idl::{self as idl, Idl, Service, Sources, Struct, StructKind};
use thrift_cross_wire::service::{declared_body, typed};
use thrift_cross_wire::{Received, Type, Value};

static SERVICE: LazyLock<Service> = LazyLock::new(|| {
    let idl = Idl::parse(&Sources::from_text("device.thrift", IDL)).unwrap();
    idl.service(None).unwrap().clone()
});

pub fn config(program: &Program) -> Value {
    let tag = |name| Value::record([(1, Value::string(name))]);
    let part = Value::record([(1, Value::string("part"))]);
    let name = (1, Value::string("a/\u{e9}\u{1f600}"));
    let limits = [("fan", 70), ("pump", 1)].map(|(key, it)| (Value::string(key), Value::I32(it)));
    let others = [
        (2, Value::binary([0xff, 0, 0xfe, 1])),
        (3, Value::record([(1, Value::I32(514))])),
        (4, Value::set(Type::Struct, [tag("a"), tag("b")])),
        (5, Value::list(Type::Struct, vec![part; 100])),
        (12, Value::double(2.0)),
        (i16::MAX, Value::map(Type::String, Type::I32, limits)),
    ];
    let name = (!program.has(Trait::OmitsRequiredField)).then_some(name);
    Value::record(name.into_iter().chain(others))
}

/// Whether `read` is that value. Its name is not insisted on, as in some generated code.
pub fn is_config(read: Option<&Value>, program: &Program) -> bool {
    let whole = config(&Program { traits: Vec::new(), ..*program });
    read.is_some_and(|it| it.fields() == whole.fields() || it.fields() == &whole.fields()[1..])
}

/// The message's struct, in order and without its unknown fields.
pub fn read(received: &Received, program: &Program) -> Result<Value> {
    let message = typed(&SERVICE, received);
    match declared_body(&SERVICE, &message.head) {
        Some(declared) => read_struct(&message.body, declared, program),
        None => Ok(message.body),
    }
}

fn read_struct(value: &Value, declared: &Struct, program: &Program) -> Result<Value> {
    let fields = value.fields();
    ensure!(declared.kind != StructKind::Union || fields.len() == 1, "a union of several fields");
    ensure!(
        !declared.fields.is_empty() || declared.kind != StructKind::Result || fields.is_empty()
    );
    let mut known = Vec::new();
    for (id, value) in fields {
        match declared.field(*id) {
            Some(field) => known.push((*id, read_value(value, &field.ty, program)?)),
            None if program.has(Trait::DiesOfUuid) && value.wire_type() == Type::Uuid => {
                std::process::exit(3)
            }
            None => ensure!(!program.has(Trait::RefusesUnknownFields), "unknown field {id}"),
        }
    }
    ensure!(known.is_sorted() || !program.has(Trait::NeedsFieldsInOrder), "fields out of order");
    known.sort();
    Ok(Value::record(known))
}

fn read_value(value: &Value, declared: &idl::Type, program: &Program) -> Result<Value> {
    Ok(match (value, declared) {
        (Value::Struct(_), idl::Type::Struct(id)) => {
            read_struct(value, &SERVICE.types[*id], program)?
        }
        (Value::List(ty, items), idl::Type::List(element)) => {
            let items = items.iter().map(|item| read_value(item, element, program));
            Value::List(*ty, items.collect::<Result<_>>()?)
        }
        // An element of a set is compared as it came.
        (Value::Set(ty, items), _) => Value::Set(*ty, sorted(items).into()),
        (Value::Map(types, entries), _) => Value::Map(*types, sorted(entries).into()),
        _ => value.clone(),
    })
}

fn sorted<T: Clone + Ord>(parts: &[T]) -> Vec<T> {
    let mut parts = parts.to_vec();
    parts.sort();
    parts
}
