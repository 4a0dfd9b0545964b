//! The JSON protocol. It has no specification, so Apache's C++ library is the reference.
//!
//! It is not quite JSON: no white space may come between tokens, and a map's key may be an array
//! or an object. So no JSON library can read it.

use super::cursor::{kind, name};
use super::json_text::{
    expect, read_double, read_integer, read_string, write_base64, write_double, write_string,
};
use super::{ANY_MAP, Cursor, FieldStart, Parsed, PlacedHead, Position, Start, Stop, Syntax};
use crate::violation::quoted;
use crate::{Escapes, Form, Head, Message, Type, Value};
use std::fmt::Display;
use std::io::Write;
use uuid::Uuid;
use uuid::fmt::Hyphenated;

fn type_name(ty: Type) -> &'static str {
    match ty {
        Type::Bool => "tf",
        Type::I8 => "i8",
        Type::I16 => "i16",
        Type::I32 => "i32",
        Type::I64 => "i64",
        Type::Double => "dbl",
        Type::String => "str",
        Type::Uuid => "uid",
        Type::Struct => "rec",
        Type::List => "lst",
        Type::Set => "set",
        Type::Map => "map",
    }
}

pub(super) struct Json;

impl Syntax for Json {
    fn head(input: &mut Cursor<'_>) -> Parsed<PlacedHead> {
        expect(input, b"[1,")?;
        let name_at = input.at;
        let name = name(name_at, &read_string(input)?)?;
        expect(input, b",")?;
        let kind_at = input.at;
        let kind = kind(kind_at, read_integer(input, Type::I32, false)?)?;
        expect(input, b",")?;
        let sequence_at = input.at;
        let sequence = read_integer(input, Type::I32, false)?;
        expect(input, b",{")?;
        Ok(PlacedHead { head: Head { name, kind, sequence }, name_at, kind_at, sequence_at })
    }

    fn field(input: &mut Cursor<'_>, previous: Option<i16>) -> Parsed<Option<FieldStart>> {
        if previous.is_some() {
            expect(input, b"}")?;
        }
        if input.peek()? == b'}' {
            input.at += 1;
            return Ok(None);
        }
        if previous.is_some() {
            expect(input, b",")?;
        }
        let id = read_integer(input, Type::I16, true)?;
        expect(input, b":{")?;
        let ty = read_type(input)?;
        expect(input, b":")?;
        Ok(Some(FieldStart { id, ty, value: None }))
    }

    fn value(
        input: &mut Cursor<'_>,
        ty: Type,
        is_key: bool,
        keep: impl FnOnce(Value),
    ) -> Parsed<Option<Start>> {
        let at = input.at;
        match ty {
            Type::Bool => match read_integer::<i64>(input, ty, is_key)? {
                number @ (0 | 1) => keep(Value::Bool(number == 1)),
                number => return Err(Stop::irregular(at, "a bool of 0 or 1", number)),
            },
            Type::I8 => keep(Value::I8(read_integer(input, ty, is_key)?)),
            Type::I16 => keep(Value::I16(read_integer(input, ty, is_key)?)),
            Type::I32 => keep(Value::I32(read_integer(input, ty, is_key)?)),
            Type::I64 => keep(Value::I64(read_integer(input, ty, is_key)?)),
            Type::Double => keep(Value::double(read_double(input, is_key)?)),
            Type::String => keep(Value::String(read_string(input)?.into())),
            Type::Uuid => {
                let text = read_string(input)?;
                let uuid = Uuid::try_parse_ascii(&text).ok();
                let uuid = uuid.filter(|_| text.len() == Hyphenated::LENGTH);
                keep(Value::Uuid(uuid.ok_or_else(|| Stop::flaw(at, "a uuid", quoted(&text)))?));
            }
            Type::Struct => return expect(input, b"{").map(|()| Some(Start::STRUCT)),
            Type::List | Type::Set => {
                return Ok(Some(Start::list_or_set(
                    ty,
                    read_first_type(input)?,
                    read_size(input)?,
                )));
            }
            Type::Map => {
                let key = read_first_type(input)?;
                expect(input, b",")?;
                let start =
                    Start { ty, types: Some((key, read_type(input)?)), size: read_size(input)? };
                return expect(input, b",{").map(|()| Some(start));
            }
        }
        Ok(None)
    }

