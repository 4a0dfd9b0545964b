//! Builds a message from its smallest parts. It stops where the bytes do and later goes on from
//! there, and makes room only for what it has read.

use super::binary::Binary;
use super::compact::Compact;
use super::json::Json;
use super::pile::Pile;
use super::{Cursor, Encoding, FieldStart, Parsed, PlacedHead, Position, Start, Stop, Syntax};
use crate::{Head, Limits, MAX_DEPTH, MAX_ELEMENTS, MAX_MESSAGE_BYTES, Type, Value};
use std::ops::Range;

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
    fields: Pile<(i16, Value)>,
    parts: Pile<Value>,
    elements: usize,
    at: usize,
    searched: Range<usize>,
}

pub(crate) struct Whole {
    pub head: PlacedHead,
    pub body: Value,
    pub length: usize,
}

/// Is told of each value: the last step to it, and where it starts.
trait Watch: FnMut(&Parser, Step, usize) {}
impl<F: FnMut(&Parser, Step, usize)> Watch for F {}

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
        let mut way = Vec::new();
        let watch = |parser: &Self, step, value_at| {
            way.truncate(parser.open.len() - 1);
            way.push(step);
            if way == path {
                found =
                    Some((if let Step::Field(_) = step { parser.at } else { value_at }, value_at));
            }
        };
        Self::default().parse_watched(encoding, bytes, watch).ok()?;
        found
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
                self.fields.shrink();
                self.parts.shrink();
                Ok(Whole { head, body, length: input.at })
            }
            (outcome, head) => {
                self.head = head;
                Err(match outcome {
                    Err(flawed @ Stop::Flawed(_)) => flawed,
                    _ if bytes.len() < MAX_MESSAGE_BYTES => Stop::Incomplete,
                    _ => {
                        let expected = format!("a message of at most {MAX_MESSAGE_BYTES} bytes");
                        Stop::over_limit(MAX_MESSAGE_BYTES, expected, "a longer one")
                    }
                })
            }
        }
    }

    /// Reads scalars where they stand, and comes back here only to begin or end something.
    fn run<S: Syntax>(&mut self, input: &mut Cursor<'_>, mut watch: impl Watch) -> Parsed<Value> {
        if self.head.is_none() {
            self.head = Some(S::head(input)?);
            self.open.push(Open { ty: Type::Struct, types: None, first: 0, size: 0, id: None });
        }
        loop {
            self.at = input.at;
            let depth = self.open.len();
            let open = self.open[depth - 1];
            let watch = &mut watch;
            let has_ended = match open.types {
                _ if open.ty == Type::Struct => self.read_fields::<S>(input, open.id, watch)?,
                // A loop of its own for the commonest type spares each element a jump by its type.
                Some((Type::I32, Type::I32)) => {
                    self.read_parts::<S>(input, &open, (Type::I32, Type::I32), watch)?
                }
                Some(types) => self.read_parts::<S>(input, &open, types, watch)?,
                None => true,
            };
            if has_ended && depth == 1 {
                S::message_end(input)?;
                return Ok(self.end(&open));
            }
            if has_ended {
                let value = self.end(&open);
                match self.open.last().and_then(|open| open.id) {
                    Some(id) => self.fields.push((id, value)),
                    None => self.parts.push(value),
                }
            }
        }
    }

    /// Gives true at the end of the struct, and false if a field has begun something. Each turn
    /// reads all that it needs before it changes anything, so that it can be taken again.
    #[inline(always)]
    fn read_fields<S: Syntax>(
        &mut self,
        input: &mut Cursor<'_>,
        mut previous: Option<i16>,
        watch: &mut impl Watch,
    ) -> Parsed<bool> {
        while let Some(FieldStart { id, ty, value }) = S::field(input, previous)? {
            let value_at = if value.is_some() { self.at } else { input.at };
            let start = match value {
                Some(value) => {
                    self.fields.push((id, Value::Bool(value)));
                    None
                }
                None => S::value(input, ty, false, |value| self.fields.push((id, value)))?,
            };
            self.count(self.at, 1)?;
            previous = Some(id);
            if let Some(open) = self.open.last_mut() {
                open.id = previous;
            }
            watch(self, Step::Field(id), value_at);
            match start {
                Some(start) => return self.begin(start, value_at).map(|()| false),
                None => self.at = input.at,
            }
        }
        Ok(true)
    }

    /// As `read_fields`, for a container.
    #[inline(always)]
    fn read_parts<S: Syntax>(
        &mut self,
        input: &mut Cursor<'_>,
        open: &Open,
        (even, odd): (Type, Type),
        watch: &mut impl Watch,
    ) -> Parsed<bool> {
        let is_map = open.ty == Type::Map;
        for index in self.parts.len() - open.first..open.size {
            let (ty, is_key) = if index % 2 == 0 { (even, is_map) } else { (odd, false) };
            let position = match (is_map, is_key) {
                (false, _) => Position::Element,
                (true, false) => Position::MapValue,
                (true, true) if index == 0 => Position::FirstKey,
                (true, true) => Position::LaterKey,
            };
            S::separator(input, position)?;
            let value_at = input.at;
            let start = S::value(input, ty, is_key, |value| self.parts.push(value))?;
            watch(self, Step::Part(index), value_at);
            match start {
                Some(start) => return self.begin(start, value_at).map(|()| false),
                None => self.at = input.at,
            }
        }
        S::container_end(input, open.ty).map(|()| true)
    }

    #[inline(always)]
    fn begin(&mut self, start: Start, at: usize) -> Parsed<()> {
        if self.open.len() > MAX_DEPTH {
            return Err(Stop::over_limit(
                at,
                format_args!("nesting at most {MAX_DEPTH} deep"),
                "more",
            ));
        }
        let Start { ty, types, size } = start;
        let first = if ty == Type::Struct { self.fields.len() } else { self.parts.len() };
        self.count(at, size)?;
        let size = if ty == Type::Map { 2 * size } else { size };
        self.open.push(Open { ty, types, first, size, id: None });
        Ok(())
    }

    #[inline(always)]
    fn end(&mut self, open: &Open) -> Value {
        self.open.pop();
        match (open.ty, open.types) {
            (Type::Struct, _) => Value::Struct(self.fields.take_from(open.first)),
            (Type::List, Some((element, _))) => {
                Value::List(element, self.parts.take_from(open.first))
            }
            (Type::Set, Some((element, _))) => {
                Value::Set(element, self.parts.take_from(open.first))
            }
            _ => Value::Map(open.types, self.parts.take_pairs_from(open.first)),
        }
    }

    #[inline]
    fn count(&mut self, at: usize, more: usize) -> Parsed<()> {
        self.elements += more;
        if self.elements > MAX_ELEMENTS {
            let expected = format!("at most {MAX_ELEMENTS} elements and fields in a message");
            return Err(Stop::over_limit(at, expected, self.elements));
        }
        Ok(())
    }
}
