//! Reads the traffic of a user's own service for the runner's relay, with no I/O.
//!
//! It rewrites one direction into the form of a conformance check, holds messages to their IDL, and
//! follows what becomes of the calls of a client that gets no reply.

mod flow;
mod idl_check;
mod oneway;
mod pair;
mod services;
mod variation;

use pair::Pair;
use thrift_cross_matrix::Case;
use thrift_cross_relay::Rewriter;

/// The rewriter of one attempt at `case`. `None` if its traffic cannot be read.
pub fn rewriter(case: &Case) -> Option<Box<dyn Rewriter>> {
    Some(Box::new(Pair::new(case)?))
}
