//! An output folder says which run it holds, and writing results destroys nothing else.

use crate::cli_support::{HTTP_FAILS, KNOWN_FILE, assert_has, expect, name, project, set_known};
use crate::support::{Project, RUNNER, Ran, eventually, target, with};
use serde_json::json;
use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::process::{Child, Command};

const UNFINISHED: &str = "was refused, was killed or is still going";
const CLIENT_LOG: &str = "log/a-a_binary_framed-ip_client.log";

fn shell(project: &Project, script: &str) -> Ran {
    let mut shell = Command::new("sh");
    shell.args(["-c", script, RUNNER]).current_dir(project.path()).output().unwrap().into()
}

#[track_caller]
fn assert_unfinished(project: &Project, folder: &str) {
    for words in
        ["run --rerun-failed --output-dir", "run -P merge --output-dir", "merge --output-dir all"]
    {
        assert_has(&expect(project, 1, &format!("{words} {folder}")).stderr, UNFINISHED);
    }
}

#[test]
fn after_any_refusal_the_earlier_results_do_not_pass() {
    let project = project("call");
    project.write("broken/tests.json", "[{");
    for (status, flags) in [
        (1, "--server typo"),
        (1, "-R nothing"),
        (1, "--config broken"),
        (1, "--config missing.json"),
        (1, "--baseline missing"),
        (2, "--sever a"),
        (2, "-j many -s"),
        (2, "-vjP"),
        (2, "--client-arg -P --sever a"),
        (2, "--builtin --config ."),
    ] {
        expect(&project, 0, "run -R a-a --shard 1/1 --output-dir s --junit junit.xml");
        expect(&project, status, &format!("run {flags} --output-dir s --junit junit.xml"));
        assert_unfinished(&project, "s");
        assert_has(&project.read("junit.xml"), "errors=\"1\"");
    }
    for (status, words) in [
        (1, "run --junit . --output-dir s"),
        (1, "merge missing --output-dir s"),
        (2, "merge missing --strikt --output-dir s"),
        (1, "suite run --server typo --output-dir s"),
        (1, "suite run --test-filter nothing --output-dir s"),
        (2, "suite run --count 0 --output-dir s"),
        (1, "suite serve --listen tests.json --output-dir s"),
    ] {
        expect(&project, 0, "run -R a-a --shard 1/1 --output-dir s");
        expect(&project, status, words);
        assert_unfinished(&project, "s");
    }
}

#[test]
fn the_default_folder_is_known_although_its_matrix_is_broken() {
    let project = project("call");
    let matrix = project.read("tests.json");
    expect(&project, 0, "run -R a-a");
    project.write("tests.json", "[{");
    expect(&project, 1, "run");
    project.write("tests.json", matrix);
    assert_unfinished(&project, ".");
}

#[test]
fn a_refused_command_that_only_reads_spoils_nothing_and_a_refused_run_makes_no_folder() {
    let project = project("call");
    expect(&project, 1, "run --server typo");
    assert!(!project.path().join("log").exists());
    expect(&project, 0, "run -R a-a");
    for (status, flags) in [
        (2, "-U mrege"),
        (2, "-vP mrege"),
        (2, "-svUmrege"),
        (2, "-xP merge"),
        (2, "--p mrege"),
        (2, "--u=mrege"),
        (2, "--pint-expected-failures merge"),
        (2, "-vP merge --sever a"),
        (2, "--shard 1/2 -vU merge"),
        (2, "--d -j many"),
        (2, "--dyr-run"),
        (2, "-dry-run"),
        (2, "--debug both"),
        (2, "--sever a --help"),
        (2, "--rerun-faild"),
        (1, "--rerun-failed -R nothing"),
        (1, "--dry-run -R nothing"),
        (0, "--help"),
    ] {
        expect(&project, status, &format!("run {flags}"));
        expect(&project, 0, "run --rerun-failed");
    }
    for words in ["hlep run", "list --sever a", "explain -x", "suite list-cases --output-dir ."] {
        expect(&project, 2, words);
        expect(&project, 0, "run --rerun-failed");
    }
}

