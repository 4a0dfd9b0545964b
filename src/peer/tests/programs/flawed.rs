//! A small server and a small client, in which a test can plant one flaw.

use crate::support::{PATIENCE, contains};
use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use thrift_cross_idl as idl;
use thrift_cross_wire::service::{Call, Method, Reply, Unset, thrift_test, wire_type, xtruct};
use thrift_cross_wire::*;

#[derive(Clone, Copy)]
pub enum Flaw {
    None,
    /// Hangs up on a message for which this is true.
    ChokesOn(fn(&Arrival) -> bool),
    /// The same, for a message whose bytes hold these.
    ChokesOnBytes(&'static [u8]),
    /// The same, for a message that holds such a value.
    ChokesOnValue(fn(&Value) -> bool),
    /// Changes each value as it is read.
    Misreads(fn(Value) -> Value),
    /// Changes each field's id as it is read.
    MisreadsIds(fn(i16) -> i16),
    /// Changes each value as it is read and as it is written, so that an echo is right.
    Mirrors(fn(Value) -> Value),
    /// Changes each message that it sends.
    Sends(fn(&mut Message, &mut Form)),
    /// Replaces these bytes in what it sends by those.
    Writes(&'static [u8], &'static [u8]),
    /// The same, once the message is in its HTTP request.
    WritesHttp(&'static [u8], &'static [u8]),
    /// A server answers a well-formed call whose values do not fit its method.
    AnswersBadValues,
    /// A server answers what it cannot read, as if it were `testI32(0)`.
    AnswersAnything,
    /// The same, only if its bytes hold these.
    AnswersUnreadable(&'static [u8]),
    /// A server's limits are this much wider than 50.
    LimitsOffBy(isize),
    /// A server answers a oneway call for which this is true, after a while.
    AnswersOneway(fn(&Head) -> bool),
    /// A server answers a oneway call unless the next call overtakes it.
    AnswersOnewayWhenIdle,
    NeverRespondsToOneway,
    /// A server knows only the methods for which this is true.
    KnowsOnly(fn(&Method) -> bool),
    /// A server hangs up after each reply, and does not say so.
    HangsUp,
    /// A server ends for good when a connection ends with an error of this kind.
    DiesOf(io::ErrorKind),
    /// A server ends for good when the client that made a large call is gone before the reply.
    DiesOfAbandonedReply,
    /// Hangs up once it has read this many bytes of a connection.
    ReadsAtMost(usize),
    /// A server waits for the body of a request that expects `100 Continue`.
    NeverContinues,
    /// A server answers a request in chunks with the status 411, as it may.
    DeclinesChunks,
    /// A server sends no response to a request that it cannot read.
    HangsUpOnBadHttp {
        speaks_1_0: bool,
    },
    /// A server hangs up once it has met an unknown method, and has replied if it should.
    HangsUpAfterUnknownMethod,
    /// A client takes a wrong reply if this is true of its call's head and the reply.
    Overlooks(fn(&Head, &Message) -> bool),
    /// A client passes whatever happens.
    IgnoresErrors,
}

pub struct Arrival {
    pub received: Received,
    /// All that was read while it was waited for.
    pub raw: Vec<u8>,
    pub has_followers: bool,
}

impl Arrival {
    pub fn has_value(&self, is_it: impl Fn(&Value) -> bool) -> bool {
        let found = std::cell::Cell::new(false);
        self.received.message.body.rewritten(&|value| {
            found.set(found.get() || is_it(&value));
            value
        });
        found.get()
    }
}

struct End {
    stream: TcpStream,
    decoder: Decoder,
    encoder: Encoder,
    flaw: Flaw,
    raw: Vec<u8>,
    /// When it began to send its latest message.
    last_sent: Instant,
    keeps_alive: bool,
    bytes_read: usize,
    has_ended: bool,
}

impl End {
    fn new(stream: TcpStream, decoder: Decoder, encoder: Encoder, flaw: Flaw) -> Self {
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.set_nodelay(true).unwrap();
        Self {
            stream,
            decoder,
            encoder,
            flaw,
            raw: Vec::new(),
            last_sent: Instant::now(),
            keeps_alive: true,
            bytes_read: 0,
            has_ended: false,
        }
    }

    fn next_event(&mut self) -> io::Result<Decoded> {
        loop {
            if let Some(event) = self.decoder.next_event().map_err(io::Error::other)? {
                return Ok(event);
            }
            if self.has_ended {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            let mut buffer = [0; 65536];
            let count = self.stream.read(&mut buffer)?;
            if count == 0 {
                self.has_ended = true;
                self.decoder.close();
            }
            self.bytes_read += count;
            self.decoder.push(&buffer[..count]);
            self.raw.extend(&buffer[..count]);
        }
    }

    fn receive(&mut self, stack: Stack) -> io::Result<Received> {
        let received = loop {
            match self.next_event()? {
                Decoded::Message(received) => break received,
                Decoded::AwaitsContinue if !matches!(self.flaw, Flaw::NeverContinues) => {
                    self.stream.write_all(HTTP_CONTINUE)?;
                }
                _ => {}
            }
        };
        if stack.transport == Transport::Http {
            self.keeps_alive = self.next_event()? == Decoded::HttpEnd { keep_alive: true };
        }
        let has_followers = self.decoder.unfinished().is_some();
        let arrival = Arrival { received, raw: std::mem::take(&mut self.raw), has_followers };
        let chokes = match self.flaw {
            Flaw::ChokesOn(is_it) => is_it(&arrival),
            Flaw::ChokesOnBytes(bytes) => contains(&arrival.raw, bytes),
            Flaw::ChokesOnValue(is_it) => arrival.has_value(is_it),
            Flaw::ReadsAtMost(most) => self.bytes_read > most,
            Flaw::DeclinesChunks if contains(&arrival.raw, "chunked") => {
                self.stream
                    .write_all(b"HTTP/1.1 411 Length Required\r\nConnection: close\r\n\r\n")?;
                true
            }
            Flaw::DiesOfAbandonedReply if arrival.raw.len() > 65_536 && self.is_abandoned()? => {
                return Err(ABANDONED.into());
            }
            _ => false,
        };
        if chokes {
            return Err(io::ErrorKind::InvalidData.into());
        }
        let mut received = arrival.received;
        if let Flaw::MisreadsIds(change) = self.flaw {
            received.message.body = received.message.body.rewritten(&|value| match value {
                Value::Struct(fields) => {
                    Value::record(fields.iter().map(|(id, value)| (change(*id), value.clone())))
                }
                other => other,
            });
        }
        let Message { head, body } = &mut received.message;
        if let Some(method) = Method::called(&head.name, true) {
            let fields = if head.kind == Kind::Reply { method.result } else { method.arguments };
            if head.kind != Kind::Exception {
                *body = without_mistyped_fields(body, fields);
            }
        }
        Ok(received)
    }

    fn is_abandoned(&self) -> io::Result<bool> {
        self.stream.set_read_timeout(Some(Duration::from_secs(1)))?;
        let is_abandoned = matches!(self.stream.peek(&mut [0]), Ok(0));
        self.stream.set_read_timeout(Some(PATIENCE))?;
        Ok(is_abandoned)
    }

    fn as_read(&self, value: &Value) -> Value {
        match self.flaw {
            Flaw::Misreads(change) | Flaw::Mirrors(change) => value.rewritten(&change),
            _ => value.clone(),
        }
    }

    fn send(&mut self, mut message: Message, mut form: Form) -> io::Result<()> {
        match self.flaw {
            Flaw::Mirrors(change) => message.body = message.body.rewritten(&change),
            Flaw::Sends(change) => change(&mut message, &mut form),
            Flaw::HangsUpOnBadHttp { speaks_1_0 } => form.http.version_1_0 = speaks_1_0,
            _ => {}
        }
        let mut bytes = self.encoder.encoding(&form).encode(&message, &form);
        if let Flaw::Writes(old, new) = self.flaw {
            replace_first(&mut bytes, old, new);
        }
        let sealed = self.encoder.seal(bytes, message.head.sequence, &form);
        let mut carried = self.encoder.carry(sealed, &form);
        if let Flaw::WritesHttp(old, new) = self.flaw {
            replace_first(&mut carried, old, new);
        }
        self.last_sent = Instant::now();
        self.stream.write_all(&carried)
    }
}

fn replace_first(bytes: &mut Vec<u8>, old: &[u8], new: &[u8]) {
    if let Some(at) = bytes.windows(old.len()).position(|window| window == old) {
        bytes.splice(at..at + old.len(), new.iter().copied());
    }
}

const ABANDONED: io::ErrorKind = io::ErrorKind::ConnectionAborted;

fn without_mistyped_fields(value: &Value, declared: &idl::Struct) -> Value {
    Value::record(value.fields().iter().filter_map(|(id, value)| {
        let ty = &declared.field(*id)?.ty;
        (wire_type(ty) == value.wire_type()).then(|| (*id, without_mistyped_parts(value, ty)))
    }))
}

fn without_mistyped_parts(value: &Value, ty: &idl::Type) -> Value {
    match (value, ty) {
        (_, idl::Type::Struct(id)) => without_mistyped_fields(value, &thrift_test().types[*id]),
        (Value::List(wire, items), idl::Type::List(element)) => {
            Value::list(*wire, items.iter().map(|item| without_mistyped_parts(item, element)))
        }
        _ => value.clone(),
    }
}

/// Serves until it is dropped.
pub struct FlawedServer {
    pub port: u16,
    is_stopped: Arc<AtomicBool>,
}

impl FlawedServer {
    pub fn start(stack: Stack, flaw: Flaw, has_limits: bool) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server =
            Self { port: listener.local_addr().unwrap().port(), is_stopped: Arc::default() };
        let is_stopped = server.is_stopped.clone();
        let limit =
            50usize.saturating_add_signed(if let Flaw::LimitsOffBy(by) = flaw { by } else { 0 });
        let limits = Limits { string_bytes: limit, container_elements: limit };
        let limits = if has_limits { limits } else { Limits::default() };
        std::thread::spawn(move || {
            for stream in listener.incoming().take_while(|_| !is_stopped.load(Ordering::Relaxed)) {
                let decoder = Decoder::new(stack, Direction::Calls).with_limits(limits);
                let mut end = End::new(stream.unwrap(), decoder, Encoder::for_replies(stack), flaw);
                loop {
                    match (answer_next(&mut end, stack).map_err(|error| error.kind()), flaw) {
                        (Err(kind), Flaw::DiesOf(fatal)) if kind == fatal => return,
                        (Err(ABANDONED), Flaw::DiesOfAbandonedReply) => return,
                        (Err(_), _) | (_, Flaw::HangsUp) => break,
                        (Ok(()), _) => {}
                    }
                }
            }
        });
        server
    }
}

impl Drop for FlawedServer {
    fn drop(&mut self) {
        self.is_stopped.store(true, Ordering::Relaxed);
        let _ = TcpStream::connect(("127.0.0.1", self.port));
    }
}

fn answer_next(end: &mut End, stack: Stack) -> io::Result<()> {
    let outcome = end.receive(stack);
    let answers_anyway = match end.flaw {
        Flaw::AnswersUnreadable(bytes) => contains(&end.raw, bytes),
        flaw => matches!(flaw, Flaw::AnswersAnything),
    };
    let received = match outcome {
        Err(error) if answers_anyway => {
            let zero = Reply::Result(Value::record([(0, Value::I32(0))]));
            end.send(zero.to_message("testI32", 2), Form::default())?;
            io::copy(&mut end.stream, &mut io::sink())?;
            return Err(error);
        }
        Err(error) if matches!(end.flaw, Flaw::HangsUpOnBadHttp { .. }) => return Err(error),
        Err(error)
            if stack.transport == Transport::Http && error.kind() == io::ErrorKind::Other =>
        {
            end.stream.write_all(&http_refusal(&error.to_string()))?;
            return Err(error);
        }
        outcome => outcome?,
    };
    let head = &received.message.head;
    let method = Method::called(&head.name, stack.multiplexed);
    let reply = match (method, end.flaw) {
        (None, Flaw::AnswersAnything) => Some(Reply::Result(Value::record([]))),
        (None, _) => Some(Reply::exception(Reply::UNKNOWN_METHOD, "")),
        (Some(method), Flaw::KnowsOnly(knows)) if !knows(method) => {
            Some(Reply::exception(Reply::UNKNOWN_METHOD, ""))
        }
        (Some(_), Flaw::AnswersBadValues) if Call::read(&received, stack.multiplexed).is_err() => {
            Some(Reply::Result(Value::record([])))
        }
        (Some(_), _) => {
            let call = Call::read(&received, stack.multiplexed).map_err(io::Error::other)?;
            Call { arguments: end.as_read(&call.arguments), ..call }.answer(Unset::Zero)
        }
    };
    let reply = match (reply.filter(|_| head.kind == Kind::Call), end.flaw) {
        (Some(reply), _) => reply,
        (None, Flaw::AnswersOneway(is_it)) if is_it(head) => {
            std::thread::sleep(Duration::from_millis(300));
            Reply::Result(Value::record([]))
        }
        (None, Flaw::AnswersOnewayWhenIdle) => {
            end.stream.set_read_timeout(Some(Duration::from_millis(50)))?;
            let has_next_call =
                end.decoder.unfinished().is_some() || end.stream.peek(&mut [0]).is_ok();
            end.stream.set_read_timeout(Some(PATIENCE))?;
            // A client that waits its 0.2 s cannot be this early, however late this thread runs.
            if has_next_call && end.last_sent.elapsed() < Duration::from_millis(100) {
                return Ok(());
            }
            Reply::Result(Value::record([]))
        }
        (None, Flaw::NeverRespondsToOneway) => return Ok(()),
        (None, Flaw::HangsUpAfterUnknownMethod) if method.is_none() => {
            return end.stream.shutdown(Shutdown::Both);
        }
        (None, _) if stack.transport == Transport::Http => {
            return end.stream.write_all(&end.encoder.carry(Vec::new(), &Form::default()));
        }
        (None, _) => return Ok(()),
    };
    let envelope = Some(received.envelope.clone()).filter(|it| !matches!(it, Envelope::Header(_)));
    let form = Form { encoding: Some(received.encoding), envelope, ..Form::default() };
    end.send(reply.to_message(Method::split_name(&head.name, true).1, head.sequence), form)?;
    match (method, end.flaw) {
        (None, Flaw::HangsUpAfterUnknownMethod) => Err(io::ErrorKind::InvalidData.into()),
        _ => Ok(()),
    }
}

fn calls() -> Vec<Call> {
    let numbers = || [1, 2, 3].map(Value::I32);
    [
        ("boolToText", Value::Bool(true)),
        ("boolListToText", Value::list(Type::Bool, [Value::Bool(true)])),
        ("i16ToText", Value::I16(-2)),
        ("i64ToText", Value::I64(-2)),
        ("doubleToText", Value::double(1.5)),
        ("binaryToText", Value::binary([1, 2])),
        ("uuidToText", Value::Uuid(Uuid::from_u128(1))),
        ("testString", Value::string("a/é😀")),
        ("testBinary", Value::binary([0xff])),
        ("testDouble", Value::double(2.0)),
        ("testOneway", Value::I32(0)),
        ("testStruct", xtruct("a", 1, 2, 3)),
        ("testSet", Value::set(Type::I32, numbers())),
        ("testException", Value::string("TException")),
        ("testMultiException", Value::string("Xception2")),
        ("testMultiException", Value::string("success")),
        ("testI32", Value::I32(1)),
    ]
    .map(|(method, argument)| Call::new(method, [argument]).unwrap())
    .into()
}

/// Gives whether the client passes.
pub fn run_client(stack: Stack, flaw: Flaw, port: u16) -> bool {
    let connect = || {
        let stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
        let encoder = Encoder::for_calls(stack, "localhost", "/");
        End::new(stream, Decoder::new(stack, Direction::Replies), encoder, flaw)
    };
    let mut end = connect();
    let mut make = |(call, sequence): (Call, i32)| -> io::Result<()> {
        if !end.keeps_alive {
            end = connect();
        }
        let message = call.to_message(sequence, stack.multiplexed);
        let head = message.head.clone();
        end.send(message, Form::default())?;
        if call.method.is_oneway {
            return Ok(());
        }
        let reply = end.receive(stack)?;
        match flaw {
            Flaw::Overlooks(is_it) if is_it(&head, &reply.message) => Ok(()),
            _ => call.judge(sequence, &reply).map_err(io::Error::other),
        }
    };
    let ignores_errors = matches!(flaw, Flaw::IgnoresErrors);
    calls().into_iter().zip(1..).all(|call| make(call).is_ok() || ignores_errors)
}
