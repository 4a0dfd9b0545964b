//! From one direction of a connection to messages.

use crate::protocol::{Flaw, Parser, Step, Stop};
use crate::transport::zlib::{self, Inflater};
use crate::transport::{Traced, frame, header, http};
use crate::{
    Direction, Encoding, Envelope, Form, Head, Header, InMessage, Kind, Limits, MAX_MESSAGE_BYTES,
    Message, Stack, Transport, Value, Violation, ViolationKind, hex,
};
use std::fmt::Display;
use std::ops::Range;

#[derive(Clone, Debug, PartialEq)]
#[expect(clippy::large_enum_variant, reason = "nearly every event is a message")]
pub enum Decoded {
    Message(Received),
    /// A frame or a header with no message. The specification allows one, but many libraries take
    /// it for the end of the connection.
    EmptyFrame,
    /// An HTTP client waits for [`crate::HTTP_CONTINUE`].
    AwaitsContinue,
    /// An HTTP request or response has ended, after the messages in its body, if there were any.
    HttpEnd {
        keep_alive: bool,
    },
}

/// A well-formed message, and how it came.
#[derive(Clone, Debug, PartialEq)]
pub struct Received {
    pub message: Message,
    pub encoding: Encoding,
    /// Outside the header protocol, always `Envelope::None`.
    pub envelope: Envelope,
    /// Its place on the connection, with its envelope, and its frame or HTTP head. Messages that
    /// share a frame, a body or a compressed piece overlap.
    pub range: Range<u64>,
    /// Of the HTTP message that it came in, if there was one.
    pub http: http::HttpStart,
    bytes: Traced,
    name_at: usize,
    kind_at: usize,
    sequence_at: usize,
    pub(crate) limits: Limits,
}

impl Received {
    /// The message alone, without frames or compression.
    pub fn bytes(&self) -> &[u8] {
        self.bytes.bytes()
    }

    /// A violation at the index `at` of [`Self::bytes`].
    pub fn violation(&self, at: usize, expected: impl Display, found: impl Display) -> Violation {
        let flaw = Flaw::new(ViolationKind::WrongValue, at, expected, found);
        violation_in(&self.bytes, Some(&self.message.head), flaw)
    }

    /// A violation of the message's type.
    pub fn violation_of_kind(&self, expected: impl Display, found: impl Display) -> Violation {
        self.violation(self.kind_at, expected, found)
    }

    pub fn violation_of_name(&self, expected: impl Display) -> Violation {
        self.violation(self.name_at, expected, Value::string(&self.message.head.name))
    }

    /// Whether it has the old head of the binary protocol.
    pub fn lacks_version(&self) -> bool {
        lacks_version(self.encoding, self.bytes())
    }

    /// Checks that it is no longer than the same message in the usual form.
    pub fn check_short_forms(&self) -> Result<(), Violation> {
        let usual = self.encoding.encode(&self.message, &Form::default());
        if self.bytes().len() <= usual.len() {
            return Ok(());
        }
        let at = usual.iter().zip(self.bytes()).take_while(|(one, other)| one == other).count();
        let expected = format_args!("short forms, which make {} bytes", usual.len());
        Err(self.violation(at, expected, format_args!("{} bytes", self.bytes().len())))
    }

    /// Checks that it has the sequence id of its call.
    pub fn check_sequence(&self, of_call: i32) -> Result<(), Violation> {
        match self.message.head.sequence {
            own if own == of_call => Ok(()),
            own => Err(self.violation(
                self.sequence_at,
                format_args!("the sequence id {of_call}"),
                own,
            )),
        }
    }

    /// Checks that a header, if there is one, has the message's own sequence id.
    pub fn check_header_sequence(&self) -> Result<(), Violation> {
        let own = self.message.head.sequence;
        match self.envelope {
            Envelope::Header(Header { sequence: Some(other), .. }) if other != own => Err(
                self.violation(self.sequence_at, format_args!("{own} in the header too"), other)
            ),
            _ => Ok(()),
        }
    }

