//! What the component finds in its package: the matrix in `data/`, the programs in `bin/`.

use clap::Parser;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use thrift_cross_conformance::Check;
use thrift_cross_engine::{Absence, Program, Rules};
use thrift_cross_matrix::{Definition, LoadError, Matrix, Remote, RemoteMatrices, Selection, Side};
use thrift_cross_results::{ReadError, Results, RunFacts};

const MATRIX: &str = "data/tests.json";
const DURATIONS: &str = "data/durations.json";
const PROGRAMS: &str = "bin";

#[derive(Debug, thiserror::Error)]
pub enum MatrixError {
    #[error("the \"args\" in the component's manifest are not a selection of cases\n{0}")]
    Arguments(#[from] clap::Error),
    #[error(transparent)]
    Load(#[from] LoadError),
}

#[derive(Parser)]
#[command(name = "args:", no_binary_name = true, disable_help_flag = true)]
struct Arguments {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    remotes: RemoteMatrices,
    /// Where the paths of `idl` start, in place of the folder of `tests.json`.
    #[arg(long)]
    idl_folder: Option<PathBuf>,
}

pub struct Package {
    root: PathBuf,
}

impl Package {
    pub fn at(root: &Path) -> Self {
        Self { root: root.into() }
    }

    /// The matrix as the manifest's `args` select it, what the results say of it, and its agents.
    pub fn load_matrix(
        &self,
        args: impl IntoIterator<Item = OsString>,
    ) -> Result<(Matrix, RunFacts, Vec<Remote>), MatrixError> {
        let Arguments { selection, remotes, idl_folder } = Arguments::try_parse_from(args)?;
        let mut definition =
            Definition::read(&self.root.join(MATRIX), Rules::FUCHSIA.name, &selection)
                .map_err(LoadError::from)?;
        if let Some(folder) = idl_folder {
            definition.targets[0] = definition.targets[0].clone().with_idls_in(folder);
        }
        definition.remotes = remotes.read().map_err(LoadError::from)?;
        definition.checks = Check::specs();
        definition.relay_checks = Check::relay_checks();
        definition.runnable.unix_sockets = Rules::FUCHSIA.unix_sockets;
        let matrix = Matrix::new(&definition, &selection)?;
        let kind = selection.kind_of_tests().map(OsString::from);
        let facts = RunFacts::new(&definition, &matrix, kind.as_slice());
        Ok((matrix, facts, definition.remotes))
    }

    pub fn durations(&self) -> Result<Option<Results>, ReadError> {
        let file = self.root.join(DURATIONS);
        file.exists().then(|| Results::read_file(&file)).transpose()
    }

    /// As on Linux, with `bin/` in the place of `PATH`. `folder` is that of `tests.json`.
    pub fn locate(&self, folder: &Path, side: &Side) -> Result<Program, Absence> {
        let workdir = inside(folder, &side.workdir);
        if !workdir.is_dir() {
            return Err(Absence::NoWorkdir(workdir));
        }
        if let Some(missing) = side.missing_requirement(&workdir)? {
            return Err(Absence::NoRequiredPath(missing));
        }
        let name = &side.command[0];
        let programs = self.root.join(PROGRAMS);
        let candidates = [inside(&workdir, name), inside(&programs, name)];
        match candidates.into_iter().find(|path| path.is_file()) {
            Some(path) => Ok(Program { path, leading_args: Vec::new(), workdir }),
            None => {
                let searched = format!("{} or {}", programs.display(), workdir.display());
                Err(Absence::NoProgram { program: name.clone(), searched })
            }
        }
    }
}

/// Joins without leaving a `./` or a final slash.
fn inside(folder: &Path, path: impl AsRef<Path>) -> PathBuf {
    folder.join(path).components().collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::fs;
    use tempfile::TempDir;
    use thrift_cross_matrix::Role;

    /// A package of these files, with a matrix of two cases whose server also has `keys`.
    fn package(keys: &str, files: &[(&str, &str)]) -> TempDir {
        let matrix = format!(
            r#"[{{"name": "a", "server": {{{keys}}}, "client": {{"command": ["client"]}},
                 "protocols": ["binary", "json"], "transports": ["framed"], "sockets": ["ip"]}}]"#
        );
        let root = TempDir::new().unwrap();
        for (path, text) in [(MATRIX, &*matrix)].iter().chain(files) {
            let path = root.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        root
    }

    fn shown(root: &TempDir, text: impl ToString) -> String {
        text.to_string().replace(root.path().to_str().unwrap(), "/pkg")
    }

    fn load(root: &TempDir, args: &[&str]) -> Result<Matrix, String> {
        let loaded = Package::at(root.path()).load_matrix(args.iter().map(OsString::from));
        loaded.map(|(matrix, ..)| matrix).map_err(|cause| shown(root, cause))
    }

