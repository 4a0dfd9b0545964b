//! `thrift-cross run` when its output is in trouble: floods, full folders, closed pipes, signals.

use crate::cli_support::{HTTP_FAILS, KNOWN_FILE, assert_has, expect, name, project, set_known};
use crate::support::{Project, RUNNER, Ran, eventually, signal, target, with};
use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::read::GzDecoder;
use serde_json::json;
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{FromRawFd, OwnedFd};
use std::process::Command;
use std::ptr;
use std::time::Duration;
use thrift_cross_results::{HEAD_BYTES, TAIL_BYTES};

const CLIENT_LOG: &str = "log/a-a_binary_buffered-ip_client.log";

/// Three cases, on the protocols `a`, `b` and `c`, whose clients hang after the first.
fn hanging_project() -> Project {
    let client = "out:begun call mark:begun if:protocol=b:hang if:protocol=c:hang";
    Project::new([with(target("a", "serve", client), json!({"protocols": ["a", "b", "c"]}))])
}

#[test]
fn a_flood_keeps_its_head_and_tail_and_its_verdict() {
    let project =
        Project::new([target("a", "serve", "out:first line:200000000 out:\\x0alast exit:4")]);
    let ran = expect(&project, 1, "run --junit junit.xml");
    assert_has(&ran.stdout, "failure(4)");
    assert_has(&ran.stdout, "client | last\n");
    let log = project.read(CLIENT_LOG);
    let left_out = 200_000_000 + "first\n\nlast\n".len() - HEAD_BYTES - TAIL_BYTES;
    for part in
        ["\nfirst\nxxx", &format!("x\n[thrift-cross: {left_out} bytes left out]\nx"), "xxx\nlast\n"]
    {
        assert!(log.contains(part), "no {part:?}");
    }
    assert!(ran.stdout.len() < 3000 && project.read("junit.xml").len() < 40_000);
}

#[test]
fn what_a_program_prints_stays_text_everywhere() {
    let printed = r"out:</script><!--]]>&\x00\x1b[2J\xff\x0d\xef\xbf\xbf";
    let shown = r"</script><!--]]>&\x00\x1b[2J\xff\x0d\xef\xbf\xbf";
    let project = Project::new([target("a", "serve", &format!("{printed} exit:1"))]);
    assert_has(
        &expect(&project, 1, "run --junit junit.xml").stdout,
        &format!("client | {shown}\n"),
    );
    assert_has(&project.read(CLIENT_LOG), shown);
    let junit = project.read("junit.xml");
    let junit = roxmltree::Document::parse(&junit).unwrap();
    let output = junit.descendants().find(|node| node.has_tag_name("system-out")).unwrap();
    assert_has(output.text().unwrap(), shown);

    let page = project.read("log/report.html");
    let packed = page.split_once("text/plain\">").unwrap().1.split_once('<').unwrap().0;
    let packed = BASE64_STANDARD.decode(packed).unwrap();
    let logs: serde_json::Value = serde_json::from_reader(GzDecoder::new(&*packed)).unwrap();
    assert!(logs[0][2].as_array().unwrap().contains(&shown.into()), "{logs}");
}

#[test]
fn names_and_entries_stay_text_everywhere() {
    let project = Project::new([target("a\u{202e}", "serve", "call exit:2")]);
    let entry = "gone\u{1b}[2J\u{9b}\u{7f}\u{202e}".to_string();
    set_known(&project, std::slice::from_ref(&entry));
    let assert_is_text = |what: &str, text: &str| {
        assert!(!text.contains(['\u{1b}', '\u{9b}', '\u{7f}', '\u{202e}']), "{what}: {text:?}");
        assert!(text.contains("\\xe2\\x80\\xae") || text.contains("\\u202e"), "{what}: {text}");
    };
    for words in [
        "list",
        "list --format json",
        "suite list-cases",
        "suite run",
        "run --dry-run",
        "run --server b",
        "run -v",
        "run -P merge",
        "run -U overwrite --dry-run",
    ] {
        let ran = project.run(&words.split(' ').collect::<Vec<_>>());
        assert_is_text(words, &(ran.stdout + &ran.stderr));
    }
    assert_is_text("the joined log", &project.read("log/unexpected_failures.log"));
    let printed = expect(&project, 0, "run -P merge").stdout;
    assert_eq!(serde_json::from_str::<Vec<String>>(&printed).unwrap()[1], entry);
}

/// A pipe that takes nothing more until it is read, and how much it holds.
fn full_pipe(is_blocking: bool) -> (io::PipeReader, io::PipeWriter, usize) {
    let (reader, writer) = io::pipe().unwrap();
    rustix::io::ioctl_fionbio(&writer, true).unwrap();
    let held = std::iter::from_fn(|| rustix::io::write(&writer, &[b'.'; 4096]).ok()).sum();
    rustix::io::ioctl_fionbio(&writer, !is_blocking).unwrap();
    (reader, writer, held)
}

