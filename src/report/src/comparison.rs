//! What has changed since an earlier run.

use std::collections::HashMap;
use thrift_cross_results::{CaseId, CaseResult, Results};

/// The verdicts of an earlier run.
#[derive(Debug)]
pub struct Baseline {
    title: String,
    passed: HashMap<CaseId, bool>,
}

impl Baseline {
    /// `name` completes "since ...".
    pub fn new(name: &str, results: Results) -> Self {
        let facts = [&*results.date, &results.revision].into_iter().filter(|fact| !fact.is_empty());
        let title = match facts.collect::<Vec<_>>().join(", ") {
            facts if facts.is_empty() => name.into(),
            facts => format!("{name} ({facts})"),
        };
        let mut passed = HashMap::with_capacity(results.judged.len());
        for case in results.judged {
            // Upstream runs some cases twice.
            *passed.entry(case.id).or_insert(true) &= case.passed;
        }
        Self { title, passed }
    }

    pub(crate) fn compare(&self, cases: &[CaseResult]) -> Comparison {
        let mut comparison = Comparison { title: self.title.clone(), ..Comparison::default() };
        for (position, case) in cases.iter().enumerate() {
            let Some(&passed_before) = self.passed.get(&case.id) else { continue };
            comparison.in_common += 1;
            match (passed_before, case.passed) {
                (true, false) => comparison.newly_failing.push(position),
                (false, true) => comparison.newly_passing.push(position),
                _ => {}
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
}
