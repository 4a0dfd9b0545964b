//! Finds the place of each agent in a matrix: one that the runner has started, or one that listens
//! and has the `tests.json` that was packaged under that name.

use crate::greeting::{GreetingError, Hello, greet_agent};
use crate::launcher::RemoteLauncher;
use crate::limits::LinkLimits;
use crate::token::{TOKEN_BYTES, without_tokens};
use fuchsia_async::TimeoutExt;
use futures::future::join_all;
use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::rc::Rc;
use thrift_cross_engine::{Answer, Place};
use thrift_cross_matrix::{Remote, agent_sides};
use thrift_cross_relay::Connection;

pub type Connect = fn(SocketAddr) -> Answer<'static, Box<dyn Connection>>;
/// For each agent's name, its place or why there is none.
pub type Places = BTreeMap<String, Result<Rc<Place>, String>>;

const HOW_TO_START: &str = "start `thrift-cross agent --listen 127.0.0.1:PORT` where its programs \
    are, and run the commands that it prints";

#[derive(Debug, thiserror::Error)]
enum DialError {
    #[error("--agent must be 127.0.0.1:PORT/TOKEN, as the agent prints it")]
    Address,
    #[error("cannot reach the agent at {0}: {1}; are the agent and `ffx forward` running?")]
    Connect(SocketAddr, std::io::Error),
    #[error("the agent at {0} hung up without a word; check that it runs on that port")]
    HungUp(SocketAddr),
    #[error("the agent at {0} cannot be used: {1}")]
    Greeting(SocketAddr, GreetingError),
    #[error(
        "the tests.json of the agent at {0} differs from the packaged one; give the agent that file, or build the package again with the agent's"
    )]
    OtherMatrix(SocketAddr),
    #[error(
        "the IDL of the agent at {0} differs from the packaged one; build the package again with the agent's"
    )]
    OtherIdl(SocketAddr),
}

pub struct Agents {
    pub started: Places,
    packaged: Vec<Remote>,
    connect: Connect,
}

impl Agents {
    pub fn new(packaged: Vec<Remote>, connect: Connect) -> Self {
        Self { started: Places::new(), packaged, connect }
    }

    /// `addresses` are the values of `--agent`. Each serves the first name that has its matrix.
    pub async fn places(&self, addresses: &[String]) -> Places {
        let mut places = self.started.clone();
        let mut problems = Vec::new();
        for dialled in join_all(addresses.iter().map(|address| self.dial(address))).await {
            let matched = dialled.and_then(|(address, hello, connection)| {
                let open = self.packaged.iter().filter(|it| !places.contains_key(&it.name));
                let fitting = Vec::from_iter(open.filter(|it| has_matrix(&hello, it)));
                if fitting.is_empty() {
                    return Err(DialError::OtherMatrix(address));
                }
                let packaged = fitting.into_iter().find(|it| has_services(&hello, it));
                let name = &packaged.ok_or(DialError::OtherIdl(address))?.name;
                Ok((
                    name.clone(),
                    Place::new(RemoteLauncher::new(name, hello, connection, LinkLimits::default())),
                ))
            });
            match matched {
                Ok((name, place)) => drop(places.insert(name, Ok(place))),
                Err(problem) => problems.push(without_tokens(&problem.to_string(), addresses)),
            }
        }
        for Remote { name, .. } in &self.packaged {
            places.entry(name.clone()).or_insert_with(|| match problems.is_empty() {
                true => Err(format!("no --agent was given for {name}; {HOW_TO_START}")),
                false => Err(problems.join("; ")),
            });
        }
        places
    }

    async fn dial(
        &self,
        text: &str,
    ) -> Result<(SocketAddr, Hello, Box<dyn Connection>), DialError> {
        let (address, token) = text.trim().split_once('/').ok_or(DialError::Address)?;
        if token.len() != 2 * TOKEN_BYTES {
            return Err(DialError::Address);
        }
        // The token travels in the clear, so only to a port of this machine's own.
        let address = address.parse().ok().filter(|it: &SocketAddr| it.ip().is_loopback());
        let address = address.ok_or(DialError::Address)?;
        let limit = LinkLimits::default().greeting;
        let greeted = async {
            let connection =
                (self.connect)(address).await.map_err(|it| DialError::Connect(address, it))?;
            match greet_agent(&*connection, token).await {
                Ok(hello) => Ok((address, hello, connection)),
                Err(GreetingError::Closed) => Err(DialError::HungUp(address)),
                Err(cause) => Err(DialError::Greeting(address, cause)),
            }
        };
        greeted
            .on_timeout(limit, || Err(DialError::Greeting(address, GreetingError::Silent(limit))))
            .await
    }
}

/// However either is laid out.
fn has_matrix(hello: &Hello, packaged: &Remote) -> bool {
    let parsed = |text: &str| serde_json::from_str::<serde_json::Value>(text).ok();
    let packaged = packaged.targets.first().and_then(|source| parsed(&source.compact_text()));
    hello.files.first().and_then(|file| parsed(&file.text)) == packaged
}

/// With another IDL than the agent's, a pair would be held to a version that it does not have.
fn has_services(hello: &Hello, packaged: &Remote) -> bool {
    let services = |remote: &Remote| {
        let sides = agent_sides(remote.targets.get(..1)?, &[]).ok()?;
        Some(Vec::from_iter(sides.iter().map(|(_, side)| side.service().cloned())))
    };
    services(&hello.remote(&packaged.name)) == services(packaged)
}
