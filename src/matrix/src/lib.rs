//! Turns `tests.json` into cases, commands and a selection. It starts no process and reads no clock.

mod case;
mod case_list;
mod digest;
mod fields;
mod flags;
mod matrix;
mod numbering;
mod pairing;
mod pairwise;
mod reference;
mod remote;
mod requirements;
mod selection;
mod shard;
mod side;
mod source;
mod spelling;
mod stand_in;
mod unpaired;
mod wildcard;

pub use case::{Address, Case, Expected, Role, SocketKind};
pub use case_list::CaseList;
pub use digest::digest;
pub use flags::Flags;
pub use matrix::{Definition, LoadError, Matrix};
pub use numbering::{DIMENSIONS, Numbering};
pub use pairing::PairingError;
pub use pairwise::Runnable;
pub use reference::PEER_PROGRAM;
pub use remote::{Named, Remote, RemoteMatrices, agent_sides, stands_for_silent_agent};
pub use selection::{KnownFilter, Pattern, Selection, SelectionError};
pub use shard::{Shard, Sharding};
pub use side::{OnAgent, Side, TargetError};
pub use source::{Source, SourceError};
pub use spelling::SpellingError;
pub use stand_in::Reference;
