//! Reads the JSON protocol, never past the end of a message.

use super::{BASE64, Bracket, Nesting, TYPE_NAMES, VERSION};
use crate::service::Value;
use crate::wire::invalid;
use base64::Engine;
use std::io::{self, BufRead};
use std::str::FromStr;
use thrift::Result;
use thrift::protocol::{
    TFieldIdentifier, TInputProtocol, TListIdentifier, TMapIdentifier, TMessageIdentifier,
    TSetIdentifier, TStructIdentifier, TType,
};

/// Enough for any double written out without an exponent.
const LONGEST_NUMBER: usize = 1100;

pub struct Reader<'a> {
    input: &'a mut dyn BufRead,
    nesting: Nesting,
}

impl<'a> Reader<'a> {
    pub fn new(input: &'a mut dyn BufRead) -> Self {
        Self { input, nesting: Nesting::default() }
    }

    fn peek(&mut self) -> Result<u8> {
        let next = self.input.fill_buf()?.first().copied();
        next.ok_or_else(|| io::Error::from(io::ErrorKind::UnexpectedEof).into())
    }

    fn peek_token(&mut self) -> Result<u8> {
        while self.peek()?.is_ascii_whitespace() {
            self.input.consume(1);
        }
        self.peek()
    }

    fn expect(&mut self, expected: u8) -> Result<()> {
        let found = self.peek_token()?;
        if found != expected {
            let (expected, found) = (char::from(expected), found.escape_ascii());
            return Err(invalid(format!("expected '{expected}' in the JSON, found '{found}'")));
        }
        self.input.consume(1);
        Ok(())
    }

    /// Reads the separator before an item, and says whether the item is a key.
    fn separate(&mut self) -> Result<bool> {
        let slot = self.nesting.next_slot();
        slot.separator.map_or(Ok(()), |separator| self.expect(separator))?;
        Ok(slot.is_key)
    }

    fn open(&mut self, bracket: Bracket) -> Result<()> {
        self.separate()?;
        self.nesting.0.push((bracket, 0));
        self.expect(bracket.opening())
    }

    fn close(&mut self) -> Result<()> {
        let (bracket, _) = self.nesting.0.pop().ok_or_else(|| invalid("nothing is open"))?;
        self.expect(bracket.closing())
    }

    fn quoted(&mut self) -> Result<String> {
        self.expect(b'"')?;
        let mut literal = vec![b'"'];
        loop {
            self.peek()?;
            self.input.read_until(b'"', &mut literal)?;
            if let Some((b'"', before)) = literal.split_last() {
                let backslashes = before.iter().rev().take_while(|byte| **byte == b'\\').count();
                if backslashes.is_multiple_of(2) {
                    break;
                }
            }
        }
        serde_json::from_slice(&literal)
            .map_err(|error| invalid(format!("bad JSON string: {error}")))
    }

    /// A word without quotes. Letters are taken too, so that an error can show all of `NaN`.
    fn bare(&mut self) -> Result<String> {
        let mut word = String::new();
        let mut next = self.peek_token()?;
        while (next.is_ascii_alphanumeric() || b"+-.".contains(&next))
            && word.len() < LONGEST_NUMBER
        {
            word.push(char::from(self.read_byte()?));
            next = self.peek()?;
        }
        if word.is_empty() {
            let found = next.escape_ascii();
            return Err(invalid(format!("expected a number in the JSON, found '{found}'")));
        }
        Ok(word)
    }

    fn integer<T: FromStr>(&mut self) -> Result<T> {
        let word = if self.separate()? { self.quoted()? } else { self.bare()? };
        word.parse().map_err(|_| unexpected(std::any::type_name::<T>(), word))
    }

    fn size(&mut self) -> Result<i32> {
        match self.integer()? {
            size @ 0.. => Ok(size),
            size => Err(invalid(format!("a container declares {size} elements"))),
        }
    }

    fn type_name(&mut self) -> Result<TType> {
        let name = self.read_string()?;
        let known = TYPE_NAMES.iter().find(|(_, known)| *known == name);
        known.map(|(ty, _)| *ty).ok_or_else(|| unexpected("the name of a type", name))
    }

    fn open_sequence(&mut self) -> Result<(TType, i32)> {
        self.open(Bracket::Array)?;
        Ok((self.type_name()?, self.size()?))
    }
}

fn unexpected(expected: &str, found: String) -> thrift::Error {
    invalid(format!("expected {expected} in the JSON, found {}", Value::String(found)))
}

