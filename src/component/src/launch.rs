//! Starts a program through fdio.

use fdio::{SpawnAction, SpawnOptions};
use fuchsia_runtime::{HandleInfo, HandleType};
use std::collections::BTreeMap;
use std::ffi::{CStr, CString, OsString};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use thrift_cross_engine::Command;

/// Returns the process, and the sockets from which its standard output and error are read.
pub fn spawn(job: &zx::Job, command: &Command) -> io::Result<(zx::Process, [zx::Socket; 2])> {
    let program = CString::new(command.program.as_os_str().as_bytes())?;
    let args = command.args.iter().map(|arg| CString::new(arg.as_str()));
    let argv = [Ok(program.clone())].into_iter().chain(args).collect::<Result<Vec<_>, _>>()?;
    let environment = environment(command)?;

    // With its other end closed, the standard input is empty.
    let (_, stdin) = zx::Socket::create_stream();
    let (our_stdout, stdout) = zx::Socket::create_stream();
    let (our_stderr, stderr) = zx::Socket::create_stream();
    let mut actions = [(0, stdin), (1, stdout), (2, stderr)].map(|(number, socket)| {
        SpawnAction::add_handle(HandleInfo::new(HandleType::FileDescriptor, number), socket.into())
    });

    // No smaller set of options passes on the UTC clock, which TLS needs. The environment and the
    // descriptors that are given here take the place of the cloned ones.
    let options = SpawnOptions::CLONE_ALL;
    let argv = borrowed(&argv);
    let environment = borrowed(&environment);
    let process = fdio::spawn_etc(job, options, &program, &argv, Some(&environment), &mut actions)
        .map_err(|(status, message)| failure(&message, status))?;
    Ok((process, [our_stdout, our_stderr]))
}

/// By the kind `OutOfMemory` the engine knows that fewer cases at once might help.
pub fn failure(what: &str, status: zx::Status) -> io::Error {
    let is_shortage = status == zx::Status::NO_MEMORY || status == zx::Status::NO_RESOURCES;
    let kind = if is_shortage { ErrorKind::OutOfMemory } else { ErrorKind::Other };
    io::Error::new(kind, format!("{what} ({status})"))
}

fn environment(command: &Command) -> io::Result<Vec<CString>> {
    let mut variables: BTreeMap<OsString, OsString> = std::env::vars_os().collect();
    variables.extend(command.env.iter().map(|(name, value)| (name.into(), value.into())));
    // A new process takes its working directory from this variable, and from nothing else.
    variables.insert("PWD".into(), command.workdir.clone().into());
    let entries = variables.iter().map(|(name, value)| [name.as_bytes(), value.as_bytes()]);
    entries.map(|entry| Ok(CString::new(entry.join(&b'='))?)).collect()
}

fn borrowed(strings: &[CString]) -> Vec<&CStr> {
    strings.iter().map(CString::as_c_str).collect()
}
