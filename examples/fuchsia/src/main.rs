//! A server and a client of the service in `idl/`, in the place of a product's own programs. The
//! Fuchsia tree has no Thrift library, so they use the `wire` crate of thrift-cross as theirs.

use std::error::Error;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::time::Instant;
use thrift_cross_wire::{Decoded, Decoder, Direction, Encoder, Form, Kind, Message, Stack, Value};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const USAGE: &str = "usage: mini-thrift 1|2 ADDRESS PROTOCOL TRANSPORT serve|call";
const RETURN_VALUE: i16 = 0;
const UNKNOWN_METHOD: i32 = 1;

fn main() -> Result<()> {
    let args = Vec::from_iter(std::env::args().skip(1));
    let [version, address, protocol, transport, action] = &args[..] else {
        return Err(USAGE.into());
    };
    let stack = Stack::named(protocol, transport).ok_or("no such protocol or transport")?;
    match action.as_str() {
        "serve" => serve(address, stack, version.parse()?),
        "call" => call(address, stack),
        _ => Err(USAGE.into()),
    }
}

/// Runs until it is killed.
fn serve(address: &str, stack: Stack, version: u32) -> Result<()> {
    let started = Instant::now();
    for stream in TcpListener::bind(address)?.incoming() {
        let mut connection = Connection {
            stream: stream?,
            decoder: Decoder::new(stack, Direction::Calls),
            encoder: Encoder::for_replies(stack),
        };
        let mut answer_all = || -> Result<()> {
            while let Some(call) = connection.receive()? {
                connection.send(&answer(&call, version, started))?;
            }
            Ok(())
        };
        if let Err(error) = answer_all() {
            eprintln!("{error}");
        }
    }
    Ok(())
}

fn answer(call: &Message, version: u32, started: Instant) -> Message {
    let reply = |kind, fields| {
        Message::new(&call.head.name, kind, call.head.sequence, Value::record(fields))
    };
    let returning = |value| reply(Kind::Reply, vec![(RETURN_VALUE, value)]);
    match call.head.name.as_str() {
        "status" => {
            let uptime = (1, Value::I32(started.elapsed().as_secs() as i32));
            let name = (version >= 2).then(|| (2, Value::string("host")));
            returning(Value::record([uptime].into_iter().chain(name)))
        }
        "reboot" => match call.body.field(1) {
            Some(&Value::I32(delay)) => returning(Value::I32(delay)),
            _ => returning(Value::I32(0)),
        },
        "identify" if version >= 2 => reply(Kind::Reply, Vec::new()),
        _ => reply(Kind::Exception, vec![(2, Value::I32(UNKNOWN_METHOD))]),
    }
}

/// Makes the calls that both versions have, and fails unless their results are right.
fn call(address: &str, stack: Stack) -> Result<()> {
    let mut connection = Connection {
        stream: TcpStream::connect(address)?,
        decoder: Decoder::new(stack, Direction::Replies),
        encoder: Encoder::for_calls(stack, address, "/"),
    };
    let mut ask = |method, sequence, arguments: Vec<_>| -> Result<Value> {
        connection.send(&Message::new(method, Kind::Call, sequence, Value::record(arguments)))?;
        let reply = connection.receive()?.ok_or("the server hung up")?;
        let result = reply.body.field(RETURN_VALUE).filter(|_| reply.head.kind == Kind::Reply);
        Ok(result.ok_or_else(|| format!("{method} gave no result"))?.clone())
    };
    let status = ask("status", 1, Vec::new())?;
    if !matches!(status.field(1), Some(Value::I32(0..))) {
        return Err(format!("the status has no uptime: {status:?}").into());
    }
    match ask("reboot", 2, vec![(1, Value::I32(30))])? {
        Value::I32(30) => Ok(()),
        other => Err(format!("the device understood the delay as {other:?}").into()),
    }
}

struct Connection {
    stream: TcpStream,
    decoder: Decoder,
    encoder: Encoder,
}

impl Connection {
    fn send(&mut self, message: &Message) -> Result<()> {
        Ok(self.stream.write_all(&self.encoder.encode(message, &Form::default()))?)
    }

    /// `None` once the other end has closed the connection.
    fn receive(&mut self) -> Result<Option<Message>> {
        let mut bytes = [0; 4096];
        loop {
            match self.decoder.next_event()? {
                Some(Decoded::Message(received)) => return Ok(Some(received.message)),
                Some(_) => {}
                None => match self.stream.read(&mut bytes)? {
                    0 => return Ok(None),
                    count => self.decoder.push(&bytes[..count]),
                },
            }
        }
    }
}
