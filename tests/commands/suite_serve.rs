//! `suite serve` on real processes, driven by a client that knows only the wire format.

use crate::support::{Project, eventually, signal, target, with};
use crate::wire_client::{Channel, FAILED, GET_TESTS, PASSED, SKIPPED, header, read_all};
use rustix::process::{Resource, Rlimit, setrlimit};
use serde_json::{Value, json};
use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::time::Duration;
use thrift_cross_suite::OUTPUT_CAP;

const A: &str = "a-a_binary_buffered-ip";
const B: &str = "b-b_binary_buffered-ip";
const LISTEN: [&str; 4] = ["suite", "serve", "--listen", "socket"];

struct Served {
    project: Project,
    server: Child,
}

impl Served {
    /// The target `a` has a client with these steps, and `b` one that passes.
    fn new(client_steps: &str) -> Self {
        Self::of([target("a", "serve", client_steps), target("b", "serve", "call")])
    }

    fn of(targets: impl IntoIterator<Item = Value>) -> Self {
        let project = Project::new(targets);
        Self { server: start(&project, &[]), project }
    }

    fn connect(&self) -> Channel {
        Channel::connect(&self.project.path().join("socket")).unwrap()
    }

    fn passes_b(&self) -> bool {
        self.connect().run(&[B], None).all_cases()[0].listener.status() == Some(PASSED)
    }

