//! Puts a server to one conformance check, as far as its first miss.

use super::caller::{Caller, Failure, Miss};
use super::link::Trouble;
use crate::SETUP_FAILED;
use crate::connection::shown_bytes;
use crate::options::ClientOptions;
use crate::output::warn;
use std::mem::discriminant;
use thrift_cross_conformance::{Check, Expect, Step};
use thrift_cross_vocabulary::{Finding, FindingKind, Level};
use thrift_cross_wire::service::Reply;

/// Prints one finding, and gives the exit status.
pub fn run(check: &Check, steps: &[Step], mut caller: Caller<'_>, options: &ClientOptions) -> u8 {
    caller.awaits_late_replies = true;
    let (finding, status) = examine(check, steps, &mut caller, options);
    warn(finding);
    status
}

fn examine(
    check: &Check,
    steps: &[Step],
    caller: &mut Caller<'_>,
    options: &ClientOptions,
) -> (Finding, u8) {
    // The other steps only lead up to the one that matters, or follow it.
    if steps.iter().any(|step| step.is_among(&options.skip)) {
        return (Finding::new(FindingKind::NotTested, "--skip leaves out one of its calls"), 0);
    }
    // A call that comes after an odd one mostly fails because of that one.
    let mut odd_call: Option<Vec<u8>> = None;
    for together in steps.split_inclusive(|step| !step.is_joined_to_next) {
        let step = &together[0];
        let (mut finding, status) = match caller.call(together, check.vary) {
            Ok(bytes) => {
                odd_call =
                    (step.expect != Expect::Answer || step.call.method.is_oneway).then_some(bytes);
                continue;
            }
            Err(Failure::Miss(miss)) if lacks_method(caller, &miss) => {
                let mut subject = format!("the server has no {}", miss.step.call.method.name);
                if miss.reply.as_ref().is_some_and(|reply| !reply.says_unknown_method()) {
                    subject += &format!(", or a broken one: it replied {}", miss.finding.received);
                }
                return (Finding::new(FindingKind::NotTested, subject), 0);
            }
            Err(Failure::Miss(miss)) => (miss.finding, miss.step.call.method.group.bit()),
            Err(Failure::NoConnection(cause)) => {
                let subject = format_args!("connecting to {}", options.common.address());
                (
                    Finding {
                        fault: cause.to_string(),
                        ..Finding::new(FindingKind::Failed, subject)
                    },
                    SETUP_FAILED,
                )
            }
        };
        if let Some(bytes) = odd_call {
            finding.subject += ", after the call that is tested";
            let joint = if finding.bytes.is_empty() { "" } else { ", and then " };
            finding.bytes = format!("{}{joint}{}", shown_bytes(&bytes), finding.bytes);
        }
        return match caller.has_connected && (check.level == Level::Should || step.is_advisory) {
            true => (Finding { kind: FindingKind::Should, ..finding }, 0),
            false => (finding, status),
        };
    }
    (Finding::new(FindingKind::Tested, check.name), 0)
}

fn lacks_method(caller: &mut Caller<'_>, miss: &Miss) -> bool {
    miss.step.call.method.is_optional
        && (is_unimplemented(miss)
            || caller.lacks_method(miss)
            || meets_unknown_methods_so(caller, miss))
}

/// What generated code makes of a method that is in the IDL, and not in the handler.
fn is_unimplemented(miss: &Miss) -> bool {
    match &miss.reply {
        Some(Reply::Exception { kind, .. }) => *kind != Some(Reply::PROTOCOL_ERROR),
        Some(Reply::Result(result)) => result.fields().is_empty(),
        None => false,
    }
}

/// Whether the server has given no reply, and gives none for a method that it cannot know either.
/// That is wrong too, but a matter for another check.
fn meets_unknown_methods_so(caller: &mut Caller<'_>, miss: &Miss) -> bool {
    let troubles_match = |other: &Trouble| discriminant(other) == discriminant(&miss.trouble);
    miss.reply.is_none()
        && matches!(
            caller.call(std::slice::from_ref(&miss.step), |call| call.message.head.name += "Unknown"),
            Err(Failure::Miss(other)) if other.reply.is_none() && troubles_match(&other.trouble)
        )
}
