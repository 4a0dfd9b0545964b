//! What HTTP clients, servers and proxies send, beyond the little that Thrift's own do.

use crate::{Check, OfClient, Step};
use thrift_cross_wire::{Received, Violation};

const HTTP: &[&str] = &["http"];
const ERROR_STATUS: &str = "RFC 9110, section 15.6";

pub(super) const CHECKS: &[Check] = &[
    Check::must(
        "http-request-head",
        "A request's target is a path, and in HTTP/1.1 it has one Host field.",
        "RFC 9112, sections 3.2 and 3.2.1",
    )
    .transports(HTTP)
    .client(OfClient::Writes(|call| Some(check_request_head(call)))),
    Check::must(
        "http-cookies",
        "A request may have a Cookie field, and a response several Set-Cookie fields.",
        "RFC 9110, sections 2.2 and 5.3; RFC 6265, section 3; THRIFT-5467",
    )
    .transports(HTTP)
    .accepted(|out| out.form.http.cookies = true),
    Check::should(
        "http-common-fields",
        "Fields such as Date, Via and Connection: Keep-Alive are read past, and Content-Type may have a parameter.",
        "RFC 9110, sections 5.1, 7.6 and 8.3.1",
    )
    .needs(&["http-unusual-fields"])
    .transports(HTTP)
    .accepted(|out| out.form.http.common_fields = true),
    Check::must(
        "http-expect-continue",
        "A server of HTTP/1.1 meets Expect: 100-continue with a response, and does not wait for the body.",
        "RFC 9110, section 10.1.1",
    )
    .transports(HTTP)
    .only_http_1_1()
    .may_hang()
    .varying(|out| out.form.http.expects_continue = true)
    .server(|| vec![Step::plain(1), Step::plain(2)]),
    Check::must(
        "http-no-reason",
        "A client takes a status line that has no reason phrase.",
        "RFC 9112, section 4",
    )
    .transports(HTTP)
    .varying(|out| out.form.http.status = Some("200 "))
    .client(OfClient::Accepts),
    Check::must(
        "http-body-until-close",
        "A client takes a body that has no length, and ends with the connection.",
        "RFC 9112, section 6.3, rule 8",
    )
    .needs(&["http-connection-close"])
    .transports(HTTP)
    .varying(|out| {
        out.form.http.no_length = true;
        out.form.http.close = true;
    })
    .client(OfClient::Accepts),
    Check::should(
        "http-version-1-0",
        "A message of HTTP/1.0, as from some proxies, is taken, and is the last on its connection.",
        "RFC 9112, sections 2.3 and 9.3",
    )
    .needs(&["http-connection-close"])
    .transports(HTTP)
    .accepted(|out| out.form.http.version_1_0 = true),
    Check::should(
        "http-error-status",
        "A client fails when the status is 500, whatever the body.",
        ERROR_STATUS,
    )
    .transports(HTTP)
    .varying(|out| out.form.http.status = Some("500 Internal Server Error"))
    .client(OfClient::Notices),
    Check::should(
        "http-error-page",
        "A client fails when it gets a proxy's error page in place of a reply.",
        ERROR_STATUS,
    )
    .transports(HTTP)
    .varying(|out| {
        out.form.http.status = Some("502 Bad Gateway");
        out.form.http.page = Some("<html><body>Bad Gateway</body></html>\n");
    })
    .client(OfClient::Notices),
];

fn check_request_head(call: &Received) -> Result<(), Violation> {
    let head = call.http;
    if !head.has_path {
        Err(call.violation(0, "a request whose target starts with /", "another target"))
    } else if head.host_fields != 1 && !head.is_version_1_0 {
        Err(call.violation(0, "a request with one Host field", head.host_fields))
    } else {
        Ok(())
    }
}
