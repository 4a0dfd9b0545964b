//! What a server takes up to a limit, and refuses beyond it.

use crate::values::{containers_of, spread};
use crate::variations::add_nested_field;
use crate::{Check, Expect, Step};
use thrift_cross_wire::{MAX_MESSAGE_BYTES, Value};

const RECURSION: &str = "thrift-tconfiguration.md, RecursionLimit";
/// As in the flags below.
const LIMIT: i32 = 50;

pub(super) const CHECKS: &[Check] = &[
    Check::must(
        "string-limit",
        "With --string-limit=50, a string of 50 bytes is taken and one of 51 is refused.",
        "thrift-tconfiguration.md, Error handling; Apache's feature test limit_string_length",
    )
    .server_flags(&["--string-limit=50"])
    .server(|| at_limit(|size| vec![Step::string("a".repeat(size as usize))])),
    Check::must(
        "container-limit",
        "With --container-limit=50, a list, set or map of 50 elements is taken and one of 51 is refused.",
        "thrift-binary-protocol.md, List and Set; Apache's feature test limit_container_length",
    )
    .server_flags(&["--container-limit=50"])
    .server(|| at_limit(|size| containers_of(&spread(size)))),
    Check::should("deep-nesting", "Structs nested 56 deep are skipped.", RECURSION)
    .needs(&["unknown-nested-fields"])
        .server(|| vec![Step::plain(1).varying(|out| add_nested_field(out, 56))]),
    Check::should("recursion-limit", "Structs nested 200 deep are refused.", RECURSION)
        .server(|| Step::plain(0).varying(|out| add_nested_field(out, 200)).refused()),
    Check::should(
        "large-message",
        "A message of 1 MB is taken.",
        "thrift-tconfiguration.md, MaxMessageSize",
    )
    .needs(&["unknown-fields", "large-strings"])
    .protocols(&["binary", "compact", "header"])
    .server(|| vec![of_bytes(1_000_000).of_kind("large")]),
    Check::should(
        "frame-limit",
        "A frame of more than 16,384,000 bytes is refused.",
        "thrift-rpc.md, Framed vs. unframed transport; thrift-tconfiguration.md, MaxFrameSize",
    )
    .protocols(&["binary"])
    .transports(&["framed"])
    .server(|| of_bytes(MAX_MESSAGE_BYTES).of_kind("large").refused()),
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
    let mut step = Step::plain(1);
    let fields = step.call.arguments.fields().iter().cloned();
    step.call.arguments = Value::record(fields.chain([(2, Value::string("a".repeat(count)))]));
    step
}
