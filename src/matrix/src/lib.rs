//! Turns `tests.json` into cases, commands and a selection. It starts no process and reads no clock.

mod case;
mod digest;
mod fields;
mod flags;
mod known_failures;
mod matrix;
mod numbering;
mod pairing;
mod pairwise;
mod remote;
mod requirements;
mod selection;
mod shard;
mod side;
mod source;
mod spelling;
mod unpaired;
mod wildcard;

pub use case::{Address, Case, Role, SocketKind};
pub use digest::digest;
pub use flags::Flags;
pub use known_failures::KnownFailures;
pub use matrix::{Definition, LoadError, Matrix};
pub use numbering::{DIMENSIONS, Numbering};
pub use pairing::PairingError;
pub use pairwise::Runnable;
pub use remote::{Named, Remote, RemoteMatrices, agent_sides};
pub use selection::{KnownFilter, Pattern, Selection, SelectionError};
pub use shard::{Shard, Sharding};
pub use side::{OnAgent, Side, TargetError};
pub use source::{Source, SourceError};
pub use spelling::SpellingError;
