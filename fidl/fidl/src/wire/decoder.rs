use super::{Codec, ENVELOPE_SIZE, HEADER_SIZE, Header, INLINE_SIZE, MAGIC, WIRE_FORMAT_V2};
use crate::{AsyncChannel, Error, NullableHandle, Result, Status};
use std::task::{Context, Poll, ready};
use zx::linux::Kind;

/// A message being read. Dropping it closes the handles that were not taken.
pub struct Decoder {
    bytes: Vec<u8>,
    handles: std::vec::IntoIter<NullableHandle>,
    /// Where the next out-of-line object starts.
    claimed: usize,
    next_field: usize,
}

/// The envelope of a table member that is present.
pub struct Envelope {
    at: usize,
    /// None if the member is inline.
    bytes: Option<usize>,
    handles: usize,
}

impl Decoder {
    pub(crate) fn poll_receive(
        channel: &AsyncChannel,
        cx: &mut Context<'_>,
    ) -> Poll<Result<Self, Status>> {
        let mut bytes = Vec::new();
        let mut handles = Vec::new();
        ready!(channel.read(cx, &mut bytes, &mut handles))?;
        let handles = handles.into_iter();
        Poll::Ready(Ok(Self { bytes, handles, claimed: HEADER_SIZE, next_field: HEADER_SIZE }))
    }

    pub(crate) fn header(&self) -> Result<Header> {
        if self.bytes.len() < HEADER_SIZE {
            return Err(Error::InvalidHeader);
        }
        match self.get(4) {
            [flags, _, _, MAGIC] if flags & WIRE_FORMAT_V2 != 0 => Ok(Header {
                txid: u32::from_le_bytes(self.get(0)),
                ordinal: u64::from_le_bytes(self.get(8)),
            }),
            [_, _, _, MAGIC] => Err(Error::UnsupportedWireFormatVersion),
            [_, _, _, magic] => Err(Error::IncompatibleMagicNumber(magic)),
        }
    }

    /// Decodes the body, whose members take `size` bytes, and checks that nothing is left over.
    pub fn body<T>(
        mut self,
        size: usize,
        fields: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.claim(size)?;
        let value = fields(&mut self)?;
        if self.claimed < self.bytes.len() {
            Err(Error::ExtraBytes)
        } else if self.handles.len() > 0 {
            Err(Error::ExtraHandles)
        } else {
            Ok(value)
        }
    }

    /// Decodes the body's next member.
    pub fn field<C: Codec>(&mut self) -> Result<C::Value> {
        let at = self.next_field;
        self.next_field += C::SIZE;
        C::decode(self, at)
    }

    /// Calls `each` with every member that is present, to be given to `member` or `skip`.
    pub fn table(
        &mut self,
        at: usize,
        mut each: impl FnMut(&mut Self, usize, Envelope) -> Result<()>,
    ) -> Result<()> {
        let (count, envelopes) = self.sequence(at, ENVELOPE_SIZE)?;
        for index in 0..count {
            let at = envelopes + index * ENVELOPE_SIZE;
            let size = u32::from_le_bytes(self.get(at)) as usize;
            let handles = usize::from(u16::from_le_bytes(self.get(at + 4)));
            let bytes = match u16::from_le_bytes(self.get(at + 6)) {
                0 if size == 0 && handles == 0 => continue,
                0 if size.is_multiple_of(8) => Some(size),
                0 => return Err(Error::InvalidNumBytesInEnvelope),
                1 => None,
                _ => return Err(Error::InvalidInlineMarkerInEnvelope),
            };
            each(self, index + 1, Envelope { at, bytes, handles })?;
        }
        Ok(())
    }

    pub fn member<C: Codec>(&mut self, envelope: Envelope) -> Result<C::Value> {
        if envelope.bytes.is_none() != (C::SIZE <= INLINE_SIZE) {
            return Err(Error::InvalidInlineBitInEnvelope);
        }
        let claimed_before = self.claimed;
        let handles_before = self.handles.len();
        let at = match envelope.bytes {
            Some(_) => self.claim(C::SIZE)?,
            None => {
                self.check_padding(envelope.at + C::SIZE, envelope.at + INLINE_SIZE)?;
                envelope.at
            }
        };
        let value = C::decode(self, at)?;
        if self.claimed - claimed_before != envelope.bytes.unwrap_or(0) {
            Err(Error::InvalidNumBytesInEnvelope)
        } else if handles_before - self.handles.len() != envelope.handles {
            Err(Error::InvalidNumHandlesInEnvelope)
        } else {
            Ok(value)
        }
    }

    /// Passes over an unknown member and closes its handles.
    pub fn skip(&mut self, envelope: Envelope) -> Result<()> {
        self.claim(envelope.bytes.unwrap_or(0))?;
        (0..envelope.handles)
            .try_for_each(|_| self.handles.next().map(drop).ok_or(Error::OutOfHandles))
    }

    /// Gives a vector's length and the offset of its first element. All of them are in the message.
    pub(super) fn sequence(&mut self, at: usize, element_size: usize) -> Result<(usize, usize)> {
        self.check_present::<8>(at + 8)?;
        let count = usize::try_from(u64::from_le_bytes(self.get(at))).unwrap_or(usize::MAX);
        Ok((count, self.claim(count.saturating_mul(element_size))?))
    }

    pub(super) fn handle(&mut self, at: usize, kind: Kind) -> Result<NullableHandle> {
        self.check_present::<4>(at)?;
        let handle = self.handles.next().ok_or(Error::OutOfHandles)?;
        if zx::linux::kind(&handle) == Some(kind) {
            Ok(handle)
        } else {
            Err(Error::InvalidHostHandle)
        }
    }

    /// Offsets come from `claim`, which has checked them.
    pub(super) fn slice(&self, at: usize, length: usize) -> &[u8] {
        &self.bytes[at..at + length]
    }

    pub(super) fn get<const N: usize>(&self, at: usize) -> [u8; N] {
        let mut value = [0; N];
        value.copy_from_slice(self.slice(at, N));
        value
    }

    /// Takes the next `size` bytes and their padding.
    fn claim(&mut self, size: usize) -> Result<usize> {
        let at = self.claimed;
        let end = at.saturating_add(size).checked_next_multiple_of(8).unwrap_or(usize::MAX);
        if end > self.bytes.len() {
            return Err(Error::OutOfRange { expected: end, actual: self.bytes.len() });
        }
        self.check_padding(at + size, end)?;
        self.claimed = end;
        Ok(at)
    }

    fn check_padding(&self, padding_start: usize, end: usize) -> Result<()> {
        let is_zero = self.bytes[padding_start..end].iter().all(|&byte| byte == 0);
        if is_zero { Ok(()) } else { Err(Error::NonZeroPadding { padding_start }) }
    }

    fn check_present<const N: usize>(&self, at: usize) -> Result<()> {
        match self.get::<N>(at) {
            marker if marker == [0xff; N] => Ok(()),
            marker if marker == [0; N] => Err(Error::NotNullable),
            _ => Err(Error::InvalidPresenceIndicator),
        }
    }
}
