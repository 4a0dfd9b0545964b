//! Makes the calls of a few steps, and judges what comes back.

use super::cause::Cause;
use super::link::{Link, Trouble};
use crate::connection::{LEAVING_PAUSE, bytes_at_violation, seal, shown_bytes};
use crate::net::tls;
use crate::options::ClientOptions;
use thrift_cross_conformance::{Expect, Outgoing, Step};
use thrift_cross_vocabulary::{Finding, FindingKind};
use thrift_cross_wire::service::{Call, Method, Reply, Unset, show};
use thrift_cross_wire::{Encoder, Envelope, Kind, Received, Transport, Value, Violation};

/// A step that did not go as it must.
pub struct Miss {
    pub step: Step,
    pub trouble: Trouble,
    pub cause: Cause,
    pub finding: Finding,
    /// What the server said, if it was a well-formed reply to the call.
    pub reply: Option<Reply>,
    /// Of the latest response on the connection.
    pub http_status: Option<u64>,
}

pub enum Failure {
    NoConnection(Trouble),
    Miss(Box<Miss>),
}

pub struct Caller<'a> {
    options: &'a ClientOptions,
    tls: Option<&'a tls::Config>,
    link: Option<Link>,
    pub has_connected: bool,
    pub has_read_reply: bool,
    /// Whether a call has failed in any way other than by the end of its connection.
    pub has_met_other_trouble: bool,
    pub server_speaks_http_1_0: bool,
    /// How often the server has let the time limit pass.
    pub silences: usize,
    /// To a oneway call. That takes time, which only a check has.
    pub awaits_late_replies: bool,
}

impl<'a> Caller<'a> {
    pub fn new(options: &'a ClientOptions, tls: Option<&'a tls::Config>) -> Self {
        Self {
            options,
            tls,
            link: None,
            has_connected: false,
            has_read_reply: false,
            has_met_other_trouble: false,
            server_speaks_http_1_0: false,
            silences: 0,
            awaits_late_replies: false,
        }
    }

    pub fn hang_up(&mut self) {
        self.link = None;
    }

    /// Sends the calls of `steps` together, and gives their bytes. After a miss or a refusal it
    /// hangs up, since the server may do so too, and the next step is not to blame.
    pub fn call(&mut self, steps: &[Step], vary: fn(&mut Outgoing)) -> Result<Vec<u8>, Failure> {
        let needs_new = steps.iter().any(|step| step.needs_new_connection);
        // A simple server takes the new connection only once the old one is closed.
        let mut link = match self.link.take().filter(|link| link.is_open && !needs_new) {
            Some(link) => link,
            None => Link::connect(self.options, self.tls)
                .inspect_err(|trouble| self.count(trouble))
                .map_err(Failure::NoConnection)?,
        };
        self.has_connected = true;
        let multiplexed = self.options.common.stack().multiplexed;
        let outgoing = |step: &Step| {
            link.last_sequence += 1;
            step.outgoing(link.last_sequence, multiplexed, vary)
        };
        let calls: Vec<_> = steps.iter().map(outgoing).collect();
        let (bytes, sent) = link.send(steps[0].call.method.name, &calls);
        let mut exchange =
            Exchange { link, pending: steps.iter().zip(&calls).collect(), reply: None };
        let outcome = sent.and_then(|()| self.await_replies(&mut exchange));
        let leaving = calls[0].leaving;
        let outcome =
            outcome.and_then(|()| leaving.map_or(Ok(()), |it| exchange.link.prepare_to_leave(it)));
        match outcome {
            Ok(()) if leaving.is_some() => {
                drop(exchange);
                std::thread::sleep(LEAVING_PAUSE);
                Ok(bytes)
            }
            Ok(()) => {
                self.link = Some(exchange.link);
                Ok(bytes)
            }
            Err(trouble) => {
                self.count(&trouble);
                if exchange.pending.is_empty() {
                    exchange.pending.push((&steps[0], &calls[0]));
                }
                exchange.miss(trouble, bytes)
            }
        }
    }

    fn count(&mut self, trouble: &Trouble) {
        self.has_met_other_trouble |= !matches!(trouble, Trouble::HungUp | Trouble::Io(_));
        self.silences += usize::from(matches!(trouble, Trouble::Silence { .. }));
    }