    /// Where the field of the value at `path` starts, and where the value itself does. The message
    /// is read again for this, so that a right one pays nothing.
    pub(crate) fn locate(&self, path: &[Step]) -> Option<(usize, usize)> {
        Parser::locate(self.encoding, self.bytes(), path)
    }
}

fn violation_in(message: &Traced, head: Option<&Head>, flaw: Flaw) -> Violation {
    let place = InMessage {
        head: head.cloned(),
        bytes: message.bytes().to_vec(),
        offset: flaw.at,
        path: String::new(),
    };
    Violation {
        kind: flaw.kind,
        message: Some(Box::new(place)),
        ..message.violation(flaw.at, flaw.expected, flaw.found)
    }
}

fn lacks_version(encoding: Encoding, message: &[u8]) -> bool {
    encoding == Encoding::Binary && matches!(message, [..0x80, ..])
}

/// The start of something whose end has not arrived.
#[derive(Debug, PartialEq)]
pub struct Unfinished<'a> {
    /// Of a message without frames, once that much has arrived.
    pub head: Option<&'a Head>,
    /// Of the message, frame or HTTP body, or else of a line of HTTP.
    pub bytes: &'a [u8],
}

/// A frame or HTTP body whose messages are being read.
struct Unit {
    range: Range<u64>,
    inflated_bytes: usize,
    last_event: Option<Decoded>,
}

pub struct Decoder {
    stack: Stack,
    direction: Direction,
    /// The three queues: as it arrived, out of its frame or HTTP message, and inflated.
    arrived: Traced,
    compressed: Traced,
    plain: Traced,
    http: http::Reader,
    inflater: Option<Inflater>,
    parser: Parser,
    unit: Option<Unit>,
    /// Where the latest unit ended.
    unit_end: u64,
    total_bytes: u64,
    is_closed: bool,
    /// The specification lets a reader refuse the old head, so a reply that has it fails some clients.
    demands_version: bool,
    violation: Option<Violation>,
}

impl Decoder {
    pub fn new(stack: Stack, direction: Direction) -> Self {
        Self {
            stack,
            direction,
            arrived: Traced::default(),
            compressed: Traced::default(),
            plain: Traced::default(),
            http: http::Reader::new(direction),
            inflater: stack.zlib.then(Inflater::new),
            parser: Parser::default(),
            unit: None,
            unit_end: 0,
            total_bytes: 0,
            is_closed: false,
            demands_version: direction == Direction::Replies,
            violation: None,
        }
    }

    pub fn with_limits(mut self, limits: Limits) -> Self {
        self.parser.limits = limits;
        self
    }

    /// Reads the old head of the binary protocol in replies too, as it always does in calls.
    pub fn with_optional_version(mut self) -> Self {
        self.demands_version = false;
        self
    }

    /// Takes the next bytes, however they are split.
    pub fn push(&mut self, bytes: &[u8]) {
        self.arrived.push(bytes, self.total_bytes, false);
        self.total_bytes += bytes.len() as u64;
    }

    /// Says that no more bytes will come, which makes anything unfinished a violation.
    pub fn close(&mut self) {
        self.is_closed = true;
    }

    /// `None` until more bytes arrive. After a violation the place in the stream is lost, so every
    /// later call gives that violation again.
    pub fn next_event(&mut self) -> Result<Option<Decoded>, Violation> {
        if let Some(violation) = &self.violation {
            return Err(violation.clone());
        }
        self.advance().inspect_err(|violation| self.violation = Some(violation.clone()))
    }

    /// Of the latest HTTP message, which may be an interim response.
    pub fn http_start(&self) -> http::HttpStart {
        self.http.latest_start
    }

    pub fn http_head(&self) -> &http::HttpHead {
        &self.http.latest_head
    }

    /// Whether the sender has ended its zlib stream, as some do before they close.
    pub fn has_stream_ended(&self) -> bool {
        self.inflater.as_ref().is_some_and(Inflater::has_ended)
    }

