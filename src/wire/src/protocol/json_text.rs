//! JSON's punctuation, strings and numbers, after RFC 8259.

use super::{Cursor, Parsed, Stop};
use crate::violation::quoted;
use crate::{Doubles, Escapes, Form, Type};
use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use std::borrow::Cow;

/// Writes padding, and reads text with or without it.
pub(crate) const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// Each letter that may follow a backslash, and the byte that it stands for.
const SHORT_ESCAPES: [(u8, u8); 8] = [
    (b'"', b'"'),
    (b'\\', b'\\'),
    (b'/', b'/'),
    (b'b', 0x08),
    (b'f', 0x0c),
    (b'n', b'\n'),
    (b'r', b'\r'),
    (b't', b'\t'),
];
const NON_FINITE: [(&str, f64); 3] =
    [("NaN", f64::NAN), ("Infinity", f64::INFINITY), ("-Infinity", f64::NEG_INFINITY)];

pub(super) fn expect(input: &mut Cursor<'_>, punctuation: &[u8]) -> Parsed<()> {
    for &wanted in punctuation {
        let at = input.at;
        let found = input.byte()?;
        if found != wanted {
            return Err(unexpected(at, format_args!("'{}'", char::from(wanted)), found));
        }
    }
    Ok(())
}

fn unexpected(at: usize, expected: impl std::fmt::Display, byte: u8) -> Stop {
    match byte {
        b' ' | b'\t' | b'\r' | b'\n' => Stop::irregular(at, expected, "white space"),
        _ if byte.is_ascii_graphic() => Stop::flaw(at, expected, format!("'{}'", char::from(byte))),
        _ => Stop::flaw(at, expected, format!("the byte {byte:02x}")),
    }
}

/// Takes a token up to the first byte for which `width` gives 0. That function says how many bytes
/// belong together.
fn take_token<'a>(input: &mut Cursor<'a>, width: impl Fn(u8) -> usize) -> Parsed<&'a [u8]> {
    let mut end = if input.searched.start == input.at { input.searched.end } else { input.at };
    while let Some(&byte) = input.bytes.get(end) {
        match width(byte) {
            0 => return input.take(end - input.at),
            width => end += width,
        }
    }
    input.searched = input.at..end;
    Err(Stop::Incomplete)
}

pub(super) fn read_string<'a>(input: &mut Cursor<'a>) -> Parsed<Cow<'a, [u8]>> {
    expect(input, b"\"")?;
    let start = input.at;
    let text = take_token(input, |byte| match byte {
        b'"' | ..0x20 => 0,
        b'\\' => 2,
        _ => 1,
    })?;
    match input.byte()? {
        b'"' if text.contains(&b'\\') => unescape(text, start).map(Cow::Owned),
        b'"' => Ok(Cow::Borrowed(text)),
        byte => {
            let found = format!("the bare control character {byte:02x}");
            Err(Stop::flaw(input.at - 1, "an escape", found))
        }
    }
}

fn unescape(text: &[u8], start: usize) -> Parsed<Vec<u8>> {
    let mut plain = Vec::with_capacity(text.len());
    let mut rest = text;
    while let Some(backslash) = rest.iter().position(|&byte| byte == b'\\') {
        plain.extend_from_slice(&rest[..backslash]);
        rest = &rest[backslash..];
        let Some((character, length)) = escaped_character(rest) else {
            let at = start + text.len() - rest.len();
            let found = &rest[..rest.len().min(12)];
            return Err(Stop::flaw(at, "an escape of JSON, or a surrogate pair", quoted(found)));
        };
        plain.extend(character.encode_utf8(&mut [0; 4]).as_bytes());
        rest = &rest[length..];
    }
    plain.extend_from_slice(rest);
    Ok(plain)
}

/// What the escape at the start of `text` stands for, and its length.
fn escaped_character(text: &[u8]) -> Option<(char, usize)> {
    if let Some((_, byte)) = SHORT_ESCAPES.iter().find(|(letter, _)| text.get(1) == Some(letter)) {
        return Some((char::from(*byte), 2));
    }
    let units = text.chunks_exact(6).map_while(|escape| {
        let mut digits = escape.strip_prefix(b"\\u")?.iter().map(|&d| char::from(d).to_digit(16));
        digits.try_fold(0, |unit, digit| Some(unit << 4 | digit? as u16))
    });
    let character = char::decode_utf16(units).next()?.ok()?;
    Some((character, 6 * character.len_utf16()))
}

/// Letters are taken too, so that a violation can show `inf` or `true` whole.
fn take_number<'a>(input: &mut Cursor<'a>, is_quoted: bool) -> Parsed<&'a [u8]> {
    let quote: &[u8] = if is_quoted { b"\"" } else { b"" };
    expect(input, quote)?;
    let is_part = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-' | b'.');
    let text = take_token(input, |byte| is_part(byte).into())?;
    if text.is_empty() {
        return Err(unexpected(input.at, "a number", input.peek()?));
    }
    expect(input, quote).map(|()| text)
}

