//! Messages read and written by Apache's `thrift` crate, for comparison.

use thrift::protocol::{
    TBinaryInputProtocol, TBinaryOutputProtocol, TCompactInputProtocol, TCompactOutputProtocol,
    TFieldIdentifier, TInputProtocol, TListIdentifier, TMapIdentifier, TMessageIdentifier,
    TMessageType, TOutputProtocol, TSetIdentifier, TStructIdentifier, TType,
};
use thrift_cross_wire::{Encoding, Kind, Message, Type, Value};

const KINDS: [Kind; 4] = [Kind::Call, Kind::Reply, Kind::Exception, Kind::Oneway];

pub fn encode(encoding: Encoding, message: &Message) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(128);
    match encoding {
        Encoding::Binary => write(&mut TBinaryOutputProtocol::new(&mut bytes, true), message),
        _ => write(&mut TCompactOutputProtocol::new(&mut bytes), message),
    }
    .unwrap();
    bytes
}

pub fn decode(encoding: Encoding, bytes: &[u8]) -> thrift::Result<Message> {
    match encoding {
        Encoding::Binary => read(&mut TBinaryInputProtocol::new(bytes, false)),
        _ => read(&mut TCompactInputProtocol::new(bytes)),
    }
}

fn their_type(ty: Type) -> TType {
    match ty {
        Type::Bool => TType::Bool,
        Type::I8 => TType::I08,
        Type::I16 => TType::I16,
        Type::I32 => TType::I32,
        Type::I64 => TType::I64,
        Type::Double => TType::Double,
        Type::String => TType::String,
        Type::Uuid => TType::Uuid,
        Type::Struct => TType::Struct,
        Type::List => TType::List,
        Type::Set => TType::Set,
        Type::Map => TType::Map,
    }
}

fn our_type(ty: TType) -> Type {
    Type::ALL.into_iter().find(|ours| their_type(*ours) == ty).unwrap()
}

fn write(out: &mut dyn TOutputProtocol, message: &Message) -> thrift::Result<()> {
    let kind = TMessageType::try_from(message.head.kind as u8)?;
    out.write_message_begin(&TMessageIdentifier::new(
        &message.head.name,
        kind,
        message.head.sequence,
    ))?;
    write_value(out, &message.body)?;
    out.write_message_end()
}

fn write_value(out: &mut dyn TOutputProtocol, value: &Value) -> thrift::Result<()> {
    match value {
        Value::Bool(value) => out.write_bool(*value),
        Value::I8(number) => out.write_i8(*number),
        Value::I16(number) => out.write_i16(*number),
        Value::I32(number) => out.write_i32(*number),
        Value::I64(number) => out.write_i64(*number),
        Value::Double(bits) => out.write_double(f64::from_bits(*bits)),
        Value::String(bytes) | Value::Binary(bytes) => out.write_bytes(bytes),
        Value::Uuid(uuid) => out.write_uuid(uuid),
        Value::Struct(fields) => {
            // Generated code passes real names, which costs it an allocation for each.
            out.write_struct_begin(&TStructIdentifier::new(""))?;
            for (id, value) in fields.iter() {
                let field_type = their_type(value.wire_type());
                out.write_field_begin(&TFieldIdentifier { name: None, field_type, id: Some(*id) })?;
                write_value(out, value)?;
                out.write_field_end()?;
            }
            out.write_field_stop()?;
            out.write_struct_end()
        }
        Value::List(element, items) => {
            out.write_list_begin(&TListIdentifier::new(their_type(*element), items.len() as i32))?;
            items.iter().try_for_each(|item| write_value(out, item))?;
            out.write_list_end()
        }
        Value::Set(element, items) => {
            out.write_set_begin(&TSetIdentifier::new(their_type(*element), items.len() as i32))?;
            items.iter().try_for_each(|item| write_value(out, item))?;
            out.write_set_end()
        }
        Value::Map(types, entries) => {
            let [key, value] = <[Type; 2]>::from(types.unwrap()).map(their_type);
            out.write_map_begin(&TMapIdentifier::new(key, value, entries.len() as i32))?;
            for (key, value) in entries.iter() {
                write_value(out, key)?;
                write_value(out, value)?;
            }
            out.write_map_end()
        }
    }
}

fn read(input: &mut dyn TInputProtocol) -> thrift::Result<Message> {
    let head = input.read_message_begin()?;
    let body = read_value(input, TType::Struct)?;
    input.read_message_end()?;
    let kind = KINDS[usize::from(u8::from(head.message_type)) - 1];
    Ok(Message::new(head.name, kind, head.sequence_number, body))
}

fn read_value(input: &mut dyn TInputProtocol, ty: TType) -> thrift::Result<Value> {
    Ok(match ty {
        TType::Bool => Value::Bool(input.read_bool()?),
        TType::I08 => Value::I8(input.read_i8()?),
        TType::I16 => Value::I16(input.read_i16()?),
        TType::I32 => Value::I32(input.read_i32()?),
        TType::I64 => Value::I64(input.read_i64()?),
        TType::Double => Value::double(input.read_double()?),
        TType::Uuid => Value::Uuid(input.read_uuid()?),
        TType::Struct => {
            input.read_struct_begin()?;
            let mut fields = Vec::new();
            loop {
                let field = input.read_field_begin()?;
                if field.field_type == TType::Stop {
                    break;
                }
                fields.push((field.id.unwrap(), read_value(input, field.field_type)?));
                input.read_field_end()?;
            }
            input.read_struct_end()?;
            Value::Struct(fields.into())
        }
        TType::List => {
            let list = input.read_list_begin()?;
            let items = repeat(list.size, || read_value(input, list.element_type))?;
            Value::List(our_type(list.element_type), items.into())
        }
        TType::Set => {
            let set = input.read_set_begin()?;
            let items = repeat(set.size, || read_value(input, set.element_type))?;
            Value::Set(our_type(set.element_type), items.into())
        }
        TType::Map => {
            let map = input.read_map_begin()?;
            let Some((key, value)) = map.key_type.zip(map.value_type) else {
                return Ok(Value::Map(None, [].into()));
            };
            let entries =
                repeat(map.size, || Ok((read_value(input, key)?, read_value(input, value)?)))?;
            Value::Map(Some((our_type(key), our_type(value))), entries.into())
        }
        _ => Value::String(input.read_bytes()?.into()),
    })
}

fn repeat<T>(count: i32, mut read: impl FnMut() -> thrift::Result<T>) -> thrift::Result<Vec<T>> {
    let mut all = Vec::with_capacity(count as usize);
    for _ in 0..count {
        all.push(read()?);
    }
    Ok(all)
}
