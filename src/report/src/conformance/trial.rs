//! One case of a conformance check, and what became of it.

use crate::category::{Category, message};
use serde::Serialize;
use std::fmt::{self, Display, Formatter};
use thrift_cross_conformance::Check;
use thrift_cross_engine::CODE_ERROR;
use thrift_cross_matrix::{CaseId, Role};
use thrift_cross_results::{CaseResult, CheckRecord, Results, Stage, Unjudged};

/// The checks that a program passes if it speaks ThriftTest at all.
const FIRST_CHECKS: [&str; 2] = [Check::VOID, Check::USUAL_REPLIES];

/// A cell has the first mark that any of its cases has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Mark {
    Failed,
    Should,
    Known,
    Passed,
    NotRun,
    Blocked,
    NotTested,
}

impl Mark {
    pub const ALL: [Self; 7] = [
        Self::Failed,
        Self::Should,
        Self::Known,
        Self::Passed,
        Self::NotRun,
        Self::Blocked,
        Self::NotTested,
    ];

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Failed => "a must is broken, or a program failed",
            Self::Should => "a should is broken, which passes",
            Self::Known => "a known failure",
            Self::Passed => "the rule held",
            Self::NotRun => "the program did not start, which fails",
            Self::Blocked => "not tested, since a more basic check is broken",
            Self::NotTested => "the check did not come into play",
        }
    }

    pub fn is_broken(self) -> bool {
        matches!(self, Self::Failed | Self::Should | Self::Known)
    }
}

impl Display for Mark {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Failed => "FAILED",
            Self::Should => "should",
            Self::Known => "known",
            Self::Passed => "ok",
            Self::NotRun => "not run",
            Self::Blocked => "blocked",
            Self::NotTested => "not tested",
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Trial<'a> {
    pub id: &'a CaseId,
    pub check: &'static Check,
    pub tested: Role,
    /// Both sides are programs of a user's own service.
    is_relayed: bool,
    pub mark: Mark,
    pub blocked_by: Option<&'a str>,
    pub result: Option<&'a CaseResult>,
}

impl<'a> Trial<'a> {
    pub fn all(results: &'a Results) -> impl Iterator<Item = Self> {
        let unjudged = results.skipped.iter().chain(&results.interrupted);
        results.judged.iter().filter_map(Self::judged).chain(unjudged.filter_map(Self::unjudged))
    }

    /// `None` if the case makes no check.
    pub fn judged(case: &'a CaseResult) -> Option<Self> {
        let details = &case.details;
        let trial = Self::untested(&case.id, details.check.as_ref()?)?;
        let has_users_server = trial.tested == Role::Server || trial.is_relayed;
        let never_started = details.could_not_run
            || (has_users_server && details.stage == Some(Stage::ServerStart));
        let mark = match Category::of(case) {
            Category::New if never_started => Mark::NotRun,
            Category::New => Mark::Failed,
            Category::Known => Mark::Known,
            _ if details.finding.is_some() => Mark::Should,
            _ => Mark::Passed,
        };
        Some(Self { mark, result: Some(case), ..trial })
    }

    pub fn unjudged(case: &'a Unjudged) -> Option<Self> {
        let trial = Self::untested(&case.id, case.check.as_ref()?)?;
        let blocked_by = case.blocked_by.as_deref();
        let mark = if blocked_by.is_some() { Mark::Blocked } else { Mark::NotTested };
        Some(Self { mark, blocked_by, ..trial })
    }

    fn untested(id: &'a CaseId, record: &CheckRecord) -> Option<Self> {
        Some(Self {
            id,
            check: Check::named_with_relayed(&record.name)?,
            tested: record.tested,
            is_relayed: record.is_relayed,
            mark: Mark::NotTested,
            blocked_by: None,
            result: None,
        })
    }

    /// The name and the side of the program under test.
    pub fn target(&self) -> (&'a str, Role) {
        (self.id.target(self.tested), self.tested)
    }

    pub fn target_name(&self) -> String {
        format!("{} {}", self.id.target(self.tested), self.tested)
    }

    /// The protocol and the transport, and the socket unless it is a plain one.
    pub fn layers(&self) -> String {
        let CaseId { protocol, transport, socket, .. } = self.id;
        match &**socket {
            "ip" | "domain" => format!("{protocol}_{transport}"),
            _ => format!("{protocol}_{transport}-{socket}"),
        }
    }

    pub fn is_of_first_check(&self) -> bool {
        FIRST_CHECKS.contains(&self.check.name) && !self.is_relayed
    }

    /// Whether the check's own rule is broken. A case may also fail for another reason, such as a
    /// server that does not stop, which is no finding about that rule.
    pub fn is_breach(&self) -> bool {
        let Some(CaseResult { details, .. }) = self.result else { return false };
        // A client that fails before its first call leaves the reference server nothing to report.
        let fails_usual_replies = self.check.name == Check::USUAL_REPLIES
            && !self.is_relayed
            && matches!(details.stage, Some(Stage::Client | Stage::Timeout | Stage::ClientCheck));
        self.mark.is_broken() && (details.finding.is_some() || fails_usual_replies)
    }

    /// Of a breach: what was sent, expected and received.
    pub fn evidence(&self) -> Vec<String> {
        let Some(case) = self.result.filter(|_| self.is_breach()) else { return Vec::new() };
        let mut details = Vec::new();
        if let Some(finding) = &case.details.finding {
            details.extend([
                ("at:", finding.subject.clone()),
                ("sent:", finding.sent.clone()),
                ("as bytes:", finding.bytes.clone()),
                ("expected:", finding.expected.clone()),
                ("received:", finding.received.clone()),
                ("fault:", finding.fault.clone()),
            ]);
        }
        // The reference client cannot tell that the server has died too.
        let has_server_fault =
            self.tested == Role::Server && !self.is_relayed && case.code & CODE_ERROR != 0;
        if details.is_empty() || has_server_fault {
            details.push(("verdict:", message(case)));
        }
        details.extend(self.error_line().map(|line| ("it said:", line.to_owned())));
        let given = details.into_iter().filter(|(_, text)| !text.is_empty());
        given.map(|(label, text)| format!("{label:9} {text}")).collect()
    }

    /// The line that names an error in the output of the program under test.
    pub fn error_line(&self) -> Option<&'a str> {
        let lines = self.result?.details.error_lines.as_deref()?;
        Some(&*lines[self.tested]).filter(|line| !line.is_empty())
    }
}

/// Whether it is an unexpected failure of which the conformance table gives the whole account.
pub(crate) fn is_explained_by_table(case: &CaseResult) -> bool {
    Trial::judged(case)
        .is_some_and(|it| it.mark == Mark::NotRun || (it.mark == Mark::Failed && it.is_breach()))
}
