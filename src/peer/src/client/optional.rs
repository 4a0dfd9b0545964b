//! Whether a miss only shows that the server lacks an optional method.

use super::caller::{Caller, Failure, Miss};
use super::link::Trouble;
use std::mem::discriminant;
use thrift_cross_wire::service::Reply;

/// Says so, if it does.
pub fn lacking_method(caller: &mut Caller<'_>, miss: &Miss) -> Option<String> {
    let is_lacking = miss.step.call.method.is_optional
        && (is_unimplemented(miss)
            || caller.lacks_method(miss)
            || meets_unknown_methods_so(caller, miss));
    let mut words = format!("the server has no {}", miss.step.call.method.name);
    if miss.reply.as_ref().is_some_and(|reply| !reply.says_unknown_method()) {
        words += &format!(", or a broken one: it replied {}", miss.finding.received);
    }
    is_lacking.then_some(words)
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
