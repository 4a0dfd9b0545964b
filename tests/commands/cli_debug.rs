//! A program under a debugger, and a server that is running already.

use crate::cli_support::{assert_has, expect, project, set_known};
use crate::support::{ACTOR, Project, Ran, eventually, signal, target, with};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::tcgetattr;
use serde_json::json;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};

/// Takes longer than the limits of [`hasty`], and starts the program only when told to.
const DEBUGGER: &str = r#"
    echo >>debugged
    trap 'echo interrupted' INT
    sleep 1.5
    printf '(debugger) '
    read -r word && [ "$word" = run ] || exit 3
    "$@"
    status=$?
    [ -t 0 ] && printf '(again) ' && read -r word
    exit $status
"#;

/// `limit` is `delay` or `timeout`.
fn hasty(limit: &str, client_steps: &str) -> Project {
    let limits = json!({limit: 1});
    let project = Project::new([with(target("a", "out:ready serve", client_steps), limits)]);
    project.write("debugger", DEBUGGER);
    project
}

fn debug(project: &Project, side: &str) -> Command {
    project.command(&["run", "--debug", side, "--debugger", "sh debugger"])
}

/// A runner on a terminal, and the user's end of that.
struct User {
    runner: Child,
    terminal: File,
}

impl User {
    fn start(mut command: Command) -> Self {
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let terminal = File::from(pty::openpt(flags).unwrap());
        pty::unlockpt(&terminal).unwrap();
        let end = || pty::ioctl_tiocgptpeer(&terminal, flags).unwrap();
        Self { runner: command.stdin(end()).stdout(end()).stderr(end()).spawn().unwrap(), terminal }
    }

    fn answer(&mut self, prompt: &str, keys: &str) {
        let mut shown = String::new();
        while !shown.ends_with(prompt) {
            let mut byte = [0];
            assert!(self.terminal.read_exact(&mut byte).is_ok(), "no {prompt:?} in {shown:?}");
            shown.push(byte[0].into());
        }
        self.terminal.write_all(keys.as_bytes()).unwrap();
    }

    fn finish(mut self) -> Option<i32> {
        let code = self.runner.wait().unwrap().code();
        let modes = tcgetattr(&self.terminal).unwrap().local_modes;
        assert!(modes.contains(rustix::termios::LocalModes::ICANON), "the terminal is left raw");
        code
    }
}

#[test]
fn a_debugged_client_has_the_terminal_and_no_time_limit() {
    let project = hasty("timeout", "call out:called");
    let mut user = User::start(debug(&project, "client"));
    user.answer("[server] ready", "");
    user.answer("(debugger) ", "run\r");
    user.answer("called", "");
    user.answer("(again) ", "quit\r");
    user.answer("this is no verdict", "");
    assert_eq!((user.finish(), project.marks("debugged")), (Some(0), 1));
    assert!(!project.path().join("results.json").exists() && project.processes().is_empty());
}

#[test]
fn a_debugged_server_gets_ctrl_c_and_stays_until_the_user_quits() {
    let project = hasty("delay", "call out:called");
    let mut user = User::start(debug(&project, "server"));
    user.answer("(debugger) ", "run\r");
    user.answer("[client] called", "");
    user.answer("the client has ended", "\x03");
    user.answer("interrupted", "");
    user.answer("(again) ", "quit\r");
    user.answer("client exited 0", "");
    assert_eq!((user.finish(), project.processes()), (Some(0), vec![]));
}

#[test]
fn a_signal_ends_the_debugger_and_gives_the_terminal_back() {
    let project = hasty("delay", "call");
    let mut user = User::start(debug(&project, "server"));
    user.answer("(debugger) ", "");
    signal(user.runner.id(), libc::SIGTERM);
    assert_eq!((user.finish(), project.processes()), (Some(143), vec![]));
}

#[test]
fn without_a_terminal_the_debugger_reads_standard_input() {
    let project = hasty("timeout", "call exit:8");
    let mut runner = debug(&project, "client").stdin(Stdio::piped()).spawn().unwrap();
    runner.stdin.take().unwrap().write_all(b"run\n").unwrap();
    let ran = Ran::from(runner.wait_with_output().unwrap());
    assert!(ran.code == Some(1) && ran.stderr.contains("client exited 8"), "{ran:?}");
}

#[test]
fn a_debugged_server_that_opens_no_unix_socket_is_not_awaited_for_ever() {
    let over_tcp =
        with(target("a", "tcp serve", "tcp mark:ran call"), json!({"sockets": ["domain"]}));
    let project = Project::new([over_tcp]);
    let mut runner =
        project.command(&["run", "--debug", "server", "--debugger", "env"]).spawn().unwrap();
    eventually("the client runs", || project.marks("ran") > 0);
    signal(runner.id(), libc::SIGTERM);
    runner.wait().unwrap();
}

