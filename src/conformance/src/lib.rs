//! What the reference peer tests, as data.
//!
//! A [`Check`] says which calls to make of a server, or how to answer a client. The peer carries
//! that out.

mod check;
mod checks;
mod leaving;
mod needs;
mod step;
mod tls;
mod values;
mod variations;

pub use check::{Check, OfClient};
pub use leaving::{Leaving, Manner, Point};
pub use step::{Expect, Outgoing, Step};
pub use values::{VALUE_KINDS, usual_calls};
pub use variations::wrong_value;
