//! The two sides of a pair, and a value for each.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::fmt;
use std::ops::{Index, IndexMut};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Role {
    Server,
    Client,
}

impl Role {
    pub const BOTH: [Role; 2] = [Role::Server, Role::Client];

    pub fn other(self) -> Role {
        match self {
            Role::Server => Role::Client,
            Role::Client => Role::Server,
        }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Role::Server => "server",
            Role::Client => "client",
        }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.as_str())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct PerRole<T> {
    pub server: T,
    pub client: T,
}

impl<T> PerRole<T> {
    /// Asks for the server's value first.
    pub fn from_fn(mut value: impl FnMut(Role) -> T) -> Self {
        Self { server: value(Role::Server), client: value(Role::Client) }
    }

    pub fn map<U>(self, mut change: impl FnMut(T) -> U) -> PerRole<U> {
        PerRole { server: change(self.server), client: change(self.client) }
    }

    pub fn each_ref(&self) -> PerRole<&T> {
        PerRole { server: &self.server, client: &self.client }
    }

    /// The server's, then the client's.
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        [&self.server, &self.client].into_iter()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        [&mut self.server, &mut self.client].into_iter()
    }
}

impl<T> Index<Role> for PerRole<T> {
    type Output = T;

    fn index(&self, role: Role) -> &T {
        match role {
            Role::Server => &self.server,
            Role::Client => &self.client,
        }
    }
}

impl<T> IndexMut<Role> for PerRole<T> {
    fn index_mut(&mut self, role: Role) -> &mut T {
        match role {
            Role::Server => &mut self.server,
            Role::Client => &mut self.client,
        }
    }
}

/// In a file it is an array of the server's value and the client's.
impl<T: Serialize> Serialize for PerRole<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (&self.server, &self.client).serialize(serializer)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for PerRole<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Deserialize::deserialize(deserializer).map(|(server, client)| Self { server, client })
    }
}
