//! From the verdict and the extra attempts to one blame. Mixed evidence names nobody.

use crate::analysis::Analysis;
use crate::clue::{Certainty, Clue};
use crate::recording::{calls_not_taken, client_fault, server_death};
use crate::witnesses::Witnessed;
use thrift_cross_engine::{Fault, Verdict};
use thrift_cross_matrix::PerRole;
use thrift_cross_matrix::Role::{self, Client, Server};
use thrift_cross_results::{AtFault, Blame, BlameKind};

/// One extra attempt.
#[derive(Debug, Default)]
pub(crate) struct Observation {
    pub verdict: Verdict,
    pub analysis: Analysis,
}

impl Observation {
    /// Whether this attempt of `role` with the reference peer failed, and not by the peer's doing.
    fn is_failure_of(&self, role: Role) -> bool {
        let side = self.analysis.clue.side().or_else(|| self_evident(&self.verdict)?.side());
        !self.verdict.passed() && !self.verdict.could_not_run() && side != Some(role.other())
    }
}

/// One side, with the reference peer as its partner.
#[derive(Debug, Default)]
pub(crate) enum WithRef {
    #[default]
    NotTried,
    /// Its partner in the case is the reference peer already.
    SameCase,
    Tried(Box<Observation>),
}

#[derive(Debug, Default)]
pub(crate) struct Evidence {
    pub again: Observation,
    pub without_tls: Option<Observation>,
    pub with_ref: PerRole<WithRef>,
    /// Why neither side was tried with the reference peer.
    pub no_ref: Option<&'static str>,
    pub witnessed: Witnessed,
}

/// What a verdict says without a further attempt.
pub(crate) fn self_evident(verdict: &Verdict) -> Option<Clue> {
    let wrong_socket = verdict.faults.iter().find(|it| matches!(it, Fault::ListenedOnPort(_)));
    let fault = wrong_socket.or_else(|| verdict.faults.first())?;
    let role = match fault {
        Fault::Unbuilt(unbuilt) => unbuilt.role,
        Fault::CannotStart { role, .. } | Fault::BreaksNeededCheck { role: Some(role), .. } => {
            *role
        }
        Fault::ServerEndedFirst(_)
        | Fault::ServerNeverListened { .. }
        | Fault::ListenedOnPort(_) => Server,
        Fault::ClientCannotFail { .. } | Fault::ClientNotOneway(_) => Client,
        Fault::SetUp { .. } | Fault::AgentLost(_) | Fault::PortHeldByOther { .. } => {
            return Some(Clue::open(fault.to_string()));
        }
        _ => return None,
    };
    Some(Clue::shown(role, fault.to_string()))
}

/// For a test in which a side may be wrong on purpose, only the reference peer's word counts.
pub(crate) fn as_reported(verdict: &Verdict) -> Clue {
    match verdict.faults.first() {
        Some(fault @ Fault::Reported { by, finding }) => Clue {
            method: finding.method.clone(),
            offset: finding.offset,
            ..Clue::shown(by.other(), fault.to_string())
        },
        _ => Clue::open("this test may ask for a refusal, so its answers are not judged"),
    }
}

impl Evidence {
    /// The attempt whose conversation is worth reading.
    pub fn readable(&self) -> &Observation {
        self.without_tls.as_ref().filter(|_| self.rests_on_plain()).unwrap_or(&self.again)
    }

    /// TLS is not what went wrong, and the case fails without it too.
    pub fn rests_on_plain(&self) -> bool {
        let clue = &self.again.analysis.clue;
        // Without an alert, a failure at the first call looks like one of the handshake.
        let is_of_tls = match clue.kind {
            BlameKind::TlsAlert => true,
            BlameKind::TlsHandshake => Role::BOTH.into_iter().any(|role| clue.shows(role)),
            _ => false,
        };
        !is_of_tls && self.without_tls.as_ref().is_some_and(|it| !it.verdict.passed())
    }

