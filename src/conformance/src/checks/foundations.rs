//! What every other check takes for granted.

use super::messages::STREAMS;
use crate::{Check, Expect, OfClient, Step};

pub(super) const CHECKS: &[Check] = &[
    Check::must(
        Check::USUAL_REPLIES,
        "A client passes when every reply is right and in the usual form.",
        "thrift-rpc.md, Message exchange",
    )
    .also_multiplexed()
    .client(OfClient::Sends(|_| Some(Ok(())))),
    Check::must(
        Check::VOID,
        "A call without arguments has an empty struct, and so has a void reply.",
        "thrift-rpc.md, Request struct",
    )
    .also_multiplexed()
    .server(|| vec![void()]),
    Check::must(
        "successive-calls",
        "A server answers one call after another on a connection.",
        "thrift-rpc.md, Message exchange",
    )
    .also_multiplexed()
    .transports(STREAMS)
    .server(|| vec![void(), void(), void()]),
    Check::must(
        "http-keep-alive",
        "A server that does not say that it closes takes the next call on the same connection, as it should.",
        "RFC 9112, section 9.3",
    )
    .also_multiplexed()
    .transports(&["http"])
    .server(|| vec![void(), void(), void().expecting(Expect::AnswerAndKeepAlive).advisory()]),
];

fn void() -> Step {
    Step::call("testVoid", [])
}
