//! Runs a case through `thrift-cross run`, since a process may hold only one Linux platform.

#[path = "../support/mod.rs"]
mod support;

use crate::{Crash, Seen};
use serde_json::Value;
use support::{ACTOR, Project, eventually, signal};

pub const PAGE_FAULT: Crash = Crash { code: -11, words: "was killed by signal 11 (SIGSEGV)" };
pub const ABORT: Crash = Crash { code: -6, words: "was killed by signal 6 (SIGABRT)" };

pub fn actor() -> &'static str {
    ACTOR.to_str().unwrap()
}

pub fn run(target: Value) -> Seen {
    let project = Project::new([target]);
    project.run(&["run", "--no-diagnosis"]);
    assert_eq!(project.processes(), [0; 0], "processes were left");
    let results = project.json("results.json");
    let row = &results["results"][0];
    let details = &results["details"][0];
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let strays = details["strays"].as_array().into_iter().flatten();
    Seen {
        code: row[7].as_i64().unwrap() as i32,
        message: text(&details["message"]),
        output: ["server", "client"].map(|side| project.read(&text(&row[8][side]))).concat(),
        strays_of: strays.map(|stray| text(&stray["left_by"])).collect(),
    }
}

/// Cancels the run once the programs have marked `file` this often.
pub fn cancel_at(target: Value, file: &str, marks: usize) {
    let project = Project::new([target]);
    let runner = project.command(&["run"]).spawn().unwrap();
    eventually("the programs are under way", || project.marks(file) == marks);
    signal(runner.id(), libc::SIGINT);
    runner.wait_with_output().unwrap();
    assert_eq!(project.processes(), [0; 0], "processes were left");
}
