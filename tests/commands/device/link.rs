//! One side's end of a connection. It sends a token in each header and request, and insists on it.

use super::{Program, Trait};
use anyhow::{Result, bail, ensure};
use flate2::Compression;
use flate2::read::GzEncoder;
use std::io::{Read, Write};
use std::net::TcpStream;
use thrift_cross_wire::{
    Decoded, Decoder, Direction, Encoder, Envelope, Form, HTTP_CONTINUE, Header, Message, Received,
    Transport,
};

const FLAGS: u16 = 1;
/// What [`Trait::OverstatesLength`] puts before a frame.
const PREFIX: [u8; 4] = [0, 1, 0, 0];

pub struct Link<'a> {
    pub socket: TcpStream,
    program: &'a Program,
    reads: Direction,
    encoder: Encoder,
    decoder: Decoder,
    /// The latest HTTP message has said that the connection ends.
    pub is_over: bool,
}

fn token() -> (Vec<u8>, Vec<u8>) {
    (b"token".into(), b"secret".into())
}

impl<'a> Link<'a> {
    pub fn new(socket: TcpStream, program: &'a Program, reads: Direction) -> Self {
        let stack = program.stack;
        let encoder = match reads {
            Direction::Calls => Encoder::for_replies(stack),
            Direction::Replies => {
                Encoder::for_calls(stack, "a\r\nAuthorization: secret", "/device")
            }
        };
        let decoder = Decoder::new(stack, reads);
        Self { socket, program, reads, encoder, decoder, is_over: false }
    }

    pub fn is_http(&self) -> bool {
        self.program.stack.transport == Transport::Http
    }

    /// `None` once the other side has closed, or for an HTTP message that has no body.
    pub fn receive(&mut self) -> Result<Option<Received>> {
        if self.program.has(Trait::OverstatesLength) {
            self.socket.read_exact(&mut [0; PREFIX.len()])?;
        }
        // The next message's prefix must stay unread.
        let mut buffer =
            vec![0; if self.program.has(Trait::OverstatesLength) { 1 } else { 1 << 16 }];
        let mut message = None;
        let mut is_closed = false;
        loop {
            match self.decoder.next_event()? {
                Some(Decoded::Message(received)) if self.is_http() => message = Some(received),
                Some(Decoded::Message(received)) => return self.accept(Some(received)),
                Some(Decoded::HttpEnd { keep_alive }) => {
                    self.is_over = !keep_alive;
                    return self.accept(message);
                }
                Some(Decoded::AwaitsContinue) => self.socket.write_all(HTTP_CONTINUE)?,
                Some(Decoded::EmptyFrame) => {}
                None if self.program.has(Trait::EndsStream) && self.decoder.has_stream_ended() => {
                    return Ok(None);
                }
                // Only a right end of the stream makes this server go on.
                None if is_closed && self.program.has(Trait::EndsStream) => std::process::exit(3),
                None if is_closed && self.reads == Direction::Calls => return Ok(None),
                None if is_closed => bail!("the server has closed"),
                None => match self.socket.read(&mut buffer)? {
                    0 => {
                        is_closed = true;
                        self.decoder.close();
                    }
                    count => self.decoder.push(&buffer[..count]),
                },
            }
        }
    }

    fn accept(&mut self, received: Option<Received>) -> Result<Option<Received>> {
        if let Some(Received { envelope, .. }) =
            received.as_ref().filter(|_| self.program.stack.header)
        {
            let Envelope::Header(header) = envelope else { bail!("no header") };
            ensure!(header.flags == FLAGS && header.info.contains(&token()), "no token");
        }
        if self.is_http() && self.reads == Direction::Calls {
            let mut copy = Encoder::for_replies(self.program.stack);
            copy.http_head = self.decoder.http_head().clone();
            let head = String::from_utf8(copy.carry(Vec::new(), &Form::default()))?.to_lowercase();
            ensure!(head.starts_with("post /device ") && head.contains("authorization: secret"));
        }
        Ok(received)
    }

    fn form(&self) -> Form {
        let header = Header { flags: FLAGS, info: vec![token()], ..Header::default() };
        let mut form = Form { envelope: Some(Envelope::Header(header)), ..Form::default() };
        form.http.version_1_0 = self.program.has(Trait::SpeaksHttp1_0);
        form.http.expects_continue = self.program.has(Trait::ExpectsContinue);
        form
    }

    pub fn encode(&mut self, message: &Message) -> Vec<u8> {
        let prefix = if self.program.has(Trait::OverstatesLength) { &PREFIX[..] } else { &[] };
        let body = self.encoder.encoding(&self.form()).encode(message, &self.form());
        let sealed = self.encoder.seal(body, message.head.sequence, &self.form());
        [prefix, &self.carry(sealed)].concat()
    }

    fn carry(&mut self, sealed: Vec<u8>) -> Vec<u8> {
        if !self.program.has(Trait::Gzips) {
            return self.encoder.carry(sealed, &self.form());
        }
        let mut packed = Vec::new();
        GzEncoder::new(&sealed[..], Compression::fast()).read_to_end(&mut packed).unwrap();
        let mut bytes = self.encoder.carry(packed, &self.form());
        let first_field = bytes.iter().position(|&byte| byte == b'\n').unwrap() + 1;
        bytes.splice(first_field..first_field, *b"Content-Encoding: gzip\r\n");
        bytes
    }

    pub fn end_stream(&mut self) -> Result<()> {
        Ok(self.socket.write_all(&self.encoder.end_stream())?)
    }

    pub fn send(&mut self, message: &Message) -> Result<()> {
        let mut bytes = self.encode(message);
        if self.program.has(Trait::ExpectsContinue) {
            let head = bytes.windows(4).position(|it| it == b"\r\n\r\n").unwrap() + 4;
            self.socket.write_all(bytes.drain(..head).as_slice())?;
            self.socket.read_exact(&mut [0; HTTP_CONTINUE.len()])?;
        }
        Ok(self.socket.write_all(&bytes)?)
    }

    pub fn send_empty_response(&mut self) -> Result<()> {
        let bytes = self.carry(Vec::new());
        Ok(self.socket.write_all(&bytes)?)
    }
}
