//! What the reference peer tests, as data.
//!
//! A [`Check`] says which calls to make of a server, or how to answer a client. The peer carries
//! that out, and for a user's own service the runner's relay does.

mod check;
mod checks;
mod evidence;
mod leaving;
mod needs;
mod own_structs;
mod relayed;
mod sending;
mod step;
mod tls;
mod values;
mod variations;

pub use check::{Check, OfClient};
pub use evidence::{bytes_around, bytes_at_violation, shown_bytes};
pub use leaving::{Leaving, Manner, Point};
pub use sending::{SPLIT_PAUSE, Splitter, differ_on_wire, seal};
pub use step::{Expect, Outgoing, Step};
pub use values::{VALUE_KINDS, usual_calls};
pub use variations::wrong_value;
