//! Builds a message from its smallest parts. It stops where the bytes do and later goes on from
//! there, and makes room only for what it has read.

use super::binary::Binary;
use super::compact::Compact;
use super::json::Json;
use super::{Cursor, Encoding, Item, Parsed, PlacedHead, Position, Stop, Syntax};
use crate::{Head, Limits, MAX_DEPTH, MAX_ELEMENTS, MAX_MESSAGE_BYTES, Type, Value};
use std::ops::Range;

/// How many values a parser keeps room for between messages.
const ROOM_KEPT: usize = 2048;

/// One step of the way from a message's struct to a value in it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Step {
    Field(i16),
    /// Of a map, keys and values are counted alike.
    Part(usize),
}

/// A struct or container whose end is still to come.
#[derive(Clone, Copy)]
struct Open {
    ty: Type,
    /// The types of a container's even and odd parts, which differ only in a map.
    types: Option<(Type, Type)>,
    /// Where its parts start in `fields` or `parts`.
    first: usize,
    /// How many parts a container has announced.
    size: usize,
    /// A struct's latest field.
    id: Option<i16>,
}

#[derive(Default)]
pub(crate) struct Parser {
    pub limits: Limits,
    head: Option<PlacedHead>,
    open: Vec<Open>,
    fields: Vec<(i16, Value)>,
    parts: Vec<Value>,
    elements: usize,
    at: usize,
    searched: Range<usize>,
}

pub(crate) struct Whole {
    pub head: PlacedHead,
    pub body: Value,
    pub length: usize,
}

/// Is told of each value: what is open around it, and where its field and it itself start.
trait Watch: FnMut(&Parser, usize, usize) {}
impl<F: FnMut(&Parser, usize, usize)> Watch for F {}

impl Parser {
    /// `bytes` start with the message. After `Stop::Incomplete`, give them again with more.
    pub fn parse(&mut self, encoding: Encoding, bytes: &[u8]) -> Parsed<Whole> {
        self.parse_watched(encoding, bytes, |_: &Self, _, _| {})
    }

    /// The head of the unfinished message.
    pub fn head(&self) -> Option<&Head> {
        self.head.as_ref().map(|placed| &placed.head)
    }

    /// Where the field of the value at `path` starts, and where the value itself does.
    pub fn locate(encoding: Encoding, bytes: &[u8], path: &[Step]) -> Option<(usize, usize)> {
        let mut found = None;
        let watch = |parser: &Self, field_at, value_at| {
            if parser.open.len() == path.len() && parser.way_out().eq(path.iter().rev().copied()) {
                found = Some((field_at, value_at));
            }
        };
        Self::default().parse_watched(encoding, bytes, watch).ok()?;
        found
    }

    /// The path to the value being read, from the inside out.
    fn way_out(&self) -> impl Iterator<Item = Step> {
        let mut end = self.parts.len();
        self.open.iter().rev().map(move |open| match open.id {
            Some(id) => Step::Field(id),
            None => Step::Part(std::mem::replace(&mut end, open.first) - open.first),
        })
    }

    fn parse_watched(
        &mut self,
        encoding: Encoding,
        all: &[u8],
        watch: impl Watch,
    ) -> Parsed<Whole> {
        let bytes = &all[..all.len().min(MAX_MESSAGE_BYTES)];
        let mut input =
            Cursor { bytes, at: self.at, limits: self.limits, searched: self.searched.clone() };
        let outcome = match encoding {
            Encoding::Binary => self.run::<Binary>(&mut input, watch),
            Encoding::Compact => self.run::<Compact>(&mut input, watch),
            Encoding::Json => self.run::<Json>(&mut input, watch),
        };
        self.searched = input.searched;
        match (outcome, self.head.take()) {
            (Ok(body), Some(head)) => {
                (self.elements, self.at, self.searched) = (0, 0, 0..0);
                self.fields.shrink_to(ROOM_KEPT);
                self.parts.shrink_to(ROOM_KEPT);
                Ok(Whole { head, body, length: input.at })
            }
            (outcome, head) => {
                self.head = head;
                Err(match outcome {
                    Err(flawed @ Stop::Flawed(_)) => flawed,
                    _ if bytes.len() < MAX_MESSAGE_BYTES => Stop::Incomplete,
                    _ => {
                        let expected = format!("a message of at most {MAX_MESSAGE_BYTES} bytes");
                        Stop::flaw(MAX_MESSAGE_BYTES, expected, "a longer one")
                    }
                })
            }
        }
    }

