//! The compact protocol, after `thrift-compact-protocol.md`.

use super::cursor::kind;
use super::{
    ANY_MAP, Cursor, FieldStart, Parsed, PlacedHead, Start, Stop, Syntax, append, types_by_code,
};
use crate::{Form, Head, Message, Type, Value, hex};
use uuid::Uuid;

const PROTOCOL_ID: u8 = 0x82;
const VERSION: u8 = 1;
const STOP: u8 = 0;
const TRUE: u8 = 1;
const FALSE: u8 = 2;
/// In place of a list's size, says that a varint follows.
const LONG_SIZE: u8 = 15;
static TYPES: [Option<Type>; 256] = {
    let mut types = types_by_code!(code);
    types[FALSE as usize] = Some(Type::Bool);
    types
};

const fn code(ty: Type) -> u8 {
    match ty {
        Type::Bool => TRUE,
        Type::I8 => 3,
        Type::I16 => 4,
        Type::I32 => 5,
        Type::I64 => 6,
        Type::Double => 7,
        Type::String => 8,
        Type::List => 9,
        Type::Set => 10,
        Type::Map => 11,
        Type::Struct => 12,
        Type::Uuid => 13,
    }
}

pub(super) struct Compact;

impl Syntax for Compact {
    fn head(input: &mut Cursor<'_>) -> Parsed<PlacedHead> {
        let id = input.byte()?;
        if id != PROTOCOL_ID {
            return Err(Stop::flaw(0, "the compact protocol's first byte 82", hex(&[id], 1)));
        }
        let both = input.byte()?;
        if both & 0x1f != VERSION {
            return Err(Stop::flaw(1, "the compact protocol's version 1", both & 0x1f));
        }
        let kind = kind(1, (both >> 5).into())?;
        let sequence = input.varint::<32>()? as i32;
        let length_at = input.at;
        let length = input.varint::<32>()?;
        let name_at = input.at;
        let name = input.name(length_at, length as i64)?;
        Ok(PlacedHead { head: Head { name, kind, sequence }, name_at, kind_at: 1, sequence_at: 2 })
    }

    #[inline(always)]
    fn field(input: &mut Cursor<'_>, previous: Option<i16>) -> Parsed<Option<FieldStart>> {
        let at = input.at;
        let both = input.byte()?;
        if both == STOP {
            return Ok(None);
        }
        let step = both >> 4;
        let code = both & 0x0f;
        let ty = type_of(at, code)?;
        let id = match step {
            0 => read_i16(input)?,
            _ => (previous.unwrap_or(0).checked_add(step.into()))
                .ok_or_else(|| Stop::flaw(at, "a field id of 16 bits", "a step beyond that"))?,
        };
        Ok(Some(FieldStart { id, ty, value: (ty == Type::Bool).then_some(code == TRUE) }))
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
                byte @ (TRUE | FALSE) => keep(Value::Bool(byte == TRUE)),
                byte => return Err(Stop::irregular(at, "a bool of 01 or 02", hex(&[byte], 1))),
            },
            Type::I8 => keep(Value::I8(i8::from_be_bytes(input.array()?))),
            Type::I16 => keep(Value::I16(read_i16(input)?)),
            Type::I32 => keep(Value::I32(from_zigzag(input.varint::<32>()?) as i32)),
            Type::I64 => keep(Value::I64(from_zigzag(input.varint::<64>()?))),
            Type::Double => keep(Value::Double(u64::from_le_bytes(input.array()?))),
            Type::Uuid => keep(Value::Uuid(Uuid::from_bytes(input.array()?))),
            Type::String => {
                let length = input.varint::<32>()?;
                keep(Value::String(input.string(at, length as i64)?.into()));
            }
            Type::Struct => return Ok(Some(Start::STRUCT)),
            Type::List | Type::Set => return read_list_start(input, ty).map(Some),
            Type::Map => return read_map_start(input).map(Some),
        }
        Ok(None)
    }
}

#[inline]
fn from_zigzag(number: u64) -> i64 {
    (number >> 1) as i64 ^ -((number & 1) as i64)
}

/// Libraries write an i16 as they do an i32, so its varint may be as long.
fn read_i16(input: &mut Cursor<'_>) -> Parsed<i16> {
    let at = input.at;
    let number = from_zigzag(input.varint::<32>()?);
    number.try_into().map_err(|_| Stop::flaw(at, "an i16", number))
}

#[inline]
fn type_of(at: usize, code: u8) -> Parsed<Type> {
    TYPES[usize::from(code)].ok_or_else(|| Stop::flaw(at, "a type of the compact protocol", code))
}

fn read_list_start(input: &mut Cursor<'_>, ty: Type) -> Parsed<Start> {
    let at = input.at;
    let both = input.byte()?;
    let element = type_of(at, both & 0x0f)?;
    let size = match both >> 4 {
        LONG_SIZE => input.varint::<32>()? as i64,
        size => size.into(),
    };
    Ok(Start::list_or_set(ty, element, input.container_size(at, size)?))
}

