//! Cases that differ from one of the matrix in a single way. They are in no matrix themselves.

use crate::case::{Case, Choice};
use crate::case_id::CaseId;
use crate::matrix::Matrix;
use crate::role::{PerRole, Role};
use crate::side::{PEER_CHECK_FLAG, Side, SideKind};
use crate::source::Source;
use crate::targets::Targets;
use std::sync::Arc;
use std::time::Duration;
use thrift_cross_vocabulary::{CheckSpec, plain_name};

/// The reference peer's server and client.
#[derive(Debug)]
pub struct Reference(PerRole<Side>);

impl Reference {
    /// From the peer's own `tests.json`.
    pub fn read(source: &Source) -> Option<Self> {
        let mut targets = Targets::on("Linux");
        targets.add(source, &[]).ok()?;
        Some(Self::of(targets.servers.first()?, targets.clients.first()?))
    }

    /// If the matrix has the peer, selected or not.
    pub fn among(matrix: &Matrix) -> Option<Self> {
        let find = |role| {
            let mut sides = matrix.all_cases().iter().map(|case| case.side(role));
            sides.find(|side| side.is_peer() && &*side.name == "ref" && side.agent().is_none())
        };
        Some(Self::of(find(Role::Server)?, find(Role::Client)?))
    }

    fn of(server: &Side, client: &Side) -> Self {
        let stand_in = |side: &Side| Side { kind: SideKind::StandIn, ..side.clone() };
        Self(PerRole { server, client }.map(stand_in))
    }

    /// `case` with the peer in the place of `role`, if it offers what that side is asked for.
    pub fn in_place_of(&self, role: Role, case: &Case) -> Option<Case> {
        let for_peer = |choice: &Choice| {
            let mut names = PerRole::from_fn(|role| Arc::<str>::from(choice.of(role)));
            names[role] = plain_name(choice.of(role)).into();
            Arc::new(Choice::new(&names.server, &names.client))
        };
        // The pair keeps its time limits, and the other side the arguments that it was given.
        let replaced = case.side(role);
        let peer = &self.0[role];
        let mut sides = PerRole { server: case.server.clone(), client: case.client.clone() };
        sides[role] = Arc::new(Side {
            delay: replaced.delay,
            timeout: replaced.timeout.max(peer.timeout.filter(|_| role == Role::Client)),
            stop_signal: replaced.stop_signal,
            remote_args: replaced.remote_args.clone(),
            ..peer.clone()
        });
        let variant = Case {
            server: sides.server,
            client: sides.client,
            protocol: for_peer(&case.protocol),
            transport: for_peer(&case.transport),
            ..case.clone()
        };
        variant.side(role).takes(&variant.flags(role, &[])).then_some(variant)
    }
}

impl Case {
    /// `None` if it has no TLS.
    pub fn without_tls(&self) -> Option<Case> {
        let id = CaseId { socket: "ip".into(), ..self.id.clone() };
        (&*self.id.socket == "ip-ssl").then(|| Case { id, ..self.clone() })
    }

    /// For a case whose server makes a check: the same case with another check.
    pub fn with_check(&self, check: &CheckSpec) -> Case {
        let kind = SideKind::Check(Box::new(check.clone()));
        let mut server = Side { kind, ..Side::clone(&self.server) };
        // The last word names the check.
        server.command.pop();
        server.command.push(format!("{PEER_CHECK_FLAG}{}", check.name));
        Case { server: server.into(), ..self.clone() }
    }

    /// The same case, with the reference server closing a connection after its check's wrong reply.
    pub fn with_server_hanging_up(&self) -> Case {
        let mut server = Side::clone(&self.server);
        server.command.push("--hang-up".into());
        Case { server: server.into(), ..self.clone() }
    }

    /// The same case, with no time limit that a debugger on that side could trip.
    pub fn for_debugger(&self, role: Role) -> Self {
        const YEAR: Duration = Duration::from_secs(365 * 24 * 3600);
        let mut client = Side { timeout: Some(YEAR), ..Side::clone(&self.client) };
        if role == Role::Server {
            client.delay = Some(YEAR);
        }
        Self { client: client.into(), is_debugged: true, ..self.clone() }
    }
}
