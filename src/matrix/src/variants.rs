//! Cases that differ from one of the matrix in a single way.

use crate::case::{Case, Choice, Expected};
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

impl Matrix {
    /// The cases, selected or not, in which the `role` of `case` runs as it does there, but with
    /// another program as its partner.
    pub fn with_other_partners<'a>(
        &'a self,
        role: Role,
        case: &'a Case,
    ) -> impl Iterator<Item = &'a Case> {
        // A case may be listed because it does harm, so it runs only for someone who runs such cases.
        let may_run = |other: &Case| {
            other.expected == Expected::Pass || other.is_known_failure() && case.is_known_failure()
        };
        self.all_cases().iter().filter(move |other| {
            other.runs_alike(role, case)
                && !is_same_program(other.side(role.other()), case.side(role.other()))
                && other.is_ordinary()
                && may_run(other)
        })
    }

    /// The case that has its server as one of these has it, and its client as the other has it.
    pub fn pairing(&self, of: PerRole<&Case>) -> Option<&Case> {
        let fits =
            |case: &&Case| Role::BOTH.into_iter().all(|role| case.runs_alike(role, of[role]));
        self.all_cases()
            .iter()
            .filter(|case| case.is_ordinary())
            .find(fits)
            .filter(|case| case.expected == Expected::Pass)
    }
}

/// One program may have several names, or run on several machines.
fn is_same_program(one: &Side, other: &Side) -> bool {
    one.name == other.name
        || (one.command == other.command && one.env == other.env && one.workdir == other.workdir)
}

impl Case {
    fn is_ordinary(&self) -> bool {
        self.check().is_none() && !self.client.is_feature()
    }

    /// Whether both have the same target as their `role`, on the same layers.
    fn runs_alike(&self, role: Role, other: &Case) -> bool {
        self.id.target(role) == other.id.target(role)
            && self.id.socket == other.id.socket
            && self.protocol.of(role) == other.protocol.of(role)
            && self.transport.of(role) == other.transport.of(role)
    }

    /// Whether [`Self::without_tls`] would make both programs do without it. A program with a
    /// command line of its own is never told.
    pub fn can_drop_tls(&self) -> bool {
        [&self.server, &self.client].into_iter().all(|side| {
            let offers_plain = side.sockets.iter().any(|socket| &**socket == "ip");
            side.gets_generated_flags() && (offers_plain || side.service().is_none())
        })
    }

    /// `None` if it has no TLS.
    pub fn without_tls(&self) -> Option<Case> {
        let id = CaseId { socket: "ip".into(), ..self.id.clone() };
        self.uses_tls().then(|| Case { id, ..self.clone() })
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
