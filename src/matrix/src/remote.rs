//! The targets of an agent, which join the matrix as `TARGET@NAME`.

use crate::address::SocketKind;
use crate::case::{Case, Choice};
use crate::role::Role;
use crate::side::{OnAgent, Side, SideKind};
use crate::side_idl::SentIdl;
use crate::source::{Source, SourceError};
use crate::targets::{TargetError, Targets};
use std::collections::{BTreeSet, HashSet};
use std::str::FromStr;
use std::sync::Arc;
use thrift_cross_vocabulary::CheckSpec;

/// The only system on which an agent runs.
const AGENT_PLATFORM: &str = "Linux";

/// An agent's name, and what a flag of the form `NAME=VALUE` gives for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Named {
    pub name: String,
    pub value: String,
}

impl FromStr for Named {
    type Err = &'static str;

    /// Without `-` and `_`, it is plain where the name ends within a case's.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (name, value) =
            text.split_once('=').ok_or("expected a name, then =, then the value")?;
        if name.is_empty() || !name.chars().all(|it| it.is_ascii_alphanumeric() || it == '.') {
            return Err("the name before the = must be of letters, digits and dots");
        }
        if value.trim().is_empty() {
            return Err("there is nothing after the =");
        }
        Ok(Self { name: name.into(), value: value.into() })
    }
}

// Shared by the command line and the component's manifest.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct RemoteMatrices {
    /// Add the targets in this copy of a listening agent's tests.json, as TARGET@NAME. --agent
    /// then says where it listens
    #[arg(long, value_name = "NAME=FILE", help_heading = "Matrix")]
    pub remote_matrix: Vec<Named>,
}

impl RemoteMatrices {
    pub fn read(&self) -> Result<Vec<Remote>, SourceError> {
        let read = |it: &Named| Ok(Remote::new(&it.name, vec![Source::read(it.value.as_ref())?]));
        self.remote_matrix.iter().map(read).collect()
    }

    pub fn to_args(&self) -> impl Iterator<Item = String> {
        self.remote_matrix.iter().map(|it| format!("--remote-matrix={}={}", it.name, it.value))
    }
}

#[derive(Clone, Debug)]
pub struct Remote {
    pub name: String,
    /// Its `tests.json` first. Empty if the agent could not be asked.
    pub targets: Vec<Source>,
    /// Positions among [`agent_sides`].
    pub not_built: BTreeSet<usize>,
}

/// The sides that an agent with these files can start, servers first.
pub fn agent_sides(
    sources: &[Source],
    checks: &[CheckSpec],
) -> Result<Vec<(Role, Side)>, TargetError> {
    let mut targets = Targets::on(AGENT_PLATFORM);
    sources.iter().try_for_each(|source| targets.add(source, checks))?;
    let sides = [(Role::Server, targets.servers), (Role::Client, targets.clients)];
    let sides = sides.into_iter().flat_map(|(role, sides)| {
        sides.into_iter().filter_map(move |side| Some((role, Arc::into_inner(side)?)))
    });
    let mut sides: Vec<_> = sides.collect();
    for (_, side) in &mut sides {
        side.sockets.retain(|socket| SocketKind::of(socket) == SocketKind::Tcp);
    }
    Ok(sides)
}

/// The IDLs that the sides in an agent's `source` name, as they are now.
pub fn agent_idls(source: &Source, sides: &[(Role, Side)]) -> Vec<SentIdl> {
    let named = sides.iter().filter_map(|(_, side)| Some(&side.idl.as_ref()?.paths));
    let distinct = HashSet::<_>::from_iter(named).into_iter();
    distinct.filter(|_| !source.is_built_in()).map(|it| source.idl_place.for_sending(it)).collect()
}

impl Remote {
    /// Of the agent of this name, whose programs are taken to be built.
    pub fn new(name: &str, targets: Vec<Source>) -> Self {
        Self { name: name.into(), targets, not_built: BTreeSet::new() }
    }

    fn sides(
        &self,
        sources: &[Source],
        checks: &[CheckSpec],
    ) -> Result<Vec<(Role, Arc<Side>)>, TargetError> {
        let place = |(position, (role, mut side)): (usize, (Role, Side))| {
            let is_built = !self.not_built.contains(&position);
            side.name = format!("{}@{}", side.name, self.name).into();
            side.on_agent = Some(OnAgent { agent: self.name.clone(), position, is_built });
            (role, Arc::new(side))
        };
        Ok(agent_sides(sources, checks)?.into_iter().enumerate().map(place).collect())
    }

    pub(crate) fn add_to(
        &self,
        targets: &mut Targets,
        checks: &[CheckSpec],
    ) -> Result<(), TargetError> {
        for (role, side) in self.sides(&self.targets, checks)? {
            targets.names.insert(side.name.to_string());
            match role {
                Role::Server => targets.servers.push(side),
                Role::Client => targets.clients.push(side),
            }
        }
        Ok(())
    }

    /// For an agent that could not be asked: one case that fails in the place of all that are
    /// unknown, so that every report shows it.
    pub(crate) fn placeholder(&self) -> Option<Case> {
        const TARGET: &str = r#"[{"name": "agent", "server": {"command": ["agent"]},
            "protocols": [], "transports": [], "sockets": []}]"#;
        let source = self.targets.is_empty().then(|| Source::built_in("an agent", TARGET))?;
        let (_, side) = self.sides(&[source], &[]).ok()?.pop()?;
        let side = Arc::new(Side { kind: SideKind::SilentAgent, ..Side::clone(&side) });
        let [protocol, transport] = ["greeting", "link"].map(Choice::of_word);
        Some(Case::new(&side, &side, &protocol, &transport, &"ip".into()))
    }
}

pub(crate) fn agents_in(name: &str) -> impl Iterator<Item = &str> {
    name.split('@').skip(1).filter_map(|rest| rest.split(['-', '_']).next())
}

/// Whether `name`, a target's or a case's, involves an agent that is not among `known`.
pub(crate) fn involves_other_agent(name: &str, known: &[String]) -> bool {
    agents_in(name).any(|agent| !known.iter().any(|it| it == agent))
}