#[test]
fn a_non_blocking_output_with_a_slow_reader_loses_nothing() {
    let project = project("call flood:300000");
    for (words, status, end) in [
        ("run --junit /dev/stdout", 0, "0 failed of 8 tests in total.\n"),
        ("run -P merge", 0, "[]\n"),
        ("list", 0, "b-b_binary_http-ip\n"),
        ("suite list-cases", 0, "b-b_binary_http-ip\n"),
        ("suite run", 0, "PASSED\n"),
        ("--version", 0, concat!(env!("CARGO_PKG_VERSION"), "\n")),
        ("list --server aa", 1, "the nearest is \"a\"\n"),
    ] {
        let (mut reader, writer, held) = full_pipe(false);
        let mut command = project.command(&words.split(' ').collect::<Vec<_>>());
        let mut runner =
            command.stderr(writer.try_clone().unwrap()).stdout(writer).spawn().unwrap();
        drop(command);
        std::thread::sleep(Duration::from_millis(300));
        let mut text = String::new();
        reader.read_to_string(&mut text).unwrap();
        assert_eq!(runner.wait().unwrap().code(), Some(status), "{words}");
        assert!(text[held..].ends_with(end), "{words}: {}", &text[held..]);
    }
}

/// Runs the command with a standard output that is never read, and gives its exit status.
fn with_blocked_output(words: &[&str], client: &str, signal_it: bool) -> Option<i32> {
    let project = Project::new([target("a", "serve", client)]);
    let (_reader, writer, _) = full_pipe(true);
    let mut runner = project.command(words).stdout(writer).spawn().unwrap();
    if signal_it {
        eventually("the client is up", || project.marks("up") > 0);
        signal(runner.id(), libc::SIGTERM);
    }
    eventually("it ends", || runner.try_wait().unwrap().is_some());
    assert_eq!(project.processes(), [0; 0]);
    runner.wait().unwrap().code()
}

#[test]
fn a_blocked_output_keeps_no_command_from_its_time_out_or_the_first_signal() {
    let hangs = "call flood:2000000 mark:up hang";
    std::thread::scope(|scope| {
        for (words, client, signal_it, status) in [
            (&["suite", "run", "--timeout", "1"][..], hangs, false, 21),
            (&["suite", "run", "--timeout", "1"], "call", false, 21),
            (&["suite", "run"], hangs, true, 1),
            (&["run"], hangs, true, 143),
        ] {
            scope.spawn(move || {
                assert_eq!(with_blocked_output(words, client, signal_it), Some(status), "{words:?}")
            });
        }
    });
}

#[test]
fn a_place_that_cannot_be_written_is_an_error_before_anything_runs() {
    let project = Project::new([target("a", "mark:started serve", "call")]);
    // Not even root can make a file in /proc.
    for flags in [
        "--output-dir /proc/sys",
        "--output-dir tests.json/x",
        "--junit /proc/sys/j.xml",
        "--junit .",
    ] {
        let ran = expect(&project, 1, &format!("run {flags}"));
        assert!(ran.stderr.starts_with("error: cannot write ") && ran.stdout.is_empty(), "{ran:?}");
    }
    assert_has(&expect(&project, 1, "run --baseline old").stderr, "there is no old/results.json");
    assert_eq!(project.marks("started"), 0);
}

#[test]
fn a_log_that_cannot_be_written_stops_the_run_with_one_message() {
    let client = "if:protocol=a:flood:200000 if:protocol=b:hang call";
    let project =
        Project::new([with(target("a", "serve", client), json!({"protocols": ["a", "b"]}))]);
    let mut limited = Command::new("sh");
    limited
        .args(["-c", "ulimit -f 100 && exec \"$0\" run -j2", RUNNER])
        .current_dir(project.path());
    let ran = Ran::from(limited.output().unwrap());
    assert_eq!((ran.code, ran.stderr.lines().count()), (Some(1), 1), "{ran:?}");
    assert_has(
        &ran.stderr,
        "error: cannot write ./log/a-a_a_buffered-ip_client.log: File too large",
    );
    let results = project.json("results.json");
    assert_eq!((&results["partial"], &results["results"][0][5]), (&json!(true), &json!(true)));
    assert_eq!(project.processes(), [0; 0]);
}

#[test]
fn a_closed_standard_output_ends_the_run_quietly() {
    let project = hanging_project();
    let (reader, writer) = io::pipe().unwrap();
    drop(reader);
    let ran = Ran::from(project.command(&["run", "-j1"]).stdout(writer).output().unwrap());
    assert_eq!((ran.code, &*ran.stderr), (Some(141), ""));
    assert_eq!(project.json("results.json")["partial"], true);
    assert_eq!(project.processes(), [0; 0]);
}

