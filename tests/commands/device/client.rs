//! The client.

use super::link::Link;
use super::values::{config, is_config, read};
use super::{Program, Trait};
use anyhow::{Context, Result, ensure};
use std::io::Write;
use std::net::TcpStream;
use std::time::Duration;
use thrift_cross_wire::{Direction, Kind, Message, Value};

struct Client<'a> {
    program: &'a Program,
    link: Link<'a>,
}

pub fn run(program: &Program) -> Result<()> {
    let mut client = Client { program, link: connect(program)? };
    make_calls(&mut client, program)?;
    if program.has(Trait::EndsStream) {
        client.link.end_stream()?;
    }
    Ok(())
}

fn make_calls<'a>(client: &mut Client<'a>, program: &'a Program) -> Result<()> {
    if program.has(Trait::CallsNothing) {
        return Ok(());
    }
    client.log()?;
    client.log()?;
    if program.has(Trait::StopsMidCall) {
        let bytes = client.link.encode(&client.log_call());
        client.link.socket.write_all(&bytes[..bytes.len() / 2])?;
    }
    if program.has(Trait::EndsWithEmptyConnection) {
        client.link = connect(program)?;
    }
    if program.has(Trait::OnlyLogs) {
        return Ok(());
    }
    let stored = client.call(&client.name("store"), Value::record([(1, config(program))]))?;
    ensure!(stored.fields().is_empty());
    let loads = |it: &Trait| if let Trait::Loads(count) = it { Some(*count) } else { None };
    for _ in 0..program.traits.iter().find_map(loads).unwrap_or(1) {
        let loaded = client.call(&client.name("load"), Value::record([]))?;
        ensure!(loaded.fields().len() == 1 && is_config(loaded.field(0), program));
    }
    if program.has(Trait::Multiplexes) {
        client.send(&Message::new("Other:load", Kind::Call, 1, Value::record([])))?;
        let reply = client.link.receive()?.context("no reply")?;
        ensure!(reply.message.body == Value::record([(0, Value::I32(1))]));
    }
    Ok(())
}

fn connect(program: &Program) -> Result<Link<'_>> {
    let socket = TcpStream::connect(("127.0.0.1", program.port))?;
    socket.set_nodelay(true)?;
    if program.has(Trait::LeavesByReset) {
        rustix::net::sockopt::set_socket_linger(&socket, Some(Duration::ZERO))?;
    }
    Ok(Link::new(socket, program, Direction::Replies))
}

impl Client<'_> {
    fn name(&self, method: &str) -> String {
        let service = if self.program.has(Trait::Multiplexes) { "Device:" } else { "" };
        format!("{service}{method}")
    }

    fn send(&mut self, call: &Message) -> Result<()> {
        if self.link.is_over {
            self.link = connect(self.program)?;
        }
        self.link.is_over = self.program.has(Trait::ConnectsForEachCall);
        self.link.send(call)
    }

    fn log_call(&self) -> Message {
        let kind =
            if self.program.has(Trait::LogsWithTypeCall) { Kind::Call } else { Kind::Oneway };
        Message::new(self.name("log"), kind, 1, Value::record([(1, Value::string("a line"))]))
    }

    fn log(&mut self) -> Result<()> {
        self.send(&self.log_call())?;
        if self.link.is_http() && !self.program.has(Trait::ReadsNothing) {
            self.link.receive()?;
        }
        Ok(())
    }

    fn call(&mut self, name: &str, arguments: Value) -> Result<Value> {
        self.send(&Message::new(name, Kind::Call, 1, arguments))?;
        let reply = self.link.receive()?.context("no reply")?;
        ensure!(reply.message.head.kind == Kind::Reply, "an exception");
        read(&reply, self.program)
    }
}
