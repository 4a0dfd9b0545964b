//! What the peer's findings and the client's ending say together.

use crate::check::{CheckSpec, ClientMust, Level};
use crate::finding::{Finding, FindingKind, Findings};

#[derive(Clone, Debug, PartialEq)]
pub enum Conclusion {
    /// The findings add nothing to how the programs ended.
    AsEnded,
    /// The client has failed, as the check wanted it to.
    Noticed,
    /// The client's calls keep the rule, however it has ended.
    CallsAreRight,
    NotTested(String),
    /// The server breaks this more basic check, whose own case reports that.
    BlockedBy(String),
    /// The case passes, and this is reported. It is of the kind `NoAnswer` if the client has hung
    /// after a wrong reply.
    BrokeShould(Finding),
    Failed(Finding),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ClientEnding {
    Passed,
    Failed,
    /// Of a bad access or instruction. An abort is how some clients fail.
    Crashed,
    TimedOut,
}

impl Findings {
    /// For the findings of the peer's client, which has put a server to a check.
    pub fn conclude_of_server(&self, client: ClientEnding) -> Conclusion {
        if let Some(finding) = self.get(FindingKind::Failed) {
            return Conclusion::Failed(finding.clone());
        }
        if client != ClientEnding::Passed {
            let silence = self.get(FindingKind::NoAnswer).cloned();
            return silence.map_or(Conclusion::AsEnded, Conclusion::Failed);
        }
        if let Some(finding) = self.get(FindingKind::Should) {
            Conclusion::BrokeShould(finding.clone())
        } else if let Some(finding) = self.get(FindingKind::Blocked) {
            Conclusion::BlockedBy(finding.subject.clone())
        } else if let Some(finding) = self.get(FindingKind::NotTested) {
            Conclusion::NotTested(finding.subject.clone())
        } else if self.get(FindingKind::Tested).is_some() {
            Conclusion::AsEnded
        } else {
            Conclusion::NotTested("the reference client made no check".to_owned())
        }
    }

    /// For the findings of the peer's server, which judges every client, with a check or without.
    pub fn conclude_of_client(
        &self,
        check: Option<&CheckSpec>,
        client: ClientEnding,
    ) -> Conclusion {
        // A client that has noticed a wrong reply may leave its connection in any state.
        let wrong_reply = self.get(FindingKind::WrongOnPurpose);
        if let (Some(finding), None) = (self.get(FindingKind::Failed), wrong_reply) {
            return Conclusion::Failed(finding.clone());
        }
        let Some(check) = check else { return Conclusion::AsEnded };
        let must_fail = check.client_must == Some(ClientMust::Fail);
        if let Some(finding) = self.get(FindingKind::Should) {
            return Conclusion::BrokeShould(finding.clone());
        }
        let Some(trigger) = wrong_reply.or_else(|| self.get(FindingKind::Tested)) else {
            return match (client, self.get(FindingKind::NotTested)) {
                (ClientEnding::Failed, Some(why)) => Conclusion::NotTested(why.subject.clone()),
                (ClientEnding::Passed, _) => {
                    Conclusion::NotTested("the client made no call that it applies to".to_owned())
                }
                _ => Conclusion::AsEnded,
            };
        };
        if check.client_must == Some(ClientMust::PassOrFail) {
            return Conclusion::CallsAreRight;
        }
        let received = match (client, must_fail) {
            (ClientEnding::Passed, false) => return Conclusion::AsEnded,
            (ClientEnding::Failed, true) => return Conclusion::Noticed,
            (ClientEnding::Passed, true) => "the client passed",
            (ClientEnding::Failed, false) => "the client failed",
            (ClientEnding::Crashed, _) => "the client crashed",
            (ClientEnding::TimedOut, _) => "the client did not end",
        };
        let miss = Finding {
            subject: format!("{received} after {}", trigger.subject),
            expected: if must_fail { "the client fails" } else { "the client passes" }.to_owned(),
            received: received.to_owned(),
            ..trigger.clone()
        };
        // A client need not notice every wrong reply, but none may make it crash.
        if check.level == Level::Must || (must_fail && client == ClientEnding::Crashed) {
            Conclusion::Failed(Finding { kind: FindingKind::Failed, ..miss })
        } else if must_fail && client == ClientEnding::TimedOut {
            Conclusion::BrokeShould(Finding { kind: FindingKind::NoAnswer, ..miss })
        } else {
            Conclusion::BrokeShould(Finding { kind: FindingKind::Should, ..miss })
        }
    }
}
