//! Who was waiting for whom, where no bytes were wrong.

use super::{RecordedAttempt, SILENCE, seconds};
use crate::clue::Clue;
use crate::connection::{Asked, Connection};
use crate::conversation::Conversation;
use crate::oneway::{Owed, reply_owed};
use std::time::Duration;
use thrift_cross_engine::Fault;
use thrift_cross_matrix::PerRole;
use thrift_cross_matrix::Role::{self, Client, Server};
use thrift_cross_results::BlameKind;

/// No client's own time limit is this short.
const INSTANT: Duration = Duration::from_millis(20);

impl RecordedAttempt<'_> {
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
    pub(super) fn stopped_reading(&self) -> Option<Clue> {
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
    pub(super) fn held_open(&self) -> Option<Clue> {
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
    pub(super) fn unmet_wait(&self, connection: &Connection) -> Option<Clue> {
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
    pub(super) fn slow_server(&self) -> Option<Clue> {
        let Some(Fault::ClientTimedOut { timeout }) = self.client_fault() else { return None };
        let used = self.conversation.server_time;
        let sentence =
            format!("its answers took {} of the client's {}", seconds(used), seconds(*timeout));
        (used >= *timeout / 2).then(|| Clue::suspected(Server, sentence))
    }
}
