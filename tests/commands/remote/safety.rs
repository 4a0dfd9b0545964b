//! What a runner cannot make an agent do, shown with a runner that is written by hand.

use super::listening::Listening;
use super::{both_ways, only};
use crate::support::{Project, target, with};
use serde_json::{Value, json};
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

struct Runner {
    link: TcpStream,
    next_id: u32,
}

impl Runner {
    fn greet(agent: &Listening) -> Self {
        let mut runner = Self { link: TcpStream::connect(&agent.address).unwrap(), next_id: 0 };
        writeln!(runner.link, "thrift-cross runner 2 {}", agent.token).unwrap();
        assert_eq!(runner.read(21).unwrap(), b"thrift-cross agent 2\n");
        let length = u32::from_be_bytes(runner.read(4).unwrap().try_into().unwrap());
        runner.read(length as usize).unwrap();
        runner
    }

    fn read(&mut self, length: usize) -> Option<Vec<u8>> {
        let mut bytes = vec![0; length];
        self.link.read_exact(&mut bytes).ok().map(|()| bytes)
    }

    /// `None` if the agent closes the link.
    fn call(&mut self, call: Value) -> Option<Value> {
        self.next_id += 2;
        let json = json!({"call": [self.next_id, call]}).to_string();
        let frame = [&[0; 5][..], &(json.len() as u32).to_be_bytes(), json.as_bytes()].concat();
        self.link.write_all(&frame).unwrap();
        loop {
            let header = self.read(9)?;
            let length = u32::from_be_bytes(header[5..].try_into().unwrap());
            let payload = self.read(if header[0] < 2 { length as usize } else { 0 })?;
            let message: Value = serde_json::from_slice(&payload).unwrap_or_default();
            if message["answer"][0] == self.next_id {
                return Some(message["answer"][1].clone());
            }
        }
    }

    fn reserve(&mut self) -> u16 {
        self.call(json!("reserve")).unwrap()["Ok"].as_u64().unwrap() as u16
    }

    fn start(&mut self, port: u16, changes: Value) -> Option<Value> {
        let start = json!({
            "side": 0, "port": port, "protocol": "binary", "transport": "buffered", "socket": "ip",
            "from_partner": [], "added": [], "merge_output": true,
        });
        self.call(json!({"start": with(start, changes)}))
    }
}

#[test]
fn a_runner_can_name_only_a_side_and_generated_flags() {
    let sockets = json!({"sockets": ["ip", "domain"]});
    let project = Project::new([with(target("a", "mark:started serve", "call"), sockets)]);
    let agent = Listening::start(&project);
    let mut runner = Runner::greet(&agent);
    let port = runner.reserve();
    for changes in [
        json!({"side": 2}),
        json!({"port": 1}),
        json!({"protocol": "binary --other"}),
        json!({"transport": "framed"}),
        json!({"socket": "domain"}),
        json!({"added": ["mark:chosen"]}),
        json!({"from_partner": ["--string-limit=1 --other"]}),
    ] {
        assert!(runner.start(port, changes.clone()).unwrap()["Err"].is_object(), "{changes}");
    }
    for key in ["command", "workdir", "env"] {
        assert_eq!(Runner::greet(&agent).start(port, json!({ key: "chosen" })), None);
    }
    assert_eq!(project.marks("started"), 0);
    assert_eq!(
        runner.start(port, json!({"from_partner": ["--string-limit=50"]})),
        Some(json!({"Ok": null}))
    );
}

#[test]
fn the_relay_reaches_nothing_but_a_server_of_that_runners() {
    let project = Project::new([target("a", "hang", "hang")]);
    let agent = Listening::start(&project);
    let mut runner = Runner::greet(&agent);
    let unused = runner.reserve();
    let leased = runner.reserve();
    runner.start(leased, json!({}));
    for port in [0, unused, leased] {
        let stranger = TcpListener::bind(("127.0.0.1", port)).unwrap();
        let port = stranger.local_addr().unwrap().port();
        assert!(runner.call(json!({"connect": {"port": port}})).unwrap().get("Err").is_some());
        stranger.set_nonblocking(true).unwrap();
        assert!(stranger.accept().is_err());
    }
}

#[test]
fn extra_arguments_need_the_agents_consent() {
    let pair = target("a", "note:flags serve", "call");
    both_ways(&[only("client", pair.clone())], &[only("server", pair)], |places| {
        let flags = &["--", "--server-arg=--extra"][(places.interface == ["run"]).into()..];
        places.expect(&places.run(flags), &[("a@x-a", "--extra only with --allow-arguments")]);
        let consenting = places.command(&(places.agent() + " --allow-arguments"), flags).spawn();
        places.expect(&places.wait_for(consenting.unwrap()), &[("a@x-a", "")]);
        assert!(places.there.read("flags").ends_with(" --extra\n"));
    });
}

#[test]
fn an_agents_names_cannot_name_a_file_on_the_runner() {
    both_ways(&[target("a", "serve", "call")], &[target("../../b", "serve", "call")], |places| {
        let ran = places.run(&[]);
        assert!(
            ran.code == Some(1) && ran.stderr.contains("could not be a plain file name"),
            "{ran:?}"
        );
    });
}
