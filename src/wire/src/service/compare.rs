//! Where a received value first departs from the right one. Both are as ThriftTest declares.

use super::methods::types;
use super::mismatch::Mismatch;
use super::show::show_value;
use super::zero;
use crate::Value;
use std::collections::BTreeMap;
use thrift_cross_idl::{Field, Struct, Type};

pub(super) fn same_fields(right: &Value, found: &Value, declared: &Struct) -> Result<(), Mismatch> {
    declared.fields.iter().try_for_each(|field| same_field(right, found, field))
}

fn same(right: &Value, found: &Value, declared: &Type) -> Result<(), Mismatch> {
    let is_nan = |bits: &u64| f64::from_bits(*bits).is_nan();
    match (right, found, declared) {
        _ if right == found => Ok(()),
        (Value::Double(a), Value::Double(b), _) if is_nan(a) && is_nan(b) => Ok(()),
        (Value::String(a), Value::String(b), _) | (Value::Binary(a), Value::Binary(b), _) => {
            let same_bytes = a.iter().zip(b.iter()).take_while(|(a, b)| a == b).count();
            Err(Mismatch::new(
                right,
                format_args!("{found}, which differs from byte {same_bytes} on"),
            ))
        }
        (_, _, Type::Struct(id)) => same_fields(right, found, &types()[*id]),
        (Value::List(_, a), Value::List(_, b), Type::List(element)) => {
            same_size(a, b)?;
            let mut pairs = a.iter().zip(b.iter()).enumerate();
            pairs.try_for_each(|(at, (a, b))| same(a, b, element).map_err(|it| it.in_part(at, at)))
        }
        (Value::Set(_, a), Value::Set(_, b), _) => {
            same_keys(a.iter().collect(), b.iter().collect(), "element").map(drop)
        }
        (Value::Map(_, a), Value::Map(_, b), Type::Map(_, value_type)) => {
            let keys = [a, b].map(|entries| entries.iter().map(|entry| &entry.0).collect());
            let [right_keys, found_keys] = keys;
            same_keys(right_keys, found_keys, "key")?.into_iter().try_for_each(|(in_a, in_b)| {
                let (key, value) = &a[in_a];
                same(value, &b[in_b].1, value_type).map_err(|it| it.in_part(2 * in_b + 1, key))
            })
        }
        _ => Err(Mismatch::new(
            show_value(right, declared, types()),
            show_value(found, declared, types()),
        )),
    }
}

fn same_field(right: &Value, found: &Value, field: &Field) -> Result<(), Mismatch> {
    let shown = |value| show_value(value, &field.ty, types());
    match (right.field(field.id), found.field(field.id)) {
        (Some(right), Some(found)) => {
            same(right, found, &field.ty).map_err(|it| it.in_field(field))
        }
        (Some(right), None) => {
            Err(Mismatch::new(format_args!("{}: {}", field.name, shown(right)), "it unset"))
        }
        (None, Some(found)) if !is_zero(found, field) => {
            Err(Mismatch::new("it unset", shown(found)).of_field().in_field(field))
        }
        (None, _) => Ok(()),
    }
}

/// A declared exception or a return value with no field set is still there. Any other struct may
/// stand for an unset one, as in C++.
fn is_zero(value: &Value, field: &Field) -> bool {
    let is_result = matches!(field.name.as_str(), "success" | "err1" | "err2");
    !is_result && same(&zero(&field.ty), value, &field.ty).is_ok()
}

fn same_size<T>(right: &[T], found: &[T]) -> Result<(), Mismatch> {
    match right.len() == found.len() {
        true => Ok(()),
        false => Err(Mismatch::new(format_args!("{} elements", right.len()), found.len())),
    }
}

/// The index of each key on both sides. A key that a call repeats counts once, with its last value.
fn same_keys(
    right: Vec<&Value>,
    found: Vec<&Value>,
    what: &str,
) -> Result<Vec<(usize, usize)>, Mismatch> {
    let [in_right, in_found] =
        [&right, &found].map(|keys| keys.iter().copied().zip(0..).collect::<BTreeMap<_, _>>());
    if found.len() != in_right.len() {
        same_size(&right, &found)?;
    }
    let pair = |(key, index)| match in_found.get(key) {
        Some(other) => Ok((index, *other)),
        None => Err(Mismatch::new(format_args!("the {what} {key}"), "it missing")),
    };
    in_right.into_iter().map(pair).collect()
}
