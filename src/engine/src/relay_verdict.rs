//! What the relay has seen, as part of a verdict. Like the rest of that, it is a pure function.

use crate::judge::Judgement;
use crate::outcome::Skip;
use crate::verdict::{Fault, Verdict};
use thrift_cross_matrix::{Case, Role};
use thrift_cross_vocabulary::{CheckCourse, Finding, FindingKind, Level, OnewayCalls};

/// For a client that has exited 0.
pub(crate) fn oneway_fault(calls: &OnewayCalls) -> Option<Fault> {
    match calls {
        OnewayCalls::Taken => None,
        OnewayCalls::ServerAtFault(deed) => Some(Fault::OnewayCallsNotTaken(deed.clone())),
        OnewayCalls::ClientAtFault(deed) => Some(Fault::ClientNotOneway(deed.clone())),
    }
}

/// Turns the judgement of a pair into that of the check which the relay has made of it.
pub(crate) fn judge_check(case: &Case, course: &CheckCourse, mut pair: Judgement) -> Judgement {
    let Some((check, tested)) = case.check() else { return pair };
    let not_tested = |reason: &str| Some(Skip::NotTested(reason.to_owned()));
    match course {
        _ if pair.verdict.could_not_run() => {}
        CheckCourse::AsUsual => {}
        CheckCourse::Void(reason) => {
            return Judgement { skip: not_tested(reason), ..Judgement::default() };
        }
        CheckCourse::Idle(reason) => pair.skip = not_tested(reason),
        CheckCourse::Broken(finding) if finding.kind == FindingKind::Should => {
            pair.broken_should = Some(Finding::clone(finding));
        }
        CheckCourse::Broken(finding) => {
            let reported = Fault::Reported { by: tested.other(), finding: finding.clone() };
            pair.verdict.faults.insert(0, reported);
        }
        CheckCourse::Changed { last, is_taken } => {
            let is_effect = |fault: &Fault| may_be_effect_of_change(fault, tested);
            let (effects, others) = pair.verdict.faults.iter().cloned().partition(is_effect);
            let effects = Verdict { faults: effects };
            let finding = |kind| Finding {
                kind,
                subject: format!("the pair failed after {}", last.subject),
                expected: "the pair passes, as it does in the usual form".to_owned(),
                received: effects.to_string(),
                ..Finding::clone(last)
            };
            if effects.passed() {
                if !is_taken {
                    pair.skip = not_tested("it changed only oneway calls that no reply followed");
                }
            } else if check.level == Level::Must {
                let finding = finding(FindingKind::Failed).into();
                pair.verdict.faults.insert(0, Fault::Reported { by: tested.other(), finding });
            } else {
                pair.broken_should = Some(finding(FindingKind::Should));
                pair.verdict.faults = others;
            }
        }
    }
    pair
}

/// Whether it can be put down to what the tested side has made of a rewritten message.
fn may_be_effect_of_change(fault: &Fault, tested: Role) -> bool {
    match fault {
        Fault::ClientFailed(..) | Fault::ClientTimedOut { .. } => true,
        Fault::ServerEndedEarly(_)
        | Fault::ServerEndedBadly(_)
        | Fault::ServerIgnoredStop { .. }
        | Fault::OnewayCallsNotTaken(_) => tested == Role::Server,
        _ => false,
    }
}
