//! After the verdicts: chooses the failures to diagnose, and records whose fault they are.

use thrift_cross_diagnosis::{Budget, Diagnoser, MOST_CASES, Subject};
use thrift_cross_engine::Verdict;
use thrift_cross_report::{failures_to_diagnose, known_failures_to_diagnose};
use thrift_cross_results::Recorder;

/// The verdict of each failure, by its position among the judged cases.
pub type Verdicts = std::collections::HashMap<usize, Verdict>;

/// Known failures are taken only `with_known`, so that a run that passes pays nothing.
pub async fn diagnose(
    diagnoser: Diagnoser<'_>,
    budget: &Budget,
    recorder: &mut Recorder,
    mut verdicts: Verdicts,
    with_known: bool,
) {
    let judged = &recorder.results().judged;
    let mut chosen = failures_to_diagnose(judged);
    if with_known {
        chosen.extend(known_failures_to_diagnose(judged));
    }
    let subject = |position: usize| {
        let case = diagnoser.engine.matrix().find(&judged[position].id.name())?;
        let usual_lines = recorder.usual_lines(case.id());
        Some((position, Subject { case, verdict: verdicts.remove(&position)?, usual_lines }))
    };
    let (positions, subjects): (Vec<_>, Vec<_>) =
        chosen.into_iter().filter_map(subject).take(MOST_CASES).unzip();
    for (position, diagnosis) in
        positions.into_iter().zip(diagnoser.diagnose(&subjects, Some(budget)).await)
    {
        if let Some(blame) = diagnosis.blame {
            recorder.add_blame(position, blame, diagnosis.capture.as_deref());
        }
    }
}
