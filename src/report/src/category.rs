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
            true if details.retries > 0 => Category::Flaky,
            true if details.known_failure => Category::Fixed,
            true if details.reruns > 0 => Category::Rerun,
            true => Category::Passed,
        }
    }

    pub fn fails_strict_run(self) -> bool {
        !matches!(self, Category::Known | Category::Passed)
    }
}

/// The names of the passes that fail a `--strict` run.
pub fn strict_failures(cases: &[CaseResult]) -> impl Iterator<Item = String> {
    let failures = cases.iter().filter(|case| case.passed && Category::of(case).fails_strict_run());
    failures.map(|case| case.id.name())
}

/// Why a case failed. Upstream's results have only a code.
pub(crate) fn message(case: &CaseResult) -> String {
    match &*case.details.message {
        "" if !case.passed => format!("code {}", case.code),
        message => message.into(),
    }
}

/// How a case failed, in words that it shares with cases that failed in the same way.
pub(crate) fn symptom(case: &CaseResult) -> String {
    let groups = failed_groups(case.code);
    match case.code {
        _ if case.details.timed_out => "time-out".into(),
        1..CODE_ERROR if !groups.is_empty() => groups.join(", "),
        _ => message(case),
    }
}

/// "1 case", "2 cases".
pub(crate) fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}
