//! Takes a case through its attempts to its outcome.

use crate::attempt::{self, ServerAt};
use crate::control;
use crate::event::EventKind;
use crate::judge::{Judgement, judge};
use crate::observation::{Conditions, Observation, ServerEnd};
use crate::outcome::{Attempt, Outcome, Reason, Status};
use crate::plan::Job;
use crate::retry::{LastAttempt, Used, missed_further_socket};
use crate::run::Run;
use crate::scheduler::Slot;
use crate::verdict::Fault;
use thrift_cross_matrix::Role::{self, Client, Server};
use thrift_cross_matrix::{Address, PerRole};
use thrift_cross_vocabulary::CheckSpec;

/// What one case hands on to the next that shares its server.
struct Shared {
    slots: Option<Vec<Slot>>,
    /// A server that still runs.
    server: Option<ServerAt>,
}

/// Runs cases that share a server: one, unless servers are reused. `slots` is `None` if the engine
/// was interrupted before they could start.
pub(crate) async fn run_in_turn(run: &Run<'_>, jobs: Vec<Job<'_>>, slots: Option<Vec<Slot>>) {
    let mut shared = Shared { slots, server: None };
    for (position, job) in jobs.iter().enumerate() {
        run.emit(job.index, job.case, EventKind::CaseStarted);
        let more_follow = position + 1 < jobs.len();
        let mut case_run =
            CaseRun { run, job, more_follow, attempts: Vec::new(), shared_server_end: None };
        let status = case_run.attempt_until_settled(&mut shared).await;
        let outcome = Outcome { status, attempts: case_run.attempts };
        run.emit(job.index, job.case, EventKind::CaseFinished(&outcome));
    }
}

struct CaseRun<'a, 'r> {
    run: &'a Run<'r>,
    job: &'a Job<'a>,
    /// Another case would use this one's server.
    more_follow: bool,
    attempts: Vec<Attempt>,
    /// How the server that a check shared has ended, while that attempt is being confirmed.
    shared_server_end: Option<ServerEnd>,
}

impl CaseRun<'_, '_> {
    async fn attempt_until_settled(&mut self, shared: &mut Shared) -> Status {
        let Self { run, job, .. } = *self;
        let server_command = || job.command(Server, &Address::placeholder(), run.options);
        let mut is_server_shared = shared.server.is_some();
        let mut used = Used::default();
        let mut reason = Reason::First;
        loop {
            let concurrency =
                used.reduced_concurrency().unwrap_or_else(|| run.options.concurrency());
            if shared.slots.as_ref().is_none_or(|slots| slots[0].concurrency != concurrency) {
                // The old slots are given back first, or a rerun alone would wait for itself.
                shared.slots = None;
                shared.slots = run.interruption.unless_raised(job.admit(concurrency)).await;
            }
            // Another case has tried this server alone, which need not be done for each client.
            if let Some(Attempt { verdict, .. }) = self.attempts.last()
                && reason == Reason::Crowded
                && verdict.started_late()
                && used.retries == run.options.retry_count
                && run.late_alone.borrow().contains(&server_command())
            {
                return Status::Judged(verdict.clone());
            }
            // A kept server is stopped by an attempt, even after an interruption.
            let mut server = match shared.server.take() {
                Some(server) => server,
                None => match ServerAt::reserve(run, job, None).await {
                    Ok(server) => server,
                    Err(Fault::Interrupted) => return Status::Interrupted,
                    Err(fault) => return Status::Judged(fault.into()),
                },
            };

            let (observation, judgement) = Box::pin(self.attempt(reason, &mut server)).await;
            let is_clean = judgement.is_clean();
            let Judgement { verdict, skip, .. } = judgement;
            let ended_shared_server = is_server_shared && !server.is_running();
            is_server_shared &= server.is_running();
            shared.server = Some(server).filter(ServerAt::is_running);
            if verdict.interrupted() {
                return Status::Interrupted;
            }
            if job.lost_agent().is_some() && !verdict.passed() {
                return Status::Judged(verdict);
            }

            let conditions = observation.conditions;
            if verdict.started_late() && !conditions.had_company && !conditions.was_crowded {
                run.late_alone.borrow_mut().push(server_command());
            }
            for scheduler in &job.schedulers {
                scheduler.adjust_window(conditions.was_crowded);
            }
            let last = LastAttempt {
                case: job.case,
                reason,
                observation: &observation,
                verdict: &verdict,
                is_clean,
                ended_shared_server,
            };
            let next = used.next(&last, run.options);
            if next.is_none() && !is_server_shared && !ended_shared_server {
                control::note_last_attempt(run, job.case, &observation);
            }
            reason = match (next, skip) {
                (Some(next), _) => next,
                (None, Some(skip)) if verdict.passed() => return Status::Skipped(skip),
                (None, _) => return Status::Judged(verdict),
            };
            if reason == Reason::Confirmation {
                let client_run = observation.course.client_run();
                self.shared_server_end = client_run.and_then(|run| run.server_end);
            } else if reason == Reason::Retry {
                self.shared_server_end = None;
            }
            log::debug!("{}: {verdict}; next: {reason}", job.case.name());
        }
    }

