//! The binary protocol, after `thrift-binary-protocol.md`.

use super::cursor::kind;
use super::{
    ANY_MAP, Cursor, FieldStart, Parsed, PlacedHead, Start, Stop, Syntax, append, types_by_code,
};
use crate::{Form, Head, Message, Type, Value, hex};
use uuid::Uuid;

const VERSION: [u8; 2] = [0x80, 0x01];
const STOP: u8 = 0;
static TYPES: [Option<Type>; 256] = types_by_code!(code);

const fn code(ty: Type) -> u8 {
    match ty {
        Type::Bool => 2,
        Type::I8 => 3,
        Type::Double => 4,
        Type::I16 => 6,
        Type::I32 => 8,
        Type::I64 => 10,
        Type::String => 11,
        Type::Struct => 12,
        Type::Map => 13,
        Type::Set => 14,
        Type::List => 15,
        Type::Uuid => 16,
    }
}

pub(super) struct Binary;

impl Syntax for Binary {
    fn head(input: &mut Cursor<'_>) -> Parsed<PlacedHead> {
        let mut kind_in_version = None;
        if input.peek()? >= 0x80 {
            let version: [u8; 2] = input.array()?;
            if version != VERSION {
                return Err(Stop::flaw(0, "the binary protocol's version 80 01", hex(&version, 2)));
            }
            let [_unused, code] = input.array()?;
            kind_in_version = Some((3, kind(3, code.into())?));
        }
        let length_at = input.at;
        let length = read_i32(input)?;
        let name_at = input.at;
        let name = input.name(length_at, length.into())?;
        let (kind_at, kind) = match kind_in_version {
            Some(found) => found,
            None => (input.at, kind(input.at, input.byte()?.into())?),
        };
        let sequence_at = input.at;
        let sequence = read_i32(input)?;
        Ok(PlacedHead { head: Head { name, kind, sequence }, name_at, kind_at, sequence_at })
    }

    #[inline(always)]
    fn field(input: &mut Cursor<'_>, _: Option<i16>) -> Parsed<Option<FieldStart>> {
        if input.peek()? == STOP {
            input.at += 1;
            return Ok(None);
        }
        let ty = read_type(input)?;
        Ok(Some(FieldStart { id: i16::from_be_bytes(input.array()?), ty, value: None }))
    }

    #[inline(always)]
    fn value(
        input: &mut Cursor<'_>,
        ty: Type,
        _: bool,
        keep: impl FnOnce(Value),
    ) -> Parsed<Option<Start>> {
        let at = input.at;
        match ty {
            Type::Bool => match input.byte()? {
                byte @ (0 | 1) => keep(Value::Bool(byte == 1)),
                byte => return Err(Stop::irregular(at, "a bool of 00 or 01", hex(&[byte], 1))),
            },
            Type::I8 => keep(Value::I8(i8::from_be_bytes(input.array()?))),
            Type::I16 => keep(Value::I16(i16::from_be_bytes(input.array()?))),
            Type::I32 => keep(Value::I32(read_i32(input)?)),
            Type::I64 => keep(Value::I64(i64::from_be_bytes(input.array()?))),
            Type::Double => keep(Value::Double(u64::from_be_bytes(input.array()?))),
            Type::Uuid => keep(Value::Uuid(Uuid::from_bytes(input.array()?))),
            Type::String => {
                let length = read_i32(input)?;
                keep(Value::String(input.string(at, length.into())?.into()));
            }
            Type::Struct => return Ok(Some(Start::STRUCT)),
            Type::List | Type::Set => {
                return Ok(Some(Start::list_or_set(ty, read_type(input)?, read_size(input)?)));
            }
            Type::Map => {
                let types = Some((read_type(input)?, read_type(input)?));
                return Ok(Some(Start { ty, types, size: read_size(input)? }));
            }
        }
        Ok(None)
    }
}

#[inline]
fn read_i32(input: &mut Cursor<'_>) -> Parsed<i32> {
    input.array().map(i32::from_be_bytes)
}

fn read_size(input: &mut Cursor<'_>) -> Parsed<usize> {
    let at = input.at;
    let size = read_i32(input)?;
    input.container_size(at, size.into())
}

#[inline]
fn read_type(input: &mut Cursor<'_>) -> Parsed<Type> {
    let at = input.at;
    let code = input.byte()?;
    TYPES[usize::from(code)].ok_or_else(|| Stop::flaw(at, "a type of the binary protocol", code))
}

pub(super) fn write_message(out: &mut Vec<u8>, message: &Message, form: &Form) {
    let Head { name, kind, sequence } = &message.head;
    if form.no_version {
        write_bytes(out, name.as_bytes());
        out.push(*kind as u8);
    } else {
        out.extend([VERSION[0], VERSION[1], form.unused_byte, *kind as u8]);
        write_bytes(out, name.as_bytes());
    }
    out.extend_from_slice(&sequence.to_be_bytes());
    write_value(out, &message.body);
}

fn write_size(out: &mut Vec<u8>, size: usize) {
    out.extend((size as u32).to_be_bytes());
}

fn write_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    write_size(out, bytes.len());
    append(out, bytes);
}

/// Inlined, so that a scalar costs no call.
#[inline(always)]
fn write_value(out: &mut Vec<u8>, value: &Value) {
    match value {
        Value::Bool(value) => out.push(u8::from(*value)),
        Value::I8(number) => out.extend_from_slice(&number.to_be_bytes()),
        Value::I16(number) => out.extend_from_slice(&number.to_be_bytes()),
        Value::I32(number) => out.extend_from_slice(&number.to_be_bytes()),
        Value::I64(number) => out.extend_from_slice(&number.to_be_bytes()),
        Value::Double(bits) => out.extend_from_slice(&bits.to_be_bytes()),
        Value::String(bytes) | Value::Binary(bytes) => write_bytes(out, bytes),
        Value::Uuid(uuid) => out.extend(uuid.as_bytes()),
        _ => write_parts(out, value),
    }
}

fn write_parts(out: &mut Vec<u8>, value: &Value) {
    match value {
        Value::Struct(fields) => {
            for (id, value) in fields.iter() {
                let [high, low] = id.to_be_bytes();
                out.extend([code(value.wire_type()), high, low]);
                write_value(out, value);
            }
            out.push(STOP);
        }
        Value::List(element, items) | Value::Set(element, items) => {
            out.push(code(*element));
            write_size(out, items.len());
            out.reserve(4 * items.len());
            for item in items.iter() {
                write_value(out, item);
            }
        }
        Value::Map(types, entries) => {
            let (key, value) = types.unwrap_or(ANY_MAP);
            out.extend([code(key), code(value)]);
            write_size(out, entries.len());
            out.reserve(8 * entries.len());
            for (key, value) in entries.iter() {
                write_value(out, key);
                write_value(out, value);
            }
        }
        scalar => write_value(out, scalar),
    }
}
