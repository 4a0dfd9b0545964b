//! `suite run` and `suite list-cases` on real processes: ffx's flags, output and exit codes.

use crate::support::{Project, RUNNER, Ran, eventually, side, signal, target, with};
use serde_json::json;
use std::io::Read;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};

/// The server `s`, and a client of each name with its steps.
fn project(clients: &[(&str, &str)]) -> Project {
    let only = |role: &str, name: &str, steps: &str| {
        let mut target = with(target(name, "", ""), json!({ role: side(steps) }));
        target.as_object_mut().unwrap().remove(if role == "server" { "client" } else { "server" });
        target
    };
    let clients = clients.iter().map(|(name, steps)| only("client", name, steps));
    Project::new([only("server", "s", "serve")].into_iter().chain(clients))
}

fn case(client: &str) -> String {
    format!("s-{client}_binary_buffered-ip")
}

fn run(project: &Project, flags: &[&str]) -> Ran {
    project.run(&[&["suite", "run"], flags].concat())
}

/// The output with cases called by their client, and without what differs from run to run.
fn shown(project: &Project, ran: &Ran) -> String {
    let url = format!("file://{}/tests.json", project.path().canonicalize().unwrap().display());
    let text = ran.stdout.replace(&url, "URL").replace("_binary_buffered-ip", "");
    let line = |line: &str| format!("{}\n", line.split(" cd /").next().unwrap());
    text.lines().map(line).collect()
}

#[test]
fn prints_what_ffx_prints() {
    let project = project(&[("a", "call out:fine"), ("b", "err:wrong exit:10"), ("c", "call")]);
    project.write("known_failures_Linux.json", json!([case("c")]).to_string());
    let ran = run(&project, &["--parallel", "1", "--", "--no-diagnosis"]);
    let expected = "\
Running test 'URL'
[RUNNING]\ts-a
[stdout - s-a]
[client] fine
[stderr - s-a]
[thrift-cross] client: To see that it can fail, it was also started against a listener that hangs \
up (client exited 64: unknown or set-up failed).
[PASSED]\ts-a
[RUNNING]\ts-b
[stderr - s-b]
[client] wrong
[thrift-cross] client exited 10: structs, exceptions
[thrift-cross] server command:
[thrift-cross] client command:
[FAILED]\ts-b
[RUNNING]\ts-c
[stderr - s-c]
[thrift-cross] skipped: disabled, as a known failure; --run-disabled runs it
[SKIPPED]\ts-c

Failed tests: s-b
1 out of 2 attempted tests passed, 1 tests skipped...
URL completed with result: FAILED
";
    assert_eq!(shown(&project, &ran), expected);
    assert_eq!((ran.code, &*ran.stderr, project.processes()), (Some(1), "", vec![]));

    let ran = run(&project, &["--run-disabled", "--test-filter", "-s-b_*"]);
    let end = "\n2 out of 2 tests passed...\nURL completed with result: PASSED\n";
    assert!(shown(&project, &ran).ends_with(end) && ran.code == Some(0), "{ran:?}");
}

#[test]
fn the_command_of_a_failure_can_be_pasted() {
    let project = project(&[("a", "mark:ran exit:3")]);
    let ran = run(&project, &["--", "--no-diagnosis"]);
    let command =
        ran.stdout.lines().find_map(|line| line.split_once("client command: ")).unwrap().1;
    assert_eq!(Command::new("sh").args(["-c", command]).status().unwrap().code(), Some(3));
    assert_eq!(project.marks("ran"), 2);
}

