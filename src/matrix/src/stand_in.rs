//! Cases that stand in for a failed one while it is diagnosed. They are in no matrix.

use crate::case::{Case, Choice, Role};
use crate::matrix::Matrix;
use crate::side::{Side, Targets};
use crate::source::Source;
use std::sync::Arc;

/// Thrift's names for other implementations, and the names that the reference peer has for them.
const PLAIN_NAMES: [(&str, &str); 6] = [
    ("accel", "binary"),
    ("accelc", "compact"),
    ("multia", "multi"),
    ("multiac", "multic"),
    ("fastframed", "framed"),
    ("evhttp", "http"),
];

/// The reference peer's server and client.
#[derive(Debug)]
pub struct Reference([Arc<Side>; 2]);

impl Reference {
    /// From the peer's own `tests.json`.
    pub fn read(source: &Source) -> Option<Self> {
        let mut targets = Targets::default();
        targets.add(source).ok()?;
        Some(Self::of(targets.servers.first()?, targets.clients.first()?))
    }

    /// If the matrix has the peer, selected or not.
    pub fn among(matrix: &Matrix) -> Option<Self> {
        let find = |role| {
            let mut sides = matrix.all_cases().iter().map(|case| case.side(role));
            sides.find(|side| side.is_peer() && side.name == "ref" && side.agent().is_none())
        };
        Some(Self::of(find(Role::Server)?, find(Role::Client)?))
    }

    fn of(server: &Side, client: &Side) -> Self {
        Self([server, client].map(|side| Arc::new(Side { is_stand_in: true, ..side.clone() })))
    }

    /// `case` with the peer in the place of `role`, if it offers what that side is asked for.
    pub fn in_place_of(&self, role: Role, case: &Case) -> Option<Case> {
        let swap = |choice: &Choice| {
            let mut names = [choice.server.clone(), choice.client.clone()];
            let plain = PLAIN_NAMES.iter().find(|it| *it.0 == *names[role as usize]);
            plain.inspect(|plain| names[role as usize] = plain.1.into());
            Arc::new(Choice::new(&names[0], &names[1]))
        };
        let (protocol, transport) = (swap(&case.protocol), swap(&case.transport));
        let mut case = Case { protocol, transport, ..case.clone() };
        let side = if role == Role::Server { &mut case.server } else { &mut case.client };
        // The pair keeps its time limits, and the other side the arguments that it was given.
        let Side { delay, timeout, stop_signal, ref remote_args, .. } = **side;
        let peer = Side::clone(&self.0[role as usize]);
        let timeout = timeout.max(peer.timeout.filter(|_| role == Role::Client));
        *side =
            Side { delay, timeout, stop_signal, remote_args: remote_args.clone(), ..peer }.into();
        case.side(role).takes(&case.flags(role, &[])).then_some(case)
    }
}

impl Case {
    /// `None` if it has no TLS.
    pub fn without_tls(&self) -> Option<Case> {
        (&*self.socket == "ip-ssl").then(|| Case { socket: "ip".into(), ..self.clone() })
    }

    /// A feature test or a conformance check, in which a side may be wrong on purpose.
    pub fn tests_refusals(&self) -> bool {
        self.client.is_feature
            || Role::BOTH.into_iter().any(|role| self.side(role).check().is_some())
    }
}
