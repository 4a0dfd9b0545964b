//! Changes the structs of a user's own service, so that each still means the same to its reader.

use crate::Outgoing;
use std::cell::Cell;
use thrift_cross_idl::{Service, Struct, StructKind, Type, Types};
use thrift_cross_wire::service::declared_body;
use thrift_cross_wire::{Message, Value};

/// More would make a message too large for its reader, and show nothing new.
const MOST_CHANGED_STRUCTS: usize = 16;
const MOST_CHANGED_ELEMENTS: usize = 2;
/// What is added must not take a message beyond its reader's limit on nesting.
const MOST_DEPTH: usize = 16;

type Change<'a> = &'a dyn Fn(&mut Vec<(i16, Value)>, &[i16]);

/// What each version of the service that knows a value declares it to be.
type Declared<'a, T> = Vec<(&'a Types, &'a T)>;

/// The message's struct, with `change` applied to it and to the structs within it. Unions, map keys
/// and the elements of sets stay as they are. A field that `change` adds under an id that is in use
/// is left out.
pub(crate) fn changed(message: &Message, versions: &[Service], change: Change<'_>) -> Value {
    let walk = Walk { change, structs_left: Cell::new(MOST_CHANGED_STRUCTS) };
    walk.record(&message.body, &declared_bodies(message, versions), 0)
}

/// Whether an unknown field of this id may be added to the message's own struct.
pub(crate) fn is_free_in_body(out: &Outgoing, id: i16) -> bool {
    out.own_service.as_ref().is_none_or(|versions| {
        let declared = declared_bodies(&out.message, versions);
        !declared.is_empty() && !taken_ids(&out.message.body, &declared).contains(&id)
    })
}

fn declared_bodies<'a>(message: &Message, versions: &'a [Service]) -> Declared<'a, Struct> {
    let body = |it: &'a Service| Some((&*it.types, declared_body(it, &message.head)?));
    versions.iter().filter_map(body).collect()
}

fn taken_ids(record: &Value, declared: &Declared<'_, Struct>) -> Vec<i16> {
    let declared_ids = declared.iter().flat_map(|(_, it)| &it.fields).map(|field| field.id);
    record.fields().iter().map(|(id, _)| *id).chain(declared_ids).collect()
}

fn parts<'a, Whole, Part>(
    declared: &Declared<'a, Whole>,
    part: impl Fn(&'a Types, &'a Whole) -> Option<&'a Part>,
) -> Declared<'a, Part> {
    declared.iter().filter_map(|&(types, whole)| Some((types, part(types, whole)?))).collect()
}

struct Walk<'a> {
    change: Change<'a>,
    structs_left: Cell<usize>,
}

impl Walk<'_> {
    fn value(&self, value: &Value, declared: &Declared<'_, Type>, depth: usize) -> Value {
        if self.structs_left.get() == 0 || depth > MOST_DEPTH {
            return value.clone();
        }
        let contents = parts(declared, |_, ty| match ty {
            Type::List(part) | Type::Map(_, part) => Some(&**part),
            _ => None,
        });
        match value {
            Value::Struct(_) => {
                let structs = parts(declared, |types, ty| match ty {
                    Type::Struct(id) => Some(&types[*id]),
                    _ => None,
                });
                self.record(value, &structs, depth)
            }
            Value::List(element, items) => {
                let mut items = items.to_vec();
                for item in items.iter_mut().take(MOST_CHANGED_ELEMENTS) {
                    *item = self.value(item, &contents, depth + 1);
                }
                Value::list(*element, items)
            }
            Value::Map(types, entries) => {
                let mut entries = entries.to_vec();
                for (_, item) in entries.iter_mut().take(MOST_CHANGED_ELEMENTS) {
                    *item = self.value(item, &contents, depth + 1);
                }
                Value::Map(*types, entries.into())
            }
            other => other.clone(),
        }
    }

    fn record(&self, record: &Value, declared: &Declared<'_, Struct>, depth: usize) -> Value {
        if declared.is_empty() {
            return record.clone();
        }
        self.structs_left.update(|left| left - 1);
        let field = |(id, value): &(i16, Value)| {
            let types = parts(declared, |_, it| Some(&it.field(*id)?.ty));
            (*id, self.value(value, &types, depth + 1))
        };
        let mut own: Vec<_> = record.fields().iter().map(field).collect();
        if declared.iter().any(|(_, it)| it.kind == StructKind::Union) {
            return Value::record(own);
        }
        let taken = taken_ids(record, declared);
        let mut fields = own.clone();
        (self.change)(&mut fields, &taken);
        fields.retain(|field| match own.iter().position(|it| it == field) {
            Some(position) => {
                own.swap_remove(position);
                true
            }
            None => !taken.contains(&field.0),
        });
        Value::record(fields)
    }
}
