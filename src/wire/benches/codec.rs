//! Encodes and decodes ThriftTest's messages with this crate and with Apache's `thrift` crate, from
//! and to the same values in memory. Run it with `cargo bench -p thrift-cross-wire`.

#[path = "../tests/wire/apache.rs"]
mod apache;

use std::hint::black_box;
use std::time::{Duration, Instant};
use thrift_cross_wire::service::{Call, xtruct};
use thrift_cross_wire::*;

fn calls() -> Vec<Message> {
    let numbers = || (0..1500).map(|index| Value::I32((750 - index) * 1_000_003));
    let xtructs = (0..100).map(|index| xtruct("Goodbye4", 4, index, -1 << 40));
    let users = Value::map(Type::I32, Type::I64, [(Value::I32(5), Value::I64(5))]);
    let nest = [(1, Value::I8(1)), (2, xtruct("Zero", 1, -3, -5)), (3, Value::I32(5))];
    let names =
        (0..20).map(|index| (Value::string(format!("key {index}")), Value::string("value")));
    [
        ("testI64", Value::I64(-1 << 35)),
        ("testNest", Value::record(nest)),
        ("testStringMap", Value::map(Type::String, Type::String, names)),
        ("testInsanity", Value::record([(1, users), (2, Value::list(Type::Struct, xtructs))])),
        ("testList", Value::list(Type::I32, numbers())),
        ("testMap", Value::map(Type::I32, Type::I32, numbers().zip(numbers()))),
        ("testBinary", Value::binary(vec![7; 70_000])),
    ]
    .map(|(name, argument)| Call::new(name, [argument]).unwrap().to_message(1, false))
    .into()
}

/// The best of many short rounds, which other work on the machine disturbs least.
fn nanoseconds<T>(mut work: impl FnMut() -> T) -> f64 {
    let mut round = |count: u32| {
        let start = Instant::now();
        (0..count).for_each(|_| drop(black_box(work())));
        start.elapsed()
    };
    let count =
        (0..20).map(|power| 1 << power).find(|&count| round(count) > Duration::from_micros(300));
    let count = count.unwrap_or(1);
    (0..300).map(|_| round(count)).min().unwrap().as_secs_f64() * 1e9 / f64::from(count)
}

fn main() {
    println!(
        "{:22}{:>24}{:>24}{:>8}",
        "ns a message", "encode: ours, theirs", "decode: ours, theirs", "ratio"
    );
    for protocol in ["binary", "compact"] {
        let (stack, form) = (Stack::named(protocol, "buffered").unwrap(), Form::default());
        let mut ratios = Vec::new();
        for call in calls() {
            let bytes = stack.encoding.encode(&call, &form);
            let mut decoder = Decoder::new(stack, Direction::Calls);
            let times = [
                nanoseconds(|| stack.encoding.encode(black_box(&call), &form)),
                nanoseconds(|| apache::encode(stack.encoding, black_box(&call))),
                nanoseconds(|| {
                    decoder.push(black_box(&bytes));
                    decoder.next_event().unwrap().unwrap()
                }),
                nanoseconds(|| apache::decode(stack.encoding, black_box(&bytes)).unwrap()),
            ];
            let ratio = (times[1] + times[3]) / (times[0] + times[2]);
            let times = times.map(|time| format!("{time:12.0}")).concat();
            println!("{protocol:8}{:14}{times}{ratio:8.2}", call.head.name);
            ratios.push(ratio);
        }
        let mean = ratios.iter().product::<f64>().powf(1.0 / ratios.len() as f64);
        println!("{protocol:8}{:62}{mean:8.2}", "geometric mean");
    }
}
