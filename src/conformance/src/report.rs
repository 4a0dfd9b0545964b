//! What the peer prints about what it found. People read it in the logs, and the runner reads the
//! same text, as it comes: a server may be killed with no chance to sum up.

use std::fmt::{self, Display, Formatter};
use thrift_cross_wire::service::Method;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finding {
    /// The other side has done something wrong.
    Failed,
    /// The other side has not answered in time, which a crowded machine may explain.
    NoAnswer,
    /// The other side has broken a *should*.
    Should,
    NotTested,
    /// What the check is about has come to pass, and nothing was wrong so far.
    Tested,
    /// The server has answered wrongly, so the client has to fail.
    WrongOnPurpose,
}

const HEADINGS: [(Finding, &str); 6] = [
    (Finding::Failed, "FAILED "),
    (Finding::NoAnswer, "NO ANSWER "),
    (Finding::Should, "SHOULD "),
    (Finding::NotTested, "NOT TESTED "),
    (Finding::Tested, "TESTED "),
    (Finding::WrongOnPurpose, "WRONG ON PURPOSE "),
];
const LABELS: [&str; 5] = ["sent:", "bytes:", "expected:", "received:", "fault:"];

/// Each text is one line, and may be empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report {
    pub finding: Finding,
    /// What it is about, such as a method.
    pub subject: String,
    /// The values that the peer sent.
    pub sent: String,
    /// The bytes that it sent, in hex.
    pub bytes: String,
    pub expected: String,
    pub received: String,
    pub fault: String,
}

impl Report {
    pub fn new(finding: Finding, subject: impl Display) -> Self {
        let [sent, bytes, expected, received, fault] = Default::default();
        Self { finding, subject: subject.to_string(), sent, bytes, expected, received, fault }
    }

    /// The method of ThriftTest that the subject names.
    pub fn method(&self) -> Option<&str> {
        let mut words = self.subject.split(|letter: char| !letter.is_alphanumeric());
        words.find(|word| Method::called(word, false).is_some())
    }

    /// Of the fault, within its message.
    pub fn offset(&self) -> Option<u64> {
        self.fault.strip_prefix("byte ")?.split_once(" of the message")?.0.parse().ok()
    }

    /// The subject and the fault.
    pub fn summary(&self) -> String {
        let joint = if self.fault.is_empty() { "" } else { ": " };
        format!("{}{joint}{}", self.subject, self.fault)
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let heading = HEADINGS.iter().find(|(finding, _)| *finding == self.finding);
        write!(f, "{}{}", heading.map_or("", |(_, heading)| heading), self.subject)?;
        let texts = [&self.sent, &self.bytes, &self.expected, &self.received, &self.fault];
        let mut details = LABELS.into_iter().zip(texts).filter(|(_, text)| !text.is_empty());
        details.try_for_each(|(label, text)| write!(f, "\n  {label:9} {text}"))
    }
}

/// Picks reports out of the peer's standard error, and keeps one of each finding.
#[derive(Clone, Debug, Default)]
pub struct ReportReader {
    kept: Vec<Report>,
    /// The report that further lines belong to.
    open: Option<usize>,
}

impl ReportReader {
    pub fn read_line(&mut self, line: &str) {
        if let (Some(detail), Some(open)) = (line.strip_prefix("  "), self.open) {
            let Report { sent, bytes, expected, received, fault, .. } = &mut self.kept[open];
            for (label, text) in LABELS.into_iter().zip([sent, bytes, expected, received, fault]) {
                if let Some(rest) = detail.strip_prefix(label) {
                    rest.trim().clone_into(text);
                }
            }
            return;
        }
        let report = HEADINGS.into_iter().find_map(|(finding, heading)| {
            Some(Report::new(finding, line.strip_prefix(heading)?.trim()))
        });
        self.open = report.and_then(|report| self.keep(report));
    }

    /// The first fault is the one to mend. Of what was tested, the last is nearest to a failure.
    fn keep(&mut self, report: Report) -> Option<usize> {
        if report.finding == Finding::Tested {
            self.kept.retain(|kept| kept.finding != Finding::Tested);
        }
        self.get(report.finding).is_none().then(|| {
            self.kept.push(report);
            self.kept.len() - 1
        })
    }

    pub fn get(&self, finding: Finding) -> Option<&Report> {
        self.kept.iter().find(|report| report.finding == finding)
    }
}
