//! Joins the output folders of a run's shards into one.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{fs, io};
use thrift_cross_results::{
    CaseId, LOG_FOLDER, Logs, ReadError, Results, ShardFacts, WriteError, remove_if_present,
};

#[derive(Debug, thiserror::Error)]
pub enum MergeError {
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error(transparent)]
    Write(#[from] WriteError),
    #[error("there is no shard to merge")]
    NoShards,
    #[error("{} is not a shard: its run had no --shard", .0.display())]
    NotAShard(PathBuf),
    #[error("{} is a shard, so it cannot also be the output folder", .0.display())]
    OutputIsShard(PathBuf),
    #[error("shard {index}/{count} in {} is partial: its run was interrupted", folder.display())]
    Partial { folder: PathBuf, index: usize, count: usize },
    #[error("shard {index}/{count} is given twice: {} and {}", first.display(), second.display())]
    Repeated { index: usize, count: usize, first: PathBuf, second: PathBuf },
    #[error("{} and {} are not shards of one run: {difference}", first.display(), second.display())]
    Unrelated { first: PathBuf, second: PathBuf, difference: String },
    #[error("missing: shard {}", .0.join(", "))]
    Missing(Vec<String>),
    #[error("the shards hold {found} cases, but their selection has {expected}")]
    Incomplete { found: usize, expected: usize },
    #[error(
        "{name} is in both {} and {}, so another case is in no shard; \
         give every shard the same tests.json",
        first.display(),
        second.display()
    )]
    Overlapping { name: String, first: PathBuf, second: PathBuf },
}

#[derive(Debug)]
pub struct Merged {
    pub results: Results,
    /// The cases whose logs were not in their shard's folder.
    pub without_logs: usize,
}

struct Shard<'a> {
    folder: &'a Path,
    facts: ShardFacts,
    results: Results,
}

impl<'a> Shard<'a> {
    fn read(folder: &'a Path, output: &Path) -> Result<Self, MergeError> {
        let mut results = Results::read(folder)?;
        let facts = results.run.shard.take().ok_or_else(|| MergeError::NotAShard(folder.into()))?;
        if results.partial {
            let ShardFacts { index, count, .. } = facts;
            return Err(MergeError::Partial { folder: folder.into(), index, count });
        }
        if fs::canonicalize(folder)
            .is_ok_and(|own| fs::canonicalize(output).is_ok_and(|it| it == own))
        {
            return Err(MergeError::OutputIsShard(folder.into()));
        }
        Ok(Self { folder, facts, results })
    }

    fn difference(&self, other: &Shard<'_>) -> Option<String> {
        let (ours, theirs) = (&self.facts, &other.facts);
        if ours.count != theirs.count {
            return Some(format!("they are one of {} and one of {}", ours.count, theirs.count));
        }
        let selections = "they were cut from different selections of cases";
        let difference = self.results.difference(&other.results);
        difference.or_else(|| (ours.digest != theirs.digest).then(|| selections.into()))
    }
}

/// Copies the logs into `output`, once the shards are known to be one whole run.
pub fn merge(folders: &[PathBuf], output: &Path) -> Result<Merged, MergeError> {
    let shards = folders.iter().map(|folder| Shard::read(folder, output));
    let mut shards = shards.collect::<Result<Vec<_>, _>>()?;
    shards.sort_by_key(|shard| shard.facts.index);
    check(&shards)?;

    let log_folder = output.join(LOG_FOLDER);
    fs::create_dir_all(&log_folder).map_err(WriteError::at(&log_folder))?;
    let (mut whole, mut without_logs) = (Results::default(), 0);
    for Shard { folder, mut results, .. } in shards {
        for case in &mut results.judged {
            if !copy_logs(&case.id, &case.logs, folder, output)? {
                case.logs = Logs::NotKept;
                without_logs += 1;
            }
        }
        for case in &results.skipped {
            // A name may be too long to have had such a file.
            Logs::Named.paths(&case.id).for_each(|path| drop(fs::remove_file(output.join(path))));
        }
        whole.take_judged(&mut results);
        whole.skipped.append(&mut results.skipped);
        // The shards ran side by side, so the slowest stands for the run.
        if results.seconds >= whole.seconds {
            (whole.seconds, whole.date) = (results.seconds, results.date);
        }
        whole.revision = whole.revision.max(results.revision);
        (whole.platform, whole.run) = (results.platform, results.run);
    }
    whole.sort();
    Ok(Merged { results: whole, without_logs })
}

/// `shards` are sorted by index.
fn check(shards: &[Shard<'_>]) -> Result<(), MergeError> {
    let ShardFacts { count, total_cases, .. } = shards.first().ok_or(MergeError::NoShards)?.facts;
    for (at, shard) in shards.iter().enumerate() {
        for earlier in &shards[..at] {
            let folders = || (earlier.folder.into(), shard.folder.into());
            if let Some(difference) = earlier.difference(shard) {
                let (first, second) = folders();
                return Err(MergeError::Unrelated { first, second, difference });
            }
            if earlier.facts.index == shard.facts.index {
                let (first, second) = folders();
                return Err(MergeError::Repeated {
                    index: shard.facts.index,
                    count,
                    first,
                    second,
                });
            }
        }
    }
    const NAMED: usize = 20;
    let missing =
        (1..=count).filter(|&index| shards.iter().all(|shard| shard.facts.index != index));
    let mut missing: Vec<_> =
        missing.take(NAMED + 1).map(|index| format!("{index}/{count}")).collect();
    if let Some(rest) = missing.get_mut(NAMED) {
        *rest = "and more".into();
    }
    if !missing.is_empty() {
        return Err(MergeError::Missing(missing));
    }
    match shards.iter().map(|shard| shard.results.case_count()).sum() {
        found if found == total_cases => check_disjoint(shards),
        found => Err(MergeError::Incomplete { found, expected: total_cases }),
    }
}

/// Equal names do not make equal cuts: those also depend on which cases can share a server.
fn check_disjoint(shards: &[Shard<'_>]) -> Result<(), MergeError> {
    let mut folders = HashMap::new();
    for Shard { folder, results, .. } in shards {
        let skipped = results.skipped.iter().map(|case| &case.id);
        for id in results.judged.iter().map(|case| &case.id).chain(skipped) {
            if let Some(first) = folders.insert(id, *folder) {
                let (name, first, second) = (id.name(), first.into(), folder.into());
                return Err(MergeError::Overlapping { name, first, second });
            }
        }
    }
    Ok(())
}

/// Whether both logs were there.
fn copy_logs(id: &CaseId, logs: &Logs, from: &Path, to: &Path) -> Result<bool, WriteError> {
    let mut complete = true;
    for path in logs.paths(id) {
        let copy = to.join(&path);
        remove_if_present(&copy)?;
        match fs::copy(from.join(&path), &copy) {
            Ok(_) => {}
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => complete = false,
            Err(cause) => return Err(WriteError { path: copy, cause }),
        }
    }
    Ok(complete)
}
