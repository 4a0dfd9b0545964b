//! A server and a client of `device.thrift`, which stand for a user's own programs.
//!
//! The test that uses this is the program too. Each side is strict: it fails if a message has lost
//! anything, or has gained a field that its IDL gives a meaning.

mod client;
mod link;
mod server;
mod values;

use crate::support::{Project, with};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::env;
use thrift_cross_wire::Stack;

pub const IDL: &str = include_str!("device.thrift");

/// How a program differs from the plain one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Trait {
    // Of either side.
    RefusesUnknownFields,
    NeedsFieldsInOrder,
    DiesOfUuid,
    OmitsRequiredField,
    /// It speaks the compact protocol, whatever it is told.
    SpeaksCompact,
    /// Its messages follow a length that counts more than they have.
    OverstatesLength,
    Multiplexes,
    /// As in Go, a client ends its zlib stream before it closes, and a server closes at that end.
    EndsStream,
    /// Its HTTP bodies are in gzip, as those of Go's server are.
    Gzips,
    // Of a server.
    NeverAccepts,
    HangsUpAtOnce,
    HangsUpAfterCall,
    KnowsNoMethod,
    DiesOfCall,
    DiesAfterClose,
    StartsReadingLate,
    ComputesBeforeReading,
    SpeaksHttp1_0,
    // Of a client.
    OnlyLogs,
    LogsWithTypeCall,
    ConnectsForEachCall,
    EndsWithEmptyConnection,
    LeavesByReset,
    ReadsNothing,
    CallsNothing,
    StopsMidCall,
    IgnoresFailure,
    Loads(usize),
    /// It sends the body of a request only once it is told to.
    ExpectsContinue,
}

struct Program {
    traits: Vec<Trait>,
    stack: Stack,
    port: u16,
}

impl Program {
    fn has(&self, wanted: Trait) -> bool {
        self.traits.contains(&wanted)
    }
}

#[test]
#[ignore = "the other tests start it as a server or a client"]
fn program() {
    run_if_asked();
}

/// Makes this process the server or the client, if a runner has started it as one.
pub fn run_if_asked() {
    let Ok(role) = env::var("DEVICE_ROLE") else { return };
    let variable = |name| env::var(name).unwrap();
    let traits: Vec<Trait> = serde_json::from_str(&variable("TRAITS")).unwrap();
    let is_compact = traits.contains(&Trait::SpeaksCompact);
    let protocol = if is_compact { "compact".into() } else { variable("PROTOCOL") };
    let stack = Stack::named(&protocol, &variable("TRANSPORT")).unwrap();
    let program = Program { traits, stack, port: variable("PORT").parse().unwrap() };
    let outcome = if role == "server" { server::run(&program) } else { client::run(&program) };
    outcome.as_ref().err().inspect(|error| eprintln!("error: {error:#}"));
    std::process::exit((outcome.is_err() && !program.has(Trait::IgnoresFailure)).into());
}

/// A target with one side, on binary, framed and ip.
pub fn target(name: &str, role: &str, traits: &[Trait]) -> Value {
    let executable = env::current_exe().unwrap();
    json!({
        "name": name,
        "idl": "device.thrift",
        role: {
            "command": [executable, "--exact", "device::program", "--ignored", "--nocapture"],
            "env": {
                "DEVICE_ROLE": role,
                "TRAITS": json!(traits).to_string(),
                "PORT": "{port}",
                "PROTOCOL": "{protocol}",
                "TRANSPORT": "{transport}",
            },
        },
        "protocols": ["binary"],
        "transports": ["framed"],
        "sockets": ["ip"],
        "delay": 60,
        "timeout": 60,
    })
}

/// The server `daemon` and the client `host`, each with the keys of `changes` replaced.
pub fn project(server: &[Trait], client: &[Trait], changes: Value) -> Project {
    let targets = [target("daemon", "server", server), target("host", "client", client)];
    let project = Project::new(targets.map(|it| with(it, changes.clone())));
    project.write("device.thrift", IDL);
    project
}
