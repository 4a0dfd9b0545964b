//! Answers the calls of one connection, and says what is wrong with them.

use super::check::ClientCheck;
use crate::connection::{
    Connection, ConnectionError, LEAVING_PAUSE, SPLIT_PAUSE, bytes_at_violation, pieces, seal,
    shown_bytes,
};
use crate::net::Stream;
use crate::options::{ServerOptions, ServerType};
use crate::output::{say, warn};
use std::io;
use std::sync::Mutex;
use thrift_cross_conformance::{Leaving, Outgoing, wrong_value};
use thrift_cross_vocabulary::{Finding, FindingKind};
use thrift_cross_wire::service::{Call, Method, Reply, Unset};
use thrift_cross_wire::{
    Decoded, Decoder, Direction, Encoder, Envelope, Form, HTTP_CONTINUE, Head, Header, Kind,
    MAX_MESSAGE_BYTES, Received, Stack, Transport, Value, Violation, http_refusal,
};

/// Held while a nonblocking server answers a call. Apache's does that on one thread.
static ANSWERING: Mutex<()> = Mutex::new(());

pub fn serve(stream: Stream, options: &ServerOptions, check: Option<&ClientCheck>) {
    let stack = options.common.stack();
    let decoder = Decoder::new(stack, Direction::Calls).with_limits(options.limits());
    let mut session = Session {
        connection: Connection::new(stream, decoder, Encoder::for_replies(stack)),
        options,
        stack,
        check,
        form: Form::default(),
        is_split: false,
        leaving: None,
        replies: Vec::new(),
        varied: None,
        has_printed_finding: false,
    };
    match session.run() {
        Ok(()) => {}
        Err(ConnectionError::Io(error)) => warn(format_args!("closing a connection: {error}")),
        Err(ConnectionError::Violation(violation)) => {
            session.print_finding(&violation);
            // The client may be gone.
            let _ = session.refuse(&violation);
        }
    }
    if session.connection.bytes_moved == 0 && session.connection.stream.has_begun_tls() {
        check.inspect(|check| check.tls_ended_before_call());
    }
    check.inspect(|check| check.connection_ended());
}

struct Session<'a> {
    connection: Connection,
    options: &'a ServerOptions,
    stack: Stack,
    check: Option<&'a ClientCheck>,
    /// How to send `replies`.
    form: Form,
    is_split: bool,
    leaving: Option<Leaving>,
    /// Not yet sent: one HTTP response answers all the calls of its request.
    replies: Vec<u8>,
    /// About the latest of `replies` that the check has changed.
    varied: Option<Finding>,
    has_printed_finding: bool,
}