fn read_map_start(input: &mut Cursor<'_>) -> Parsed<Start> {
    let at = input.at;
    let size = input.varint::<32>()?;
    let size = input.container_size(at, size as i64)?;
    if size == 0 {
        return Ok(Start { ty: Type::Map, types: None, size });
    }
    let at = input.at;
    let both = input.byte()?;
    let types = Some((type_of(at, both >> 4)?, type_of(at, both & 0x0f)?));
    Ok(Start { ty: Type::Map, types, size })
}

#[inline(always)]
pub(crate) fn write_varint(out: &mut Vec<u8>, number: u64) {
    const LONGEST: usize = 10;
    // Room for the longest, cut back afterwards, is checked once and not for each byte.
    let start = out.len();
    out.extend_from_slice(&[0; LONGEST]);
    let mut rest = number;
    let mut length = 0;
    for byte in &mut out[start..][..LONGEST] {
        length += 1;
        if rest < 0x80 {
            *byte = rest as u8;
            break;
        }
        (*byte, rest) = (rest as u8 | 0x80, rest >> 7);
    }
    out.truncate(start + length);
}

pub(super) struct Writer<'a> {
    pub out: &'a mut Vec<u8>,
    pub form: &'a Form,
}

impl Writer<'_> {
    pub fn message(&mut self, message: &Message) {
        let Head { name, kind, sequence } = &message.head;
        self.out.extend([PROTOCOL_ID, (*kind as u8) << 5 | VERSION]);
        self.varint(sequence.cast_unsigned().into());
        self.bytes(name.as_bytes());
        self.value(&message.body);
    }

    #[inline(always)]
    fn varint(&mut self, number: u64) {
        write_varint(self.out, number);
        // Two bytes and one more fit the narrowest type.
        if self.form.padded_varints && number < 1 << 14 {
            let last = self.out.len() - 1;
            self.out[last] |= 0x80;
            self.out.push(0);
        }
    }

    #[inline(always)]
    fn signed(&mut self, number: i64) {
        self.varint((number << 1 ^ number >> 63).cast_unsigned());
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.varint(bytes.len() as u64);
        append(self.out, bytes);
    }

    fn element_code(&self, ty: Type) -> u8 {
        if ty == Type::Bool && self.form.bool_type_two { FALSE } else { code(ty) }
    }

    /// Inlined, so that a scalar costs no call.
    #[inline(always)]
    fn value(&mut self, value: &Value) {
        match value {
            Value::Bool(value) => self.out.push(if *value { TRUE } else { FALSE }),
            Value::I8(number) => self.out.push(number.cast_unsigned()),
            Value::I16(number) => self.signed((*number).into()),
            Value::I32(number) => self.signed((*number).into()),
            Value::I64(number) => self.signed(*number),
            Value::Double(bits) => self.out.extend(bits.to_le_bytes()),
            Value::String(bytes) | Value::Binary(bytes) => self.bytes(bytes),
            Value::Uuid(uuid) => self.out.extend(uuid.as_bytes()),
            _ => self.parts(value),
        }
    }

    fn parts(&mut self, value: &Value) {
        match value {
            Value::Struct(fields) => self.fields(fields),
            Value::List(element, items) | Value::Set(element, items) => {
                let element = self.element_code(*element);
                if items.len() < LONG_SIZE.into() && !self.form.long_sizes {
                    self.out.push((items.len() as u8) << 4 | element);
                } else {
                    self.out.push(LONG_SIZE << 4 | element);
                    self.varint(items.len() as u64);
                }
                self.out.reserve(5 * items.len());
                for item in items.iter() {
                    self.value(item);
                }
            }
            Value::Map(_, entries) if entries.is_empty() => self.out.push(0),
            Value::Map(types, entries) => {
                let (key, value) = types.unwrap_or(ANY_MAP);
                self.varint(entries.len() as u64);
                self.out.push(self.element_code(key) << 4 | self.element_code(value));
                self.out.reserve(10 * entries.len());
                for (key, value) in entries.iter() {
                    self.value(key);
                    self.value(value);
                }
            }
            scalar => self.value(scalar),
        }
    }

    fn fields(&mut self, fields: &[(i16, Value)]) {
        let mut previous = 0;
        for (id, value) in fields {
            let code = if let Value::Bool(false) = value { FALSE } else { code(value.wire_type()) };
            match i32::from(*id) - previous {
                step @ 1..=15 if !self.form.long_field_ids => {
                    self.out.push((step as u8) << 4 | code)
                }
                _ => {
                    self.out.push(code);
                    self.signed((*id).into());
                }
            }
            previous = (*id).into();
            if !matches!(value, Value::Bool(_)) {
                self.value(value);
            }
        }
        self.out.push(STOP);
    }
}
