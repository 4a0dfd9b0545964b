//! Seeded property tests of the parsers. They are private to the crate, so their modules are
//! compiled into this test.

#![allow(dead_code, unused_imports, reason = "the test needs only part of each module")]

#[path = "../src/service/mod.rs"]
mod service;
#[cfg(feature = "tls")]
#[path = "../src/net/trust.rs"]
mod trust;
#[path = "../src/wire/mod.rs"]
mod wire;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use service::{METHODS, Method, Type, Value, XTRUCT, difference, read_struct, write_struct};
use std::io::{BufRead, BufReader};
use thrift::protocol::{TMessageIdentifier, TMessageType, TType};
use wire::{Codec, Encoding, Format, Limits};

fn values(ty: Type) -> BoxedStrategy<Value> {
    match ty {
        Type::Bool => any::<bool>().prop_map(Value::Bool).boxed(),
        Type::I8 => any::<i8>().prop_map(Value::I8).boxed(),
        Type::I16 => any::<i16>().prop_map(Value::I16).boxed(),
        Type::I32 => any::<i32>().prop_map(Value::I32).boxed(),
        Type::I64 => any::<i64>().prop_map(Value::I64).boxed(),
        Type::Double => proptest::num::f64::ANY.prop_map(Value::double).boxed(),
        Type::String => {
            vec(any::<char>(), 0..12).prop_map(String::from_iter).prop_map(Value::String).boxed()
        }
        Type::Binary => vec(any::<u8>(), 0..40).prop_map(Value::Binary).boxed(),
        Type::Uuid => any::<u128>().prop_map(uuid::Uuid::from_u128).prop_map(Value::Uuid).boxed(),
        Type::Struct(fields) => {
            let each: Vec<_> = fields.iter().map(|field| values(field.ty)).collect();
            each.prop_map(move |values| Value::record(fields, values)).boxed()
        }
        Type::List(item) => vec(values(*item), 0..18).prop_map(Value::List).boxed(),
        Type::Set(item) => vec(values(*item), 0..18).prop_map(Value::Set).boxed(),
        Type::Map(key, value) => {
            vec((values(*key), values(*value)), 0..5).prop_map(Value::Map).boxed()
        }
    }
}

