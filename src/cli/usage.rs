//! A command line that is refused. Like any refused run, it must not leave an earlier run's results
//! to pass for its own.

use clap::error::{ContextKind, ContextValue, ErrorKind};
use std::ffi::OsString;

/// How the flags start with which `run` only reads the last results. A slip in one of them must not
/// spoil those results.
const READING_FLAGS: [&str; 7] = ["-U", "-P", "--up", "--pr", "--dry", "--rer", "--deb"];

/// What is left of `words` without those that `command` does not take, if they would have run cases.
pub fn without_mistakes(
    mut command: clap::Command,
    words: &[OsString],
) -> Option<clap::ArgMatches> {
    let reads = |word: &OsString| {
        let starts_with = |flag: &str| word.as_encoded_bytes().starts_with(flag.as_bytes());
        READING_FLAGS.into_iter().any(starts_with) && !starts_with("--pro")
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

/// Suggests a flag only if it is near. Clap's own choice may be a far one, or a hidden abbreviation.
pub fn suggest_near_flag(error: &mut clap::Error, mut command: clap::Command, words: &[OsString]) {
    let Some(ContextValue::String(typed)) = error.get(ContextKind::InvalidArg) else { return };
    let is_unknown = error.kind() == ErrorKind::UnknownArgument;
    let Some(typed) = typed.strip_prefix("--").filter(|_| is_unknown) else { return };
    command.build();
    let inner = |outer: clap::Command, word| outer.find_subcommand(word).cloned().unwrap_or(outer);
    let mut command = words.iter().skip(1).fold(command, inner);
    let flags =
        command.get_arguments().filter(|it| !it.is_hide_set()).filter_map(|it| it.get_long());
    let edits = |flag: &str| match flag.starts_with(typed) || typed.starts_with(flag) {
        true => 1,
        false => strsim::osa_distance(typed, flag),
    };
    let near = flags.filter(|flag| edits(flag) <= typed.len().div_ceil(4));
    let nearest = near.min_by_key(|flag| (edits(flag), flag.len().abs_diff(typed.len())));
    let nearest = nearest.map(|flag| ContextValue::String(format!("--{flag}")));
    error.remove(ContextKind::Suggested);
    error.remove(ContextKind::SuggestedArg);
    nearest.and_then(|flag| error.insert(ContextKind::SuggestedArg, flag));
    error.insert(ContextKind::Usage, ContextValue::StyledStr(command.render_usage()));
}

fn is_incomplete(kind: ErrorKind) -> bool {
    use ErrorKind::{DisplayHelpOnMissingArgumentOrSubcommand, MissingRequiredArgument};
    matches!(kind, DisplayHelpOnMissingArgumentOrSubcommand | MissingRequiredArgument)
}
