//! Refuses words that differ only in case, spaces or punctuation. They would not match, and the
//! cases that were meant would silently not exist.

use crate::address::SOCKETS_WITH_FLAGS;
use crate::side::Side;
use crate::source::quote;
use std::collections::HashMap;
use std::sync::Arc;

const PLATFORMS: [&str; 4] = ["Linux", "Fuchsia", "Darwin", "Windows"];

#[derive(Debug, thiserror::Error)]
#[error(
    "{origin}: the {kind} {} differs from {} only in case, spaces or punctuation; {advice}",
    quote(written),
    quote(other)
)]
pub struct SpellingError {
    origin: String,
    kind: &'static str,
    written: String,
    other: String,
    advice: String,
}

fn letters(word: &str) -> impl Iterator<Item = char> {
    word.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase)
}

/// Fails if `written` is nearly one of the words that have a meaning of their own.
pub(crate) fn check_word(
    origin: &str,
    kind: &'static str,
    written: &str,
    words: &[&str],
) -> Result<(), SpellingError> {
    match words.iter().find(|&&word| word != written && letters(word).eq(letters(written))) {
        None => Ok(()),
        Some(&word) => Err(SpellingError {
            origin: origin.into(),
            kind,
            written: written.into(),
            other: word.into(),
            advice: format!("write {}", quote(word)),
        }),
    }
}

pub(crate) fn check_side(side: &Side) -> Result<(), SpellingError> {
    for platform in &side.platforms {
        check_word(&side.origin, "platform", platform, &PLATFORMS)?;
    }
    let mut sockets = side.sockets.iter();
    sockets.try_for_each(|socket| check_word(&side.origin, "socket", socket, &SOCKETS_WITH_FLAGS))
}

/// Fails if the sides spell one value in two ways.
pub(crate) fn check_agreement<'a>(
    sides: impl Iterator<Item = &'a Arc<Side>>,
) -> Result<(), SpellingError> {
    let mut first_uses = HashMap::new();
    for side in sides {
        for (kind, written) in side.offered() {
            let key = (kind, String::from_iter(letters(written)));
            let (other, first_side) = *first_uses.entry(key).or_insert((written, side));
            if other != written {
                return Err(SpellingError {
                    origin: side.origin.clone(),
                    kind,
                    written: written.into(),
                    other: other.into(),
                    advice: format!("spell it alike here and in {}", first_side.origin),
                });
            }
        }
    }
    Ok(())
}
