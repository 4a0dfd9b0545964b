//! `--remote` and `--remote-matrix`: the agents of a matrix, for a runner on Linux.

mod command;

use command::{AgentCommand, StartError};
use thrift_cross_matrix::{Named, Remote};
use thrift_cross_relay::linux;
use thrift_cross_remote::{Agents, LinkLimits};

#[derive(Debug, thiserror::Error)]
#[error("agent {name}: {why}")]
pub struct AgentError {
    name: String,
    why: String,
}

/// The agents of a matrix. Dropping this ends those that were started.
pub struct Remotes {
    started: Vec<(String, Result<AgentCommand, StartError>)>,
    packaged: Vec<Remote>,
    limits: LinkLimits,
}

impl Remotes {
    /// One at a time, since each may ask for a passphrase. `show` gets each line of a command's
    /// standard error. This executable must serve as a guardian, as for a [`crate::LinuxPlatform`].
    pub fn start(
        commands: &[Named],
        packaged: Vec<Remote>,
        limits: LinkLimits,
        show: fn(&str),
    ) -> Self {
        let start = |named: &Named| {
            let command = AgentCommand::spawn(named, show);
            (named.name.clone(), command.and_then(|it| it.greet(limits.greeting)))
        };
        Self { started: commands.iter().map(start).collect(), packaged, limits }
    }

    /// What they add to the matrix.
    pub fn targets(&self) -> Vec<Remote> {
        let started = self.started.iter().map(|(name, command)| {
            let hello = command.as_ref().ok().and_then(|it| it.hello.as_ref());
            hello.map_or_else(|| Remote::new(name, Vec::new()), |hello| hello.remote(name))
        });
        started.chain(self.packaged.clone()).collect()
    }

    /// For the commands that run no case in which to report it.
    pub fn check(&self) -> Result<(), AgentError> {
        match self.started.iter().find_map(|(name, it)| Some((name, it.as_ref().err()?))) {
            Some((name, why)) => Err(AgentError { name: name.clone(), why: why.to_string() }),
            None => Ok(()),
        }
    }

    /// Opens the links, which needs an executor.
    pub fn connect(&mut self) -> Agents {
        let mut agents =
            Agents::new(self.packaged.clone(), |address| Box::pin(linux::connect_to(address)));
        for (name, command) in &mut self.started {
            let command = command.as_mut().map_err(|cause| cause.to_string());
            let place = command
                .and_then(|it| it.connect(name, self.limits).map_err(|cause| cause.to_string()));
            agents.started.insert(name.clone(), place);
        }
        agents
    }
}
