//! What the misses of several calls can have in common, so that it is printed once.

use super::link::Trouble;
use std::io::ErrorKind;
use std::mem::{Discriminant, discriminant};
use thrift_cross_conformance::Step;
use thrift_cross_wire::Head;
use thrift_cross_wire::service::Reply;

#[derive(PartialEq)]
pub enum Cause {
    /// A `TApplicationException` of this type.
    Exception(Option<i32>),
    WrongName,
    WrongSequence,
    WrongValue {
        method: &'static str,
        value_kind: Option<&'static str>,
    },
    OtherViolation {
        expected: String,
    },
    Io(ErrorKind),
    OtherTrouble(Discriminant<Trouble>),
}

impl Cause {
    /// `reply` is what the server said, if it was a well-formed reply to `call`.
    pub fn of(step: &Step, call: &Head, trouble: &Trouble, reply: Option<&Reply>) -> Self {
        if let Some(Reply::Exception { kind, .. }) = reply {
            return Self::Exception(*kind);
        }
        let violation = match trouble {
            Trouble::Violation(violation) => violation,
            Trouble::Io(error) => return Self::Io(error.kind()),
            other => return Self::OtherTrouble(discriminant(other)),
        };
        let method = step.call.method.name;
        let place = violation.message.as_deref();
        match place.and_then(|place| place.head.as_ref()) {
            Some(head) if head.name != method => Self::WrongName,
            Some(head) if head.sequence != call.sequence => Self::WrongSequence,
            _ if reply.is_some() && place.is_some_and(|place| !place.path.is_empty()) => {
                Self::WrongValue { method, value_kind: step.value_kind }
            }
            _ => Self::OtherViolation { expected: violation.expected.clone() },
        }
    }
}