#[test]
fn list_cases_prints_every_name_across_pages_and_run_takes_them_all() {
    let protocols: Vec<_> = (0..1234).map(|number| format!("p{number}")).collect();
    let names: Vec<_> =
        protocols.iter().map(|protocol| format!("a-a_{protocol}_buffered-ip")).collect();
    let project =
        Project::new([with(target("a", "serve", "call"), json!({"protocols": protocols}))]);
    project.write("known_failures_Linux.json", json!(names[1..]).to_string());
    let ran = project.run(&["suite", "list-cases"]);
    assert_eq!((ran.code, &ran.stdout), (Some(0), &project.run(&["list"]).stdout));
    assert_eq!(ran.stdout.lines().count(), names.len());
    let ran = run(&project, &[]);
    assert!(ran.stdout.contains("\n1 out of 1 attempted tests passed, 1233 tests skipped...\n"));
}

#[test]
fn selection_flags_and_filters_choose_cases() {
    let project = project(&[("a", "call"), ("b", "call"), ("c", "call")]);
    let ran = project.run(&["suite", "list-cases", "--client", "a,c", "--regex", "s-[bc]"]);
    assert_eq!(ran.stdout, case("c") + "\n");
    let ran = run(&project, &["--test-filter", "s-[ab]_*", "--test-filter", "-*-a_*"]);
    assert!(shown(&project, &ran).contains("[PASSED]\ts-b\n\n1 out of 1 tests"), "{ran:?}");

    let ran = run(&project, &["--test-filter", "s-a"]);
    assert!(ran.code == Some(1) && ran.stderr.contains("no test cases matched"), "{ran:?}");
    assert_eq!(run(&project, &["--test-filter", "s-a", "--no-cases-equals-success"]).code, Some(0));
    for usage in [["--test-filter", "[a"], ["--count", "0"], ["--parallel", "65536"]] {
        assert_eq!(run(&project, &usage).code, Some(2), "{usage:?}");
    }
}

#[test]
fn parallel_cases_overlap() {
    let waits_for_all = "mark:arrived await:arrived:3 call";
    let project = project(&[("a", waits_for_all), ("b", waits_for_all), ("c", waits_for_all)]);
    assert_eq!(run(&project, &["--parallel", "3"]).code, Some(0));
}

#[test]
fn count_repeats_the_suite_and_one_failure_fails_it() {
    let project = project(&[("a", "call first:1:runs:exit:1")]);
    let ran = run(&project, &["--count", "3", "--", "--no-diagnosis"]);
    let results = ran.stdout.lines().filter_map(|line| Some(line.split_once("result: ")?.1));
    assert_eq!(results.collect::<Vec<_>>(), ["FAILED", "PASSED", "PASSED"]);
    assert!(ran.stdout.contains("\nTest suite count 3/3\n"));
    assert!(ran.stdout.ends_with("\nOver all rounds:\n1 of 3 failed\n"), "{ran:?}");
    assert_eq!((ran.code, project.marks("runs")), (Some(1), 3));
}

#[test]
fn arguments_reach_the_suite() {
    let project = project(&[("a", "args first:1:runs:exit:1 call")]);
    let ran = run(&project, &["--", "--retry-count", "1", "--client-arg", "--extra"]);
    assert!(ran.code == Some(0) && ran.stdout.contains(" --extra\n"), "{ran:?}");
    let ran = run(&project, &["--", "--nonsense"]);
    assert!(ran.code == Some(1) && ran.stdout.contains("usage: [--retry-count N]"), "{ran:?}");
    let ran = run(&project, &["--", "--client-arg", &"x".repeat(70_000)]);
    assert!(ran.code == Some(1) && ran.stderr.contains("too long"), "{ran:?}");
}

#[test]
fn a_time_out_ends_the_programs_and_exits_21() {
    let project = project(&[("a", "hang"), ("b", "call")]);
    let ran = run(&project, &["--parallel", "1", "--timeout", "2", "--count", "2"]);
    let expected = "Running test 'URL'\n[RUNNING]\ts-a\n[TIMED_OUT]\ts-a\n\nTest suite count 1/2\n\n\
        Failed tests: s-a\n0 out of 1 tests passed...\nURL completed with result: TIMED_OUT\n\n\
        Over all rounds:\n1 of 1 failed\n";
    assert_eq!(shown(&project, &ran), expected);
    assert_eq!((ran.code, project.processes()), (Some(21), vec![]));
}

