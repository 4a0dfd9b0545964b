//! Writes requests and responses.

use super::HttpHead;
use crate::{HttpForm, NameCase};

pub const HTTP_CONTINUE: &[u8] = b"HTTP/1.1 100 Continue\r\n\r\n";
/// No application has cookies of these names, so none of its own is replaced.
const COOKIES: &str = "thrift_cross_session=1; thrift_cross_route=a";
const SET_COOKIES: [&str; 2] =
    ["thrift_cross_session=1; Path=/; HttpOnly", "thrift_cross_route=a; Max-Age=3600"];
const COMMON_IN_REQUESTS: [(&str, &str); 3] = [
    ("User-Agent", "Mozilla/5.0 (X11; Linux x86_64)"),
    ("Accept-Encoding", "identity"),
    ("X-Forwarded-For", "192.0.2.1, 2001:db8::1"),
];
const COMMON_IN_RESPONSES: [(&str, &str); 3] = [
    ("Date", "Sun, 06 Nov 1994 08:49:37 GMT"),
    ("Keep-Alive", "timeout=5, max=1000"),
    ("Access-Control-Expose-Headers", "Content-Length, Transfer-Encoding"),
];

/// A request or a response with this head, but for what `form` changes.
pub(crate) fn write(head: &HttpHead, body: &[u8], form: HttpForm) -> Vec<u8> {
    let mut out = Vec::with_capacity(body.len() + 200);
    let mut fields = Vec::new();
    let version = if form.version_1_0 || head.is_version_1_0 { "HTTP/1.0" } else { "HTTP/1.1" };
    let body = form.page.map_or(body, str::as_bytes);
    match &head.target {
        Some(target) => {
            out.extend([b"POST ", &target[..], b" ", version.as_bytes(), b"\r\n"].concat());
            // A request may have only one such field.
            let adds_cookies = form.cookies && !head.has_field("cookie");
            fields.extend(adds_cookies.then_some(("Cookie", COOKIES)));
            fields.extend(form.expects_continue.then_some(("Expect", "100-continue")));
        }
        None => {
            out.extend(if form.interim_response { HTTP_CONTINUE } else { b"" });
            let status = form.status.map_or(&head.status[..], str::as_bytes);
            out.extend([version.as_bytes(), b" ", status, b"\r\n"].concat());
            if form.cookies {
                fields.extend(SET_COOKIES.map(|value| ("Set-Cookie", value)));
            }
        }
    }
    let length = body.len().to_string();
    let long_value = "x".repeat(2000 * usize::from(form.extra_fields));
    fields.extend(form.page.map(|_| ("Content-Type", "text/html")));
    if form.common_fields {
        fields.extend(if head.target.is_some() { COMMON_IN_REQUESTS } else { COMMON_IN_RESPONSES });
        fields.extend([("Via", "1.1 proxy"), ("Connection", "Keep-Alive")]);
        fields.push(("Content-Type", "application/x-thrift; charset=utf-8"));
    }
    fields.extend(match form.chunk_bytes {
        Some(_) => Some(("Transfer-Encoding", "chunked")),
        None if form.no_length => None,
        None => Some(("Content-Length", form.length.unwrap_or(&length))),
    });
    if form.extra_fields {
        fields.extend([("X-Content-Length", "1"), ("X-Empty", ""), ("X-Long", &long_value)]);
    }
    fields.extend(form.close.then_some(("Connection", "close")));
    for (name, value) in head.fields.iter().filter(|(name, _)| !is_replaced(name, form)) {
        write_field(&mut out, name, value, form);
    }
    write_fields(&mut out, &fields, form);
    match form.chunk_bytes {
        Some(size) => write_chunks(&mut out, body, size.max(1), form),
        None => out.extend_from_slice(body),
    }
    out
}

/// Whether the form, and not the head, decides on this field.
fn is_replaced(name: &[u8], form: HttpForm) -> bool {
    match &name.to_ascii_lowercase()[..] {
        b"content-length" | b"transfer-encoding" | b"content-encoding" => true,
        b"connection" => form.close || form.version_1_0,
        b"content-type" => form.page.is_some() || form.common_fields,
        _ => false,
    }
}

fn write_field(out: &mut Vec<u8>, name: &[u8], value: &[u8], form: HttpForm) {
    out.extend(name.iter().map(|letter| match form.names {
        NameCase::Title => *letter,
        NameCase::Lower => letter.to_ascii_lowercase(),
        NameCase::Upper => letter.to_ascii_uppercase(),
    }));
    let colon = if form.tight_fields { ":" } else { ": " };
    out.extend([colon.as_bytes(), value, b"\r\n"].concat());
}

/// Writes the last fields of a head, and its end.
fn write_fields(out: &mut Vec<u8>, fields: &[(&str, &str)], form: HttpForm) {
    for (name, value) in fields {
        write_field(out, name.as_bytes(), value.as_bytes(), form);
    }
    out.extend(b"\r\n");
}

fn write_chunks(out: &mut Vec<u8>, mut body: &[u8], size: usize, form: HttpForm) {
    let extension = if form.chunk_extras { ";note=1" } else { "" };
    for (index, size) in form.first_chunks.iter().enumerate() {
        let Some(chunk) = body.split_off(..*size) else { break };
        let digits = if index % 2 == 0 { 1 } else { 8 };
        out.extend(format!("{size:0digits$X}{extension}\r\n").as_bytes());
        out.extend([chunk, b"\r\n"].concat());
    }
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
