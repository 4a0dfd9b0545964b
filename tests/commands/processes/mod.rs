//! Real programs that misbehave, in surroundings that do, through `run` and through the Suite.

mod clients;
mod leftovers;
mod load;
mod servers;
mod surroundings;

use crate::support::{Project, Ran};
use serde_json::Value;
use std::process::{Child, Command, Stdio};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Interface {
    Run,
    Suite,
}

/// A project of its own for one interface.
struct Trial {
    project: Project,
    interface: Interface,
}

/// Runs `test` through both interfaces at once.
fn both_ways(targets: &[Value], test: impl Fn(&Trial) + Sync) {
    std::thread::scope(|scope| {
        for interface in [Interface::Run, Interface::Suite] {
            let project = Project::named("tëst földer ");
            project.write("tests.json", Value::from(targets).to_string());
            let test = &test;
            let thread = std::thread::Builder::new().name(format!("{interface:?}"));
            thread.spawn_scoped(scope, move || test(&Trial { project, interface })).unwrap();
        }
    });
}

/// Every case of `target` ends with `code`, and `words` are among what the user is told.
fn expect(target: Value, code: i64, words: &str) {
    both_ways(&[target], |trial| drop(trial.expect(trial.command(), code, words)));
}

impl Trial {
    fn command(&self) -> Command {
        match self.interface {
            Interface::Run => self.project.command(&["run"]),
            Interface::Suite => self.project.command(&["suite", "run", "--output-dir", "."]),
        }
    }

    fn parallel(&self, cases: usize) -> Command {
        let mut command = self.command();
        command.arg(if self.interface == Interface::Run { "--jobs" } else { "--parallel" });
        command.arg(cases.to_string());
        command
    }

    fn expect(&self, mut command: Command, code: i64, words: &str) -> Ran {
        self.conclude(command.spawn().unwrap(), code, words)
    }

    fn conclude(&self, runner: Child, code: i64, words: &str) -> Ran {
        let ran = Ran::from(runner.wait_with_output().unwrap());
        assert_eq!(self.project.processes(), [0; 0], "processes were left");
        let codes = self.codes();
        assert!(!codes.is_empty() && codes.iter().all(|&each| each == code), "{codes:?} {ran:#?}");
        assert_eq!(ran.code, Some(i32::from(code != 0)), "{ran:#?}");
        let told = match self.interface {
            Interface::Run => ran.stdout.clone() + &self.logs(),
            Interface::Suite => ran.stdout.clone(),
        };
        assert!(told.contains(words), "{words:?} is not in {told}");
        ran
    }

    fn codes(&self) -> Vec<i64> {
        let results = self.project.json("results.json");
        results["results"].as_array().unwrap().iter().map(|row| row[7].as_i64().unwrap()).collect()
    }

    fn logs(&self) -> String {
        let results = self.project.json("results.json");
        let rows = results["results"].as_array().unwrap().iter();
        let paths = rows.flat_map(|row| [&row[8]["server"], &row[8]["client"]]);
        paths.map(|path| self.project.read(path.as_str().unwrap())).collect()
    }
}

/// `command` as the last words of a shell script.
fn through(script: &str, command: &Command) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!(r#"{script} "$@""#), "sh"]);
    shell.arg(command.get_program()).args(command.get_args());
    shell
        .current_dir(command.get_current_dir().unwrap())
        .env_remove("THRIFT_CROSSTEST_CONCURRENCY");
    shell.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    shell
}

/// `command` with a mount that only it sees. `None`, with a remark, for a user who may not mount.
fn with_mount(arguments: &str, command: &Command) -> Option<Command> {
    let mounted = format!(r#"exec unshare -m sh -c 'mount {arguments} && exec "$@"' sh"#);
    let allowed = through(&format!("{mounted} true"), command).output().unwrap().status.success();
    if !allowed {
        crate::support::not_tested("a mount of its own, which this user may not make");
    }
    allowed.then(|| through(&mounted, command))
}

fn protocols(count: usize) -> Value {
    (0..count).map(|number| format!("p{number}")).collect()
}

fn make_executable(project: &Project, name: &str, text: &str) {
    // Written by another process: a file that this one has open for writing cannot be run, and a
    // test's fork elsewhere may keep it so.
    project.write("staged", text);
    let install =
        Command::new("install").args(["staged", name]).current_dir(project.path()).status();
    assert!(install.unwrap().success());
}
