//! What the reference peer reports of the other side, and what that makes of a verdict.

use crate::ending::Ending;
use crate::event::Stream;
use crate::verdict::{Fault, Verdict};
use thrift_cross_matrix::Case;
use thrift_cross_matrix::Role::{self, Client, Server};
use thrift_cross_vocabulary::{ClientEnding, Conclusion, Finding, FindingKind, Findings};

/// The peer's lines are shorter. Another program under its name must not use up memory.
const LONGEST_LINE: usize = 16 * 1024;

const SIGILL: i32 = 4;
const SIGBUS: i32 = 7;
const SIGSEGV: i32 = 11;

#[derive(Default)]
pub(crate) struct PeerReports {
    /// Of the server and of the client.
    readers: [Findings; 2],
    unfinished_lines: [[Vec<u8>; 2]; 2],
}

/// What a case without faults comes to, if not a plain pass.
#[derive(Debug, Default)]
pub(crate) struct Qualification {
    pub broken_should: Option<Finding>,
    pub not_tested: Option<String>,
}

impl PeerReports {
    pub fn read(&mut self, role: Role, stream: Stream, bytes: &[u8]) {
        let line = &mut self.unfinished_lines[role as usize][stream as usize];
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            line.extend(piece.iter().take(LONGEST_LINE - line.len()));
            if piece.ends_with(b"\n") {
                self.readers[role as usize].read_line(&String::from_utf8_lossy(line));
                line.clear();
            }
        }
    }

    pub fn has(&self, role: Role, finding: FindingKind) -> bool {
        self.readers[role as usize].get(finding).is_some()
    }

    /// Adds the peer's findings to `verdict`, and takes out the faults that its check asks for or
    /// puts up with.
    pub fn apply(&self, case: &Case, verdict: &mut Verdict) -> Qualification {
        let mut qualification = Qualification::default();
        if verdict.could_not_run() || verdict.interrupted() {
            return qualification;
        }
        for role in Role::BOTH {
            match self.conclude(case, role, verdict) {
                Conclusion::AsEnded => {}
                Conclusion::Failed(report) => {
                    verdict
                        .faults
                        .insert(0, Fault::Reported { by: role, finding: Box::new(report) });
                }
                Conclusion::Noticed => verdict.faults.retain(|fault| !is_of_client(fault)),
                Conclusion::NotTested(reason) => {
                    verdict.faults.retain(|it| {
                        !is_of_client(it) && !matches!(it, Fault::ServerEndedFirst(_))
                    });
                    qualification.not_tested = Some(reason);
                }
                Conclusion::BrokeShould(mut report) => {
                    // A server that dies of what it should have put up with breaks no more than that.
                    let has_died = |fault: &Fault| {
                        role == Client
                            && matches!(
                                fault,
                                Fault::ServerEndedEarly(_) | Fault::ServerEndedBadly(_)
                            )
                    };
                    for fault in verdict.faults.iter().filter(|fault| has_died(fault)) {
                        report.fault += &format!("; {fault}");
                    }
                    verdict.faults.retain(|fault| !is_of_client(fault) && !has_died(fault));
                    qualification.broken_should = Some(report);
                }
            }
        }
        qualification
    }

    fn conclude(&self, case: &Case, role: Role, verdict: &Verdict) -> Conclusion {
        let (reports, check) = (&self.readers[role as usize], case.side(role).check());
        let mut client = ClientEnding::Passed;
        for fault in &verdict.faults {
            match (fault, check) {
                (Fault::ClientFailed(Ending::Signalled(SIGILL | SIGBUS | SIGSEGV)), _) => {
                    client = ClientEnding::Crashed
                }
                (Fault::ClientFailed(_), _) => client = ClientEnding::Failed,
                (Fault::ClientTimedOut { .. }, _) => client = ClientEnding::TimedOut,
                // If it starts with no flags either, the other checks say so.
                (Fault::ServerEndedFirst(Ending::Exited(1..)), Some(check))
                    if role == Client && !check.server_flags.is_empty() =>
                {
                    let flags = check.server_flags.join(" ");
                    return Conclusion::NotTested(format!(
                        "the server does not start with {flags}"
                    ));
                }
                (
                    Fault::ServerEndedFirst(_)
                    | Fault::ServerNeverListened { .. }
                    | Fault::PortHeldByOther { .. },
                    _,
                ) => {
                    return Conclusion::AsEnded;
                }
                _ => {}
            }
        }
        match (role, check) {
            (Server, _) => reports.conclude_of_client(check, client),
            (Client, Some(_)) => reports.conclude_of_server(client),
            // Its exit status says all.
            (Client, None) => Conclusion::AsEnded,
        }
    }
}

fn is_of_client(fault: &Fault) -> bool {
    matches!(fault, Fault::ClientFailed(_) | Fault::ClientTimedOut { .. })
}
