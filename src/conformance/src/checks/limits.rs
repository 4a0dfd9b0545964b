//! What a side takes up to a limit, and refuses beyond it.

use crate::values::{containers_of, sample_nest, spread};
use crate::variations::{add_last, add_to_result, nested_structs, returns_value};
use crate::{Check, Expect, OfClient, Outgoing, Step};
use thrift_cross_wire::{Encoding, Form, MAX_MESSAGE_BYTES, Message, Type, Value};

const RECURSION: &str = "thrift-tconfiguration.md, RecursionLimit";
const MESSAGE_SIZE: &str = "thrift-tconfiguration.md, MaxMessageSize";
/// Some libraries read JSON a byte at a time, which would take too long.
const NOT_JSON: &[&str] = &["binary", "compact", "header"];
const MEGABYTE: usize = 1_000_000;
/// As in the flags below.
const LIMIT: i32 = 50;

pub(super) const CHECKS: &[Check] = &[
    Check::should(
        "string-limit",
        "With --string-limit=50, a string of 50 bytes is taken and one of 51 is refused.",
        "thrift-tconfiguration.md, Error handling; Apache's feature test limit_string_length",
    )
    .needs(&["one-field"])
    .server_flags(&["--string-limit=50"])
    .server(|| at_limit(|size| vec![Step::string("a".repeat(size as usize))])),
    Check::should(
        "string-limit-in-bytes",
        "With --string-limit=50, a character counts for as many bytes as it has.",
        "thrift-binary-protocol.md, String encoding; Apache's feature test limit_string_length",
    )
    .needs(&["string-limit"])
    .server_flags(&["--string-limit=50"])
    .server(|| {
        let of_size = |size: i32| Step::string("€".repeat(16) + &"a".repeat(size as usize - 48));
        // What comes back is a matter for `unicode`, whose own strings are over the limit.
        [vec![of_size(LIMIT).expecting(Expect::AnyResult)], of_size(LIMIT + 1).refused()].concat()
    }),
    Check::must(
        "container-limit",
        "With --container-limit=50, a list, set or map of 50 elements is taken and one of 51 is refused.",
        "thrift-binary-protocol.md, List and Set; Apache's feature test limit_container_length",
    )
    .needs(&["one-field"])
    .server_flags(&["--container-limit=50"])
    .server(|| at_limit(|size| containers_of(&spread(size)))),
    Check::should("deep-nesting", "Structs nested 56 deep are skipped.", RECURSION)
        .needs(&["unknown-nested-fields"])
        .server(|| vec![Step::plain(1).varying(|out| add_last(out, nested_structs(56)))])
        .varying(|out| add_to_result(out, nested_structs(56)))
        .client(OfClient::Accepts),
    Check::should("recursion-limit", "Structs nested 200 deep are refused.", RECURSION)
        .needs(&["unknown-nested-fields"])
        .server(|| Step::plain(0).varying(|out| add_last(out, nested_structs(200))).refused())
        .varying(|out| add_to_result(out, nested_structs(200)))
        .client(OfClient::Notices),
    Check::should(
        "recursion-limit-edge",
        "Structs nested 64 deep with the arguments are taken, and 65 deep without them are refused.",
        RECURSION,
    )
    .needs(&["deep-nesting", "recursion-limit"])
    .server(|| {
        let empty_nest = (1..65).fold(Value::record([]), |inner, _| Value::record([(1, inner)]));
        let taken = Step::plain(1).varying(|out| add_last(out, nested_structs(63)));
        [vec![taken], Step::plain(0).with_unknown_argument(empty_nest).refused()].concat()
    }),
    Check::should("deep-containers", "Lists, sets and maps nested 56 deep are skipped.", RECURSION)
        .needs(&["deep-nesting"])
        .protocols(NOT_JSON)
        .server(|| nested_containers(56)),
    Check::should(
        "container-recursion-limit",
        "Lists, sets and maps nested 200 deep are refused.",
        RECURSION,
    )
    .needs(&["recursion-limit"])
    .protocols(NOT_JSON)
    .server(|| nested_containers(200).into_iter().flat_map(Step::refused).collect()),
    Check::should("large-message", "A message of 1 MB is taken.", MESSAGE_SIZE)
        .needs(&["integers", "unknown-fields", "large-strings"])
        .protocols(NOT_JSON)
        .server(|| vec![of_bytes(MEGABYTE).of_kind("large")])
        .varying(|out| pad_result(out, MEGABYTE))
        .first_replies(1)
        .client(OfClient::Accepts),
    Check::should(
        "frame-limit",
        "A frame of more than 16,384,000 bytes is refused.",
        "thrift-rpc.md, Framed vs. unframed transport; thrift-tconfiguration.md, MaxFrameSize",
    )
    .protocols(&["binary"])
    .transports(&["framed"])
    .server(|| [of_bytes(MAX_MESSAGE_BYTES).of_kind("large"), of_frame(MAX_MESSAGE_BYTES + 1)].map(Step::refused).concat())
    .varying(|out| pad_result(out, MAX_MESSAGE_BYTES))
    .first_replies(1)
    .client(OfClient::Notices),
    Check::must(
        "many-calls",
        "The 300th call on a connection is answered as the first is: no depth or count builds up.",
        "thrift-rpc.md, Message exchange; thrift-tconfiguration.md, RecursionLimit",
    )
    .needs(&["unknown-nested-fields"])
    .timeout(20)
    .server(|| {
        let skipped = |out: &mut Outgoing| add_last(out, Value::list(Type::Struct, [nested_structs(2)]));
        vec![sample_nest().varying(skipped); 300]
    }),
    // A client makes few calls, so its replies have to be larger to reach the sum.
    Check::should(
        "many-large-messages",
        "The limit of 100 MB is on a message: a connection carries 110 calls of 1 MB, or 28 replies of 4 MB.",
        "thrift-tconfiguration.md, MaxMessageSize; THRIFT-5492",
    )
    .needs(&["large-message"])
    .protocols(NOT_JSON)
    .transports(&["buffered", "framed", "http"])
    .timeout(30)
    .server(|| vec![of_bytes(MEGABYTE).of_kind("large"); 110])
    .varying(|out| pad_result(out, 4 * MEGABYTE))
    .first_replies(28)
    .client(OfClient::Accepts),
    Check::should(
        "largest-frame",
        "A frame or HTTP body of 16,384,000 bytes is taken.",
        "thrift-rpc.md, Framed vs. unframed transport; thrift-tconfiguration.md, MaxFrameSize",
    )
    // A client has had other replies before, which a limit on their sum would count.
    .needs(&["many-large-messages"])
    .timeout(30)
    .protocols(&["binary"])
    .transports(&["framed", "http"])
    .server(|| vec![of_frame(MAX_MESSAGE_BYTES)])
    .varying(|out| {
        if returns_value(out) {
            let mut padded = out.clone();
            pad_result(&mut padded, 0);
            pad_result(out, MAX_MESSAGE_BYTES - binary_size(&padded.message));
        }
    })
    .first_replies(1)
    .client(OfClient::Accepts),
    Check::should(
        "header-largest-frame",
        "A header's frame of 16,384,000 bytes is taken, and one nearly as large is sent back.",
        "HeaderFormat.md, PADDING; thrift-tconfiguration.md, MaxFrameSize",
    )
    .needs(&["large-message"])
    .protocols(&["header"])
    .transports(&["buffered"])
    .timeout(20)
    .server(|| {
        const HEADER_BYTES: usize = 14;
        /// A server's own header may be longer.
        const ROOM: usize = 4096;
        let echoed = Step::string("a".repeat(MAX_MESSAGE_BYTES - ROOM)).of_kind("large");
        vec![of_frame(MAX_MESSAGE_BYTES - HEADER_BYTES), echoed]
    }),
];

