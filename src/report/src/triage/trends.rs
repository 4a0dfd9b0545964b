//! Finds values that fail far more often than the rest, although too seldom to be a cause: a flaky
//! client, or a server that fails with most clients.

use super::facet::Facet;
use std::collections::BTreeMap;
use std::fmt;
use thrift_cross_matrix::DIMENSIONS;
use thrift_cross_results::CaseResult;

const LEAST_FAILURES: usize = 10;
/// How many times as often as the other cases those of a trend fail.
const LEAST_EXCESS: f64 = 4.0;

#[derive(Debug)]
pub struct Trend<'a> {
    pub facet: Facet,
    pub value: &'a str,
    pub failures: usize,
    pub passes: usize,
}

impl Trend<'_> {
    pub(super) fn has(&self, case: &CaseResult) -> bool {
        case.id.values()[self.facet.dimension] == self.value
    }

    /// With the counts of all cases that have its value, in place of those that were searched.
    pub(super) fn recounted(self, cases: &[CaseResult]) -> Self {
        let own = || cases.iter().filter(|case| self.has(case));
        let failures = own().filter(|case| case.is_unexpected_failure()).count();
        Self { failures, passes: own().filter(|case| case.passed).count(), ..self }
    }

    pub(super) fn share(&self) -> f64 {
        self.failures as f64 / (self.failures + self.passes) as f64
    }
}

impl fmt::Display for Trend<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { facet, value, failures, passes } = self;
        write!(formatter, "{facet} {value}: {failures} of {} fail", failures + passes)
    }
}

/// The trends among the passes and these failures, the clearest first. Each is sought among the
/// cases that the earlier ones lack, so that a value is not blamed for the company that it keeps.
pub(super) fn find(cases: &[CaseResult], failures: impl Iterator<Item = usize>) -> Vec<Trend<'_>> {
    let mut rest: Vec<_> = failures.map(|at| &cases[at]).collect();
    if rest.len() < LEAST_FAILURES {
        return Vec::new();
    }
    rest.extend(cases.iter().filter(|case| case.passed));
    let mut trends = Vec::new();
    while let Some(trend) = clearest(&rest) {
        rest.retain(|case| !trend.has(case));
        trends.push(trend);
    }
    trends
}

fn clearest<'a>(cases: &[&'a CaseResult]) -> Option<Trend<'a>> {
    let failures = cases.iter().filter(|case| !case.passed).count();
    let of_dimension = |dimension: usize| {
        let mut trends = BTreeMap::new();
        for case in cases {
            let facet = Facet { dimension, side: None };
            let value = case.id.values()[dimension];
            let trend =
                trends.entry(value).or_insert(Trend { facet, value, failures: 0, passes: 0 });
            *if case.passed { &mut trend.passes } else { &mut trend.failures } += 1;
        }
        trends.into_values()
    };
    let stands_out = |trend: &Trend<'_>| {
        // One failure more, or else any value would stand out against a handful of passes.
        let others = cases.len() - trend.failures - trend.passes;
        let usual = (failures - trend.failures + 1) as f64 / (others + 1) as f64;
        trend.failures >= LEAST_FAILURES && trend.share() >= LEAST_EXCESS * usual
    };
    let weight = |trend: &Trend<'_>| trend.failures as f64 * trend.share();
    let trends = (0..DIMENSIONS.len()).flat_map(of_dimension).filter(stands_out);
    trends.max_by(|a, b| weight(a).total_cmp(&weight(b)))
}