/// A run whose one client waits for the file `go`, and then fails.
fn waiting(project: &Project, words: &[&str]) -> Child {
    let matrix = json!([target("a", "serve", "call mark:up await:go:1 exit:2")]);
    project.write("waits/tests.json", matrix.to_string());
    let runner =
        project.command(&[words, &["--config=waits", "--output-dir=out"]].concat()).spawn();
    eventually("the client is up", || project.marks("waits/up") == 1);
    runner.unwrap()
}

#[test]
fn a_folder_has_one_writer_at_a_time() {
    for first in [&["run"][..], &["suite", "run"]] {
        let project = project("call");
        expect(&project, 0, "run -R a-a --shard 1/1 --output-dir s");
        let runner = waiting(&project, first);
        for second in ["run", "run --rerun-failed", "suite run", "merge s"] {
            let ran = expect(&project, 1, &format!("{second} --output-dir out"));
            assert_has(&ran.stderr, "another run is writing to out");
        }
        project.write("waits/go", "\n");
        assert_eq!(runner.wait_with_output().unwrap().status.code(), Some(1));
        assert_eq!(project.json("out/results.json")["results"][0][7], 2);
    }
}

#[test]
fn a_killed_run_leaves_nothing_green() {
    for (words, errors) in [(&["run", "--junit=junit.xml"][..], 1), (&["suite", "run"], 0)] {
        let project = project("call");
        expect(&project, 0, "run -R a-a --shard 1/1 --output-dir out --junit junit.xml");
        let mut runner = waiting(&project, words);
        runner.kill().unwrap();
        runner.wait().unwrap();
        eventually("everything ends", || project.processes().is_empty());
        assert_has(&project.read("junit.xml"), &format!("errors=\"{errors}\""));
        let ran = expect(&project, 1, "run --rerun-failed --config waits --output-dir out");
        // The component may have had the time to write what it had.
        assert!(
            ran.stderr.contains(UNFINISHED) || ran.stderr.contains("was interrupted"),
            "{ran:?}"
        );
    }
}

#[test]
fn a_killed_suite_run_keeps_its_finished_batches_as_partial_results() {
    let protocols: Vec<_> = (100..201).map(|number| format!("p{number}")).collect();
    let client = "call if:p100:exit:2 if:p200:mark:up if:p200:hang";
    let project =
        Project::new([with(target("a", "serve", client), json!({"protocols": protocols}))]);
    let mut runner = project.command(&["suite", "run", "--output-dir=."]).spawn().unwrap();
    eventually("the third batch is running", || project.marks("up") == 1);
    runner.kill().unwrap();
    runner.wait().unwrap();
    eventually("everything ends", || project.processes().is_empty());
    let results = thrift_cross_results::Results::read(project.path()).unwrap();
    assert_eq!((results.judged.len(), results.partial), (100, true));
    assert_has(&expect(&project, 0, "run -P overwrite").stdout, "a-a_p100_buffered-ip");
}

#[test]
fn updates_of_the_known_failures_wait_for_each_other() {
    let project = project(HTTP_FAILS);
    expect(&project, 1, "run --server a");
    let other_update = File::open(project.path()).unwrap();
    other_update.lock().unwrap();
    let update = project.command(&["run", "-U", "merge"]).spawn().unwrap();
    let is_waiting =
        |line: &str| line.contains("->") && line.contains(&format!(" {} ", update.id()));
    eventually("it waits", || fs::read_to_string("/proc/locks").unwrap().lines().any(is_waiting));
    set_known(&project, &[name("b-b", "http")]);
    other_update.unlock().unwrap();
    assert!(update.wait_with_output().unwrap().status.success());
    assert_eq!(project.json(KNOWN_FILE), json!([name("a-b", "http"), name("b-b", "http")]));
}

