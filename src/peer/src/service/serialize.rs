//! Reads and writes values through any Thrift protocol.

use super::{Field, Type, Value};
use crate::wire::{Limits, MAX_ELEMENTS, invalid, too_large};
use thrift::Result;
use thrift::protocol::{
    TFieldIdentifier, TInputProtocol, TListIdentifier, TMapIdentifier, TOutputProtocol,
    TSetIdentifier, TStructIdentifier, TType,
};

impl Type {
    fn on_wire(self) -> TType {
        match self {
            Self::Bool => TType::Bool,
            Self::I8 => TType::I08,
            Self::I16 => TType::I16,
            Self::I32 => TType::I32,
            Self::I64 => TType::I64,
            Self::Double => TType::Double,
            Self::String | Self::Binary => TType::String,
            Self::Uuid => TType::Uuid,
            Self::Struct(_) => TType::Struct,
            Self::List(_) => TType::List,
            Self::Set(_) => TType::Set,
            Self::Map(..) => TType::Map,
        }
    }
}

/// Reads a struct. Unknown fields are skipped; a known one of the wrong type is an error.
pub fn read_struct(
    input: &mut dyn TInputProtocol,
    fields: &'static [Field],
    limits: Limits,
) -> Result<Value> {
    Reader { input, limits, elements_left: MAX_ELEMENTS }.structure(fields)
}

struct Reader<'a> {
    input: &'a mut dyn TInputProtocol,
    limits: Limits,
    elements_left: usize,
}

impl Reader<'_> {
    fn value(&mut self, ty: Type) -> Result<Value> {
        Ok(match ty {
            Type::Bool => Value::Bool(self.input.read_bool()?),
            Type::I8 => Value::I8(self.input.read_i8()?),
            Type::I16 => Value::I16(self.input.read_i16()?),
            Type::I32 => Value::I32(self.input.read_i32()?),
            Type::I64 => Value::I64(self.input.read_i64()?),
            Type::Double => Value::double(self.input.read_double()?),
            Type::Uuid => Value::Uuid(self.input.read_uuid()?),
            Type::String => Value::String(self.limits.check_string(self.input.read_string()?)?),
            Type::Binary => Value::Binary(self.limits.check_string(self.input.read_bytes()?)?),
            Type::Struct(fields) => self.structure(fields)?,
            Type::List(element) => {
                let list = self.input.read_list_begin()?;
                let items = self.elements(*element, list.element_type, list.size)?;
                self.input.read_list_end()?;
                Value::List(items)
            }
            Type::Set(element) => {
                let set = self.input.read_set_begin()?;
                let items = self.elements(*element, set.element_type, set.size)?;
                self.input.read_set_end()?;
                Value::Set(items)
            }
            Type::Map(key, value) => self.map(*key, *value)?,
        })
    }

    fn structure(&mut self, known: &'static [Field]) -> Result<Value> {
        let mut fields: Vec<(&Field, Value)> = Vec::new();
        self.input.read_struct_begin()?;
        loop {
            let found = self.input.read_field_begin()?;
            if found.field_type == TType::Stop {
                break;
            }
            match known.iter().find(|field| Some(field.id) == found.id) {
                Some(field) => {
                    check_type(field.name, field.ty, found.field_type)?;
                    self.spend(1)?;
                    // Of a field that comes twice, the last counts.
                    fields.retain(|(earlier, _)| earlier.id != field.id);
                    fields.push((field, self.value(field.ty)?));
                }
                None => self.input.skip(found.field_type)?,
            }
            self.input.read_field_end()?;
        }
        self.input.read_struct_end()?;
        Ok(Value::Struct(fields))
    }

    fn elements(&mut self, ty: Type, found: TType, size: i32) -> Result<Vec<Value>> {
        let size = self.container_size(size)?;
        if size > 0 {
            check_type("an element", ty, found)?;
        }
        (0..size).map(|_| self.value(ty)).collect()
    }

    fn map(&mut self, key: Type, value: Type) -> Result<Value> {
        let map = self.input.read_map_begin()?;
        let size = self.container_size(map.size)?;
        if let (1.., Some(found_key), Some(found_value)) = (size, map.key_type, map.value_type) {
            check_type("a map's key", key, found_key)?;
            check_type("a map's value", value, found_value)?;
        }
        let entries = (0..size).map(|_| Ok((self.value(key)?, self.value(value)?)));
        let entries = entries.collect::<Result<_>>()?;
        self.input.read_map_end()?;
        Ok(Value::Map(entries))
    }

    fn container_size(&mut self, declared: i32) -> Result<usize> {
        let size = usize::try_from(declared)
            .map_err(|_| invalid(format!("a container declares {declared} elements")))?;
        if size > self.limits.container {
            return Err(too_large("a container", size, "elements", self.limits.container));
        }
        self.spend(size)?;
        Ok(size)
    }

    /// One byte on the wire can become a whole `Value`, so the byte limit alone is not enough.
    fn spend(&mut self, elements: usize) -> Result<()> {
        self.elements_left = self.elements_left.checked_sub(elements).ok_or_else(|| {
            invalid(format!("the message holds over {MAX_ELEMENTS} elements and fields"))
        })?;
        Ok(())
    }
}

