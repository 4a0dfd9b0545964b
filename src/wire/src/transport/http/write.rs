//! Writes requests and responses.

use crate::{HttpForm, NameCase};

pub const HTTP_CONTINUE: &[u8] = b"HTTP/1.1 100 Continue\r\n\r\n";
const THRIFT: &str = "application/x-thrift";

/// A request for `host_and_path`, or without those a response.
pub(crate) fn write(
    host_and_path: Option<&(String, String)>,
    body: &[u8],
    form: HttpForm,
) -> Vec<u8> {
    let mut out = Vec::with_capacity(body.len() + 200);
    let mut fields = Vec::new();
    let version = if form.version_1_0 { "HTTP/1.0" } else { "HTTP/1.1" };
    let body = form.page.map_or(body, str::as_bytes);
    match host_and_path {
        Some((host, path)) => {
            out.extend(format!("POST {path} {version}\r\n").as_bytes());
            fields.extend([("Host", host.as_str()), ("Accept", THRIFT)]);
            fields.extend(form.cookies.then_some(("Cookie", "session=1; route=a")));
            fields.extend(form.expects_continue.then_some(("Expect", "100-continue")));
        }
        None => {
            out.extend(if form.interim_response { HTTP_CONTINUE } else { b"" });
            out.extend(format!("{version} {}\r\n", form.status.unwrap_or("200 OK")).as_bytes());
            if form.cookies {
                let values = ["session=1; Path=/; HttpOnly", "route=a; Max-Age=3600"];
                fields.extend(values.map(|value| ("Set-Cookie", value)));
            }
        }
    }
    let length = body.len().to_string();
    let long_value = "x".repeat(2000 * usize::from(form.extra_fields));
    fields.push(("Content-Type", if form.page.is_some() { "text/html" } else { THRIFT }));
    fields.extend(match form.chunk_bytes {
        Some(_) => Some(("Transfer-Encoding", "chunked")),
        None if form.no_length => None,
        None => Some(("Content-Length", form.length.unwrap_or(&length))),
    });
    if form.extra_fields {
        fields.extend([("X-Content-Length", "1"), ("X-Empty", ""), ("X-Long", &long_value)]);
    }
    fields.extend(form.close.then_some(("Connection", "close")));
    write_fields(&mut out, &fields, form);
    match form.chunk_bytes {
        Some(size) => write_chunks(&mut out, body, size.max(1), form),
        None => out.extend_from_slice(body),
    }
    out
}

fn write_fields(out: &mut Vec<u8>, fields: &[(&str, &str)], form: HttpForm) {
    for (name, value) in fields {
        out.extend(name.bytes().map(|letter| match form.names {
            NameCase::Title => letter,
            NameCase::Lower => letter.to_ascii_lowercase(),
            NameCase::Upper => letter.to_ascii_uppercase(),
        }));
        out.extend([if form.tight_fields { ":" } else { ": " }, value, "\r\n"].concat().as_bytes());
    }
    out.extend(b"\r\n");
}

fn write_chunks(out: &mut Vec<u8>, body: &[u8], size: usize, form: HttpForm) {
    let extension = if form.chunk_extras { ";note=1" } else { "" };
    for chunk in body.chunks(size) {
        out.extend(format!("{:x}{extension}\r\n", chunk.len()).as_bytes());
        out.extend([chunk, b"\r\n"].concat());
    }
    out.extend(b"0\r\n");
    write_fields(out, form.chunk_extras.then_some(("X-Note", "1")).as_slice(), form);
}

/// A last response to a request that could not be read, with `reason` as its body.
pub fn http_refusal(reason: &str) -> Vec<u8> {
    let mut out = b"HTTP/1.1 400 Bad Request\r\n".to_vec();
    let length = reason.len().to_string();
    let fields = [("Content-Length", length.as_str()), ("Connection", "close")];
    write_fields(&mut out, &fields, HttpForm::default());
    out.extend(reason.as_bytes());
    out
}
