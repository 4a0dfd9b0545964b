//! `thrift-cross init`, and the commands that it prints.

use crate::support::{Project, RUNNER, Ran};
use serde_json::json;
use std::os::unix::fs::symlink;

/// Runs the command for a server, the one for a client, and the one for conformance.
fn follow(project: &Project, init: &Ran) -> Vec<Ran> {
    let commands = init.stdout.lines().filter_map(|line| line.strip_prefix("  thrift-cross "));
    let runs = commands.map(|command| {
        project.run(&Vec::from_iter(command.split_whitespace().take_while(|&word| word != "#")))
    });
    let runs: Vec<_> = runs.collect();
    assert_eq!(runs.len(), 3, "{init:?}");
    runs
}

#[test]
fn the_next_commands_fail_until_the_programs_are_given() {
    let project = Project::empty();
    let init = project.run(&["init"]);
    assert_eq!(init.code, Some(0), "{init:?}");
    assert!(project.read("ThriftTest.thrift").contains("uuid testUuid(1: uuid thing)"));
    for (ran, program) in
        follow(&project, &init).iter().zip(["./test-server", "./test-client", "./test-"])
    {
        let missing = format!("there is no program {program}");
        assert!(ran.code == Some(1) && ran.stdout.contains(&missing), "{ran:?}");
    }

    let mut targets = project.json("tests.json");
    for role in ["server", "client"] {
        targets[0][role] = json!({"command": [RUNNER, "peer", role], "delay": 60, "timeout": 60});
    }
    project.write("tests.json", targets.to_string());
    let runs = follow(&project, &init);
    assert_eq!(runs[2].code, Some(0), "{:?}", runs[2]);
    for (ran, cases) in runs.iter().zip([4, 8]) {
        let passed = format!("\n0 failed of {cases} tests");
        assert!(ran.code == Some(0) && ran.stdout.contains(&passed), "{ran:?}");
    }
}

#[test]
fn what_exists_is_kept_and_the_rest_is_written() {
    let project = Project::empty();
    project.write("tests.json", "mine");
    let init = project.run(&["init"]);
    assert!(
        init.stdout.starts_with("Kept tests.json, which exists already.\nWrote Thrift"),
        "{init:?}"
    );
    assert_eq!(project.read("tests.json"), "mine");

    let linked = Project::empty();
    symlink("elsewhere", linked.path().join("ThriftTest.thrift")).unwrap();
    assert!(linked.run(&["init"]).stdout.contains("Kept ThriftTest.thrift"));
    assert!(!linked.path().join("elsewhere").exists());
}

#[test]
fn the_next_commands_use_the_new_file_where_another_would_come_first() {
    let project = Project::empty();
    project.write("test/tests.json", "[]");
    for ran in follow(&project, &project.run(&["init"])) {
        assert!(ran.stdout.contains("mylib is not built"), "{ran:?}");
    }
}