/// A server that takes ten times its limit may not know the flag, which breaks only a *should*.
fn at_limit(of_size: fn(i32) -> Vec<Step>) -> Vec<Step> {
    let refused = |size| of_size(size).into_iter().map(|step| step.expecting(Expect::Refusal));
    let far_over = refused(10 * LIMIT).take(1).map(Step::advisory);
    let taken = [LIMIT - 1, LIMIT].into_iter().flat_map(of_size);
    taken.chain(far_over).chain(refused(LIMIT + 1)).chain([Step::plain(1)]).collect()
}

/// In a field that is skipped, so that no server prints it or sends it back.
fn of_bytes(count: usize) -> Step {
    Step::plain(1).with_unknown_argument(Value::string("a".repeat(count)))
}

/// A call that has exactly this many bytes in the binary protocol.
fn of_frame(count: usize) -> Step {
    of_bytes(count - binary_size(&of_bytes(0).call.to_message(1, false))).of_kind("large")
}

fn binary_size(message: &Message) -> usize {
    Encoding::Binary.encode(message, &Form::default()).len()
}

fn pad_result(out: &mut Outgoing, count: usize) {
    if returns_value(out) {
        add_last(out, Value::string("a".repeat(count)));
    }
}

/// A call for each place where a container can hold another. JSON has no way to write such a key.
fn nested_containers(depth: usize) -> Vec<Step> {
    let wrappers: [fn(Value) -> Value; 4] = [
        |inner| Value::list(inner.wire_type(), [inner]),
        |inner| Value::set(inner.wire_type(), [inner]),
        |inner| Value::map(Type::I8, inner.wire_type(), [(Value::I8(1), inner)]),
        |inner| Value::map(inner.wire_type(), Type::I8, [(inner, Value::I8(1))]),
    ];
    let nested = |wrap: fn(Value) -> Value| (0..depth).fold(Value::I8(1), |inner, _| wrap(inner));
    wrappers.map(nested).map(|it| Step::plain(0).with_unknown_argument(it)).into()
}
