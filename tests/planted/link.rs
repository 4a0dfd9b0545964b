//! One side's end of a connection, with the flaws that either side can have.

use super::{Flaw, Habit, Plan, hang};
use anyhow::{Result, bail};
use std::io::{Read, Write};
use std::sync::Once;
use std::time::Duration;
use std::{process, thread};
use thrift_cross_wire::{
    Decoded, Decoder, Direction, Encoder, Form, HttpForm, Kind, Message, Received, Stack, Value,
};

pub trait Socket: Read + Write + Send {}
impl<T: Read + Write + Send> Socket for T {}

pub struct Link<'a> {
    pub socket: Box<dyn Socket>,
    plan: &'a Plan,
    encoder: Encoder,
    decoder: Decoder,
    form: Form,
}

impl<'a> Link<'a> {
    pub fn new(socket: Box<dyn Socket>, plan: &'a Plan, stack: Stack, reads: Direction) -> Self {
        let encoder = match reads {
            Direction::Calls => Encoder::for_replies(stack),
            Direction::Replies => Encoder::for_calls(stack, "localhost", "/"),
        };
        let form = Form {
            no_version: plan.has(Habit::OldHead),
            http: HttpForm {
                chunk_bytes: plan.has(Habit::Chunked).then_some(1000),
                ..HttpForm::default()
            },
            ..Form::default()
        };
        let decoder = Decoder::new(stack, reads).with_optional_version();
        Self { socket, plan, encoder, decoder, form }
    }

    /// `None` once the other side has closed.
    pub fn receive(&mut self) -> Result<Option<Received>> {
        let mut buffer = [0; 1 << 14];
        loop {
            match self.decoder.next_event()? {
                Some(Decoded::Message(received)) => return Ok(Some(received)),
                Some(_) => {}
                None => match self.socket.read(&mut buffer)? {
                    0 => return Ok(None),
                    count => self.decoder.push(&buffer[..count]),
                },
            }
        }
    }

    pub fn send_empty_http_body(&mut self) -> Result<()> {
        let bytes = self.encoder.carry(Vec::new(), &self.form);
        Ok(self.socket.write_all(&bytes)?)
    }

    pub fn send(&mut self, mut message: Message, flaw: Option<Flaw>) -> Result<()> {
        static FIRST: Once = Once::new();
        if self.plan.has(Habit::Slow) {
            FIRST.call_once(|| thread::sleep(Duration::from_secs(2)));
        }
        flaw.inspect(|&flaw| spoil(&mut message, flaw));
        let bytes = self.encode(&message, flaw);
        let middle = if self.plan.has(Habit::SplitWrites) { bytes.len() / 2 } else { 0 };
        self.socket.write_all(&bytes[..middle])?;
        self.socket.write_all(&bytes[middle..])?;
        if flaw == Some(Flaw::HalfThenClose) {
            bail!("the connection is given up");
        }
        if flaw == Some(Flaw::StopsReading) {
            hang();
        }
        Ok(())
    }

    fn encode(&mut self, message: &Message, flaw: Option<Flaw>) -> Vec<u8> {
        let mut bytes = self.encoder.encoding(&self.form).encode(message, &self.form);
        match flaw {
            Some(Flaw::SpoiledStart) => bytes[0] = 0xfe,
            Some(Flaw::NoEnd) => bytes.truncate(bytes.len() - 1),
            _ => {}
        }
        let sealed = self.encoder.seal(bytes, message.head.sequence, &self.form);
        let mut bytes = match flaw {
            Some(Flaw::Uncompressed) => sealed,
            Some(Flaw::Twice) => self.encoder.carry(sealed.repeat(2), &self.form),
            Some(Flaw::Flood) => self.encoder.carry(sealed.repeat(3_000_000), &self.form),
            _ => self.encoder.carry(sealed, &self.form),
        };
        match flaw {
            Some(Flaw::HalfThenClose) => bytes.truncate(bytes.len() / 3),
            Some(Flaw::LongFrame) => bytes[1] += 1,
            Some(Flaw::StrayBytes) => bytes.extend([0xfe; 8]),
            Some(Flaw::WrongHttp) if bytes.starts_with(b"POST") => {
                bytes[..4].copy_from_slice(b"HEAD")
            }
            Some(Flaw::WrongHttp) => bytes[b"HTTP/1.1 ".len()] = b'5',
            _ => {}
        }
        bytes
    }
}

fn spoil(message: &mut Message, flaw: Flaw) {
    let is_call = message.head.kind == Kind::Call;
    match flaw {
        Flaw::WrongType => message.body = Value::record([(i16::from(is_call), Value::I16(7))]),
        Flaw::WrongSequence => message.head.sequence = message.head.sequence.wrapping_add(100),
        Flaw::WrongName => message.head.name = "testByte".into(),
        Flaw::WrongKind => message.head.kind = if is_call { Kind::Reply } else { Kind::Call },
        _ => {}
    }
}

/// Carries out a flaw that ends the conversation, if it is one.
pub fn break_off(flaw: Option<Flaw>) -> Result<()> {
    match flaw {
        Some(Flaw::Close) => bail!("1:Type 16 not recognized"),
        Some(Flaw::Exit) => process::exit(4),
        Some(Flaw::Crash) => process::abort(),
        Some(Flaw::Hang) => hang(),
        _ => Ok(()),
    }
}
