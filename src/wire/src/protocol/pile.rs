//! The parts of all open structs or containers, in one stack. Most of a decoder's time goes into
//! moving values, so here each is written once in place, and once more into its `Arc`.

use std::mem::MaybeUninit;
use std::sync::Arc;

/// How many parts a pile keeps room for between messages.
const ROOM_KEPT: usize = 4096;

pub(super) struct Pile<T>(Vec<T>);

impl<T> Default for Pile<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Pile<T> {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// `Vec::push` builds its value on the stack first, in case growing panics.
    #[inline(always)]
    pub fn push(&mut self, part: T) {
        let part = MaybeUninit::new(part);
        self.0.reserve(1);
        self.0.spare_capacity_mut()[0] = part;
        // SAFETY: the first spare element has just been written.
        unsafe { self.0.set_len(self.0.len() + 1) };
    }

    /// Three times as fast as collecting a `drain`.
    #[inline(always)]
    pub fn take_from(&mut self, first: usize) -> Arc<[T]> {
        let parts = &self.0[first..];
        let mut taken = Arc::<[T]>::new_uninit_slice(parts.len());
        // SAFETY: the new `Arc` has no other owner and as many places as `parts`, so the copy fills
        // it. The vector then forgets what was copied, so nothing is dropped twice.
        unsafe {
            let places = Arc::get_mut(&mut taken).unwrap_unchecked();
            places.as_mut_ptr().cast::<T>().copy_from_nonoverlapping(parts.as_ptr(), parts.len());
            self.0.set_len(first);
            taken.assume_init()
        }
    }

    /// An odd part at the end is leaked.
    pub fn take_pairs_from(&mut self, first: usize) -> Arc<[(T, T)]> {
        let (pairs, _) = self.0[first..].as_chunks::<2>();
        let mut taken = Arc::<[(T, T)]>::new_uninit_slice(pairs.len());
        // SAFETY: as in `take_from`, with both halves of each place written.
        unsafe {
            for (place, [key, value]) in
                Arc::get_mut(&mut taken).unwrap_unchecked().iter_mut().zip(pairs)
            {
                (&raw mut (*place.as_mut_ptr()).0).copy_from_nonoverlapping(key, 1);
                (&raw mut (*place.as_mut_ptr()).1).copy_from_nonoverlapping(value, 1);
            }
            self.0.set_len(first);
            taken.assume_init()
        }
    }

    pub fn shrink(&mut self) {
        self.0.shrink_to(ROOM_KEPT);
    }
}
