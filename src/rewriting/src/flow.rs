//! One direction of one connection: its messages as they arrive, and how to write them again.

use thrift_cross_matrix::Role;
use thrift_cross_wire::{
    Decoded, Decoder, Direction, Encoder, Form, Received, Stack, Transport, Violation,
};

/// What can be sent on by itself: a message, or an HTTP request or response.
pub(crate) struct Arrival {
    /// Only an HTTP body can have none, or several.
    pub messages: Vec<Received>,
    /// As it came, if it was held back. Messages that share a frame do not share these bytes.
    bytes: Vec<u8>,
    /// An HTTP message after which the connection ends.
    is_last: bool,
}

pub(crate) struct Flow {
    stack: Stack,
    pub decoder: Decoder,
    pub encoder: Encoder,
    /// The bytes since the latest arrival, if they are held back to be rewritten.
    held: Option<Vec<u8>>,
    /// Where on the connection `held` starts.
    held_from: u64,
    in_http_body: Vec<Received>,
    /// The last byte of a zlib stream that has ended, while it waits for the sender's close.
    pub last_of_stream: Option<u8>,
    /// The client waits for an interim response before it sends the body.
    pub awaits_continue: bool,
    /// Its bytes could not be read, so the place in them is lost.
    pub is_lost: bool,
    /// The sender has finished, or broken off.
    pub has_ended: bool,
    /// Its receiver has been told that it is over.
    pub is_closed: bool,
    /// The receiver had left before the sender finished.
    pub is_abandoned: bool,
}

impl Flow {
    pub fn new(stack: Stack, sender: Role, is_held: bool) -> Self {
        let direction = if sender == Role::Client { Direction::Calls } else { Direction::Replies };
        Self {
            stack,
            decoder: Decoder::new(stack, direction).with_optional_version(),
            // An HTTP head is written as it came, and nothing else differs between the directions.
            encoder: Encoder::for_replies(stack),
            held: is_held.then(Vec::new),
            held_from: 0,
            in_http_body: Vec::new(),
            last_of_stream: None,
            awaits_continue: false,
            is_lost: false,
            has_ended: false,
            is_closed: false,
            is_abandoned: false,
        }
    }

    pub fn is_held(&self) -> bool {
        self.held.is_some()
    }

    /// No bytes mean that the sender has finished.
    pub fn push(&mut self, bytes: &[u8]) {
        if bytes.is_empty() {
            self.has_ended = true;
            return self.decoder.close();
        }
        self.decoder.push(bytes);
        if let Some(held) = &mut self.held {
            held.extend_from_slice(bytes);
        }
    }

    /// Gives what is held back, and holds nothing from now on.
    pub fn release(&mut self) -> Vec<u8> {
        match self.held.take() {
            // The receiver has got the encoder's zlib stream, of which the sender's bytes are no part.
            Some(_) if self.decoder.has_stream_ended() => self.encoder.end_stream(),
            Some(_) if self.stack.zlib && !self.is_lost => Vec::new(),
            held => held.unwrap_or_default(),
        }
    }

    /// Whether a message has begun and not ended.
    pub fn is_unfinished(&self) -> bool {
        !self.is_lost && !self.is_closed && self.decoder.unfinished().is_some()
    }

    pub fn next(&mut self) -> Result<Option<Arrival>, Violation> {
        while let Some(event) = self.decoder.next_event()? {
            match event {
                Decoded::Message(received) if self.stack.transport == Transport::Http => {
                    self.in_http_body.push(received);
                }
                Decoded::Message(received) => {
                    let bytes = self.take_held(received.range.end);
                    return Ok(Some(Arrival { messages: vec![received], bytes, is_last: false }));
                }
                Decoded::HttpEnd { keep_alive } => {
                    self.encoder.http_head = self.decoder.http_head().clone();
                    let messages = std::mem::take(&mut self.in_http_body);
                    let bytes = self.take_held(self.decoder.unit_end());
                    return Ok(Some(Arrival { messages, bytes, is_last: !keep_alive }));
                }
                Decoded::AwaitsContinue => self.awaits_continue = true,
                Decoded::EmptyFrame => {}
            }
        }
        Ok(None)
    }

    fn take_held(&mut self, end: u64) -> Vec<u8> {
        let Some(held) = &mut self.held else { return Vec::new() };
        let count = end.saturating_sub(self.held_from).min(held.len() as u64);
        self.held_from += count;
        held.drain(..count as usize).collect()
    }

    /// The usual form, with all that `received` has beside its values.
    pub fn usual_form(&self, arrival: &Arrival, received: &Received) -> Form {
        let mut form = Form {
            no_version: received.lacks_version(),
            encoding: Some(received.encoding),
            envelope: Some(received.envelope.clone()),
            ..Form::default()
        };
        // A body that ended with its connection is written with a length, which does not say so.
        form.http.close = arrival.is_last && !self.decoder.http_start().is_version_1_0;
        form
    }

    /// The bytes that carry `arrival` on, with its messages as they were written.
    pub fn unchanged(&mut self, arrival: Arrival) -> Vec<u8> {
        match &arrival.messages[..] {
            [received] if self.stack.transport != Transport::Http => {
                let form = self.usual_form(&arrival, received);
                let sequence = received.message.head.sequence;
                let sealed = self.encoder.seal(received.bytes().to_vec(), sequence, &form);
                self.encoder.carry(sealed, &form)
            }
            _ => arrival.bytes,
        }
    }
}
