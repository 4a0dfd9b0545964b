//! The client, which stops at the first wrong answer.

use super::link::{Link, Socket, break_off};
use super::{FLAWED_METHODS, Flaw, Habit, Plan, flag, hang, port};
use anyhow::{Context, Result, ensure};
use std::fs::File;
use std::io;
use std::net::{Ipv4Addr, TcpStream};
use std::os::unix::net::UnixStream;
use std::thread;
use std::time::Duration;
use thrift_cross_wire::service::{Call, xtruct};
use thrift_cross_wire::{Direction, Kind, Message, Stack, Type, Value};

const OTHER_METHODS: [&str; 3] = ["open", "reboot", "close"];

/// Each message, and the call of ThriftTest that it is.
fn calls(plan: &Plan, stack: Stack) -> Vec<(Message, Option<Call>)> {
    if plan.has(Habit::OtherService) {
        let message = |name, sequence| Message::new(name, Kind::Call, sequence, Value::record([]));
        let count = if plan.has(Habit::CallsLess) { 1 } else { OTHER_METHODS.len() };
        let methods = OTHER_METHODS.into_iter().take(count);
        return methods.zip(1..).map(|it| (message(it.0, it.1), None)).collect();
    }
    let numbers = || (1..4).map(Value::I32);
    let arguments = [
        Value::I32(-7),
        Value::I64(1 << 40),
        Value::string("grüß".repeat(if plan.has(Habit::LargeString) { 350_000 } else { 1 })),
        Value::double(1.5),
        xtruct("one", 1, 2, -5),
        Value::list(Type::I32, numbers()),
        Value::map(Type::I32, Type::I32, numbers().zip(numbers())),
    ];
    let with_values = FLAWED_METHODS.into_iter().zip(arguments);
    let with_values = with_values.filter_map(|(name, argument)| Call::new(name, [argument]));
    let void = || Call::new("testVoid", []).into_iter();
    let all = void().chain(with_values).chain(void()).zip(1..);
    all.map(|(call, sequence)| (call.to_message(sequence, stack.multiplexed), Some(call))).collect()
}

fn connect() -> io::Result<Box<dyn Socket>> {
    if let Some(path) = flag("--domain-socket=") {
        return Ok(Box::new(UnixStream::connect(path)?));
    }
    let socket = TcpStream::connect((Ipv4Addr::LOCALHOST, port()))?;
    socket.set_nodelay(true)?;
    Ok(Box::new(socket))
}

/// It is held for a while, so that a second client which starts at about the same time meets it.
fn lock_instance() -> Result<File> {
    let file = File::create("client.lock")?;
    file.try_lock().context("another client is running")?;
    thread::sleep(Duration::from_millis(300));
    Ok(file)
}

pub fn run(plan: &Plan, stack: Stack) -> Result<()> {
    let _lock = plan.has(Habit::OneInstance).then(lock_instance).transpose()?;
    ensure!(plan.flaw != Some(Flaw::NeverConnects), "unknown flag");
    let mut link = Link::new(connect()?, plan, stack, Direction::Replies);
    if plan.has(Habit::LargeFrame) {
        let body = Value::record([(9, Value::string("a".repeat(17_000_000)))]);
        link.send(Message::new("testOneway", Kind::Oneway, 0, body), None)?;
    }
    let calls = calls(plan, stack);
    let at_once = if plan.has(Habit::Pipelines) { calls.len() } else { 1 };
    let flaw_at = |message: &Message| plan.flaw_at(message.head.name.rsplit(':').next()?);
    for batch in calls.chunks(at_once) {
        for (message, _) in batch {
            link.send(message.clone(), flaw_at(message))?;
            ensure!(flaw_at(message) != Some(Flaw::NoWait), "there is no reply yet");
        }
        for (message, call) in batch {
            let reply = link.receive()?.context("the server has closed the connection")?;
            if let Some(call) = call {
                call.judge(message.head.sequence, &reply).context(call.method.name)?;
            }
            ensure!(reply.message.head.kind == Kind::Reply, "the server has refused a call");
            break_off(flaw_at(message))?;
        }
    }
    match plan.flaw {
        Some(Flaw::ExitAfterwards) => break_off(Some(Flaw::Exit)),
        Some(Flaw::HangAfterwards) => hang(),
        _ => Ok(()),
    }
}