#[test]
fn a_full_standard_output_is_an_error() {
    let full = File::options().write(true).open("/dev/full").unwrap();
    let ran = Ran::from(project("call").command(&["run"]).stdout(full).output().unwrap());
    assert_eq!(ran.code, Some(1));
    assert_has(&ran.stderr, "cannot write to standard output: No space left");
}

#[test]
fn an_interrupted_run_writes_what_it_has() {
    let project = hanging_project();
    let unfinished = "a-a_c_buffered-ip".to_string();
    set_known(&project, std::slice::from_ref(&unfinished));
    let runner = project.command(&["run", "-j1", "--junit=junit.xml"]).spawn().unwrap();
    eventually("the second client", || project.marks("begun") == 2);
    signal(runner.id(), libc::SIGTERM);
    let ran = Ran::from(runner.wait_with_output().unwrap());
    assert_eq!(ran.code, Some(143), "{ran:?}");
    assert_has(&ran.stdout, "The run was interrupted, so the results are partial.");
    assert_has(&ran.stdout, "0 failed of 1 tests in total.");
    let results = project.json("results.json");
    assert_eq!(
        (&results["partial"], results["interrupted"].as_array().unwrap().len()),
        (&json!(true), 2)
    );
    assert_has(&project.read("log/a-a_b_buffered-ip_client.log"), "\nbegun\n");
    assert_has(&project.read("junit.xml"), "errors=\"2\"");
    assert_has(&expect(&project, 0, "run -U overwrite").stderr, "interrupted");
    assert_eq!(project.json(KNOWN_FILE), json!([unfinished]));
}

#[test]
fn the_results_from_before_a_killed_run_do_not_pass_for_its_own() {
    let project = hanging_project();
    expect(&project, 0, "run -R _a_ --shard 1/1");
    let mut runner = project.command(&["run", "-j1", "-R", "_b_"]).spawn().unwrap();
    eventually("the second client", || project.marks("begun") == 2);
    runner.kill().unwrap();
    runner.wait().unwrap();
    for words in ["run --rerun-failed", "run -U overwrite", "merge . --output-dir all"] {
        assert_has(&expect(&project, 1, words).stderr, "was killed or is still going");
    }
    expect(&project, 0, "run -R _a_");
    expect(&project, 0, "run --rerun-failed");
}

#[test]
fn a_log_names_a_leftover_once_and_output_may_look_like_a_heading() {
    let script = "sleep 60 & echo one; echo '=== Attempt 2'; exit 1";
    let client = json!({"client": {"command": ["sh", "-c", script]}});
    let project = Project::new([with(target("a", "serve", "call"), client)]);
    assert_has(&expect(&project, 1, "run").stdout, "client | one\n client | === Attempt 2\n");
    assert_eq!(project.read(CLIENT_LOG).to_lowercase().matches("left behind").count(), 1);
}

/// What `run` shows on a terminal.
fn on_terminal(project: &Project, no_colour: &str) -> String {
    let mut outer = 0;
    let mut inner = 0;
    let size = libc::winsize { ws_row: 40, ws_col: 120, ws_xpixel: 0, ws_ypixel: 0 };
    // SAFETY: the pointers are valid or null, and the two new descriptors have no other owner.
    let (mut screen, terminal) = unsafe {
        assert_eq!(libc::openpty(&mut outer, &mut inner, ptr::null_mut(), ptr::null(), &size), 0);
        assert_eq!(libc::fcntl(inner, libc::F_SETFD, libc::FD_CLOEXEC), 0);
        (File::from_raw_fd(outer), OwnedFd::from_raw_fd(inner))
    };
    let mut command = project.command(&["run"]);
    command
        .env("TERM", "xterm")
        .env_remove("CLICOLOR")
        .env_remove("CLICOLOR_FORCE")
        .env_remove("NO_COLOR");
    if !no_colour.is_empty() {
        command.env("NO_COLOR", no_colour);
    }
    let mut runner = command.stdout(terminal).spawn().unwrap();
    drop(command);
    let mut shown = Vec::new();
    // This ends in EIO, once the runner has closed its side.
    let _ = screen.read_to_end(&mut shown);
    assert_eq!(runner.wait().unwrap().code(), Some(1));
    String::from_utf8(shown).unwrap()
}

#[test]
fn a_terminal_gets_a_bar_and_failures_in_colour_unless_that_is_refused() {
    let project = project(HTTP_FAILS);
    let red = "\x1b[31m";
    assert!(on_terminal(&project, "").contains(red));
    let plain = on_terminal(&project, "1");
    assert!(!plain.contains(red) && !plain.contains("success"), "{plain}");
    assert_has(&plain, "/8, ");
    assert_has(&plain, " passed, ");
    assert_has(&plain, "failure(8)\r\n client exited 8: exceptions\r\n");
    assert_has(&plain, &name("a-b", "http"));
}
