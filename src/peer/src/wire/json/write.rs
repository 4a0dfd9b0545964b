//! Writes the JSON protocol.

use super::{BASE64, Bracket, Nesting, TYPE_NAMES, VERSION};
use crate::wire::invalid;
use base64::Engine;
use std::fmt::Display;
use std::io::Write;
use thrift::Result;
use thrift::protocol::{
    TFieldIdentifier, TListIdentifier, TMapIdentifier, TMessageIdentifier, TOutputProtocol,
    TSetIdentifier, TStructIdentifier, TType, field_id,
};

pub struct Writer<'a> {
    output: &'a mut Vec<u8>,
    nesting: Nesting,
}

impl<'a> Writer<'a> {
    pub fn new(output: &'a mut Vec<u8>) -> Self {
        Self { output, nesting: Nesting::default() }
    }

    /// Writes the separator before an item, and says whether the item is a key.
    fn separate(&mut self) -> bool {
        let slot = self.nesting.next_slot();
        self.output.extend(slot.separator);
        slot.is_key
    }

    fn open(&mut self, bracket: Bracket) -> Result<()> {
        self.separate();
        self.nesting.0.push((bracket, 0));
        self.write_byte(bracket.opening())
    }

    fn close(&mut self) -> Result<()> {
        let (bracket, _) = self.nesting.0.pop().ok_or_else(|| invalid("nothing is open"))?;
        self.write_byte(bracket.closing())
    }

    fn number(&mut self, number: impl Display) -> Result<()> {
        let quote = if self.separate() { "\"" } else { "" };
        Ok(write!(self.output, "{quote}{number}{quote}")?)
    }

    fn type_name(&mut self, ty: Option<TType>) -> Result<()> {
        match TYPE_NAMES.iter().find(|(known, _)| Some(*known) == ty) {
            Some((_, name)) => self.write_string(name),
            None => Err(invalid("the JSON protocol has no name for this type")),
        }
    }

    fn open_sequence(&mut self, element: TType, size: i32) -> Result<()> {
        self.open(Bracket::Array)?;
        self.type_name(Some(element))?;
        self.number(size)
    }
}

impl TOutputProtocol for Writer<'_> {
    fn write_message_begin(&mut self, message: &TMessageIdentifier) -> Result<()> {
        self.open(Bracket::Array)?;
        self.number(VERSION)?;
        self.write_string(&message.name)?;
        self.number(u8::from(message.message_type))?;
        self.number(message.sequence_number)
    }

    fn write_message_end(&mut self) -> Result<()> {
        self.close()
    }

    fn write_struct_begin(&mut self, _: &TStructIdentifier) -> Result<()> {
        self.open(Bracket::Object)
    }

    fn write_struct_end(&mut self) -> Result<()> {
        self.close()
    }

    fn write_field_begin(&mut self, field: &TFieldIdentifier) -> Result<()> {
        self.number(field_id(field)?)?;
        self.open(Bracket::Object)?;
        self.type_name(Some(field.field_type))
    }

    fn write_field_end(&mut self) -> Result<()> {
        self.close()
    }

    fn write_field_stop(&mut self) -> Result<()> {
        Ok(())
    }

    fn write_bool(&mut self, value: bool) -> Result<()> {
        self.number(u8::from(value))
    }

    fn write_bytes(&mut self, bytes: &[u8]) -> Result<()> {
        self.separate();
        Ok(write!(self.output, "\"{}\"", BASE64.encode(bytes))?)
    }

    fn write_i8(&mut self, value: i8) -> Result<()> {
        self.number(value)
    }

    fn write_i16(&mut self, value: i16) -> Result<()> {
        self.number(value)
    }

    fn write_i32(&mut self, value: i32) -> Result<()> {
        self.number(value)
    }

    fn write_i64(&mut self, value: i64) -> Result<()> {
        self.number(value)
    }

    fn write_double(&mut self, value: f64) -> Result<()> {
        match serde_json::Number::from_f64(value) {
            Some(finite) => self.number(finite),
            None if value.is_nan() => self.write_string("NaN"),
            None if value > 0.0 => self.write_string("Infinity"),
            None => self.write_string("-Infinity"),
        }
    }

    fn write_uuid(&mut self, uuid: &uuid::Uuid) -> Result<()> {
        self.write_string(&uuid.to_string())
    }

    fn write_string(&mut self, text: &str) -> Result<()> {
        self.separate();
        serde_json::to_writer(&mut self.output, text).map_err(|error| invalid(error.to_string()))
    }

    fn write_list_begin(&mut self, list: &TListIdentifier) -> Result<()> {
        self.open_sequence(list.element_type, list.size)
    }

    fn write_list_end(&mut self) -> Result<()> {
        self.close()
    }

    fn write_set_begin(&mut self, set: &TSetIdentifier) -> Result<()> {
        self.open_sequence(set.element_type, set.size)
    }

    fn write_set_end(&mut self) -> Result<()> {
        self.close()
    }

    fn write_map_begin(&mut self, map: &TMapIdentifier) -> Result<()> {
        self.open(Bracket::Array)?;
        self.type_name(map.key_type)?;
        self.type_name(map.value_type)?;
        self.number(map.size)?;
        self.open(Bracket::Object)
    }

    fn write_map_end(&mut self) -> Result<()> {
        self.close()?;
        self.close()
    }

    fn flush(&mut self) -> Result<()> {
        Ok(())
    }

    fn write_byte(&mut self, byte: u8) -> Result<()> {
        self.output.push(byte);
        Ok(())
    }
}
