//! Seeded random tests: round trips, other implementations, and damaged input.

use crate::support::{events, messages, only_message, stack};
use crate::{apache, arbitrary};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use thrift_cross_wire::service::{Call, show};
use thrift_cross_wire::*;

/// As it comes back from `encoding`: an empty compact map has no types.
fn as_carried(message: &Message, encoding: Encoding) -> Message {
    let body = message.body.rewritten(&|value| match value {
        Value::Map(_, entries) if entries.is_empty() && encoding == Encoding::Compact => {
            Value::Map(None, entries)
        }
        other => other,
    });
    Message { body, ..message.clone() }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(11),
        failure_persistence: None,
        ..ProptestConfig::with_cases(300)
    })]

    #[test]
    fn every_form_reads_back_however_it_is_split(
        stack in arbitrary::stack(),
        sent in vec((arbitrary::call(), arbitrary::form()), 1..4),
        piece in select(&[1, 2, 7, 100, 100_000][..]),
    ) {
        let mut encoder = Encoder::for_calls(stack, "host", "/");
        let parts: Vec<_> = sent.iter().map(|(call, form)| encoder.encode(call, form)).collect();
        let (events, violation) = events(stack, Direction::Calls, parts.concat().chunks(piece));
        prop_assert_eq!(violation, None);
        let received = messages(events);
        prop_assert_eq!(received.len(), sent.len());
        let mut end = 0;
        for ((received, (call, form)), part) in received.iter().zip(&sent).zip(&parts) {
            prop_assert_eq!(&received.message, &as_carried(call, encoder.encoding(form)));
            prop_assert_eq!(received.bytes(), encoder.encoding(form).encode(call, form));
            let empty_frame = form.empty_frame_first && stack.transport == Transport::Framed;
            let start = end + if empty_frame { 4 } else { 0 };
            end += part.len() as u64;
            if !(stack.zlib && stack.transport == Transport::Buffered) {
                prop_assert_eq!(&received.range, &(start..end));
            }
        }
    }

    #[test]
    fn the_thrift_crate_agrees(call in arbitrary::call(), form in arbitrary::form()) {
        for (name, encoding) in [("binary", Encoding::Binary), ("compact", Encoding::Compact)] {
            let carried = as_carried(&call, encoding);
            let theirs = apache::encode(encoding, &call);
            // In the compact protocol it has the long form for a step of 15, which is legal too.
            prop_assert!(name == "compact" || theirs == encoding.encode(&call, &Form::default()));
            prop_assert_eq!(&only_message(stack(name), Direction::Calls, &theirs).message, &carried);
            let unusual = encoding.encode(&call, &Form { unused_byte: 0, ..form.clone() });
            prop_assert_eq!(apache::decode(encoding, &unusual).unwrap(), carried);
        }
    }

    #[test]
    fn serde_json_reads_our_strings_and_we_read_its(text in any::<String>(), form in arbitrary::form()) {
        let call = Call::new("testString", [Value::string(&text)]).unwrap().to_message(0, false);
        let json: serde_json::Value =
            serde_json::from_slice(&Encoding::Json.encode(&call, &form)).unwrap();
        prop_assert_eq!(&json[4]["1"]["str"], &text);
        let theirs = json.to_string();
        prop_assert_eq!(only_message(stack("json"), Direction::Calls, theirs.as_bytes()).message, call);
    }

    #[test]
    fn httparse_reads_our_heads(call in arbitrary::call(), form in arbitrary::form()) {
        let bytes = Encoder::for_calls(stack("binary http"), "host", "/path").encode(&call, &form);
        let mut fields = [httparse::EMPTY_HEADER; 16];
        let mut request = httparse::Request::new(&mut fields);
        let mut rest = &bytes[request.parse(&bytes).unwrap().unwrap()..];
        prop_assert_eq!((request.method, request.path), (Some("POST"), Some("/path")));
        let mut body = if form.http.chunk_bytes.is_none() { rest.to_vec() } else { Vec::new() };
        while form.http.chunk_bytes.is_some()
            && let (start, size @ 1..) = httparse::parse_chunk_size(rest).unwrap().unwrap()
        {
            body.extend(&rest[start..][..size as usize]);
            rest = &rest[start + size as usize + 2..];
        }
        prop_assert_eq!(body, Encoding::Binary.encode(&call, &form));
    }

    #[test]
    fn a_message_that_is_cut_short_is_a_violation(
        stack in arbitrary::stack(),
        call in arbitrary::call(),
        cut in any::<Index>(),
    ) {
        let stack = Stack { zlib: false, ..stack };
        let bytes = Encoder::for_calls(stack, "host", "/").encode(&call, &Form::default());
        let length = 1 + cut.index(bytes.len() - 1);
        let (events, violation) = events(stack, Direction::Calls, [&bytes[..length]]);
        let violation = violation.unwrap();
        prop_assert_eq!(events, []);
        prop_assert_eq!((violation.offset, &*violation.found), (length as u64, "the end of the connection"));
    }

    #[test]
    fn damage_has_one_outcome_however_it_is_split(
        stack in arbitrary::stack(),
        call in arbitrary::call(),
        form in arbitrary::form(),
        damage in vec(any::<(Index, u8)>(), 1..4),
    ) {
        let mut bytes = Encoder::for_calls(stack, "host", "/").encode(&call, &form);
        damage.iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = *byte);
        let outcome = |piece| {
            let (events, violation) = events(stack, Direction::Calls, bytes.chunks(piece));
            let shown: Vec<_> = messages(events).iter().map(|it| show(&it.message)).collect();
            (shown, violation.map(|violation| violation.offset))
        };
        let whole = outcome(bytes.len());
        let split = outcome(1);
        prop_assert!(whole.1.is_none_or(|offset| offset <= bytes.len() as u64));
        // Damaged compressed data may give some bytes before it fails, or none.
        if !stack.zlib {
            prop_assert_eq!(whole, split);
        }
    }
}
