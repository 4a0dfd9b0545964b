//! What `run` and the Suite know of their results before any case has run.

use crate::config::{MatrixArgs, REFERENCE_TARGET};
use std::path::Path;
use std::process::{Command, Stdio};
use thrift_cross_engine::Rules;
use thrift_cross_matrix::{Definition, Matrix, Selection};
use thrift_cross_results::{Narrowed, Results, RunFacts};

/// Results without cases. To be called before the platform exists, which would take git for a
/// stray process.
pub fn describe(args: &MatrixArgs, definition: &Definition, matrix: &Matrix) -> Results {
    let mut arguments = args.source_args();
    arguments.extend(args.selection.kind_of_tests().map(Into::into));
    let mut run = RunFacts::new(definition, matrix, &arguments);
    // The case of a check has a dot before the check's name.
    let may_be_elsewhere = |it: &String| it.contains(REFERENCE_TARGET) || it.contains(['*', '.']);
    if run.stale_known_failures.iter().any(may_be_elsewhere)
        && let Ok(widest) = args.widest(definition)
    {
        run.stale_known_failures = widest.stale_known_failures().to_vec();
    }
    run.narrowed =
        matrix.narrowed_from().map(|of| Narrowed { filters: filters(&args.selection), of });
    let here = std::env::current_dir().unwrap_or_default();
    run.started_in = here.to_str().unwrap_or_default().into();
    let revision = if args.has_file() { revision(matrix.folder()) } else { None };
    let platform = Rules::LINUX.name.into();
    let revision = revision.unwrap_or_default();
    Results { platform, revision, run, ..Results::default() }
}

/// A pairwise subset and a shard are recorded on their own.
fn filters(selection: &Selection) -> Vec<String> {
    let mut flags = Selection { pairwise: false, shard: None, ..selection.clone() }.to_args();
    flags.extend(selection.known.skip.then(|| "--skip-known-failures".into()));
    flags.extend(selection.known.only.then(|| "--only-known-failures".into()));
    flags
}

/// `None` without git, or outside a repository.
fn revision(folder: &Path) -> Option<String> {
    let mut git = Command::new("git");
    git.args(["rev-parse", "--short", "HEAD"]).current_dir(folder);
    let answer =
        git.stderr(Stdio::null()).output().ok().filter(|answer| answer.status.success())?;
    Some(String::from_utf8_lossy(&answer.stdout).trim().into())
}
