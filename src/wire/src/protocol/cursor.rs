//! Reading from bytes that may not all have arrived.

use crate::violation::quoted;
use crate::{Kind, Limits, MAX_MESSAGE_BYTES, ViolationKind};
use std::fmt::Display;
use std::ops::Range;

/// A violation, at an index into the bytes being read.
#[derive(Debug)]
pub(crate) struct Flaw {
    pub kind: ViolationKind,
    pub at: usize,
    pub expected: String,
    pub found: String,
}

#[derive(Debug)]
pub(crate) enum Stop {
    Incomplete,
    Flawed(Box<Flaw>),
}

impl Flaw {
    pub fn new(
        kind: ViolationKind,
        at: usize,
        expected: impl Display,
        found: impl Display,
    ) -> Self {
        Self { kind, at, expected: expected.to_string(), found: found.to_string() }
    }
}

impl Stop {
    pub fn flaw(at: usize, expected: impl Display, found: impl Display) -> Self {
        Self::of_kind(ViolationKind::Malformed, at, expected, found)
    }

    pub fn irregular(at: usize, expected: impl Display, found: impl Display) -> Self {
        Self::of_kind(ViolationKind::Irregular, at, expected, found)
    }

    pub fn over_limit(at: usize, expected: impl Display, found: impl Display) -> Self {
        Self::of_kind(ViolationKind::OverLimit, at, expected, found)
    }

    #[cold]
    fn of_kind(
        kind: ViolationKind,
        at: usize,
        expected: impl Display,
        found: impl Display,
    ) -> Self {
        Self::Flawed(Box::new(Flaw::new(kind, at, expected, found)))
    }
}

pub(crate) type Parsed<T> = Result<T, Stop>;

pub(crate) struct Cursor<'a> {
    pub bytes: &'a [u8],
    pub at: usize,
    pub limits: Limits,
    /// An unfinished JSON string or number has no end in this, which is not searched again.
    pub searched: Range<usize>,
}

impl<'a> Cursor<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, at: 0, limits: Limits::default(), searched: 0..0 }
    }

    #[inline(always)]
    pub fn peek(&self) -> Parsed<u8> {
        match self.bytes.get(self.at) {
            Some(byte) => Ok(*byte),
            None => Err(Stop::Incomplete),
        }
    }

    #[inline(always)]
    pub fn byte(&mut self) -> Parsed<u8> {
        self.array().map(|[byte]| byte)
    }

    #[inline(always)]
    pub fn array<const N: usize>(&mut self) -> Parsed<[u8; N]> {
        let Some(array) = self.bytes[self.at..].first_chunk() else { return Err(Stop::Incomplete) };
        self.at += N;
        Ok(*array)
    }

    #[inline(always)]
    pub fn take(&mut self, count: usize) -> Parsed<&'a [u8]> {
        let Some(taken) = self.bytes[self.at..].get(..count) else { return Err(Stop::Incomplete) };
        self.at += count;
        Ok(taken)
    }

    /// An unsigned number of at most `BITS` bits, seven to a byte.
    #[inline(always)]
    pub fn varint<const BITS: u32>(&mut self) -> Parsed<u64> {
        let bytes = &self.bytes[self.at..];
        let mut number = 0;
        for index in 0..BITS.div_ceil(7) {
            let Some(&byte) = bytes.get(index as usize) else { return Err(Stop::Incomplete) };
            number |= u64::from(byte & 0x7f) << (7 * index);
            let bits_left = BITS - 7 * index;
            if byte < 0x80 && (bits_left >= 7 || byte >> bits_left == 0) {
                self.at += index as usize + 1;
                return Ok(number);
            }
        }
        Err(too_wide(self.at, BITS))
    }

    /// The bytes of a string whose `length` was read at `at`.
    #[inline(always)]
    pub fn string(&mut self, at: usize, length: i64) -> Parsed<&'a [u8]> {
        self.take(size_within(at, length, self.limits.string_bytes, "a string", "bytes")?)
    }

    /// A method's name, to which the limit on strings does not apply.
    pub fn name(&mut self, at: usize, length: i64) -> Parsed<String> {
        let length = size_within(at, length, MAX_MESSAGE_BYTES, "a method name", "bytes")?;
        name(self.at, self.take(length)?)
    }

    #[inline(always)]
    pub fn container_size(&self, at: usize, size: i64) -> Parsed<usize> {
        size_within(at, size, self.limits.container_elements, "a container", "elements")
    }
}

#[cold]
fn too_wide(at: usize, bits: u32) -> Stop {
    Stop::flaw(at, format_args!("a varint of at most {bits} bits"), "a wider one")
}

#[inline(always)]
fn size_within(at: usize, size: i64, limit: usize, what: &str, unit: &str) -> Parsed<usize> {
    match usize::try_from(size) {
        Ok(size) if size <= limit => Ok(size),
        Ok(_) => Err(Stop::over_limit(at, format_args!("{what} of 0 to {limit} {unit}"), size)),
        Err(_) => Err(Stop::flaw(at, format_args!("{what} of 0 to {limit} {unit}"), size)),
    }
}

pub(super) fn name(at: usize, bytes: &[u8]) -> Parsed<String> {
    let name = str::from_utf8(bytes).map(str::to_owned);
    name.map_err(|_| Stop::flaw(at, "a method name in UTF-8", quoted(bytes)))
}

pub(super) fn kind(at: usize, code: i64) -> Parsed<Kind> {
    let kinds = [Kind::Call, Kind::Reply, Kind::Exception, Kind::Oneway];
    let kind = kinds.into_iter().find(|kind| *kind as i64 == code);
    kind.ok_or_else(|| Stop::flaw(at, "a message type of 1 to 4", code))
}
