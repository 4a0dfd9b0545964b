//! Makes the recording of a conversation, with a fault planted in one of its calls.

use crate::recording::Recording;
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use std::time::Duration;
use thrift_cross_engine::{Ending, ExitStatusIs, Fault, Verdict};
use thrift_cross_matrix::PerRole;
use thrift_cross_matrix::Role::{self, Client, Server};
use thrift_cross_relay::Traffic;
use thrift_cross_wire::service::{Call, Unset, xtruct};
use thrift_cross_wire::{Encoder, Form, Message, Stack, Type, Value};

pub const TIMEOUT: Duration = Duration::from_secs(5);

pub struct Pair {
    pub stack: Stack,
    pub recording: Recording,
    /// The call under way.
    pub call: Message,
    pub reply: Message,
    /// The connection in use.
    pub connection: usize,
    encoders: PerRole<Encoder>,
    now: Duration,
    faults: Vec<Fault>,
    random: TestRunner,
}

fn draw<S: Strategy>(random: &mut TestRunner, range: S) -> S::Value {
    range.new_tree(random).unwrap().current()
}

fn calls(random: &mut TestRunner) -> Vec<Call> {
    let numbers = || (1..4).map(Value::I32);
    let calls = [
        ("testI32", Value::I32(draw(random, 1..i32::MAX))),
        ("testI64", Value::I64(draw(random, i64::MIN..0))),
        ("testString", Value::string("grüß")),
        ("testDouble", Value::double(draw(random, 1.0..2.0))),
        ("testStruct", xtruct("one", 1, draw(random, 1..i32::MAX), -5)),
        ("testList", Value::list(Type::I32, numbers())),
        ("testMap", Value::map(Type::I32, Type::I32, numbers().zip(numbers()))),
        ("testException", Value::string("Xception")),
    ];
    calls.into_iter().map(|(name, argument)| Call::new(name, [argument]).unwrap()).collect()
}

impl Pair {
    pub fn connected(stack: Stack, seed: u8) -> Self {
        let empty = || Message::new("", thrift_cross_wire::Kind::Call, 0, Value::record([]));
        let mut pair = Self {
            stack,
            recording: Recording::default(),
            call: empty(),
            reply: empty(),
            connection: 0,
            encoders: PerRole {
                server: Encoder::for_replies(stack),
                client: Encoder::for_calls(stack, "localhost", "/"),
            },
            now: Duration::ZERO,
            faults: Vec::new(),
            random: TestRunner::new_with_rng(
                Config::default(),
                TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]),
            ),
        };
        pair.add(Client, Traffic::Connected);
        pair
    }

    /// Every call before that of `method` goes well, and that one is ready to be made.
    pub fn before(method: &str, stack: Stack, seed: u8) -> Self {
        let mut pair = Self::connected(stack, seed);
        for (call, sequence) in calls(&mut pair.random).into_iter().zip(1..) {
            pair.call = call.to_message(sequence, stack.multiplexed);
            pair.reply = call.answer(Unset::Zero).unwrap().to_message(call.method.name, sequence);
            if call.method.name == method {
                return pair;
            }
            pair.both();
        }
        panic!("{method} is not among the calls");
    }

    pub fn add(&mut self, from: Role, traffic: Traffic<'_>) {
        self.wait(Duration::from_micros(100));
        self.recording.add(self.now, self.connection, from, traffic);
    }

    pub fn print_on_server(&mut self, text: &str) {
        self.recording.add_server_output(self.now, text.as_bytes());
    }

    pub fn wait(&mut self, time: Duration) {
        self.now += time;
    }

    /// In two pieces, cut anywhere.
    pub fn write(&mut self, from: Role, bytes: &[u8]) {
        let (first, second) = bytes.split_at(draw(&mut self.random, 0..bytes.len()));
        let pieces = [first, second].into_iter().filter(|piece| !piece.is_empty());
        pieces.for_each(|piece| self.add(from, Traffic::Bytes(piece)));
    }

    /// That side's message on the wire, with `change` made inside its frame and compression.
    pub fn bytes(&mut self, from: Role, form: &Form, change: impl Fn(&mut Vec<u8>)) -> Vec<u8> {
        let message = if from == Client { &self.call } else { &self.reply };
        let encoder = &mut self.encoders[from];
        let mut bytes = self.stack.encoding.encode(message, form);
        change(&mut bytes);
        let sealed = encoder.seal(bytes, message.head.sequence, form);
        encoder.carry(sealed, form)
    }

    pub fn send_changed(&mut self, from: Role, change: impl Fn(&mut Vec<u8>)) {
        let bytes = self.bytes(from, &Form::default(), change);
        self.write(from, &bytes);
    }

    /// With `change` made to all that goes on the wire.
    pub fn send_raw(&mut self, from: Role, change: impl Fn(&mut Vec<u8>)) {
        let mut bytes = self.bytes(from, &Form::default(), |_| ());
        change(&mut bytes);
        self.write(from, &bytes);
    }

    pub fn send(&mut self, from: Role) {
        self.send_changed(from, |_| ());
    }

    pub fn both(&mut self) {
        self.send(Client);
        self.send(Server);
    }

    /// A whole exchange, in which the reply has this return value.
    pub fn answer(&mut self, value: Value) {
        self.reply.body = Value::record([(0, value)]);
        self.both();
    }

    pub fn time_out(&mut self) {
        self.time_out_after(TIMEOUT);
    }

    pub fn time_out_after(&mut self, time: Duration) {
        self.wait(time);
        self.faults.push(Fault::ClientTimedOut { timeout: TIMEOUT });
    }

    pub fn fail(&mut self, fault: Fault) {
        self.faults.push(fault);
    }

    pub fn crash(&mut self, role: Role) {
        let ending = Ending::Signalled(11);
        if role == Server {
            self.add(Server, Traffic::Reset);
            self.faults.extend([
                Fault::ClientFailed(Ending::Exited(1), ExitStatusIs::FailedGroups),
                Fault::ServerEndedEarly(ending),
            ]);
        } else {
            self.faults.push(Fault::ClientFailed(ending, ExitStatusIs::FailedGroups));
        }
    }

    /// The client leaves, with status 1 unless it has failed otherwise.
    pub fn finish(mut self) -> Recording {
        self.add(Client, Traffic::Finished);
        self.recording.client_ended = Some(self.now);
        self.recording.ended = self.now;
        self.recording.timeout = TIMEOUT;
        self.add(Server, Traffic::Finished);
        if self.faults.is_empty() {
            self.faults.push(Fault::ClientFailed(Ending::Exited(1), ExitStatusIs::FailedGroups));
        }
        self.recording.verdict = Verdict { faults: self.faults };
        self.recording
    }
}