/// Rust's parsers also take `+1`, `1.`, `.5` and `inf`, which JSON lacks. It lacks `01` too, but
/// Node's library writes an i64 so, and the others read it.
fn parse_number<T: std::str::FromStr>(text: &[u8]) -> Option<T> {
    let digits = text.strip_prefix(b"-").unwrap_or(text);
    let starts_well = digits.first().is_some_and(u8::is_ascii_digit);
    let mut after_points = digits.split(|&byte| byte == b'.').skip(1);
    let has_fraction_digits = after_points.all(|rest| rest.first().is_some_and(u8::is_ascii_digit));
    str::from_utf8(text).ok().filter(|_| starts_well && has_fraction_digits)?.parse().ok()
}

pub(super) fn read_integer<T: std::str::FromStr>(
    input: &mut Cursor<'_>,
    ty: Type,
    is_quoted: bool,
) -> Parsed<T> {
    let at = input.at;
    let text = take_number(input, is_quoted)?;
    parse_number(text).ok_or_else(|| Stop::flaw(at, format_args!("a JSON {ty}"), quoted(text)))
}

pub(super) fn read_double(input: &mut Cursor<'_>, is_key: bool) -> Parsed<f64> {
    let at = input.at;
    let is_quoted = is_key || input.peek()? == b'"';
    let text = take_number(input, is_quoted)?;
    let non_finite = NON_FINITE.iter().find(|(name, _)| is_quoted && name.as_bytes() == text);
    let finite = || parse_number(text).filter(|_| is_quoted == is_key);
    non_finite.map(|(_, number)| *number).or_else(finite).ok_or_else(|| {
        let found = String::from_utf8_lossy(&input.bytes[at..input.at.min(at + 40)]);
        Stop::flaw(at, r#"a JSON number, "NaN", "Infinity" or "-Infinity""#, found)
    })
}

pub(super) fn write_double(out: &mut Vec<u8>, number: f64, form: Doubles, is_key: bool) {
    let is_it = |other: f64| other == number || other.is_nan() && number.is_nan();
    let text = match (NON_FINITE.iter().find(|(_, other)| is_it(*other)), form) {
        (Some((name, _)), _) => (*name).to_owned(),
        (None, Doubles::Shortest) => format!("{number:?}"),
        (None, Doubles::Exponent) => format!("{number:E}").replace('E', "E+").replace("+-", "-"),
        (None, Doubles::Plain) => format!("{number}"),
    };
    let quote = if is_key || !number.is_finite() { "\"" } else { "" };
    out.extend([quote, &text, quote].concat().as_bytes());
}

pub(super) fn write_base64(out: &mut Vec<u8>, bytes: &[u8], form: &Form) {
    let text = BASE64.encode(bytes);
    let text = if form.unpadded_base64 { text.trim_end_matches('=') } else { &text };
    write_string(out, text.as_bytes(), Escapes::Fewest);
}

pub(super) fn write_string(out: &mut Vec<u8>, text: &[u8], escapes: Escapes) {
    out.push(b'"');
    let must_escape = |byte: &u8| matches!(byte, ..0x20 | b'"' | b'\\');
    if escapes == Escapes::Fewest && !text.iter().any(must_escape) {
        out.extend_from_slice(text);
    } else {
        for chunk in text.utf8_chunks() {
            chunk.valid().chars().for_each(|character| write_character(out, character, escapes));
            out.extend_from_slice(chunk.invalid());
        }
    }
    out.push(b'"');
}

fn write_character(out: &mut Vec<u8>, character: char, escapes: Escapes) {
    let is_asked_for = match escapes {
        Escapes::Bmp | Escapes::UpperCaseBmp => character.len_utf16() == 1,
        Escapes::SurrogatePairs => character.len_utf16() == 2,
        Escapes::Fewest | Escapes::Solidus => false,
    };
    let short = SHORT_ESCAPES.iter().find(|(_, byte)| char::from(*byte) == character);
    match short.filter(|_| !is_asked_for && (character != '/' || escapes == Escapes::Solidus)) {
        Some((letter, _)) => out.extend([b'\\', *letter]),
        None if is_asked_for || character < ' ' => {
            for unit in character.encode_utf16(&mut [0; 2]) {
                let digits = format!("{unit:04x}");
                let is_upper = escapes == Escapes::UpperCaseBmp;
                out.extend(b"\\u");
                out.extend(if is_upper { digits.to_uppercase() } else { digits }.as_bytes());
            }
        }
        None => out.extend(character.encode_utf8(&mut [0; 4]).as_bytes()),
    }
}
