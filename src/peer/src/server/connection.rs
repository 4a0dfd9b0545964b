//! Carries one connection's calls and replies over its transport.

use super::session::{Session, Turn};
use crate::net::http::{THRIFT_CONTENT, WholeBody, explain, read_body};
use crate::net::reactor::{block_on, yield_now};
use crate::net::{Blocking, READ_BUFFER_BYTES, Stream};
use crate::options::ServerOptions;
use crate::output::{cause, warn};
use crate::wire::{frame, read_frame_async};
use futures::FutureExt;
use futures::io::BufReader;
use hyper::body::Incoming;
use hyper::header::{ALLOW, CONNECTION, CONTENT_TYPE, HeaderValue};
use hyper::{Method, Request, Response, StatusCode};
use std::cell::RefCell;
use std::convert::Infallible;
use std::io::{self, ErrorKind};

/// Serves a connection on a thread that does nothing else meanwhile.
pub fn serve_blocking(stream: Stream, options: &ServerOptions) {
    report(if options.common.is_http() || options.common.is_framed() {
        block_on(None, serve_async(stream, options).map(Ok)).map_err(Into::into)
    } else {
        serve_stream(stream, options)
    });
}

/// Serves a connection whose transport says where each message ends.
pub async fn serve_async(stream: Stream, options: &ServerOptions) {
    report(if options.common.is_http() {
        serve_http(stream, options).await.map_err(Into::into)
    } else {
        serve_frames(stream, options).await
    });
}

fn report(outcome: thrift::Result<()>) {
    if let Err(error) = outcome {
        warn(format_args!("closing a connection: {}", cause(&error)));
    }
}

fn serve_stream(stream: Stream, options: &ServerOptions) -> thrift::Result<()> {
    let mut stream = Blocking::buffered(stream, None);
    let mut session = Session::new(options);
    while let Some(Turn { reply, outcome }) = session.answer_next(&mut stream) {
        let sent = stream.get_mut().send(&reply);
        outcome?;
        sent?;
    }
    Ok(())
}

async fn serve_frames(stream: Stream, options: &ServerOptions) -> thrift::Result<()> {
    let mut stream = BufReader::with_capacity(READ_BUFFER_BYTES, stream);
    let mut session = Session::new(options);
    while let Some(calls) = read_frame_async(&mut stream).await? {
        let Turn { reply, outcome } = session.answer_all(&calls);
        let sent = stream.get_mut().send(&frame(&reply)?).await;
        outcome?;
        sent?;
        yield_now().await;
    }
    Ok(())
}

async fn serve_http(stream: Stream, options: &ServerOptions) -> io::Result<()> {
    let session = RefCell::new(Session::new(options));
    let service = hyper::service::service_fn(|request| respond(request, &session));
    let mut http = hyper::server::conn::http1::Builder::new();
    // Several Thrift libraries match header names by case.
    http.title_case_headers(true).half_close(true);
    http.serve_connection(stream, service).await.map_err(explain)
}

async fn respond(
    request: Request<Incoming>,
    session: &RefCell<Session<'_>>,
) -> Result<Response<WholeBody>, Infallible> {
    if request.method() != Method::POST {
        let error = format!("a Thrift call is a POST, not a {}", request.method());
        let mut response = refusal(StatusCode::METHOD_NOT_ALLOWED, &error.into());
        response.headers_mut().insert(ALLOW, HeaderValue::from_static("POST"));
        return Ok(response);
    }
    let turn = match read_body(request.into_body()).await {
        Ok(calls) => session.borrow_mut().answer_all(&calls),
        Err(error) if error.kind() == ErrorKind::FileTooLarge => {
            return Ok(refusal(StatusCode::PAYLOAD_TOO_LARGE, &error.into()));
        }
        Err(error) => Turn { reply: Vec::new(), outcome: Err(error.into()) },
    };
    let mut response = match &turn.outcome {
        Ok(()) => Response::new(WholeBody(turn.reply)),
        Err(error) if turn.reply.is_empty() => return Ok(refusal(StatusCode::BAD_REQUEST, error)),
        // The reply is an exception, which a Thrift client reads only after status 200.
        Err(error) => refusal(StatusCode::OK, error).map(|_| WholeBody(turn.reply)),
    };
    response.headers_mut().insert(CONTENT_TYPE, THRIFT_CONTENT);
    Ok(response)
}

/// A last response, with the reason as its body.
fn refusal(status: StatusCode, error: &thrift::Error) -> Response<WholeBody> {
    let reason = cause(error);
    warn(format_args!("closing a connection: {reason}"));
    let mut response = Response::new(WholeBody(format!("{reason}\n").into_bytes()));
    *response.status_mut() = status;
    response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
    response
}
