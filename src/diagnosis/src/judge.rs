//! From one recording to a finding: the first wrong bytes, or else who was waiting for whom.

use crate::connection::{Asked, Connection};
use crate::conversation::Conversation;
use crate::finding::{Certainty, Finding};
use crate::recording::{MOST_BYTES, Recording, client_fault, server_death};
use crate::tls;
use std::time::Duration;
use thrift_cross_engine::{Ending, Fault};
use thrift_cross_matrix::Role::{Client, Server};
use thrift_cross_results::Turn;
use thrift_cross_wire::Stack;

/// A side that has been silent for this long was not merely about to speak.
const SILENCE: Duration = Duration::from_secs(1);

/// No client's own time limit is this short.
const INSTANT: Duration = Duration::from_millis(20);

/// How the bytes of a case can be read.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Reading {
    Thrift(Stack),
    Tls,
    /// A protocol or transport that the decoder does not know.
    Opaque,
}

#[derive(Debug, Default)]
pub(crate) struct Judgement {
    pub finding: Finding,
    /// What the other side got wrong as well, and not as an effect.
    pub second: Option<Finding>,
    /// How the last connection ended.
    pub ending: Option<String>,
    pub turns: Vec<Turn>,
    pub broke_handshake: bool,
}

/// `timed_out` is of the attempt that gave the verdict, for a recording that was given up.
pub(crate) fn judge(recording: &Recording, reading: Reading, timed_out: bool) -> Judgement {
    let stack = if let Reading::Thrift(stack) = reading { Some(stack) } else { None };
    let conversation = Conversation::read(recording, stack);
    let judge = Judge { recording, conversation: &conversation, timed_out };
    let mut faults: Vec<_> = conversation.faults.iter().flatten().cloned().collect();
    faults.sort_by_key(|fault| fault.turn);
    let is_independent =
        conversation.is_wrong_value && faults.first().is_some_and(|it| it.shows(Server));
    let second = faults.get(1).filter(|_| is_independent).cloned();
    if let Some(fatal) = is_independent.then(|| judge.fatal_fault(reading)).flatten() {
        faults[0] = fatal;
    }
    let handshake =
        matches!(reading, Reading::Tls).then(|| tls::failed_handshake(recording)).flatten();
    let broke_handshake = handshake.is_some();
    let mut finding = faults
        .into_iter()
        .next()
        .or(handshake)
        .unwrap_or_else(|| judge.without_wrong_bytes(reading));
    // What followed could not be read, and may hold the real cause.
    if finding.is_often_tolerated && conversation.goes_on_after(finding.turn) {
        finding.accused = finding.accused.map(|(role, _)| (role, Certainty::Suspected));
        finding.sentence += "; the other side went on after that";
    }
    let ending = judge.ending();
    Judgement { finding, second, ending, turns: conversation.turns, broke_handshake }
}

struct Judge<'a> {
    recording: &'a Recording,
    conversation: &'a Conversation,
    timed_out: bool,
}

fn seconds(time: Duration) -> String {
    format!("{:.1} s", time.as_secs_f64())
}

