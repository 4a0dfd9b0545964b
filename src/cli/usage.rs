//! A command line that is refused. Like any refused run, it must not leave an earlier run's results
//! to pass for its own.

use crate::run::RunArgs;
use clap::error::{ContextKind, ContextValue, ErrorKind};
use std::ffi::OsString;

/// What is left of `words` without those that `command` does not take. `None` if one of those was
/// meant to make it a command that only reads, since a slip there must not spoil the last results.
pub fn without_mistakes(
    mut command: clap::Command,
    words: &[OsString],
) -> Option<clap::ArgMatches> {
    let meant = innermost(command.clone(), words);
    let (mut kept, mut rest) = words.split_first().map(|(name, rest)| (vec![name], rest))?;
    while !rest.is_empty() {
        // A flag with its value, else one word.
        let taken = [2, 1].into_iter().filter_map(|count| rest.get(..count)).find(|next| {
            let parsed = command.try_get_matches_from_mut(kept.iter().copied().chain(*next));
            parsed.err().is_none_or(|error| is_incomplete(error.kind()))
        });
        if taken.is_none() {
            let mistake = rest[0].to_string_lossy();
            // A word that is no flag, before any command, is a mistyped command such as `help`.
            let is_command = kept.len() == 1 && !mistake.starts_with('-');
            if is_command || flags_meant_by(&meant, &mistake).into_iter().any(only_reads) {
                return None;
            }
        }
        kept.extend(taken.unwrap_or_default());
        rest = &rest[taken.map_or(1, <[_]>::len)..];
    }
    command.try_get_matches_from(kept).ok()
}

fn only_reads(flag: &clap::Arg) -> bool {
    let id = flag.get_id().as_str();
    id == "help" || RunArgs::READING_FLAGS.contains(&id)
}

/// The subcommand that `words` name.
fn innermost(mut command: clap::Command, words: &[OsString]) -> clap::Command {
    command.build();
    let inner = |outer: clap::Command, word| outer.find_subcommand(word).cloned().unwrap_or(outer);
    words.iter().skip(1).fold(command, inner)
}

/// The flags that a word may stand for, however it is shortened, joined or mistyped.
fn flags_meant_by<'a>(command: &'a clap::Command, word: &str) -> Vec<&'a clap::Arg> {
    let flags = || command.get_arguments();
    if let Some(long) = word.strip_prefix("--") {
        let typed = long.split_once('=').map_or(long, |(name, _)| name);
        let is_its_name = |flag: &&clap::Arg| {
            flag.get_long() == Some(typed)
                || flag.get_all_aliases().is_some_and(|it| it.contains(&typed))
        };
        return match flags().find(is_its_name) {
            Some(flag) => vec![flag],
            None => near_flags(command, typed),
        };
    }
    let Some(letters) = word.strip_prefix('-') else { return Vec::new() };
    // A long flag may have lost one of its dashes.
    if let Some(flag) = flags().find(|flag| flag.get_long() == Some(letters)) {
        return vec![flag];
    }
    let mut meant = Vec::new();
    for flag in
        letters.chars().filter_map(|letter| flags().find(|it| it.get_short() == Some(letter)))
    {
        meant.push(flag);
        // The rest of the word is this flag's value.
        if flag.get_action().takes_values() {
            break;
        }
    }
    meant
}

/// The long flags that are a slip away from `typed`, the nearest first.
fn near_flags<'a>(command: &'a clap::Command, typed: &str) -> Vec<&'a clap::Arg> {
    let edits = |name: &str| match name.starts_with(typed) || typed.starts_with(name) {
        true => 1,
        false => strsim::osa_distance(typed, name),
    };
    let shown = command.get_arguments().filter(|it| !it.is_hide_set());
    let named = shown.filter_map(|flag| Some((flag, flag.get_long()?)));
    let mut near: Vec<_> =
        named.filter(|(_, name)| edits(name) <= typed.len().div_ceil(4)).collect();
    near.sort_by_key(|(_, name)| (edits(name), name.len().abs_diff(typed.len())));
    near.into_iter().map(|(flag, _)| flag).collect()
}

/// Suggests a flag only if it is near. Clap's own choice may be a far one, or a hidden abbreviation.
pub fn suggest_near_flag(error: &mut clap::Error, command: clap::Command, words: &[OsString]) {
    let Some(ContextValue::String(typed)) = error.get(ContextKind::InvalidArg) else { return };
    let is_unknown = error.kind() == ErrorKind::UnknownArgument;
    let Some(typed) = typed.strip_prefix("--").filter(|_| is_unknown) else { return };
    let mut command = innermost(command, words);
    let nearest = near_flags(&command, typed).first().and_then(|flag| flag.get_long());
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