    /// Each turn of the loop reads all that it needs before it changes anything.
    fn run<S: Syntax>(&mut self, input: &mut Cursor<'_>, mut watch: impl Watch) -> Parsed<Value> {
        if self.head.is_none() {
            self.head = Some(S::head(input)?);
            self.open.push(Open { ty: Type::Struct, types: None, first: 0, size: 0, id: None });
        }
        loop {
            self.at = input.at;
            let depth = self.open.len();
            let open = self.open[depth - 1];
            let next = match open.ty {
                Type::Struct => self.next_field::<S>(input, open.id)?,
                _ => self.next_part::<S>(input, &open)?,
            };
            let value = match next {
                Some((item, value_at)) => {
                    watch(self, self.at, value_at);
                    match item {
                        Item::Scalar(value) => value,
                        item => {
                            self.begin(&item, value_at)?;
                            continue;
                        }
                    }
                }
                None if depth == 1 => return S::message_end(input).map(|()| self.end(&open)),
                None => self.end(&open),
            };
            match self.open.last().and_then(|open| open.id) {
                Some(id) => self.fields.push((id, value)),
                None => self.parts.push(value),
            }
        }
    }

    #[inline]
    fn next_field<S: Syntax>(
        &mut self,
        input: &mut Cursor<'_>,
        previous: Option<i16>,
    ) -> Parsed<Option<(Item, usize)>> {
        let Some(field) = S::field(input, previous)? else { return Ok(None) };
        let value_at = input.at;
        let next = match field.value {
            Some(value) => (Item::Scalar(Value::Bool(value)), self.at),
            None => (S::item(input, field.ty, false)?, value_at),
        };
        self.count(self.at, 1)?;
        if let Some(open) = self.open.last_mut() {
            open.id = Some(field.id);
        }
        Ok(Some(next))
    }

    #[inline]
    fn next_part<S: Syntax>(
        &self,
        input: &mut Cursor<'_>,
        open: &Open,
    ) -> Parsed<Option<(Item, usize)>> {
        let index = self.parts.len() - open.first;
        let Some((even, odd)) = open.types.filter(|_| index < open.size) else {
            return S::container_end(input, open.ty).map(|()| None);
        };
        let (position, ty) = match (open.ty, index, index % 2) {
            (Type::Map, 0, _) => (Position::FirstKey, even),
            (Type::Map, _, 0) => (Position::LaterKey, even),
            (Type::Map, ..) => (Position::MapValue, odd),
            _ => (Position::Element, even),
        };
        S::separator(input, position)?;
        let (value_at, is_key) = (input.at, open.ty == Type::Map && position != Position::MapValue);
        Ok(Some((S::item(input, ty, is_key)?, value_at)))
    }

    fn begin(&mut self, item: &Item, at: usize) -> Parsed<()> {
        if self.open.len() > MAX_DEPTH {
            return Err(Stop::flaw(at, format_args!("nesting at most {MAX_DEPTH} deep"), "more"));
        }
        let (ty, types, first, size) = match *item {
            Item::List(of, size) => (Type::List, Some((of, of)), self.parts.len(), size),
            Item::Set(of, size) => (Type::Set, Some((of, of)), self.parts.len(), size),
            Item::Map(types, size) => (Type::Map, types, self.parts.len(), size),
            Item::Struct | Item::Scalar(_) => (Type::Struct, None, self.fields.len(), 0),
        };
        self.count(at, size)?;
        let size = if ty == Type::Map { 2 * size } else { size };
        self.open.push(Open { ty, types, first, size, id: None });
        Ok(())
    }

    fn end(&mut self, open: &Open) -> Value {
        self.open.pop();
        if open.ty == Type::Struct {
            return Value::record(self.fields.drain(open.first..));
        }
        let mut parts = self.parts.drain(open.first..);
        match (open.ty, open.types) {
            (Type::List, Some((element, _))) => Value::list(element, parts),
            (Type::Set, Some((element, _))) => Value::set(element, parts),
            _ => {
                // A range has a length that `collect` trusts, which spares it a second allocation.
                let mut next = || parts.next().unwrap_or(Value::Bool(false));
                Value::Map(open.types, (0..open.size / 2).map(|_| (next(), next())).collect())
            }
        }
    }

    #[inline]
    fn count(&mut self, at: usize, more: usize) -> Parsed<()> {
        self.elements += more;
        if self.elements > MAX_ELEMENTS {
            let expected = format!("at most {MAX_ELEMENTS} elements and fields in a message");
            return Err(Stop::flaw(at, expected, self.elements));
        }
        Ok(())
    }
}
