//! The verdict on what an attempt observed. It depends on nothing else: no clock, process or event.

use crate::ending::Ending;
use crate::observation::{ClientEnd, ClientRun, Course, Observation, ServerEnd, listens_on};
use crate::outcome::Skip;
use crate::platform::Listener;
use crate::relay_verdict::{judge_check, oneway_fault};
use crate::verdict::{ExitStatusIs, Fault, Verdict};
use std::net::{IpAddr, Ipv4Addr};
use thrift_cross_matrix::Role::{self, Client, Server};
use thrift_cross_matrix::{Case, PerRole, SocketKind};
use thrift_cross_vocabulary::{
    CheckSpec, ClientEnding, ClientMust, Conclusion, Finding, FindingKind, Findings, OnewayCalls,
    Tested,
};

/// A further attempt with one thing changed, which shows whether the first means what it seems to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Control {
    /// The client finds only a listener that hangs up, so it has to fail.
    NoServer,
    /// The client is given a wrong port, so it can pass only over the Unix socket.
    WrongPort,
    /// The pair runs through the relay, which shows whether the client makes only oneway calls, and
    /// whether the server takes them. If so, this takes the place of [`Control::NoServer`].
    ThroughRelay,
    /// The reference server or the relay makes a more basic check, which has to pass. This is its
    /// position among those that the case's check needs.
    NeededCheck(usize),
    /// The reference server closes the connection after its wrong reply, so a client that has only
    /// waited for the right one has to end.
    ServerHangsUp,
}

/// How the client fared in a control.
#[derive(Clone, Debug)]
pub(crate) enum ControlResult {
    Passed,
    Failed(Verdict),
    DidNotRun(Verdict),
}

#[derive(Debug, Default)]
pub(crate) struct Judgement {
    pub verdict: Verdict,
    /// Why the case has not been tested, if its verdict has no fault.
    pub skip: Option<Skip>,
    pub broken_should: Option<Finding>,
}

impl Judgement {
    /// Whether it holds nothing against the pair, so that it need not be confirmed.
    pub fn is_clean(&self) -> bool {
        self.verdict.passed()
            && self.broken_should.is_none()
            && !matches!(self.skip, Some(Skip::BlockedBy(_)))
    }

    /// Whether the client has broken a *should* by not ending after a wrong reply.
    fn is_hang(&self) -> bool {
        self.broken_should.as_ref().is_some_and(Finding::is_hang)
    }
}

pub(crate) fn judge(
    case: &Case,
    observation: &Observation,
    controls: &[(Control, ControlResult)],
) -> Judgement {
    if let Some(need) = controls.iter().find_map(|it| blocking_check(case, observation, it)) {
        return blocked(case, need.tested, need.check.name.into());
    }
    let mut judgement = match &observation.course {
        Course::CutShort(fault) => failure(fault.clone()),
        &Course::ServerEndedFirst(ending) => judge_failed_start(case, ending),
        Course::ServerNeverListened => failure(Fault::ServerNeverListened { delay: case.delay() }),
        &Course::PortHeldByOther { port } => failure(Fault::PortHeldByOther { port }),
        Course::ClientRan(client_run) => {
            let pair = judge_client_run(case, client_run, &observation.findings);
            match &client_run.relayed {
                Some(relayed) if case.relay_check().is_some() => {
                    judge_check(case, &relayed.check, pair)
                }
                _ => pair,
            }
        }
    };
    for (control, result) in controls {
        let faults = &mut judgement.verdict.faults;
        match (control, result) {
            (_, ControlResult::DidNotRun(verdict))
            | (Control::ThroughRelay, ControlResult::Failed(verdict)) => {
                faults.extend(verdict.faults.clone());
            }
            (Control::NoServer, ControlResult::Passed) => {
                let has_idl = case.side(Client).service().is_some();
                faults.push(Fault::ClientCannotFail { has_idl });
            }
            (Control::WrongPort, ControlResult::Failed(_)) => judgement.skip = Some(Skip::UsedTcp),
            (Control::ServerHangsUp, ControlResult::Failed(verdict)) if !only_advises(verdict) => {
                faults.extend(judgement.broken_should.take().map(hang_for_good));
            }
            _ => {}
        }
    }
    let shared_fault = observation.shared_server_end.and_then(server_fault);
    let own_end = observation.course.client_run().and_then(|run| run.server_end);
    // A server may have died of this check's own input, which then has its finding.
    let is_explained = own_end.and_then(server_fault).is_some()
        || (matches!(shared_fault, Some(Fault::ServerEndedEarly(_))) && !judgement.is_clean());
    if let Some(fault) = shared_fault.filter(|_| judgement.verdict.passed() && !is_explained) {
        judgement.verdict.faults.push(Fault::SharedServerEnded(fault.into()));
    }
    judgement
}

