//! What the peer's findings and the client's ending say together.

use crate::check::{CheckSpec, ClientMust, Level};
use crate::finding::{Finding, FindingKind, Findings};

#[derive(Clone, Debug, PartialEq)]
pub enum Conclusion {
    /// The findings add nothing to how the programs ended.
    AsEnded,
    /// The client has failed, as the check wanted it to.
    Noticed,
    NotTested(String),
    /// The case passes, and this is reported.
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
        let failure = self.get(FindingKind::Failed).or_else(|| self.get(FindingKind::NoAnswer));
        match (failure, self.get(FindingKind::Should), self.get(FindingKind::NotTested)) {
            (Some(finding), ..) => Conclusion::Failed(finding.clone()),
            _ if client != ClientEnding::Passed => Conclusion::AsEnded,
            (_, Some(finding), _) => Conclusion::BrokeShould(finding.clone()),
            (.., Some(finding)) => Conclusion::NotTested(finding.subject.clone()),
            _ if self.get(FindingKind::Tested).is_some() => Conclusion::AsEnded,
            _ => Conclusion::NotTested("the reference client made no check".to_owned()),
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
        let hung_up_on =
            self.get(FindingKind::NotTested).filter(|_| client != ClientEnding::Passed);
        let trigger = match (
            hung_up_on,
            self.get(FindingKind::Should),
            wrong_reply.or_else(|| self.get(FindingKind::Tested)),
        ) {
            (Some(finding), ..) => return Conclusion::NotTested(finding.subject.clone()),
            (_, Some(finding), _) => return Conclusion::BrokeShould(finding.clone()),
            (.., Some(trigger)) => trigger,
            _ if client == ClientEnding::Passed => {
                return Conclusion::NotTested(
                    "the client made no call that it applies to".to_owned(),
                );
            }
            _ => return Conclusion::AsEnded,
        };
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
        match check.level {
            Level::Must => Conclusion::Failed(Finding { kind: FindingKind::Failed, ..miss }),
            Level::Should => Conclusion::BrokeShould(Finding { kind: FindingKind::Should, ..miss }),
        }
    }
}