fn check_type(what: &str, expected: Type, found: TType) -> Result<()> {
    match expected.on_wire() {
        expected if expected == found => Ok(()),
        expected => Err(invalid(format!("{what} has type {found}, expected {expected}"))),
    }
}

/// Writes a `Value::Struct`.
pub fn write_struct(output: &mut dyn TOutputProtocol, value: &Value) -> Result<()> {
    write(output, Type::Struct(&[]), value)
}

/// `ty` supplies the element types of containers, which an empty one cannot show.
fn write(output: &mut dyn TOutputProtocol, ty: Type, value: &Value) -> Result<()> {
    let size = |length| i32::try_from(length).map_err(|_| invalid("a container is too long"));
    match (ty, value) {
        (_, Value::Bool(value)) => output.write_bool(*value),
        (_, Value::I8(value)) => output.write_i8(*value),
        (_, Value::I16(value)) => output.write_i16(*value),
        (_, Value::I32(value)) => output.write_i32(*value),
        (_, Value::I64(value)) => output.write_i64(*value),
        (_, Value::Double(bits)) => output.write_double(f64::from_bits(*bits)),
        (_, Value::String(text)) => output.write_string(text),
        (_, Value::Binary(bytes)) => output.write_bytes(bytes),
        (_, Value::Uuid(uuid)) => output.write_uuid(uuid),
        (_, Value::Struct(fields)) => {
            // No protocol puts the names of structs and fields on the wire.
            output.write_struct_begin(&TStructIdentifier::new(""))?;
            for (field, value) in fields {
                let (field_type, id) = (field.ty.on_wire(), Some(field.id));
                output.write_field_begin(&TFieldIdentifier { name: None, field_type, id })?;
                write(output, field.ty, value)?;
                output.write_field_end()?;
            }
            output.write_field_stop()?;
            output.write_struct_end()
        }
        (Type::List(element), Value::List(items)) => {
            output
                .write_list_begin(&TListIdentifier::new(element.on_wire(), size(items.len())?))?;
            items.iter().try_for_each(|item| write(output, *element, item))?;
            output.write_list_end()
        }
        (Type::Set(element), Value::Set(items)) => {
            output.write_set_begin(&TSetIdentifier::new(element.on_wire(), size(items.len())?))?;
            items.iter().try_for_each(|item| write(output, *element, item))?;
            output.write_set_end()
        }
        (Type::Map(key_type, value_type), Value::Map(entries)) => {
            let size = size(entries.len())?;
            let map = TMapIdentifier::new(key_type.on_wire(), value_type.on_wire(), size);
            output.write_map_begin(&map)?;
            for (key, value) in entries {
                write(output, *key_type, key)?;
                write(output, *value_type, value)?;
            }
            output.write_map_end()
        }
        _ => Err(invalid(format!("{value} is not a {}", ty.on_wire()))),
    }
}
