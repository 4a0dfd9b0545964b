//! Whether a case is attempted again, under what load and on which server.

use crate::attempt::{self, Circumstances, Request, ServerAt};
use crate::event::EventKind;
use crate::outcome::{Attempt, Outcome, Reason, Status};
use crate::plan::Job;
use crate::run::Run;
use crate::scheduler::{Concurrency, Slot};
use crate::verdict::{Fault, Verdict};
use thrift_cross_matrix::{Address, Role};

const MOST_PORT_MOVES: usize = 3;
const RERUNS_FOR_LOAD: [Concurrency; 2] = [Concurrency::Reduced, Concurrency::Alone];

/// Runs cases that share a server: one, unless servers are reused. `slots` is `None` if the engine
/// was interrupted before they could start.
pub(crate) async fn run_in_turn(run: &Run<'_>, jobs: Vec<Job<'_>>, mut slots: Option<Vec<Slot>>) {
    let mut server = None;
    for (position, job) in jobs.iter().enumerate() {
        run.emit(job.index, job.case, EventKind::CaseStarted);
        let outcome = run_case(run, job, &mut slots, &mut server, position + 1 < jobs.len()).await;
        run.emit(job.index, job.case, EventKind::CaseFinished(&outcome));
    }
}

/// What a case has used up of its further attempts.
#[derive(Default)]
struct Used {
    retries: usize,
    port_moves: usize,
    reruns_for_load: usize,
    /// The server has had another case's client.
    shared_server: bool,
}

impl Used {
    fn next(&mut self, verdict: &Verdict, last: &Circumstances, retries: usize) -> Option<Reason> {
        if last.further_socket && !last.crowded {
            return Some(Reason::FurtherSocket);
        }
        let shared_server = std::mem::take(&mut self.shared_server);
        let may_rerun = self.reruns_for_load < RERUNS_FOR_LOAD.len();
        if last.port_taken && self.port_moves < MOST_PORT_MOVES {
            self.port_moves += 1;
            Some(Reason::PortTaken)
        } else if verdict.started_late() && last.had_company && may_rerun {
            // Other cases can hold a server up in ways that no figure of CPU time shows.
            self.reruns_for_load = RERUNS_FOR_LOAD.len();
            Some(Reason::Crowded)
        } else if last.crowded && may_rerun {
            self.reruns_for_load += 1;
            Some(Reason::Crowded)
        } else if verdict.passed() {
            None
        } else if shared_server {
            Some(Reason::FreshServer)
        } else if self.retries < retries {
            *self = Used { retries: self.retries + 1, ..Used::default() };
            Some(Reason::Retry)
        } else {
            None
        }
    }
}

async fn run_case(
    run: &Run<'_>,
    job: &Job<'_>,
    slots: &mut Option<Vec<Slot>>,
    kept: &mut Option<ServerAt>,
    more_follow: bool,
) -> Outcome {
    let mut used = Used { shared_server: kept.is_some(), ..Used::default() };
    let (mut attempts, mut reason) = (Vec::new(), Reason::First);
    let server_command = || job.command(Role::Server, &Address::placeholder(), run.options);
    let status = loop {
        let reduced = used.reruns_for_load.checked_sub(1).map(|rerun| RERUNS_FOR_LOAD[rerun]);
        let concurrency = reduced.unwrap_or_else(|| run.options.concurrency());
        if slots.as_ref().is_none_or(|slots| slots[0].concurrency != concurrency) {
            *slots = None;
            *slots = run.interruption.unless_raised(job.admit(concurrency)).await;
        }
        // Another case has tried this server alone, which need not be done for each of its clients.
        if let Some(Attempt { verdict, .. }) = attempts.last()
            && reason == Reason::Crowded
            && verdict.started_late()
            && used.retries == run.options.retry_count
            && run.late_alone.borrow().contains(&server_command())
        {
            break Status::Judged(verdict.clone());
        }
        // A kept server is stopped by an attempt, even an interrupted one.
        let mut server = match kept.take() {
            Some(server) => server,
            None => {
                let reserve = job.launcher(Role::Server).reserve(job.case.socket_kind());
                match run.interruption.unless_raised(reserve).await {
                    Some(Ok(lease)) => ServerAt { running: None, lease },
                    Some(Err(cause)) => {
                        break Status::Judged(
                            job.lost_agent().unwrap_or_else(|| Fault::set_up(cause)).into(),
                        );
                    }
                    None => break Status::Interrupted,
                }
            }
        };
        let keep_server = more_follow && reason == Reason::First;
        let request = Request { number: attempts.len() + 1, reason, keep_server };
        let (attempt, circumstances) = Box::pin(attempt::run(run, job, &mut server, request)).await;
        *kept = Some(server).filter(|server| server.running.is_some());
        let verdict = attempt.verdict.clone();
        attempts.push(attempt);
        if verdict.interrupted() {
            break Status::Interrupted;
        }
        if job.lost_agent().is_some() {
            break Status::Judged(verdict);
        }
        if verdict.started_late() && !circumstances.had_company && !circumstances.crowded {
            run.late_alone.borrow_mut().push(server_command());
        }
        job.schedulers.iter().for_each(|it| it.adjust_window(circumstances.crowded));
        match used.next(&verdict, &circumstances, run.options.retry_count) {
            Some(next) => reason = next,
            None => match circumstances.skip.filter(|_| verdict.passed()) {
                Some(skip) => break Status::Skipped(skip),
                None => break Status::Judged(verdict),
            },
        }
        log::debug!("{}: {verdict}; next: {reason}", job.case.name());
    };
    Outcome { status, attempts }
}