/// For a case whose program in `role`, or else whose pair, breaks a more basic check.
fn blocked(case: &Case, role: Option<Role>, check: String) -> Judgement {
    if case.reports_check(&check) {
        return failure(Fault::BreaksNeededCheck { role, check });
    }
    Judgement { skip: Some(Skip::BlockedBy(check)), ..Judgement::default() }
}

/// A check that must hold before a case can be said to break its own.
#[derive(Clone, Copy)]
pub(crate) struct Need<'a> {
    pub check: &'a CheckSpec,
    /// `None` for the pair as a whole.
    tested: Option<Role>,
}

/// The most basic comes first.
pub(crate) fn needed_checks(case: &Case) -> Vec<Need<'_>> {
    let Some((check, role)) = case.check() else { return Vec::new() };
    match case.relay_check() {
        Some(relayed) => Vec::from_iter(relayed.needs.iter().map(|need| Need {
            check: &need.spec,
            tested: (need.tested != Tested::Pair).then_some(role),
        })),
        // The reference client makes the checks that a server needs by itself.
        None if role == Server => Vec::new(),
        None => check.client_needs.iter().map(|check| Need { check, tested: Some(role) }).collect(),
    }
}

/// The more basic check that a control has shown to be broken, if any.
pub(crate) fn blocking_check<'a>(
    case: &'a Case,
    observation: &Observation,
    control: &(Control, ControlResult),
) -> Option<Need<'a>> {
    match control {
        (Control::NeededCheck(position), ControlResult::Failed(verdict)) => {
            // A broken *should* must not hide a crash or a hang.
            let own = judge(case, observation, &[]);
            let is_graver = only_advises(verdict) && (!own.verdict.passed() || own.is_hang());
            needed_checks(case).get(*position).copied().filter(|_| !is_graver)
        }
        // A client that cannot fail is reported once, by the most basic check.
        (Control::NoServer, ControlResult::Passed) => needed_checks(case).first().copied(),
        _ => None,
    }
}

/// Whether a control has shown no more than a broken *should*, with no hang.
fn only_advises(control: &Verdict) -> bool {
    let is_should = |it: &Fault| matches!(it, Fault::Reported { finding, .. } if finding.kind == FindingKind::Should);
    control.faults.iter().all(is_should)
}

fn hang_for_good(hang: Finding) -> Fault {
    let fault = "it does not end well even when the server closes the connection".to_owned();
    Fault::Reported {
        by: Server,
        finding: Finding { kind: FindingKind::Failed, fault, ..hang }.into(),
    }
}

/// The controls that [`judge`] must be given, in the order in which to run them.
pub(crate) fn controls_needed(case: &Case, observation: &Observation) -> Vec<Control> {
    let so_far = judge(case, observation, &[]);
    let Some(client_run) = observation.course.client_run() else { return Vec::new() };
    // A control would start the debugger a second time.
    if so_far.verdict.could_not_run() || case.is_debugged() {
        return Vec::new();
    }
    let client = case.side(Client);
    let has_succeeded = client_run.client_end == ClientEnd::SUCCESS;
    let would_pass = has_succeeded && so_far.verdict.passed();
    let mut listeners = client_run.listeners_before.iter().chain(&client_run.listeners_after);
    let has_spare_port = case.socket_kind() != SocketKind::Tcp
        && listeners.any(|listener| listener.address.is_some());

    let mut needed = Vec::new();
    let client_must = case.side(Server).check().and_then(|check| check.client_must);
    let is_judged_by_calls = client_must == Some(ClientMust::PassOrFail) && so_far.verdict.passed();
    if (!has_succeeded || !so_far.is_clean()) && !is_judged_by_calls {
        needed.extend((0..needed_checks(case).len()).map(Control::NeededCheck));
    }
    if so_far.is_hang() {
        needed.push(Control::ServerHangsUp);
    }
    // Some feature tests pass by being refused.
    let is_exempt = client.is_feature() || client.is_peer();
    let is_oneway = matches!(
        client_run.oneway_calls(),
        Some(OnewayCalls::Taken | OnewayCalls::ServerAtFault(_))
    );
    if (would_pass || (has_succeeded && !needed.is_empty())) && !is_exempt && !is_oneway {
        needed.push(Control::NoServer);
    }
    if would_pass && has_spare_port && so_far.skip.is_none() {
        needed.push(Control::WrongPort);
    }
    needed
}

