//! The connections of one attempt, whose traffic goes to the check and to the watch on oneway calls.

use crate::flow::{Arrival, Flow};
use crate::idl_check::IdlCheck;
use crate::oneway::OnewayWatch;
use crate::services::Services;
use crate::variation::Variation;
use std::collections::HashMap;
use thrift_cross_conformance::Check;
use thrift_cross_matrix::Role::{self, Client, Server};
use thrift_cross_matrix::{Case, PerRole};
use thrift_cross_relay::{Passage, Rewriter, Traffic};
use thrift_cross_vocabulary::{CheckCourse, Relayed, Tested};
use thrift_cross_wire::{Envelope, Header, Received, Stack, Violation};

pub(crate) struct Pair {
    stack: Stack,
    /// By their numbers, until both sides have ended.
    connections: HashMap<usize, PerRole<Flow>>,
    readers: Readers,
}

/// Those who take an interest in messages.
struct Readers {
    services: Services,
    task: Task,
    oneway: OnewayWatch,
    /// Why the attempt says nothing of its check.
    void: Option<String>,
}

enum Task {
    None,
    Vary(Box<Variation>),
    HoldToIdl(Box<IdlCheck>),
}

impl Task {
    fn of(case: &Case) -> Option<Self> {
        let Some(relayed) = case.relay_check().filter(|it| it.tested != Tested::Pair) else {
            return Some(Self::None);
        };
        let (_, tested) = case.check()?;
        Some(match Check::named_with_relayed(relayed.spec.name)? {
            check if check.name == Check::MATCHES_IDL => {
                Self::HoldToIdl(IdlCheck::new(tested).into())
            }
            check => Self::Vary(Variation::new(check, tested.other()).into()),
        })
    }

    /// The side whose messages all have to be read.
    fn sender(&self) -> Option<Role> {
        match self {
            Self::None => None,
            Self::Vary(variation) => Some(variation.sender),
            Self::HoldToIdl(check) => Some(check.tested),
        }
    }
}

impl Pair {
    pub fn new(case: &Case) -> Option<Self> {
        let stack = Stack::named(case.wire_protocol(), case.wire_transport())?;
        let readers = Readers {
            services: Services::new(case)?,
            task: Task::of(case)?,
            oneway: OnewayWatch::default(),
            void: None,
        };
        (!case.uses_tls()).then(|| Self { stack, connections: HashMap::new(), readers })
    }

    fn open(&mut self, connection: usize) {
        let task = &self.readers.task;
        let is_held = |sender| matches!(task, Task::Vary(variation) if variation.sender == sender);
        let flows = PerRole::from_fn(|sender| Flow::new(self.stack, sender, is_held(sender)));
        self.connections.insert(connection, flows);
        self.readers.oneway.see_connection(connection);
    }

    /// No bytes mean that the side has finished.
    fn read<'a>(&mut self, connection: usize, from: Role, bytes: &'a [u8]) -> Passage<'a> {
        let mut passage = Passage::default();
        let Some(flows) = self.connections.get_mut(&connection) else { return passage };
        let readers = &mut self.readers;
        if !bytes.is_empty() {
            readers.see_bytes(connection, from);
        }
        let is_client_waiting = flows.client.awaits_continue;
        let flow = &mut flows[from];
        if flow.is_closed {
            return passage;
        }
        passage.pieces.extend(flow.last_of_stream.take().map(|byte| vec![byte].into()));
        // An interim response comes before the end of a message, so it must not be held back.
        if is_client_waiting {
            passage.pieces.push(flow.release().into());
        }
        if !flow.is_held() {
            passage.pieces.push(bytes.into());
        }
        if !flow.is_lost && readers.are_interested() {
            flow.push(bytes);
            readers.read(connection, from, flow, &mut passage);
        }
        let has_stream_ended = flow.decoder.has_stream_ended();
        if flow.is_lost || flow.awaits_continue || has_stream_ended || bytes.is_empty() {
            passage.pieces.push(flow.release().into());
        }
        passage.pieces.retain(|piece| !piece.is_empty());
        // A server may close as soon as the stream ends, so that end is held back with the close.
        if has_stream_ended && !bytes.is_empty() && from == Client && readers.oneway.is_oneway() {
            flow.last_of_stream = passage.pieces.last_mut().and_then(|it| it.to_mut().pop());
        }
        passage
    }

    fn end(&mut self, connection: usize, side: Role, is_reset: bool) {
        match side {
            Server => self.readers.oneway.see_server_end(connection, is_reset),
            Client => self.readers.oneway.see_client_close(connection),
        }
        let Some(flows) = self.connections.get_mut(&connection) else { return };
        flows[side].has_ended = true;
        let other = &mut flows[side.other()];
        other.is_abandoned = !other.has_ended;
        // The relay goes on with neither direction after a reset.
        if is_reset || other.has_ended {
            self.connections.remove(&connection);
        }
    }
}

