//! What the reference peer prints about the other side. People read it in the logs, and the runner
//! reads the same labelled lines as they come, since a server may be killed before it can sum up.

use std::fmt::{self, Display, Formatter};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FindingKind {
    /// The other side has done something wrong.
    Failed,
    /// The other side has not answered or ended in time, which a crowded machine may explain.
    NoAnswer,
    /// The other side has broken a *should*.
    Should,
    NotTested,
    /// The other side breaks a more basic check, which the subject names.
    Blocked,
    /// What the check is about has come to pass, and nothing was wrong so far.
    Tested,
    /// The server has answered wrongly, so the client has to fail.
    WrongOnPurpose,
}

const HEADINGS: [(FindingKind, &str); 7] = [
    (FindingKind::Failed, "FAILED "),
    (FindingKind::NoAnswer, "NO ANSWER "),
    (FindingKind::Should, "SHOULD "),
    (FindingKind::NotTested, "NOT TESTED "),
    (FindingKind::Blocked, "BLOCKED BY "),
    (FindingKind::Tested, "TESTED "),
    (FindingKind::WrongOnPurpose, "WRONG ON PURPOSE "),
];

/// Each text is one line, and may be empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub kind: FindingKind,
    /// What it is about, in words.
    pub subject: String,
    /// The values that the peer sent.
    pub sent: String,
    /// The bytes that it sent, in hex.
    pub bytes: String,
    pub expected: String,
    pub received: String,
    pub fault: String,
    pub method: Option<String>,
    /// Of the wrong byte, within its message.
    pub offset: Option<u64>,
}

impl Finding {
    pub fn new(kind: FindingKind, subject: impl Display) -> Self {
        Self {
            kind,
            subject: subject.to_string(),
            sent: String::new(),
            bytes: String::new(),
            expected: String::new(),
            received: String::new(),
            fault: String::new(),
            method: None,
            offset: None,
        }
    }

    /// The subject and the fault.
    pub fn summary(&self) -> String {
        let joint = if self.fault.is_empty() { "" } else { ": " };
        format!("{}{joint}{}", self.subject, self.fault)
    }

    /// Of a broken *should*, whether the client has not ended after a wrong reply.
    pub fn is_hang(&self) -> bool {
        self.kind == FindingKind::NoAnswer
    }

    fn set(&mut self, label: &str, value: &str) {
        match label {
            "sent" => self.sent = value.into(),
            "bytes" => self.bytes = value.into(),
            "expected" => self.expected = value.into(),
            "received" => self.received = value.into(),
            "fault" => self.fault = value.into(),
            "method" => self.method = Some(value.into()),
            "offset" => self.offset = value.parse().ok(),
            _ => {}
        }
    }
}

impl Display for Finding {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let heading = HEADINGS.iter().find(|(kind, _)| *kind == self.kind);
        write!(f, "{}{}", heading.map_or("", |(_, heading)| heading), self.subject)?;
        let offset = self.offset.map(|offset| offset.to_string()).unwrap_or_default();
        let details = [
            ("sent:", &*self.sent),
            ("bytes:", &self.bytes),
            ("expected:", &self.expected),
            ("received:", &self.received),
            ("fault:", &self.fault),
            ("method:", self.method.as_deref().unwrap_or_default()),
            ("offset:", &offset),
        ];
        let mut given = details.into_iter().filter(|(_, text)| !text.is_empty());
        given.try_for_each(|(label, text)| write!(f, "\n  {label:9} {text}"))
    }
}

/// The findings in a peer's output: one of each kind.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    kept: Vec<Finding>,
    /// The finding that further lines belong to.
    open: Option<usize>,
}

impl Findings {
    pub fn read_line(&mut self, line: &str) {
        if let (Some(detail), Some(open)) = (line.strip_prefix("  "), self.open) {
            if let Some((label, value)) = detail.split_once(':') {
                self.kept[open].set(label, value.trim());
            }
            return;
        }
        let finding = HEADINGS.into_iter().find_map(|(kind, heading)| {
            Some(Finding::new(kind, line.strip_prefix(heading)?.trim()))
        });
        self.open = finding.and_then(|finding| self.keep(finding));
    }

    /// The first fault is the one to mend. Of what was tested, the last is nearest to a failure.
    fn keep(&mut self, finding: Finding) -> Option<usize> {
        if finding.kind == FindingKind::Tested {
            self.kept.retain(|kept| kept.kind != FindingKind::Tested);
        }
        self.get(finding.kind).is_none().then(|| {
            self.kept.push(finding);
            self.kept.len() - 1
        })
    }

    pub fn get(&self, kind: FindingKind) -> Option<&Finding> {
        self.kept.iter().find(|finding| finding.kind == kind)
    }
}