    /// One attempt with its controls, from its first event to its last.
    async fn attempt(&mut self, reason: Reason, server: &mut ServerAt) -> (Observation, Judgement) {
        let Self { run, job, .. } = *self;
        let started = run.machine.now();
        let number = self.attempts.len() + 1;
        run.emit(job.index, job.case, EventKind::AttemptStarted { number, reason });

        let keeps_server = |so_far: &Observation| self.keeps_server(reason, so_far);
        let mut observation = attempt::observe(run, job, None, server, &keeps_server).await;
        observation.shared_server_end = self.shared_server_end;
        let controls = control::run_needed(run, job, &mut observation).await;
        let judgement = judge(job.case, &observation, &controls);

        self.cite_check(&judgement);
        // A failure that a check asks for gives no reason to doubt the attempt.
        let Conditions { was_paused, was_starved, .. } = observation.conditions;
        if (was_paused || was_starved) && is_against_pair(&judgement) {
            observation.conditions.was_crowded = true;
            let why = match was_starved {
                true => "The pair was starved of CPU beside other cases.",
                false => "A pause may have tripped a time limit of the programs' own.",
            };
            self.note(Client, why);
        }
        let attempt = Attempt {
            reason,
            verdict: judgement.verdict.clone(),
            server: observation.commands.server.clone(),
            client: observation.commands.client.clone(),
            at_placeholder: PerRole::from_fn(|role| {
                job.command(role, &Address::placeholder(), run.options)
            }),
            duration: run.machine.now() - started,
            strays: observation.strays.clone(),
            broken_should: judgement.broken_should.clone().map(Box::new),
        };
        run.emit(job.index, job.case, EventKind::AttemptFinished(&attempt));
        self.attempts.push(attempt);
        (observation, judgement)
    }

    /// A server is kept for the next case after a pass, or for a client that came too early.
    fn keeps_server(&self, reason: Reason, so_far: &Observation) -> bool {
        let case = self.job.case;
        // A server that makes a check prints its finding only once.
        if so_far.conditions.may_cause_failure() || case.side(Server).check().is_some() {
            return false;
        }
        let is_wanted_next = self.more_follow && reason == Reason::First;
        (is_wanted_next && judge(case, so_far, &[]).is_clean())
            || missed_further_socket(case, reason, so_far)
    }

    /// Says what the case's conformance check asks for, if that has not been met.
    fn cite_check(&self, judgement: &Judgement) {
        if judgement.verdict.passed() && judgement.broken_should.is_none() {
            return;
        }
        let Some((check, tested)) = self.job.case.check() else { return };
        let role = tested.other();
        let CheckSpec { name, level, rule, source, .. } = check;
        self.note(role, &format!("Check {name} ({}): {rule} [{source}]", level.as_str()));
        if let Some(finding) = &judgement.broken_should {
            let summary = finding.summary();
            self.note(role, &format!("A should is broken, which passes: {summary}"));
        }
        // The reference peer prints its findings by itself, and the relay has no output.
        let found = judgement.verdict.finding().or(judgement.broken_should.as_ref());
        if let Some(finding) = found.filter(|_| self.job.case.relay_check().is_some()) {
            finding.to_string().lines().for_each(|line| self.note(role, line));
        }
    }

    fn note(&self, role: Role, text: &str) {
        self.run.note(self.job.index, self.job.case, role, text);
    }
}

fn is_against_pair(judgement: &Judgement) -> bool {
    !judgement.is_clean() && !judgement.verdict.interrupted() && !judgement.verdict.could_not_run()
}
