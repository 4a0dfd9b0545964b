//! Which failures of one client's Runs are diagnosed, and where the blame goes.

use crate::case::CaseReport;
use std::cell::RefCell;
use std::collections::HashSet;
use thrift_cross_diagnosis::{Budget, Diagnoser, MOST_CASES, Subject};
use thrift_cross_engine::{EventKind, Status, Verdict};
use thrift_cross_matrix::{Case, CaseId};
use thrift_cross_results::Recorder;

#[derive(Default)]
pub(crate) struct Diagnosed {
    pub budget: Budget,
    examples: RefCell<HashSet<[String; 3]>>,
}

impl Diagnosed {
    /// A case cannot wait for the causes of the whole run. So the example is the first case in
    /// which its server and client fail in this way.
    pub(crate) fn takes(&self, case: &Case, verdict: &Verdict) -> bool {
        let mut examples = self.examples.borrow_mut();
        let CaseId { server, client, .. } = case.id();
        examples.len() < MOST_CASES
            && examples.insert([server.to_string(), client.to_string(), verdict.to_string()])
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

pub(crate) async fn explain(
    failures: Vec<Failure<'_>>,
    cases: &[&Case],
    diagnoser: &Diagnoser<'_>,
    diagnosed: &Diagnosed,
    recorder: Option<&RefCell<Recorder>>,
) {
    recorder.inspect(|it| it.borrow_mut().save_before_diagnosis());
    let subject = |it: &Failure<'_>| Subject { case: cases[it.index], verdict: it.verdict.clone() };
    let subjects: Vec<_> = failures.iter().map(subject).collect();
    let diagnoses = diagnoser.diagnose(&subjects, Some(&diagnosed.budget)).await;
    for (mut failure, diagnosis) in failures.into_iter().zip(diagnoses) {
        let Some(blame) = diagnosis.blame else { continue };
        failure.report.remark(&blame.lines(cases[failure.index].id()).join("\n"));
        if let Some(recorder) = recorder {
            recorder.borrow_mut().add_blame(failure.recorded, blame, diagnosis.capture.as_deref());
        }
    }
}