    fn programs(&self) -> usize {
        self.project.processes().len() - 1
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

/// Returns once the server says that it listens.
fn start(project: &Project, flags: &[&str]) -> Child {
    spawn(project.command(&[&LISTEN, flags].concat()))
}

fn spawn(mut command: Command) -> Child {
    let mut server = command.spawn().unwrap();
    let mut line = String::new();
    BufReader::new(server.stderr.as_mut().unwrap()).read_line(&mut line).unwrap();
    assert_eq!(line, "serving fuchsia.test.Suite on socket\n");
    server
}

/// What a client's `flood` of this many bytes becomes.
fn marked(bytes: usize) -> String {
    format!("[client] {}\n", "x".repeat(99)).repeat(bytes / 100)
}

#[test]
fn lists_and_runs() {
    let project = Project::new([
        target("a", "out:up serve", "call err:no exit:2"),
        target("b", "serve", "call"),
    ]);
    project.write("known_failures_Linux.json", json!([B]).to_string());
    let served =
        Served { server: start(&project, &["--regex=a-a|b-b", "--output-dir=out"]), project };
    let suite = served.connect();
    let iterator = suite.get_tests();
    assert_eq!(iterator.get_next(), [(A.into(), true), (B.into(), false)]);
    assert_eq!((iterator.get_next(), iterator.get_next()), (vec![], vec![]));

    let cases = suite.run(&[A, "nothing", B, A], Some(1)).all_cases();
    let seen: Vec<_> =
        cases.iter().map(|it| (&*it.name, &*it.tag, it.listener.status().unwrap())).collect();
    assert_eq!(
        seen,
        [(A, "0", FAILED), ("nothing", "1", FAILED), (B, "2", SKIPPED), (A, "3", FAILED)]
    );
    assert_eq!(read_all(&cases[0].out), "[server] up\n");
    let why = read_all(&cases[0].err);
    assert!(why.starts_with("[client] no\n[thrift-cross] client exited 2\n"), "{why}");
    assert_ne!(served.project.json("out/results.json")["results"], json!([]));
}

#[test]
fn output_is_live() {
    let served = Served::new("out:early await:go:1 call");
    let listener = served.connect().run(&[A], None);
    let case = listener.next_case().unwrap();
    assert_eq!(BufReader::new(&case.out).lines().next().unwrap().unwrap(), "[client] early");
    served.project.write("go", "\n");
    assert_eq!(case.listener.status(), Some(PASSED));
}

#[test]
fn a_stalled_reader_holds_nothing_up_and_can_read_it_all_later() {
    let served = Served::new("flood:16000000 errflood:1000000 call");
    let cases = served.connect().run(&[A, B], Some(1)).all_cases();
    assert!(cases.iter().all(|case| case.listener.status() == Some(PASSED)));
    assert!(served.passes_b());
    assert!(read_all(&cases[0].out) == marked(16_000_000));
    assert!(read_all(&cases[0].err).starts_with(&marked(1_000_000)));
}

#[test]
fn stalled_readers_do_not_fill_memory() {
    let served = Served::new("flood:16000000 call");
    let unread = served.connect().run(&[A; 6], None).all_cases();
    assert!(unread.iter().all(|case| case.listener.status() == Some(PASSED)));
    let status = fs::read_to_string(format!("/proc/{}/status", served.server.id())).unwrap();
    let line = status.lines().find(|line| line.starts_with("RssAnon:")).unwrap();
    let kilobytes: usize = line.split_whitespace().nth(1).unwrap().parse().unwrap();
    assert!(kilobytes < 32_000, "{line}");
}

#[test]
fn stalled_readers_do_not_use_up_the_descriptors() {
    let project = Project::new([target("a", "serve", "flood:600000 errflood:600000 call")]);
    let mut command = project.command(&LISTEN);
    let limit = Rlimit { current: Some(96), maximum: Some(96) };
    // SAFETY: the hook makes one system call and allocates nothing.
    unsafe { command.pre_exec(move || Ok(setrlimit(Resource::Nofile, limit)?)) };
    let served = Served { server: spawn(command), project };
    let unread = served.connect().run(&[A; 40], None).all_cases();
    let statuses: Vec<_> = unread.iter().map(|case| case.listener.status()).collect();
    assert_eq!(statuses, [Some(PASSED); 40]);
    let oldest = read_all(&unread[0].out);
    let whole = marked(600_000);
    assert!(oldest.len() < whole.len() && whole.starts_with(&oldest));
    assert!(unread.iter().skip(1).any(|case| read_all(&case.out) == whole));
}

#[test]
fn a_slow_reader_loses_nothing() {
    let served = Served::new("flood:2000000 call");
    let listener = served.connect().run(&[A], None);
    let case = listener.next_case().unwrap();
    let mut text = String::new();
    while (&case.out).take(10_000).read_to_string(&mut text).unwrap() > 0 {
        std::thread::sleep(Duration::from_millis(1));
    }
    assert!(text == marked(2_000_000));
    assert_eq!(case.listener.status(), Some(PASSED));
}

#[test]
fn a_closed_reader_changes_nothing() {
    let served = Served::new("flood:1000000 await:go:1 flood:1000000 errflood:1000 call");
    let listener = served.connect().run(&[A], None);
    let mut case = listener.next_case().unwrap();
    case.out.read_exact(&mut [0; 10]).unwrap();
    drop((case.out, case.err));
    served.project.write("go", "\n");
    assert_eq!(case.listener.status(), Some(PASSED));
    assert!(listener.next_case().is_none());
}

#[test]
fn past_the_cap_the_stream_counts_what_was_left_out() {
    let served = Served::new("line:40000000 out:end call");
    let listener = served.connect().run(&[A], None);
    let case = listener.next_case().unwrap();
    let text = read_all(&case.out);
    let [head, notice, tail] = text.lines().collect::<Vec<_>>()[..] else { panic!() };
    let [head, tail] = [head, tail].map(|line| line.strip_prefix("[client] ").unwrap());
    let left_out: usize = notice.split(' ').nth(1).unwrap().parse().unwrap();
    assert!(head.len() == OUTPUT_CAP && tail.ends_with("xend"));
    assert_eq!(head.len() + left_out + tail.len(), 40_000_003);
    assert_eq!(case.listener.status(), Some(PASSED));
}

#[test]
fn a_listener_that_is_read_late_misses_nothing() {
    let served = Served::new("call mark:reached");
    let names = [&["x"; 800][..], &[A]].concat();
    let listener = served.connect().run(&names, None);
    eventually("the last case runs", || served.project.marks("reached") == 1);
    let statuses: Vec<_> = std::iter::from_fn(|| listener.next_case())
        .map(|case| case.listener.status().unwrap())
        .collect();
    assert_eq!(statuses, [&[FAILED; 800][..], &[PASSED]].concat());
}

#[test]
fn closing_the_listener_ends_that_runs_processes() {
    let served = Served::new("daemon:mark:up+hang hang");
    let suite = served.connect();
    let listener = suite.run(&[A, A], Some(1));
    let case = listener.next_case().unwrap();
    eventually("the client is up", || served.project.marks("up") == 1);
    assert_eq!(served.programs(), 3);
    drop(listener);
    assert_eq!(case.listener.status(), None);
    eventually("the programs end", || served.programs() == 0);
    assert_eq!(suite.run(&[B], None).all_cases()[0].listener.status(), Some(PASSED));
    assert_eq!(served.project.marks("up"), 1);
}

#[test]
fn a_malformed_message_closes_only_its_channel() {
    let mut served = Served::new("await:go:1 call");
    let suite = served.connect();
    let bystander = served.connect();
    let running = suite.run(&[A], None);
    let iterator = suite.get_tests();
    let body = [0xff, 0xff, 0xff, 0xff, 0, 0, 0, 0];
    let malformed = [
        b"nonsense".to_vec(),
        [&header(0, GET_TESTS + 1)[..], &body].concat(),
        [&header(0, GET_TESTS)[..], &body, &[0; 65536]].concat(),
    ];
    for message in malformed {
        for channel in [served.connect(), suite.get_tests()] {
            assert!(channel.send_with_channel(&message).closes() && channel.closes());
        }
    }
    assert!(suite.send_with_channel(b"nonsense").closes() && suite.closes());
    served.project.write("go", "\n");
    assert_eq!(running.all_cases()[0].listener.status(), Some(PASSED));
    assert_eq!(iterator.get_next(), bystander.get_tests().get_next());
    let warning = BufReader::new(served.server.stderr.take().unwrap()).lines().next().unwrap();
    assert_eq!(warning.unwrap(), "warning: closing a Suite: the message is shorter than a header");
}

#[test]
fn several_connections_run_at_once() {
    let served = Served::new("mark:arrived await:arrived:3 call");
    let listeners = [(); 3].map(|()| served.connect().run(&[A], Some(1)));
    for listener in listeners {
        assert_eq!(listener.all_cases()[0].listener.status(), Some(PASSED));
    }
}

#[test]
fn test_programs_inherit_no_channel() {
    let served = Served::new("pid:up hang");
    let _listener = served.connect().run(&[A], None);
    eventually("the client is up", || served.project.marks("up") == 1);
    let descriptors = format!("/proc/{}/fd", served.project.read("up").trim());
    eventually("it has only its streams", || fs::read_dir(&descriptors).unwrap().count() == 3);
}

#[test]
fn a_signal_stops_it_in_good_order() {
    for number in [libc::SIGINT, libc::SIGTERM] {
        let sockets = json!({"sockets": ["domain"]});
        let mut served = Served::of([with(target("a", "serve", "mark:up hang"), sockets)]);
        let idle = served.connect();
        let listener = served.connect().run(&["a-a_binary_buffered-domain"], None);
        let case = listener.next_case().unwrap();
        eventually("the client is up", || served.project.marks("up") == 1);
        signal(served.server.id(), number);
        assert!(served.server.wait().unwrap().success());
        assert!(case.listener.status().is_none() && listener.closes() && idle.closes());
        assert!(
            served.project.processes().is_empty() && !served.project.path().join("socket").exists()
        );
    }
}

#[test]
fn the_socket_is_private_and_replaces_only_a_dead_one() {
    let mut served = Served::new("call");
    let path = served.project.path().join("socket");
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);

    let second = served.project.run(&LISTEN);
    assert_eq!(
        second.stderr,
        "error: cannot listen on socket: another program is listening there\n"
    );
    assert!(second.code == Some(1) && served.passes_b());

    served.server.kill().unwrap();
    served.server.wait().unwrap();
    assert!(path.exists());
    served.server = start(&served.project, &[]);
    assert!(served.passes_b());

    let on_a_file = served.project.run(&["suite", "serve", "--listen", "tests.json"]);
    assert!(
        on_a_file.code == Some(1) && on_a_file.stderr.contains("not a socket"),
        "{on_a_file:?}"
    );
    assert!(served.project.json("tests.json").is_array());
}
