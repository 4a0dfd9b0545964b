//! A command line that is refused. Like any refused run, it must not leave an earlier run's results
//! to pass for its own.

use clap::error::ErrorKind;
use std::ffi::OsString;

/// How the flags start with which `run` only reads the last results. A slip in one of them must not
/// spoil those results.
const READING_FLAGS: [&str; 6] = ["-U", "-P", "--up", "--pr", "--dry", "--rer"];

/// What is left of `words` without those that `command` does not take, if they would have run cases.
pub fn without_mistakes(
    mut command: clap::Command,
    words: &[OsString],
) -> Option<clap::ArgMatches> {
    let reads = |word: &OsString| {
        READING_FLAGS.iter().any(|flag| word.as_encoded_bytes().starts_with(flag.as_bytes()))
    };
    if words.iter().any(reads) {
        return None;
    }
    let (mut kept, mut rest) = words.split_first().map(|(name, rest)| (vec![name], rest))?;
    while !rest.is_empty() {
        // A flag with its value, else one word.
        let taken = [2, 1].into_iter().filter_map(|count| rest.get(..count)).find(|next| {
            let parsed = command.try_get_matches_from_mut(kept.iter().copied().chain(*next));
            parsed.err().is_none_or(|error| is_incomplete(error.kind()))
        });
        kept.extend(taken.unwrap_or_default());
        rest = &rest[taken.map_or(1, <[_]>::len)..];
    }
    command.try_get_matches_from(kept).ok()
}

fn is_incomplete(kind: ErrorKind) -> bool {
    use ErrorKind::{DisplayHelpOnMissingArgumentOrSubcommand, MissingRequiredArgument};
    matches!(kind, DisplayHelpOnMissingArgumentOrSubcommand | MissingRequiredArgument)
}