    /// Where on the connection the latest frame or HTTP message ended.
    pub fn unit_end(&self) -> u64 {
        self.unit_end
    }

    /// What is left once [`Self::next_event`] has given `None`.
    pub fn unfinished(&self) -> Option<Unfinished<'_>> {
        let queues = [self.plain.bytes(), self.http.unfinished_body(), self.arrived.bytes()];
        let bytes = queues.into_iter().find(|bytes| !bytes.is_empty());
        let bytes = bytes.or_else(|| (!self.http.is_between_messages()).then_some(&[]))?;
        Some(Unfinished { head: self.parser.head(), bytes })
    }

    /// Works from the inside out, so that no layer runs far ahead of the one within it.
    fn advance(&mut self) -> Result<Option<Decoded>, Violation> {
        loop {
            if let Some(event) = self.read_message()? {
                return Ok(Some(event));
            }
            if self.inflate()? {
                continue;
            }
            if let Some(unit) = self.unit.take() {
                let is_http = self.stack.transport == Transport::Http;
                self.expect_no_message(if is_http { "the HTTP body" } else { "the frame" })?;
                if unit.last_event.is_some() {
                    return Ok(unit.last_event);
                }
            }
            let (bytes, last_event) = match self.stack.transport {
                Transport::Buffered if self.arrived.is_empty() => break,
                Transport::Buffered => (self.arrived.take_all(), None),
                Transport::Framed => match frame::read(&mut self.arrived)? {
                    Some(payload) if payload.is_empty() => (payload, Some(Decoded::EmptyFrame)),
                    Some(payload) => (payload, None),
                    None => break,
                },
                Transport::Http => match self.http.read(&mut self.arrived, self.is_closed)? {
                    Some(http::Progress::AwaitsContinue) => {
                        return Ok(Some(Decoded::AwaitsContinue));
                    }
                    Some(http::Progress::Body { body, keep_alive }) => {
                        (body, Some(Decoded::HttpEnd { keep_alive }))
                    }
                    None => break,
                },
            };
            if self.stack.transport != Transport::Buffered {
                let end = self.total_bytes - self.arrived.bytes().len() as u64;
                let range = std::mem::replace(&mut self.unit_end, end)..end;
                self.unit = Some(Unit { range, inflated_bytes: 0, last_event });
            }
            if self.stack.zlib { &mut self.compressed } else { &mut self.plain }.append(bytes);
        }
        if self.is_closed { self.expect_nothing().map(|()| None) } else { Ok(None) }
    }

    /// Gives whether it got any further.
    fn inflate(&mut self) -> Result<bool, Violation> {
        let Some(inflater) = &mut self.inflater else { return Ok(false) };
        let count = inflater.step(&mut self.compressed, &mut self.plain)?;
        if let Some(unit) = &mut self.unit {
            unit.inflated_bytes += count.unwrap_or(0);
            if unit.inflated_bytes > MAX_MESSAGE_BYTES {
                return Err(zlib::too_much(unit.range.start));
            }
        }
        Ok(count.is_some())
    }

    fn read_message(&mut self) -> Result<Option<Decoded>, Violation> {
        let Some(&first_byte) = self.plain.bytes().first() else { return Ok(None) };
        let start = self.plain.offset_of(0);
        let bare = if self.stack.header {
            header::bare_encoding(first_byte)
        } else {
            Some(self.stack.encoding)
        };
        let mut received = match bare {
            Some(encoding) => {
                self.check_version(encoding, &self.plain)?;
                match parse(&mut self.parser, self.direction, encoding, &mut self.plain)? {
                    Some(received) => received,
                    None => return Ok(None),
                }
            }
            None => match frame::read(&mut self.plain)? {
                Some(frame) if frame.is_empty() => return Ok(Some(Decoded::EmptyFrame)),
                Some(frame) => match header::open(frame)? {
                    (_, _, payload) if payload.is_empty() => return Ok(Some(Decoded::EmptyFrame)),
                    (envelope, encoding, payload) => {
                        Received { envelope, ..self.read_payload(encoding, payload)? }
                    }
                },
                None => return Ok(None),
            },
        };
        received.http = self.http.latest_start;
        received.range = match (&self.unit, &self.inflater) {
            (Some(unit), _) => unit.range.clone(),
            (None, Some(inflater)) => start..inflater.taken(),
            (None, None) => start..self.total_bytes - self.unread_bytes(),
        };
        Ok(Some(Decoded::Message(received)))
    }

    fn check_version(&self, encoding: Encoding, input: &Traced) -> Result<(), Violation> {
        if !self.demands_version || !lacks_version(encoding, input.bytes()) {
            return Ok(());
        }
        let found = hex(&input.bytes()[..1], 1);
        let flaw = Flaw::new(ViolationKind::Irregular, 0, "the version word 80 01", found);
        Err(violation_in(input, None, flaw))
    }

    fn unread_bytes(&self) -> u64 {
        (self.arrived.bytes().len() + self.plain.bytes().len()) as u64
    }

    fn read_payload(
        &mut self,
        encoding: Encoding,
        mut payload: Traced,
    ) -> Result<Received, Violation> {
        self.check_version(encoding, &payload)?;
        let Some(received) = parse(&mut self.parser, self.direction, encoding, &mut payload)?
        else {
            return Err(self.cut_short(&payload, "the frame"));
        };
        if !payload.is_empty() {
            let found = format!("more: {}", hex(payload.bytes(), 8));
            return Err(payload.violation(0, "the end of the frame after its message", found));
        }
        Ok(received)
    }

    fn cut_short(&self, message: &Traced, by: &str) -> Violation {
        let end = message.bytes().len();
        let found = format!("the end of {by}");
        let flaw = Flaw::new(ViolationKind::Malformed, end, "the rest of the message", found);
        violation_in(message, self.parser.head(), flaw)
    }

    fn expect_no_message(&self, at_end_of: &str) -> Result<(), Violation> {
        match self.plain.bytes() {
            [] => Ok(()),
            bytes @ [first, ..] if self.stack.header && header::bare_encoding(*first).is_none() => {
                let found = format_args!("the end of {at_end_of}");
                Err(self.plain.violation(bytes.len(), frame::lacking(&self.plain), found))
            }
            _ => Err(self.cut_short(&self.plain, at_end_of)),
        }
    }

    fn expect_nothing(&self) -> Result<(), Violation> {
        self.expect_no_message("the connection")?;
        let expected = match self.stack.transport {
            _ if self.unfinished().is_none() => return Ok(()),
            Transport::Http => "the rest of an HTTP message".to_owned(),
            _ => frame::lacking(&self.arrived),
        };
        Err(Violation::new(self.total_bytes, expected, "the end of the connection"))
    }
}

