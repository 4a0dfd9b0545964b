//! How each client has fared in the checks that others need, so that one control serves them all.

use crate::judge::ControlResult;
use futures::lock::Mutex;
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use thrift_cross_matrix::{Case, Role::Client, Side};

#[derive(PartialEq, Eq, Hash)]
struct Key {
    client: *const Side,
    client_args: Vec<String>,
    /// The socket, transport and protocol.
    layers: [String; 3],
    check: &'static str,
}

/// It is locked while a case runs the control, and the others wait.
type Entry = Rc<Mutex<Option<ControlResult>>>;

#[derive(Default)]
pub(crate) struct CheckResults(RefCell<HashMap<Key, Entry>>);

impl CheckResults {
    pub fn forget(&self) {
        self.0.take();
    }

    /// For the client of `case`, on that case's layers.
    pub fn entry(&self, case: &Case, client_args: &[String], check: &'static str) -> Entry {
        let key = Key {
            client: case.side(Client),
            client_args: client_args.to_vec(),
            layers: case.client_values().map(String::from),
            check,
        };
        self.0.borrow_mut().entry(key).or_default().clone()
    }
}
