//! Calls and replies over one connection, with a limit on every wait.

use crate::connection::{
    Connection, ConnectionError, LEAVING_PAUSE, SPLIT_PAUSE, pieces, seal, shown_bytes,
};
use crate::net::{Address, Stream, tls};
use crate::options::ClientOptions;
use crate::output::warn;
use std::io;
use std::time::Duration;
use thrift_cross_conformance::{Leaving, Manner, Outgoing, Point};
use thrift_cross_wire::service::show;
use thrift_cross_wire::{
    Decoded, Decoder, Direction, Encoder, HttpStart, Kind, Received, Violation,
};

/// Silence is counted in these, so that a pause of the whole run counts as one at most.
const TICK: Duration = Duration::from_millis(100);
const TICKS_A_SECOND: u32 = 10;
const TICKS_OF_SILENCE: u32 = 2;
/// When a silent server is first named, in case the client is killed before it gives up.
const TICKS_TO_WARN: u32 = 2 * TICKS_A_SECOND;

/// Why there is no reply.
#[derive(Debug, thiserror::Error)]
pub enum Trouble {
    #[error(transparent)]
    Violation(#[from] Violation),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("the server was silent for {seconds} s")]
    Silence { seconds: f64 },
    #[error("the server hung up with no reply")]
    HungUp,
    #[error("expected a reply, found an empty frame")]
    EmptyFrame,
    #[error("expected a reply, found an HTTP response with no body")]
    EmptyResponse,
    #[error("expected nothing after the reply, found {0}")]
    Surplus(String),
    #[error("the server replied to a oneway call")]
    ReplyToOneway(String),
    #[error("the response says that the server closes the connection")]
    Closes,
    #[error("the server gave a result for a call that was cut short: {0}")]
    ResultOfCutCall(String),
    #[error("expected 100 Continue, found a last response or the end of the connection")]
    NoContinue,
    #[error("this connection cannot be reset: {0}")]
    CannotReset(io::Error),
}

impl From<ConnectionError> for Trouble {
    fn from(error: ConnectionError) -> Self {
        match error {
            ConnectionError::Violation(violation) => Self::Violation(violation),
            ConnectionError::Io(error) => Self::Io(error),
        }
    }
}

pub struct Link {
    connection: Connection,
    most_ticks: u32,
    /// What the client waits for.
    subject: &'static str,
    /// A server that refuses a call may hang up before it has read all of it, and still reply.
    send_error: Option<io::Error>,
    pub last_sequence: i32,
    /// Of the latest oneway call, to know a late reply by.
    pub oneway_sequence: Option<i32>,
    /// False once it is known that the server takes no more requests on this connection.
    pub is_open: bool,
}

impl Link {
    pub fn connect(options: &ClientOptions, tls: Option<&tls::Config>) -> Result<Self, Trouble> {
        let common = &options.common;
        let seconds = options.timeout.get();
        let socket = common.address().connect(Duration::from_secs(seconds.into()))?;
        let stream = Stream::new(socket, tls)?;
        stream.set_timeout(Some(TICK))?;
        let host = Address::Ip { host: common.host.clone(), port: common.port }.to_string();
        let connection = Connection::new(
            stream,
            Decoder::new(common.stack(), Direction::Replies),
            Encoder::for_calls(common.stack(), &host, &options.http_path),
        );
        let mut link = Self {
            connection,
            most_ticks: seconds.saturating_mul(TICKS_A_SECOND),
            subject: "the TLS handshake",
            send_error: None,
            last_sequence: 0,
            oneway_sequence: None,
            is_open: true,
        };
        link.wait(link.most_ticks, |it| Ok(it.stream.handshake()?))?;
        Ok(link)
    }