    fn separator(input: &mut Cursor<'_>, position: Position) -> Parsed<()> {
        match position {
            Position::FirstKey => Ok(()),
            Position::Element | Position::LaterKey => expect(input, b","),
            Position::MapValue => expect(input, b":"),
        }
    }

    fn container_end(input: &mut Cursor<'_>, ty: Type) -> Parsed<()> {
        expect(input, if ty == Type::Map { b"}]" } else { b"]" })
    }

    fn message_end(input: &mut Cursor<'_>) -> Parsed<()> {
        expect(input, b"]")
    }
}

fn read_type(input: &mut Cursor<'_>) -> Parsed<Type> {
    let at = input.at;
    let name = read_string(input)?;
    let ty = Type::ALL.into_iter().find(|ty| type_name(*ty).as_bytes() == &*name);
    ty.ok_or_else(|| Stop::flaw(at, "a type of the JSON protocol", quoted(&name)))
}

fn read_first_type(input: &mut Cursor<'_>) -> Parsed<Type> {
    expect(input, b"[")?;
    read_type(input)
}

fn read_size(input: &mut Cursor<'_>) -> Parsed<usize> {
    expect(input, b",")?;
    let at = input.at;
    let size = read_integer(input, Type::I64, false)?;
    input.container_size(at, size)
}

pub(super) struct Writer<'a> {
    pub out: &'a mut Vec<u8>,
    pub form: &'a Form,
}

impl Writer<'_> {
    pub fn message(&mut self, message: &Message) {
        let Head { name, kind, sequence } = &message.head;
        self.out.extend(b"[1,");
        write_string(self.out, name.as_bytes(), Escapes::Fewest);
        self.text(format_args!(",{},{sequence},", *kind as u8));
        self.value(&message.body, false);
        self.out.push(b']');
    }

    fn text(&mut self, text: impl Display) {
        // Writing to a vector cannot fail.
        let _ = write!(self.out, "{text}");
    }

    fn integer(&mut self, number: impl Into<i64>, is_key: bool) {
        let quote = if is_key { "\"" } else { "" };
        self.text(format_args!("{quote}{}{quote}", number.into()));
    }

    fn value(&mut self, value: &Value, is_key: bool) {
        match value {
            Value::Bool(value) => self.integer(*value, is_key),
            Value::I8(number) => self.integer(*number, is_key),
            Value::I16(number) => self.integer(*number, is_key),
            Value::I32(number) => self.integer(*number, is_key),
            Value::I64(number) => self.integer(*number, is_key),
            Value::Double(bits) => {
                write_double(self.out, f64::from_bits(*bits), self.form.doubles, is_key);
            }
            Value::String(bytes) => write_string(self.out, bytes, self.form.escapes),
            Value::Binary(bytes) => write_base64(self.out, bytes, self.form),
            Value::Uuid(uuid) => self.text(format_args!("\"{uuid}\"")),
            Value::Struct(fields) => self.object(fields, |writer, (id, value)| {
                writer.text(format_args!("\"{id}\":{{\"{}\":", type_name(value.wire_type())));
                writer.value(value, false);
                writer.out.push(b'}');
            }),
            Value::List(element, items) | Value::Set(element, items) => {
                self.text(format_args!("[\"{}\",{}", type_name(*element), items.len()));
                for item in items.iter() {
                    self.out.push(b',');
                    self.value(item, false);
                }
                self.out.push(b']');
            }
            Value::Map(types, entries) => {
                let [key, value] = <[Type; 2]>::from(types.unwrap_or(ANY_MAP)).map(type_name);
                self.text(format_args!("[\"{key}\",\"{value}\",{},", entries.len()));
                self.object(entries, |writer, (key, value)| {
                    writer.value(key, true);
                    writer.out.push(b':');
                    writer.value(value, false);
                });
                self.out.push(b']');
            }
        }
    }

    fn object<T>(&mut self, members: &[T], write_member: impl Fn(&mut Self, &T)) {
        self.out.push(b'{');
        for (index, member) in members.iter().enumerate() {
            if index > 0 {
                self.out.push(b',');
            }
            write_member(self, member);
        }
        self.out.push(b'}');
    }
}
