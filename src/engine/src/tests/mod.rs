//! The rules of the engine, on the fake platform.

mod checks;
mod controls;
mod crowding;
mod events;
mod fuchsia;
mod peer;
mod planning;
mod reuse;
mod scheduling;
mod verdicts;

use crate::fake::{FakePlatform, Script};
use crate::{
    Engine, Event, EventKind, Machine, Outcome, Reason, Rules, RunOptions, Status, Verdict,
};
use serde_json::{Value, json};
use std::num::NonZeroUsize;
use std::time::Duration;
use thrift_cross_matrix::{Definition, Matrix, Selection, Source};

/// A target whose programs are `NAME-server` and `NAME-client`, with the keys of `changes` replaced.
fn target(name: &str, changes: Value) -> Value {
    let mut target = json!({
        "name": name,
        "server": {"command": [format!("{name}-server")]},
        "client": {"command": [format!("{name}-client")]},
        "protocols": ["binary"], "transports": ["buffered"], "sockets": ["ip"],
    });
    target.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    target
}

/// The target `a`, with this many cases.
fn cases(count: usize) -> Value {
    target("a", json!({"protocols": (0..count).map(|n| format!("p{n:04}")).collect::<Vec<_>>()}))
}

fn parallel(count: usize) -> RunOptions {
    RunOptions { parallel: NonZeroUsize::new(count), ..RunOptions::default() }
}

fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

struct Bench {
    platform: FakePlatform,
    definition: Definition,
    selection: Selection,
    options: RunOptions,
}

impl Bench {
    fn new(rules: Rules, targets: impl IntoIterator<Item = Value>) -> Self {
        let source = Source::new("tests.json", Value::from_iter(targets).to_string());
        Self {
            platform: FakePlatform::new(rules),
            definition: Definition::new("/test", rules.name, source),
            selection: Selection::default(),
            options: RunOptions::default(),
        }
    }

    /// One case on Linux, whose programs follow these scripts in turn.
    fn pair<const S: usize, const C: usize>(servers: [Script; S], clients: [Script; C]) -> Self {
        Self::of(target("a", json!({})), servers, clients)
    }

    fn of<const S: usize, const C: usize>(
        a: Value,
        servers: [Script; S],
        clients: [Script; C],
    ) -> Self {
        let bench = Self::new(Rules::LINUX, [a]);
        bench.platform.scripts("a-server", servers).scripts("a-client", clients);
        bench
    }

    fn with(self, options: RunOptions) -> Self {
        Self { options, ..self }
    }

    fn engine(&self) -> Engine {
        Engine::new(self.platform.clone(), Matrix::new(&self.definition, &self.selection).unwrap())
    }

    /// The outcomes in the order of the matrix. No program may be left.
    fn watch(&self, mut watcher: impl FnMut(&Engine, Event<'_>)) -> Vec<Outcome> {
        let engine = self.engine();
        let cases: Vec<_> = engine.matrix().cases().collect();
        let mut outcomes = vec![None; cases.len()];
        self.platform.block_on(engine.run(&cases, &self.options, |event| {
            watcher(&engine, event);
            if let EventKind::CaseFinished(outcome) = event.kind {
                assert_eq!(outcomes[event.index].replace(outcome.clone()), None);
            }
        }));
        assert_eq!(self.platform.alive(), 0);
        outcomes.into_iter().map(Option::unwrap).collect()
    }

    fn run(&self) -> Vec<Outcome> {
        self.watch(|_, _| {})
    }

    fn one(&self) -> Outcome {
        <[Outcome; 1]>::try_from(self.run()).unwrap()[0].clone()
    }

    fn now(&self) -> Duration {
        self.platform.now()
    }

    fn starts_of(&self, program: &str) -> usize {
        self.platform.started().iter().filter(|command| command.program == *program).count()
    }
}

impl Outcome {
    fn verdict(&self) -> &Verdict {
        let Status::Judged(verdict) = &self.status else { panic!("no verdict: {self:?}") };
        verdict
    }

    /// As `CODE: words`.
    fn summary(&self) -> String {
        match &self.status {
            Status::Judged(verdict) => format!("{}: {verdict}", verdict.code()),
            Status::Skipped(skip) => format!("skipped: {skip}"),
            Status::Interrupted => "interrupted".into(),
        }
    }

    fn reasons(&self) -> Vec<Reason> {
        self.attempts.iter().map(|attempt| attempt.reason).collect()
    }
}

fn summaries(outcomes: &[Outcome]) -> Vec<String> {
    outcomes.iter().map(Outcome::summary).collect()
}
