//! A server and a client of ThriftTest that are right, except for the flaw that is planted in them.
//!
//! The test or benchmark that uses this is the program too: it calls [`run_if_started_as_program`].

// Each user takes a part of this.
#![allow(dead_code)]

mod client;
mod link;
mod plan;
mod server;

pub use plan::{Flaw, Habit, Plan};

use crate::support::Project;
use serde_json::{Value, json};
use std::env;
use thrift_cross_matrix::{PerRole, Role};
use thrift_cross_wire::Stack;

/// The client's calls in which any flaw shows. It calls `testVoid` before and after them.
pub const FLAWED_METHODS: [&str; 7] =
    ["testI32", "testI64", "testString", "testDouble", "testStruct", "testList", "testMap"];

const VARIABLE: &str = "PLANTED";

/// The server `s` and the client `c`, which make one case.
#[derive(Clone, Debug)]
pub struct Pair {
    pub plans: PerRole<Plan>,
    pub protocol: &'static str,
    pub transport: &'static str,
    pub socket: &'static str,
    pub timeout_seconds: u32,
}

impl Pair {
    pub fn new(server: Plan, client: Plan) -> Self {
        Self {
            plans: PerRole { server, client },
            protocol: "binary",
            transport: "framed",
            socket: "ip",
            timeout_seconds: 60,
        }
    }

    pub fn case_name(&self) -> String {
        format!("s-c_{}_{}-{}", self.protocol, self.transport, self.socket)
    }

    /// With `arguments`, this executable runs as the program.
    pub fn project(&self, arguments: &[&str]) -> Project {
        let targets = [("s", Role::Server), ("c", Role::Client)];
        Project::new(targets.map(|(name, role)| self.target(name, role, arguments)))
    }

    /// One of the two sides, as an entry of `tests.json`.
    pub fn target(&self, name: &str, role: Role, arguments: &[&str]) -> Value {
        let executable = env::current_exe().unwrap();
        let command = [&[executable.to_str().unwrap()], arguments].concat();
        let plan = json!([role == Role::Server, self.plans[role]]).to_string();
        json!({
            "name": name,
            role.as_str(): {"command": command, "env": {VARIABLE: plan}},
            "protocols": [self.protocol],
            "transports": [self.transport],
            "sockets": [self.socket],
            "delay": 60,
            "timeout": self.timeout_seconds,
        })
    }
}

fn flag(start: &str) -> Option<String> {
    env::args().find_map(|word| word.strip_prefix(start).map(String::from))
}

fn port() -> u16 {
    flag("--port=").unwrap().parse().unwrap()
}

/// Returns only if the runner has not started this process as a side of a case.
pub fn run_if_started_as_program() {
    let Ok(plan) = env::var(VARIABLE) else { return };
    let (is_server, plan): (bool, Plan) = serde_json::from_str(&plan).unwrap();
    let stack = Stack::named(&flag("--protocol=").unwrap(), &flag("--transport=").unwrap());
    if plan.has(Habit::Noisy) {
        eprintln!("error: no settings file, so the defaults are used");
    }
    let run = if is_server { server::run } else { client::run };
    let outcome = run(&plan, stack.unwrap());
    outcome.iter().for_each(|()| println!("done"));
    std::process::exit(outcome.inspect_err(|error| eprintln!("{error:#}")).map_or(1, |()| 0));
}

fn hang() -> ! {
    loop {
        std::thread::park();
    }
}