/// Takes one message off the front of `input`, if all of it is there.
fn parse(
    parser: &mut Parser,
    direction: Direction,
    encoding: Encoding,
    input: &mut Traced,
) -> Result<Option<Received>, Violation> {
    let whole = match parser.parse(encoding, input.bytes()) {
        Ok(whole) => whole,
        Err(Stop::Incomplete) => return Ok(None),
        Err(Stop::Flawed(flaw)) => return Err(violation_in(input, parser.head(), *flaw)),
    };
    let received = Received {
        encoding,
        envelope: Envelope::None,
        range: 0..0,
        http: http::HttpStart::default(),
        bytes: input.take(whole.length),
        name_at: whole.head.name_at,
        kind_at: whole.head.kind_at,
        sequence_at: whole.head.sequence_at,
        limits: parser.limits,
        message: Message { head: whole.head.head, body: whole.body },
    };
    let expected = match (direction, received.message.head.kind) {
        (Direction::Calls, Kind::Reply | Kind::Exception) => "a call",
        (Direction::Replies, Kind::Call | Kind::Oneway) => "a reply",
        _ => return Ok(Some(received)),
    };
    let found = format_args!("a message of type {:?}", received.message.head.kind);
    Err(received.violation_of_kind(expected, found).of_kind(ViolationKind::Malformed))
}
