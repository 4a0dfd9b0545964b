use super::{Codec, ENVELOPE_SIZE, HEADER_SIZE, Header, INLINE_SIZE, MAGIC, WIRE_FORMAT_V2};
use crate::{AsHandleRef, AsyncChannel, Error, NullableHandle, Result, Status};

/// A message being written. Its body is a struct, of which the caller encodes each member in turn.
pub struct Encoder {
    bytes: Vec<u8>,
    handles: Vec<NullableHandle>,
    next_field: usize,
}

impl Encoder {
    /// `body_size` is the sum of the members' sizes.
    pub fn new(header: Header, body_size: usize) -> Self {
        let mut encoder = Self { bytes: Vec::new(), handles: Vec::new(), next_field: HEADER_SIZE };
        encoder.append(HEADER_SIZE + body_size);
        encoder.put(0, &header.txid.to_le_bytes());
        encoder.put(4, &[WIRE_FORMAT_V2, 0, 0, MAGIC]);
        encoder.put(8, &header.ordinal.to_le_bytes());
        encoder
    }

    /// Encodes the body's next member. Members must come largest first, so that none needs padding.
    pub fn field<C: Codec>(&mut self, value: &C::Borrowed) -> Result<()> {
        let at = self.next_field;
        self.next_field += C::SIZE;
        C::encode(value, self, at)
    }

    /// Starts a table whose highest member is `highest`, and gives the offset of its envelopes.
    pub fn table(&mut self, at: usize, highest: usize) -> usize {
        self.sequence(at, highest, ENVELOPE_SIZE)
    }

    /// Encodes a table's member. Members must come in the order of their ordinals.
    pub fn member<C: Codec>(
        &mut self,
        envelopes: usize,
        ordinal: usize,
        value: &C::Borrowed,
    ) -> Result<()> {
        let envelope = envelopes + (ordinal - 1) * ENVELOPE_SIZE;
        let bytes_before = self.bytes.len();
        let handles_before = self.handles.len();
        if C::SIZE <= INLINE_SIZE {
            C::encode(value, self, envelope)?;
            self.put(envelope + 6, &[1]);
        } else {
            let at = self.append(C::SIZE);
            C::encode(value, self, at)?;
            // Counts that overflow belong to a message that no channel takes.
            self.put(envelope, &((self.bytes.len() - bytes_before) as u32).to_le_bytes());
        }
        self.put(envelope + 4, &((self.handles.len() - handles_before) as u16).to_le_bytes());
        Ok(())
    }

    /// Starts a vector, and gives the offset of its first element.
    pub(super) fn sequence(&mut self, at: usize, count: usize, element_size: usize) -> usize {
        self.put(at, &(count as u64).to_le_bytes());
        self.put(at + 8, &[0xff; 8]);
        self.append(count * element_size)
    }

    /// The handle has moved once the caller has dropped it and the message is sent.
    pub(super) fn handle(&mut self, at: usize, handle: &impl AsHandleRef) -> Result<()> {
        if handle.as_handle_ref().is_invalid() {
            return Err(Error::NotNullable);
        }
        self.put(at, &[0xff; 4]);
        self.handles.push(zx::linux::share(handle));
        Ok(())
    }

    pub(super) fn put(&mut self, at: usize, bytes: &[u8]) {
        self.bytes[at..at + bytes.len()].copy_from_slice(bytes);
    }

    fn append(&mut self, size: usize) -> usize {
        let at = self.bytes.len();
        self.bytes.resize(at + size.next_multiple_of(8), 0);
        at
    }

    /// As on Fuchsia, writing to a peer that has gone is not an error.
    pub(crate) fn send(mut self, channel: &AsyncChannel) -> Result<(), Status> {
        match channel.write(&self.bytes, &mut self.handles) {
            Err(Status::PEER_CLOSED) => Ok(()),
            result => result,
        }
    }
}
