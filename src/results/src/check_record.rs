//! Which conformance check a case makes.

use serde::{Deserialize, Serialize};
use thrift_cross_matrix::{Case, CaseId, Role};
use thrift_cross_vocabulary::TARGET_PREFIX;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CheckRecord {
    pub name: Box<str>,
    /// The side that is put to the check. The reference peer is the other, unless it is relayed.
    #[serde(with = "RoleName")]
    pub tested: Role,
    /// The runner's relay makes it, between two programs of a user's own service.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_relayed: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Role", rename_all = "snake_case")]
enum RoleName {
    Server,
    Client,
}

impl CheckRecord {
    pub(crate) fn of(case: &Case) -> Option<Self> {
        let (check, tested) = case.check()?;
        Some(Self { name: check.name.into(), tested, is_relayed: case.relay_check().is_some() })
    }

    /// For a file without the key `check`, in which only a target's name tells the check.
    pub(crate) fn from_names(id: &CaseId) -> Option<Self> {
        Role::BOTH.into_iter().find_map(|tested| {
            let name = id.target(tested.other()).strip_prefix(TARGET_PREFIX)?;
            Some(Self { name: name.into(), tested, is_relayed: false })
        })
    }
}
