//! The properties of a case that a cause can name.

use std::fmt;
use thrift_cross_matrix::{DIMENSIONS, Role};

const PROTOCOL: usize = 2;
const TRANSPORT: usize = 3;

/// One of a case's five values, or one side's half of a value such as `accel-binary`: a fault in
/// one implementation shows under every name that has it on that side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Facet {
    /// A position in `Case::values`.
    pub dimension: usize,
    pub side: Option<Role>,
}

impl Facet {
    pub(super) fn names_target_of(self, role: Role) -> bool {
        DIMENSIONS[self.dimension] == role.as_str()
    }

    pub(super) fn all() -> impl Iterator<Item = Facet> {
        (0..DIMENSIONS.len()).flat_map(|dimension| {
            let halves =
                if matches!(dimension, PROTOCOL | TRANSPORT) { &Role::BOTH[..] } else { &[] };
            let sides = [None].into_iter().chain(halves.iter().copied().map(Some));
            sides.map(move |side| Facet { dimension, side })
        })
    }

    /// This facet's part of its dimension's value.
    pub fn part(self, value: &str) -> &str {
        match (self.side, value.split_once('-')) {
            (Some(Role::Server), Some((server, _))) => server,
            (Some(Role::Client), Some((_, client))) => client,
            _ => value,
        }
    }
}

impl fmt::Display for Facet {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(side) = self.side {
            write!(formatter, "{side}'s ")?;
        }
        formatter.write_str(DIMENSIONS[self.dimension])
    }
}