    /// Whether the server would get anything other than the step's call in the usual form.
    pub fn changes_bytes(&self, step: &Step, vary: fn(&mut Outgoing)) -> bool {
        let stack = self.options.common.stack();
        let on_the_wire = |call: Outgoing| {
            let mut encoder = Encoder::for_calls(stack, "", "");
            let sealed = seal(&encoder, &call);
            (encoder.carry(sealed, &call.form), call.is_split, call.leaving)
        };
        let usual = Outgoing::new(step.call.to_message(1, stack.multiplexed));
        on_the_wire(step.outgoing(1, stack.multiplexed, vary)) != on_the_wire(usual)
    }

    /// On failure, leaves the step at fault first among those pending.
    fn await_replies(&mut self, exchange: &mut Exchange<'_>) -> Result<(), Trouble> {
        let Exchange { link, pending, reply } = exchange;
        let stack = self.options.common.stack();
        let is_http = stack.transport == Transport::Http;
        if pending.iter().all(|(step, _)| step.expect == Expect::Nothing) {
            return Ok(());
        }
        if let [(step, call)] = &pending[..]
            && step.call.method.is_oneway
        {
            link.oneway_sequence = self.awaits_late_replies.then_some(call.message.head.sequence);
            if is_http {
                return link.await_empty_response(step.expect == Expect::EmptyResponse);
            } else if self.awaits_late_replies {
                return link.await_silence();
            }
        }
        // Should the server reply to a oneway call, the next call finds that in place of its own.
        pending.retain(|(step, _)| !step.call.method.is_oneway);
        while !pending.is_empty() {
            *reply = None;
            let received = &*reply.insert(link.receive()?);
            self.has_read_reply = true;
            self.server_speaks_http_1_0 = link.http_start().is_version_1_0;
            let sequence = received.message.head.sequence;
            let index = pending.iter().position(|(_, call)| call.message.head.sequence == sequence);
            pending.swap(0, index.unwrap_or(0));
            let (step, call) = pending[0];
            if stack.header {
                judge_envelope(call, received)?;
            }
            judge(step, call, received)?;
            if pending.len() == 1 {
                link.expect_no_more()?;
            }
            if step.expect == Expect::AnswerAndKeepAlive && !link.is_open {
                return Err(Trouble::Closes);
            }
            link.is_open &= step.expect != Expect::Refusal;
            pending.remove(0);
        }
        Ok(())
    }

    /// Whether `miss` is that of an optional method which the server lacks.
    pub fn lacks_method(&mut self, miss: &Miss) -> bool {
        let method = miss.step.call.method;
        match (&miss.reply, &miss.trouble) {
            _ if !method.is_optional => false,
            (Some(reply), _) => reply.says_unknown_method(),
            // A library from before the uuid type cannot skip the argument, and hangs up before it
            // can say that the method is unknown. Without the argument it can.
            (
                None,
                Trouble::HungUp | Trouble::Io(_) | Trouble::EmptyResponse | Trouble::Violation(_),
            ) => {
                let bare = Step {
                    call: Call { method, arguments: Value::record([]) },
                    ..miss.step.clone()
                };
                let outcome = self.call(&[bare], |_| {});
                self.hang_up();
                matches!(outcome, Err(Failure::Miss(miss))
                    if miss.reply.as_ref().is_some_and(Reply::says_unknown_method))
            }
            (None, _) => false,
        }
    }
}

struct Exchange<'a> {
    link: Link,
    /// The calls whose replies are yet to be found right.
    pending: Vec<(&'a Step, &'a Outgoing)>,
    reply: Option<Received>,
}

