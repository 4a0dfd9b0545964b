//! `thrift-cross completions`: a script that teaches a shell the commands and flags.

use clap_complete::{Shell, generate};
use std::io::Write;
use std::process::ExitCode;

const EXAMPLES: &str = "\
Examples:
  source <(thrift-cross completions bash)
  thrift-cross completions zsh > ~/.zfunc/_thrift-cross
  thrift-cross completions fish > ~/.config/fish/completions/thrift-cross.fish";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct CompletionsArgs {
    /// The shell to write the script for
    shell: Shell,
}

pub fn main(args: &CompletionsArgs, mut command: clap::Command) -> anyhow::Result<ExitCode> {
    // clap_complete's script for bash finds no subcommand of a name with a dash in it.
    let name = if args.shell == Shell::Bash { "thrift_cross" } else { "thrift-cross" };
    // Not straight to standard output: `generate` panics if that is closed.
    let mut script = Vec::new();
    generate(args.shell, &mut command, name, &mut script);
    let script = String::from_utf8(script)?.replace(" thrift_cross\n", " thrift-cross\n");
    thrift_cross_report::stdout().write_all(script.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}