    /// The server's program and folder, or why there is none.
    fn locate(keys: &str, files: &[&str]) -> String {
        let root = package(keys, &files.iter().map(|&path| (path, "")).collect::<Vec<_>>());
        let matrix = load(&root, &[]).unwrap();
        let side = matrix.cases().next().unwrap().side(Role::Server);
        match Package::at(root.path()).locate(matrix.folder(), side) {
            Ok(Program { path, workdir, .. }) => {
                shown(&root, format_args!("{} in {}", path.display(), workdir.display()))
            }
            Err(absence) => shown(&root, absence),
        }
    }

    const SERVER: &str = r#""command": ["server"]"#;

    #[test]
    fn the_arguments_select_and_the_known_failures_are_those_of_fuchsia() {
        let known = [
            ("data/known_failures_Fuchsia.json", r#"["a-a_json_framed-ip"]"#),
            ("data/known_failures_Linux.json", r#"["a-a_binary_framed-ip"]"#),
        ];
        let root = package(SERVER, &known);
        let cases = |args: &[&str]| -> Vec<_> {
            let matrix = load(&root, args).unwrap();
            matrix.cases().map(|case| (case.name().to_owned(), case.is_known_failure())).collect()
        };
        let all = [("a-a_binary_framed-ip".into(), false), ("a-a_json_framed-ip".into(), true)];
        assert_eq!(cases(&[]), all);
        assert_eq!(cases(&["--regex", "json"]), all[1..]);
        assert_eq!(cases(&["--shard=1/2"]), all[..1]);
    }

    #[test]
    fn an_idl_is_found_from_the_place_that_tests_json_has_among_the_sources() {
        let files = [("sources/idl/a.thrift", "service ThriftTest {}"), ("sources/test/a", "")];
        let root = package(&format!(r#"{SERVER}, "idl": "../idl/a.thrift""#), &files);
        let folder = format!("--idl-folder={}/sources/test", root.path().display());
        let matrix = load(&root, &[&folder]).unwrap();
        assert!(matrix.cases().next().unwrap().side(Role::Server).service().is_some());
        let refusal = load(&root, &[]).unwrap_err();
        assert!(refusal.contains("idl/a.thrift: cannot read it"), "{refusal}");
    }

    #[test]
    fn durations_are_optional_but_must_be_results() {
        let read = |files| {
            Package::at(package(SERVER, files).path()).durations().map(|it| it.is_some()).ok()
        };
        assert_eq!(read(&[]), Some(false));
        assert_eq!(read(&[(DURATIONS, r#"{"results": []}"#)]), Some(true));
        assert_eq!(read(&[(DURATIONS, "[")]), None);
    }

    #[test]
    fn what_cannot_be_loaded_is_named() {
        let refusal = |root: &TempDir, args: &[&str]| load(root, args).unwrap_err();
        let missing = refusal(&TempDir::new().unwrap(), &[]);
        assert!(missing.starts_with("/pkg/data/tests.json: cannot read it"), "{missing}");
        let broken = refusal(&package(SERVER, &[(MATRIX, "[{")]), &[]);
        assert!(broken.starts_with("/pkg/data/tests.json: not valid JSON"), "{broken}");
        let usage = refusal(&package(SERVER, &[]), &["--sever=a"]);
        assert!(usage.contains("manifest") && usage.contains("'--sever'"), "{usage}");
        let foreign = refusal(&package(&format!(r#"{SERVER}, "platforms": ["Linux"]"#), &[]), &[]);
        assert_eq!(foreign, "/pkg/data/tests.json pairs no server with a client on Fuchsia");
    }

    #[test]
    fn a_program_is_found_in_bin_however_it_is_written() {
        for keys in [SERVER, r#""command": ["./server"]"#] {
            assert_eq!(locate(keys, &["bin/server"]), "/pkg/bin/server in /pkg/data");
        }
    }

    #[test]
    fn the_workdir_is_searched_first() {
        let keys = format!(r#"{SERVER}, "workdir": "a""#);
        assert_eq!(locate(&keys, &["bin/server", "data/a/key"]), "/pkg/bin/server in /pkg/data/a");
        let both = ["bin/server", "data/a/server"];
        assert_eq!(locate(&keys, &both), "/pkg/data/a/server in /pkg/data/a");
    }

    #[test]
    fn what_was_not_packaged_is_named() {
        let no_program = "there is no program server in /pkg/bin or /pkg/data";
        assert_eq!(locate(SERVER, &["bin/client"]), no_program);
        assert_eq!(locate(SERVER, &["bin/server/a-folder"]), no_program);
        let with = |key: &str| locate(&format!("{SERVER}, {key}"), &["bin/server"]);
        assert_eq!(with(r#""workdir": "a""#), "there is no folder /pkg/data/a");
        assert_eq!(with(r#""requires": ["key"]"#), "there is no /pkg/data/key");
    }
}
