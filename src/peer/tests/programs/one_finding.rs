//! One fault of a server breaks one check, however many others come across it.

use crate::conformance::conclude_of_flawed_server;
use crate::flawed::Flaw::{self, *};
use crate::support::{contains, run};
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use thrift_cross_conformance::Check;
use thrift_cross_vocabulary::Conclusion;
use thrift_cross_wire::{Stack, Value};

fn conclude(check: &Check, flaw: Flaw) -> Conclusion {
    conclude_on("binary", check, flaw)
}

fn conclude_on(protocol: &str, check: &Check, flaw: Flaw) -> Conclusion {
    let stack = Stack::named(protocol, "buffered").unwrap();
    let flags = format!("--protocol={protocol} --check={}", check.name);
    conclude_of_flawed_server(check, stack, flaw, &flags)
}

/// Of each check of a server on binary and buffered.
struct Table(BTreeMap<&'static str, Conclusion>);

impl Table {
    fn of(flaw: Flaw) -> Self {
        let stack = Stack::named("binary", "buffered").unwrap();
        let checks = Check::all().filter(|it| it.of_server.is_some() && it.applies_to(stack));
        Self(checks.map(|check| (check.name, conclude(check, flaw))).collect())
    }

    fn names(&self, is_it: impl Fn(&Conclusion) -> bool) -> Vec<&'static str> {
        self.0.iter().filter(|(_, it)| is_it(it)).map(|(name, _)| *name).collect()
    }

    fn broken(&self) -> Vec<&'static str> {
        self.names(|it| matches!(it, Conclusion::Failed(_) | Conclusion::BrokeShould(_)))
    }
}

fn blocked_by(name: &str) -> Conclusion {
    Conclusion::BlockedBy(name.into())
}

fn without_sign(value: Value) -> Value {
    if let Value::I8(number) = value { Value::I8(number & i8::MAX) } else { value }
}

#[test]
fn a_wrong_integer_blocks_the_calls_that_hold_one_and_leaves_the_others_to_judge_by() {
    let table = Table::of(Misreads(without_sign));
    assert_eq!(table.broken(), ["integers"]);
    assert_eq!(table.0["structs"], blocked_by("integers"));
    assert_eq!(table.0["split-bytes"], Conclusion::AsEnded);
}

#[test]
fn a_wrong_value_in_the_plainest_call_is_no_finding_of_the_checks_that_use_it() {
    let off_by_one = Sends(|reply, _| {
        if reply.head.name == "testI32" {
            *reply = thrift_cross_conformance::wrong_value(reply.clone());
        }
    });
    assert_eq!(Table::of(off_by_one).broken(), ["one-field"]);
}

#[test]
fn a_double_must_be_answered_in_json_too() {
    let on_json = |name, flaw| conclude_on("json", Check::named(name).unwrap(), flaw);
    let chokes = ChokesOnBytes(b"e-7");
    assert!(matches!(on_json("doubles", chokes), Conclusion::Failed(_)));
}

#[test]
fn a_server_that_is_silent_in_the_handshake_has_refused_no_certificate() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let client = run(&format!("client --ssl --check=void --port={port} --timeout=1"));
    client.expect(64, "the server was silent");
    client.expect(64, "NO ANSWER");
}

#[test]
fn a_fault_after_a_nested_struct_is_one_of_structs() {
    let table = Table::of(Writes(b"\0\x08\0\x03", b"\0\x08\0\x0e"));
    assert_eq!(table.broken(), ["structs"]);
}

#[test]
fn a_fault_that_skipping_shares_with_reading_is_one_of_reading() {
    let on_empty_map =
        ChokesOnValue(|it| matches!(it, Value::Map(_, entries) if entries.is_empty()));
    assert_eq!(Table::of(on_empty_map).broken(), ["containers"]);
}

#[test]
fn a_reader_that_needs_rising_ids_has_one_finding() {
    let needs_order = ChokesOnValue(|it| !it.fields().is_sorted_by_key(|field| field.0));
    assert_eq!(Table::of(needs_order).broken(), ["fields-out-of-order"]);
}

#[test]
fn a_first_fault_hides_no_second() {
    let both = ChokesOn(|it| contains(&it.raw, "testNest") || it.received.bytes()[2] == 0x5a);
    assert_eq!(Table::of(both).broken(), ["binary-unused-byte", "structs"]);
}

#[test]
fn a_server_that_serves_nothing_passes_nothing() {
    for flaw in [ChokesOn(|_| true), KnowsOnly(|_| false)] {
        let table = Table::of(flaw);
        assert_eq!(table.broken(), ["void"]);
        assert_eq!(table.names(|it| *it != blocked_by("void")), ["void"]);
    }
}

#[test]
fn a_server_that_an_earlier_fault_has_ruined_is_not_blamed_for_what_follows() {
    static IS_RUINED: AtomicBool = AtomicBool::new(false);
    let flaw = ChokesOn(|it| {
        IS_RUINED.fetch_or(contains(&it.raw, "testNest"), Ordering::Relaxed);
        IS_RUINED.load(Ordering::Relaxed)
    });
    let conclusion = |name| {
        IS_RUINED.store(false, Ordering::Relaxed);
        conclude(Check::named(name).unwrap(), flaw)
    };
    assert!(matches!(conclusion("structs"), Conclusion::Failed(_)));
    assert_eq!(conclusion("fields-out-of-order"), blocked_by("structs"));
}

#[test]
fn a_reply_to_a_oneway_call_is_shown() {
    let flaw = AnswersOneway(|_| true);
    let Conclusion::Failed(finding) = conclude(Check::named("oneway").unwrap(), flaw) else {
        panic!("the reply was not found");
    };
    assert_eq!(finding.received, "{}");
}
