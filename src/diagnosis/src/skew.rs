//! Where the IDLs of the two sides differ in the methods that were called. A side that has kept to
//! its own IDL is not at fault for what comes of that.

use crate::clue::Clue;
use crate::conversation::Conversation;
use crate::idls::Idls;
use std::collections::BTreeSet;
use thrift_cross_idl::{Change, Difference, Effect, Part, TooComplex, compare_method};
use thrift_cross_matrix::Role::{self, Client, Server};
use thrift_cross_results::BlameKind;

struct Met {
    /// The turn of the first call that could meet it.
    turn: usize,
    difference: Difference,
    /// A value may have been dropped, misread or refused.
    breaks: bool,
}

pub(crate) struct Skew<'a> {
    idls: &'a Idls,
    is_read: bool,
    /// In the order of the calls.
    met: Result<Vec<Met>, TooComplex>,
}

impl<'a> Skew<'a> {
    /// Unless the conversation `is_read` to its end, any method may have been called.
    pub fn of(idls: &'a Idls, conversation: &Conversation, is_read: bool) -> Self {
        let called = conversation.calls.iter().map(|(method, turn)| (method.as_str(), *turn));
        let unseen = idls.assumed(Client).methods().filter(|_| !is_read);
        let unseen = unseen.map(|method| (method.name.as_str(), conversation.turns.len()));
        Self {
            idls,
            is_read,
            met: differences(idls, called.chain(unseen), conversation.may_be_json()),
        }
    }

    /// The clue that takes the place of `clue`, or else `clue` itself.
    pub fn weigh(&self, clue: Clue) -> Clue {
        if matches!(clue.kind, BlameKind::BrokenMessage | BlameKind::BrokenTransport) {
            return clue;
        }
        // Without the calls, a difference is only a reason to doubt an accusation.
        if !self.is_read && clue.is_undecided() {
            return clue;
        }
        let met = match &self.met {
            Ok(met) => met,
            Err(too_complex) => return self.in_place_of(clue, too_complex, None),
        };
        let chosen = match Role::BOTH.into_iter().find(|&role| clue.shows(role)) {
            Some(role) => met.iter().rfind(|it| it.excuses(role, &clue)),
            None => met.iter().max_by_key(|it| (it.breaks, it.turn)),
        };
        match chosen {
            Some(Met { difference, .. }) => {
                self.in_place_of(clue, difference, Some(&difference.name))
            }
            None => clue,
        }
    }

    fn in_place_of(
        &self,
        clue: Clue,
        difference: &dyn std::fmt::Display,
        method: Option<&str>,
    ) -> Clue {
        let mut notes = vec![format!("what happened: {}", clue.sentence)];
        notes.extend(
            self.idls
                .version_skew_case
                .iter()
                .map(|name| format!("the case {name} compares the whole IDLs")),
        );
        for role in Role::BOTH.into_iter().filter(|&role| self.idls.own[role].is_none()) {
            notes.push(format!("the {role} names no IDL, so it is taken to have ThriftTest's"));
        }
        Clue {
            kind: BlameKind::VersionSkew,
            method: method.map(String::from),
            notes,
            ..Clue::open(format!("the IDLs differ, so neither side is accused: {difference}"))
        }
    }
}

impl Met {
    /// Whether it can have led a right program in this `role` to do what `clue` shows.
    fn excuses(&self, role: Role, clue: &Clue) -> bool {
        let is_of_whole_method =
            matches!(self.difference.change, Change::Oneway { .. } | Change::MethodOnlyInClient);
        let reader = if self.difference.part == Part::Call { Server } else { Client };
        match clue.turn.filter(|_| clue.kind == BlameKind::WrongValue) {
            // A program that has lost a value may pass that loss on in what it writes later.
            Some(turn) => self.breaks && self.turn < turn && (role == reader || is_of_whole_method),
            None => self.breaks,
        }
    }
}

fn differences<'a>(
    idls: &Idls,
    calls: impl Iterator<Item = (&'a str, usize)>,
    may_be_json: bool,
) -> Result<Vec<Met>, TooComplex> {
    let client = idls.assumed(Client);
    let server = idls.assumed(Server);
    let mut met = Vec::new();
    if client == server {
        return Ok(met);
    }
    let mut seen = BTreeSet::new();
    for (name, turn) in calls.filter(|(name, _)| seen.insert(*name)) {
        let Some(method) = client.method(name) else { continue };
        for difference in compare_method(client, method, server)? {
            let breaks = match difference.change.effect() {
                Effect::Breaks | Effect::BreaksIfUsed => true,
                Effect::BreaksJson => may_be_json,
                Effect::Harmless => false,
            };
            met.push(Met { turn, difference, breaks });
        }
    }
    Ok(met)
}
