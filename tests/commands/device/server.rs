//! The server, which takes one connection at a time.

use super::link::Link;
use super::values::{config, is_config, read};
use super::{Program, Trait};
use anyhow::{Result, ensure};
use std::net::TcpListener;
use std::time::{Duration, Instant};
use std::{process, thread};
use thrift_cross_wire::service::Reply;
use thrift_cross_wire::{Direction, Head, Kind, Message, Value};

pub fn run(program: &Program) -> Result<()> {
    let listener = TcpListener::bind(("127.0.0.1", program.port))?;
    while program.has(Trait::NeverAccepts) {
        thread::park();
    }
    for socket in listener.incoming().filter(|_| !program.has(Trait::HangsUpAtOnce)) {
        if program.has(Trait::StartsReadingLate) {
            thread::sleep(Duration::from_millis(500));
        }
        let began = Instant::now();
        while program.has(Trait::ComputesBeforeReading) && began.elapsed().as_millis() < 500 {}
        let mut link = Link::new(socket?, program, Direction::Calls);
        if let Err(error) = serve(&mut link, program) {
            eprintln!("error: {error:#}");
        }
        if program.has(Trait::DiesAfterClose) {
            process::exit(3);
        }
    }
    Ok(())
}

fn serve(link: &mut Link<'_>, program: &Program) -> Result<()> {
    while let Some(call) = link.receive()? {
        let arguments = read(&call, program)?;
        let Head { name, sequence, .. } = &call.message.head;
        let name = name.strip_prefix("Device:").unwrap_or(name);
        let reply = |result| Message::new(name, Kind::Reply, *sequence, result);
        match name {
            _ if program.has(Trait::DiesOfCall) => process::exit(3),
            _ if program.has(Trait::HangsUpAfterCall) => break,
            _ if program.has(Trait::KnowsNoMethod) => {
                let unknown = Reply::exception(Reply::UNKNOWN_METHOD, "no such method");
                link.send(&unknown.to_message(name, *sequence))?;
            }
            "store" => {
                ensure!(arguments.fields().len() == 1 && is_config(arguments.field(1), program));
                link.send(&reply(Value::record([])))?;
            }
            "load" => link.send(&reply(Value::record([(0, config(program))])))?,
            // Another service has a method of that name, with other types.
            "Other:load" => {
                ensure!(arguments.fields().is_empty());
                let result = Value::record([(0, Value::I32(1))]);
                link.send(&Message::new("load", Kind::Reply, *sequence, result))?;
            }
            _ => {
                ensure!(arguments.field(1) == Some(&Value::string("a line")));
                if link.is_http() {
                    link.send_empty_response()?;
                }
            }
        }
        if program.has(Trait::SpeaksHttp1_0) {
            break;
        }
    }
    Ok(())
}
