//! How each client or pair has fared in the checks that others need, so that one control serves them all.

use crate::judge::ControlResult;
use crate::options::RunOptions;
use futures::lock::Mutex;
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use thrift_cross_matrix::{Case, CaseId, Role, Side};

#[derive(PartialEq, Eq, Hash)]
struct Key {
    client: *const Side,
    client_args: Vec<String>,
    /// The socket, transport and protocol.
    layers: [String; 3],
    check: Option<&'static str>,
    /// For a check of the relay's: the case's names, its server, and what that is also given.
    pair: Option<(CaseId, *const Side, Vec<String>)>,
}

#[derive(Default)]
pub(crate) struct Entry {
    /// It is locked while a case runs the control, and the others wait.
    pub result: Mutex<Option<ControlResult>>,
    /// The check has failed in the last attempt of its own case, which nothing disturbed.
    pub has_failed_own_case: Cell<bool>,
}

#[derive(Default)]
pub(crate) struct CheckResults(RefCell<HashMap<Key, Rc<Entry>>>);

impl CheckResults {
    pub fn forget(&self) {
        self.0.take();
    }

    /// For the check that `case` makes.
    pub fn entry(&self, case: &Case, options: &RunOptions) -> Rc<Entry> {
        let server = std::ptr::from_ref(case.side(Role::Server));
        let key = Key {
            client: case.side(Role::Client),
            client_args: options.client_args.clone(),
            layers: case.client_values().map(String::from),
            check: case.check().map(|(check, _)| check.name),
            pair: case
                .relay_check()
                .map(|_| (case.id().clone(), server, options.server_args.clone())),
        };
        self.0.borrow_mut().entry(key).or_default().clone()
    }
}
