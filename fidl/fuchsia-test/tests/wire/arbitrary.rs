use crate::harness::{Handles, decode};
use crate::vectors::Vector;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

/// Mostly the values that mean something in a count, a marker or an envelope.
fn byte() -> impl Strategy<Value = u8> {
    prop_oneof![select(&[0, 1, 2, 8, 16, 24, 0x80, 0xff][..]), any::<u8>()]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 4000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// Purely random bytes would stop at the header, so they are mixed into real messages.
    #[test]
    fn no_message_panics_or_leaks_a_descriptor(
        vector in select(Vector::all()),
        changes in vec((any::<Index>(), byte()), 0..4),
        ending in proptest::option::weighted(0.3, (any::<Index>(), vec(byte(), 0..128))),
        kinds in proptest::option::weighted(0.3, vec(select(&["socket", "channel"][..]), 0..5)),
    ) {
        let mut bytes = vector.bytes();
        for (at, byte) in changes {
            *at.get_mut(&mut bytes) = byte;
        }
        if let Some((at, ending)) = ending {
            bytes.splice(at.index(bytes.len()).., ending);
        }
        let kinds = kinds.unwrap_or_else(|| vector.handle_kinds.iter().map(String::as_str).collect());
        let mut handles = Handles::default();
        let sent = kinds.iter().map(|kind| handles.make(kind)).collect();
        let _ = decode(&vector.message, &bytes, sent, &handles);
        prop_assert!(handles.all_closed());
    }
}
