//! Joins the output folders of a run's shards into one.

use std::collections::HashMap;
use std::fs;
use std::path::{self, Component, Path, PathBuf};
use thrift_cross_results::{
    LOG_FOLDER, Logs, OutputFolder, ReadError, Results, ShardFacts, WriteError,
};

#[derive(Debug, thiserror::Error)]
pub enum MergeError {
    #[error(transparent)]
    Read(#[from] ReadError),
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
    fn read(folder: &'a Path) -> Result<Self, MergeError> {
        let mut results = Results::read(folder)?;
        let facts = results.run.shard.take().ok_or_else(|| MergeError::NotAShard(folder.into()))?;
        if results.partial {
            let ShardFacts { index, count, .. } = facts;
            return Err(MergeError::Partial { folder: folder.into(), index, count });
        }
        Ok(Self { folder, facts, results })
    }

    fn difference(&self, other: &Shard<'_>) -> Option<String> {
        let ours = &self.facts;
        let theirs = &other.facts;
        if ours.count != theirs.count {
            return Some(format!("they are one of {} and one of {}", ours.count, theirs.count));
        }
        let selections = "they were cut from different selections of cases";
        let difference = self.results.difference(&other.results);
        let matrices = self.results.run.matrix.as_ref().zip(other.results.run.matrix.as_ref());
        let difference = difference.or_else(|| matrices.and_then(|(one, two)| one.difference(two)));
        difference.or_else(|| (ours.digest != theirs.digest).then(|| selections.into()))
    }
}

/// Fails if writing to `output` would change one of the shards, by whatever path it leads there.
pub fn check_output(folders: &[PathBuf], output: &Path) -> Result<(), MergeError> {
    let places = |folder: &Path| [resolved(folder), resolved(&folder.join(LOG_FOLDER))];
    let written = places(output);
    match folders.iter().find(|folder| places(folder).iter().any(|it| written.contains(it))) {
        Some(folder) => Err(MergeError::OutputIsShard(folder.into())),
        None => Ok(()),
    }
}

/// Where `path` leads once its missing folders have been made.
fn resolved(path: &Path) -> PathBuf {
    let path = path::absolute(path).unwrap_or_else(|_| path.into());
    path.components().fold(PathBuf::new(), |mut so_far, component| {
        match component {
            Component::ParentDir => drop(so_far.pop()),
            name => so_far.push(name),
        }
        fs::canonicalize(&so_far).unwrap_or(so_far)
    })
}

/// All the shards of one whole run.
pub struct Shards<'a>(Vec<Shard<'a>>);

impl<'a> Shards<'a> {
    pub fn read(folders: &'a [PathBuf]) -> Result<Self, MergeError> {
        let shards = folders.iter().map(|folder| Shard::read(folder));
        let mut shards = shards.collect::<Result<Vec<_>, _>>()?;
        shards.sort_by_key(|shard| shard.facts.index);
        check(&shards)?;
        Ok(Self(shards))
    }

    /// Copies the logs into `output`.
    pub fn merge(self, output: &OutputFolder) -> Result<Merged, WriteError> {
        output.remove_reports()?;
        let mut whole = Results::default();
        let mut without_logs = 0;
        for Shard { folder, mut results, .. } in self.0 {
            let judged = results.judged.iter_mut().map(|case| (&case.id, &mut case.logs));
            let skipped = results.skipped.iter_mut().map(|case| (&case.id, &mut case.logs));
            for (id, logs) in judged.chain(skipped) {
                if !output.copy_logs(id, logs, folder)? {
                    *logs = Logs::NotKept;
                    without_logs += 1;
                }
            }
            results.judged.iter_mut().try_for_each(|case| output.copy_capture(case, folder))?;
            whole.take_judged(&mut results);
            whole.skipped.append(&mut results.skipped);
            // The shards ran side by side, so the slowest stands for the run.
            if results.seconds >= whole.seconds {
                (whole.seconds, whole.date) = (results.seconds, results.date);
            }
            whole.revision = whole.revision.max(results.revision);
            results.run.strict_failures.append(&mut whole.run.strict_failures);
            (whole.platform, whole.run) = (results.platform, results.run);
        }
        whole.sort();
        Ok(Merged { results: whole, without_logs })
    }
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
                let name = id.name();
                let first = first.into();
                let second = folder.into();
                return Err(MergeError::Overlapping { name, first, second });
            }
        }
    }
    Ok(())
}