#[test]
fn an_unfinished_line_outlives_a_time_out_and_a_signal() {
    let project = project(&[("a", "call line:5 mark:up hang")]);
    // On a busy machine the client may not get that far in a short time.
    let mut runs = ["2", "8", "32"].into_iter().map(|limit| run(&project, &["--timeout", limit]));
    let ran = runs.find(|_| project.marks("up") == 1).unwrap();
    assert!(shown(&project, &ran).contains("\n[client] xxxxx\n[TIMED_OUT]\ts-a\n"), "{ran:?}");

    let child = project.command(&["suite", "run"]).spawn().unwrap();
    eventually("the client is up again", || project.marks("up") == 2);
    signal(child.id(), libc::SIGINT);
    let ran = Ran::from(child.wait_with_output().unwrap());
    assert!(ran.stdout.contains("\n[client] xxxxx\n"), "{ran:?}");
}

#[test]
fn a_bad_matrix_is_one_message() {
    let project = Project::empty();
    project.write("tests.json", "[\n{\"name\": }]");
    let message = project.run(&["list"]).stderr;
    assert!(message.contains("tests.json") && message.contains("line 2"), "{message}");
    for command in [&["run"][..], &["list-cases"], &["serve", "--listen", "socket"]] {
        let ran = project.run(&[&["suite"], command].concat());
        assert_eq!((ran.code, &*ran.stdout, &ran.stderr), (Some(1), "", &message));
    }
}

#[test]
fn what_a_program_prints_stays_text() {
    let project = project(&[("a", r"out:\x1b[2J\xff\x00\xc3\xa9 line:200000 exit:1")]);
    let ran = run(&project, &[]);
    let expected =
        format!("\n[client] \\x1b[2J\\xff\\x00\u{e9}\n[client] {}\n[stderr", "x".repeat(200_000));
    assert!(ran.stdout.contains(&expected));
}

#[test]
fn output_dir_gets_logs_and_results() {
    let project = project(&[("a", "call out:logged"), ("b", "exit:4")]);
    assert_eq!(run(&project, &["--output-dir", "out"]).code, Some(1));
    let results = project.json("out/results.json");
    let codes: Vec<_> = results["results"].as_array().unwrap().iter().map(|row| &row[7]).collect();
    assert_eq!(codes, [0, 4]);
    assert!(project.read(&format!("out/log/{}_client.log", case("a"))).contains("logged"));
    assert!(project.read("out/log/unexpected_failures.log").contains(&case("b")));

    let ran = run(&project, &["--output-dir", "tests.json/out"]);
    assert!(ran.code == Some(1) && ran.stderr.lines().count() == 1, "{ran:?}");
}

#[test]
fn its_results_are_the_record_that_run_writes() {
    let project = project(&[("a", "call")]);
    let git = "git init -q && git -c user.name=n -c user.email=e commit -q --allow-empty -m m";
    let mut shell = Command::new("sh");
    let has_git = shell.args(["-c", git]).current_dir(project.path()).status().unwrap().success();
    if !has_git {
        crate::support::not_tested("the revision in the results, as git cannot be used");
    }
    // The second shard has no case.
    for shard in ["--shard=1/2", "--shard=2/2"] {
        let flags = ["--config=.", shard];
        let arguments = ["--server-arg=-s", "--client-arg=-c"];
        project.run(&[&["run", "--output-dir=run"], &flags[..], &arguments].concat());
        run(&project, &[&["--output-dir=suite"], &flags[..], &["--"], &arguments].concat());
        let [by_run, by_suite] =
            ["run", "suite"].map(|it| project.json(&format!("{it}/results.json")));
        for key in ["revision", "platform", "partial", "run", "results", "commands"] {
            assert_eq!(by_suite[key], by_run[key], "{key}");
        }
        assert_eq!(by_suite["revision"] != "", has_git);
        assert_eq!(by_suite["run"]["arguments"].as_array().unwrap().len(), 3);
    }
}

