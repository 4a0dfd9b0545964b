//! Which clients are known to fail with no working server, so that each need show it only once.

use futures::lock::{Mutex, OwnedMutexGuard};
use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;
use thrift_cross_matrix::{Case, Role::Client, Side};

/// More than any of Apache's clients has. It keeps a generated matrix from starting each twice.
const MOST_VALUES: usize = 32;

/// Whether a client can fail. It is locked while a case finds that out, and the others wait.
type Answer = Arc<Mutex<Option<bool>>>;

/// A client has an answer of its own, and one for each socket, transport and protocol, since it may
/// exit 0 for a value that it lacks. The key is the value's position among these, and its name.
type AnswerByValue = HashMap<(usize, String), Answer>;

#[derive(Default)]
pub(crate) struct CanFail {
    /// By the client and its added arguments.
    clients: RefCell<HashMap<(*const Side, Vec<String>), AnswerByValue>>,
}

/// The answers that one case has to find out. If it is dropped, the next case does so.
pub(crate) struct Question(Vec<OwnedMutexGuard<Option<bool>>>);

impl CanFail {
    pub fn forget(&self) {
        self.clients.take();
    }

    /// `None` if the case's client has failed with each of the case's values.
    pub async fn open_question(&self, case: &Case, client_args: &[String]) -> Option<Question> {
        let mut unknown = Vec::new();
        let mut has_failed_to_fail = false;
        for answer in self.answers(case, client_args) {
            let can_fail = answer.lock_owned().await;
            match *can_fail {
                Some(can_fail) => has_failed_to_fail |= !can_fail,
                None => unknown.push(can_fail),
            }
        }
        (has_failed_to_fail || !unknown.is_empty()).then_some(Question(unknown))
    }

    /// Every case gets them in the same order, so that no two wait for each other's locks.
    fn answers(&self, case: &Case, client_args: &[String]) -> Vec<Answer> {
        let mut clients = self.clients.borrow_mut();
        let by_value = clients.entry((case.side(Client), client_args.to_vec())).or_default();
        let values = [""].into_iter().chain(case.client_values()).map(String::from);
        let answer = |value| {
            let is_tracked = by_value.len() <= MOST_VALUES || by_value.contains_key(&value);
            is_tracked.then(|| by_value.entry(value).or_default().clone())
        };
        values.enumerate().filter_map(answer).collect()
    }
}

impl Question {
    pub fn answer(self, can_fail: bool) {
        for mut answer in self.0 {
            *answer = Some(can_fail);
        }
    }
}
