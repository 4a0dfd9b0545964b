//! Whether a received value is the expected one, by Thrift's rules.

use super::Value;

/// Where `received` first departs from `expected`, in words.
///
/// Sets and maps have no order, and any NaN is as good as another. A field that `expected` leaves
/// unset may be unset or zero, since languages differ in which they send.
pub fn difference(expected: &Value, received: &Value) -> Option<String> {
    if expected == received {
        return None;
    }
    let plain = || format!("expected {expected}, received {received}");
    match (expected, received) {
        (Value::Double(a), Value::Double(b)) => {
            (!(f64::from_bits(*a).is_nan() && f64::from_bits(*b).is_nan())).then(plain)
        }
        (Value::String(a), Value::String(b)) => Some(first_byte(a.as_bytes(), b.as_bytes())),
        (Value::Binary(a), Value::Binary(b)) => Some(first_byte(a, b)),
        (Value::Struct(wanted), Value::Struct(found)) => {
            let wrong = wanted.iter().find_map(|(field, value)| match received.field(field.id) {
                Some(other) => Some(format!("{}: {}", field.name, difference(value, other)?)),
                None => Some(format!("{} is missing", field.name)),
            });
            wrong.or_else(|| {
                let (field, _) = found
                    .iter()
                    .find(|(field, value)| expected.field(field.id).is_none() && !is_zero(value))?;
                Some(format!("{} should not be set", field.name))
            })
        }
        (Value::List(a), Value::List(b)) => sizes(a, b).or_else(|| {
            let mut pairs = a.iter().zip(b).enumerate();
            pairs.find_map(|(index, (a, b))| Some(format!("[{index}]: {}", difference(a, b)?)))
        }),
        (Value::Set(a), Value::Set(b)) => sizes(a, b).or_else(|| {
            let b = sorted(b);
            let missing = a.iter().find(|item| b.binary_search(item).is_err())?;
            Some(format!("{missing} is missing"))
        }),
        (Value::Map(a), Value::Map(b)) => sizes(a, b).or_else(|| {
            let b = sorted(b);
            a.iter().find_map(|(key, value)| match b.binary_search_by(|entry| entry.0.cmp(key)) {
                Ok(index) => Some(format!("[{key}]: {}", difference(value, &b[index].1)?)),
                Err(_) => Some(format!("key {key} is missing")),
            })
        }),
        _ => Some(plain()),
    }
}

fn first_byte(expected: &[u8], received: &[u8]) -> String {
    match expected.iter().zip(received).enumerate().find(|(_, (a, b))| a != b) {
        Some((index, (a, b))) => format!("byte {index}: expected {a:#04x}, received {b:#04x}"),
        None => format!("expected {} bytes, received {}", expected.len(), received.len()),
    }
}

fn sizes<T>(expected: &[T], received: &[T]) -> Option<String> {
    let (expected, received) = (expected.len(), received.len());
    (expected != received).then(|| format!("expected {expected} elements, received {received}"))
}

fn sorted<T: Ord>(items: &[T]) -> Vec<&T> {
    let mut items: Vec<_> = items.iter().collect();
    items.sort_unstable();
    items
}

/// A struct is never zero: an exception with no fields set has still been thrown.
fn is_zero(value: &Value) -> bool {
    match value {
        Value::I8(0) | Value::I16(0) | Value::I32(0) | Value::I64(0) => true,
        Value::String(text) => text.is_empty(),
        Value::List(items) | Value::Set(items) => items.is_empty(),
        Value::Map(entries) => entries.is_empty(),
        _ => false,
    }
}
