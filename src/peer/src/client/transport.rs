//! Carries a call's bytes to the server, and the reply's bytes back.

use crate::net::http::{THRIFT_CONTENT, WholeBody, explain, read_body};
use crate::net::reactor::block_on;
use crate::net::{Address, Blocking, Stream};
use crate::options::ClientOptions;
use crate::wire::{frame, read_frame};
use futures::future::{Fuse, FutureExt};
use hyper::client::conn::http1;
use hyper::header::{ACCEPT, CONTENT_TYPE, HOST};
use hyper::{Request, StatusCode, Uri};
use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, ErrorKind};
use std::pin::pin;
use std::time::Duration;

/// Some HTTP servers answer a oneway call with an empty response, and others never do.
const ONEWAY_PATIENCE: Duration = Duration::from_millis(100);

pub enum Transport {
    Buffered(BufReader<Blocking>),
    /// With what is unread of the frames so far: a zlib stream runs on from one to the next.
    Framed(BufReader<Blocking>, VecDeque<u8>),
    Http(Box<Http>),
}

impl Transport {
    pub fn new(stream: Stream, options: &ClientOptions, timeout: Duration) -> io::Result<Self> {
        if options.common.is_http() {
            return Ok(Self::Http(Box::new(Http::new(stream, options, timeout)?)));
        }
        let stream = Blocking::buffered(stream, Some(timeout));
        Ok(match options.common.is_framed() {
            true => Self::Framed(stream, VecDeque::new()),
            false => Self::Buffered(stream),
        })
    }

    pub fn is_open(&self) -> bool {
        match self {
            Self::Buffered(_) | Self::Framed(..) => true,
            Self::Http(http) => http.sender.is_ready(),
        }
    }

    /// Sends `call`, and gives the place to read its reply from.
    pub fn exchange(&mut self, call: Vec<u8>) -> thrift::Result<&mut dyn BufRead> {
        match self {
            Self::Buffered(stream) => {
                stream.get_mut().send(&call)?;
                Ok(stream)
            }
            Self::Framed(stream, received) => {
                stream.get_mut().send(&frame(&call)?)?;
                received.extend(read_frame(stream)?.unwrap_or_default());
                Ok(received)
            }
            Self::Http(http) => {
                http.post(call, http.timeout)?;
                Ok(&mut http.received)
            }
        }
    }

    /// Should the server reply, the next call finds that reply in place of its own.
    pub fn send_oneway(&mut self, call: Vec<u8>) -> io::Result<()> {
        let http = match self {
            Self::Buffered(stream) => return stream.get_mut().send(&call),
            Self::Framed(stream, _) => return stream.get_mut().send(&frame(&call)?),
            Self::Http(http) => http,
        };
        let unread = http.received.len();
        match http.post(call, ONEWAY_PATIENCE) {
            Err(error) if error.kind() == ErrorKind::TimedOut => Ok(()),
            Ok(()) if http.received.len() > unread => {
                Err(io::Error::other("the server replied to a oneway call"))
            }
            outcome => outcome,
        }
    }
}

pub struct Http {
    sender: http1::SendRequest<WholeBody>,
    connection: Fuse<http1::Connection<Stream, WholeBody>>,
    host: String,
    path: Uri,
    timeout: Duration,
    /// The bodies of the responses, as one stream: a zlib stream runs on from one to the next.
    received: VecDeque<u8>,
}

impl Http {
    fn new(stream: Stream, options: &ClientOptions, timeout: Duration) -> io::Result<Self> {
        // Several Thrift libraries match header names by case.
        let handshake = http1::Builder::new().title_case_headers(true).handshake(stream);
        let (sender, connection) =
            block_on(Some(timeout), async { handshake.await.map_err(explain) })?;
        let host = Address::Ip { host: options.common.host.clone(), port: options.common.port };
        Ok(Self {
            sender,
            connection: connection.fuse(),
            host: host.to_string(),
            path: options.http_path.clone(),
            timeout,
            received: VecDeque::new(),
        })
    }

    fn post(&mut self, call: Vec<u8>, timeout: Duration) -> io::Result<()> {
        let request = Request::post(&self.path)
            .header(HOST, &self.host)
            .header(CONTENT_TYPE, THRIFT_CONTENT)
            .header(ACCEPT, THRIFT_CONTENT)
            .body(WholeBody(call))
            .map_err(io::Error::other)?;
        let Self { sender, connection, .. } = self;
        let mut exchange = pin!(async {
            let response = sender.send_request(request).await.map_err(explain)?;
            let status = response.status();
            if status != StatusCode::OK && status != StatusCode::NO_CONTENT {
                return Err(io::Error::other(format!("HTTP status {status}")));
            }
            let body = read_body(response.into_body()).await?;
            // This settles whether the connection stays open, which `is_open` then tells.
            let _ = sender.ready().await;
            Ok(body)
        });
        let with_connection = std::future::poll_fn(|context| {
            // The connection does the I/O, and hands any error of its own to the exchange.
            let _ = connection.poll_unpin(context);
            exchange.as_mut().poll(context)
        });
        let body = block_on(Some(timeout), with_connection)?;
        self.received.extend(body);
        Ok(())
    }
}
