//! One way in which a writer's IDL differs from a reader's, and what comes of it.

use std::fmt;

#[derive(Clone, Debug, PartialEq)]
pub struct Difference {
    /// The method, or for [`Part::Data`] the struct or enum.
    pub name: String,
    pub part: Part,
    /// The field, as in `config.limits[].max`. It is empty for the whole method.
    pub path: String,
    pub change: Change,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// The client writes it and the server reads it.
    Call,
    /// The server writes it and the client reads it.
    Reply,
    /// A type that no method uses, such as one that is stored.
    Data,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    ServiceOnlyInClient,
    MethodOnlyInClient,
    MethodOnlyInServer,
    Oneway { in_client: bool },
    WireType { written: String, read: String },
    StringAndBinary { written: String, read: String },
    IntegerReadAsEnum { read: String },
    StructReadAsUnion,
    RequiredButUnknown,
    RequiredButOptional,
    NoReturnValue,
    FieldId { written: i16, read: i16 },
    FieldName { read: String },
    Default,
    FieldOnlyInWriter,
    FieldOnlyInReader,
    UnionFieldOnlyInWriter,
    ExceptionOnlyInWriter,
    EnumNumber { name: String, written: i32, read: i32 },
    EnumName { written: String, read: String },
    EnumValueOnlyInWriter { name: String, value: i32 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Something that both sides mean to exchange is dropped, misread or refused.
    Breaks,
    /// The JSON protocol alone spells a binary otherwise than a string.
    BreaksJson,
    /// The writer has a method or a value that the reader lacks, and may never use it.
    BreaksIfUsed,
    Harmless,
}

impl Change {
    pub fn effect(&self) -> Effect {
        match self {
            Self::Oneway { .. }
            | Self::WireType { .. }
            | Self::StructReadAsUnion
            | Self::RequiredButUnknown
            | Self::RequiredButOptional
            | Self::NoReturnValue
            | Self::FieldId { .. }
            | Self::ExceptionOnlyInWriter
            | Self::EnumNumber { .. } => Effect::Breaks,
            Self::StringAndBinary { .. } => Effect::BreaksJson,
            Self::ServiceOnlyInClient
            | Self::MethodOnlyInClient
            | Self::IntegerReadAsEnum { .. }
            | Self::UnionFieldOnlyInWriter
            | Self::EnumValueOnlyInWriter { .. } => Effect::BreaksIfUsed,
            Self::MethodOnlyInServer
            | Self::FieldName { .. }
            | Self::Default
            | Self::FieldOnlyInWriter
            | Self::FieldOnlyInReader
            | Self::EnumName { .. } => Effect::Harmless,
        }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (label, writer, reader) = match self.part {
            Part::Call => ("argument", "the client", "the server"),
            Part::Reply => ("reply", "the server", "the client"),
            Part::Data => ("field", "the writer", "the reader"),
        };
        match self.path.as_str() {
            "" => write!(f, "{}: ", self.name)?,
            path => write!(f, "{}, {label} {path}: ", self.name)?,
        }
        match &self.change {
            Change::ServiceOnlyInClient => write!(f, "the server has no such service"),
            Change::MethodOnlyInClient => write!(f, "the server has no such method"),
            Change::MethodOnlyInServer => write!(f, "the client has no such method"),
            Change::Oneway { in_client: true } => {
                write!(f, "oneway for the client only, which does not read the server's reply")
            }
            Change::Oneway { in_client: false } => {
                write!(f, "oneway for the server only, so the client waits for a reply in vain")
            }
            Change::WireType { written, read } => {
                write!(f, "{writer} writes {written}, but {reader} reads {read}")
            }
            Change::StringAndBinary { written, read } => write!(
                f,
                "{writer} writes {written}, but {reader} reads {read}, and these differ in JSON"
            ),
            Change::IntegerReadAsEnum { read } => {
                write!(f, "{writer} may write any i32, but {reader} reads the enum {read}")
            }
            Change::StructReadAsUnion => {
                write!(f, "{reader} reads a union, but {writer} need not set exactly one field")
            }
            Change::RequiredButUnknown => {
                write!(f, "{reader} requires it, but {writer} does not know it")
            }
            Change::RequiredButOptional => {
                write!(f, "{reader} requires it, but {writer} may leave it out")
            }
            Change::NoReturnValue => write!(f, "{reader} needs a value, but {writer} returns void"),
            Change::FieldId { written, read } => {
                write!(f, "{writer} writes it as field {written}, but {reader} reads field {read}")
            }
            Change::FieldName { read } => write!(f, "{reader} calls it {read}"),
            Change::Default => write!(f, "{writer} and {reader} have different defaults"),
            Change::FieldOnlyInWriter => write!(f, "{reader} does not know it, and skips it"),
            Change::FieldOnlyInReader => write!(f, "{writer} does not know it, and never sets it"),
            Change::UnionFieldOnlyInWriter => {
                write!(f, "{reader} does not know it, and would get an empty union")
            }
            Change::ExceptionOnlyInWriter => {
                write!(
                    f,
                    "{writer} may throw it, but {reader} does not know it and loses the error"
                )
            }
            Change::EnumNumber { name, written, read } => {
                write!(f, "{name} is {written} for {writer}, but {read} for {reader}")
            }
            Change::EnumName { written, read } => write!(f, "{reader} calls {written} {read}"),
            Change::EnumValueOnlyInWriter { name, value } => {
                write!(f, "{reader} does not know the value {name} ({value})")
            }
        }
    }
}
