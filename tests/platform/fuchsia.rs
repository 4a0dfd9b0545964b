//! Runs a case on the component's platform. Fuchsia's test runner gives each test a process and a
//! job of its own.

use crate::{Crash, Seen};
use fuchsia_async::{LocalExecutor, Timer};
use futures_lite::future::or;
use serde_json::{Value, json};
use std::path::Path;
use std::time::{Duration, Instant};
use tempfile::TempDir;
use thrift_cross_component::{FuchsiaPlatform, Package};
use thrift_cross_engine::{Engine, Event, EventKind, Rules, RunOptions, Status};
use thrift_cross_matrix::{Definition, Matrix, Selection, Source};

pub const PAGE_FAULT: Crash = Crash { code: -1028, words: "crashed (return code -1028)" };
pub const ABORT: Crash = PAGE_FAULT;

pub fn actor() -> &'static str {
    "actor"
}

async fn run_in(folder: &Path, target: Value, sink: impl FnMut(Event<'_>)) {
    let source = Source::new("tests.json", json!([target]).to_string());
    let definition = Definition::new(folder, Rules::FUCHSIA.name, source);
    let matrix = Matrix::new(&definition, &Selection::default()).unwrap();
    let engine = Engine::new(FuchsiaPlatform::new(Package::at(Path::new("/pkg"))), matrix);
    let cases: Vec<_> = engine.matrix().cases().collect();
    Box::pin(engine.run(&cases, &RunOptions::default(), sink)).await;
}

async fn eventually(what: &str, condition: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !condition() {
        assert!(Instant::now() < deadline, "this never happened: {what}");
        Timer::new(Duration::from_millis(10)).await;
    }
}

fn has_process_below(job: &zx::Job) -> bool {
    let ids = job.children().unwrap_or_default();
    let children = ids.iter().filter_map(|id| job.get_child(id, zx::Rights::SAME_RIGHTS).ok());
    children.map(zx::Job::from).any(|child| {
        child.processes().is_ok_and(|processes| !processes.is_empty()) || has_process_below(&child)
    })
}

fn has_programs() -> bool {
    has_process_below(&fuchsia_runtime::job_default())
}

pub fn run(target: Value) -> Seen {
    let folder = TempDir::new().unwrap();
    let mut output = Vec::new();
    let mut finished = None;
    let run = run_in(folder.path(), target, |event| match event.kind {
        EventKind::Output { bytes, .. } => output.extend_from_slice(bytes),
        EventKind::CaseFinished(outcome) => finished = Some(outcome.clone()),
        _ => {}
    });
    LocalExecutor::default().run_singlethreaded(run);
    assert!(!has_programs(), "processes were left");
    let outcome = finished.unwrap();
    let Status::Judged(verdict) = &outcome.status else { panic!("no verdict: {outcome:?}") };
    let strays = outcome.attempts.iter().flat_map(|attempt| &attempt.strays);
    Seen {
        code: verdict.code(),
        message: if verdict.passed() { String::new() } else { verdict.to_string() },
        output: String::from_utf8_lossy(&output).into(),
        strays_of: strays.map(|(role, _)| role.to_string()).collect(),
    }
}

/// Drops the run, as the Suite does, once the programs have marked `file` this often.
pub fn cancel_at(target: Value, file: &str, marks: usize) {
    let folder = TempDir::new().unwrap();
    let is_under_way = || {
        let text = std::fs::read_to_string(folder.path().join(file)).unwrap_or_default();
        text.lines().count() == marks && has_programs()
    };
    LocalExecutor::default().run_singlethreaded(async {
        let run = async {
            run_in(folder.path(), target, |_| {}).await;
            panic!("the run ended before it was cancelled");
        };
        or(eventually("the programs are under way", is_under_way), run).await;
        eventually("no process is left", || !has_programs()).await;
    });
}
