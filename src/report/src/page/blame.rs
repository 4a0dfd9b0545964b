//! Whose fault a failure is, as the page shows it.

use crate::report::Report;
use serde::Serialize;
use thrift_cross_results::{Turn, WrongByte};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ShownBlame<'a> {
    /// The culprit, the sentence and then the evidence.
    lines: Vec<String>,
    /// Its line is counted within the evidence.
    wrong_byte: Option<&'a WrongByte>,
    conversation: &'a [Turn],
    capture: Option<&'a str>,
    /// The case that was diagnosed in the place of this one.
    example: Option<usize>,
}

impl<'a> ShownBlame<'a> {
    pub fn of(report: &Report<'a>, position: usize) -> Option<Self> {
        let own = report.results.judged[position].details.blame.as_deref();
        let lines = report.blame_lines(position);
        (!lines.is_empty()).then(|| Self {
            lines,
            wrong_byte: own.and_then(|blame| blame.wrong_byte.as_ref()),
            conversation: own.map_or(&[], |blame| &blame.conversation),
            capture: own.and_then(|blame| blame.capture.as_deref()),
            example: report.blamed_examples.get(&position).copied().filter(|_| own.is_none()),
        })
    }
}
