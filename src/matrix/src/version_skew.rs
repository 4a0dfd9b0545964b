//! The case that a pair gets when its server and its client were built from different IDLs.

use crate::case::{Case, Choice};
use crate::case_id::CaseId;
use crate::matrix::Matrix;
use crate::side::{Side, SideKind};
use std::sync::Arc;
use thrift_cross_idl::{Change, Difference, Effect, TooComplex, compare};

/// With these, the case is named `SERVER-CLIENT_idl_version-skew`.
const PROTOCOL: &str = "idl";
const TRANSPORT: &str = "version";
const SOCKET: &str = "skew";

/// What the comparison of a pair's IDLs needs to know of its other cases.
#[derive(Clone, Copy, Debug)]
pub(crate) struct IdlComparison {
    pub pair_speaks_json: bool,
}

/// How a client's IDL differs from its server's, without the differences that do no harm.
#[derive(Debug, Default)]
pub struct VersionSkew {
    /// Something is dropped, misread or refused.
    pub breaks: Vec<Difference>,
    /// One side knows a method or a value that the other lacks.
    pub notes: Vec<Difference>,
}

/// Whether a pair of these sides gets the case.
pub(crate) fn has_case(server: &Side, client: &Side) -> bool {
    let is_plain = |side: &Side| matches!(side.kind, SideKind::Program | SideKind::Peer);
    let services = server.service().zip(client.service());
    is_plain(server) && is_plain(client) && services.is_some_and(|(ours, theirs)| ours != theirs)
}

/// `protocols` are those of the pair's other cases.
pub(crate) fn case(server: &Arc<Side>, client: &Arc<Side>, protocols: &[Arc<Choice>]) -> Case {
    let [protocol, transport] = [PROTOCOL, TRANSPORT].map(Choice::of_word);
    let pair_speaks_json = protocols.iter().any(|protocol| protocol.words().contains(&"json"));
    Case {
        idl_comparison: Some(IdlComparison { pair_speaks_json }),
        ..Case::new(server, client, &protocol, &transport, &SOCKET.into())
    }
}

impl Matrix {
    /// The names of the comparisons that do not exist, because their two sides have the same IDL.
    pub fn needless_version_skew_cases(&self) -> impl Iterator<Item = String> {
        let has_one_idl = |it: &&Case| {
            it.server.service().is_some() && it.server.service() == it.client.service()
        };
        let names = self.one_case_per_pair().filter(has_one_idl).map(Case::version_skew_name);
        names.filter(|name| !self.defines(name))
    }
}

impl Case {
    /// Whether it compares the IDLs of its two sides, and starts no program.
    pub fn compares_idls(&self) -> bool {
        self.idl_comparison.is_some()
    }

    /// The name of the case that compares the IDLs of this one's sides, if there is such a case.
    pub fn version_skew_case(&self) -> Option<String> {
        has_case(&self.server, &self.client).then(|| self.version_skew_name())
    }

    fn version_skew_name(&self) -> String {
        CaseId::from([&*self.server.name, &self.client.name, PROTOCOL, TRANSPORT, SOCKET]).name()
    }

    /// It is empty unless the case [compares IDLs](Case::compares_idls).
    pub fn version_skew(&self) -> Result<VersionSkew, TooComplex> {
        let mut skew = VersionSkew::default();
        let (Some(comparison), Some(client), Some(server)) =
            (self.idl_comparison, self.client.service(), self.server.service())
        else {
            return Ok(skew);
        };
        for difference in compare(client, server)? {
            match difference.change.effect() {
                Effect::Breaks => skew.breaks.push(difference),
                Effect::BreaksJson if comparison.pair_speaks_json => skew.breaks.push(difference),
                Effect::Harmless if difference.change != Change::MethodOnlyInServer => {}
                _ => skew.notes.push(difference),
            }
        }
        Ok(skew)
    }

    /// A target may be written as several entries, whose pairs then share one such case. Gives
    /// false if `other` is not that same case.
    pub(crate) fn join_idl_comparison(&mut self, other: &Case) -> bool {
        let has_same_idls = self.server.service() == other.server.service()
            && self.client.service() == other.client.service();
        match (&mut self.idl_comparison, other.idl_comparison) {
            (Some(ours), Some(theirs)) if has_same_idls => {
                ours.pair_speaks_json |= theirs.pair_speaks_json;
                true
            }
            _ => false,
        }
    }
}
