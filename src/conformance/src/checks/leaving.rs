//! A side that leaves at a bad time. The specifications are silent on all of it.

use crate::Manner::{self, Close, HalfClose, Reset};
use crate::Point::{self, AfterMessage, AfterReply, AfterTwoBytes, BeforeMessage, WithinMessage};
use crate::{Check, Leaving, OfClient, Outgoing, Step, values};

const OF_SERVERS: &str = "thrift-rpc.md, Message exchange; THRIFT-1149";
const OF_CLIENTS: &str = "thrift-rpc.md, Message exchange";
/// A server's checks open up to thirty connections, each perhaps with a TLS handshake.
const SECONDS: u32 = 10;
const MID_CALL: [Point; 3] = [BeforeMessage, AfterTwoBytes, WithinMessage];

pub(super) const CHECKS: &[Check] = &[
    Check::should(
        "client-closes",
        "After a client has closed its connection before or within a call, the next is served.",
        OF_SERVERS,
    )
    .timeout(SECONDS)
    .server(|| leaving_at(Close, &MID_CALL)),
    Check::should(
        "client-resets",
        "After a client has reset its connection, at any point of a call, the next is served.",
        OF_SERVERS,
    )
    .needs(&["client-closes"])
    .timeout(SECONDS)
    .server(|| leaving_at(Reset, &[&[AfterReply, AfterMessage], &MID_CALL[..]].concat())),
    // To close with bytes unread is to reset.
    Check::should(
        "client-half-closes",
        "A call that ends early gets no result, and after a client has stopped sending the next is served.",
        OF_SERVERS,
    )
    .needs(&["client-resets"])
    .timeout(SECONDS)
    .server(|| leaving_at(HalfClose, &[WithinMessage, AfterMessage])),
    Check::should(
        "client-abandons-reply",
        "After a client has closed its connection with a large reply still to come, the next is served.",
        OF_SERVERS,
    )
    .needs(&["client-resets", "large-strings"])
    .timeout(SECONDS)
    .server(|| {
        let leaving = Leaving { manner: Close, point: AfterMessage };
        values::large_strings().into_iter().flat_map(|step| then_next_client(step, leaving)).collect()
    }),
    Check::should(
        "server-closes",
        "A client fails when the server closes the connection in place of a reply.",
        OF_CLIENTS,
    )
    .varying(|out| leave(out, Close, BeforeMessage))
    .client(OfClient::Notices),
    Check::should(
        "cut-reply",
        "A client fails when the server closes the connection within a reply.",
        OF_CLIENTS,
    )
    .needs(&["server-closes"])
    .varying(|out| leave(out, Close, WithinMessage))
    .client(OfClient::Notices),
    Check::should(
        "server-resets",
        "A client fails when the server resets the connection within a reply.",
        OF_CLIENTS,
    )
    .needs(&["cut-reply"])
    .varying(|out| leave(out, Reset, WithinMessage))
    .client(OfClient::Notices),
];

fn leave(out: &mut Outgoing, manner: Manner, point: Point) {
    out.leaving = Some(Leaving { manner, point });
}

fn leaving_at(manner: Manner, points: &[Point]) -> Vec<Step> {
    // The text is long enough for the cut to fall within it.
    let call = || Step::string(values::ESCAPED);
    points.iter().flat_map(|&point| then_next_client(call(), Leaving { manner, point })).collect()
}

/// A server may answer one more client before it gets round to the one that has left.
fn then_next_client(step: Step, leaving: Leaving) -> [Step; 3] {
    [step.leaving(leaving), Step::plain(1), Step::plain(2)].map(Step::on_new_connection)
}
