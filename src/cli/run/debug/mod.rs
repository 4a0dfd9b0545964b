//! `--debug`: one case, with one of its programs under a debugger.

mod input;
mod launcher;

use super::stream::Streamer;
use super::{Chosen, RunArgs};
use crate::output::{note, print_lines, say};
use fuchsia_async::LocalExecutor;
use futures::future::{AbortHandle, Abortable};
use launcher::DebuggingPlatform;
use std::process::ExitCode;
use std::str::FromStr;
use thrift_cross_engine::{Engine, Event, EventKind, Status};
use thrift_cross_linux::{Interrupts, LinuxPlatform};
use thrift_cross_matrix::Role;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Debugging")]
pub struct DebugArgs {
    /// For one case: start its server or its client in a debugger, which gets the terminal. No time
    /// limit runs, and no results are written
    #[arg(long, value_name = "SIDE", value_parser = role)]
    #[arg(conflicts_with_all = ["repeat", "until_failure", "junit", "update_expected_failures"])]
    pub debug: Option<Role>,

    /// What --debug puts before the program's command
    #[arg(long, value_name = "COMMAND", requires = "debug")]
    #[arg(default_value = "gdb -q -return-child-result --args")]
    debugger: Debugger,
}

fn role(text: &str) -> Result<Role, &'static str> {
    Role::BOTH.into_iter().find(|role| role.as_str() == text).ok_or("expected server or client")
}

/// Never empty.
#[derive(Clone, Debug)]
struct Debugger(Vec<String>);

impl FromStr for Debugger {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut words = shlex::split(text).ok_or("a quote is not closed")?;
        let program = words.first_mut().ok_or("the command is empty")?;
        // It starts in the side's folder.
        if let Some(path) = std::path::absolute(&program).ok().filter(|_| program.contains('/')) {
            *program = path.to_string_lossy().into();
        }
        Ok(Self(words))
    }
}

#[derive(Debug, thiserror::Error)]
enum DebugError {
    #[error("--debug takes one case, but {0} are selected; --dry-run prints their names")]
    NotOneCase(usize),
    #[error("--debug {0}: that program is not started on this machine")]
    Elsewhere(Role),
    #[error("--debug: this case compares two IDLs, and starts no program")]
    NoProgram,
}

pub fn main(args: &RunArgs, role: Role, chosen: Chosen) -> anyhow::Result<ExitCode> {
    let Chosen { matrix, failed, mut remotes, .. } = chosen;
    let (comparisons, with_programs): (Vec<_>, Vec<_>) =
        super::cases(&matrix, failed.as_ref()).into_iter().partition(|case| case.compares_idls());
    let case = match with_programs[..] {
        [case] => case.for_debugger(role),
        [] if !comparisons.is_empty() => return Err(DebugError::NoProgram.into()),
        ref cases => return Err(DebugError::NotOneCase(cases.len()).into()),
    };
    if case.side(role).agent().is_some() || (role == Role::Server && args.server_at.is_some()) {
        return Err(DebugError::Elsewhere(role).into());
    }
    let mut options = args.options();
    let mut interrupts = Interrupts::install()?;
    let platform = DebuggingPlatform::new(LinuxPlatform::new()?, role, &args.debug.debugger.0)?;
    let engine = Engine::new(platform, matrix).with_rewriter(thrift_cross_rewriting::rewriter);

    let (abort, registration) = AbortHandle::new_pair();
    let mut streamer = Streamer::default();
    let mut status = None;
    let show = |event: Event<'_>| {
        // Nothing is lost but a view of the output.
        let _ = print_lines(streamer.lines(&event).unwrap_or_default().lines());
        let ended = match event.kind {
            EventKind::AttemptFinished(attempt) => Status::Judged(attempt.verdict.clone()),
            EventKind::CaseFinished(outcome) => outcome.status.clone(),
            _ => return,
        };
        // A further attempt would run without the debugger.
        status.get_or_insert(ended);
        abort.abort();
    };
    let work = async {
        options.agents = remotes.connect().places(&args.arguments.agent).await;
        engine.run(&[&case], &options, show).await;
    };
    let work = interrupts.supervise(Abortable::new(work, registration), || abort.abort());
    let mut executor = LocalExecutor::default();
    let signal = executor.run_singlethreaded(work).signal;
    drop((options, remotes, engine));

    let (ending, code) = match (signal, status) {
        (Some(signal), _) => return Ok(ExitCode::from(128 + signal as u8)),
        (_, Some(Status::Judged(it))) if it.passed() => {
            ("client exited 0".into(), ExitCode::SUCCESS)
        }
        (_, Some(Status::Judged(verdict))) => (verdict.to_string(), ExitCode::FAILURE),
        (_, Some(Status::Skipped(skip))) => (skip.to_string(), ExitCode::FAILURE),
        (_, Some(Status::Interrupted) | None) => ("interrupted".into(), ExitCode::FAILURE),
    };
    say(&format!("{}: {ending}", case.name()));
    note(&format!("the debugger stood for the {role}, so this is no verdict, and is not recorded"));
    Ok(code)
}
