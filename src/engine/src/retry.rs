//! Whether a case is attempted again, and under what load.

use crate::observation::{Observation, ServerEnd, listens_on};
use crate::options::RunOptions;
use crate::outcome::Reason;
use crate::scheduler::Concurrency;
use crate::verdict::Verdict;
use thrift_cross_matrix::Case;

const MOST_PORT_MOVES: usize = 3;
const RERUNS_FOR_LOAD: [Concurrency; 2] = [Concurrency::Reduced, Concurrency::Alone];

/// The attempt after which another is considered.
pub(crate) struct LastAttempt<'a> {
    pub case: &'a Case,
    pub reason: Reason,
    pub observation: &'a Observation,
    pub verdict: &'a Verdict,
    /// It passed, broke no *should* and was not blocked.
    pub is_clean: bool,
    /// Its server had had another case's client, and has been stopped.
    pub ended_shared_server: bool,
}

/// What a case has used up of its further attempts.
#[derive(Default)]
pub(crate) struct Used {
    pub retries: usize,
    port_moves: usize,
    reruns_for_load: usize,
}

impl Used {
    /// Why there is a next attempt, if there is one.
    pub fn next(&mut self, last: &LastAttempt<'_>, options: &RunOptions) -> Option<Reason> {
        let conditions = last.observation.conditions;
        let has_failed = !last.verdict.passed();
        let makes_check = last.case.check().is_some();
        let may_rerun = self.reruns_for_load < RERUNS_FOR_LOAD.len();
        if options.forbids_reruns {
            self.retry(has_failed, options)
        } else if has_failed && missed_further_socket(last.case, last.reason, last.observation) {
            Some(Reason::FurtherSocket)
        } else if conditions.port_was_taken && self.port_moves < MOST_PORT_MOVES {
            self.port_moves += 1;
            Some(Reason::PortTaken)
        } else if last.verdict.started_late() && conditions.had_company && may_rerun {
            // Other cases can hold a server up in ways that no figure of CPU time shows.
            self.reruns_for_load = RERUNS_FOR_LOAD.len();
            Some(Reason::Crowded)
        } else if conditions.was_crowded && may_rerun {
            self.reruns_for_load += 1;
            Some(Reason::Crowded)
        } else if last.ended_shared_server && !last.is_clean && makes_check {
            Some(Reason::Confirmation)
        } else if last.ended_shared_server && has_failed {
            Some(Reason::FreshServer)
        } else {
            self.retry(has_failed, options)
        }
    }

    fn retry(&mut self, has_failed: bool, options: &RunOptions) -> Option<Reason> {
        (has_failed && self.retries < options.retry_count).then(|| {
            *self = Used { retries: self.retries + 1, ..Used::default() };
            Reason::Retry
        })
    }

    /// `None` unless the next attempt is a rerun for load.
    pub fn reduced_concurrency(&self) -> Option<Concurrency> {
        self.reruns_for_load.checked_sub(1).map(|rerun| RERUNS_FOR_LOAD[rerun])
    }
}

/// A server may open its IPv6 and IPv4 sockets one after the other. A client that failed between
/// the two gets one more attempt.
pub(crate) fn missed_further_socket(
    case: &Case,
    reason: Reason,
    observation: &Observation,
) -> bool {
    let Some(run) = observation.course.client_run() else { return false };
    reason != Reason::FurtherSocket
        && !observation.conditions.was_crowded
        && run.client_end.is_failed_ending()
        && !matches!(run.server_end, Some(ServerEnd::Early(_)))
        && listens_on(case.socket_kind(), &run.listeners_before)
        && run.listeners_after.iter().all(|listener| listener.ours)
        && run.listeners_after.iter().any(|listener| !run.listeners_before.contains(listener))
}
