//! Pairs across a link, through `run` and through the Suite.

mod faults;
mod forwarder;
mod listening;
mod pairs;
mod safety;
mod silence;

use crate::support::{Project, RUNNER, Ran};
use serde_json::Value;
use std::collections::BTreeMap;
use std::process::{Child, Command};
use std::sync::LazyLock;

/// Runs what follows it in a network namespace of its own, where this user may make one. Nothing
/// but the relay then connects the two places.
static ISOLATED: LazyLock<&str> = LazyLock::new(|| {
    let prefix = r#"unshare -rn sh -c 'ip link set lo up && exec "$@"' sh"#;
    let trial = Command::new("sh").args(["-c", &format!("{prefix} true")]).output().unwrap();
    assert!(trial.status.success() || std::env::var_os("THRIFT_CROSS_NEEDS_NAMESPACES").is_none());
    if !trial.status.success() {
        crate::support::not_tested(
            "an agent on another network, as this user can make no namespace",
        );
        return "";
    }
    prefix
});

const INTERFACES: [&[&str]; 2] =
    [&["run"], &["suite", "run", "--run-disabled", "--output-dir", "."]];

/// The runner's folder and an agent's.
struct Places {
    here: Project,
    there: Project,
    interface: &'static [&'static str],
}

/// Runs `test` through both interfaces at once.
fn both_ways(here: &[Value], there: &[Value], test: impl Fn(&Places) + Sync) {
    std::thread::scope(|scope| {
        for interface in INTERFACES {
            let here = Project::new(here.to_vec());
            let there = Project::new(there.to_vec());
            let test = &test;
            let thread = std::thread::Builder::new().name(interface[0].into());
            thread.spawn_scoped(scope, move || test(&Places { here, there, interface })).unwrap();
        }
    });
}

fn only(role: &str, mut target: Value) -> Value {
    target.as_object_mut().unwrap().remove(if role == "server" { "client" } else { "server" });
    target
}

impl Places {
    fn agent(&self) -> String {
        format!("{} '{RUNNER}' agent --config '{}'", *ISOLATED, self.there.path().display())
    }

    /// With the agent `x` behind this command.
    fn command(&self, agent: &str, flags: &[&str]) -> Command {
        self.here.command(&[self.interface, &["--remote", &format!("x={agent}")], flags].concat())
    }

    fn run(&self, flags: &[&str]) -> Ran {
        self.wait_for(self.command(&self.agent(), flags).spawn().unwrap())
    }

    fn wait_for(&self, runner: Child) -> Ran {
        let ran = Ran::from(runner.wait_with_output().unwrap());
        crate::support::eventually("no process is left", || {
            self.here.processes().is_empty() && self.there.processes().is_empty()
        });
        ran
    }

    /// Each case's message, which is empty for a pass, by its server and client.
    fn messages(&self) -> BTreeMap<String, String> {
        let results = self.here.json("results.json");
        let rows = results["results"]
            .as_array()
            .unwrap()
            .iter()
            .zip(results["details"].as_array().unwrap());
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        rows.map(|(row, details)| {
            (format!("{}-{}", text(&row[0]), text(&row[1])), text(&details["message"]))
        })
        .collect()
    }

    #[track_caller]
    fn expect(&self, ran: &Ran, expected: &[(&str, &str)]) {
        let messages = self.messages();
        assert_eq!(
            Vec::from_iter(messages.keys()),
            Vec::from_iter(expected.iter().map(|it| it.0)),
            "{ran:#?}"
        );
        for (message, (_, words)) in messages.values().zip(expected) {
            assert!(
                message.contains(words) && message.is_empty() == words.is_empty(),
                "{messages:#?} {ran:#?}"
            );
        }
        assert_eq!(ran.code, Some(expected.iter().any(|it| !it.1.is_empty()).into()), "{ran:#?}");
    }
}
