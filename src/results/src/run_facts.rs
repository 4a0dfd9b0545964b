//! Which run a `results.json` is of: its matrix, its arguments and how its cases were chosen.

use crate::model::is_default;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::ffi::OsString;
use thrift_cross_engine::{RunOptions, shell_word};
use thrift_cross_matrix::{Definition, Matrix, Role, Sharding, digest};

const CONFIG_FLAG: &str = "--config=";
const SERVER_AT_FLAG: &str = "--server-at=";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunFacts {
    /// The flags with which `thrift-cross run` finds the same matrix and runs it the same way.
    #[serde(skip_serializing_if = "is_default")]
    pub arguments: Vec<String>,
    /// The `--config` among them, if it is not UTF-8.
    #[serde(skip_serializing_if = "is_default")]
    pub config_bytes: Vec<u8>,
    /// The folder against which `arguments` are resolved. Empty if its path is not UTF-8.
    #[serde(skip_serializing_if = "is_default")]
    pub started_in: String,
    /// The Runs of a Suite differed in their arguments, of which the first's are recorded.
    #[serde(skip_serializing_if = "is_default")]
    pub mixed_arguments: bool,
    /// Absent from the results of test.py and of version 0.1.0.
    #[serde(skip_serializing_if = "is_default")]
    pub matrix: Option<MatrixFacts>,
    #[serde(skip_serializing_if = "is_default")]
    pub narrowed: Option<Narrowed>,
    #[serde(skip_serializing_if = "is_default")]
    pub shard: Option<ShardFacts>,
    #[serde(skip_serializing_if = "is_default")]
    pub subset: Option<Subset>,
    /// With `--repeat` or `--until-failure`, how many cases a round has.
    #[serde(skip_serializing_if = "is_default")]
    pub repeated_cases: Option<usize>,
    /// Known failures that name no case.
    #[serde(skip_serializing_if = "is_default")]
    pub stale_known_failures: Vec<String>,
    /// What the matrix offers without a partner.
    #[serde(skip_serializing_if = "is_default")]
    pub unpaired: Vec<String>,
    /// After `--rerun-failed`, the earlier failures that have no verdict in this run.
    #[serde(skip_serializing_if = "is_default")]
    pub failures_not_rerun: Vec<String>,
    /// After `--rerun-failed`, whether the run that found the failures was interrupted.
    #[serde(skip_serializing_if = "is_default")]
    pub after_partial_run: bool,
    /// The cases, other than unexpected failures, on which `--strict` failed this run, or the one that it is a rerun of.
    #[serde(skip_serializing_if = "is_default")]
    pub strict_failures: BTreeSet<String>,
}

impl RunFacts {
    /// `arguments` are those that find the matrix. The recorder adds those of the programs.
    pub fn new(definition: &Definition, matrix: &Matrix, arguments: &[OsString]) -> Self {
        let not_text = arguments.iter().find(|argument| argument.to_str().is_none());
        Self {
            arguments: arguments.iter().map(|it| it.to_string_lossy().into_owned()).collect(),
            config_bytes: not_text.map(|it| it.as_encoded_bytes().into()).unwrap_or_default(),
            matrix: Some(MatrixFacts {
                not_built: not_built(definition, matrix),
                idls_digest: idls_digest(matrix),
                ..MatrixFacts::of(definition)
            }),
            shard: matrix.sharding().map(ShardFacts::from),
            subset: matrix.pairwise_of().map(|of| Subset { kind: SubsetKind::Pairwise, of }),
            stale_known_failures: matrix.stale_known_failures().to_vec(),
            unpaired: matrix.unpaired().to_vec(),
            ..Self::default()
        }
    }

    /// The values of `--server-arg` or of `--client-arg`.
    pub fn program_arguments(&self, role: Role) -> Vec<String> {
        let flag = program_flag(role);
        self.arguments.iter().filter_map(|it| it.strip_prefix(&flag)).map(String::from).collect()
    }

    pub fn is_pairwise(&self) -> bool {
        self.subset.is_some_and(|subset| subset.kind == SubsetKind::Pairwise)
    }

    pub fn note_server_at(&mut self, address: &str) {
        self.arguments.push([SERVER_AT_FLAG, address].concat());
    }

    pub fn server_at(&self) -> Option<&str> {
        self.arguments.iter().find_map(|it| it.strip_prefix(SERVER_AT_FLAG))
    }

    /// `arguments`, for a shell.
    pub fn shell_words(&self) -> impl Iterator<Item = String> {
        self.arguments.iter().map(|argument| match &self.config_bytes[..] {
            exact @ [_, ..] if argument.starts_with(CONFIG_FLAG) => shell_word(exact),
            _ => shell_word(argument),
        })
    }

