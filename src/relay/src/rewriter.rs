//! What the runner needs of someone who can read the bytes that its relay carries.

use crate::carry::Traffic;
use std::borrow::Cow;
use std::time::Duration;
use thrift_cross_matrix::{Case, Role};
use thrift_cross_vocabulary::Relayed;

/// Makes the rewriter of one attempt. It gives `None` for a case whose traffic it cannot read.
pub type NewRewriter = fn(&Case) -> Option<Box<dyn Rewriter>>;

/// It makes the case's check, if there is one, and follows the calls of a client that gets no reply.
pub trait Rewriter {
    /// Takes what a side has done on a connection, and gives what to send to the other side.
    fn pass<'a>(&mut self, connection: usize, from: Role, traffic: Traffic<'a>) -> Passage<'a>;

    /// Whether the client has made no call so far that asks for a reply.
    fn is_oneway(&self) -> bool;

    /// Whether that is so, and the server has yet to show that it has taken the calls.
    fn awaits_server(&self) -> bool;

    fn seen(&self) -> Relayed;
}

#[derive(Debug, Default)]
pub struct Passage<'a> {
    pub pieces: Vec<Cow<'a, [u8]>>,
    /// Between two pieces.
    pub pause: Duration,
    /// The receiver is then told that the sender has finished.
    pub closes: bool,
}