impl Readers {
    fn are_interested(&self) -> bool {
        self.oneway.is_oneway() || !matches!(self.task, Task::None)
    }

    fn see_bytes(&mut self, connection: usize, from: Role) {
        if from == Server {
            self.oneway.see_bytes_of_server();
        }
        if let Task::Vary(variation) = &mut self.task
            && from != variation.sender
        {
            variation.see_bytes_of_tested_side(connection);
        }
    }

    /// Takes each arrival off `flow`. Those that were held back go to `passage`.
    fn read(&mut self, connection: usize, from: Role, flow: &mut Flow, passage: &mut Passage<'_>) {
        while !flow.is_closed {
            let arrival = match flow.next() {
                Ok(Some(arrival)) => arrival,
                Ok(None) => return,
                Err(violation) => return self.see_violation(from, flow, &violation),
            };
            self.see_arrival(connection, from, &arrival);
            if let Task::Vary(variation) = &mut self.task {
                variation.speaks_http_1_1[from] = !flow.decoder.http_start().is_version_1_0;
                if flow.is_held() {
                    variation.pass(connection, arrival, flow, &self.services, passage);
                    flow.is_closed = passage.closes;
                }
            }
        }
    }

    fn see_arrival(&mut self, connection: usize, from: Role, arrival: &Arrival) {
        match from {
            Client => self.oneway.see_calls(connection, arrival, &self.services),
            Server => self.oneway.see_replies(connection, arrival, &self.services),
        }
        for received in &arrival.messages {
            if from == Client {
                self.services.see_call(&received.message.head);
            }
            match &mut self.task {
                Task::HoldToIdl(check) if check.tested == from => {
                    check.see_message(received, &self.services);
                }
                Task::Vary(variation) if variation.sender != from => {
                    variation.see_reply(&received.message, &self.services);
                }
                Task::Vary(_) if may_have_lost_info(received) => {
                    self.void = Some("a header has more keys than the relay keeps".to_owned());
                }
                _ => {}
            }
        }
    }

    fn see_violation(&mut self, from: Role, flow: &mut Flow, violation: &Violation) {
        flow.is_lost = true;
        match from {
            // A call may be cut short because the server has left.
            Client if flow.is_abandoned => {}
            Client => self.oneway.see_unreadable_call(violation),
            Server => self.oneway.see_unreadable_reply(violation),
        }
        if self.task.sender() == Some(from) {
            let reason = || format!("the relay cannot read what the {from} sent: {violation}");
            self.void.get_or_insert_with(reason);
        }
        match &mut self.task {
            Task::HoldToIdl(check) if check.tested == from && !flow.has_ended => {
                check.see_violation(violation);
            }
            Task::Vary(variation) if variation.is_declined_by(flow.decoder.http_start().status) => {
                self.void = Some("the server declines a body that has no length".to_owned());
            }
            _ => {}
        }
    }
}

fn may_have_lost_info(received: &Received) -> bool {
    matches!(&received.envelope, Envelope::Header(it) if it.info.len() >= Header::MOST_INFO_KEPT)
}

impl Rewriter for Pair {
    fn pass<'a>(&mut self, connection: usize, from: Role, traffic: Traffic<'a>) -> Passage<'a> {
        match traffic {
            Traffic::Bytes(bytes) => return self.read(connection, from, bytes),
            Traffic::Finished => {
                let passage = self.read(connection, from, &[]);
                self.end(connection, from, false);
                return passage;
            }
            Traffic::Connected => self.open(connection),
            Traffic::Reset => self.end(connection, from, true),
            Traffic::Stalled | Traffic::Resumed => {}
        }
        Passage::default()
    }

    fn is_oneway(&self) -> bool {
        self.readers.oneway.is_oneway()
    }

    fn awaits_server(&self) -> bool {
        self.readers.oneway.awaits_server()
    }

    fn seen(&self) -> Relayed {
        let Readers { task, oneway, void, .. } = &self.readers;
        let course = match task {
            Task::None => CheckCourse::AsUsual,
            Task::Vary(variation) => variation.course(oneway.taken_connection()),
            Task::HoldToIdl(check) => check.course(),
        };
        // Bytes of another kind can look like the start of a long message.
        let unfinished = task
            .sender()
            .filter(|&sender| self.connections.values().any(|flows| flows[sender].is_unfinished()));
        let unfinished = unfinished.map(|it| format!("the {it} sent a message that has no end"));
        let check = match void.clone().or(unfinished) {
            Some(reason) if !matches!(course, CheckCourse::Broken(_)) => CheckCourse::Void(reason),
            _ => course,
        };
        Relayed { check, oneway: oneway.calls() }
    }
}