#[test]
fn a_run_that_is_stopped_between_two_batches_is_partial() {
    // The first batch is quick and all skipped. Its last case floods a reader that takes nothing,
    // so the second batch is not sent although the component has finished the first.
    let protocols: Vec<_> = (100..151).map(|number| format!("p{number}")).collect();
    let known: Vec<_> = protocols[..49].iter().map(|it| format!("a-a_{it}_buffered-ip")).collect();
    let client = "call flood:2000000";
    let project =
        Project::new([with(target("a", "serve", client), json!({"protocols": protocols}))]);
    project.write("known_failures_Linux.json", json!(known).to_string());
    let child = project.command(&["suite", "run", "--output-dir", "."]).spawn().unwrap();
    let log = project.path().join("log/a-a_p149_buffered-ip_client.log");
    eventually("the first batch has run", || log.exists());
    signal(child.id(), libc::SIGTERM);
    assert_eq!(child.wait_with_output().unwrap().status.code(), Some(1));

    let results = project.json("results.json");
    let count = |key: &str| results[key].as_array().unwrap().len();
    assert_eq!(["results", "skipped", "interrupted"].map(count), [1, 49, 0]);
    assert_eq!(results["partial"], true);
    assert!(project.run(&["run", "--rerun-failed"]).stderr.contains("was interrupted"));
}

/// A run, in a process group of its own, whose client hangs beside a daemon that it started.
fn hanging() -> (Project, Child) {
    let project = project(&[("a", "daemon:mark:up+hang hang")]);
    let child = project.command(&["suite", "run"]).process_group(0).spawn().unwrap();
    eventually("the client is up", || project.marks("up") == 1);
    (project, child)
}

#[test]
fn a_signal_cancels_the_run() {
    for number in [libc::SIGINT, libc::SIGTERM] {
        let (project, child) = hanging();
        signal(child.id(), number);
        let ran = Ran::from(child.wait_with_output().unwrap());
        let end = "[CANCELLED]\ts-a\n\n0 out of 1 tests passed...\nURL was cancelled before completion.\n";
        assert!(shown(&project, &ran).ends_with(end), "{ran:?}");
        assert_eq!((ran.code, project.processes()), (Some(1), vec![]));
    }
}

#[test]
fn nothing_outlives_a_killed_run() {
    let (project, mut child) = hanging();
    child.kill().unwrap();
    child.wait().unwrap();
    eventually("the component and its programs end", || project.processes().is_empty());
}

#[test]
fn a_killed_component_is_no_pass() {
    let (project, child) = hanging();
    let is_component = |pid: &i32| {
        std::fs::read_link(format!("/proc/{pid}/exe")).is_ok_and(|program| program == *RUNNER)
    };
    let others = project.processes().into_iter().filter(|&pid| pid as u32 != child.id());
    let [component] = others.filter(is_component).collect::<Vec<_>>()[..] else { panic!() };
    signal(component as u32, libc::SIGKILL);
    let ran = Ran::from(child.wait_with_output().unwrap());
    let end = "never completed:\ns-a\n0 out of 1 tests passed...\nURL completed with result: INCONCLUSIVE\n";
    assert!(shown(&project, &ran).ends_with(end), "{ran:?}");
    assert!(ran.code == Some(1) && ran.stderr.contains("SIGKILL"), "{ran:?}");
    eventually("the programs end", || project.processes().is_empty());
}

#[test]
fn a_closed_standard_output_ends_the_run_quietly() {
    let project = project(&[("a", "flood:1000000 hang")]);
    let mut child = project.command(&["suite", "run"]).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 1000]).unwrap();
    let ran = Ran::from(child.wait_with_output().unwrap());
    assert_eq!((ran.code, &*ran.stderr, project.processes()), (Some(141), "", vec![]));
}

