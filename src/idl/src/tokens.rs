//! Splits a text into the tokens of Apache's `thriftl.ll`.

use crate::error::{Cause, Located, Place};
use winnow::ascii::{digit0, digit1, hex_digit1};
use winnow::combinator::{alt, delimited, opt, preceded, repeat};
use winnow::error::EmptyError;
use winnow::prelude::*;
use winnow::stream::Stream;
use winnow::token::{none_of, one_of, take_till, take_until};

type Lexed<T> = Result<T, EmptyError>;

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// A name or a keyword.
    Word,
    Symbol,
    Integer(i64),
    Double(f64),
    Text(String),
    End,
}

#[derive(Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub spelling: &'a str,
    pub at: Place,
}

pub fn next<'a>(input: &mut &'a str) -> Result<Token<'a>, Located> {
    skip_blanks(input);
    let start = *input;
    let at = Place(start.len());
    let kind = kind(input).map_err(|cause| at.error(cause))?;
    Ok(Token { kind, spelling: &start[..start.len() - input.len()], at })
}

/// Takes white space and comments.
fn skip_blanks(input: &mut &str) {
    loop {
        let spaces = input.bytes().take_while(|it| matches!(it, b' ' | b'\t' | b'\r' | b'\n'));
        input.next_slice(spaces.count());
        if !input.starts_with(['#', '/']) || !matches!(opt(comment).parse_next(input), Ok(Some(_)))
        {
            return;
        }
    }
}

fn comment<'a>(input: &mut &'a str) -> Lexed<&'a str> {
    let to_line_end = preceded(alt(("#", "//")), take_till(0.., '\n'));
    alt((to_line_end, delimited("/*", take_until(0.., "*/"), "*/"))).parse_next(input)
}

fn kind(input: &mut &str) -> Result<Kind, Cause> {
    let Some(first) = input.chars().next() else { return Ok(Kind::End) };
    let unexpected = |EmptyError| Cause::Character(first);
    match first {
        'a'..='z' | 'A'..='Z' | '_' => Ok(match word(input) {
            "true" => Kind::Integer(1),
            "false" => Kind::Integer(0),
            _ => Kind::Word,
        }),
        '0'..='9' | '+' | '-' | '.' => number(numeral(input).map_err(unexpected)?),
        '"' | '\'' => text(input, first),
        '/' if input.starts_with("/*") => Err(Cause::OpenComment),
        _ => symbol(input).map(|_| Kind::Symbol).map_err(unexpected),
    }
}

fn symbol(input: &mut &str) -> Lexed<char> {
    one_of(|it| ":;,{}()=<>[]*&".contains(it)).parse_next(input)
}

/// A dot belongs to a word only if a further part follows. Most of a file is words, so this reads
/// bytes and decodes no characters.
fn word<'a>(input: &mut &'a str) -> &'a str {
    let bytes = input.as_bytes();
    let is_in_part =
        |at| bytes.get(at).is_some_and(|&it: &u8| it.is_ascii_alphanumeric() || it == b'_');
    let is_in_word = |&at: &usize| is_in_part(at) || (bytes[at] == b'.' && is_in_part(at + 1));
    input.next_slice((0..bytes.len()).take_while(is_in_word).count())
}

fn numeral<'a>(input: &mut &'a str) -> Lexed<&'a str> {
    let sign = || opt(one_of(['+', '-']));
    let decimal = (digit0, opt(('.', digit1)), opt((one_of(['e', 'E']), sign(), digit1)));
    (sign(), alt((("0x", hex_digit1).void(), decimal.void())))
        .take()
        .verify(|numeral: &str| numeral.contains(|it: char| it.is_ascii_digit()))
        .parse_next(input)
}

fn number(numeral: &str) -> Result<Kind, Cause> {
    let kind = if numeral.contains('x') {
        i64::from_str_radix(&numeral.replace("0x", ""), 16).ok().map(Kind::Integer)
    } else if numeral.contains(['.', 'e', 'E']) {
        numeral.parse().ok().map(Kind::Double)
    } else {
        numeral.parse().ok().map(Kind::Integer)
    };
    kind.ok_or_else(|| Cause::Number(numeral.into()))
}

fn text(input: &mut &str, quote: char) -> Result<Kind, Cause> {
    let escaped =
        alt(('r'.value('\r'), 'n'.value('\n'), 't'.value('\t'), one_of(['"', '\'', '\\'])));
    let character = alt((none_of([quote, '\\', '\n']), preceded('\\', escaped)));
    let text: Lexed<String> = delimited(quote, repeat(0.., character), quote).parse_next(input);
    text.map(Kind::Text)
        .map_err(|_| if input.starts_with('\\') { Cause::Escape } else { Cause::OpenString })
}
