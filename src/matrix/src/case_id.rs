//! The five values that tell one case from another.

use crate::role::Role;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::sync::Arc;

/// The names of the values of a [`CaseId`], in their order.
pub const DIMENSIONS: [&str; 5] = ["server", "client", "protocol", "transport", "socket"];

/// Each value is as it stands in the case's name, such as `accel-binary` for a protocol.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct CaseId {
    pub server: Arc<str>,
    pub client: Arc<str>,
    pub protocol: Arc<str>,
    pub transport: Arc<str>,
    pub socket: Arc<str>,
}

impl CaseId {
    pub fn name(&self) -> String {
        let Self { server, client, protocol, transport, socket } = self;
        [server, "-", client, "_", protocol, "_", transport, "-", socket].concat()
    }

    /// The name of that side's target.
    pub fn target(&self, role: Role) -> &str {
        match role {
            Role::Server => &self.server,
            Role::Client => &self.client,
        }
    }

    /// In the order of [`DIMENSIONS`], for work that treats them all alike.
    pub fn values(&self) -> [&str; DIMENSIONS.len()] {
        [&self.server, &self.client, &self.protocol, &self.transport, &self.socket]
    }
}

/// From values in the order of [`DIMENSIONS`].
impl<T: Into<Arc<str>>> From<[T; DIMENSIONS.len()]> for CaseId {
    fn from(values: [T; DIMENSIONS.len()]) -> Self {
        let [server, client, protocol, transport, socket] = values.map(Into::into);
        Self { server, client, protocol, transport, socket }
    }
}

/// In a file it is an array of its values.
impl Serialize for CaseId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.values().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for CaseId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <[String; DIMENSIONS.len()]>::deserialize(deserializer).map(Self::from)
    }
}
