//! From the verdict, the recording and the witnesses to one blame. Mixed evidence names nobody.

use crate::finding::{Certainty, Finding};
use crate::judge::Judgement;
use crate::recording::{client_fault, server_death};
use thrift_cross_engine::{Fault, Verdict};
use thrift_cross_matrix::Role::{self, Client, Server};
use thrift_cross_results::{AtFault, Blame};

/// One extra attempt.
#[derive(Debug, Default)]
pub(crate) struct Observation {
    /// `None` if the time ran out first.
    pub verdict: Option<Verdict>,
    pub judgement: Judgement,
}

impl Observation {
    fn passed(&self) -> bool {
        self.verdict.as_ref().is_some_and(Verdict::passed)
    }

    /// Whether this attempt of `role` against the reference peer holds `role` to be at fault.
    fn accuses(&self, role: Role) -> bool {
        let Some(verdict) = self.verdict.as_ref().filter(|it| !it.passed() && !it.could_not_run())
        else {
            return false;
        };
        let accused = self.judgement.finding.accused.map(|(accused, _)| accused);
        accused.or_else(|| self_evident(verdict)?.accused.map(|it| it.0)) != Some(role.other())
    }
}

#[derive(Debug, Default)]
pub(crate) struct Evidence {
    pub again: Observation,
    pub without_tls: Option<Observation>,
    /// The server and the client, each against the reference peer.
    pub witnesses: [Option<Observation>; 2],
    /// Why there are none.
    pub no_witness: Option<&'static str>,
}

/// What a verdict says without a further attempt.
pub(crate) fn self_evident(verdict: &Verdict) -> Option<Finding> {
    let fault = verdict.faults.first()?;
    let role = match fault {
        Fault::Unbuilt(unbuilt) => unbuilt.role,
        Fault::CannotStart { role, .. } => *role,
        Fault::ServerEndedFirst(_) | Fault::ServerNeverListened { .. } => Server,
        Fault::ClientCannotFail => Client,
        Fault::SetUp { .. } | Fault::AgentLost(_) | Fault::PortHeldByOther { .. } => {
            return Some(Finding::open(fault.to_string()));
        }
        _ => return None,
    };
    Some(Finding::shown(role, fault.to_string()))
}

/// For a test in which a side may be wrong on purpose, only the reference peer's word counts.
pub(crate) fn as_reported(verdict: &Verdict) -> Finding {
    match verdict.faults.first() {
        Some(fault @ Fault::Reported { by, finding: report }) => Finding {
            method: report.method.clone(),
            offset: report.offset,
            ..Finding::shown(by.other(), fault.to_string())
        },
        _ => Finding::open("this test may ask for a refusal, so its answers are not judged"),
    }
}

pub(crate) fn blame_of(finding: Finding) -> Blame {
    let side = finding.accused.map_or(AtFault::Unknown, |(role, _)| role.into());
    let Finding { method, offset, sentence, bytes, .. } = finding;
    let evidence = bytes.into_iter().map(|line| format!("  {line}")).collect();
    Blame { side, method, offset, sentence, evidence, ..Blame::default() }
}

impl Evidence {
    /// The attempt whose conversation is worth reading.
    pub fn readable(&self) -> &Observation {
        self.without_tls.as_ref().filter(|_| self.rests_on_plain()).unwrap_or(&self.again)
    }

    /// TLS is not what went wrong, and the case fails without it too.
    fn rests_on_plain(&self) -> bool {
        let finding = &self.again.judgement.finding;
        // Without an alert, a failure at the first call looks like one of the handshake.
        let has_alert = finding.is_alert;
        let fails = |it: &Observation| {
            !it.passed() && (it.verdict.is_some() || it.judgement.finding.accused.is_some())
        };
        !Role::BOTH.into_iter().any(|role| finding.shows(role))
            && !has_alert
            && self.without_tls.as_ref().is_some_and(fails)
    }

    pub fn weigh(&self, verdict: &Verdict) -> Blame {
        let judgement = &self.readable().judgement;
        let mut blame = match self.settled(verdict) {
            Some(blame) => blame,
            None => self.with_witnesses(verdict, judgement),
        };
        blame.evidence.extend(judgement.ending.clone());
        let other = self
            .again
            .verdict
            .as_ref()
            .filter(|it| it.code() != verdict.code() && blame.names_a_side());
        blame
            .evidence
            .extend(other.map(|it| format!("the recorded attempt had another verdict: {it}")));
        if let Some(plain) = &self.without_tls {
            blame.evidence.push(match &plain.verdict {
                _ if self.rests_on_plain() => {
                    format!(
                        "that is the same case without TLS; with it, {}",
                        self.again.judgement.finding.sentence
                    )
                }
                Some(verdict) if verdict.passed() => "the same case passes without TLS".into(),
                Some(_) => {
                    format!("without TLS it fails too: {}", plain.judgement.finding.sentence)
                }
                None => "there was no time to try it without TLS".into(),
            });
        }
        blame.evidence.extend(self.testimony());
        blame
    }

