//! What the peer's reports and the client's ending say together.

use crate::{Check, Finding, Level, OfClient, Report, ReportReader};

#[derive(Clone, Debug, PartialEq)]
pub enum Conclusion {
    /// The reports add nothing to how the programs ended.
    AsEnded,
    /// The client has failed, as the check wanted it to.
    Noticed,
    NotTested(String),
    /// The case passes, and this is reported.
    BrokeShould(Report),
    Failed(Report),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ClientEnding {
    Passed,
    Failed,
    /// Of a bad access or instruction. An abort is how some clients fail.
    Crashed,
    TimedOut,
}

impl ReportReader {
    /// For the reports of the peer's client, which has put a server to a check.
    pub fn conclude_of_server(&self, client: ClientEnding) -> Conclusion {
        let failure = self.get(Finding::Failed).or_else(|| self.get(Finding::NoAnswer));
        match (failure, self.get(Finding::Should), self.get(Finding::NotTested)) {
            (Some(report), ..) => Conclusion::Failed(report.clone()),
            _ if client != ClientEnding::Passed => Conclusion::AsEnded,
            (_, Some(report), _) => Conclusion::BrokeShould(report.clone()),
            (.., Some(report)) => Conclusion::NotTested(report.subject.clone()),
            _ if self.get(Finding::Tested).is_some() => Conclusion::AsEnded,
            _ => Conclusion::NotTested("the reference client made no check".to_owned()),
        }
    }

    /// For the reports of the peer's server, which judges every client, with a check or without.
    pub fn conclude_of_client(&self, check: Option<&Check>, client: ClientEnding) -> Conclusion {
        // A client that has noticed a wrong reply may leave its connection in any state.
        let wrong_reply = self.get(Finding::WrongOnPurpose);
        if let (Some(report), None) = (self.get(Finding::Failed), wrong_reply) {
            return Conclusion::Failed(report.clone());
        }
        let Some(check) = check else { return Conclusion::AsEnded };
        let must_fail = matches!(check.of_client, Some(OfClient::Notices));
        let hung_up_on = self.get(Finding::NotTested).filter(|_| client != ClientEnding::Passed);
        let trigger = match (
            hung_up_on,
            self.get(Finding::Should),
            wrong_reply.or_else(|| self.get(Finding::Tested)),
        ) {
            (Some(report), ..) => return Conclusion::NotTested(report.subject.clone()),
            (_, Some(report), _) => return Conclusion::BrokeShould(report.clone()),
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
        let miss = Report {
            subject: format!("{received} after {}", trigger.subject),
            expected: if must_fail { "the client fails" } else { "the client passes" }.to_owned(),
            received: received.to_owned(),
            ..trigger.clone()
        };
        match check.level {
            Level::Must => Conclusion::Failed(Report { finding: Finding::Failed, ..miss }),
            Level::Should => Conclusion::BrokeShould(Report { finding: Finding::Should, ..miss }),
        }
    }
}