pub(crate) fn control_result(
    case: &Case,
    control: Control,
    observation: &Observation,
) -> ControlResult {
    match control {
        Control::NeededCheck(_) => check_result(case, observation),
        _ => result(case, observation, control == Control::ThroughRelay),
    }
}

/// How the case's check has gone, as far as the checks that need it are concerned.
pub(crate) fn check_result(case: &Case, observation: &Observation) -> ControlResult {
    result(case, observation, case.relay_check().is_some())
}

/// Unless a control is about the pair, it asks only about the client, so how its server ended is
/// left out.
fn result(case: &Case, observation: &Observation, is_about_pair: bool) -> ControlResult {
    let Judgement { verdict, broken_should, .. } = judge(case, observation, &[]);
    if observation.course.client_run().is_none() {
        return ControlResult::DidNotRun(verdict);
    }
    let counts = |fault: &Fault| {
        is_about_pair
            || matches!(
                fault,
                Fault::ClientFailed(..) | Fault::ClientTimedOut { .. } | Fault::Reported { .. }
            )
    };
    let should = broken_should.map(|it| Fault::Reported { by: Server, finding: it.into() });
    let faults = verdict.faults.into_iter().filter(counts).chain(should).collect();
    let verdict = Verdict { faults };
    if verdict.passed() { ControlResult::Passed } else { ControlResult::Failed(verdict) }
}

fn failure(fault: Fault) -> Judgement {
    Judgement { verdict: fault.into(), ..Judgement::default() }
}

fn judge_failed_start(case: &Case, ending: Ending) -> Judgement {
    let flags = case.side(Client).check().map_or(&[][..], |check| check.server_flags);
    let has_refused = matches!(ending, Ending::Exited(1..)) && !ending.means_not_executable();
    // A server that does not start without these flags either fails the other checks.
    if has_refused && !flags.is_empty() {
        let reason = format!("the server does not start with {}", flags.join(" "));
        return Judgement { skip: Some(Skip::NotTested(reason)), ..Judgement::default() };
    }
    failure(Fault::ServerEndedFirst(ending))
}

