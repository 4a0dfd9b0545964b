//! Which checks have to hold before another can be judged, so that one fault gives one finding.
//!
//! A check is only ever blocked by an earlier one. So the earliest that a fault breaks reports it.

use crate::{Check, Expect, Outgoing, Step};
use thrift_cross_vocabulary::Level;
use thrift_cross_wire::Stack;

/// A server that breaks one of these can be put to no later check.
const FOUNDATIONS: [&str; 3] = ["void", "successive-calls", "http-keep-alive"];

impl Check {
    pub fn is_foundation(&self) -> bool {
        FOUNDATIONS.contains(&self.name)
    }

    /// The checks that a server on these layers must pass first, the most basic first.
    pub fn needed_of_server(&self, stack: Stack) -> Vec<&'static Check> {
        let needs = self.all_needs();
        let is_needed = |other: &&Check| other.is_foundation() || needs.contains(&other.name);
        let needed = self.earlier().filter(is_needed);
        needed.filter(|other| other.of_server.is_some() && other.applies_to(stack)).collect()
    }

    /// The checks that a client must keep first on each of this one's layers, the most basic first.
    pub(crate) fn needed_of_client(&self) -> Vec<&'static Check> {
        let needs = self.all_needs();
        let is_needed =
            |other: &&Check| other.name == Self::USUAL_REPLIES || needs.contains(&other.name);
        let can_be_control = |other: &&Check| {
            let has_every_layer = self.protocols.iter().all(|it| other.protocols.contains(it))
                && self.transports.iter().all(|it| other.transports.contains(it));
            has_every_layer && other.of_client.is_some()
        };
        self.earlier().filter(is_needed).filter(can_be_control).collect()
    }

    /// For each of `steps`, the first earlier *must* that makes its call in the usual form, and
    /// that check's step.
    pub fn usual_forms(&self, steps: &[Step], stack: Stack) -> Vec<Option<(&'static Check, Step)>> {
        let mut found = vec![None; steps.len()];
        for earlier in self.earlier().filter(|it| it.can_block() && it.applies_to(stack)) {
            if found.iter().all(Option::is_some) {
                break;
            }
            for usual in earlier.server_steps().into_iter().filter(|it| earlier.is_usual(it)) {
                for (step, found) in steps.iter().zip(&mut found) {
                    if found.is_none() && step.has_call_of(&usual) {
                        *found = Some((earlier, usual.clone()));
                    }
                }
            }
        }
        found
    }

    /// A broken *should* must not hide a *must*, and a server with flags of its own is another.
    fn can_block(&self) -> bool {
        self.level == Level::Must && self.server_flags.is_empty()
    }

    fn is_usual(&self, step: &Step) -> bool {
        step.expect == Expect::Answer
            && step.sequence.is_none()
            && !step.is_joined_to_next
            && !self.varies(step)
    }

    fn varies(&self, step: &Step) -> bool {
        let usual = Outgoing::new(step.call.to_message(step.sequence.unwrap_or(1), false));
        step.outgoing(1, false, self.vary) != usual
    }

    fn earlier(&self) -> impl Iterator<Item = &'static Check> {
        Check::all().take_while(|other| other.name != self.name)
    }

    /// The names of its needs, of theirs, and so on.
    pub(crate) fn all_needs(&self) -> Vec<&'static str> {
        let needs = self.needs.iter().filter_map(|name| Check::named(name));
        self.needs.iter().copied().chain(needs.flat_map(Check::all_needs)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_check_needs_only_earlier_ones_and_no_must_needs_a_should() {
        for check in Check::all() {
            for &name in check.needs {
                let need = check.earlier().find(|earlier| earlier.name == name);
                let need = need.unwrap_or_else(|| panic!("{} needs a later {name}", check.name));
                assert!(need.can_block() || check.level == Level::Should, "{}", check.name);
            }
        }
        assert!(FOUNDATIONS.iter().all(|name| Check::named(name).is_some_and(Check::can_block)));
    }

    /// Otherwise a server that is wrong on a value would be found wrong on the form.
    #[test]
    fn each_call_in_an_unusual_form_has_been_made_in_the_usual_one() {
        let mut lacking = Vec::new();
        for check in Check::all() {
            let stack = Stack::named(check.protocols[0], check.transports[0]).unwrap();
            let steps = check.server_steps();
            for (step, usual) in steps.iter().zip(check.usual_forms(&steps, stack)) {
                if step.expect == Expect::Answer && check.varies(step) && usual.is_none() {
                    lacking.push(format!("{}: {}", check.name, step.call));
                }
            }
        }
        assert!(lacking.is_empty(), "{lacking:#?}");
    }

    /// Otherwise a fault in a value would be put down to whatever meets it when multiplexed.
    #[test]
    fn what_a_multiplexed_check_takes_for_granted_is_multiplexed_too() {
        for check in Check::all().filter(|it| it.protocols.contains(&"multi")) {
            let blockers = |protocol| {
                let stack = Stack::named(protocol, check.transports[0]).unwrap();
                let usual_forms = check.usual_forms(&check.server_steps(), stack);
                let owners = usual_forms.into_iter().flatten().map(|(owner, _)| owner);
                Vec::from_iter(owners.chain(check.needed_of_server(stack)).map(|it| it.name))
            };
            let multiplexed = blockers("multi");
            let lacking = blockers("binary").into_iter().find(|it| !multiplexed.contains(it));
            assert_eq!(lacking, None, "{}", check.name);
        }
    }

    #[test]
    fn a_client_must_first_pass_on_usual_replies() {
        for check in Check::all().filter(|it| it.of_client.is_some()).skip(1) {
            assert_eq!(check.needed_of_client()[0].name, Check::USUAL_REPLIES, "{}", check.name);
        }
    }
}
