//! The flags that say which matrix to use, shared by `run`, `list` and `suite`.

use crate::output::{note, say};
use std::ffi::OsString;
use std::io;
use std::path::{self, Path, PathBuf};
use thrift_cross_conformance::Check;
use thrift_cross_engine::Rules;
use thrift_cross_linux::Remotes;
use thrift_cross_matrix::{
    Definition, LoadError, Matrix, Named, PerRole, Reference, RemoteMatrices, Selection, Source,
    SourceError,
};
use thrift_cross_peer::{client_key_flags, reference_matrix, server_key_flags};
use thrift_cross_remote::LinkLimits;

pub const REFERENCE_TARGET: &str = "ref";
pub const FILE_NAME: &str = "tests.json";
/// The output folder of a matrix that has no folder of its own.
pub const BUILTIN_OUTPUT: &str = "thrift-cross-output";
const DEFAULT_FILES: [&str; 2] = ["test/tests.json", FILE_NAME];
const MOST_NOTES: usize = 10;

#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    #[error(
        "there is no test/tests.json or tests.json here; \
         name one with --config PATH, use --builtin, or write one with `thrift-cross init`"
    )]
    NotFound,
    #[error("the built-in matrix has no feature tests; name a tests.json with --config PATH")]
    BuiltinFeatures,
    #[error("cannot tell the current folder: {0}")]
    CurrentFolder(io::Error),
    #[error(transparent)]
    Source(#[from] SourceError),
    #[error(transparent)]
    Load(#[from] LoadError),
}

#[derive(Clone, Debug, Default, clap::Args)]
pub struct MatrixArgs {
    /// A tests.json, or its folder [default: test/tests.json, else tests.json]
    #[arg(long, value_name = "PATH", help_heading = "Matrix")]
    pub config: Option<PathBuf>,

    /// The built-in matrix: the reference peer against itself
    #[arg(long, conflicts_with = "config", help_heading = "Matrix")]
    pub builtin: bool,

    /// Add the reference peer to the matrix, as the target "ref"
    #[arg(long, help_heading = "Matrix")]
    pub with_reference: bool,

    /// Add the targets of the agent that this command leads to, as TARGET@NAME; may be repeated.
    /// For example arm='ssh board thrift-cross agent'
    #[arg(long, value_name = "NAME=COMMAND", help_heading = "Matrix")]
    pub remote: Vec<Named>,

    #[command(flatten)]
    pub remote_matrices: RemoteMatrices,

    #[command(flatten)]
    pub selection: Selection,
}

impl MatrixArgs {
    /// Reads the files, and asks the agents, which run until the [`Remotes`] are dropped.
    pub fn definition(&self) -> Result<(Definition, Remotes), ConfigError> {
        let definition = self.local_definition()?;
        let packaged = self.remote_matrices.read()?;
        let remotes = Remotes::start(&self.remote, packaged, LinkLimits::default(), say);
        Ok((Definition { remotes: remotes.targets(), ..definition }, remotes))
    }

    /// The built-in matrix has none, and agents need none.
    pub fn has_file(&self) -> bool {
        !self.builtin && (self.remote.is_empty() || self.file().is_ok())
    }

    /// A matrix without a file has the current folder as its own.
    pub fn local_definition(&self) -> Result<Definition, ConfigError> {
        let definition = self.read_files()?;
        let check_tls_flags = match self.builtin {
            true => Some(PerRole::default()),
            false => keys_folder(&definition).map(|keys| PerRole {
                server: server_key_flags(&keys),
                client: client_key_flags(&keys),
            }),
        };
        Ok(Definition {
            checks: Check::specs(),
            relay_checks: Check::relay_checks(),
            check_tls_flags,
            ..definition
        })
    }

    fn read_files(&self) -> Result<Definition, ConfigError> {
        let platform = Rules::LINUX.name;
        if self.builtin {
            if self.selection.features.is_some() {
                return Err(ConfigError::BuiltinFeatures);
            }
            let source = Source::built_in("the built-in matrix", reference_matrix(None));
            return Ok(Definition::new(absolute(Path::new("."))?, platform, source));
        }
        let mut definition = match self.has_file() || self.selection.features.is_some() {
            true => Definition::read(&absolute(&self.file()?)?, platform, &self.selection)?,
            false => Definition::new(
                absolute(Path::new("."))?,
                platform,
                Source::built_in("the matrix", "[]"),
            ),
        };
        definition.runnable.is_built = thrift_cross_linux::is_built;
        if self.with_reference {
            add_reference(&mut definition);
        }
        Ok(definition)
    }

    pub fn load(&self) -> anyhow::Result<Matrix> {
        let (definition, remotes) = self.definition()?;
        remotes.check()?;
        Ok(Matrix::new(&definition, &self.selection).inspect(note_unpaired)?)
    }

    /// Every case that the known failures may name. They serve runs with and without
    /// `--with-reference` and `--conformance` alike, so the reference peer's cases exist either way.
    pub fn widest(&self, definition: &Definition) -> Result<Matrix, LoadError> {
        let all = Selection::default();
        let with_checks =
            Selection { conformance: definition.features.is_none(), ..Selection::default() };
        let mut wider = definition.clone();
        if !self.builtin && !self.with_reference {
            add_reference(&mut wider);
        }
        // A target of the file's own may have the peer's name, or none may meet a check.
        let choices = [(&wider, &with_checks), (&wider, &all), (definition, &with_checks)];
        let first = choices
            .into_iter()
            .find_map(|(definition, selection)| Matrix::new(definition, selection).ok());
        first.map_or_else(|| Matrix::new(definition, &all), Ok)
    }

    /// The flags that choose the same files again, without those of the selection.
    pub fn source_args(&self) -> Vec<OsString> {
        // As one word, since the path may start with a dash.
        let joined = |path: &PathBuf| OsString::from_iter(["--config=".as_ref(), path.as_os_str()]);
        let config = self.config.iter().map(joined);
        let flags = [(self.builtin, "--builtin"), (self.with_reference, "--with-reference")];
        let flags = flags.iter().filter(|flag| flag.0).map(|flag| flag.1.into());
        let remotes = self.remote.iter().map(|it| format!("--remote={}={}", it.name, it.value));
        let remotes = remotes.chain(self.remote_matrices.to_args()).map(OsString::from);
        config.chain(flags).chain(remotes).collect()
    }

    /// Reads no file, so that it is known even for a matrix that cannot be loaded. Relative to the
    /// current folder where it can be, since the summary's commands show it.
    pub fn output_folder(&self, given: Option<&Path>) -> anyhow::Result<PathBuf> {
        if let Some(folder) = given {
            return Ok(folder.into());
        }
        if !self.has_file() {
            return Ok(BUILTIN_OUTPUT.into());
        }
        let mut home = path::absolute(self.file()?)?;
        home.pop();
        home.extend(self.selection.features.as_ref().map(|_| "features"));
        Ok(match std::env::current_dir().ok().and_then(|here| home.strip_prefix(here).ok()) {
            Some(below) if below.as_os_str().is_empty() => ".".into(),
            Some(below) => below.into(),
            None => home,
        })
    }

    pub fn file(&self) -> Result<PathBuf, ConfigError> {
        match &self.config {
            Some(folder) if folder.is_dir() => Ok(folder.join(FILE_NAME)),
            Some(file) => Ok(file.clone()),
            None => default_file().ok_or(ConfigError::NotFound),
        }
    }
}

/// The matrix that a command without `--config` takes.
pub fn default_file() -> Option<PathBuf> {
    DEFAULT_FILES.into_iter().map(PathBuf::from).find(|file| file.exists())
}

/// For the commands that have no summary in which to name what lacks a partner.
pub fn note_unpaired(matrix: &Matrix) {
    let unpaired = matrix.unpaired();
    unpaired.iter().take(MOST_NOTES).for_each(|sentence| note(sentence));
    if unpaired.len() > MOST_NOTES {
        note(&format!("and {} more without a partner", unpaired.len() - MOST_NOTES));
    }
}

fn keys_folder(definition: &Definition) -> Option<PathBuf> {
    Some(definition.folder.join("keys")).filter(|keys| keys.is_dir())
}

fn reference_source(definition: &Definition) -> Source {
    let keys = keys_folder(definition);
    Source::added("the reference peer", reference_matrix(keys.as_deref()))
}

fn add_reference(definition: &mut Definition) {
    definition.targets.push(reference_source(definition));
}

/// The reference peer, with which a diagnosis tries each side.
pub fn reference(definition: &Definition) -> Option<Reference> {
    Reference::read(&reference_source(definition))
}

fn absolute(path: &Path) -> Result<PathBuf, ConfigError> {
    path::absolute(path).map_err(ConfigError::CurrentFolder)
}
