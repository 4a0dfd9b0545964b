//! What the cases of one run share, and what all runs of an engine do.

use crate::client_check::CanFail;
use crate::command::Command;
use crate::event::{Event, EventKind};
use crate::options::RunOptions;
use crate::platform::Machine;
use futures::FutureExt;
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use thrift_cross_matrix::{Case, Side};

#[derive(Default)]
pub(crate) struct Interruption {
    pub is_raised: Cell<bool>,
    raised: event_listener::Event,
}

impl Interruption {
    pub fn raise(&self) {
        self.is_raised.set(true);
        self.raised.notify(usize::MAX);
    }

    /// `None` if it is raised first.
    pub async fn unless_raised<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let raised = (!self.is_raised.get()).then(|| self.raised.listen())?;
        futures_lite::future::or(raised.map(|()| None), work.map(Some)).await
    }
}

/// For a client and its added arguments, by each value that it has been given.
pub(crate) type CheckedClients =
    HashMap<(*const Side, Vec<String>), HashMap<(usize, String), CanFail>>;

pub(crate) struct Run<'a> {
    pub machine: &'a dyn Machine,
    pub interruption: &'a Interruption,
    pub checked_clients: &'a RefCell<CheckedClients>,
    pub options: &'a RunOptions,
    /// The servers that did not listen in time even with the machine to themselves.
    pub late_alone: &'a RefCell<Vec<Command>>,
    pub read_buffer: RefCell<Vec<u8>>,
    pub sink: RefCell<&'a mut dyn FnMut(Event<'_>)>,
}

impl Run<'_> {
    pub fn emit(&self, index: usize, case: &Case, kind: EventKind<'_>) {
        (self.sink.borrow_mut())(Event { index, case, kind });
    }
}