#[test]
fn an_update_keeps_a_link_and_an_owner_and_refuses_a_read_only_file() {
    let project = project(HTTP_FAILS);
    expect(&project, 1, "run --server a");
    let link = project.path().join(KNOWN_FILE);
    let file = project.path().join("shared/known.json");
    symlink("shared/known.json", &link).unwrap();
    assert_has(&expect(&project, 1, "run -U merge").stderr, "No such file");
    fs::create_dir(file.parent().unwrap()).unwrap();
    expect(&project, 0, "run -U merge");
    assert!(link.is_symlink());
    assert_eq!(project.json("shared/known.json"), json!([name("a-b", "http")]));

    if chown(&file, Some(12345), Some(54321)).is_err() {
        crate::support::not_tested("keeping a file's owner, as only root can give one away");
    }
    fs::set_permissions(&file, Permissions::from_mode(0o640)).unwrap();
    let facts = || fs::metadata(&file).map(|it| (it.uid(), it.gid(), it.mode())).unwrap();
    let before = facts();
    expect(&project, 0, "run -U overwrite");
    assert_eq!(facts(), before);

    set_known(&project, &[]);
    fs::set_permissions(&file, Permissions::from_mode(0o444)).unwrap();
    assert_has(&expect(&project, 1, "run -U merge").stderr, "cannot write");
    assert_eq!(project.read(KNOWN_FILE), "[]");
}

#[test]
fn junit_is_added_to_a_stream_and_replaces_only_junit() {
    let project = project("call");
    for (redirection, start) in [
        ("/dev/stdout >> ci.log", "before\n"),
        ("/dev/stderr 2>> ci.log", "before\n"),
        ("/dev/fd/3 3>> ci.log", "before\n"),
        ("ci.log >> ci.log", "before\n"),
        ("/dev/stdout > ci.log", "server-client:"),
        ("/dev/stdout | cat > ci.log", "server-client:"),
    ] {
        project.write("ci.log", "before\n");
        let ran = shell(&project, &format!("\"$0\" run -R a-a --junit {redirection}"));
        let log = project.read("ci.log");
        assert!(ran.code == Some(0) && log.starts_with(start), "{redirection}: {ran:?} {log}");
        let xml = &log[log.find("<?xml").unwrap()..log.find("</testsuites>").unwrap()];
        assert_eq!(xml.matches("<testcase").count(), 2, "{redirection}");
        assert_has(&(log + &ran.stdout), "0 failed of 2 tests");
    }
    project.write("notes.xml", "<notes/>");
    for file in ["tests.json", "notes.xml", "ci.log", KNOWN_FILE] {
        let before = fs::read(project.path().join(file)).ok();
        assert_has(&expect(&project, 1, &format!("run --junit {file}")).stderr, "cannot write");
        assert_eq!(fs::read(project.path().join(file)).ok(), before);
    }
}

#[test]
fn a_run_changes_no_file_through_a_link() {
    let project = project(HTTP_FAILS);
    expect(&project, 1, "run --output-dir first");
    let script = "cp -a first copy && cp -al first hard && cp -as \"$PWD/first\" soft && \
        for folder in hard soft; do \"$0\" run --client-arg=-new --output-dir $folder; done; \
        diff -r first copy";
    let ran = shell(&project, script);
    assert_eq!(ran.code, Some(0), "{ran:?}");
    for folder in ["hard", "soft"] {
        assert_has(&project.read(&format!("{folder}/{CLIENT_LOG}")), "-new");
    }
}

#[test]
fn only_a_runners_results_are_replaced() {
    let project = project("call");
    for other in ["notes", "[1]", r#"{"results": []}"#, "{\"a\": 1}\n{\"a\": 2}\n"] {
        project.write("results.json", other);
        for words in ["run", "suite run --output-dir ."] {
            assert_has(
                &expect(&project, 1, words).stderr,
                "not written by thrift-cross or test.py",
            );
        }
        assert_eq!(project.read("results.json"), other);
    }
    let upstream =
        json!({"date": "", "revision": "", "platform": "Linux", "duration": "1", "results": []});
    for ours in [upstream.to_string(), String::new()] {
        project.write("results.json", ours);
        assert_eq!(expect(&project, 0, "run -R a-a").stderr, "");
    }
    project.write("results.json", "{\"date\": \"cut sh");
    assert_has(&expect(&project, 0, "run -R a-a").stderr, "kept as ./log/damaged_results.json");
    assert_eq!(project.read("log/damaged_results.json"), "{\"date\": \"cut sh");
}

