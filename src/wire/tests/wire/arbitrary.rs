//! Random messages, stacks and forms.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use thrift_cross_wire::*;

fn value(ty: Type, depth: u32) -> BoxedStrategy<Value> {
    let types = select(&Type::ALL[..if depth == 0 { 8 } else { 12 }]);
    let sizes = if depth == 0 { 0..18 } else { 0..3 };
    let part = move |ty| value(ty, depth.saturating_sub(1));
    match ty {
        Type::Bool => any::<bool>().prop_map(Value::Bool).boxed(),
        Type::I8 => any::<i8>().prop_map(Value::I8).boxed(),
        Type::I16 => any::<i16>().prop_map(Value::I16).boxed(),
        Type::I32 => (any::<i32>(), 0..32).prop_map(|(n, by)| Value::I32(n >> by)).boxed(),
        Type::I64 => (any::<i64>(), 0..64).prop_map(|(n, by)| Value::I64(n >> by)).boxed(),
        Type::Double => prop_oneof![any::<f64>(), select(&[f64::NAN, f64::NEG_INFINITY][..])]
            .prop_map(Value::double)
            .boxed(),
        Type::String => {
            vec(any::<char>(), 0..8).prop_map(|text| Value::string(String::from_iter(text))).boxed()
        }
        Type::Uuid => any::<u128>().prop_map(|n| Value::Uuid(Uuid::from_u128(n))).boxed(),
        // The `thrift` crate overflows on ids that are further apart.
        Type::Struct => {
            let id = prop_oneof![0..20i16, -16000..16000i16];
            vec((id, types.prop_flat_map(part)), 0..5).prop_map(Value::record).boxed()
        }
        Type::List | Type::Set => types
            .prop_flat_map(move |of| (Just(of), vec(part(of), sizes.clone())))
            .prop_map(move |(of, items)| match ty {
                Type::List => Value::list(of, items),
                _ => Value::set(of, items),
            })
            .boxed(),
        Type::Map => (types.clone(), types)
            .prop_flat_map(move |(k, v)| (Just((k, v)), vec((part(k), part(v)), sizes.clone())))
            .prop_map(|((key, value), entries)| Value::map(key, value, entries))
            .boxed(),
    }
}

pub fn call() -> impl Strategy<Value = Message> {
    let head = ("[a-zé:\"]{0,9}", select(&[Kind::Call, Kind::Oneway][..]), any::<i32>());
    (head, value(Type::Struct, 2))
        .prop_map(|((name, kind, sequence), body)| Message::new(name, kind, sequence, body))
}

pub fn stack() -> impl Strategy<Value = Stack> {
    let protocols = select(&["binary", "compact", "json", "header"][..]);
    (protocols, select(&["buffered", "framed", "http"][..]), any::<bool>()).prop_map(
        |(protocol, transport, zlib)| Stack { zlib, ..Stack::named(protocol, transport).unwrap() },
    )
}

pub fn form() -> impl Strategy<Value = Form> {
    use Escapes::*;
    let header = Header {
        transforms: vec![Header::ZLIB],
        info: vec![(b"key".into(), b"value".into())],
        trailer: vec![9; 5],
        ..Header::default()
    };
    let choices = (
        select(&[Fewest, Solidus, Bmp, UpperCaseBmp, SurrogatePairs][..]),
        select(&[Doubles::Shortest, Doubles::Exponent, Doubles::Plain][..]),
        select(vec![
            None,
            Some(Envelope::None),
            Some(Envelope::Frame),
            Some(Envelope::Header(header)),
        ]),
        select(&[None, Some(Encoding::Compact)][..]),
        select(&[NameCase::Title, NameCase::Lower, NameCase::Upper][..]),
        proptest::option::of(1..40usize),
    );
    (any::<[bool; 11]>(), choices).prop_map(
        |(on, (escapes, doubles, envelope, encoding, names, chunk_bytes))| Form {
            no_version: on[0] && envelope.is_none(),
            unused_byte: on[1].into(),
            long_field_ids: on[2],
            long_sizes: on[3],
            padded_varints: on[4],
            bool_type_two: on[5],
            empty_frame_first: on[6],
            extra_flushes: on[7],
            unpadded_base64: false,
            negative_frame_length: false,
            escapes,
            doubles,
            encoding,
            envelope,
            http: HttpForm {
                names,
                chunk_bytes,
                chunk_extras: on[8],
                extra_fields: on[9],
                tight_fields: on[10],
                ..HttpForm::default()
            },
        },
    )
}
