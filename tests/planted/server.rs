//! The server, with a thread for each connection.

use super::link::{Link, Socket, break_off};
use super::{Flaw, Habit, Plan, flag, port};
use anyhow::Result;
use std::io::{self, Read};
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::net::UnixListener;
use std::{process, thread};
use thrift_cross_wire::service::{Call, Reply, Unset};
use thrift_cross_wire::{Direction, Received, Stack, Transport, Value};

type Accept = Box<dyn Fn() -> io::Result<Box<dyn Socket>>>;

fn listen() -> io::Result<Accept> {
    if let Some(path) = flag("--domain-socket=") {
        let listener = UnixListener::bind(path)?;
        return Ok(Box::new(move || Ok(Box::new(listener.accept()?.0))));
    }
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port()))?;
    Ok(Box::new(move || {
        let (socket, _) = listener.accept()?;
        socket.set_nodelay(true)?;
        Ok(Box::new(socket))
    }))
}

pub fn run(plan: &Plan, stack: Stack) -> Result<()> {
    let accept = listen()?;
    thread::scope(|scope| {
        loop {
            let mut link = Link::new(accept()?, plan, stack, Direction::Calls);
            scope.spawn(move || {
                if let Err(error) = serve(&mut link, plan, stack) {
                    eprintln!("{error:#}");
                }
                if plan.flaw == Some(Flaw::ExitAfterwards) {
                    process::exit(4);
                }
            });
        }
    })
}

fn serve(link: &mut Link<'_>, plan: &Plan, stack: Stack) -> Result<()> {
    if plan.has(Habit::LargeFrame) {
        let mut length = [0; 4];
        link.socket.read_exact(&mut length)?;
        io::copy(&mut (&mut link.socket).take(u32::from_be_bytes(length).into()), &mut io::sink())?;
    }
    while let Some(received) = link.receive()? {
        let head = &received.message.head;
        let method = head.name.rsplit(':').next().unwrap_or_default();
        let flaw = plan.flaw_at(method);
        break_off(flaw)?;
        match answer(&received, plan, stack, flaw) {
            Some(reply) => link.send(reply.to_message(method, head.sequence), flaw)?,
            None if stack.transport == Transport::Http => link.send_empty_http_body()?,
            None => {}
        }
    }
    Ok(())
}

fn answer(received: &Received, plan: &Plan, stack: Stack, flaw: Option<Flaw>) -> Option<Reply> {
    if flaw == Some(Flaw::Exception) {
        return Some(Reply::exception(Reply::INTERNAL_ERROR, "out of order"));
    }
    if plan.has(Habit::OtherService) {
        return Some(Reply::Result(Value::record([])));
    }
    let call = match Call::read(received, stack.multiplexed) {
        Ok(call) => call,
        Err(violation) => return Some(Reply::exception(Reply::PROTOCOL_ERROR, violation)),
    };
    match flaw {
        // That is the answer to a call whose arguments are all zero.
        Some(Flaw::WrongValue) => Call { arguments: Value::record([]), ..call }.answer(Unset::Zero),
        _ => call.answer(Unset::Zero),
    }
}
