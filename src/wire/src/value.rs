//! Messages and values as the wire has them, without an IDL.

use std::fmt::{self, Display, Formatter};
use std::sync::Arc;
use uuid::Uuid;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Type {
    Bool,
    I8,
    I16,
    I32,
    I64,
    Double,
    /// Binary too: the wire does not tell them apart.
    String,
    Uuid,
    Struct,
    List,
    Set,
    Map,
}

impl Type {
    pub const ALL: [Self; 12] = {
        use Type::*;
        [Bool, I8, I16, I32, I64, Double, String, Uuid, Struct, List, Set, Map]
    };
}

/// The word that the IDL has for it.
impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// Parts are shared, so a clone is cheap.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    Bool(bool),
    I8(i8),
    I16(i16),
    I32(i32),
    I64(i64),
    /// The bits of an `f64`, so that 0 and -0 differ.
    Double(u64),
    /// A decoder gives this for binary too, in JSON as the base64 text.
    String(Arc<[u8]>),
    Binary(Arc<[u8]>),
    Uuid(Uuid),
    /// The fields that are set, in the order of the wire.
    Struct(Arc<[(i16, Value)]>),
    List(Type, Arc<[Value]>),
    Set(Type, Arc<[Value]>),
    /// An empty map of the compact protocol has no types.
    Map(Option<(Type, Type)>, Arc<[(Value, Value)]>),
}

impl Value {
    pub fn double(number: f64) -> Self {
        Self::Double(number.to_bits())
    }

    pub fn string(text: impl AsRef<str>) -> Self {
        Self::String(text.as_ref().as_bytes().into())
    }

    pub fn binary(bytes: impl AsRef<[u8]>) -> Self {
        Self::Binary(bytes.as_ref().into())
    }

    pub fn record(fields: impl IntoIterator<Item = (i16, Self)>) -> Self {
        Self::Struct(fields.into_iter().collect())
    }

    pub fn list(element: Type, items: impl IntoIterator<Item = Self>) -> Self {
        Self::List(element, items.into_iter().collect())
    }

    pub fn set(element: Type, items: impl IntoIterator<Item = Self>) -> Self {
        Self::Set(element, items.into_iter().collect())
    }

    pub fn map(key: Type, value: Type, entries: impl IntoIterator<Item = (Self, Self)>) -> Self {
        Self::Map(Some((key, value)), entries.into_iter().collect())
    }

    pub fn wire_type(&self) -> Type {
        match self {
            Self::Bool(_) => Type::Bool,
            Self::I8(_) => Type::I8,
            Self::I16(_) => Type::I16,
            Self::I32(_) => Type::I32,
            Self::I64(_) => Type::I64,
            Self::Double(_) => Type::Double,
            Self::String(_) | Self::Binary(_) => Type::String,
            Self::Uuid(_) => Type::Uuid,
            Self::Struct(_) => Type::Struct,
            Self::List(..) => Type::List,
            Self::Set(..) => Type::Set,
            Self::Map(..) => Type::Map,
        }
    }

    /// A struct's fields. Any other value has none.
    pub fn fields(&self) -> &[(i16, Self)] {
        if let Self::Struct(fields) = self { fields } else { &[] }
    }

    /// Of a field that came twice, the later value, which is what libraries keep.
    pub fn field(&self, id: i16) -> Option<&Self> {
        self.fields().iter().rfind(|field| field.0 == id).map(|field| &field.1)
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(bytes) = self { str::from_utf8(bytes).ok() } else { None }
    }

    /// This value with `change` applied to each of its parts, innermost first, and then to itself.
    pub fn rewritten(&self, change: &impl Fn(Self) -> Self) -> Self {
        let part = |value: &Self| value.rewritten(change);
        change(match self {
            Self::Struct(fields) => Self::record(fields.iter().map(|(id, of)| (*id, part(of)))),
            Self::List(element, items) => Self::list(*element, items.iter().map(part)),
            Self::Set(element, items) => Self::set(*element, items.iter().map(part)),
            Self::Map(types, entries) => {
                Self::Map(*types, entries.iter().map(|(key, of)| (part(key), part(of))).collect())
            }
            scalar => scalar.clone(),
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Call = 1,
    Reply = 2,
    Exception = 3,
    Oneway = 4,
}

/// What comes before a message's struct.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Head {
    /// The method. In a multiplexed call, the service, a colon and the method.
    pub name: String,
    pub kind: Kind,
    pub sequence: i32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    pub head: Head,
    /// A struct: the arguments, the result, or a `TApplicationException`.
    pub body: Value,
}

impl Message {
    pub fn new(name: impl Into<String>, kind: Kind, sequence: i32, body: Value) -> Self {
        Self { head: Head { name: name.into(), kind, sequence }, body }
    }
}
