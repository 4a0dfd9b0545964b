//! Runs the controls that an attempt needs. Each is an attempt like any other, but sends no events.

use crate::attempt::{self, ServerAt};
use crate::judge::{self, Control, ControlResult};
use crate::observation::{Conditions, Observation};
use crate::plan::Job;
use crate::rewriting::may_be_oneway;
use crate::run::Run;
use thrift_cross_matrix::{Case, Role::Client};

/// A control that is over.
struct Ran {
    control: Control,
    result: ControlResult,
    conditions: Conditions,
    /// The relay has seen that the client gets no reply by which to judge the server.
    is_oneway: bool,
}

impl Ran {
    fn undisturbed(control: Control, result: ControlResult) -> Self {
        Self { control, result, conditions: Conditions::default(), is_oneway: false }
    }
}

/// What disturbed a control counts as having disturbed `observation`, so that both run again.
pub(crate) async fn run_needed(
    run: &Run<'_>,
    job: &Job<'_>,
    observation: &mut Observation,
) -> Vec<(Control, ControlResult)> {
    let mut results = Vec::new();
    for control in judge::controls_needed(job.case, observation) {
        let ran = match control {
            Control::NoServer => test_pass(run, job, observation).await,
            Control::WrongPort | Control::ThroughRelay => {
                Some(run_control(run, job, control).await)
            }
            Control::NeededCheck(position) => Some(run_needed_check(run, job, position).await),
            Control::ServerHangsUp => {
                let case = job.case.with_server_hanging_up();
                Some(run_control(run, &job.for_case(&case), control).await)
            }
        };
        let Some(Ran { control, result, conditions, .. }) = ran else { continue };
        run.note(job.index, job.case, Client, &describe(job.case, control, &result));
        observation.conditions.port_was_taken |= conditions.port_was_taken;
        observation.conditions.was_crowded |= conditions.was_crowded;
        observation.conditions.had_company |= conditions.had_company;
        let result = (control, result);
        let settles_case = matches!(result, (_, ControlResult::DidNotRun(_)))
            || judge::blocking_check(job.case, observation, &result).is_some();
        results.push(result);
        if settles_case {
            break;
        }
    }
    results
}

/// Finds out whether the client's pass says anything. `None` if it need not show that again.
async fn test_pass(run: &Run<'_>, job: &Job<'_>, observation: &Observation) -> Option<Ran> {
    if run.options.records_traffic {
        return None;
    }
    let question = run.can_fail.open_question(job.case, &run.options.client_args).await?;
    let was_relayed = observation.course.client_run().is_some_and(|it| it.relayed.is_some());
    // This comes first, since a oneway call fails against a listener that hangs up only by luck.
    if may_be_oneway(job.case) && !was_relayed && !run.options.forbids_reruns {
        let relayed = run_control(run, job, Control::ThroughRelay).await;
        if relayed.is_oneway {
            question.answer(false);
            return Some(relayed);
        } else if matches!(relayed.result, ControlResult::DidNotRun(_)) {
            return Some(relayed);
        }
    }
    let mut ran = run_control(run, job, Control::NoServer).await;
    match &ran.result {
        ControlResult::Passed => question.answer(false),
        // A client that was only held up might have gone on to exit 0.
        ControlResult::Failed(verdict) if verdict.timed_out() && ran.conditions.was_crowded => {}
        ControlResult::Failed(_) => {
            ran.conditions.was_crowded = false;
            question.answer(true);
        }
        ControlResult::DidNotRun(_) => {}
    }
    Some(ran)
}

/// For the attempt that has settled a case, if it had a fresh server. A check's control is the same
/// as such an attempt, so a failure here is one of the two that block other checks.
pub(crate) fn note_last_attempt(run: &Run<'_>, case: &Case, observation: &Observation) {
    let conditions = observation.conditions;
    if case.check().is_some()
        && !conditions.may_cause_failure()
        && !conditions.port_was_taken
        && matches!(judge::check_result(case, observation), ControlResult::Failed(_))
    {
        run.check_results.entry(case, run.options).has_failed_own_case.set(true);
    }
}

async fn run_needed_check(run: &Run<'_>, job: &Job<'_>, position: usize) -> Ran {
    let control = Control::NeededCheck(position);
    let case = match job.case.relay_check() {
        Some(check) => job.case.with_relay_check(&check.needs[position]),
        None => job.case.with_check(judge::needed_checks(job.case)[position].check),
    };
    let entry = run.check_results.entry(&case, run.options);
    let mut known = entry.result.lock().await;
    if let Some(result) = &*known {
        return Ran::undisturbed(control, result.clone());
    }
    let job = &job.for_case(&case);
    let mut ran = run_control(run, job, control).await;
    // A failure blocks many checks, so it has to happen twice.
    let has_failed = matches!(ran.result, ControlResult::Failed(_)) && !ran.conditions.was_crowded;
    if has_failed && !entry.has_failed_own_case.get() {
        ran = run_control(run, job, control).await;
    }
    if !ran.conditions.was_crowded && !matches!(ran.result, ControlResult::DidNotRun(_)) {
        *known = Some(ran.result.clone());
    }
    ran
}

async fn run_control(run: &Run<'_>, job: &Job<'_>, control: Control) -> Ran {
    let mut server = match ServerAt::reserve(run, job, Some(control)).await {
        Ok(server) => server,
        Err(fault) => return Ran::undisturbed(control, ControlResult::DidNotRun(fault.into())),
    };
    let observation =
        Box::pin(attempt::observe(run, job, Some(control), &mut server, &|_| false)).await;
    let result = judge::control_result(job.case, control, &observation);
    let mut conditions = observation.conditions;
    // Load and pauses make programs fail, and never pass.
    conditions.was_crowded =
        !matches!(result, ControlResult::Passed) && conditions.may_cause_failure();
    let is_oneway = observation.course.client_run().is_some_and(|it| it.oneway_calls().is_some());
    Ran { control, result, conditions, is_oneway }
}

fn describe(case: &Case, control: Control, result: &ControlResult) -> String {
    let purpose = match control {
        Control::NoServer => {
            "To see that it can fail, it was also started against a listener that hangs up"
        }
        Control::WrongPort => {
            "The server listens on its port too, so the pair was also run with a wrong port"
        }
        Control::ServerHangsUp => {
            "It did not end, so it was also run with a server that hangs up after the wrong reply"
        }
        Control::ThroughRelay => {
            "It gets no reply, so the pair was also run through a relay that saw what became of its calls"
        }
        Control::NeededCheck(position) => {
            let name = judge::needed_checks(case)[position].check.name;
            &format!("This check needs `{name}`, to which it was also put")
        }
    };
    match result {
        ControlResult::Passed if control == Control::ThroughRelay => {
            format!("{purpose} (the server took them).")
        }
        ControlResult::Passed => format!("{purpose} (client passed)."),
        ControlResult::Failed(verdict) | ControlResult::DidNotRun(verdict) => {
            format!("{purpose} ({verdict}).")
        }
    }
}
