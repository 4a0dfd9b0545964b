//! From one recording to a clue: the first wrong bytes, or else who was waiting for whom.

mod declared;

use crate::clue::{Certainty, Clue};
use crate::connection::{Asked, Connection};
use crate::conversation::{Conversation, Service};
use crate::idls::Idls;
use crate::oneway::{Owed, reply_owed};
use crate::recording::{Action, Recording, client_fault, server_death};
use crate::tls;
use crate::witnesses::Outline;
use std::collections::BTreeMap;
use std::time::Duration;
use thrift_cross_engine::{Ending, Fault};
use thrift_cross_matrix::PerRole;
use thrift_cross_matrix::Role::{self, Client, Server};
use thrift_cross_results::{BlameKind, Turn, UsualLines};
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

    /// For how long `receiver` had left bytes waiting when the client stopped.
    fn final_stall(&self, connection: &Connection, receiver: Role) -> Option<Duration> {
        let end = self.end_of(connection);
        let stalls = self.recording.stalls(connection.index, receiver);
        let stall = stalls.iter().find(|stall| stall.contains(&end))?;
        let awake = connection.oneway.as_ref().filter(|_| receiver == Server).map(|it| it.due);
        Some(end.saturating_sub(stall.start.max(awake.unwrap_or_default())))
    }

    /// Whether `receiver` has kept its sender waiting after `since`, which may have given up then.
    fn has_held_up(&self, connection: &Connection, receiver: Role, since: Duration) -> bool {
        let stalls = self.recording.stalls(connection.index, receiver);
        stalls.iter().any(|stall| stall.end.saturating_sub(stall.start.max(since)) >= INSTANT)
    }

    /// A side that took no more of a message, so that its sender could not finish it.
    fn stopped_reading(&self) -> Option<Clue> {
        let mut connections = self.conversation.connections.values();
        let (connection, receiver, time) = connections.find_map(|connection| {
            let receiver = match connection.unanswered.front() {
                Some(_) => Client,
                None => connection.unfinished(Client).map(|_| Server)?,
            };
            Some((connection, receiver, self.final_stall(connection, receiver)?))
        })?;
        let (bytes, method) = connection.unfinished(receiver.other()).unwrap_or_default();
        let (method, place) = match connection.unanswered.front() {
            Some(asked) => (Some(asked.method.clone()), format!("reply {}", asked.number)),
            None => (method, format!("call {}", self.conversation.calls.len() + 1)),
        };
        let start = method.as_ref().map(|name| format!("{name}, ")).unwrap_or_default();
        let sentence = format!(
            "{start}{place}: the {receiver} had stopped reading for {}, with {bytes} bytes of it sent",
            seconds(time)
        );
        let stall_start = self.end_of(connection).saturating_sub(time);
        let is_another_open = self
            .conversation
            .connections
            .values()
            .any(|other| other.index != connection.index && self.end_of(other) > stall_start);
        let clue = if self.final_stall(connection, receiver.other()).is_some() {
            Clue::open(format!("{sentence}; the {} was not reading either", receiver.other()))
        } else if time < self.wait_that_shows_silence() {
            Clue::open(sentence)
        } else if is_another_open {
            // The receiver may be waiting for its partner on that other connection.
            Clue::suspected(receiver, format!("{sentence}; another connection was open"))
        } else {
            Clue::shown(receiver, sentence)
        };
        Some(Clue { method, ..clue })
    }

    /// A server that keeps a connection which it was told to close, while calls on others wait.
    fn held_open(&self) -> Option<Clue> {
        let Conversation { connections, slowest, .. } = self.conversation;
        let is_waiting = |it: &Connection| {
            it.unanswered
                .front()
                .is_some_and(|asked| self.end_of(it).saturating_sub(asked.due) >= SILENCE)
        };
        let others_wait = slowest.as_ref().is_some_and(|it| it.0 >= SILENCE)
            || connections.values().any(is_waiting);
        let time = connections.values().find_map(|it| {
            let time = self.end_of(it).saturating_sub(it.last_sent.server);
            let is_done = it.open_requests == Some(0) && it.unanswered.is_empty();
            (it.is_spent.client && is_done && time >= SILENCE).then_some(time)
        });
        let sentence = format!(
            "the server held a connection for {} after answering a request with Connection: close, while other calls waited",
            seconds(time?)
        );
        others_wait.then(|| Clue::shown(Server, sentence))
    }

    /// What one side still owed the other when the connection ended.
    fn unmet_wait(&self, connection: &Connection) -> Option<Clue> {
        let left = connection.ended_by_server();
        let silence = |since: Duration| self.end_of(connection).saturating_sub(since);
        if let Some(asked) = connection.unanswered.front() {
            // A client that leaves in mid-conversation and at once has not waited for an answer.
            let has_left = left.is_none()
                && silence(asked.sent) < INSTANT
                && connection.sent_bytes.server > 0
                && connection.unfinished(Server).is_none()
                && connection.open_requests != Some(0);
            let has_exited = matches!(self.client_fault(), Some(Fault::ClientFailed(..)));
            return (!has_left || !has_exited).then(|| self.unanswered(connection, asked));
        }
        if let Some((bytes, method)) = connection.unfinished(Client) {
            let number = self.conversation.calls.len() + 1;
            let start = method.as_ref().map(|name| format!("{name}, ")).unwrap_or_default();
            let clue = match left {
                Some(end) if silence(connection.last_sent.client) < SILENCE => {
                    let verb = end.verb();
                    Clue::open(format!(
                        "{start}call {number}: the server {verb} the connection after {bytes} bytes of it"
                    ))
                }
                _ if self.has_held_up(connection, Server, connection.last_sent.server) => {
                    let sentence = format!(
                        "{start}call {number}: it ends after {bytes} bytes, which the server was slow to read"
                    );
                    Clue::suspected(Client, sentence).of_kind(BlameKind::UnfinishedCall)
                }
                _ => {
                    let sentence = format!(
                        "{start}call {number}: the server was waiting for the rest, after {bytes} bytes"
                    );
                    Clue::shown(Client, sentence).of_kind(BlameKind::UnfinishedCall)
                }
            };
            return Some(Clue { method, offset: Some(bytes as u64), ..clue });
        }
        if let Some((bytes, _)) = connection.unfinished(Server) {
            let sentence =
                format!("the server sent {bytes} bytes that finish no message and answer no call");
            return Some(Clue::suspected(Server, sentence));
        }
        if let Some(oneway) =
            connection.oneway.as_ref().filter(|_| connection.open_requests > Some(0))
        {
            let Asked { method, number, turn, .. } = oneway;
            let sentence = format!("{method}, call {number}: its HTTP request got no response");
            // Some clients expect none, and go on to further calls.
            if *number == self.conversation.calls.len()
                || silence(connection.last_sent.client) >= SILENCE
            {
                let is_awaited =
                    silence(oneway.due) >= SILENCE && connection.last_sent.server <= oneway.due;
                let clue = if is_awaited { Clue::shown } else { Clue::suspected };
                return Some(clue(Server, sentence).at(method, *turn));
            }
        }
        let end = left.filter(|_| connection.is_spent == PerRole::default())?;
        let after = match self.conversation.calls.last() {
            Some((method, _)) => format!("after {method}"),
            None => "before any call".into(),
        };
        let sentence =
            format!("the server {} the connection {after}, while the client ran", end.verb());
        let clue = match self.server_death() {
            Some(death) => Clue::shown(Server, format!("{sentence}; {death}")),
            None if self.conversation.calls.is_empty() && end.is_reset => {
                Clue::shown(Server, sentence)
            }
            None => Clue::suspected(Server, sentence),
        };
        Some(clue.of_kind(BlameKind::Closed))
    }

    /// `first` is the oldest call that has no reply.
    fn unanswered(&self, connection: &Connection, first: &Asked) -> Clue {
        let end = self.end_of(connection);
        let open = || connection.unanswered.iter().filter(|asked| asked.sent <= end);
        let last = open().next_back().unwrap_or(first);
        let has_one_method = open().all(|asked| asked.method == first.method);
        let calls = match (first.number, last.number) {
            (one, other) if one == other => format!("{}, call {one}", first.method),
            (one, other) if has_one_method => format!("{}, calls {one} to {other}", first.method),
            (one, other) => {
                format!("calls {one} to {other}, from {} to {}", first.method, last.method)
            }
        };

        // The server could send nothing while the client was not reading.
        let stall_ends = self.recording.stalls(connection.index, Client).iter().map(|it| it.end);
        let resumed = stall_ends.filter(|&at| at <= end).max().unwrap_or_default();
        let waited = end.saturating_sub(first.due.max(connection.last_sent.server).max(resumed));
        let arrived = connection.unfinished(Server).map(|(bytes, _)| bytes);
        let got = match arrived {
            Some(0) => "part of an HTTP head".into(),
            Some(bytes) => format!("{bytes} bytes of the reply"),
            None => "no reply".into(),
        };
        let closed = connection.ended_by_server();
        let (is_shown, what) = match closed {
            Some(end) => {
                let what = format!("the server {} the connection with {got} sent", end.verb());
                match arrived.is_some() && self.has_held_up(connection, Client, first.sent) {
                    true => (false, format!("{what}, which the client was slow to read")),
                    false => (true, what),
                }
            }
            None if connection.open_requests == Some(0) => {
                (true, "the HTTP response holds no reply".into())
            }
            None => {
                let what = format!("the client had waited {} and got {got}", seconds(waited));
                (waited >= self.wait_that_shows_silence(), what)
            }
        };
        let death = self.server_death();
        // What a server prints when it is told to stop has nothing to do with the call.
        let until = if closed.is_some() || death.is_some() { Duration::MAX } else { end };
        let printed = self.recording.server_error(first.sent..until, &self.usual_lines.server);

        let mut sentence = format!("{calls}: {what}");
        sentence.extend(death.map(|death| format!("; {death}")));
        sentence.extend(printed.map(|line| format!("; the server printed: {line}")));
        let has_idl = self.conversation.idls.is_some();
        let oneway =
            connection.oneway.as_ref().filter(|it| has_idl && it.number + 1 == first.number);
        sentence
            .extend(oneway.map(|it| {
                format!("; the cause may be the oneway call of {} before it", it.method)
            }));
        let clue = match self.conversation.excuse_for(first) {
            _ if has_idl && death.is_some() => Clue::shown(Server, sentence),
            _ if let Some(name) = self.unproven_service(first) => {
                Clue::open(format!("{sentence}; the server may have no service named {name}"))
            }
            // A right server may end a connection that has been idle.
            _ if has_idl && closed.is_some_and(|end| end.at < first.sent) => {
                Clue::suspected(Server, format!("{sentence}; that was before the call"))
            }
            Some(excuse) => Clue::suspected(Client, format!("{sentence}; the call {excuse}")),
            None if death.is_some() => Clue::shown(Server, sentence),
            None if is_shown => match reply_owed(self.conversation, connection) {
                Owed::Surely => Clue::shown(Server, sentence),
                Owed::UnlessOneway => {
                    let methods = if has_one_method { "the method is" } else { "the methods are" };
                    Clue::shown(
                        Server,
                        format!("{sentence}; this blame holds unless {methods} oneway"),
                    )
                }
                Owed::ClientWentOn => {
                    Clue::suspected(Server, format!("{sentence}; the client went on meanwhile"))
                }
                Owed::Doubtfully => Clue::open(format!(
                    "{sentence}; the method may be oneway, since the client has gone on without its reply"
                )),
            },
            None => self.slow_server().unwrap_or_else(|| Clue::open(sentence)),
        };
        Clue {
            kind: if closed.is_some() { BlameKind::Closed } else { BlameKind::NoReply },
            // A reset loses the replies that are on their way, so any open call can be the one.
            method: (has_one_method || closed.is_none()).then(|| first.method.clone()),
            offset: arrived.map(|bytes| bytes as u64),
            turn: Some(first.turn),
            ..clue
        }
    }

    /// A client that has used up most of its time by itself can time out in a right server's call.
    fn wait_that_shows_silence(&self) -> Duration {
        match self.client_fault() {
            Some(Fault::ClientTimedOut { timeout }) => SILENCE.max(*timeout / 2),
            // A user's method may be slow by right, and only the case's time-out says how slow.
            _ if self.conversation.idls.is_some() => SILENCE.max(self.recording.timeout / 2),
            _ => SILENCE,
        }
    }

    /// After a time-out, the server if it has used up half of the time.
    fn slow_server(&self) -> Option<Clue> {
        let Some(Fault::ClientTimedOut { timeout }) = self.client_fault() else { return None };
        let used = self.conversation.server_time;
        let sentence =
            format!("its answers took {} of the client's {}", seconds(used), seconds(*timeout));
        (used >= *timeout / 2).then(|| Clue::suspected(Server, sentence))
    }

    fn after_every_answer(&self, failure: &Fault) -> Clue {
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
    fn suspect_call(&self, failure: &Fault) -> Option<&(String, usize)> {
        let last = self.conversation.calls.last().filter(|_| self.stopped_early(failure));
        self.method_in_error().or(last)
    }

    fn method_in_error(&self) -> Option<&(String, usize)> {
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