#[test]
fn merge_changes_no_shard_by_whatever_path() {
    let project = project("call");
    expect(&project, 0, "run -R a-a --shard 1/1 --output-dir s");
    let setup = "cp -a s copy && ln -s s alias && mkdir logs files && ln -s ../s/log logs/log && \
        cp -as \"$PWD/s/log\" files";
    assert_eq!(shell(&project, setup).code, Some(0));
    for output in ["alias", "s/new/..", "new/../alias", "logs", "s/log"] {
        let ran = expect(&project, 1, &format!("merge s --output-dir {output}"));
        assert_has(&ran.stderr, "cannot also be the output");
    }
    expect(&project, 0, "merge s --output-dir files");
    assert_eq!(shell(&project, "diff -r s copy").code, Some(0));

    // The shard's logs are links to those of the output.
    assert_eq!(shell(&project, "rm -r s/log && cp -as \"$PWD/files/log\" s").code, Some(0));
    expect(&project, 0, "merge s --output-dir files");
    assert_eq!(
        project.read(&format!("s/{CLIENT_LOG}")),
        project.read(&format!("copy/{CLIENT_LOG}"))
    );
}

#[test]
fn logs_have_names_that_an_artifact_store_takes() {
    let sockets = json!({"sockets": ["a:b", "\u{202e}c", "d*", "<\"|e?>"]});
    let project = Project::new([with(target("a", "serve", "call exit:2"), sockets)]);
    expect(&project, 1, "run --shard 1/1 --output-dir s");
    expect(&project, 1, "merge s --output-dir all");
    let results = project.json("all/results.json");
    let paths =
        results["results"].as_array().unwrap().iter().map(|row| row[8]["client"].as_str().unwrap());
    let paths: std::collections::BTreeSet<_> = paths.collect();
    assert_eq!(paths.len(), 4);
    for path in paths {
        assert!(!path.contains([':', '*', '<', '>', '"', '|', '?', '\u{202e}']), "{path}");
        assert_has(&project.read(&format!("all/{path}")), "client exited 2");
    }
}

#[test]
fn a_kill_during_the_diagnosis_loses_no_verdict() {
    let interfaces: [&[&str]; 2] = [&["run", "--junit=junit.xml"], &["suite", "run"]];
    for interface in interfaces {
        // The client of `b` fails, and hangs when it is started again for the diagnosis.
        let mut fails = target("b", "", "call first:1:runs:exit:3 mark:diagnosed hang");
        fails.as_object_mut().unwrap().remove("server");
        let project = Project::new([target("a", "serve", "call"), fails]);
        let one_at_a_time = if interface[0] == "run" { "--jobs=1" } else { "--parallel=1" };
        let flags = ["--output-dir=out", one_at_a_time];
        let mut runner = project.command(&[interface, &flags].concat()).spawn().unwrap();
        eventually("the diagnosis runs", || project.marks("diagnosed") > 0);
        runner.kill().and_then(|()| runner.wait()).unwrap();
        eventually("no process is left", || project.processes().is_empty());

        let results = thrift_cross_results::Results::read(&project.path().join("out")).unwrap();
        let mut codes: Vec<_> = results.judged.iter().map(|case| case.code).collect();
        codes.sort_unstable();
        assert_eq!(codes, [0, 3], "{interface:?}");
        // Only `run` knows that no further case was to come.
        assert_eq!(results.partial, interface[0] == "suite");
        if interface[0] == "run" {
            assert_has(&project.read("junit.xml"), r#"tests="2""#);
            assert_has(&project.read("junit.xml"), "client exited 3");
        }
    }
}
