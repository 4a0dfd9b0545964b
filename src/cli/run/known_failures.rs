//! `-U` and `-P`: the known failures that the last run calls for.

use super::args::{RunArgs, Update};
use crate::output::{note, print_lines};
use std::collections::HashSet;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use thrift_cross_engine::Rules;
use thrift_cross_engine::text::printable_json;
use thrift_cross_report::ExpectedFailures;
use thrift_cross_results::{
    CaseResult, RESULTS_FILE, Results, folder_of, link_target, update_file,
};

#[derive(Debug, thiserror::Error)]
enum UpdateError {
    #[error("the built-in matrix has no file of known failures; -P prints what it would hold")]
    Builtin,
    #[error("{} is from {platform}; only Linux and Fuchsia have their cases here", file.display())]
    OtherPlatform { file: PathBuf, platform: String },
    #[error(
        "no case in {} is one of this matrix; give the --config and --features of that run",
        .0.display()
    )]
    OtherMatrix(PathBuf),
    #[error(
        "the filters cannot be applied to {0}, a case of an absent agent; give the --remote of that run"
    )]
    AbsentAgent(String),
}

pub fn main(args: &RunArgs, output: &Path) -> anyhow::Result<ExitCode> {
    let (mut definition, remotes) = args.matrix.definition()?;
    remotes.check()?;
    drop(remotes);
    if args.matrix.builtin && args.update_expected_failures.is_some() {
        return Err(UpdateError::Builtin.into());
    }
    let results = Results::read(output)?;
    let file = output.join(RESULTS_FILE);
    match &*results.platform {
        platform if platform.is_empty() || platform == definition.platform => {}
        platform if platform == Rules::FUCHSIA.name => definition.platform = Rules::FUCHSIA.name,
        _ => return Err(UpdateError::OtherPlatform { file, platform: results.platform }.into()),
    }
    let path = definition.known_failures_path();
    let lock = args.update_expected_failures.and_then(|_| lock_folder(&path));
    if !args.matrix.builtin {
        definition.read_lists()?;
    }
    let matrix = args.matrix.widest(&definition)?;
    let mut names = results.judged.iter().map(|case| case.id.name());
    if !results.judged.is_empty() && !names.any(|name| matrix.may_define(&name)) {
        return Err(UpdateError::OtherMatrix(file).into());
    }
    let only = matrix.filtered_by(&args.matrix.selection)?;
    if only.is_some() {
        let ran = results.judged.iter().filter(|case| !case.details.could_not_run);
        let mut names = ran.map(|case| case.id.name());
        if let Some(name) = names.find(|name| !matrix.defines(name) && matrix.may_define(name)) {
            return Err(UpdateError::AbsentAgent(name).into());
        }
    }
    if results.partial {
        note("the last run was interrupted; the entries of cases that it did not finish are kept");
    }
    if results.run.is_pairwise() && results.judged.iter().any(CaseResult::is_unexpected_failure) {
        note(
            "the last run was a pairwise subset, so only the failures that it sampled are added; \
             `thrift-cross summary` gives the pattern of each cause",
        );
    }

    let old = &definition.known_failures;
    let expected = ExpectedFailures::new(&definition, &matrix, &results, only.as_deref());
    let updated = |how| match how {
        Update::Merge => expected.merged(),
        Update::Overwrite => expected.overwritten(),
        Update::Shortest => expected.shortest(),
    };
    if let Some(new) = args.update_expected_failures.map(updated) {
        let (updated, removed) = match args.dry_run {
            true => ("Would update", "would remove"),
            false => {
                update_file(&path, |out| out.write_all(new.to_json().as_bytes()))?;
                ("Updated", "removed")
            }
        };
        drop(lock);
        let [old, new] = [old, &new].map(|list| list.entries.iter().collect::<HashSet<_>>());
        let gone = &old - &new;
        for name in matrix.stale_known_failures().iter().filter(|name| gone.contains(name)) {
            note(&format!("{removed} {name}, which names no case"));
        }
        let stale = matrix.stale_known_failures().iter().filter(|entry| new.contains(entry));
        for pattern in stale.filter(|entry| matrix.may_cover_only_absent_agent(entry)) {
            note(&format!(
                "kept {pattern}, which names no case here but may cover an absent agent's"
            ));
        }
        let is_narrowed = |entry: &&&String| entry.contains('*') && !matrix.is_unused_entry(entry);
        for pattern in gone.iter().filter(is_narrowed) {
            note(&format!("{removed} {pattern}; what it covered of an absent agent goes with it"));
        }
        let added = new.difference(&old).count();
        let changes = format!("{added} added, {} removed, {} in all", gone.len(), new.len());
        print_lines([format!("{updated} {}: {changes}.", path.display())])?;
    }
    if let Some(new) = args.print_expected_failures.map(updated) {
        print_lines([printable_json(new.to_json()).trim_end()])?;
    }
    Ok(ExitCode::SUCCESS)
}

/// Waits for any other update to end. The lock is on the folder, since the file is replaced. There
/// is none on a file system without locks.
fn lock_folder(file: &Path) -> Option<File> {
    File::open(folder_of(&link_target(file))).ok().filter(|folder| folder.lock().is_ok())
}
