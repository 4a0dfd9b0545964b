//! Gives the messages of one direction the form of a check, and keeps the evidence.

use crate::flow::{Arrival, Flow};
use crate::services::{Services, describe};
use std::borrow::Cow;
use std::collections::HashSet;
use thrift_cross_conformance::{
    Check, Outgoing, SPLIT_PAUSE, Splitter, bytes_around, differ_on_wire, seal, shown_bytes,
};
use thrift_cross_matrix::{PerRole, Role};
use thrift_cross_relay::Passage;
use thrift_cross_vocabulary::{CheckCourse, Finding, FindingKind};
use thrift_cross_wire::service::{show_as, typed};
use thrift_cross_wire::{Encoding, Envelope, Kind, Message};

/// Some forms make a message many times larger or slower, and must not trip a limit on size or time
/// that the pair meets in the usual form. So an attempt changes only this much.
const MOST_MESSAGES: usize = 200;
const MOST_BYTES: usize = 256 << 10;
/// Beyond that, the first message of each method is still changed if it is no larger than this.
const SMALL_MESSAGE_BYTES: usize = 32 << 10;
/// These take in a frame's length, a head and a first field. Many more pauses would trip the deadline
/// that a product's client has for a call.
const BYTES_ONE_BY_ONE: usize = 48;

pub(crate) struct Variation {
    check: &'static Check,
    /// The side whose messages are changed. The other is tested.
    pub sender: Role,
    splitter: Splitter,
    messages: usize,
    bytes: usize,
    methods: HashSet<String>,
    last: Option<Finding>,
    /// The connections on which a message was changed.
    connections: HashSet<usize>,
    /// The tested side has sent something on one of those since.
    is_answered: bool,
    /// What each side's latest HTTP message has shown.
    pub speaks_http_1_1: PerRole<bool>,
}

/// A message in the check's form.
struct Varied {
    out: Outgoing,
    /// Its bytes in their envelope.
    sealed: Vec<u8>,
    changed_part: Option<String>,
}

impl Variation {
    pub fn new(check: &'static Check, sender: Role) -> Self {
        Self {
            check,
            sender,
            splitter: Splitter::new(BYTES_ONE_BY_ONE),
            messages: 0,
            bytes: 0,
            methods: HashSet::new(),
            last: None,
            connections: HashSet::new(),
            is_answered: false,
            speaks_http_1_1: PerRole::default(),
        }
    }

    /// Adds `arrival` to `passage`, in the check's form if it can have that.
    pub fn pass(
        &mut self,
        connection: usize,
        arrival: Arrival,
        flow: &mut Flow,
        services: &Services,
        passage: &mut Passage<'_>,
    ) {
        let Some(Varied { out, sealed, changed_part }) = self.varied(&arrival, flow, services)
        else {
            return passage.pieces.push(flow.unchanged(arrival).into());
        };
        self.connections.insert(connection);
        self.messages += 1;
        self.bytes += sealed.len();
        let head = &out.message.head;
        self.methods.insert(head.name.clone());
        let bytes = flow.encoder.carry(sealed, &out.form);
        self.last = Some(Finding {
            sent: show_as(&services.of[self.sender], &out.message),
            bytes: changed_part.unwrap_or_else(|| shown_bytes(&bytes)),
            method: Some(head.name.escape_debug().to_string()),
            ..Finding::new(FindingKind::Tested, describe(head))
        });
        if out.is_split {
            let pieces = self.splitter.pieces(&bytes).into_iter();
            passage.pieces.extend(pieces.map(|piece| Cow::Owned(piece.to_vec())));
            passage.pause = SPLIT_PAUSE;
        } else {
            passage.pieces.push(bytes.into());
        }
        let http = out.form.http;
        passage.closes = self.sender == Role::Server && (http.close || http.version_1_0);
    }

