//! The answer that a call is owed.

use crate::link::Link;
use crate::messages::{Failure, Id, ToRunner};
use serde::Serialize;
use std::io;
use std::rc::Rc;

/// Dropping it unsent answers that what the call is about has gone.
pub(super) struct Reply {
    link: Option<Rc<Link>>,
    id: Id,
}

impl Reply {
    pub fn new(link: &Rc<Link>, id: Id) -> Self {
        Self { link: Some(link.clone()), id }
    }

    pub fn send(mut self, result: io::Result<impl Serialize>) {
        let value = result.and_then(|value| Ok(serde_json::to_value(value)?));
        let answer = ToRunner::Answer(self.id, value.map_err(Failure::from));
        self.link.take_if(|link| link.send(&answer).is_ok());
    }

    /// Answers with the failure, or with nothing but success.
    pub fn confirm<T>(self, result: io::Result<T>) -> Option<T> {
        let mut value = None;
        self.send(result.map(|it| value = Some(it)));
        value
    }
}

impl Drop for Reply {
    fn drop(&mut self) {
        let gone = Failure::Other("the agent has no such port or program".into());
        let _ = self.link.take().map(|link| link.send(&ToRunner::Answer(self.id, Err(gone))));
    }
}
