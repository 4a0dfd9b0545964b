//! Turns the bytes of calls into the bytes of replies.

use super::handler::{self, Answer};
use crate::options::ServerOptions;
use crate::output::{cause, say};
use crate::service::{Method, THRIFT_TEST, Value, read_struct, write_struct};
use crate::wire::{Codec, MAX_MESSAGE_BYTES, invalid, too_large};
use std::io::BufRead;
use thrift::protocol::{TInputProtocol, TMessageIdentifier, TMessageType, TType};
use thrift::{ApplicationError, ApplicationErrorKind, Error, Result};

pub struct Turn {
    /// Empty if there is nothing to send.
    pub reply: Vec<u8>,
    /// After an error the place in the stream is lost, so the connection must end.
    pub outcome: Result<()>,
}

pub struct Session<'a> {
    options: &'a ServerOptions,
    codec: Codec,
}

/// A known method with its arguments.
type Call = (&'static Method, Value);

impl<'a> Session<'a> {
    pub fn new(options: &'a ServerOptions) -> Self {
        Self { options, codec: Codec::new(options.common.format(), options.limits()) }
    }

    /// Answers every call in one frame or HTTP body.
    pub fn answer_all(&mut self, mut calls: &[u8]) -> Turn {
        let mut all = Turn { reply: Vec::new(), outcome: Ok(()) };
        while all.outcome.is_ok()
            && let Some(turn) = self.answer_next(&mut calls)
        {
            all.outcome = turn.outcome;
            // Compressed calls could otherwise ask for replies without bound.
            if all.reply.len() > MAX_MESSAGE_BYTES {
                let error = too_large("a reply", all.reply.len(), "bytes", MAX_MESSAGE_BYTES);
                return Turn { reply: Vec::new(), outcome: Err(error) };
            }
            all.reply.extend(turn.reply);
        }
        all
    }

    /// Answers one call. Gives `None` if the client has hung up between calls.
    pub fn answer_next(&mut self, input: &mut dyn BufRead) -> Option<Turn> {
        let options = self.options;
        let mut header = None;
        let call = self.codec.decode(input, |input| {
            read_call(header.insert(input.read_message_begin()?), input, options)
        });
        let call = call.transpose()?;
        let Some(header) = header else {
            return Some(Turn { reply: Vec::new(), outcome: call.map(drop) });
        };
        let mut wants_reply = header.message_type != TMessageType::OneWay;
        let (answer, outcome) = match call {
            Ok(Some((method, arguments))) => {
                if options.verbose {
                    say(format_args!("{} {arguments}", method.name));
                }
                // Older clients send a oneway call as an ordinary one.
                wants_reply &= !method.is_oneway();
                let mut answer = handler::answer(method, &arguments);
                if method.is_among(&options.wrong_reply) {
                    answer = handler::falsify(answer);
                    wants_reply = true;
                }
                (answer, Ok(()))
            }
            Ok(None) => {
                let message = format!("unknown method {}", Value::string(&header.name));
                (Err(ApplicationError::new(ApplicationErrorKind::UnknownMethod, message)), Ok(()))
            }
            Err(error) => {
                let kind = ApplicationErrorKind::ProtocolError;
                (Err(ApplicationError::new(kind, cause(&error))), Err(error))
            }
        };
        if !wants_reply {
            event(options, "asyncComplete", &header);
            return Some(Turn { reply: Vec::new(), outcome });
        }
        Some(match self.write_reply(&header, &answer) {
            Ok(reply) => Turn { reply, outcome },
            Err(error) => Turn { reply: Vec::new(), outcome: Err(error) },
        })
    }

    fn write_reply(&mut self, call: &TMessageIdentifier, answer: &Answer) -> Result<Vec<u8>> {
        let (_, name) = split_name(&call.name, self.options);
        let kind = if answer.is_ok() { TMessageType::Reply } else { TMessageType::Exception };
        event(self.options, if answer.is_ok() { "preWrite" } else { "handlerError" }, call);
        let reply = self.codec.encode(call.sequence_number, |mut output| {
            output.write_message_begin(&TMessageIdentifier::new(
                name,
                kind,
                call.sequence_number,
            ))?;
            match answer {
                Ok(result) => write_struct(&mut output, result)?,
                Err(error) => Error::write_application_error_to_out_protocol(error, &mut output)?,
            }
            output.write_message_end()
        })?;
        if answer.is_ok() {
            event(self.options, "postWrite", call);
        }
        Ok(reply)
    }
}

/// Reads the rest of a message. Gives `None` for a method that this server lacks.
fn read_call(
    header: &TMessageIdentifier,
    input: &mut dyn TInputProtocol,
    options: &ServerOptions,
) -> Result<Option<Call>> {
    if !matches!(header.message_type, TMessageType::Call | TMessageType::OneWay) {
        return Err(invalid(format!("expected a call, received a {}", header.message_type)));
    }
    let (service, name) = split_name(&header.name, options);
    event(options, "preRead", header);
    let call = match Method::named(name).filter(|method| method.service() == service) {
        Some(method) => Some((method, read_struct(input, method.arguments, options.limits())?)),
        None => input.skip(TType::Struct).map(|()| None)?,
    };
    input.read_message_end()?;
    event(options, "postRead", header);
    Ok(call)
}

/// The service and the method. A plain name means ThriftTest on a multiplexed server too.
fn split_name<'a>(name: &'a str, options: &ServerOptions) -> (&'a str, &'a str) {
    let multiplexed = name.split_once(':').filter(|_| options.common.is_multiplexed());
    multiplexed.unwrap_or((THRIFT_TEST, name))
}

/// The events have the names of the C++ library's `TProcessorEventHandler`.
fn event(options: &ServerOptions, event: &str, call: &TMessageIdentifier) {
    if options.processor_events {
        let (service, name) = split_name(&call.name, options);
        say(format_args!("{event}: {}.{}", service.escape_debug(), name.escape_debug()));
    }
}
