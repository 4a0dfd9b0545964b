//! Encodes and decodes ThriftTest's messages with this crate and with Apache's `thrift` crate, from
//! and to the same values in memory. Run it with `cargo bench -p thrift-cross-wire`.

#[path = "../tests/wire/apache.rs"]
mod apache;

use std::hint::black_box;
use std::time::{Duration, Instant};
use thrift_cross_conformance::usual_calls;
use thrift_cross_wire::service::{Group, Unset};
use thrift_cross_wire::*;

/// Each call that the reference client makes in `group`, and each reply.
fn conversation(group: Group) -> [(Direction, Vec<Message>); 2] {
    let mut calls: Vec<_> = usual_calls(false).into_iter().map(|step| step.call).collect();
    calls.retain(|call| call.method.group == group);
    let reply =
        |call: &service::Call| Some(call.answer(Unset::Zero)?.to_message(call.method.name, 1));
    [
        (Direction::Calls, calls.iter().map(|call| call.to_message(1, false)).collect()),
        (Direction::Replies, calls.iter().filter_map(reply).collect()),
    ]
}

/// The best of many short rounds, which other work on the machine disturbs least.
fn nanoseconds<T, U>(inputs: &[T], mut work: impl FnMut(&T) -> U) -> f64 {
    let mut round = |count: u32| {
        let start = Instant::now();
        (0..count).flat_map(|_| inputs).for_each(|input| drop(black_box(work(black_box(input)))));
        start.elapsed()
    };
    let count =
        (0..20).map(|power| 1 << power).find(|&count| round(count) > Duration::from_micros(300));
    let count = count.unwrap_or(1);
    (0..300).map(|_| round(count)).min().unwrap().as_secs_f64() * 1e9 / f64::from(count)
}

/// Nanoseconds to encode the messages, ours and theirs, and then to decode them.
fn measure(stack: Stack, direction: Direction, messages: &[Message]) -> [f64; 4] {
    let encoding = stack.encoding;
    let form = Form::default();
    let encoded: Vec<_> = messages.iter().map(|it| encoding.encode(it, &form)).collect();
    let mut decoder = Decoder::new(stack, direction);
    [
        nanoseconds(messages, |message| encoding.encode(message, &form)),
        nanoseconds(messages, |message| apache::encode(encoding, message)),
        nanoseconds(&encoded, |bytes| {
            decoder.push(bytes);
            decoder.next_event().unwrap().unwrap()
        }),
        nanoseconds(&encoded, |bytes| apache::decode(encoding, bytes).unwrap()),
    ]
}

fn main() {
    println!(
        "{:20}{:>24}{:>24}{:>8}",
        "microseconds", "encode: ours, theirs", "decode: ours, theirs", "ratio"
    );
    let sum = |a: [f64; 4], b: [f64; 4]| std::array::from_fn(|at| a[at] + b[at]);
    for protocol in ["binary", "compact"] {
        let stack = Stack::named(protocol, "buffered").unwrap();
        let print = |name: &str, times: [f64; 4]| {
            let ratio = (times[1] + times[3]) / (times[0] + times[2]);
            let times = times.map(|time| format!("{:12.1}", time / 1000.0)).concat();
            println!("{protocol:8}{name:12}{times}{ratio:8.2}");
        };
        let of_groups = Group::ALL.map(|group| {
            let [calls, replies] =
                conversation(group).map(|(direction, all)| measure(stack, direction, &all));
            print(group.name(), sum(calls, replies));
            sum(calls, replies)
        });
        print("all", of_groups.into_iter().fold([0.0; 4], sum));
    }
}
