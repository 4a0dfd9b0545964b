//! Finds the program that a side's `command` names.

use rustix::fs::{Access, access};
use rustix::io::Errno;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use thrift_cross_engine::{Absence, Program};
use thrift_cross_matrix::{LookupError, PEER_PROGRAM, Side, look_up};

/// Whether the side's program could be started now. `folder` is that of `tests.json`.
pub fn is_built(folder: &Path, side: &Side) -> bool {
    locate(folder, side).is_ok()
}

pub(crate) fn locate(folder: &Path, side: &Side) -> Result<Program, Absence> {
    let written = folder.join(&side.workdir);
    if !look_up(&written)?.is_some_and(|found| found.is_dir()) {
        return Err(Absence::NoWorkdir(written));
    }
    let workdir = written.canonicalize().map_err(|cause| LookupError { path: written, cause })?;
    if let Some(missing) = side.missing_requirement(&workdir)? {
        return Err(Absence::NoRequiredPath(missing));
    }
    let search = Search {
        workdir: &workdir,
        path: side.env.get("PATH").map(OsString::from).or_else(|| env::var_os("PATH")),
    };
    let mut leading_args = Vec::new();
    let path = match (side.command[0].as_str(), env::current_exe()) {
        ("python", _) => search.python(),
        // On Linux the reference peer is a subcommand of the runner.
        (PEER_PROGRAM, Ok(runner)) if !workdir.join(PEER_PROGRAM).is_file() => {
            leading_args.push("peer".into());
            Ok(runner)
        }
        (name, _) => search.find(name),
    }?;
    Ok(Program { path, leading_args, workdir })
}

struct Search<'a> {
    workdir: &'a Path,
    path: Option<OsString>,
}

impl Search<'_> {
    fn python(&self) -> Result<PathBuf, Absence> {
        match env::var("PYTHON").ok().filter(|chosen| !chosen.is_empty()) {
            // A path is meant from where the user stands.
            Some(chosen) if chosen.contains('/') => {
                let absolute = std::path::absolute(&chosen);
                self.find(&absolute.map_or(chosen, |path| path.display().to_string()))
            }
            Some(chosen) => self.on_path(&chosen),
            None => match self.on_path("python3") {
                Err(first) if !first.is_not_built() => self.on_path("python").or(Err(first)),
                found => found.or_else(|_| self.on_path("python")),
            },
        }
    }

    fn find(&self, name: &str) -> Result<PathBuf, Absence> {
        let local: PathBuf = self.workdir.join(name).components().collect();
        if is_file(&local)? {
            return runnable(local);
        }
        let workdir = self.workdir.display();
        let absent = |searched| Absence::NoProgram { program: name.into(), searched };
        if name.contains('/') {
            return Err(absent(workdir.to_string()));
        }
        self.on_path(name).map_err(|absence| match absence {
            Absence::NoProgram { .. } => absent(format!("{workdir} or PATH")),
            other => other,
        })
    }

    /// As a shell does, passes over a file without a run bit if a later one has it.
    fn on_path(&self, name: &str) -> Result<PathBuf, Absence> {
        let folders =
            env::split_paths(self.path.as_deref().unwrap_or_else(|| "/bin:/usr/bin".as_ref()));
        let files = folders.map(|folder| self.workdir.join(folder).join(name));
        let found = files.filter_map(|file| match is_file(&file) {
            Ok(is_there) => is_there.then(|| runnable(file)),
            // Many a PATH has another user's folder in it, which a shell passes over too.
            Err(error) if Errno::from_io_error(&error.cause) == Some(Errno::ACCESS) => None,
            Err(error) => Some(Err(error.into())),
        });
        let found = found.min_by_key(Result::is_err);
        found.unwrap_or_else(|| {
            Err(Absence::NoProgram { program: name.into(), searched: "PATH".into() })
        })
    }
}

fn is_file(path: &Path) -> Result<bool, LookupError> {
    Ok(look_up(path)?.is_some_and(|found| found.is_file()))
}

fn runnable(file: PathBuf) -> Result<PathBuf, Absence> {
    match access(&file, Access::EXEC_OK) {
        Ok(()) => Ok(file),
        Err(Errno::ACCESS) => Err(Absence::NotExecutable(file)),
        Err(cause) => Err(LookupError { path: file, cause: cause.into() }.into()),
    }
}
