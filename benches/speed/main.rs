//! Times thrift-cross, beside test.py where a checkout of Apache Thrift is given.

mod commands;
#[path = "../../tests/commands/device/mod.rs"]
mod device;
mod features;
#[path = "../measure/mod.rs"]
mod measure;
mod sets;
#[path = "../../tests/support/mod.rs"]
mod support;

use clap::{Parser, ValueEnum};
use std::path::PathBuf;

#[derive(Parser)]
struct Args {
    /// What to time [default: all that can be timed]
    parts: Vec<Part>,
    /// A checkout with its cpp, py, nodejs and rs test programs built. test.py writes its logs there
    #[arg(long, value_name = "DIR")]
    thrift: Option<PathBuf>,
    /// Each figure is the median of this many runs
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,
    /// Leave test.py out, and the slow run at -j1 that gives the reference verdicts
    #[arg(long)]
    quick: bool,
    /// Passed by Cargo
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Part {
    /// cpp and rs: programs that mostly wait
    A,
    /// cpp, py and nodejs: programs that compute
    B,
    /// 600 pairs of tiny programs
    C,
    /// The built-in matrix
    Builtin,
    /// Clients that idle and then all compute, and clients that hang
    Crowds,
    /// Agents, conformance, blame and repeats
    Features,
    /// Apache's py under `--conformance`, which meets some checks with silence
    Library,
    /// A service of one's own, through the relay of `--conformance` and without it
    Relay,
    /// 10,000 patterns of known failures against 10,000 cases
    Patterns,
    /// Every other command, small and large
    Commands,
}

impl Args {
    fn median(&self, mut run: impl FnMut() -> measure::Cost) -> measure::Cost {
        measure::median((0..self.runs).map(|_| run()).collect())
    }

    /// test.py in `test_folder`, under the interpreter that thrift-cross would take.
    fn test_py(&self, test_folder: &std::path::Path) -> std::process::Command {
        let python = std::env::var_os("PYTHON").unwrap_or_else(|| "python3".into());
        let mut command = std::process::Command::new(python);
        command.arg(test_folder.join("test.py")).env_remove("THRIFT_CROSSTEST_CONCURRENCY");
        command
    }

    fn test_folder(&self) -> Option<PathBuf> {
        self.thrift.as_ref().map(|checkout| std::path::absolute(checkout.join("test")).unwrap())
    }

    /// A folder in which `test` is that of the checkout.
    fn in_checkout(&self) -> Option<support::Project> {
        let project = support::Project::empty();
        std::os::unix::fs::symlink(self.test_folder()?, project.path().join("test")).unwrap();
        Some(project)
    }
}

fn main() {
    device::run_if_asked();
    let args = Args::parse();
    for &part in if args.parts.is_empty() { Part::value_variants() } else { &args.parts } {
        println!("\n== {part:?} ==");
        match part {
            Part::Commands => commands::time(&args),
            Part::Features => features::time(&args),
            Part::Library => features::time_library(&args),
            Part::Patterns => commands::time_patterns(&args),
            Part::Relay => features::time_relay(&args),
            Part::Crowds => sets::time_crowds(&args),
            set => sets::time(set, &args),
        }
    }
}