    pub(crate) fn note_options(&mut self, options: &RunOptions, is_first_run: bool) {
        let sides = [(Role::Server, &options.server_args), (Role::Client, &options.client_args)];
        for (role, values) in sides {
            if is_first_run {
                self.arguments.extend(values.iter().map(|value| program_flag(role) + value));
            }
            self.mixed_arguments |= self.program_arguments(role) != *values;
        }
    }
}

fn program_flag(role: Role) -> String {
    format!("--{role}-arg=")
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct MatrixFacts {
    /// Its `tests.json`; for feature tests, theirs.
    pub file: String,
    /// Of what the files say, however they are laid out.
    pub digest: String,
    pub known_failures_digest: String,
    /// Of the IDLs that the sides of the whole selection name, if any does.
    #[serde(skip_serializing_if = "is_default")]
    pub idls_digest: Option<String>,
    /// The sides of the whole selection whose cases are skipped on this machine, as `server cpp`.
    #[serde(skip_serializing_if = "is_default")]
    pub not_built: BTreeSet<String>,
}

impl MatrixFacts {
    /// The reference peer plays no part: its definition holds a path of this machine.
    pub fn of(definition: &Definition) -> Self {
        let sources = || definition.targets.first().into_iter().chain(&definition.features);
        let remotes = definition.remotes.iter().filter_map(|remote| remote.targets.first());
        let contents: Vec<_> =
            sources().chain(remotes).map(|source| source.compact_text()).collect();
        let name = sources().last().map(|source| source.name()).unwrap_or_default();
        let lists = [&definition.known_failures, &definition.flaky];
        let [failures, flaky] =
            lists.map(|it| BTreeSet::from_iter(it.entries.iter().map(String::as_str)));
        let known_failures =
            failures.into_iter().chain(flaky.into_iter().flat_map(|it| ["flaky", it]));
        Self {
            file: std::fs::canonicalize(name)
                .map_or_else(|_| name.into(), |it| it.display().to_string()),
            digest: hex(digest(contents.iter().map(String::as_str))),
            known_failures_digest: hex(digest(known_failures)),
            idls_digest: None,
            not_built: BTreeSet::new(),
        }
    }

    /// A matrix stays the same one when its file is either edited or moved.
    pub fn is_same_matrix(&self, other: &Self) -> bool {
        self.file == other.file || self.digest == other.digest
    }

    /// Why two shards did not test the same thing.
    pub fn difference(&self, other: &Self) -> Option<String> {
        if self.digest != other.digest {
            return Some("their tests.json files differ".into());
        }
        if self.idls_digest != other.idls_digest {
            return Some("their IDLs differ".into());
        }
        if self.known_failures_digest != other.known_failures_digest {
            return Some("their known failures differ".into());
        }
        let side = self.not_built.symmetric_difference(&other.not_built).next()?;
        let built = if self.not_built.contains(side) { "second" } else { "first" };
        Some(format!("{side} was built for the {built}, and not built for the other"))
    }
}

/// Of the whole selection, since a shard may have no case of a side. One that was asked for by name
/// is not skipped, but fails.
fn not_built(definition: &Definition, matrix: &Matrix) -> BTreeSet<String> {
    let mut seen = BTreeSet::new();
    let cases = matrix.one_case_per_pair();
    cases
        .flat_map(|case| Role::BOTH.map(|role| (role, case.side(role))))
        .filter(|&(_, side)| seen.insert(std::ptr::from_ref(side)) && !matrix.is_named(side))
        .filter(|(_, side)| !definition.runnable.has(matrix.folder(), side))
        .map(|(role, side)| format!("{role} {}", side.name))
        .collect()
}

fn idls_digest(matrix: &Matrix) -> Option<String> {
    let sides =
        matrix.one_case_per_pair().flat_map(|case| Role::BOTH.map(|role| (role, case.side(role))));
    let lines =
        BTreeSet::from_iter(sides.filter_map(|(role, side)| {
            Some(format!("{role} {} {}", side.name, side.idl_digest()?))
        }));
    (!lines.is_empty()).then(|| hex(digest(lines.iter().map(String::as_str))))
}

fn hex(digest: u64) -> String {
    format!("{digest:016x}")
}

/// Filters left out some of the matrix.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Narrowed {
    /// As flags.
    pub filters: Vec<String>,
    /// The size of the whole matrix.
    pub of: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ShardFacts {
    /// From 1.
    pub index: usize,
    pub count: usize,
    /// The cases of all shards together.
    pub total_cases: usize,
    /// Equal for shards of the same selection.
    pub digest: String,
}

impl From<Sharding> for ShardFacts {
    fn from(Sharding { shard, total_cases, digest }: Sharding) -> Self {
        Self { index: shard.index(), count: shard.count(), total_cases, digest: hex(digest) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Subset {
    pub kind: SubsetKind,
    /// The size of the selection that it was taken from.
    pub of: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SubsetKind {
    Pairwise,
    RerunFailed,
    /// The cases that a Suite's client asked for.
    Requested,
}