impl TInputProtocol for Reader<'_> {
    fn read_message_begin(&mut self) -> Result<TMessageIdentifier> {
        self.open(Bracket::Array)?;
        let version: i32 = self.integer()?;
        if version != VERSION {
            return Err(invalid(format!("the JSON message has version {version}, not {VERSION}")));
        }
        let name = self.read_string()?;
        let kind = self.integer::<u8>()?.try_into()?;
        Ok(TMessageIdentifier::new(name, kind, self.integer()?))
    }

    fn read_message_end(&mut self) -> Result<()> {
        self.close()
    }

    fn read_struct_begin(&mut self) -> Result<Option<TStructIdentifier>> {
        self.open(Bracket::Object).map(|()| None)
    }

    fn read_struct_end(&mut self) -> Result<()> {
        self.close()
    }

    fn read_field_begin(&mut self) -> Result<TFieldIdentifier> {
        // The previous field is closed here, since the crate's `skip` leaves out `read_field_end`.
        if matches!(self.nesting.0.last(), Some((_, 1..))) {
            self.close()?;
        }
        if self.peek_token()? == b'}' {
            return Ok(TFieldIdentifier { name: None, field_type: TType::Stop, id: None });
        }
        let id = Some(self.integer()?);
        self.open(Bracket::Object)?;
        Ok(TFieldIdentifier { name: None, field_type: self.type_name()?, id })
    }

    fn read_field_end(&mut self) -> Result<()> {
        Ok(())
    }

    fn read_bool(&mut self) -> Result<bool> {
        match self.integer::<i64>()? {
            0 => Ok(false),
            1 => Ok(true),
            other => Err(unexpected("0 or 1", other.to_string())),
        }
    }

    fn read_bytes(&mut self) -> Result<Vec<u8>> {
        BASE64.decode(self.read_string()?).map_err(|error| invalid(format!("bad base64: {error}")))
    }

    /// Strings and binaries share a type, and a string need not be base64.
    fn skip_binary(&mut self) -> Result<()> {
        self.read_string().map(drop)
    }

    fn read_i8(&mut self) -> Result<i8> {
        self.integer()
    }

    fn read_i16(&mut self) -> Result<i16> {
        self.integer()
    }

    fn read_i32(&mut self) -> Result<i32> {
        self.integer()
    }

    fn read_i64(&mut self) -> Result<i64> {
        self.integer()
    }

    fn read_double(&mut self) -> Result<f64> {
        let is_key = self.separate()?;
        let is_quoted = is_key || self.peek_token()? == b'"';
        let word = if is_quoted { self.quoted()? } else { self.bare()? };
        match (word.as_str(), word.parse::<f64>()) {
            ("NaN" | "Infinity" | "-Infinity", Ok(number)) if is_quoted => Ok(number),
            (_, Ok(number)) if number.is_finite() && is_quoted == is_key => Ok(number),
            (_, Ok(_)) if !is_quoted => Err(invalid(format!(
                "{word} is not a JSON number; write \"NaN\", \"Infinity\" or \"-Infinity\" in quotes"
            ))),
            _ => Err(unexpected("a double", word)),
        }
    }

    fn read_uuid(&mut self) -> Result<uuid::Uuid> {
        let text = self.read_string()?;
        text.parse().map_err(|_| unexpected("a UUID", text))
    }

    fn read_string(&mut self) -> Result<String> {
        self.separate()?;
        self.quoted()
    }

    fn read_list_begin(&mut self) -> Result<TListIdentifier> {
        self.open_sequence().map(|(element, size)| TListIdentifier::new(element, size))
    }

    fn read_list_end(&mut self) -> Result<()> {
        self.close()
    }

    fn read_set_begin(&mut self) -> Result<TSetIdentifier> {
        self.open_sequence().map(|(element, size)| TSetIdentifier::new(element, size))
    }

    fn read_set_end(&mut self) -> Result<()> {
        self.close()
    }

    fn read_map_begin(&mut self) -> Result<TMapIdentifier> {
        self.open(Bracket::Array)?;
        let map = TMapIdentifier::new(self.type_name()?, self.type_name()?, self.size()?);
        self.open(Bracket::Object)?;
        Ok(map)
    }

    fn read_map_end(&mut self) -> Result<()> {
        self.close()?;
        self.close()
    }

    fn read_byte(&mut self) -> Result<u8> {
        let byte = self.peek()?;
        self.input.consume(1);
        Ok(byte)
    }
}