    /// `None` if the message is to go as it came.
    fn varied(&self, arrival: &Arrival, flow: &Flow, services: &Services) -> Option<Varied> {
        let [received] = &arrival.messages[..] else { return None };
        let head = &received.message.head;
        // A server's version is known only from its first response, as RFC 9112, section 6.1 has it.
        let is_excused =
            self.check.is_only_for_http_1_1 && self.speaks_http_1_1.iter().any(|it| !it);
        if is_excused || !self.has_room(&head.name, received.bytes().len()) {
            return None;
        }
        let message = match services.is_foreign(head) {
            true => received.message.clone(),
            false => typed(&services.of[self.sender], received),
        };
        let usual = Outgoing {
            form: flow.usual_form(arrival, received),
            own_service: Some(services.declaring(head)),
            ..Outgoing::new(message)
        };
        let mut out = usual.clone();
        (self.check.vary)(&mut out);
        out.form.envelope = out.form.envelope.map(|varied| joined(&received.envelope, varied));
        let is_usual_form = Check::is_of_usual_form(self.check.name);
        if !is_usual_form && !differ_on_wire(&flow.encoder, &out, &usual) {
            return None;
        }
        let sealed = seal(&flow.encoder, &out);
        self.has_room(&head.name, sealed.len()).then(|| {
            let changed_part = changed_part(received.encoding, &usual, &out);
            Varied { out, sealed, changed_part }
        })
    }

    fn has_room(&self, method: &str, bytes: usize) -> bool {
        (self.messages < MOST_MESSAGES && self.bytes + bytes <= MOST_BYTES)
            || (bytes <= SMALL_MESSAGE_BYTES && !self.methods.contains(method))
    }

    pub fn see_bytes_of_tested_side(&mut self, connection: usize) {
        self.is_answered |= self.connections.contains(&connection);
    }

    /// A server that could not read a call often says why.
    pub fn see_reply(&mut self, reply: &Message, services: &Services) {
        if let Some(last) = self.last.as_mut().filter(|_| reply.head.kind == Kind::Exception) {
            last.fault = format!("the server answered {}", show_as(&services.of.server, reply));
        }
    }

    /// Whether a server that gives this HTTP status has declined the form, as it may.
    pub fn is_declined_by(&self, status: Option<u64>) -> bool {
        const LENGTH_REQUIRED: u64 = 411;
        self.check.is_only_for_http_1_1 && status == Some(LENGTH_REQUIRED)
    }

    /// On the connection `taken`, the server has been seen to take calls that got no reply.
    pub fn course(&self, taken: Option<usize>) -> CheckCourse {
        let is_oneway_taken = taken.is_some_and(|it| self.connections.contains(&it));
        match &self.last {
            None => CheckCourse::Idle("the check changed no message".to_owned()),
            Some(last) => CheckCourse::Changed {
                last: last.clone().into(),
                is_taken: self.sender == Role::Server || self.is_answered || is_oneway_taken,
            },
        }
    }
}

/// Shows the message's bytes where they start to differ. `None` if only what is around it does.
fn changed_part(encoding: Encoding, usual: &Outgoing, varied: &Outgoing) -> Option<String> {
    let [usual, varied] = [usual, varied].map(|it| encoding.encode(&it.message, &it.form));
    let offset = usual.iter().zip(&varied).position(|(one, other)| one != other)?;
    Some(bytes_around(&varied, offset))
}

/// A check's header adds to the one that came. A message that came without one gets none.
fn joined(came: &Envelope, varied: Envelope) -> Envelope {
    match (came, varied) {
        (Envelope::Header(own), Envelope::Header(added)) if *own != added => {
            let mut header = own.clone();
            header.info.extend(
                added
                    .info
                    .into_iter()
                    .filter(|(key, _)| own.info.iter().all(|(own_key, _)| own_key != key)),
            );
            if header.trailer.is_empty() {
                header.trailer = added.trailer;
            }
            Envelope::Header(header)
        }
        _ => came.clone(),
    }
}
