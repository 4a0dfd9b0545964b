use fidl::wire::{BoundedString, Codec, Decoder, Encoder, Vector};

/// Most bytes in a name or a tag.
pub const MAX_TEST_NAME: u64 = 2048;

type Name = BoundedString<{ MAX_TEST_NAME as usize }>;
type Text = BoundedString<{ u32::MAX as usize }>;

macro_rules! table {
    ($(#[$attribute:meta])* $name:ident { $($ordinal:literal: $member:ident $codec:ty,)* }) => {
        $(#[$attribute])*
        #[derive(Debug, Default, PartialEq)]
        pub struct $name {
            $(pub $member: Option<<$codec as Codec>::Value>,)*
            #[doc(hidden)]
            pub __source_breaking: fidl::marker::SourceBreaking,
        }

        impl Codec for $name {
            type Value = Self;
            type Borrowed = Self;
            const SIZE: usize = 16;

            fn encode(value: &Self, encoder: &mut Encoder, at: usize) -> fidl::Result<()> {
                let present = [$(value.$member.as_ref().map(|_| $ordinal)),*];
                let envelopes = encoder.table(at, present.into_iter().flatten().max().unwrap_or(0));
                $(if let Some(member) = &value.$member {
                    encoder.member::<$codec>(envelopes, $ordinal, member)?;
                })*
                Ok(())
            }

            fn decode(decoder: &mut Decoder, at: usize) -> fidl::Result<Self> {
                let mut value = Self::default();
                decoder.table(at, |decoder, ordinal, envelope| {
                    match ordinal {
                        $($ordinal => value.$member = Some(decoder.member::<$codec>(envelope)?),)*
                        _ => decoder.skip(envelope)?,
                    }
                    Ok(())
                })?;
                Ok(value)
            }
        }
    };
}

table! {
    /// A test case that the suite has.
    #[derive(Clone)]
    Case {
        1: name Name,
        2: enabled bool,
    }
}

table! {
    /// A request to run a case once.
    #[derive(Clone)]
    Invocation {
        1: name Name,
        2: tag Name,
    }
}

table! {
    /// How to run the invocations of one call.
    #[derive(Clone)]
    RunOptions {
        1: include_disabled_tests bool,
        2: parallel u16,
        3: arguments Vector<Text>,
    }
}

table! {
    /// How an invocation ended.
    #[derive(Clone)]
    Result_ {
        1: status Status,
    }
}

table! {
    /// Where an invocation's output arrives.
    StdHandles {
        1: out fidl::Socket,
        2: err fidl::Socket,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(u32)]
pub enum Status {
    Passed = 1,
    Failed = 2,
    Skipped = 3,
}

impl Status {
    pub fn from_primitive(primitive: u32) -> Option<Self> {
        [Self::Passed, Self::Failed, Self::Skipped]
            .into_iter()
            .find(|status| status.into_primitive() == primitive)
    }

    pub const fn into_primitive(self) -> u32 {
        self as u32
    }
}

impl Codec for Status {
    type Value = Self;
    type Borrowed = Self;
    const SIZE: usize = u32::SIZE;

    fn encode(value: &Self, encoder: &mut Encoder, at: usize) -> fidl::Result<()> {
        u32::encode(&value.into_primitive(), encoder, at)
    }

    fn decode(decoder: &mut Decoder, at: usize) -> fidl::Result<Self> {
        Self::from_primitive(u32::decode(decoder, at)?).ok_or(fidl::Error::InvalidEnumValue)
    }
}
