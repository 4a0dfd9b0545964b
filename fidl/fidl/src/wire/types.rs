use super::{Codec, Decoder, Encoder};
use crate::{AsHandleRef, Error, NullableHandle, Result, Socket};
use std::borrow::Borrow;
use std::marker::PhantomData;
use zx::linux::Kind;

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Codec for $integer {
            type Value = Self;
            type Borrowed = Self;
            const SIZE: usize = size_of::<Self>();

            fn encode(value: &Self, encoder: &mut Encoder, at: usize) -> Result<()> {
                encoder.put(at, &value.to_le_bytes());
                Ok(())
            }

            fn decode(decoder: &mut Decoder, at: usize) -> Result<Self> {
                Ok(Self::from_le_bytes(decoder.get(at)))
            }
        }
    )*};
}

integers!(u8, u16, u32, i32);

impl Codec for bool {
    type Value = Self;
    type Borrowed = Self;
    const SIZE: usize = 1;

    fn encode(value: &Self, encoder: &mut Encoder, at: usize) -> Result<()> {
        u8::encode(&u8::from(*value), encoder, at)
    }

    fn decode(decoder: &mut Decoder, at: usize) -> Result<Self> {
        match u8::decode(decoder, at)? {
            0 => Ok(false),
            1 => Ok(true),
            _ => Err(Error::InvalidBoolean),
        }
    }
}

/// `string:MAX_BYTES`.
pub struct BoundedString<const MAX_BYTES: usize>;

impl<const MAX_BYTES: usize> BoundedString<MAX_BYTES> {
    fn check(actual_bytes: usize) -> Result<()> {
        if actual_bytes > MAX_BYTES {
            return Err(Error::StringTooLong { max_bytes: MAX_BYTES, actual_bytes });
        }
        Ok(())
    }
}

impl<const MAX_BYTES: usize> Codec for BoundedString<MAX_BYTES> {
    type Value = String;
    type Borrowed = String;
    const SIZE: usize = 16;

    fn encode(value: &String, encoder: &mut Encoder, at: usize) -> Result<()> {
        Self::check(value.len())?;
        let text = encoder.sequence(at, value.len(), 1);
        encoder.put(text, value.as_bytes());
        Ok(())
    }

    fn decode(decoder: &mut Decoder, at: usize) -> Result<String> {
        let (length, text) = decoder.sequence(at, 1)?;
        Self::check(length)?;
        str::from_utf8(decoder.slice(text, length)).map(str::to_owned).map_err(|_| Error::Utf8Error)
    }
}

/// `vector<C>:MAX`.
pub struct Vector<C>(PhantomData<C>);

impl<C: Codec> Codec for Vector<C> {
    type Value = Vec<C::Value>;
    type Borrowed = [C::Value];
    const SIZE: usize = 16;

    fn encode(value: &[C::Value], encoder: &mut Encoder, at: usize) -> Result<()> {
        let first = encoder.sequence(at, value.len(), C::SIZE);
        (0..).zip(value).try_for_each(|(index, each)| {
            C::encode(each.borrow(), encoder, first + index * C::SIZE)
        })
    }

    fn decode(decoder: &mut Decoder, at: usize) -> Result<Self::Value> {
        let (count, first) = decoder.sequence(at, C::SIZE)?;
        (0..count).map(|index| C::decode(decoder, first + index * C::SIZE)).collect()
    }
}

impl Codec for Socket {
    type Value = Self;
    type Borrowed = Self;
    const SIZE: usize = 4;

    fn encode(value: &Self, encoder: &mut Encoder, at: usize) -> Result<()> {
        encoder.handle(at, value)
    }

    fn decode(decoder: &mut Decoder, at: usize) -> Result<Self> {
        decoder.handle(at, Kind::Socket).map(Self::from)
    }
}

/// A `client_end` or a `server_end`.
pub struct Endpoint<E>(PhantomData<E>);

impl<E: AsHandleRef + From<NullableHandle>> Codec for Endpoint<E> {
    type Value = E;
    type Borrowed = E;
    const SIZE: usize = 4;

    fn encode(value: &E, encoder: &mut Encoder, at: usize) -> Result<()> {
        encoder.handle(at, value)
    }

    fn decode(decoder: &mut Decoder, at: usize) -> Result<E> {
        decoder.handle(at, Kind::Channel).map(E::from)
    }
}
