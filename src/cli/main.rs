//! The `thrift-cross` command.

mod agent;
mod compat;
mod completions;
mod config;
mod destination;
mod explain;
mod init;
mod junit_file;
mod list;
mod list_checks;
mod merge;
mod output;
mod recording;
mod run;
mod short_help;
mod suite;
mod summary;
mod usage;

use clap::{FromArgMatches, Parser};
use std::env;
use std::ffi::OsString;
use std::io;
use std::process::ExitCode;
use thrift_cross_linux::{GUARDIAN_COMMAND, check_system, guard};
use thrift_cross_remote::without_tokens;

const BAD_USAGE: u8 = 2;

/// Runs Apache Thrift's cross-language tests: every server against every client
#[derive(Debug, Parser)]
#[command(name = "thrift-cross", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Run the cases, in place of Thrift's test/test.py
    Run(Box<run::RunArgs>),
    /// Show the conversation of a case, and say whose fault its failure is
    Explain(Box<explain::ExplainArgs>),
    /// Print the summary of the last run again: what failed, and why
    Summary(summary::SummaryArgs),
    /// Run the cases as a fuchsia.test.Suite component, as `ffx test` does
    #[command(subcommand)]
    Suite(suite::SuiteCommand),
    /// Start the programs of this machine for a runner on another
    Agent(agent::AgentArgs),
    /// Say whether a change to an IDL breaks old clients or old servers
    Compat(compat::CompatArgs),
    /// Write a tests.json into the current folder, for a service of your own or for a library
    Init(init::InitArgs),
    /// List the cases of a matrix
    List(list::ListArgs),
    /// Join the output folders of a run's shards into one result
    Merge(merge::MergeArgs),
    /// Print a completion script for a shell
    Completions(completions::CompletionsArgs),
}

/// The whole command line, for help and completions. The peer parses its own part.
fn command() -> clap::Command {
    let command = <Cli as clap::CommandFactory>::command()
        .mut_subcommand("run", run::like_test_py)
        .subcommand(thrift_cross_peer::command().name("peer"));
    short_help::add_to(command)
}

fn main() -> ExitCode {
    let mut args = env::args_os().skip(1);
    let result = match args.next() {
        Some(first) if first == "peer" && !ends_in_help() => return thrift_cross_peer::main(args),
        Some(first) if first == GUARDIAN_COMMAND => {
            let token = args.next().unwrap_or_default();
            guard(&token.to_string_lossy()).map(|()| ExitCode::SUCCESS).map_err(Into::into)
        }
        _ => dispatch(),
    };
    result.unwrap_or_else(|error| {
        // The reader has all that it wanted, as with `head`.
        let closed = error.downcast_ref::<io::Error>().map(io::Error::kind);
        if closed == Some(io::ErrorKind::BrokenPipe) {
            return ExitCode::from(128 + libc::SIGPIPE as u8);
        }
        say_error(&format!("error: {error:#}"));
        ExitCode::FAILURE
    })
}

/// Whether the words are like `peer server -h`. That help is laid out here, as all the others are.
fn ends_in_help() -> bool {
    let rest: Vec<_> = env::args_os().skip(2).collect();
    matches!(&rest[..], [_, flag] if flag == "-h" || flag == "--help")
}

/// An error may quote an argument that holds an agent's token.
fn say_error(text: &str) {
    let arguments: Vec<_> = env::args_os().map(|it| it.to_string_lossy().into_owned()).collect();
    output::say(&without_tokens(text, &arguments));
}

fn dispatch() -> anyhow::Result<ExitCode> {
    let words: Vec<_> = env::args_os().collect();
    let cli = match command().try_get_matches_from(&words).and_then(|it| Cli::from_arg_matches(&it))
    {
        Ok(cli) => cli,
        Err(error) => return help_or_mistake(error, &words),
    };
    if matches!(
        cli.command,
        Command::Run(_) | Command::Explain(_) | Command::Suite(_) | Command::Agent(_)
    ) {
        check_system().inspect_err(|_| mark_as_refused(&cli.command))?;
    }
    match cli.command {
        Command::Run(args) => run::main(*args),
        Command::Explain(args) => explain::main(*args),
        Command::Summary(args) => summary::main(args),
        Command::Suite(command) => suite::main(command),
        Command::Agent(args) => agent::main(&args),
        Command::Init(args) => init::main(&args),
        Command::Compat(args) => compat::main(&args),
        Command::List(args) => list::main(&args),
        Command::Merge(args) => merge::main(&args),
        Command::Completions(args) => completions::main(&args, command()),
    }
}

fn help_or_mistake(mut error: clap::Error, words: &[OsString]) -> anyhow::Result<ExitCode> {
    usage::suggest_near_flag(&mut error, command(), words);
    let text = error.to_string();
    if !error.use_stderr() {
        output::print_lines(text.lines())?;
        return Ok(ExitCode::SUCCESS);
    }
    say_error(text.trim_end());
    let meant = usage::without_mistakes(command(), words);
    if let Some(cli) = meant.and_then(|matches| Cli::from_arg_matches(&matches).ok()) {
        mark_as_refused(&cli.command);
    }
    Ok(ExitCode::from(BAD_USAGE))
}

/// The refusal is the error to report, whether or not the earlier results can be marked.
fn mark_as_refused(command: &Command) {
    match command {
        Command::Run(args) if !args.keeps_results_if_refused() => drop(run::begin(args)),
        Command::Merge(args) => drop(merge::begin(args)),
        Command::Suite(command) => drop(suite::begin(command.output_dir())),
        _ => {}
    }
}
