//! What a verdict means, given the known failures and the attempts that it took.

use thrift_cross_engine::{CODE_ERROR, failed_groups};
use thrift_cross_results::CaseResult;

/// The most urgent first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Category {
    /// A failure that the known failures do not excuse.
    New,
    /// A pass that took a retry.
    Flaky,
    /// A known failure that passed.
    Fixed,
    /// A pass that took a rerun, which is the runner's own second try.
    Rerun,
    Known,
    Passed,
}

impl Category {
    pub fn of(case: &CaseResult) -> Self {
        let details = &case.details;
        match case.passed {
            false if case.as_expected() => Category::Known,
            false => Category::New,
            true if details.known_flaky => Category::Passed,
            true if details.retries > 0 => Category::Flaky,
            true if details.known_failure => Category::Fixed,
            true if details.reruns > 0 => Category::Rerun,
            true => Category::Passed,
        }
    }
}

/// Whether it fails a run only under `--strict`.
pub(crate) fn fails_strict_run(case: &CaseResult) -> bool {
    matches!(Category::of(case), Category::Flaky | Category::Fixed | Category::Rerun)
        || !case.details.changed.is_empty()
        || (case.passed && case.details.finding.as_ref().is_some_and(|finding| finding.hung))
}

/// The names of the cases that fail a run only under `--strict`.
pub fn strict_failures(cases: &[CaseResult]) -> impl Iterator<Item = String> {
    cases.iter().filter(|case| fails_strict_run(case)).map(|case| case.id.name())
}

/// How many of those are passes, and how many are known failures that have changed.
pub(crate) fn strict_counts(cases: &[CaseResult]) -> [usize; 2] {
    let failures = || cases.iter().filter(|case| fails_strict_run(case));
    [true, false].map(|passed| failures().filter(|case| case.passed == passed).count())
}

pub(crate) fn counted_changes(count: usize) -> String {
    counted(count, "known failure that has changed", "known failures that have changed")
}

/// Why a case failed. Upstream's results have only a code.
pub(crate) fn message(case: &CaseResult) -> String {
    match &*case.details.message {
        "" if !case.passed => format!("code {}", case.code),
        message if case.details.changed.is_empty() => message.into(),
        message => format!("{message} (changed: {})", case.details.changed),
    }
}

/// How a case failed, in words that it shares with cases that failed in the same way.
pub(crate) fn symptom(case: &CaseResult) -> String {
    let groups = failed_groups(case.code);
    match case.code {
        _ if case.details.timed_out => "time-out".into(),
        1..CODE_ERROR if !groups.is_empty() && case.details.service.is_empty() => groups.join(", "),
        _ => message(case),
    }
}

/// "1 case", "2 cases".
pub(crate) fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}