impl Judge<'_> {
    fn client_fault(&self) -> Option<&Fault> {
        self.recording.verdict.as_ref().and_then(client_fault)
    }

    fn server_death(&self) -> Option<&Fault> {
        self.recording.verdict.as_ref().and_then(server_death)
    }

    /// When the client stopped waiting on this connection.
    fn end_of(&self, connection: &Connection) -> Duration {
        let ends = connection.end.map(|end| end.at).into_iter().chain(self.recording.client_ended);
        ends.min().unwrap_or(self.recording.ended)
    }

    fn ending(&self) -> Option<String> {
        let (number, last) = self.conversation.connections.last_key_value()?;
        let how = match last.end {
            Some(end) => format!("the {} {} it first", end.by, end.verb()),
            None if self.recording.client_ended.is_some() => {
                "it lasted as long as the client".into()
            }
            None => "it was still open".into(),
        };
        let [replied, called] = last.sent_bytes;
        let number = number + 1;
        let sizes = format!("{called} bytes from the client and {replied} from the server");
        (!self.recording.is_full).then(|| format!("connection {number} carried {sizes}; {how}"))
    }

    /// Among a server's faults, the one at the call on which the client failed.
    fn fatal_fault(&self, reading: Reading) -> Option<Finding> {
        let wait = self.without_wrong_bytes(reading);
        if wait.shows(Server) && wait.method.is_some() && self.method_in_error().is_none() {
            return Some(wait);
        }
        let (method, _) = self.suspect_call(self.client_fault()?)?;
        self.conversation.server_faults.get(method).cloned()
    }

    fn without_wrong_bytes(&self, reading: Reading) -> Finding {
        let Self { recording, conversation, .. } = self;
        if recording.is_full {
            let size = MOST_BYTES >> 20;
            return Finding::open(format!(
                "nothing is wrong in the first {size} MiB, which is all that is recorded"
            ));
        }
        let connections = || conversation.connections.values();
        let is_readable = matches!(reading, Reading::Thrift(_));
        let waits = connections().filter(|_| is_readable).filter_map(|it| self.unmet_wait(it));
        // Of equals, the first.
        let wait =
            waits.rev().max_by_key(|finding| finding.accused.map(|(_, certainty)| certainty));
        let Some(failure) = self.client_fault() else {
            let is_cut_off = recording.verdict.is_none();
            return match wait {
                Some(wait) if !is_cut_off || (self.timed_out && wait.shows(Server)) => wait,
                _ if is_cut_off => {
                    Finding::open("the time for diagnosis ran out before the failure came back")
                }
                _ => Finding::open("nothing is wrong in the conversation"),
            };
        };
        if conversation.connections.is_empty() {
            return Finding::shown(Client, format!("{failure}, and had never connected"));
        }
        match (self.held_open().or(wait), self.server_death()) {
            (Some(wait), _) if wait.accused.is_some() => wait,
            (_, Some(death)) if is_readable => Finding::shown(Server, death.to_string()),
            (Some(wait), _) => wait,
            _ if is_readable => self.after_every_answer(failure),
            _ if matches!(reading, Reading::Tls) => {
                Finding::open("TLS hides the conversation, and its handshake shows no fault")
            }
            _ => Finding::open("this protocol or transport cannot be decoded"),
        }
    }

    /// A server that keeps a connection which it was told to close, while calls on others wait.
    fn held_open(&self) -> Option<Finding> {
        let Conversation { connections, slowest, .. } = self.conversation;
        let is_waiting = |it: &Connection| {
            it.unanswered
                .front()
                .is_some_and(|asked| self.end_of(it).saturating_sub(asked.due) >= SILENCE)
        };
        let others_wait = slowest.as_ref().is_some_and(|it| it.0 >= SILENCE)
            || connections.values().any(is_waiting);
        let time = connections.values().find_map(|it| {
            let time = self.end_of(it).saturating_sub(it.last_sent[Server as usize]);
            (it.is_spent[Client as usize]
                && it.open_requests == Some(0)
                && it.unanswered.is_empty()
                && time >= SILENCE)
                .then_some(time)
        });
        let sentence = format!(
            "the server held a connection for {} after answering a request with Connection: close, while other calls waited",
            seconds(time?)
        );
        others_wait.then(|| Finding::shown(Server, sentence))
    }

    /// What one side still owed the other when the connection ended.
    fn unmet_wait(&self, connection: &Connection) -> Option<Finding> {
        let left = connection.end.filter(|end| end.by == Server);
        let silence = |since: Duration| self.end_of(connection).saturating_sub(since);
        if let Some(asked) = connection.unanswered.front() {
            // A client that leaves in mid-conversation and at once has not waited for an answer.
            let has_left = left.is_none()
                && silence(asked.sent) < INSTANT
                && connection.sent_bytes[Server as usize] > 0
                && connection.unfinished(Server).is_none()
                && connection.open_requests != Some(0);
            let has_exited = matches!(self.client_fault(), Some(Fault::ClientFailed(_)));
            return (!has_left || !has_exited).then(|| self.unanswered(connection, asked));
        }
        if let Some((bytes, method)) = connection.unfinished(Client) {
            let number = self.conversation.calls.len() + 1;
            let start = method.as_ref().map(|name| format!("{name}, ")).unwrap_or_default();
            let sentence = format!(
                "{start}call {number}: the server was waiting for the rest, after {bytes} bytes"
            );
            let finding = match left {
                Some(end) if silence(connection.last_sent[Client as usize]) < SILENCE => {
                    let verb = end.verb();
                    Finding::open(format!(
                        "{start}call {number}: the server {verb} the connection after {bytes} bytes of it"
                    ))
                }
                _ => Finding::shown(Client, sentence),
            };
            return Some(Finding { method, offset: Some(bytes as u64), ..finding });
        }
        if let Some((bytes, _)) = connection.unfinished(Server) {
            let sentence =
                format!("the server sent {bytes} bytes that finish no message and answer no call");
            return Some(Finding::suspected(Server, sentence));
        }
        if let Some(oneway) =
            connection.oneway.as_ref().filter(|_| connection.open_requests > Some(0))
        {
            let Asked { method, number, turn, .. } = oneway;
            let sentence = format!("{method}, call {number}: its HTTP request got no response");
            // Some clients expect none, and go on to further calls.
            if *number == self.conversation.calls.len()
                || silence(connection.last_sent[Client as usize]) >= SILENCE
            {
                let is_awaited = silence(oneway.due) >= SILENCE
                    && connection.last_sent[Server as usize] <= oneway.due;
                let accuse = if is_awaited { Finding::shown } else { Finding::suspected };
                return Some(accuse(Server, sentence).at(method, *turn));
            }
        }
        let end = left.filter(|_| connection.is_spent == [false; 2])?;
        let after = match self.conversation.calls.last() {
            Some((method, _)) => format!("after {method}"),
            None => "before any call".into(),
        };
        let sentence =
            format!("the server {} the connection {after}, while the client ran", end.verb());
        Some(match self.server_death() {
            Some(death) => Finding::shown(Server, format!("{sentence}; {death}")),
            None if self.conversation.calls.is_empty() && end.is_reset => {
                Finding::shown(Server, sentence)
            }
            None => Finding::suspected(Server, sentence),
        })
    }

    fn unanswered(&self, connection: &Connection, asked: &Asked) -> Finding {
        let Asked { method, number, turn, .. } = asked;
        let waited = self
            .end_of(connection)
            .saturating_sub(asked.due.max(connection.last_sent[Server as usize]));
        let arrived = connection.unfinished(Server).map(|(bytes, _)| bytes);
        let got = match arrived {
            Some(0) => "part of an HTTP head".into(),
            Some(bytes) => format!("{bytes} bytes of the reply"),
            None => "no reply".into(),
        };
        let (is_shown, what) = match connection.end.filter(|end| end.by == Server) {
            Some(end) => {
                (true, format!("the server {} the connection with {got} sent", end.verb()))
            }
            None if connection.open_requests == Some(0) => {
                (true, "the HTTP response holds no reply".into())
            }
            None => (
                waited >= SILENCE,
                format!("the client had waited {} and got {got}", seconds(waited)),
            ),
        };
        let death = self.server_death().map(|death| format!("; {death}")).unwrap_or_default();
        let sentence = format!("{method}, call {number}: {what}{death}");
        let finding = match asked.oddity {
            Some(oddity) => Finding::suspected(Client, format!("{sentence}; the call {oddity}")),
            None if is_shown || !death.is_empty() => Finding::shown(Server, sentence),
            None => self.slow_side().unwrap_or_else(|| Finding::open(sentence)),
        };
        Finding { offset: arrived.map(|bytes| bytes as u64), ..finding.at(method, *turn) }
    }

    /// After a time-out, the server if it has used up nearly all of the time.
    fn slow_side(&self) -> Option<Finding> {
        let Some(Fault::ClientTimedOut { timeout }) = self.client_fault() else { return None };
        let used = self.conversation.server_time;
        let sentence =
            format!("its answers took {} of the client's {}", seconds(used), seconds(*timeout));
        (used >= timeout.mul_f64(0.5)).then(|| Finding::suspected(Server, sentence))
    }

    fn after_every_answer(&self, failure: &Fault) -> Finding {
        let conversation = self.conversation;
        let how = match failure {
            Fault::Reported { .. } => format!("reference server objects to {failure}"),
            _ => failure.to_string(),
        };
        if conversation.unjudged_answers > 0 {
            return Finding::open("the service is not ThriftTest, so its answers cannot be judged");
        }
        if let Some((took, asked)) = conversation.slowest.as_ref().filter(|it| it.0 >= SILENCE) {
            let Asked { method, number, turn, .. } = asked;
            let sentence =
                format!("{method}, reply {number}: it was right, but took {}", seconds(*took));
            return Finding::suspected(Server, sentence).at(method, *turn);
        }
        if let Some(finding) = self.slow_side() {
            return finding;
        }
        match conversation.doubt.clone() {
            // Whether that was the reason or not, the server has answered all else rightly.
            Some(doubt)
                if doubt.accused.is_some_and(|it| it.0 == Client)
                    && conversation.right_answers > 0 =>
            {
                let sentence =
                    format!("{}; every other answer was right, and the {how}", doubt.sentence);
                return Finding { accused: Some((Client, Certainty::Shown)), sentence, ..doubt };
            }
            // The server lacks a method that this client insists on.
            Some(doubt)
                if doubt.accused.is_some_and(|it| it.0 == Server)
                    && doubt.method.is_some()
                    && doubt.method.as_ref() == self.suspect_call(failure).map(|it| &it.0) =>
            {
                return Finding { accused: Some((Server, Certainty::Shown)), ..doubt };
            }
            Some(doubt) => return doubt,
            None => {}
        }
        if conversation.calls.is_empty() {
            return Finding::shown(Client, format!("{failure}, and had made no call"));
        }
        let count = conversation.right_answers;
        let sentence = format!("every answer was right ({count} in all), and the {how}");
        let clue =
            if self.method_in_error().is_some() { "its output names" } else { "its last call was" };
        match self.suspect_call(failure) {
            Some((method, turn)) => {
                Finding::shown(Client, format!("{sentence}; {clue} {method}")).at(method, *turn)
            }
            None => Finding::shown(Client, sentence),
        }
    }

    /// The call on which the client has failed, if anything tells.
    fn suspect_call(&self, failure: &Fault) -> Option<&(String, usize)> {
        let last = self.conversation.calls.last().filter(|_| self.stopped_early(failure));
        self.method_in_error().or(last)
    }

    fn method_in_error(&self) -> Option<&(String, usize)> {
        // A crash or a kill cuts buffered output anywhere, so the error may follow another test's name.
        let has_exited = matches!(self.client_fault()?, Fault::ClientFailed(Ending::Exited(_)));
        let line = self.recording.client_error().filter(|_| has_exited)?;
        let words: Vec<_> = line.split(|letter: char| !letter.is_alphanumeric()).collect();
        self.conversation.calls.iter().find(|(method, _)| words.contains(&&**method))
    }

    /// A client that counts its failures goes on to its last tests, whichever one failed.
    fn stopped_early(&self, failure: &Fault) -> bool {
        let has_called = |name| self.conversation.calls.iter().any(|(method, _)| method == name);
        match failure {
            Fault::ClientFailed(Ending::Exited(_)) => !has_called("testOneway"),
            Fault::Reported { .. } => false,
            _ => true,
        }
    }
}