    /// Sends the calls in one write, unless they are to be split. Gives their bytes.
    pub fn send(
        &mut self,
        method: &'static str,
        calls: &[Outgoing],
    ) -> (Vec<u8>, Result<(), Trouble>) {
        self.subject = method;
        let carry = |call: &Outgoing| {
            let sealed = seal(&self.connection.encoder, call);
            self.connection.encoder.carry(sealed, &call.form)
        };
        let joined = |first: Vec<u8>, second| [first, second].concat();
        let mut bytes = calls.iter().map(carry).reduce(joined).unwrap_or_default();
        if let Some(leaving) = calls.iter().find_map(|call| call.leaving) {
            bytes.truncate(leaving.point.cut(&bytes).len());
        }
        self.is_open &= !calls.iter().any(|call| call.form.http.version_1_0);
        let sent = match calls.iter().any(|call| call.form.http.expects_continue) {
            true => self.send_body_when_asked(&bytes),
            false => self.send_bytes(&bytes, calls.iter().any(|call| call.is_split)),
        };
        (bytes, sent)
    }

    fn send_body_when_asked(&mut self, request: &[u8]) -> Result<(), Trouble> {
        const END_OF_HEAD: &[u8] = b"\r\n\r\n";
        let end = request.windows(END_OF_HEAD.len()).position(|it| it == END_OF_HEAD);
        let (head, body) = request.split_at(end.map_or(0, |at| at + END_OF_HEAD.len()));
        self.send_bytes(head, false)?;
        // The decoder reads past an interim response, so that it shows only once the wait is over.
        let is_asked = self.wait(self.most_ticks, |it| match it.next_event() {
            Err(error) if error.is_timeout() && it.decoder.http_start().status == Some(100) => {
                Ok(true)
            }
            other => other.map(|_| false),
        })?;
        if is_asked { self.send_bytes(body, false) } else { Err(Trouble::NoContinue) }
    }

    fn send_bytes(&mut self, bytes: &[u8], is_split: bool) -> Result<(), Trouble> {
        for mut piece in pieces(bytes, is_split) {
            match self.wait(self.most_ticks, |it| Ok(it.send(&mut piece)?)) {
                Ok(()) if is_split => std::thread::sleep(SPLIT_PAUSE),
                Ok(()) => {}
                Err(Trouble::Io(error)) => {
                    self.send_error = Some(error);
                    break;
                }
                Err(other) => return Err(other),
            }
        }
        Ok(())
    }

    /// Does all that comes before the connection is dropped.
    pub fn prepare_to_leave(&mut self, leaving: Leaving) -> Result<(), Trouble> {
        self.is_open = false;
        match leaving.manner {
            Manner::Close => {}
            Manner::Reset => {
                self.connection.stream.reset_when_dropped().map_err(Trouble::CannotReset)?;
            }
            Manner::HalfClose => {
                self.connection.stream.close_for_writing();
                // A server need not close its own half, so silence is no fault.
                if let Ok(Some(Decoded::Message(reply))) = self.next_event(self.most_ticks / 3)
                    && reply.message.head.kind == Kind::Reply
                    && leaving.point == Point::WithinMessage
                {
                    return Err(Trouble::ResultOfCutCall(show(&reply.message)));
                }
            }
        }
        // The reply to a whole call should find the connection gone.
        if leaving.point != Point::AfterMessage {
            std::thread::sleep(LEAVING_PAUSE);
        }
        Ok(())
    }

    pub fn http_start(&self) -> HttpStart {
        self.connection.decoder.http_start()
    }

    pub fn receive(&mut self) -> Result<Received, Trouble> {
        match self.next_event(self.most_ticks)? {
            Some(Decoded::Message(reply))
                if Some(reply.message.head.sequence) == self.oneway_sequence =>
            {
                Err(reply_to_oneway(&reply))
            }
            Some(Decoded::Message(received)) => Ok(received),
            Some(Decoded::EmptyFrame) => Err(Trouble::EmptyFrame),
            Some(Decoded::HttpEnd { .. } | Decoded::AwaitsContinue) => Err(Trouble::EmptyResponse),
            None => Err(self.send_error.take().map_or(Trouble::HungUp, Trouble::Io)),
        }
    }

