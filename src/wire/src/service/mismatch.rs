//! The way from a message to a wrong value in it.

use crate::protocol::Step;
use crate::{Received, Violation};
use std::fmt::Display;
use thrift_cross_idl::Field;

/// A value that is not the expected one, on its way up to the message that holds it.
pub(super) struct Mismatch {
    /// Innermost first, each with its name.
    path: Vec<(Step, String)>,
    expected: String,
    found: String,
    /// What is wrong is in the field's head, not in its value.
    is_of_field: bool,
}

impl Mismatch {
    pub fn new(expected: impl Display, found: impl Display) -> Self {
        let expected = expected.to_string();
        let found = found.to_string();
        Self { path: Vec::new(), expected, found, is_of_field: false }
    }

    pub fn of_field(self) -> Self {
        Self { is_of_field: true, ..self }
    }

    pub fn in_field(mut self, field: &Field) -> Self {
        self.path.push((Step::Field(field.id), format!(".{}", field.name)));
        self
    }

    pub fn in_part(mut self, index: usize, label: impl Display) -> Self {
        self.path.push((Step::Part(index), format!("[{label}]")));
        self
    }

    pub fn in_message(self, received: &Received) -> Violation {
        let (steps, names): (Vec<_>, String) = self.path.into_iter().rev().unzip();
        let at = match received.locate(&steps) {
            Some((field_at, _)) if self.is_of_field => field_at,
            Some((_, value_at)) => value_at,
            // Something is missing from the message's own struct, which shows at its end.
            None => received.bytes().len() - 1,
        };
        let mut violation = received.violation(at, self.expected, self.found);
        if let Some(place) = &mut violation.message {
            place.path = names.trim_start_matches('.').to_owned();
        }
        violation
    }
}
