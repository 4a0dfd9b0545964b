//! From one recording to a clue: the first wrong bytes, or else who was waiting for whom.

mod answered;
mod declared;
mod waiting;

use crate::clue::Clue;
use crate::connection::Connection;
use crate::conversation::{Conversation, Service};
use crate::idls::Idls;
use crate::recording::{Action, Recording, client_fault, server_death};
use crate::tls;
use crate::witnesses::Outline;
use std::collections::BTreeMap;
use std::time::Duration;
use thrift_cross_engine::Fault;
use thrift_cross_matrix::PerRole;
use thrift_cross_matrix::Role::{self, Client, Server};
use thrift_cross_results::{BlameKind, Turn, UsualLines};
use thrift_cross_wire::Stack;

/// A side that has been silent for this long was not merely about to speak.
const SILENCE: Duration = Duration::from_secs(1);

/// How the bytes of a case can be read.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Reading {
    Thrift(Stack),
    Tls,
    /// A protocol or transport that the decoder does not know.
    Opaque,
}

#[derive(Debug, Default)]
pub(crate) struct Analysis {
    pub clue: Clue,
    /// What the other side got wrong as well, and not as an effect.
    pub second: Option<Clue>,
    /// How each connection ended, by its number.
    pub endings: BTreeMap<usize, String>,
    pub turns: Vec<Turn>,
    /// The client has called ThriftTest, and no other service.
    pub is_thrift_test: bool,
    /// That side has sent something that the reference peer refuses, and that is no mistake here.
    pub was_tolerated: PerRole<bool>,
    /// Only of a conversation with calls that has been held to an IDL, and to its end.
    pub outline: Option<Outline>,
}

impl Analysis {
    /// How the connection of the turn at fault ended, or else the last one.
    pub fn ending(&self, at_fault: Option<usize>) -> Option<String> {
        match at_fault.and_then(|turn| self.turns.get(turn)) {
            Some(turn) => self.endings.get(&turn.connection).cloned(),
            None => self.endings.values().next_back().cloned(),
        }
    }
}

/// The decoding stops early once `is_late` says so.
pub(crate) async fn analyse(
    recording: &Recording,
    reading: Reading,
    idls: Option<&Idls>,
    usual_lines: &PerRole<UsualLines>,
    is_late: &dyn Fn() -> bool,
) -> Analysis {
    let stack = if let Reading::Thrift(stack) = reading { Some(stack) } else { None };
    let conversation = Conversation::read(recording, stack, idls, is_late).await;
    let attempt = RecordedAttempt { recording, reading, usual_lines, conversation: &conversation };

    let mut mistakes: Vec<_> = conversation.mistakes.iter().flatten().cloned().collect();
    let mut was_tolerated = PerRole { server: conversation.both_lack_version, client: false };
    for role in Role::BOTH {
        match &conversation.borderline[role] {
            Some(bytes) if conversation.is_mistake(bytes) => mistakes.push(bytes.clue.clone()),
            Some(_) => was_tolerated[role] = true,
            None => {}
        }
    }
    mistakes.sort_by_key(|mistake| mistake.turn);
    let first = mistakes.first().cloned();
    let starts_with_wrong_value = conversation.is_wrong_value
        && first.as_ref().is_some_and(|it| it.shows(Server) && it.kind == BlameKind::WrongValue);
    let (clue, second) = match first {
        Some(first) if starts_with_wrong_value => {
            let second = mistakes.into_iter().find(|mistake| mistake.shows(Client));
            (attempt.fatal_mistake().unwrap_or(first), second)
        }
        Some(first) => (first, None),
        None => (attempt.without_wrong_bytes(), None),
    };

    let clue = match &conversation.idls {
        Some(idls) => attempt.in_view_of(idls, clue),
        None => clue,
    };

    let outline = attempt.outline();
    let is_thrift_test = conversation.is_thrift_test(&clue);
    let endings = attempt.endings();
    Analysis {
        clue,
        second,
        endings,
        turns: conversation.turns,
        is_thrift_test,
        was_tolerated,
        outline,
    }
}

struct RecordedAttempt<'a> {
    recording: &'a Recording,
    reading: Reading,
    usual_lines: &'a PerRole<UsualLines>,
    conversation: &'a Conversation,
}

fn seconds(time: Duration) -> String {
    format!("{:.1} s", time.as_secs_f64())
}

