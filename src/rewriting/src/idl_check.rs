//! The check `matches-idl`, which holds one side's messages to its own IDL.

use crate::services::{Services, describe};
use thrift_cross_conformance::bytes_at_violation;
use thrift_cross_matrix::Role;
use thrift_cross_vocabulary::{CheckCourse, Finding, FindingKind};
use thrift_cross_wire::service::verify;
use thrift_cross_wire::{Received, Violation, ViolationKind};

pub(crate) struct IdlCheck {
    pub tested: Role,
    has_seen_message: bool,
    /// The first of the worst kind.
    finding: Option<Finding>,
}

impl IdlCheck {
    pub fn new(tested: Role) -> Self {
        Self { tested, has_seen_message: false, finding: None }
    }

    pub fn see_message(&mut self, received: &Received, services: &Services) {
        if !services.is_foreign(&received.message.head) {
            self.has_seen_message = true;
            if let Err(violation) = verify(&services.of[self.tested], received) {
                self.see_violation(&violation);
            }
        }
    }

    pub fn see_violation(&mut self, violation: &Violation) {
        let kind = match violation.kind {
            ViolationKind::Malformed | ViolationKind::WrongValue => FindingKind::Failed,
            ViolationKind::Irregular => FindingKind::Should,
            // The side may well be right.
            ViolationKind::OverLimit | ViolationKind::HttpStatus => return,
        };
        if self.finding.as_ref().is_some_and(|it| it.kind == FindingKind::Failed || it.kind == kind)
        {
            return;
        }
        let head = violation.message.as_ref().and_then(|place| place.head.as_ref());
        let subject = head.map_or_else(|| format!("what the {} sent", self.tested), describe);
        self.finding = Some(Finding {
            received: bytes_at_violation(violation),
            fault: violation.to_string(),
            method: head.map(|head| head.name.escape_debug().to_string()),
            offset: violation.offset_in_message(),
            ..Finding::new(kind, subject)
        });
    }

    pub fn course(&self) -> CheckCourse {
        match &self.finding {
            Some(finding) => CheckCourse::Broken(finding.clone().into()),
            None if self.has_seen_message => CheckCourse::AsUsual,
            None => CheckCourse::Idle(format!("the {} sent no message of its IDL", self.tested)),
        }
    }
}