type Call = (&'static Method, Value);

fn calls() -> impl Strategy<Value = Vec<Call>> {
    let with_arguments =
        |method: &'static Method| (Just(method), values(Type::Struct(method.arguments)));
    vec(select(METHODS.iter().collect::<Vec<_>>()).prop_flat_map(with_arguments), 1..4)
}

fn formats() -> impl Strategy<Value = Format> {
    let encodings = select(&[Encoding::Binary, Encoding::Compact, Encoding::Json][..]);
    (encodings, any::<[bool; 2]>()).prop_map(|(encoding, [header, zlib])| Format {
        encoding,
        header,
        zlib,
    })
}

fn encode(format: Format, calls: &[Call]) -> Vec<u8> {
    let mut codec = Codec::new(format, Limits::WIDEST);
    let encode_one = |(method, arguments): &Call| {
        let bytes = codec.encode(1, |mut output| {
            output.write_message_begin(&TMessageIdentifier::new(
                method.name,
                TMessageType::Call,
                1,
            ))?;
            write_struct(&mut output, arguments)?;
            output.write_message_end()
        });
        bytes.unwrap()
    };
    calls.iter().flat_map(encode_one).collect()
}

/// The arguments of each call up to the first error, or `None` for each that is skipped.
fn decode(format: Format, input: &mut dyn BufRead, skip: bool) -> Vec<Option<Value>> {
    let mut codec = Codec::new(format, Limits::WIDEST);
    let decode_one = || {
        let arguments = codec.decode(input, |input| {
            let arguments = match Method::named(&input.read_message_begin()?.name) {
                Some(method) if !skip => {
                    Some(read_struct(input, method.arguments, Limits::WIDEST)?)
                }
                _ => input.skip(TType::Struct).map(|()| None)?,
            };
            input.read_message_end().map(|()| arguments)
        });
        arguments.ok().flatten()
    };
    std::iter::from_fn(decode_one).collect()
}

fn damaged(mut bytes: Vec<u8>, changes: &[(Index, u8)]) -> Vec<u8> {
    for (index, byte) in changes {
        *index.get_mut(&mut bytes) = *byte;
    }
    bytes
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn calls_come_back_however_they_are_cut_up(format in formats(), calls in calls(), piece in 1..40usize) {
        let bytes = encode(format, &calls);
        let decoded = decode(format, &mut BufReader::with_capacity(piece, &bytes[..]), false);
        prop_assert_eq!(decoded.len(), calls.len());
        for ((_, sent), received) in calls.iter().zip(decoded) {
            prop_assert_eq!(difference(sent, &received.unwrap()), None);
        }
    }

    #[test]
    fn skipping_ends_where_reading_does(format in formats(), calls in calls()) {
        prop_assert_eq!(decode(format, &mut &encode(format, &calls)[..], true).len(), calls.len());
    }

    #[test]
    fn a_message_cut_short_is_never_taken(format in formats(), calls in calls(), end: Index) {
        // The last bytes of a zlib flush are no part of the message.
        let format = Format { zlib: false, ..format };
        let bytes = encode(format, &calls[..1]);
        prop_assert_eq!(decode(format, &mut &bytes[..end.index(bytes.len())], false), []);
    }

    #[test]
    fn damage_never_causes_a_panic(
        format in formats(), calls in calls(), changes in vec(any::<(Index, u8)>(), 1..4), skip: bool
    ) {
        decode(format, &mut &damaged(encode(format, &calls), &changes)[..], skip);
    }

    #[test]
    #[cfg(feature = "tls")]
    fn a_damaged_certificate_never_causes_a_panic(changes in vec(any::<(Index, u8)>(), 1..4)) {
        use rustls::pki_types::{CertificateDer, pem::PemObject};
        let certificate = CertificateDer::from_pem_slice(include_bytes!("../builtin.crt")).unwrap();
        prop_assert_eq!(trust::public_key(&certificate).map(|key| key.bits.len()), Some(65));
        trust::public_key(&damaged(certificate.to_vec(), &changes).into());
    }
}

#[test]
fn values_are_compared_by_thrifts_rules() {
    let numbers = |numbers: &[i32]| numbers.iter().copied().map(Value::I32).collect::<Vec<_>>();
    let (list, set) = (|n| Value::List(numbers(n)), |n| Value::Set(numbers(n)));
    let map = |keys| Value::Map(numbers(keys).into_iter().map(|key| (key.clone(), key)).collect());
    let text_only = || Value::record(XTRUCT, [Value::string("a")]);
    for (expected, received, fault) in [
        (set(&[1, 2]), set(&[2, 1]), None),
        (set(&[1, 2]), set(&[1, 1]), Some("2 is missing")),
        (set(&[1]), set(&[1, 1]), Some("expected 1 elements, received 2")),
        (list(&[1, 2]), list(&[2, 1]), Some("[0]: expected 1, received 2")),
        (map(&[1, 2]), map(&[2, 1]), None),
        (map(&[1, 2]), map(&[1, 3]), Some("key 2 is missing")),
        (Value::double(f64::NAN), Value::double(-f64::NAN), None),
        (Value::double(0.0), Value::double(-0.0), Some("expected 0.0, received -0.0")),
        (text_only(), Value::xtruct("a", 0, 0, 0), None),
        (text_only(), Value::xtruct("a", 0, 1, 0), Some("i32_thing should not be set")),
        (Value::xtruct("a", 0, 0, 0), text_only(), Some("byte_thing is missing")),
    ] {
        assert_eq!(difference(&expected, &received).as_deref(), fault);
    }
}