#[test]
fn debugging_takes_one_case_and_leaves_the_last_results_alone() {
    let project = project("call");
    expect(&project, 0, "run a-a_*");
    assert_has(&expect(&project, 1, "run --debug client").stderr, "one case, but 8 are selected");
    expect(&project, 2, "run --debug both");
    expect(&project, 2, "run --debugger gdb");
    let ran = expect(&project, 1, "run a-a_*http* --debug client --debugger no-such-debugger");
    assert_has(&ran.stdout, "no-such-debugger");
    assert_has(&expect(&project, 0, "run --rerun-failed").stdout, "nothing to run");
}

/// An actor that the test started, on loopback.
struct Server(Child, String);

impl Server {
    fn start() -> Self {
        loop {
            let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
            let mut command = Command::new(&*ACTOR);
            command.args([
                "listen",
                "out:up",
                "serve:anyone",
                &format!("--port={}", address.port()),
            ]);
            let mut server =
                Self(command.stdout(Stdio::piped()).spawn().unwrap(), address.to_string());
            // The port may have been taken meanwhile.
            if BufReader::new(server.0.stdout.take().unwrap()).lines().next().is_some() {
                return server;
            }
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

#[test]
fn clients_run_against_a_server_that_is_never_started_or_stopped() {
    let unbuilt = json!({"server": {"command": ["./absent"]}, "sockets": ["ip", "domain"]});
    let project =
        Project::new([with(target("a", "", "call"), unbuilt), target("b", "", "call exit:8")]);
    let server = Server::start();
    let run = format!("run --server-at {}", server.1);
    assert_has(&expect(&project, 1, &run).stderr, "the selection has a, b; name it with --server");
    let ran = expect(&project, 1, &format!("{run} --server a"));
    assert_has(&ran.stdout, "a-a binary buffered-ip success\na-b binary buffered-ip failure(8)\n");
    assert_has(&ran.stdout, &format!("rerun: thrift-cross run --server-at={} ", server.1));
    assert_has(&ran.stdout, "1 failed of 2 tests");
    assert_has(&expect(&project, 1, "run --rerun-failed").stderr, "give --server-at again");
    expect(&project, 0, &format!("{run} a-a_* --debug client --debugger env"));
    eventually("a connection to the server", || TcpStream::connect(&server.1).is_ok());
}

#[test]
fn a_server_that_cannot_be_reached_is_no_known_failure() {
    let project = Project::new([target("a", "serve", "call")]);
    set_known(&project, &["*".into()]);
    // Bound, so that it stays ours, but not listening.
    let socket = rustix::net::socket(
        rustix::net::AddressFamily::INET,
        rustix::net::SocketType::STREAM,
        None,
    )
    .unwrap();
    rustix::net::bind(&socket, &"127.0.0.1:0".parse::<std::net::SocketAddr>().unwrap()).unwrap();
    let address = TcpListener::from(socket);
    let address = address.local_addr().unwrap();
    let ran = expect(&project, 1, &format!("run --server-at {address}"));
    assert_has(&ran.stdout, &format!("cannot reach the server at {address}: Connection refused"));
    expect(&project, 2, "run --server-at 9090");
}

#[test]
fn a_running_server_gets_no_call_again_unless_that_is_asked_for() {
    let server = Server::start();
    let project = Project::new([target("a", "", "call mark:calls exit:8")]);
    let run = format!("run --server-at {}", server.1);
    assert_has(&expect(&project, 1, &run).stderr, "--call-again allows it");
    assert_eq!(project.marks("calls"), 1);
    expect(&project, 1, &format!("{run} --retry-count 1"));
    assert_eq!(project.marks("calls"), 3);
    expect(&project, 1, &format!("{run} --call-again"));
    assert!(project.marks("calls") > 4);
    assert!(project.json("results.json")["details"][0]["blame"].is_object());
}

#[test]
fn a_pause_makes_no_client_call_a_running_server_again() {
    let server = Server::start();
    let project = Project::new([target("a", "", "call mark:calls await:go:1 exit:8")]);
    let runner = project.command(&["run", "--server-at", &server.1]).spawn().unwrap();
    eventually("the client has called", || project.marks("calls") == 1);
    signal(runner.id(), libc::SIGTSTP);
    let state = || std::fs::read_to_string(format!("/proc/{}/status", runner.id())).unwrap();
    eventually("the runner stands still", || state().contains("(stopped)"));
    project.write("go", "\n");
    signal(runner.id(), libc::SIGCONT);
    assert_eq!(runner.wait_with_output().unwrap().status.code(), Some(1));
    assert_eq!(project.marks("calls"), 1);
}
