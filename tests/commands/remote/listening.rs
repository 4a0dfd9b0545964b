//! The path that a Fuchsia device takes: a packaged matrix, and the agent as a Run argument.

use super::{Places, both_ways};
use crate::support::{Project, Ran, eventually, signal, target, with};
use serde_json::json;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command};

pub struct Listening {
    pub process: Child,
    pub address: String,
    pub token: String,
}

impl Listening {
    pub fn start(project: &Project) -> Self {
        let mut process = project.command(&["agent", "--listen=127.0.0.1:0"]).spawn().unwrap();
        let lines = BufReader::new(process.stdout.take().unwrap()).lines().skip(1).take(2);
        let lines: Vec<_> = lines.map(Result::unwrap).collect();
        let (start, argument) = lines[1].split_once(" -- --agent ").unwrap();
        let (address, token) = argument.split_once('/').unwrap();
        let port = address.strip_prefix("127.0.0.1:").unwrap();
        assert_eq!(lines[0], format!("  ffx forward '{address}<={port}'"));
        assert!(
            start.starts_with("  ffx test run --realm /core/testing/system-tests 'fuchsia-pkg:")
        );
        Self { process, address: address.into(), token: token.into() }
    }

    fn argument(&self) -> String {
        format!("--agent={}/{}", self.address, self.token)
    }
}

impl Drop for Listening {
    fn drop(&mut self) {
        signal(self.process.id(), libc::SIGTERM);
        self.process.wait().unwrap();
    }
}

impl Places {
    pub fn packaged_command(&self, arguments: &[&str]) -> Command {
        let packaged: &[&str] = &["--remote-matrix=host=host.json", "--"];
        let packaged = &packaged[..if self.interface == ["run"] { 1 } else { 2 }];
        self.here.command(&[self.interface, packaged, arguments].concat())
    }

    pub fn run_packaged(&self, arguments: &[&str]) -> Ran {
        self.packaged_command(arguments).output().unwrap().into()
    }

    pub fn expect_packaged(&self, ran: &Ran, words: &str) {
        self.expect(ran, &[("a-a", ""), ("a-b@host", words), ("b@host-a", words)]);
    }
}

pub fn packaged(test: impl Fn(&Places, &Listening) + Sync) {
    let host = target("b", "serve", "call");
    both_ways(&[target("a", "serve", "call")], std::slice::from_ref(&host), |places| {
        // Laid out otherwise than the agent's, and saved on Windows.
        places.here.write("host.json", format!("\u{feff}[\r\n{host}\r\n]"));
        test(places, &Listening::start(&places.there));
    });
}

fn assert_no_token(places: &Places, ran: &Ran, token: &str) {
    let logs = std::fs::read_dir(places.here.path().join("log")).unwrap();
    let files =
        logs.map(|entry| std::fs::read_to_string(entry.unwrap().path()).unwrap_or_default());
    let mut texts =
        files.chain([places.here.read("results.json"), ran.stdout.clone(), ran.stderr.clone()]);
    assert!(!texts.any(|text| text.contains(&token[..20])));
}

#[test]
fn a_listening_agent_serves_one_runner_after_another() {
    packaged(|places, agent| {
        for _ in 0..2 {
            let ran = places.run_packaged(&[&agent.argument()]);
            places.expect_packaged(&ran, "");
            assert_no_token(places, &ran, &agent.token);
        }
        eventually("only the agent is left", || places.there.processes().len() == 1);
        assert_ne!(Listening::start(&places.there).token, agent.token);
    });
}

#[test]
fn its_cases_are_listed_without_it_and_fail_saying_what_to_do() {
    packaged(|places, agent| {
        let listed = places.here.run(&["suite", "list-cases", "--remote-matrix=host=host.json"]);
        assert_eq!(listed.stdout.matches("@host").count(), 2);
        places.here.write("known_failures_Linux.json", r#"["a-b@host_binary_buffered-ip"]"#);
        places.expect_packaged(&places.run_packaged(&[]), "start `thrift-cross agent --listen");
        let wrong = format!("--agent={}/{}", agent.address, "0".repeat(32));
        places.expect_packaged(
            &places.run_packaged(&[&wrong]),
            "the token is that of its latest start",
        );
        let other = with(target("b", "serve", "call"), json!({"timeout": 61}));
        places.here.write("host.json", json!([other]).to_string());
        places.expect_packaged(
            &places.run_packaged(&[&agent.argument()]),
            "differs from the packaged one",
        );
    });
}

#[test]
fn no_mistake_shows_the_token() {
    packaged(|places, agent| {
        let echo = TcpListener::bind("127.0.0.1:0").unwrap();
        let at_echo = format!("--agent={}/{}", echo.local_addr().unwrap(), agent.token);
        std::thread::spawn(move || {
            let (connection, _) = echo.accept().unwrap();
            std::io::copy(&mut &connection, &mut &connection)
        });
        let no_flag = format!("{}/{}", agent.address, agent.token);
        for argument in [at_echo, format!("--agent={}", agent.token), no_flag] {
            let ran = places.run_packaged(&[&argument]);
            assert_ne!(ran.code, Some(0));
            assert_no_token(places, &ran, &agent.token);
        }
    });
}

#[test]
fn without_the_token_a_connection_gets_nothing_and_keeps_nobody_out() {
    packaged(|places, agent| {
        let connect = || TcpStream::connect(&agent.address).unwrap();
        let idle: Vec<_> = (0..100).map(|_| connect()).collect();
        let short = format!("thrift-cross runner 2 {}\n", &agent.token[..31]);
        for said in ["thrift-cross runner 2 \n", &short, "GET / HTTP/1.1\r\n", &"x".repeat(200)] {
            let mut connection = connect();
            let mut answer = Vec::new();
            connection.write_all(said.as_bytes()).unwrap();
            let _ = connection.read_to_end(&mut answer);
            assert_eq!(answer, b"");
        }
        assert_eq!((&idle[0]).read(&mut [0]).unwrap(), 0);
        assert!(
            std::fs::read_dir(format!("/proc/{}/fd", agent.process.id())).unwrap().count() < 50
        );
        places.expect_packaged(&places.run_packaged(&[&agent.argument()]), "");
    });
}

#[test]
fn it_listens_only_on_loopback() {
    let ran = Project::empty().run(&["agent", "--builtin", "--listen=0.0.0.0:0"]);
    assert!(ran.code == Some(2) && ran.stderr.contains("only on loopback"), "{ran:?}");
}

#[test]
fn a_packaged_idl_has_to_be_the_one_that_the_agent_has_now() {
    let own = |name| with(target(name, "serve", "call"), json!({"idl": "device.thrift"}));
    both_ways(&[own("a")], &[own("b")], |places| {
        places.here.write("host.json", json!([own("b")]).to_string());
        places.here.write("device.thrift", "service Device { void f(1: i32 x) }");
        places.there.write("device.thrift", "service Device {\r\n  void f(1: i32 x);\r\n}");
        let agent = Listening::start(&places.there);
        places.expect_packaged(&places.run_packaged(&[&agent.argument()]), "");
        places.there.write("device.thrift", "service Device { void f(1: i64 x) }");
        places.expect_packaged(&places.run_packaged(&[&agent.argument()]), "the IDL of the agent");
    });
}
