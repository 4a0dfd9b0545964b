//! From messages to one direction of a connection.

use crate::transport::zlib::Deflater;
use crate::transport::{frame, header, http};
use crate::{Encoding, Envelope, Form, Header, HttpHead, Message, Stack, Transport};
use flate2::FlushCompress;

pub struct Encoder {
    stack: Stack,
    /// That of each HTTP message from now on.
    pub http_head: HttpHead,
    deflater: Option<Deflater>,
}

impl Encoder {
    /// `host` and `path` serve only for HTTP.
    pub fn for_calls(stack: Stack, host: &str, path: &str) -> Self {
        Self { http_head: HttpHead::request(host, path), ..Self::for_replies(stack) }
    }

    pub fn for_replies(stack: Stack) -> Self {
        Self { stack, http_head: HttpHead::response(), deflater: stack.zlib.then(Deflater::new) }
    }

    /// The bytes to send for `message`. The three steps are public for those who change or join
    /// what passes between them.
    pub fn encode(&mut self, message: &Message, form: &Form) -> Vec<u8> {
        let bytes = self.encoding(form).encode(message, form);
        let sealed = self.seal(bytes, message.head.sequence, form);
        self.carry(sealed, form)
    }

    pub fn encoding(&self, form: &Form) -> Encoding {
        form.encoding.filter(|_| self.stack.header).unwrap_or(self.stack.encoding)
    }

    /// Puts an encoded message into the header protocol's envelope, if the stack has that.
    pub fn seal(&self, message: Vec<u8>, sequence: i32, form: &Form) -> Vec<u8> {
        let seal = |header| header::seal(header, self.encoding(form), sequence, &message);
        match (self.stack.header, &form.envelope) {
            (false, _) | (true, Some(Envelope::None)) => message,
            (true, Some(Envelope::Frame)) => frame::write(&message),
            (true, Some(Envelope::Header(header))) => seal(header),
            (true, None) => seal(&Header::default()),
        }
    }

    /// The bytes that end the zlib stream, if the stack has one.
    pub fn end_stream(&mut self) -> Vec<u8> {
        let ending = self.deflater.take().map(|mut it| it.deflate(&[], FlushCompress::Finish));
        ending.unwrap_or_default()
    }

    /// Compresses `sealed`, and makes it one frame or HTTP message, as far as the stack has those.
    pub fn carry(&mut self, sealed: Vec<u8>, form: &Form) -> Vec<u8> {
        let bytes = match &mut self.deflater {
            Some(deflater) if !sealed.is_empty() && form.extra_flushes => {
                let (first, second) = sealed.split_at(sealed.len() / 2);
                let halves = [(first, FlushCompress::Sync), (second, FlushCompress::Full)];
                halves.map(|(half, flush)| deflater.deflate(half, flush)).concat()
            }
            Some(deflater) if !sealed.is_empty() => deflater.deflate(&sealed, FlushCompress::Sync),
            _ => sealed,
        };
        match self.stack.transport {
            Transport::Buffered => bytes,
            Transport::Framed if form.empty_frame_first => {
                [&[][..], &bytes].map(frame::write).concat()
            }
            Transport::Framed if form.negative_frame_length => {
                [&(bytes.len() as i32).wrapping_neg().to_be_bytes(), &bytes[..]].concat()
            }
            Transport::Framed => frame::write(&bytes),
            Transport::Http => http::write(&self.http_head, &bytes, form.http),
        }
    }
}