    /// Whether a failure of a user's own service has come back, and its recording names nobody.
    pub fn needs_witnesses(&self, verdict: &Verdict) -> bool {
        let Analysis { clue, outline, .. } = &self.readable().analysis;
        outline.is_some() && clue.is_undecided() && self.by_verdicts(verdict).is_none()
    }

    /// The blame, and the turn at fault in the conversation of [`Self::readable`].
    pub fn decide(&self, verdict: &Verdict) -> (Blame, Option<usize>) {
        let analysis = &self.readable().analysis;
        let (mut blame, turn) = match self.by_verdicts(verdict) {
            Some(blame) => (blame, None),
            None => self.by_recordings(verdict),
        };
        blame.evidence.extend(analysis.ending(turn));
        let again = &self.again.verdict;
        if again.code() != verdict.code() && blame.names_a_side() {
            blame.evidence.push(format!("the recorded attempt had another verdict: {again}"));
        }
        blame.evidence.extend(self.line_on_tls());
        blame.evidence.extend(Role::BOTH.into_iter().filter_map(|role| self.line_on_ref(role)));
        blame.evidence.extend(self.no_ref.map(|why| format!("neither was tried with ref: {why}")));
        blame.evidence.extend(self.witnessed.lines.iter().cloned());
        (blame, turn)
    }

    /// The cases in which the client's failure is not what has to be explained.
    fn by_verdicts(&self, verdict: &Verdict) -> Option<Blame> {
        let Observation { verdict: again, analysis } = &self.again;
        let only_ipv6 = verdict.faults.iter().find(|it| matches!(it, Fault::ListenedOnlyOn(_)));
        let client_failed = client_fault(verdict).is_some();
        let clue = match only_ipv6 {
            // The relay finds a server at ::1 too.
            Some(fault) if again.passed() => Clue::shown(Server, fault.to_string()),
            _ if again.passed() => Clue::open("the failure did not come back in a further attempt"),
            _ if self_evident(again).is_some()
                || client_fault(again).is_some() != client_failed =>
            {
                Clue::open(format!("a further attempt failed in another way: {again}"))
            }
            _ if client_failed => return None,
            _ if server_death(verdict).is_some()
                && self.readable().analysis.clue.kind == BlameKind::VersionSkew =>
            {
                self.readable().analysis.clue.clone()
            }
            _ if server_death(verdict).is_some() && analysis.clue.shows(Client) => {
                let mut blame = analysis.clue.clone().into_blame();
                blame.evidence.push(format!("and the {verdict}"));
                return Some(Blame { side: AtFault::Both, ..blame });
            }
            _ if calls_not_taken(verdict).is_some() => self.readable().analysis.clue.clone(),
            _ => Clue::shown(Server, format!("the client passed, but the {verdict}")),
        };
        Some(clue.into_blame())
    }

    fn by_recordings(&self, verdict: &Verdict) -> (Blame, Option<usize>) {
        let Analysis { clue, second, .. } = &self.readable().analysis;
        let mut blame = clue.clone().into_blame();
        if let Some(role) = self.witnessed.odd_one_out {
            return (
                Blame { side: role.into(), ..blame },
                clue.turn.filter(|_| clue.side() == Some(role)),
            );
        }
        let named = Role::BOTH.into_iter().find(|&it| self.singles_out(it) && self.fails_alike(it));
        let is_contradicted = match clue.against {
            Some((role, Certainty::Shown)) => named == Some(role.other()),
            Some((role, Certainty::ByElimination)) => {
                let other_fails =
                    self.with_ref(role.other()).is_some_and(|it| !it.verdict.passed());
                self.passes_with_ref(role) && other_fails
            }
            _ => false,
        };
        blame.side = match clue.against {
            _ if let Some(second) = second => {
                blame.evidence.push(format!("and {}", second.sentence));
                AtFault::Both
            }
            _ if is_contradicted => {
                blame.sentence = format!("the evidence is mixed: {}", blame.sentence);
                AtFault::Unknown
            }
            Some((Server, Certainty::Shown)) if self.client_fails_anyway(verdict) => AtFault::Both,
            Some((role, Certainty::Shown | Certainty::ByElimination)) => role.into(),
            Some((role, Certainty::Suspected)) if named == Some(role) => role.into(),
            _ => {
                let Some(role) = named else {
                    return (Blame { side: AtFault::Unknown, ..blame }, clue.turn);
                };
                // The recording did not say this, so its place in the conversation is not the fault's.
                let own = self.with_ref(role).map(|it| &it.analysis.clue);
                let method = own.filter(|it| it.shows(role)).and_then(|it| it.method.clone());
                return (Blame { side: role.into(), method, offset: None, ..blame }, None);
            }
        };
        (blame, clue.turn)
    }

