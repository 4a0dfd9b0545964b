//! Calls over one connection.

use super::transport::Transport;
use crate::net::reactor::block_on;
use crate::net::{Stream, tls};
use crate::options::ClientOptions;
use crate::service::{Method, Value, read_struct, write_struct};
use crate::wire::{Codec, Limits, invalid};
use std::io;
use std::time::Duration;
use thrift::protocol::{
    TInputProtocol, TMessageIdentifier, TMessageType, TMultiplexedOutputProtocol,
};
use thrift::{ApplicationError, Error, Result, TransportErrorKind};

pub enum Reply {
    /// The result struct: the return value or a declared exception, or empty for void.
    Result(Value),
    Exception(ApplicationError),
}

pub struct Link<'a> {
    options: &'a ClientOptions,
    transport: Transport,
    codec: Codec,
    sequence: i32,
}

impl<'a> Link<'a> {
    pub fn connect(options: &'a ClientOptions, tls: Option<&tls::Config>) -> io::Result<Self> {
        let timeout = Duration::from_secs(options.timeout.get().into());
        let mut stream = Stream::new(options.common.address().connect(timeout)?, tls)?;
        block_on(Some(timeout), stream.handshake())?;
        Ok(Self {
            options,
            transport: Transport::new(stream, options, timeout)?,
            codec: Codec::new(options.common.format(), Limits::WIDEST),
            sequence: 0,
        })
    }

    /// False once an HTTP server has said that it takes no more requests on this connection.
    pub fn is_open(&self) -> bool {
        self.transport.is_open()
    }

    pub fn call(&mut self, method: &Method, arguments: &Value) -> Result<Reply> {
        self.sequence += 1;
        let request = self.encode(method, arguments)?;
        if method.is_oneway() {
            self.transport.send_oneway(request)?;
            return Ok(Reply::Result(Value::Struct(Vec::new())));
        }
        let sequence = self.sequence;
        let input = self.transport.exchange(request)?;
        let reply = self.codec.decode(input, |input| read_reply(input, method, sequence))?;
        let reply = reply.ok_or_else(|| {
            thrift::new_transport_error(TransportErrorKind::NotOpen, "the server sent no reply")
        })?;
        if self.codec.fell_back() {
            return Err(invalid("the reply has no header, though the call had one"));
        }
        Ok(reply)
    }

    fn encode(&mut self, method: &Method, arguments: &Value) -> Result<Vec<u8>> {
        let kind = if method.is_oneway() { TMessageType::OneWay } else { TMessageType::Call };
        let header = TMessageIdentifier::new(method.name, kind, self.sequence);
        self.codec.encode(self.sequence, |mut output| {
            if self.options.common.is_multiplexed() {
                output = Box::new(TMultiplexedOutputProtocol::new(method.service(), output));
            }
            output.write_message_begin(&header)?;
            write_struct(&mut output, arguments)?;
            output.write_message_end()
        })
    }
}

fn read_reply(input: &mut dyn TInputProtocol, method: &Method, sequence: i32) -> Result<Reply> {
    let header = input.read_message_begin()?;
    if (header.name.as_str(), header.sequence_number) != (method.name, sequence) {
        return Err(invalid(format!(
            "expected the reply to {:?} with sequence number {sequence}, received one to {} with {}",
            method.name,
            Value::String(header.name),
            header.sequence_number
        )));
    }
    let reply = match header.message_type {
        TMessageType::Reply => Reply::Result(read_struct(input, method.result, Limits::WIDEST)?),
        TMessageType::Exception => {
            Reply::Exception(Error::read_application_error_from_in_protocol(input)?)
        }
        other => return Err(invalid(format!("expected a reply, received a {other} message"))),
    };
    input.read_message_end()?;
    Ok(reply)
}