    /// The cases in which the witnesses have nothing to decide.
    fn settled(&self, verdict: &Verdict) -> Option<Blame> {
        let Observation { verdict: again, judgement } = &self.again;
        let misplaced = verdict
            .faults
            .iter()
            .find(|it| matches!(it, Fault::ListenedOnlyOn(_) | Fault::ListenedOnPort(_)));
        let finding = match (again, misplaced) {
            // The relay finds a server at ::1 too.
            (Some(again), Some(fault)) if again.passed() => {
                Finding::shown(Server, fault.to_string())
            }
            (_, Some(fault @ Fault::ListenedOnPort(_))) => {
                Finding::shown(Server, fault.to_string())
            }
            (Some(again), _) if again.passed() => {
                Finding::open("the failure did not come back in a further attempt")
            }
            (Some(again), _)
                if self_evident(again).is_some()
                    || client_fault(again).is_some() != client_fault(verdict).is_some() =>
            {
                Finding::open(format!("a further attempt failed in another way: {again}"))
            }
            _ if client_fault(verdict).is_some() => return None,
            _ if server_death(verdict).is_some() && judgement.finding.shows(Client) => {
                let mut blame = blame_of(judgement.finding.clone());
                blame.evidence.push(format!("and the {verdict}"));
                return Some(Blame { side: AtFault::Both, ..blame });
            }
            _ => Finding::shown(Server, format!("the client passed, but the {verdict}")),
        };
        Some(blame_of(finding))
    }

    fn witness(&self, role: Role) -> Option<&Observation> {
        self.witnesses[role as usize].as_ref()
    }

    /// Against the reference peer `role` fails, and the other side passes.
    fn single_out(&self, role: Role) -> bool {
        self.witness(role).is_some_and(|it| it.accuses(role)) && self.clears(role.other())
    }

    fn clears(&self, role: Role) -> bool {
        self.witness(role).is_some_and(Observation::passed)
    }

    fn with_witnesses(&self, verdict: &Verdict, judgement: &Judgement) -> Blame {
        let (finding, mut blame) = (&judgement.finding, blame_of(judgement.finding.clone()));
        let own = |role| self.witness(role).map(|it| &it.judgement);
        // The reference client asks more of a server than most, so its failing may be another matter.
        let fails_alike = |role| match own(role) {
            Some(own) if judgement.broke_handshake => own.broke_handshake,
            Some(own) => {
                role == Client
                    || (own.finding.shows(Server) && own.finding.method == finding.method)
            }
            None => false,
        };
        let is_echoed = |role| {
            role == Client || own(role).is_some_and(|own| own.finding.method == finding.method)
        };
        let named = Role::BOTH.into_iter().find(|&role| self.single_out(role) && fails_alike(role));
        blame.side = match finding.accused {
            _ if let Some(second) = &judgement.second => {
                blame.evidence.push(format!("and {}", second.sentence));
                AtFault::Both
            }
            Some((role, Certainty::Shown)) if named == Some(role.other()) => {
                blame.sentence = format!("the evidence is mixed: {}", blame.sentence);
                AtFault::Unknown
            }
            Some((Server, Certainty::Shown)) if self.client_fails_anyway(verdict) => AtFault::Both,
            Some((role, Certainty::Shown)) => role.into(),
            Some((role, Certainty::Suspected)) if self.single_out(role) && is_echoed(role) => {
                role.into()
            }
            _ => named.map_or(AtFault::Unknown, Into::into),
        };
        if let Some(role) = named.filter(|&role| {
            blame.side == role.into() && finding.accused.is_none_or(|it| it.0 != role)
        }) {
            // The recording did not say this, so its place in the conversation is not the fault's.
            let witnessed = own(role).map(|it| &it.finding).filter(|it| it.shows(role));
            (blame.method, blame.offset) = (witnessed.and_then(|it| it.method.clone()), None);
        }
        blame
    }

    /// The client fails in the very same way where every answer is right.
    fn client_fails_anyway(&self, verdict: &Verdict) -> bool {
        self.witness(Client).is_some_and(|it| {
            it.judgement.finding.shows(Client)
                && it.verdict.as_ref().and_then(client_fault) == client_fault(verdict)
        })
    }

    fn testimony(&self) -> Vec<String> {
        let of_side = |role: Role| {
            let (witness, other) = (self.witness(role)?, role.other());
            Some(match &witness.verdict {
                None => format!("there was no time to try this {role} with ref as its {other}"),
                Some(verdict) if verdict.passed() => {
                    format!("this {role} passes with ref as its {other}")
                }
                Some(verdict) if !witness.accuses(role) => {
                    format!("ref could not stand in as the {other}: {verdict}")
                }
                Some(_) => format!(
                    "this {role} also fails with ref as its {other}: {}",
                    witness.judgement.finding.sentence
                ),
            })
        };
        let none = self.no_witness.map(|why| format!("there is no second witness: {why}"));
        Role::BOTH.into_iter().filter_map(of_side).chain(none).collect()
    }
}
