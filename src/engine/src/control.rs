//! Runs the controls that an attempt needs. Each is an attempt like any other, but sends no events.

use crate::attempt::{self, ServerAt};
use crate::judge::{self, Control, ControlResult};
use crate::observation::{Conditions, Observation};
use crate::plan::Job;
use crate::run::Run;
use thrift_cross_matrix::{Case, Role::Client};

/// What disturbed a control counts as having disturbed `observation`, so that both run again.
pub(crate) async fn run_needed(
    run: &Run<'_>,
    job: &Job<'_>,
    observation: &mut Observation,
) -> Vec<(Control, ControlResult)> {
    let mut results = Vec::new();
    for control in judge::controls_needed(job.case, observation) {
        let ran = match control {
            Control::NoServer => run_without_server(run, job).await,
            Control::WrongPort => Some(run_control(run, job, control).await),
            Control::NeededCheck(position) => Some(run_needed_check(run, job, position).await),
            Control::ServerHangsUp => {
                let case = job.case.with_server_hanging_up();
                Some(run_control(run, &job.for_case(&case), control).await)
            }
        };
        let Some((result, conditions)) = ran else { continue };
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

/// `None` if the client need not show again that it can fail.
async fn run_without_server(run: &Run<'_>, job: &Job<'_>) -> Option<(ControlResult, Conditions)> {
    if run.options.records_traffic {
        return None;
    }
    let question = run.can_fail.open_question(job.case, &run.options.client_args).await?;
    let (result, mut conditions) = run_control(run, job, Control::NoServer).await;
    match &result {
        ControlResult::Passed => question.answer(false),
        // A client that was only held up might have gone on to exit 0.
        ControlResult::Failed(verdict) if verdict.timed_out() && conditions.was_crowded => {}
        ControlResult::Failed(_) => {
            conditions.was_crowded = false;
            question.answer(true);
        }
        ControlResult::DidNotRun(_) => {}
    }
    Some((result, conditions))
}

async fn run_needed_check(
    run: &Run<'_>,
    job: &Job<'_>,
    position: usize,
) -> (ControlResult, Conditions) {
    let check = &judge::needed_checks(job.case)[position];
    let entry = run.check_results.entry(job.case, &run.options.client_args, check.name);
    let mut known = entry.lock().await;
    if let Some(result) = &*known {
        return (result.clone(), Conditions::default());
    }
    let case = job.case.with_check(check);
    let control = Control::NeededCheck(position);
    let job = &job.for_case(&case);
    let (mut result, mut conditions) = run_control(run, job, control).await;
    // A failure blocks many checks, so it has to happen twice.
    if matches!(result, ControlResult::Failed(_)) && !conditions.was_crowded {
        (result, conditions) = run_control(run, job, control).await;
    }
    if !conditions.was_crowded && !matches!(result, ControlResult::DidNotRun(_)) {
        *known = Some(result.clone());
    }
    (result, conditions)
}

async fn run_control(
    run: &Run<'_>,
    job: &Job<'_>,
    control: Control,
) -> (ControlResult, Conditions) {
    let mut server = match ServerAt::reserve(run, job, Some(control)).await {
        Ok(server) => server,
        Err(fault) => return (ControlResult::DidNotRun(fault.into()), Conditions::default()),
    };
    let observation =
        Box::pin(attempt::observe(run, job, Some(control), &mut server, &|_| false)).await;
    let result = judge::control_result(job.case, &observation);
    let mut conditions = observation.conditions;
    // Load and pauses make programs fail, and never pass.
    conditions.was_crowded =
        !matches!(result, ControlResult::Passed) && conditions.may_cause_failure();
    (result, conditions)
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
        Control::NeededCheck(position) => {
            let name = judge::needed_checks(case)[position].name;
            &format!("This check needs `{name}`, to which it was also put")
        }
    };
    match result {
        ControlResult::Passed => format!("{purpose} (client passed)."),
        ControlResult::Failed(verdict) | ControlResult::DidNotRun(verdict) => {
            format!("{purpose} ({verdict}).")
        }
    }
}
