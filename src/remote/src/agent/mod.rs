//! Starts the programs of its own `tests.json` for a runner, and nothing else.

mod program;
mod reply;
mod session;

use crate::greeting::{File, Hello, Missing, send_hello};
use crate::limits::LinkLimits;
use crate::link::LinkError;
use crate::messages::Start;
use std::io;
use std::path::PathBuf;
use thrift_cross_engine::{Command, Launch, Launcher, Machine, Process, Program};
use thrift_cross_matrix::{
    Address, Definition, Flags, Role, Side, TargetError, agent_idls, agent_sides,
};
use thrift_cross_relay::Connection;

/// The feature tests ask these of a server. They take a number, and can name nothing.
const LIMIT_FLAGS: [&str; 2] = ["--string-limit=", "--container-limit="];

pub struct Agent<P> {
    platform: P,
    definition: Definition,
    sides: Vec<(Role, Side)>,
    allows_arguments: bool,
    limits: LinkLimits,
}

impl<P: Machine + Launcher> Agent<P> {
    pub fn new(
        platform: P,
        definition: Definition,
        allows_arguments: bool,
        limits: LinkLimits,
    ) -> Result<Self, TargetError> {
        Ok(Self {
            sides: agent_sides(&definition.targets, &definition.checks)?,
            platform,
            definition,
            allows_arguments,
            limits,
        })
    }

    /// For a runner that has [greeted](crate::await_runner). When this ends, so have its programs.
    pub async fn serve(&self, connection: &dyn Connection) -> LinkError {
        match send_hello(connection, &self.hello()).await {
            Ok(()) => session::serve(self, connection).await,
            Err(error) => error.into(),
        }
    }

    fn hello(&self) -> Hello {
        let as_text = |path: PathBuf| PathBuf::from(&*path.to_string_lossy());
        let locate = |(_, side): &(Role, Side)| match self
            .platform
            .locate(&self.definition.folder, side)
        {
            Ok(it) => Ok(Program { path: as_text(it.path), workdir: as_text(it.workdir), ..it }),
            Err(absence) => {
                Err(Missing { why: absence.to_string(), is_not_built: absence.is_not_built() })
            }
        };
        let files = self.definition.targets.iter().map(|source| File {
            name: source.name().into(),
            text: source.compact_text(),
            built_in: source.is_built_in(),
            // An IDL changes with its programs, which may be built anew while the agent runs.
            idls: agent_idls(source, &self.sides),
        });
        Hello {
            capacity: self.platform.capacity(),
            files: files.collect(),
            programs: self.sides.iter().map(locate).collect(),
        }
    }

    fn role_of(&self, start: &Start) -> Option<Role> {
        self.sides.get(start.side).map(|&(role, _)| role)
    }

    async fn start(&self, start: &Start, address: &Address) -> io::Result<Box<dyn Process>> {
        let refuse = |why: &str| io::Error::other(format!("its agent {why}"));
        let (role, side) = self.sides.get(start.side).ok_or_else(|| refuse("has no such side"))?;
        let Start { protocol, transport, socket, from_partner, added, .. } = start;
        let flags = Flags {
            role: *role,
            protocol,
            transport,
            socket,
            from_partner: from_partner.clone(),
            added,
        };
        if !side.takes(&flags) {
            return Err(refuse("does not list that protocol, transport and socket for it"));
        }
        let is_limit = |argument: &&String| {
            LIMIT_FLAGS
                .iter()
                .filter_map(|flag| argument.strip_prefix(flag))
                .any(|it| it.parse::<u32>().is_ok())
        };
        if let Some(argument) = from_partner
            .iter()
            .chain(added)
            .find(|it| !is_limit(it) && !side.is_peer_argument(it) && !self.allows_arguments)
        {
            return Err(refuse(&format!(
                "takes an argument such as {argument} only with --allow-arguments"
            )));
        }
        let program =
            self.platform.locate(&self.definition.folder, side).map_err(io::Error::other)?;
        let command = &Command::new(&program, side, &flags, address);
        let port = address.port;
        let merge_output = start.merge_output;
        self.platform.start(Launch { command, side, flags, port, merge_output }).await
    }
}
