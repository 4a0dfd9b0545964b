//! Names, sequence ids, kinds of message, and their order.

use crate::values;
use crate::{Check, Expect, OfClient, Outgoing, Step};
use thrift_cross_wire::service::{Method, Reply};
use thrift_cross_wire::{Kind, Received, Value, Violation};

const MESSAGE: &str = "thrift-rpc.md, Message";
const MULTIPLEXED: &[&str] = &["multi", "multic", "multij", "multih"];
/// Over HTTP, each call waits for the response to the one before.
pub(super) const STREAMS: &[&str] = &["buffered", "framed", "zlib"];

pub(super) const CHECKS: &[Check] = &[
    Check::must(
        "large-sequence-ids",
        "A reply has its call's sequence id, up to the largest i32.",
        "SequenceNumbers.md, rules 1 and 3",
    )
    .also_multiplexed()
    .server(|| numbered(&[127, 128, 255, 256, 32_768, 65_536, 1 << 28, 1 << 30, i32::MAX])),
    Check::must(
        "negative-sequence-ids",
        "A sequence id may be negative.",
        "SequenceNumbers.md, rule 1; THRIFT-4405",
    )
    .needs(&["large-sequence-ids"])
    .also_multiplexed()
    .server(|| numbered(&[-1, -2, -129, i32::MIN])),
    Check::must(
        "repeated-sequence-ids",
        "A server takes sequence ids that stay at zero, fall or repeat.",
        "SequenceNumbers.md, rule 5 and last paragraph",
    )
    .server(|| numbered(&[0, 0, 9, 3, 3, 0])),
    Check::must(
        "declared-exceptions",
        "A declared exception is the one field of a message of type Reply.",
        "thrift-rpc.md, Response struct",
    )
    .needs(&["structs"])
    .also_multiplexed()
    .server(values::declared_exceptions),
    Check::must(
        "undeclared-exception",
        "An undeclared exception is a TApplicationException, with the call's name and sequence id.",
        "thrift-rpc.md, Message; SequenceNumbers.md, rule 3",
    )
    .needs(&["ascii"])
    .also_multiplexed()
    .server(|| values::undeclared_exception().into_iter().map(|step| step.numbered(77)).collect()),
    Check::must(
        "bare-exception",
        "A client takes a TApplicationException that has no message, and a type that it does not know.",
        "thrift-rpc.md, Response struct",
    )
    .varying(|out| {
        if out.message.head.kind == Kind::Exception {
            out.message.body = Value::record([(2, Value::I32(99))]);
        }
    })
    .client(OfClient::Accepts),
    Check::must(
        "unknown-method",
        "An unknown method gets a TApplicationException, and the connection should live on.",
        "thrift-rpc.md, Response struct; elixir-thrift issue 543",
    )
    .needs(&["unknown-fields"])
    .also_multiplexed()
    .server(|| {
        let unknown = unknown_method().numbered(77).expecting(Expect::Exception(None));
        vec![Step::plain(1), unknown, Step::plain(2).advisory()]
    }),
    Check::should(
        "unknown-method-type",
        "The exception for an unknown method has the type 1.",
        "thrift-rpc.md, Response struct",
    )
    .needs(&["unknown-method"])
    .server(|| vec![unknown_method().expecting(Expect::Exception(Some(Reply::UNKNOWN_METHOD)))]),
    Check::should("empty-method-name", "A name may be empty, and is then an unknown method.", MESSAGE)
    .needs(&["unknown-method"])
        .server(empty_name),
    Check::must(
        "multiplexed-services",
        "Calls named SERVICE:METHOD reach two services over one connection.",
        MESSAGE,
    )
    .protocols(MULTIPLEXED)
    .server(|| values::second_service().into_iter().flat_map(around).collect()),
    Check::should("unknown-service", "An unknown service is refused, and the server lives on.", MESSAGE)
        .protocols(MULTIPLEXED)
        .server(|| Step::plain(0).varying(|out| out.message.head.name.insert_str(0, "No")).refused()),
    Check::must("oneway", "A oneway call gets no reply, and a client waits for none.", MESSAGE)
        .also_multiplexed()
        .transports(STREAMS)
        .server(|| around(Step::oneway()))
        .client(OfClient::Sends(calls_oneway)),
    Check::should("oneway-type", "A client sends a oneway call with the type Oneway.", MESSAGE)
        .client(OfClient::Writes(|call| {
            calls_oneway(call).map(|_| match call.message.head.kind {
                Kind::Oneway => Ok(()),
                _ => Err(call.violation_of_kind("the type Oneway", "Call")),
            })
        })),
    Check::should(
        "oneway-as-call",
        "A oneway method gets no reply when an older client sends it with the type Call.",
        MESSAGE,
    )
    .server(|| around(Step::oneway().varying(|out| out.message.head.kind = Kind::Call))),
    Check::must(
        "unknown-oneway",
        "A message of type Oneway gets no reply even if its method is unknown.",
        MESSAGE,
    )
    .needs(&["unknown-method", "oneway"])
    .also_multiplexed()
    .server(|| {
        // The server may hang up, or give an HTTP error, as long as it sends no message.
        vec![Step::plain(1), Step::oneway().varying(rename).advisory(), Step::plain(2).advisory()]
    }),
    Check::should("reply-to-server", "A server refuses a message of type Reply.", MESSAGE)
        .server(|| Step::plain(0).varying(|out| out.message.head.kind = Kind::Reply).refused()),
    Check::must(
        "back-to-back",
        "A call that arrives together with the oneway call before it is answered.",
        "thrift-rpc.md, Message exchange; thrifty issue 368",
    )
    .transports(STREAMS)
    .also_multiplexed()
    .server(|| vec![Step::oneway().joined_to_next(), Step::oneway().joined_to_next(), Step::plain(1)]),
    Check::should(
        "pipelining",
        "Calls that arrive together are all answered, in any order.",
        "SequenceNumbers.md, first paragraph; thrift-rpc.md, Message exchange",
    )
    .needs(&["back-to-back"])
    .transports(STREAMS)
    .also_multiplexed()
    .server(|| vec![Step::plain(1).joined_to_next(), Step::string("sample").joined_to_next(), Step::plain(3)]),
    Check::must(
        "split-bytes",
        "Bytes may arrive split anywhere, within a frame's length too.",
        "thrift-rpc.md, Message exchange; thrifty issue 368; THRIFT-3801",
    )
    .accepted(|out| out.is_split = true)
    .also_multiplexed()
    .server(|| {
        // Only the first calls go byte by byte, so integers, a double and a string come first.
        let first = vec![
            Step::plain(1),
            Step::call("testI64", [Value::I64(i64::MAX)]),
            Step::call("testDouble", [Value::double(-250.0)]),
            Step::string(values::SHORT_UNICODE),
        ];
        [first, values::sample()].concat()
    }),
];

pub(super) fn numbered(sequences: &[i32]) -> Vec<Step> {
    sequences.iter().map(|&sequence| Step::plain(1).numbered(sequence)).collect()
}

/// The call after `step` shows that the connection is still in step.
pub(super) fn around(step: Step) -> Vec<Step> {
    vec![Step::plain(1), step, Step::plain(2)]
}

pub(super) fn empty_name() -> Vec<Step> {
    let nameless = Step::plain(0).varying(|out| out.message.head.name.clear());
    around(nameless.expecting(Expect::Exception(None)))
}

fn rename(out: &mut Outgoing) {
    out.message.head.name += "Unknown";
}

/// With an argument, which the server has to skip.
fn unknown_method() -> Step {
    Step::string("to be skipped").varying(rename)
}

pub(super) fn calls_oneway(call: &Received) -> Option<Result<(), Violation>> {
    Method::called(&call.message.head.name, true)?.is_oneway.then_some(Ok(()))
}
