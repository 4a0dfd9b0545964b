//! From an [`Outgoing`] message to the bytes that are sent.

use crate::Outgoing;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use thrift_cross_wire::{Encoder, Form};

/// Long enough for the other side to read one piece of a split message before the next comes.
pub const SPLIT_PAUSE: Duration = Duration::from_millis(1);

/// The message in its envelope, ready for [`Encoder::carry`].
pub fn seal(encoder: &Encoder, out: &Outgoing) -> Vec<u8> {
    let bytes = damaged(encoder.encoding(&out.form).encode(&out.message, &out.form), out.damage);
    damaged(encoder.seal(bytes, out.message.head.sequence, &out.form), out.envelope_damage)
}

fn damaged(mut bytes: Vec<u8>, damage: Option<(&[u8], &[u8])>) -> Vec<u8> {
    if let Some((old, new)) = damage
        && let Some(at) = bytes.windows(old.len()).position(|window| window == old)
    {
        bytes.splice(at..at + old.len(), new.iter().copied());
    }
    bytes
}

/// Whether the other side could tell the two apart. If not, a variation has tested nothing.
pub fn differ_on_wire(encoder: &Encoder, one: &Outgoing, other: &Outgoing) -> bool {
    let on_the_wire = |out: &Outgoing| {
        let Form { empty_frame_first, negative_frame_length, extra_flushes, http, .. } = out.form;
        let carried = (empty_frame_first, negative_frame_length, extra_flushes, http);
        (seal(encoder, out), carried, out.is_split, out.leaving)
    };
    on_the_wire(one) != on_the_wire(other)
}

/// Cuts the messages of one sender. Each piece costs a pause, so only the first bytes go one by
/// one. Each later message is cut in two, at a new place.
pub struct Splitter {
    one_by_one: usize,
    cuts: AtomicUsize,
}

impl Splitter {
    pub const fn new(one_by_one: usize) -> Self {
        Self { one_by_one, cuts: AtomicUsize::new(0) }
    }

    pub fn pieces<'a>(&self, bytes: &'a [u8]) -> Vec<&'a [u8]> {
        if bytes.len() < 2 {
            return vec![bytes];
        }
        let singles = self.one_by_one.saturating_sub(self.cuts.load(Ordering::Relaxed));
        let singles = singles.min(bytes.len() - 1);
        let cuts = self.cuts.fetch_add(singles.max(1), Ordering::Relaxed);
        let first_size = if singles > 0 { 1 } else { 1 + cuts % (bytes.len() - 1) };
        let (start, rest) = bytes.split_at(singles.max(first_size));
        start.chunks(first_size).chain([rest]).collect()
    }
}
