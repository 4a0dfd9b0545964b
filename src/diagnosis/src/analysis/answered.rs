//! Why a client has failed although each of its calls was answered.

use super::{RecordedAttempt, SILENCE, seconds};
use crate::clue::{Certainty, Clue};
use crate::connection::Asked;
use crate::conversation::Service;
use thrift_cross_engine::{Ending, Fault};
use thrift_cross_matrix::Role::{Client, Server};

impl RecordedAttempt<'_> {
    pub(super) fn after_every_answer(&self, failure: &Fault) -> Clue {
        let conversation = self.conversation;
        let how = match failure {
            Fault::Reported { .. } => format!("reference server objects to {failure}"),
            _ => self.words_for(failure),
        };
        if let Some(idls) = &conversation.idls {
            return self.after_messages_as_declared(idls, failure, &how);
        }
        if conversation.service == Service::Other {
            return Clue::open(format!(
                "the {how}, and the answers cannot be judged, since the service is not ThriftTest"
            ));
        }
        let by_elimination = |clue: Clue| clue.against(Client, Certainty::ByElimination);
        match conversation.doubt.clone() {
            // Whether that was the reason or not, the server has answered all else rightly.
            Some(doubt) if doubt.side() == Some(Client) && conversation.right_answers > 0 => {
                let sentence =
                    format!("{}; every other answer was right, and the {how}", doubt.sentence);
                return by_elimination(Clue { sentence, ..doubt });
            }
            // The server lacks a method that this client insists on.
            Some(doubt)
                if doubt.side() == Some(Server)
                    && doubt.method.is_some()
                    && doubt.method.as_ref() == self.suspect_call(failure).map(|it| &it.0) =>
            {
                return doubt.against(Server, Certainty::Shown);
            }
            Some(doubt) => return doubt,
            None => {}
        }
        if conversation.calls.is_empty() {
            return Clue::shown(Client, format!("{how}, and had made no call"));
        }
        let count = conversation.right_answers;
        let sentence = format!("every answer was right ({count} in all), and the {how}");
        if let Some(reason) = self.reason_to_refuse_right_answers() {
            return Clue { sentence: format!("{sentence}; {}", reason.sentence), ..reason };
        }
        let source =
            if self.method_in_error().is_some() { "its output names" } else { "its last call was" };
        by_elimination(match self.suspect_call(failure) {
            Some((method, turn)) => {
                Clue::open(format!("{sentence}; {source} {method}")).at(method, *turn)
            }
            None => Clue::open(sentence),
        })
    }

    fn reason_to_refuse_right_answers(&self) -> Option<Clue> {
        let conversation = self.conversation;
        if let Some((took, asked)) = conversation.slowest.as_ref().filter(|it| it.0 >= SILENCE) {
            let Asked { method, number, turn, .. } = asked;
            let sentence = format!("reply {number}, to {method}, took {}", seconds(*took));
            return Some(Clue::suspected(Server, sentence).at(method, *turn));
        }
        // A client that counts its failures goes on after a reply that it has refused.
        let borderline = conversation.borderline.server.as_ref();
        self.slow_server().or_else(|| Some(Clue::open(&borderline?.clue.sentence)))
    }

    /// The call on which the client has failed, if anything tells.
    pub(super) fn suspect_call(&self, failure: &Fault) -> Option<&(String, usize)> {
        let last = self.conversation.calls.last().filter(|_| self.stopped_early(failure));
        self.method_in_error().or(last)
    }

    pub(super) fn method_in_error(&self) -> Option<&(String, usize)> {
        // A crash or a kill cuts buffered output anywhere, so the error may follow another test's name.
        let has_exited = matches!(self.client_fault()?, Fault::ClientFailed(Ending::Exited(_), _));
        let line = self.recording.client_error(&self.usual_lines.client).filter(|_| has_exited)?;
        let words: Vec<_> = line.split(|letter: char| !letter.is_alphanumeric()).collect();
        self.conversation.calls.iter().find(|(method, _)| words.contains(&&**method))
    }

    /// A client that counts its failures goes on to its last tests, whichever one failed.
    fn stopped_early(&self, failure: &Fault) -> bool {
        let has_called = |name| self.conversation.calls.iter().any(|(method, _)| method == name);
        match failure {
            Fault::ClientFailed(Ending::Exited(_), _) => !has_called("testOneway"),
            Fault::Reported { .. } => false,
            _ => true,
        }
    }
}