#[test]
fn the_binary_alone_runs_the_built_in_matrix() {
    let folder = Project::empty();
    // Copied by another process: a child of another test could inherit our descriptor of the copy,
    // which could then not be executed.
    assert!(Command::new("cp").arg(RUNNER).arg(folder.path()).status().unwrap().success());
    let mut alone = Command::new(folder.path().join("thrift-cross"));
    alone.args(["suite", "run", "--builtin"]).current_dir(folder.path()).env_clear();
    let ran = Ran::from(alone.output().unwrap());
    let cases = folder.run(&["list", "--builtin"]).stdout.lines().count();
    let summary = format!("\n{cases} out of {cases} tests passed...\n");
    assert!(ran.code == Some(0) && cases >= 8 && ran.stdout.contains(&summary), "{ran:?}");
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn cases_of_like_length_are_listed_together() {
    let values = |protocols| json!({"protocols": protocols, "transports": ["s", "t"]});
    let project = Project::new([with(target("a", "serve", "call"), values(["p", "q"]))]);
    let listed = |flags: &[&str]| {
        let names = project.run(&[&["suite", "list-cases"], flags].concat()).stdout;
        names.replace("a-a_", "").replace("-ip\n", " ")
    };
    assert_eq!(listed(&[]), "p_s q_s p_t q_t ");
    let row = |protocol, transport| json!(["a", "a", protocol, transport, "ip", true, true, 0, {"server": "", "client": ""}]);
    let details = [1, 2, 3].map(|seconds| json!({"seconds": seconds}));
    let earlier =
        json!({"results": [row("p", "s"), row("p", "t"), row("q", "s")], "details": details});
    project.write("earlier.json", earlier.to_string());
    assert_eq!(listed(&["--durations", "earlier.json"]), "q_s p_t q_t p_s ");
    assert!(run(&project, &["--durations", "none.json"]).stderr.contains("none.json"));

    run(&project, &["--output-dir", "out"]);
    let mut last = project.json("out/results.json");
    last["results"] = earlier["results"].clone();
    last["details"] = earlier["details"].clone();
    project.write("out/results.json", last.to_string());
    let ran = run(&project, &["--output-dir", "out", "--parallel", "1"]);
    let started = ran.stdout.lines().filter_map(|line| line.strip_prefix("[RUNNING]\ta-a_"));
    assert_eq!(Vec::from_iter(started), ["q_s-ip", "p_t-ip", "q_t-ip", "p_s-ip"], "{ran:?}");
}

#[test]
fn a_run_that_tested_nothing_fails_unless_it_skipped_only_known_failures() {
    let unbuilt = with(target("java", "serve", "call"), json!({"workdir": "absent"}));
    let on_tcp = target("a", "tcp serve", "tcp call");
    let on_tcp = with(on_tcp, json!({"sockets": ["ip", "domain"], "delay": 1}));
    let project = Project::new([on_tcp, unbuilt]);
    let expect = |code, flags: &[&str]| {
        let ran = run(&project, flags);
        assert_eq!(ran.code, Some(code), "{flags:?} {ran:#?}");
        assert_eq!(ran.stdout.contains("Nothing was tested"), code == 1, "{ran:#?}");
        assert_eq!(ran.stdout.ends_with("result: FAILED\n"), code == 1, "{ran:#?}");
    };
    expect(1, &["--test-filter=java-*"]);
    expect(1, &["--socket=domain"]);
    expect(0, &["--test-filter=java-*", "--shard=1/1"]);
    project.write("flaky_Linux.json", r#"["java-*"]"#);
    expect(1, &["--test-filter=java-*"]);
    project.write("known_failures_Linux.json", r#"["a-a_*"]"#);
    expect(0, &["--test-filter=a-a_*"]);
    expect(1, &[]);
}
