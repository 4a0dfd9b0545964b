//! What the cases of one run share, and what all runs of an engine do.

use crate::can_fail::CanFail;
use crate::check_results::CheckResults;
use crate::command::Command;
use crate::event::{Event, EventKind};
use crate::options::RunOptions;
use crate::platform::Machine;
use futures::FutureExt;
use std::cell::{Cell, RefCell};
use thrift_cross_matrix::{Case, Role};
use thrift_cross_relay::NewRewriter;

#[derive(Default)]
pub(crate) struct Interruption {
    is_raised: Cell<bool>,
    raised: event_listener::Event,
}

impl Interruption {
    pub fn is_raised(&self) -> bool {
        self.is_raised.get()
    }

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

pub(crate) struct Run<'a> {
    pub machine: &'a dyn Machine,
    pub interruption: &'a Interruption,
    pub can_fail: &'a CanFail,
    pub check_results: &'a CheckResults,
    pub new_rewriter: Option<NewRewriter>,
    pub options: &'a RunOptions,
    /// The servers that did not listen in time even with the machine to themselves.
    pub late_alone: RefCell<Vec<Command>>,
    pub read_buffer: RefCell<Vec<u8>>,
    pub sink: RefCell<&'a mut dyn FnMut(Event<'_>)>,
}

impl Run<'_> {
    pub fn emit(&self, index: usize, case: &Case, kind: EventKind<'_>) {
        (self.sink.borrow_mut())(Event { index, case, kind });
    }

    pub fn note(&self, index: usize, case: &Case, role: Role, text: &str) {
        self.emit(index, case, EventKind::Note { role, text });
    }
}
