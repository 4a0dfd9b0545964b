//! JUnit XML, in the dialect of Maven Surefire, which has words for flaky tests and reruns.
//! Each `testsuite` follows its schema, `surefire-test-report-3.0.xsd`.

use crate::category::{Category, message, symptom};
use crate::logs::Quoter;
use crate::report::{ONLY_SKIPS, Report};
use crate::rows::safe;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestRerun, TestSuite};
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::time::Duration;
use thrift_cross_engine::Reason;
use thrift_cross_matrix::CaseId;
use thrift_cross_matrix::Role;
use thrift_cross_results::CaseResult;

const NAME: &str = "thrift-cross";
const UNFINISHED: &str = "unfinished_run";

pub(crate) fn write(report: &Report<'_>, out: &mut dyn Write) -> io::Result<()> {
    let results = report.results;
    // A suite for each server with each client.
    let mut suites = BTreeMap::new();
    let mut add = |id: &CaseId, mut test: TestCase| {
        let pair = safe(&format!("{}-{}", id.server, id.client));
        test.set_classname(&*pair);
        let suite = suites.entry(pair).or_insert_with_key(|pair| TestSuite::new(&**pair));
        suite.time =
            Some(suite.time.unwrap_or_default().saturating_add(test.time.unwrap_or_default()));
        suite.add_test_case(test);
    };
    let is_quoted = |case: &CaseResult| {
        matches!(Category::of(case), Category::New | Category::Flaky | Category::Rerun)
    };
    let quoted = results.judged.iter().filter(|case| is_quoted(case)).count();
    let mut quoter = Quoter::new(report.folder, quoted);
    for (position, case) in results.judged.iter().enumerate() {
        let mut test = TestCase::new(safe(&case.id.name()), status(report, position));
        test.set_time(duration(case.details.seconds));
        if is_quoted(case) {
            let logs = Role::BOTH.into_iter().zip(quoter.quote(case));
            let logs = logs.filter_map(|(role, log)| Some(format!("##### {role}\n{}", log?)));
            test.set_system_out(logs.collect::<Vec<_>>().join("\n"));
        } else if let Some(broken) = case.details.finding.as_ref().filter(|_| case.passed) {
            test.set_system_out(safe(&format!(
                "A should is broken: {} {}",
                broken.subject, broken.fault
            )));
        }
        add(&case.id, test);
    }
    // An interrupted case is an error, so that half a run does not show as green.
    let unjudged =
        [(&results.skipped, TestCaseStatus::skipped()), (&results.interrupted, interrupted())];
    for (cases, status) in unjudged {
        for case in cases {
            let mut status = status.clone();
            status.set_message(safe(&case.reason));
            add(&case.id, untimed(&case.id.name(), status));
        }
    }
    // A rerun's report takes the place of one that showed these.
    let left = results.run.failures_not_rerun.iter();
    let left =
        left.map(|name| (&**name, "it failed in the last run, and has no verdict in this one"));
    let stopped = (UNFINISHED, "the run that found these failures was interrupted");
    let untested = report.results.has_only_skips().then_some(("nothing tested", ONLY_SKIPS));
    let errors =
        errors(left.chain(results.run.after_partial_run.then_some(stopped)).chain(untested));
    serialize(suites.into_values().chain(errors), duration(results.seconds), out)
}

/// What stands in the place of the report until a run has ended.
pub fn write_unfinished_junit(out: &mut dyn Write) -> io::Result<()> {
    let unfinished = (UNFINISHED, "the run was refused, was killed or is still going");
    serialize(errors([unfinished]), Duration::ZERO, out)
}

/// A suite of these names and messages, if there are any.
fn errors<'a>(cases: impl IntoIterator<Item = (&'a str, &'a str)>) -> Option<TestSuite> {
    let mut suite = TestSuite::new(NAME);
    for (name, message) in cases {
        let mut status = interrupted();
        status.set_message(message);
        suite.add_test_case(untimed(name, status));
    }
    Some(suite).filter(|suite| suite.tests > 0)
}

fn interrupted() -> TestCaseStatus {
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
    status.set_type("interrupted");
    status
}

fn untimed(name: &str, status: TestCaseStatus) -> TestCase {
    let mut test = TestCase::new(safe(name), status);
    test.set_time(Duration::ZERO);
    test
}

fn serialize(
    suites: impl IntoIterator<Item = TestSuite>,
    time: Duration,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut junit = quick_junit::Report::new(NAME);
    junit.set_time(time).add_test_suites(suites);
    junit.serialize(out).map_err(|error| {
        let cause = std::error::Error::source(&error).map(ToString::to_string);
        io::Error::other(cause.unwrap_or_else(|| error.to_string()))
    })
}

fn status(report: &Report<'_>, position: usize) -> TestCaseStatus {
    let case = &report.results.judged[position];
    // The schema has no `rerunFailure` after an `error`.
    let kind = match case.details.could_not_run {
        true => NonSuccessKind::Error,
        false => NonSuccessKind::Failure,
    };
    let mut status = match Category::of(case) {
        // As pytest marks an expected failure.
        Category::Known => {
            let mut skipped = TestCaseStatus::skipped();
            skipped.set_message(safe(&format!("known failure: {}", message(case))));
            return skipped;
        }
        Category::New => {
            let mut failure = TestCaseStatus::non_success(kind);
            let rerun = format!("rerun: {}", report.rerun_command(case));
            let text = [vec![message(case)], report.blame_lines(position), vec![rerun]]
                .concat()
                .join("\n");
            failure.set_message(safe(&message(case))).set_type(safe(&symptom(case)));
            failure.set_description(safe(&text));
            failure
        }
        _ => TestCaseStatus::success(),
    };
    // A taken port is not the case's doing, and neither is a server that other checks have used.
    let attempts = case.details.attempts.windows(2);
    let failed = attempts.filter(|two| {
        two[0].code != 0 && !matches!(two[1].reason, Reason::PortTaken | Reason::Confirmation)
    });
    status.add_reruns(failed.map(|two| {
        let mut rerun = TestRerun::new(kind);
        rerun.set_message(safe(&two[0].message)).set_type(format!("code {}", two[0].code));
        // The schema asks for this, and has no other place for the time.
        rerun.set_stack_trace(safe(&format!("{} ({:.3} s)", two[0].message, two[0].seconds)));
        rerun
    }));
    status
}

fn duration(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds).unwrap_or_default()
}