impl Exchange<'_> {
    fn miss(self, trouble: Trouble, bytes: Vec<u8>) -> Result<Vec<u8>, Failure> {
        let (step, call) = self.pending[0];
        let is_silence = matches!(trouble, Trouble::Silence { .. });
        let head = match (&self.reply, &trouble) {
            (Some(received), _) => Some(&received.message.head),
            (None, Trouble::Violation(violation)) => {
                violation.message.as_ref().and_then(|it| it.head.as_ref())
            }
            _ => None,
        };
        let is_result = head.is_some_and(|head| head.kind == Kind::Reply);
        let http_status = self.link.http_start().status;
        let is_as_expected = match step.expect {
            Expect::Refusal | Expect::AnswerOrRefusal => !is_silence && !is_result,
            Expect::Status(wanted) => http_status.is_some_and(|status| wanted.contains(&status)),
            _ => false,
        };
        if is_as_expected {
            return Ok(bytes);
        }
        let method = step.call.method;
        let received = match (&self.reply, &trouble) {
            (Some(received), _) => show(&received.message),
            (None, Trouble::Violation(violation)) if violation.message.is_some() => {
                bytes_at_violation(violation)
            }
            (None, Trouble::ReplyToOneway(reply) | Trouble::ResultOfCutCall(reply)) => {
                reply.clone()
            }
            (None, _) => self.link.received_so_far(),
        };
        let kind = if is_silence { FindingKind::NoAnswer } else { FindingKind::Failed };
        let subject = format_args!("{} ({})", method.name, method.group.name());
        let finding = Finding {
            sent: show(&call.message),
            bytes: shown_bytes(&bytes),
            expected: expected(step),
            received,
            fault: trouble.to_string(),
            method: Some(method.name.into()),
            offset: if let Trouble::Violation(it) = &trouble {
                it.offset_in_message()
            } else {
                None
            },
            ..Finding::new(kind, subject)
        };
        let reply = self.reply.and_then(|received| read_reply(call, &received).ok());
        let cause = Cause::of(step, &call.message.head, &trouble, reply.as_ref());
        let miss = Miss { step: step.clone(), trouble, cause, finding, reply, http_status };
        Err(Failure::Miss(Box::new(miss)))
    }
}

fn expected(step: &Step) -> String {
    match (step.expect, step.call.answer(Unset::LeftOut)) {
        (Expect::Refusal, _) => "an exception, or the end of the connection".to_owned(),
        (Expect::Nothing, _) => "no result".to_owned(),
        (Expect::AnswerOrRefusal, Some(result)) => {
            format!(
                "{}, an exception, or the end of the connection",
                result.show(step.call.method.name)
            )
        }
        (Expect::Status(wanted), _) => {
            let wanted: Vec<_> = wanted.iter().map(u64::to_string).collect();
            format!("an HTTP response with the status {}", wanted.join(" or "))
        }
        (Expect::AnyResult, _) => "a result".to_owned(),
        (Expect::EmptyResponse, _) => "an HTTP response with no body".to_owned(),
        (Expect::Exception(Some(kind)), _) => format!("a TApplicationException of type {kind}"),
        (Expect::Exception(None), _) | (_, Some(Reply::Exception { .. })) => {
            "a TApplicationException".to_owned()
        }
        (_, Some(result)) => result.show(step.call.method.name),
        (_, None) => "no reply".to_owned(),
    }
}

fn read_reply(call: &Outgoing, received: &Received) -> Result<Reply, Trouble> {
    let head = &call.message.head;
    Ok(Reply::read(Method::split_name(&head.name, true).1, head.sequence, received)?)
}

fn judge_envelope(call: &Outgoing, received: &Received) -> Result<(), Violation> {
    let words = |envelope: Option<&Envelope>| match envelope {
        Some(Envelope::None) => "no frame",
        Some(Envelope::Frame) => "a frame with no header",
        Some(Envelope::Header(_)) | None => "a header",
    };
    match (words(call.form.envelope.as_ref()), words(Some(&received.envelope))) {
        (sent, found) if sent == found => Ok(()),
        (sent, found) => Err(received.violation(0, format_args!("{sent}, as the call had"), found)),
    }
}

fn judge(step: &Step, call: &Outgoing, received: &Received) -> Result<(), Trouble> {
    let is_right = match (step.expect, read_reply(call, received)?) {
        (Expect::Status(_), _) => false,
        (Expect::AnyResult, reply) => matches!(reply, Reply::Result(_)),
        (Expect::Refusal | Expect::Exception(None), reply) => {
            matches!(reply, Reply::Exception { .. })
        }
        (Expect::Exception(wanted), reply) => {
            matches!(reply, Reply::Exception { kind, .. } if kind == wanted)
        }
        (expect, _) => {
            step.call.judge(call.message.head.sequence, received)?;
            if expect == Expect::AnswerWithHeaderSequence {
                received.check_header_sequence()?;
            }
            if expect == Expect::AnswerInShortForms {
                received.check_short_forms()?;
            }
            true
        }
    };
    match is_right {
        true => Ok(()),
        false => Err(received.violation_of_kind(expected(step), show(&received.message)).into()),
    }
}