impl Session<'_> {
    fn run(&mut self) -> Result<(), ConnectionError> {
        while let Some(event) = self.connection.next_event()? {
            match event {
                Decoded::Message(received) => {
                    self.answer(received)?;
                    if self.stack.transport != Transport::Http && !self.replies.is_empty() {
                        self.send_replies()?;
                        if self.leaving.is_some() {
                            break;
                        }
                    }
                }
                Decoded::HttpEnd { keep_alive } => {
                    self.form.http.close |= !keep_alive;
                    self.send_replies()?;
                    if self.form.http.close || self.form.http.version_1_0 || self.leaving.is_some()
                    {
                        break;
                    }
                }
                Decoded::AwaitsContinue => self.send(HTTP_CONTINUE)?,
                Decoded::EmptyFrame => {}
            }
        }
        Ok(())
    }

    fn answer(&mut self, received: Received) -> Result<(), Violation> {
        let is_nonblocking = self.options.server_type == ServerType::Nonblocking;
        let _one_call_at_a_time = is_nonblocking.then(|| ANSWERING.lock());
        let head = &received.message.head;
        self.answer_in_kind(&received);
        self.event("preRead", head);
        if let Err(violation) = self.expect_case_protocol(&received) {
            self.print_finding(&violation);
        }
        let call = match Call::read(&received, self.stack.multiplexed) {
            Ok(call) => call,
            Err(violation) if Method::called(&head.name, self.stack.multiplexed).is_none() => {
                self.print_finding(&violation);
                let text = format_args!("unknown method {}", Value::string(&head.name));
                self.add_exception(head, &Reply::exception(Reply::UNKNOWN_METHOD, text));
                return Ok(());
            }
            Err(violation) => return Err(violation),
        };
        self.event("postRead", head);
        self.check.inspect(|check| check.see_call(&received));
        if self.options.verbose {
            say(&call);
        }
        let is_wrong = call.method.is_among(&self.options.wrong_reply);
        // Older clients send a oneway call as an ordinary one, which `answer` knows.
        let reply = match call.answer(Unset::Zero).filter(|_| head.kind != Kind::Oneway) {
            Some(reply) => reply,
            None if is_wrong => Reply::Result(Value::record([])),
            None => {
                self.event("asyncComplete", head);
                return Ok(());
            }
        };
        let reply = reply.to_message(call.method.name, head.sequence);
        let reply = if is_wrong { wrong_value(reply) } else { reply };
        let has_failed = reply.head.kind == Kind::Exception;
        self.event(if has_failed { "handlerError" } else { "preWrite" }, head);
        // Compressed calls could otherwise ask for replies without bound.
        if self.replies.len() > MAX_MESSAGE_BYTES {
            self.replies.clear();
            let expected = format_args!("calls whose replies fit {MAX_MESSAGE_BYTES} bytes");
            return Err(received.violation(0, expected, "more"));
        }
        self.add_reply(Outgoing { form: self.form.clone(), ..Outgoing::new(reply) });
        if !has_failed {
            self.event("postWrite", head);
        }
        Ok(())
    }

    /// A header server also takes older clients, and answers each as it was asked.
    fn answer_in_kind(&mut self, call: &Received) {
        let envelope = match &call.envelope {
            Envelope::Header(Header { sequence, transforms, .. }) => Envelope::Header(Header {
                sequence: *sequence,
                transforms: transforms.clone(),
                ..Header::default()
            }),
            other => other.clone(),
        };
        self.form =
            Form { encoding: Some(call.encoding), envelope: Some(envelope), ..Form::default() };
    }

    /// A client that falls back to a plainer protocol is served, but has not tested its own.
    fn expect_case_protocol(&self, call: &Received) -> Result<(), Violation> {
        let name = self.options.client_protocol.as_deref();
        let Some(told) = name.and_then(|name| Stack::named(name, "buffered")) else {
            return Ok(());
        };
        if told.header && !matches!(call.envelope, Envelope::Header(_)) {
            return Err(call.violation(0, "a call with a header", "one without"));
        }
        if told.multiplexed && !call.message.head.name.contains(':') {
            return Err(call.violation_of_name("a name of the form SERVICE:METHOD"));
        }
        Ok(())
    }

    fn add_reply(&mut self, mut reply: Outgoing) {
        let varied = self.check.and_then(|check| check.vary(&mut reply, &mut self.connection));
        self.varied = varied.or_else(|| self.varied.take());
        let sealed = seal(&self.connection.encoder, &reply);
        if self.replies.is_empty() {
            self.replies = sealed;
        } else {
            self.replies.extend(sealed);
        }
        self.form = reply.form;
        self.is_split = reply.is_split;
        self.leaving = reply.leaving;
    }

    fn add_exception(&mut self, call: &Head, exception: &Reply) {
        if call.kind == Kind::Call {
            self.event("handlerError", call);
            let method = Method::split_name(&call.name, self.stack.multiplexed).1;
            let reply = Outgoing::new(exception.to_message(method, call.sequence));
            self.replies.extend(seal(
                &self.connection.encoder,
                &Outgoing { form: self.form.clone(), ..reply },
            ));
        }
    }

    fn send_replies(&mut self) -> io::Result<()> {
        let bytes = self.connection.encoder.carry(std::mem::take(&mut self.replies), &self.form);
        let bytes = self.leaving.map_or(&bytes[..], |leaving| leaving.point.cut(&bytes));
        if let (Some(check), Some(varied)) = (self.check, self.varied.take()) {
            check.sending(varied, bytes);
        }
        for piece in pieces(bytes, self.is_split) {
            self.send(piece)?;
            if self.is_split {
                std::thread::sleep(SPLIT_PAUSE);
            }
        }
        if self.leaving.is_some() {
            std::thread::sleep(LEAVING_PAUSE);
        }
        Ok(())
    }

    fn send(&mut self, mut bytes: &[u8]) -> io::Result<()> {
        self.connection.send(&mut bytes)
    }

    /// Tells the client of a violation, after which the place in the stream is lost.
    fn refuse(&mut self, violation: &Violation) -> io::Result<()> {
        if let Some(head) = violation.message.as_ref().and_then(|place| place.head.as_ref()) {
            self.add_exception(head, &Reply::exception(Reply::PROTOCOL_ERROR, violation));
        }
        self.form.http.close = true;
        match (self.replies.is_empty(), self.stack.transport) {
            (false, _) => self.send_replies(),
            (true, Transport::Http) => self.send(&http_refusal(&format!("{violation}\n"))),
            (true, _) => Ok(()),
        }
    }

    /// Comes before the reply, so that the runner has it by the time that the client ends.
    fn print_finding(&mut self, violation: &Violation) {
        if std::mem::replace(&mut self.has_printed_finding, true) {
            return;
        }
        let head = violation.message.as_ref().and_then(|place| place.head.as_ref());
        let subject = match head {
            Some(head) => format!("the client's call of {}", Value::string(&head.name)),
            None => "the client's bytes".to_owned(),
        };
        let received = match self.connection.decoder.unfinished() {
            Some(unfinished) if violation.message.is_none() => shown_bytes(unfinished.bytes),
            _ => bytes_at_violation(violation),
        };
        warn(Finding {
            received,
            fault: violation.to_string(),
            method: head
                .and_then(|head| Method::called(&head.name, self.stack.multiplexed))
                .map(|it| it.name.into()),
            offset: violation.offset_in_message(),
            ..Finding::new(FindingKind::Failed, subject)
        });
    }

    /// The events have the names of the C++ library's `TProcessorEventHandler`.
    fn event(&self, event: &str, call: &Head) {
        if self.options.processor_events {
            let (service, name) = Method::split_name(&call.name, self.stack.multiplexed);
            say(format_args!("{event}: {}.{}", service.escape_debug(), name.escape_debug()));
        }
    }
}
