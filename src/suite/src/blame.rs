//! Which failures of one client's Runs are diagnosed, and where the blame goes.

use crate::case::CaseReport;
use std::cell::RefCell;
use std::collections::HashMap;
use thrift_cross_diagnosis::{Budget, Diagnoser, MOST_CASES, Subject};
use thrift_cross_engine::{EventKind, Fault, Status, Verdict};
use thrift_cross_matrix::{Case, CaseId};
use thrift_cross_results::{Recorder, Stage};

#[derive(Default)]
pub(crate) struct Diagnosed {
    pub budget: Budget,
    /// The name of the example for each server, client and verdict.
    examples: RefCell<HashMap<[String; 3], String>>,
}

pub(crate) enum Choice {
    Diagnose,
    /// The case of this name has failed in the same way.
    PointTo(String),
    Leave,
}

impl Diagnosed {
    /// A case cannot wait for the causes of the whole run. So the example is the first case in
    /// which its server and client fail in this way.
    pub(crate) fn choose(&self, case: &Case, verdict: &Verdict) -> Choice {
        let mut examples = self.examples.borrow_mut();
        let CaseId { server, client, .. } = case.id();
        let key = [server.to_string(), client.to_string(), verdict.to_string()];
        match examples.get(&key) {
            Some(example) if example != case.name() => Choice::PointTo(example.clone()),
            None if examples.len() < MOST_CASES => {
                examples.insert(key, case.name().into());
                Choice::Diagnose
            }
            _ => Choice::Leave,
        }
    }
}

pub(crate) struct Failure<'a> {
    pub report: CaseReport<'a>,
    /// In the engine's list of cases.
    pub index: usize,
    /// Among the recorder's judged cases.
    pub recorded: usize,
    pub verdict: Verdict,
}

/// The verdict of a case that has just failed, after an attempt.
pub(crate) fn failure(event: EventKind<'_>) -> Option<&Verdict> {
    let EventKind::CaseFinished(outcome) = event else { return None };
    let Status::Judged(verdict) = &outcome.status else { return None };
    (!verdict.passed() && !outcome.attempts.is_empty()).then_some(verdict)
}

/// A conformance check leaves nothing to diagnose if it has a finding, or its server did not start.
pub(crate) fn explains_itself(case: &Case, verdict: &Verdict) -> bool {
    let is_check = case.check().is_some();
    let has_finding = verdict.faults.iter().any(|fault| matches!(fault, Fault::Reported { .. }));
    is_check && (has_finding || Stage::of(verdict) == Some(Stage::ServerStart))
}

pub(crate) async fn explain(
    failures: Vec<Failure<'_>>,
    cases: &[&Case],
    diagnoser: &Diagnoser<'_>,
    diagnosed: &Diagnosed,
    recorder: Option<&RefCell<Recorder>>,
) {
    recorder.inspect(|it| it.borrow_mut().save());
    let subject = |failure: &Failure<'_>| {
        let case = cases[failure.index];
        let usual_lines = recorder.map(|it| it.borrow().usual_lines(case.id())).unwrap_or_default();
        Subject { case, verdict: failure.verdict.clone(), usual_lines }
    };
    let subjects: Vec<_> = failures.iter().map(subject).collect();
    let diagnoses = diagnoser.diagnose(&subjects, Some(&diagnosed.budget)).await;
    for (mut failure, diagnosis) in failures.into_iter().zip(diagnoses) {
        let Some(blame) = diagnosis.blame else {
            failure
                .report
                .remark("not diagnosed in this run; `thrift-cross explain` takes any case");
            continue;
        };
        failure.report.remark(&blame.lines(cases[failure.index].id()).join("\n"));
        if let Some(recorder) = recorder {
            recorder.borrow_mut().add_blame(failure.recorded, blame, diagnosis.capture.as_deref());
        }
    }
}