impl RecordedAttempt<'_> {
    fn client_fault(&self) -> Option<&Fault> {
        client_fault(&self.recording.verdict)
    }

    fn server_death(&self) -> Option<&Fault> {
        server_death(&self.recording.verdict)
    }

    /// The bits of an exit status stand for groups of tests only in a client of ThriftTest.
    fn words_for(&self, failure: &Fault) -> String {
        let Conversation { service, calls, .. } = self.conversation;
        match failure {
            Fault::ClientFailed(ending, _) if *service == Service::Other || calls.is_empty() => {
                format!("client {ending}")
            }
            _ => failure.to_string(),
        }
    }

    /// When the client stopped waiting on this connection.
    fn end_of(&self, connection: &Connection) -> Duration {
        let ends = connection.end.map(|end| end.at).into_iter().chain(self.recording.client_ended);
        ends.min().unwrap_or(self.recording.ended)
    }

    /// There are none if the conversation's own end is missing.
    fn endings(&self) -> BTreeMap<usize, String> {
        let ending = |connection: &Connection| {
            let how = match connection.end {
                Some(end) => format!("the {} {} it first", end.by, end.verb()),
                None => "it lasted as long as the client".into(),
            };
            let PerRole { server, client } = connection.sent_bytes;
            let sizes = format!("{client} bytes from the client and {server} from the server");
            let number = connection.index + 1;
            (number, format!("connection {number} carried {sizes}; {how}"))
        };
        let Conversation { connections, is_cut, .. } = self.conversation;
        connections.values().filter(|_| !is_cut).map(ending).collect()
    }

    /// Among a server's mistakes, the one at the call on which the client failed.
    fn fatal_mistake(&self) -> Option<Clue> {
        let wait = self.without_wrong_bytes();
        if wait.shows(Server) && wait.turn.is_some() && self.method_in_error().is_none() {
            return Some(wait);
        }
        let (method, _) = self.suspect_call(self.client_fault()?)?;
        self.conversation.server_mistakes.get(method).cloned()
    }

    fn without_wrong_bytes(&self) -> Clue {
        if let Reading::Tls = self.reading
            && let Some(clue) = tls::failed_handshake(self.recording)
        {
            return clue;
        }
        let Some(failure) = self.client_fault() else {
            return Clue::open("nothing is wrong in the conversation");
        };
        if self.conversation.connections.is_empty() {
            let sentence = format!("{}, and had never connected", self.words_for(failure));
            return Clue::shown(Client, sentence);
        }
        let death = self.server_death().map(|death| Clue::shown(Server, death.to_string()));
        if let Some(reason) = self.why_unread() {
            return death.unwrap_or(reason);
        }
        let waits = self.conversation.connections.values().filter_map(|it| self.unmet_wait(it));
        // Of equals, the first.
        let wait = waits.rev().max_by_key(|clue| clue.against.map(|(_, certainty)| certainty));
        match self.stopped_reading().or_else(|| self.held_open()).or(wait) {
            Some(wait) if wait.against.is_some() => wait,
            wait => death.or(wait).unwrap_or_else(|| self.after_every_answer(failure)),
        }
    }

    /// `None` if the conversation has been read to its end.
    fn why_unread(&self) -> Option<Clue> {
        let conversation = self.conversation;
        let hiding = conversation.borderline.iter().flatten().find(|it| it.hides_the_rest);
        Some(match (self.reading, hiding) {
            (Reading::Tls, _) => self.after_handshake(),
            (Reading::Opaque, _) => Clue::open("this protocol or transport cannot be decoded"),
            (_, Some(bytes)) if bytes.is_over_limit => {
                let sentence = &bytes.clue.sentence;
                Clue::open(format!(
                    "{sentence}; that is only the decoder's limit, and the rest cannot be read"
                ))
            }
            (_, Some(bytes)) => {
                let sentence = &bytes.clue.sentence;
                Clue::open(format!(
                    "{sentence}; the other side went on after that, and the rest cannot be read"
                ))
            }
            _ if conversation.is_cut => Clue::open(format!(
                "nothing is wrong in the first {} turns, and the rest is too large to be read",
                conversation.turns.len()
            )),
            _ => return None,
        })
    }

    fn after_handshake(&self) -> Clue {
        let Recording { entries, client_ended, ended, .. } = self.recording;
        let sent = entries.iter().filter(|it| matches!(it.action, Action::Sent(_))).map(|it| it.at);
        let times: Vec<_> = sent.chain([client_ended.unwrap_or(*ended)]).collect();
        let silence = times.windows(2).map(|two| two[1].saturating_sub(two[0])).max();
        match silence.filter(|&time| time >= SILENCE && !self.conversation.is_cut) {
            _ if times.len() == 1 => Clue::open("neither side began a TLS handshake"),
            Some(time) => {
                let time = seconds(time);
                Clue::open(format!(
                    "the TLS handshake finished, and then nothing was sent for {time}"
                ))
                .of_kind(BlameKind::TlsSilence)
            }
            None => Clue::open("the TLS handshake finished, and TLS hides the conversation"),
        }
    }
}