    /// Fails if anything has come with the last reply, in its frame, its body or behind it.
    pub fn expect_no_more(&mut self) -> Result<(), Trouble> {
        while let Some(event) = self.connection.decoder.next_event()? {
            match event {
                Decoded::HttpEnd { keep_alive } => self.is_open &= keep_alive,
                Decoded::Message(more) => return Err(Trouble::Surplus(shown_bytes(more.bytes()))),
                Decoded::EmptyFrame | Decoded::AwaitsContinue => {
                    return Err(Trouble::Surplus("an empty frame".to_owned()));
                }
            }
        }
        match self.connection.decoder.unfinished() {
            Some(more) => Err(Trouble::Surplus(shown_bytes(more.bytes))),
            None => Ok(()),
        }
    }

    /// Waits for the response to a oneway call over HTTP, which must have no body.
    ///
    /// Some servers never send one. Unless it is `required`, the client soon closes its half of the
    /// connection: such a server then hangs up, while one with a late reply still delivers it.
    pub fn await_empty_response(&mut self, required: bool) -> Result<(), Trouble> {
        let mut event = self.next_event(if required { self.most_ticks } else { 1 });
        if !required && matches!(event, Err(Trouble::Silence { .. })) {
            self.is_open = false;
            self.connection.stream.close_for_writing();
            event = self.next_event(TICKS_TO_WARN.min(self.most_ticks) - 1);
        }
        match event {
            Ok(Some(Decoded::HttpEnd { keep_alive })) => self.is_open &= keep_alive,
            Ok(Some(Decoded::Message(reply))) => return Err(reply_to_oneway(&reply)),
            Ok(Some(_)) => return Err(Trouble::EmptyFrame),
            Ok(None) if required => return Err(Trouble::HungUp),
            // The server may take the closed half for a broken request, and say so.
            Err(_) if !self.is_open && self.connection.decoder.unfinished().is_none() => {}
            Err(Trouble::Violation(violation)) if !self.is_open && violation.message.is_none() => {}
            Ok(None) => self.is_open = false,
            Err(trouble) => return Err(trouble),
        }
        Ok(())
    }

    /// An asynchronous server may reply to a oneway call after it has answered the next.
    pub fn await_silence(&mut self) -> Result<(), Trouble> {
        match self.next_event(TICKS_OF_SILENCE) {
            Ok(Some(Decoded::Message(reply))) => Err(reply_to_oneway(&reply)),
            Ok(Some(_)) => Err(Trouble::EmptyFrame),
            Err(violation @ Trouble::Violation(_)) => Err(violation),
            // If it has hung up, the next call finds that.
            _ => Ok(()),
        }
    }

    /// What has come of a reply that is not whole.
    pub fn received_so_far(&self) -> String {
        match self.connection.decoder.unfinished().map(|it| it.bytes) {
            Some([]) => "the start of an HTTP response".to_owned(),
            Some(bytes) => format!("{} bytes: {}", bytes.len(), shown_bytes(bytes)),
            None => "nothing".to_owned(),
        }
    }

    fn next_event(&mut self, most_ticks: u32) -> Result<Option<Decoded>, Trouble> {
        self.wait(most_ticks, Connection::next_event)
    }

    fn wait<T>(
        &mut self,
        most_ticks: u32,
        mut work: impl FnMut(&mut Connection) -> Result<T, ConnectionError>,
    ) -> Result<T, Trouble> {
        let mut silent_ticks = 0;
        while silent_ticks < most_ticks {
            let moved_before = self.connection.bytes_moved;
            match work(&mut self.connection) {
                Err(error) if error.is_timeout() => {}
                outcome => return Ok(outcome?),
            }
            silent_ticks =
                if self.connection.bytes_moved == moved_before { silent_ticks + 1 } else { 1 };
            if silent_ticks == TICKS_TO_WARN && silent_ticks < most_ticks {
                let so_far = self.received_so_far();
                warn(format_args!("still waiting for {}; received so far: {so_far}", self.subject));
            }
        }
        Err(Trouble::Silence { seconds: f64::from(most_ticks) / f64::from(TICKS_A_SECOND) })
    }
}

fn reply_to_oneway(reply: &Received) -> Trouble {
    Trouble::ReplyToOneway(show(&reply.message))
}
