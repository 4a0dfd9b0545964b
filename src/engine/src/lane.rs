//! Cases that run one after another in one slot, and the rules for attempting a case again.
//!
//! A lane has one case, unless servers are reused.

use crate::attempt::{self, Finding};
use crate::engine::Run;
use crate::event::EventKind;
use crate::outcome::{Attempt, Outcome, Reason, Status};
use crate::pair::{Pair, Server};
use crate::plan::Programs;
use crate::platform::Platform;
use crate::scheduler::{Need, Slot};
use crate::verdict::Fault;
use thrift_cross_matrix::Case;

const MOST_PORT_MOVES: usize = 3;

pub(crate) struct Job<'a> {
    pub index: usize,
    pub case: &'a Case,
    pub programs: Programs,
}

struct Lane<'a, 'r, P: Platform> {
    run: &'a Run<'r, P>,
    /// Kept from the case before.
    server: Option<Server<P>>,
    slot: Option<Slot<'r>>,
}

/// `slot` is `None` if the engine was interrupted before there was room.
pub(crate) async fn run<'r, P: Platform>(
    run: &Run<'r, P>,
    jobs: Vec<Job<'_>>,
    slot: Option<Slot<'r>>,
) {
    let mut lane = Lane { run, server: None, slot };
    for (position, job) in jobs.iter().enumerate() {
        run.emit(job.index, job.case, EventKind::CaseStarted);
        let outcome = lane.run_case(job, position + 1 < jobs.len()).await;
        run.emit(job.index, job.case, EventKind::CaseFinished(&outcome));
    }
}

/// What a case has used up of its further attempts.
#[derive(Default)]
struct Spent {
    retries: usize,
    port_moves: usize,
    crowded_reruns: usize,
}

impl Spent {
    fn next_reason(&mut self, finding: &Finding, retry_count: usize) -> Option<Reason> {
        if finding.port_taken && self.port_moves < MOST_PORT_MOVES {
            self.port_moves += 1;
            Some(Reason::PortTaken)
        } else if finding.crowded && self.crowded_reruns < 2 {
            self.crowded_reruns += 1;
            Some(Reason::Crowded)
        } else if finding.verdict.passed() {
            None
        } else if finding.reused_server {
            Some(Reason::FreshServer)
        } else if self.retries < retry_count {
            *self = Spent { retries: self.retries + 1, ..Spent::default() };
            Some(Reason::Retry)
        } else {
            None
        }
    }

    fn need(&self, ordinary: Need) -> Need {
        match self.crowded_reruns {
            0 => ordinary,
            1 => Need::Spare,
            _ => Need::Alone,
        }
    }
}

impl<P: Platform> Lane<'_, '_, P> {
    async fn run_case(&mut self, job: &Job<'_>, more_follow: bool) -> Outcome {
        let (engine, options) = (self.run.engine, self.run.options);
        let (mut attempts, mut spent, mut reason) = (Vec::new(), Spent::default(), Reason::First);
        let status = loop {
            let need = spent.need(Need::ordinary(options));
            if self.slot.as_ref().is_none_or(|slot| slot.need() != need) {
                self.slot = None;
                let admission = engine.scheduler.admit(&engine.platform, need);
                self.slot = engine.unless_interrupted(admission).await;
            }
            // A kept server is stopped by an attempt, even an interrupted one.
            if engine.is_interrupted() && self.server.is_none() {
                break Status::Interrupted;
            }
            let keep_server = more_follow && reason == Reason::First;
            let Some(attempted) = self.attempt(job, reason, attempts.len() + 1, keep_server).await
            else {
                break Status::Interrupted;
            };
            let finding = match attempted {
                Ok((attempt, finding)) => {
                    attempts.push(attempt);
                    finding
                }
                Err(fault) => break Status::Judged(fault.into()),
            };
            if finding.verdict.interrupted() {
                break Status::Interrupted;
            }
            match finding.crowded {
                true => engine.scheduler.note_crowding(),
                false => engine.scheduler.note_room(),
            }
            match spent.next_reason(&finding, options.retry_count) {
                Some(next) => reason = next,
                None => break Status::Judged(finding.verdict),
            }
            log::debug!("{}: {}; next: {reason}", job.case.name(), finding.verdict);
        };
        Outcome { status, attempts }
    }

    /// `None` if the engine is interrupted while there is no address to be had.
    async fn attempt(
        &mut self,
        job: &Job<'_>,
        reason: Reason,
        number: usize,
        keep_server: bool,
    ) -> Option<Result<(Attempt, Finding), Fault>> {
        let engine = self.run.engine;
        let server = match self.server.take() {
            Some(kept) => kept,
            None => {
                let reservation = engine.platform.reserve(job.case.socket_kind());
                match engine.unless_interrupted(reservation).await? {
                    Ok(lease) => Server::new(lease),
                    Err(cause) => return Some(Err(Fault::SetUp { cause: cause.to_string() })),
                }
            }
        };
        let started = engine.platform.now();
        let mut pair = Pair::new(self.run, job, server);
        pair.emit(EventKind::AttemptStarted { number, reason });
        let finding = attempt::run(&mut pair, keep_server).await;
        let duration = engine.platform.now() - started;
        let (attempt, kept) = pair.into_attempt(reason, finding.verdict.clone(), duration);
        self.server = kept;
        self.run.emit(job.index, job.case, EventKind::AttemptFinished(&attempt));
        Some(Ok((attempt, finding)))
    }
}
