//! Keeps what a test program prints as text.

use std::fmt::Write;

const BLOCK_BYTES: usize = 64;

/// Shows invalid UTF-8 and control characters, other than tabs and line breaks, as `\xNN`, so
/// that nothing is lost and no terminal or parser acts on it.
pub fn printable(mut bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    // Most output is plain ASCII, which blocks without an early exit check many times faster.
    let is_plain = |byte: &u8| matches!(byte, b' '..=b'~' | b'\n' | b'\t');
    let is_all_plain = |block: &&[u8]| block.iter().fold(true, |all, byte| all & is_plain(byte));
    while !bytes.is_empty() {
        let plain = bytes.chunks(BLOCK_BYTES).take_while(is_all_plain).map(<[u8]>::len).sum();
        let (plain, rest) = bytes.split_at(plain);
        text.push_str(str::from_utf8(plain).unwrap_or_default());
        // A cut after a plain byte splits neither a character nor a CRLF.
        let mixed = rest.chunks(BLOCK_BYTES).position(|block| block.last().is_some_and(is_plain));
        let mixed = mixed.map_or(rest.len(), |last| rest.len().min((last + 1) * BLOCK_BYTES));
        push_escaped(&mut text, &rest[..mixed]);
        bytes = &rest[mixed..];
    }
    text
}

fn push_escaped(text: &mut String, mixed: &[u8]) {
    let escape = |text: &mut String, bytes: &[u8]| {
        for byte in bytes {
            // Writing to a String cannot fail.
            let _ = write!(text, "\\x{byte:02x}");
        }
    };
    for chunk in mixed.utf8_chunks() {
        let mut rest = chunk.valid();
        while let Some((at, letter)) = rest.char_indices().find(|&(_, letter)| needs_escape(letter))
        {
            let end = at + letter.len_utf8();
            text.push_str(&rest[..at]);
            if !rest[at..].starts_with("\r\n") {
                escape(text, &rest.as_bytes()[at..end]);
            }
            rest = &rest[end..];
        }
        text.push_str(rest);
        escape(text, chunk.invalid());
    }
}

/// The same JSON, with `\uNNNN` for what [`printable`] would escape and JSON lets stand.
pub fn printable_json(json: String) -> String {
    if json.is_ascii() && !json.contains('\x7f') {
        return json;
    }
    let mut text = String::with_capacity(json.len());
    for letter in json.chars() {
        match needs_escape(letter) {
            true => text.push_str(&format!("\\u{:04x}", u32::from(letter))),
            false => text.push(letter),
        }
    }
    text
}

/// Whether a terminal or a parser would act on this character.
pub fn needs_escape(letter: char) -> bool {
    let is_forbidden_in_xml = matches!(letter, '\u{fffe}' | '\u{ffff}');
    let reorders_the_line = matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    (letter.is_control() && letter != '\n' && letter != '\t')
        || is_forbidden_in_xml
        || reorders_the_line
}

/// How many bytes at the end of `bytes` start a character that has not been completed yet.
pub fn unfinished_character(bytes: &[u8]) -> usize {
    let unfinished = |length: &usize| {
        str::from_utf8(&bytes[bytes.len() - length..])
            .is_err_and(|error| error.valid_up_to() == 0 && error.error_len().is_none())
    };
    (1..=bytes.len().min(3)).find(unfinished).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_what_is_not_text() {
        let shown = printable(b"a\x1b[2J\0\xff caf\xc3\xa9\t\xc2\x9b\r\nb\rc\n");
        assert_eq!(shown, "a\\x1b[2J\\x00\\xff caf\u{e9}\t\\xc2\\x9b\nb\\x0dc\n");
    }

    #[test]
    fn escapes_overrides_of_direction_but_not_right_to_left_text() {
        let shown = printable("\u{202e}a\u{2066}\u{5d0}".as_bytes());
        assert_eq!(shown, "\\xe2\\x80\\xaea\\xe2\\x81\\xa6\u{5d0}");
    }

    #[test]
    fn where_the_blocks_end_changes_nothing() {
        for length in 0..3 * BLOCK_BYTES {
            let plain = "a".repeat(length);
            let wide = "\u{20ac}".repeat(length);
            let shown = printable(format!("{plain}\r\n\u{e9}\0{wide}\r\n").repeat(3).as_bytes());
            assert_eq!(shown, format!("{plain}\n\u{e9}\\x00{wide}\n").repeat(3));
        }
    }

    #[test]
    fn finds_a_split_character() {
        let bytes = "a\u{1f600}".as_bytes();
        let held: Vec<_> = (0..=5).map(|end| unfinished_character(&bytes[..end])).collect();
        assert_eq!(held, [0, 0, 1, 2, 3, 0]);
        assert_eq!(unfinished_character(b"\xff"), 0);
    }
}