    fn with_ref(&self, role: Role) -> Option<&Observation> {
        match &self.with_ref[role] {
            WithRef::NotTried => None,
            WithRef::SameCase => Some(self.readable()),
            WithRef::Tried(seen) => Some(seen),
        }
    }

    fn passes_with_ref(&self, role: Role) -> bool {
        self.with_ref(role).is_some_and(|it| it.verdict.passed())
    }

    /// The reference peer refuses what this side's partner has accepted, so its failure says nothing.
    fn was_tolerated(&self, role: Role) -> bool {
        self.readable().analysis.was_tolerated[role]
    }

    /// With the reference peer `role` fails, and the other side does not.
    fn singles_out(&self, role: Role) -> bool {
        self.with_ref(role).is_some_and(|it| it.is_failure_of(role))
            && !self.was_tolerated(role)
            && (self.passes_with_ref(role.other()) || self.was_tolerated(role.other()))
    }

    /// The reference client asks more of a server than most, so its failing may be another matter.
    fn fails_alike(&self, role: Role) -> bool {
        let clue = &self.readable().analysis.clue;
        let Some(own) = self.with_ref(role).map(|it| &it.analysis.clue) else { return false };
        let is_of_handshake = |kind| matches!(kind, BlameKind::TlsHandshake | BlameKind::TlsAlert);
        match clue.kind {
            kind if is_of_handshake(kind) => is_of_handshake(own.kind),
            _ if role == Client => true,
            BlameKind::TlsSilence => own.kind == BlameKind::TlsSilence,
            _ if clue.side() == Some(Server) => own.method == clue.method,
            _ => own.shows(Server) && own.method == clue.method,
        }
    }

    /// The client fails in the very same way where every answer is right.
    fn client_fails_anyway(&self, verdict: &Verdict) -> bool {
        let fails = |it: &Observation| {
            it.analysis.clue.shows(Client) && client_fault(&it.verdict) == client_fault(verdict)
        };
        !self.was_tolerated(Client) && self.with_ref(Client).is_some_and(fails)
    }

    fn line_on_tls(&self) -> Option<String> {
        let plain = self.without_tls.as_ref()?;
        Some(if self.rests_on_plain() {
            let with_tls = &self.again.analysis.clue.sentence;
            format!("that is the same case without TLS; with it, {with_tls}")
        } else if plain.verdict.passed() {
            "the same case passes without TLS".into()
        } else {
            format!("without TLS it fails too: {}", plain.analysis.clue.sentence)
        })
    }

    fn line_on_ref(&self, role: Role) -> Option<String> {
        let WithRef::Tried(seen) = &self.with_ref[role] else { return None };
        let other = role.other();
        Some(if seen.verdict.passed() {
            format!("this {role} passes with ref as its {other}")
        } else if self.was_tolerated(role) {
            format!("this {role} sends what ref refuses, but its own {other} accepted that")
        } else if seen.is_failure_of(role) {
            let how = &seen.analysis.clue.sentence;
            format!("this {role} also fails with ref as its {other}: {how}")
        } else {
            format!("ref could not stand in as the {other}: {}", seen.verdict)
        })
    }
}