fn judge_client_run(case: &Case, run: &ClientRun, findings: &PerRole<Findings>) -> Judgement {
    let had_its_socket = listens_on(case.socket_kind(), &run.listeners_before);
    // The port stands in only for a Unix socket that the server never opens.
    let was_late = !had_its_socket && listens_on(case.socket_kind(), &run.listeners_after);
    let never_executed =
        matches!(run.client_end, ClientEnd::Ended(ending) if ending.means_not_executable());
    let conclusions = match was_late || never_executed {
        true => PerRole::from_fn(|_| Conclusion::AsEnded),
        false => conclude(case, run.client_end, findings),
    };
    let client_end_counts = conclusions
        .iter()
        .all(|conclusion| matches!(conclusion, Conclusion::AsEnded | Conclusion::Failed(_)));
    let client_fault = client_fault(case, run.client_end).filter(|_| client_end_counts);
    let explanation = client_fault.as_ref().and_then(|_| why_unreachable(case, run));
    let mut server_fault = run.server_end.and_then(server_fault);

    let mut judgement = Judgement::default();
    if !had_its_socket {
        judgement.skip = Some(Skip::UsedTcp);
    }
    for (by, conclusion) in [(Client, conclusions.client), (Server, conclusions.server)] {
        match conclusion {
            Conclusion::AsEnded | Conclusion::Noticed | Conclusion::CallsAreRight => {}
            Conclusion::NotTested(reason) => judgement.skip = Some(Skip::NotTested(reason)),
            // The server may have died of that check, which is then part of its finding.
            Conclusion::BlockedBy(check) => return blocked(case, Some(Server), check),
            Conclusion::Failed(finding) => {
                judgement.verdict.faults.push(Fault::Reported { by, finding: finding.into() });
            }
            Conclusion::BrokeShould(mut finding) => {
                // A server that dies of what it should have put up with breaks no more than that.
                let is_death =
                    |fault: &mut Fault| !matches!(fault, Fault::ServerIgnoredStop { .. });
                if by == Client
                    && let Some(death) = server_fault.take_if(is_death)
                {
                    finding.fault += &format!("; {death}");
                }
                judgement.broken_should = Some(finding);
            }
        }
    }
    let lateness = was_late.then(|| Fault::ServerNeverListened { delay: case.delay() });
    // What else a dying server seems to do depends on when the relay notices.
    let has_lived = !matches!(run.server_end, Some(ServerEnd::Early(_)));
    let oneway = run.oneway_calls().filter(|_| has_lived && run.client_end == ClientEnd::SUCCESS);
    let faults = [client_fault, lateness, explanation, oneway.and_then(oneway_fault), server_fault];
    judgement.verdict.faults.extend(faults.into_iter().flatten());
    judgement
}

/// What the reference peer in each role makes of the other side.
fn conclude(case: &Case, end: ClientEnd, findings: &PerRole<Findings>) -> PerRole<Conclusion> {
    let ending = match end {
        ClientEnd::SUCCESS => ClientEnding::Passed,
        ClientEnd::Ended(ending) if ending.is_crash() => ClientEnding::Crashed,
        ClientEnd::Ended(_) => ClientEnding::Failed,
        ClientEnd::TimedOut => ClientEnding::TimedOut,
    };
    PerRole {
        server: findings.server.conclude_of_client(case.side(Server).check(), ending),
        client: match case.side(Client).check() {
            Some(_) => findings.client.conclude_of_server(ending),
            // Without a check, the client's exit status says all.
            None => Conclusion::AsEnded,
        },
    }
}

fn client_fault(case: &Case, end: ClientEnd) -> Option<Fault> {
    match end {
        ClientEnd::SUCCESS => None,
        ClientEnd::Ended(ending) => {
            let status_is = match case.side(Client).has_own_service() {
                true => ExitStatusIs::Any,
                false => ExitStatusIs::FailedGroups,
            };
            Some(Fault::ClientFailed(ending, status_is))
        }
        ClientEnd::TimedOut => Some(Fault::ClientTimedOut { timeout: case.timeout() }),
    }
}

fn server_fault(end: ServerEnd) -> Option<Fault> {
    match end {
        ServerEnd::Early(ending) => Some(Fault::ServerEndedEarly(ending)),
        ServerEnd::WhenTold { signal, ending } if ending.is_good_after(signal) => None,
        ServerEnd::WhenTold { ending, .. } => Some(Fault::ServerEndedBadly(ending)),
        ServerEnd::IgnoredStop { signal, grace } => {
            Some(Fault::ServerIgnoredStop { signal, grace })
        }
    }
}

/// Where the server listened, if its client could not have reached it there.
fn why_unreachable(case: &Case, run: &ClientRun) -> Option<Fault> {
    let listeners = &run.listeners_before;
    if !listens_on(case.socket_kind(), listeners) {
        return Some(Fault::ListenedOnPort(run.port));
    }
    let addresses = listeners.iter().filter_map(|listener| listener.address);
    (!listeners.iter().any(takes_ipv4_loopback)).then(|| Fault::ListenedOnlyOn(addresses.collect()))
}

/// True of a Unix socket too, since it has no address to get wrong.
fn takes_ipv4_loopback(listener: &Listener) -> bool {
    listener.address.is_none_or(|address| match address.ip().to_canonical() {
        IpAddr::V4(ip) => ip.is_unspecified() || ip == Ipv4Addr::LOCALHOST,
        IpAddr::V6(_) => false,
    })
}
