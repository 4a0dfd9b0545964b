//! What a recording says of a user's own service, whose IDL is known and whose right answers are not.

use super::{Reading, RecordedAttempt, SILENCE, seconds};
use crate::clue::Clue;
use crate::connection::Asked;
use crate::conversation::{Conversation, LastReply};
use crate::idls::Idls;
use crate::recording::{Action, calls_not_taken};
use crate::skew::Skew;
use crate::witnesses::Outline;
use thrift_cross_engine::{Ending, Fault};
use thrift_cross_matrix::Role::{self, Client, Server};
use thrift_cross_results::BlameKind;
use thrift_cross_wire::Transport;

impl RecordedAttempt<'_> {
    /// What becomes of the `clue` that the bytes and the waiting have given.
    pub(super) fn in_view_of(&self, idls: &Idls, clue: Clue) -> Clue {
        if self.speak_something_else() {
            return Clue::open(format!(
                "neither side sent a message in the case's protocol and transport, so tests.json may name the wrong ones: {}",
                clue.sentence
            ));
        }
        let clue = match (self.client_fault(), self.server_death()) {
            (_, None) if clue.kind == BlameKind::HttpStatus && clue.shows(Server) => {
                let reason = "a right server may so refuse a call's path, headers or values";
                Clue { against: None, sentence: format!("{}; {reason}", clue.sentence), ..clue }
            }
            (None, Some(death)) if !clue.shows(Client) => {
                Clue::shown(Server, format!("the client passed, but the {death}"))
            }
            (None, None)
                if clue.is_undecided()
                    && let Some(fault) = calls_not_taken(&self.recording.verdict) =>
            {
                self.after_calls_not_taken(idls, fault)
            }
            _ => clue,
        };
        let has_connected = !self.conversation.connections.is_empty();
        let is_of_tls = matches!(clue.kind, BlameKind::TlsAlert | BlameKind::TlsHandshake);
        if !has_connected || is_of_tls {
            return clue;
        }
        let mut clue = Skew::of(idls, self.conversation, self.why_unread().is_none()).weigh(clue);
        if clue.bytes.is_empty() {
            clue.notes.splice(0..0, self.last_exchange());
        } else if let Some(role) = clue.side().filter(|_| self.went_on_after(&clue)) {
            clue.notes.push(format!(
                "the {} went on after that, so the failure may have a further cause",
                role.other()
            ));
        }
        clue
    }

    /// The service to which `asked` is multiplexed, unless the IDL or an answer shows that the
    /// server has it. Programs may register a service under any name.
    pub(super) fn unproven_service<'a>(&self, asked: &'a Asked) -> Option<&'a str> {
        let Conversation { idls, answered_services, .. } = self.conversation;
        let is_proven = |name: &str| asked.is_declared || answered_services.contains(name);
        asked.service.as_deref().filter(|name| idls.is_some() && !is_proven(name))
    }

    /// `how` is how the client has failed.
    pub(super) fn after_messages_as_declared(
        &self,
        idls: &Idls,
        failure: &Fault,
        how: &str,
    ) -> Clue {
        if let Some(clue) = self.unknown_method(idls) {
            return clue;
        }
        let doubt = self.conversation.doubt.as_ref();
        let mut sentence = match doubt {
            Some(doubt) => format!("{}; the {how}", doubt.sentence),
            None => format!("no message departs from the IDL, and the {how}"),
        };
        let mut sent =
            self.recording.entries.iter().filter(|it| matches!(it.action, Action::Sent(_)));
        let silence = sent
            .next_back()
            .zip(self.recording.client_ended)
            .map(|(last, end)| end.saturating_sub(last.at));
        if let Some(silence) = silence.filter(|&time| time >= SILENCE) {
            sentence += &format!(", {} after the last message", seconds(silence));
        }
        if let Some(name) = &self.conversation.undeclared_service {
            sentence += &format!(
                "; the calls to {name} are not judged, since the IDL has no service of that name"
            );
        }
        match failure {
            // A test that fails on purpose may abort, but does not end like this.
            Fault::ClientFailed(Ending::SEGMENTATION_FAULT, _) if doubt.is_none() => {
                Clue::shown(Client, sentence)
            }
            _ => Clue { against: doubt.and_then(|it| it.against), ..Clue::open(sentence) },
        }
    }

    pub(super) fn outline(&self) -> Option<Outline> {
        let Conversation { idls, calls, has_refusal, .. } = self.conversation;
        let (last_method, _) =
            calls.last().filter(|_| idls.is_some() && self.why_unread().is_none())?;
        Some(Outline {
            methods: calls.iter().map(|(method, _)| method.clone()).collect(),
            last_method: last_method.clone(),
            has_refusal: *has_refusal,
        })
    }

    fn after_calls_not_taken(&self, idls: &Idls, fault: &Fault) -> Clue {
        let conversation = self.conversation;
        let connections = conversation.connections.values();
        let mut calls = connections.flat_map(|it| it.overtaken.iter().chain(&it.oneway));
        let excused = calls.find_map(|asked| Some((asked.number, conversation.excuse_for(asked)?)));
        self.unknown_method(idls).unwrap_or_else(|| match excused {
            Some((number, excuse)) => Clue::open(format!("the {fault}; call {number} {excuse}")),
            // A handler may be right to refuse the values that it was given.
            None if conversation.has_refusal => Clue::open(format!("the {fault}")),
            None => Clue::shown(Server, format!("the {fault}")),
        })
    }

    /// The server has answered what is no call with what is no reply. In HTTP that is a refusal.
    fn speak_something_else(&self) -> bool {
        let Conversation { calls, connections, has_refusal, .. } = self.conversation;
        let both_spoke =
            connections.values().any(|it| it.sent_bytes.iter().all(|&count| count > 0));
        let is_large = self.conversation.borderline.iter().flatten().next().is_some();
        matches!(self.reading, Reading::Thrift(stack) if stack.transport != Transport::Http)
            && both_spoke
            && calls.is_empty()
            && !has_refusal
            && !is_large
            && !self.conversation.is_cut
    }

    /// The conversation ends with the server's word that it does not know the method.
    fn unknown_method(&self, idls: &Idls) -> Option<Clue> {
        let conversation = self.conversation;
        let LastReply { turn, asked, says_unknown_method } = conversation.last_reply.as_ref()?;
        // A server knows no multiplexed method if the two disagree on the name of the service.
        let is_multiplexed = asked.service.is_some()
            || matches!(self.reading, Reading::Thrift(stack) if stack.multiplexed);
        if !says_unknown_method || asked.number != conversation.calls.len() || is_multiplexed {
            return None;
        }
        let declares = |role: Role| Some(idls.own[role].as_ref()?.method(&asked.method).is_some());
        let (role, turn, words) = match (declares(Client)?, declares(Server)?) {
            (_, true) => (Server, *turn, "though its IDL declares it"),
            (false, false) => (Client, asked.turn, "and neither side's IDL declares it"),
            (true, false) => return None,
        };
        let sentence = format!(
            "{}, call {}: the server does not know this method, {words}",
            asked.method, asked.number
        );
        Some(Clue::shown(role, sentence).at(&asked.method, turn).of_kind(BlameKind::WrongValue))
    }

    fn last_exchange(&self) -> Vec<String> {
        let Conversation { calls, last_reply, turns, .. } = self.conversation;
        let call = calls.last().map(|&(_, turn)| turn);
        let mut last =
            Vec::from_iter(call.into_iter().chain(last_reply.as_ref().map(|it| it.turn)));
        last.sort_unstable();
        let last = last.into_iter().filter(|_| self.why_unread().is_none());
        last.map(|turn| format!("last {}", turns[turn].text)).collect()
    }

    /// Whether a call that came after the turn of `clue` has been answered.
    fn went_on_after(&self, clue: &Clue) -> bool {
        let reply = self.conversation.last_reply.as_ref();
        clue.kind == BlameKind::WrongValue
            && reply.zip(clue.turn).is_some_and(|(reply, turn)| reply.asked.turn > turn)
    }
}
