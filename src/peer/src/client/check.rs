//! Puts a server to one conformance check, as far as its first miss.

use super::caller::{Caller, Failure, Miss};
use super::link::Trouble;
use crate::SETUP_FAILED;
use crate::options::ClientOptions;
use crate::output::warn;
use std::mem::discriminant;
use thrift_cross_conformance::{Check, Finding, Level, Report, Step};
use thrift_cross_wire::service::Reply;

/// Prints one report, and gives the exit status.
pub fn run(check: &Check, steps: &[Step], mut caller: Caller<'_>, options: &ClientOptions) -> u8 {
    let conclude = |report: Report, status| {
        warn(report);
        status
    };
    // The other steps only lead up to the one that matters, or follow it.
    if steps.iter().any(|step| step.is_among(&options.skip)) {
        return conclude(Report::new(Finding::NotTested, "--skip leaves out one of its calls"), 0);
    }
    for together in steps.split_inclusive(|step| !step.is_joined_to_next) {
        let miss = match caller.call(together, check.vary) {
            Ok(()) => continue,
            Err(Failure::Miss(miss)) => miss,
            Err(Failure::NoConnection(cause)) => {
                let subject = format!("could not connect to {}: {cause}", options.common.address());
                return conclude(Report::new(Finding::Failed, subject), SETUP_FAILED);
            }
        };
        let method = miss.step.call.method;
        if method.is_optional
            && (is_unimplemented(&miss)
                || caller.lacks_method(&miss)
                || has_no_words_for_it(&mut caller, &miss))
        {
            let subject = format_args!("the server has no {}", method.name);
            return conclude(Report::new(Finding::NotTested, subject), 0);
        }
        if check.level == Level::Should || miss.step.is_advisory {
            return conclude(Report { finding: Finding::Should, ..miss.report }, 0);
        }
        return conclude(miss.report, method.group.bit());
    }
    conclude(Report::new(Finding::Tested, format_args!("{}: {} calls", check.name, steps.len())), 0)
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
/// That is a fault, but one for another check.
fn has_no_words_for_it(caller: &mut Caller<'_>, miss: &Miss) -> bool {
    let troubles_match = |other: &Trouble| discriminant(other) == discriminant(&miss.trouble);
    miss.reply.is_none()
        && matches!(
            caller.call(std::slice::from_ref(&miss.step), |call| call.message.head.name += "Unknown"),
            Err(Failure::Miss(other)) if other.reply.is_none() && troubles_match(&other.trouble)
        )
}
