//! Holds a message to its writer's IDL.

use super::mismatch::Mismatch;
use super::typed::is_told_by_its_type;
use super::{declared_body, is_for, method_of, wire_type};
use crate::protocol::BASE64;
use crate::violation::quoted;
use crate::{Encoding, Kind, Received, Value, Violation, ViolationKind};
use base64::Engine;
use thrift_cross_idl::{Requiredness, Service, Struct, StructKind, Type, Types};

/// Checks that a message is one that a program generated from `service` may write.
///
/// Unknown fields and enum values pass, as do a oneway call with the type Call, a
/// `TApplicationException` for any method, and a multiplexed call to another service. The reply to
/// such a call does not name its service, so leave out those for whose call [`is_for`] is false.
///
/// What generated code writes in some languages and refuses in others is a violation of the kind
/// [`ViolationKind::Irregular`], and is given only if there is no other: an empty union, a string that
/// is not UTF-8, or an empty container of another type.
pub fn verify(service: &Service, received: &Received) -> Result<(), Violation> {
    let head = &received.message.head;
    if !is_for(service, &head.name) {
        return Ok(());
    }
    let Some(declared) = declared_body(service, head) else {
        return Err(
            received.violation_of_name(format_args!("a method of {}", service.short_name()))
        );
    };
    let is_oneway = method_of(service, &head.name).is_some_and(|method| method.is_oneway);
    match head.kind {
        Kind::Oneway if !is_oneway => {
            return Err(received.violation_of_kind("a call", "a oneway call"));
        }
        Kind::Reply if is_oneway => {
            return Err(received.violation_of_kind("no reply to a oneway call", "one"));
        }
        _ => {}
    }
    let body = &received.message.body;
    let rules = |strictness| Rules { types: &service.types, received, strictness };
    let placed = |mismatch: Mismatch| mismatch.in_message(received);
    rules(Strictness::SomeReader).of_fields(body, declared).map_err(placed)?;
    if head.kind == Kind::Reply {
        one_result(body, declared, &service.types).map_err(placed)?;
    }
    let irregular = rules(Strictness::AnyReader).of_fields(body, declared);
    irregular.map_err(|mismatch| placed(mismatch).of_kind(ViolationKind::Irregular))
}

/// Who must be able to read a value.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Strictness {
    SomeReader,
    AnyReader,
}

pub(super) struct Rules<'a> {
    pub types: &'a Types,
    pub received: &'a Received,
    pub strictness: Strictness,
}

impl Rules<'_> {
    pub fn of_fields(&self, value: &Value, declared: &Struct) -> Result<(), Mismatch> {
        for (id, value) in value.fields() {
            if let Some(field) = declared.field(*id) {
                self.of_value(value, &field.ty).map_err(|it| it.in_field(field))?;
            }
        }
        let mut required =
            declared.fields.iter().filter(|it| it.requiredness == Requiredness::Required);
        if let Some(field) = required.find(|field| value.field(field.id).is_none()) {
            let expected = format_args!("the required field {}", field.name);
            return Err(Mismatch::new(expected, "it left out"));
        }
        if declared.kind != StructKind::Union {
            return Ok(());
        }
        let expected = || format!("one field of the union {}", declared.name);
        if value.fields().is_empty() && self.strictness == Strictness::AnyReader {
            return Err(Mismatch::new(expected(), "none"));
        }
        at_most_one(value, declared, expected)
    }

    fn of_value(&self, value: &Value, declared: &Type) -> Result<(), Mismatch> {
        match (value, declared) {
            _ if value.wire_type() != wire_type(declared) => {
                let expected = format_args!("the type {}", wire_type(declared));
                Err(Mismatch::new(expected, value.wire_type()).of_field())
            }
            (Value::String(bytes), _) => self.of_bytes(bytes, declared),
            (_, Type::Struct(id)) => self.of_fields(value, &self.types[*id]),
            (
                Value::List(ty, items) | Value::Set(ty, items),
                Type::List(element) | Type::Set(element),
            ) => self.of_items(*ty, items, element),
            (Value::Map(Some(types), entries), Type::Map(key, value)) => {
                self.of_entries(*types, entries, key, value)
            }
            _ => Ok(()),
        }
    }

    fn of_items(
        &self,
        found: crate::Type,
        items: &[Value],
        element: &Type,
    ) -> Result<(), Mismatch> {
        if items.is_empty() && self.strictness == Strictness::SomeReader {
            return Ok(());
        }
        expect_type("elements", found, element)?;
        if is_told_by_its_type(element) {
            return Ok(());
        }
        items.iter().enumerate().try_for_each(|(index, item)| {
            self.of_value(item, element).map_err(|it| it.in_part(index, index))
        })
    }

    fn of_entries(
        &self,
        found: (crate::Type, crate::Type),
        entries: &[(Value, Value)],
        key_type: &Type,
        value_type: &Type,
    ) -> Result<(), Mismatch> {
        if entries.is_empty() && self.strictness == Strictness::SomeReader {
            return Ok(());
        }
        expect_type("keys", found.0, key_type)?;
        expect_type("values", found.1, value_type)?;
        if is_told_by_its_type(key_type) && is_told_by_its_type(value_type) {
            return Ok(());
        }
        entries.iter().enumerate().try_for_each(|(index, (key, value))| {
            self.of_value(key, key_type).map_err(|it| it.in_part(2 * index, key))?;
            self.of_value(value, value_type).map_err(|it| it.in_part(2 * index + 1, key))
        })
    }

    fn of_bytes(&self, bytes: &[u8], declared: &Type) -> Result<(), Mismatch> {
        let is_strict = self.strictness == Strictness::AnyReader;
        let length = match (declared, self.received.encoding) {
            (Type::Binary, Encoding::Json) => {
                BASE64.decode(bytes).map_err(|_| Mismatch::new("base64", quoted(bytes)))?.len()
            }
            (Type::String, _) if is_strict && str::from_utf8(bytes).is_err() => {
                return Err(Mismatch::new("UTF-8", quoted(bytes)));
            }
            _ => bytes.len(),
        };
        // JSON announces no lengths, so the parser could not check this.
        let limit = self.received.limits.string_bytes;
        if is_strict && length > limit {
            return Err(Mismatch::new(format_args!("a string of 0 to {limit} bytes"), length));
        }
        Ok(())
    }
}

fn expect_type(parts: &str, found: crate::Type, declared: &Type) -> Result<(), Mismatch> {
    match wire_type(declared) {
        expected if expected == found => Ok(()),
        expected => Err(Mismatch::new(format_args!("{parts} of the type {expected}"), found)),
    }
}

/// A reply holds the return value or one declared exception. That of a void method may be empty.
fn one_result(body: &Value, result: &Struct, types: &Types) -> Result<(), Mismatch> {
    let is_empty = result.fields.iter().all(|field| body.field(field.id).is_none());
    match result.field(0) {
        Some(success) if is_empty => {
            let expected = format_args!("a result of the type {}", types.spell(&success.ty));
            Err(Mismatch::new(expected, "none"))
        }
        _ => at_most_one(body, result, || "one result".into()),
    }
}

fn at_most_one(
    value: &Value,
    declared: &Struct,
    expected: impl Fn() -> String,
) -> Result<(), Mismatch> {
    let mut set = declared.fields.iter().filter(|field| value.field(field.id).is_some());
    match (set.next(), set.next()) {
        (Some(first), Some(second)) => {
            Err(Mismatch::new(expected(), format_args!("both {} and {}", first.name, second.name)))
        }
        _ => Ok(()),
    }
}
