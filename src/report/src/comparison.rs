//! What has changed since an earlier run.

use crate::category::Category;
use std::collections::{BTreeMap, HashMap, HashSet};
use thrift_cross_matrix::CaseId;
use thrift_cross_results::{CaseResult, Results};

/// The verdicts of an earlier run.
#[derive(Debug)]
pub struct Baseline {
    name: &'static str,
    title: String,
    /// A case may have run several times.
    cases: HashMap<CaseId, Vec<CaseResult>>,
}

/// What it did `earlier`, if that was not the failure that it is `now`. Results without a stage,
/// such as test.py's, tell only passes.
fn other_outcome(earlier: &CaseResult, now: &CaseResult) -> Option<String> {
    match (earlier.details.stage, now.details.stage) {
        _ if earlier.passed => Some("passed".into()),
        (Some(then), Some(now)) if then != now => Some(format!("failed {then}")),
        _ => None,
    }
}

/// Only a blame that names a side is compared, and a method only with another.
fn other_blame(earlier: &CaseResult, now: &CaseResult) -> Option<String> {
    let [then, blame] =
        [earlier, now].map(|it| it.details.blame.as_deref().filter(|it| it.names_a_side()));
    let (then, blame) = then.zip(blame)?;
    let methods = then.method.as_ref().zip(blame.method.as_ref());
    let method = then.method.as_ref().map(|name| format!(" at {name}")).unwrap_or_default();
    (then.side != blame.side || methods.is_some_and(|(then, now)| then != now))
        .then(|| format!("was the fault of {}{method}", then.culprit(&earlier.id)))
}

impl Baseline {
    /// `name` completes "since ...".
    pub fn new(name: &'static str, results: Results) -> Self {
        let facts = [&*results.date, &results.revision].into_iter().filter(|fact| !fact.is_empty());
        let title = match facts.collect::<Vec<_>>().join(", ") {
            facts if facts.is_empty() => name.into(),
            facts => format!("{name} ({facts})"),
        };
        let mut cases = HashMap::with_capacity(results.judged.len());
        for case in results.judged {
            cases.entry(case.id.clone()).or_insert_with(|| Vec::with_capacity(1)).push(case);
        }
        Self { name, title, cases }
    }

    /// Marks the known failures that never failed in this way there, since their entries were not
    /// written for it.
    pub fn mark_changed_failures(&self, cases: &mut [CaseResult]) {
        let is_known =
            |case: &CaseResult| case.details.known_failure && Category::of(case) == Category::Known;
        for case in cases.iter_mut().filter(|case| is_known(case)) {
            let earlier = self.cases.get(&case.id).into_iter().flatten();
            let outcomes: Option<Vec<_>> = earlier.map(|it| other_outcome(it, case)).collect();
            if let Some([outcome, ..]) = outcomes.as_deref() {
                case.details.changed = format!("it {outcome} in {}", self.name).into();
            }
        }
    }

    /// A case that ran several times has passed if it always did.
    pub(crate) fn compare(&self, cases: &[CaseResult]) -> Comparison {
        let mut comparison = Comparison { title: self.title.clone(), ..Comparison::default() };
        let failed: HashSet<_> = cases.iter().filter(|it| !it.passed).map(|it| &it.id).collect();
        let mut seen = HashSet::new();
        for (position, case) in cases.iter().enumerate() {
            let Some(earlier) = self.cases.get(&case.id) else { continue };
            if (case.passed && failed.contains(&case.id)) || !seen.insert(&case.id) {
                continue;
            }
            comparison.in_common += 1;
            match (earlier.iter().all(|it| it.passed), case.passed) {
                (true, false) => comparison.newly_failing.push(position),
                (false, true) => comparison.newly_passing.push(position),
                _ => {}
            }
            let blames: Option<Vec<_>> = earlier.iter().map(|it| other_blame(it, case)).collect();
            if let Some([blame, ..]) = blames.as_deref() {
                comparison.changed_blames.insert(position, format!("it {blame} in {}", self.name));
            }
        }
        comparison
    }
}

/// Cases are positions in `Results::judged`.
#[derive(Debug, Default)]
pub(crate) struct Comparison {
    pub title: String,
    pub in_common: usize,
    pub newly_failing: Vec<usize>,
    pub newly_passing: Vec<usize>,
    /// What the blame was before. It is only shown, since a diagnosis decides no exit status.
    pub changed_blames: BTreeMap<usize, String>,
}
