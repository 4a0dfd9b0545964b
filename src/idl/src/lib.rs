//! Reads Thrift's IDL as Apache's compiler does, and compares two versions of it. It does no I/O.
//!
//! [`Sources`] holds the texts of a file and its includes, [`Idl::parse`] resolves them, and
//! [`Idl::service`] chooses a [`Service`]. [`compare`] holds a client's service against a
//! server's, and [`compare_versions`] an old IDL against a new one.

mod compare;
mod difference;
mod error;
mod grammar;
pub mod limits;
mod model;
mod resolve;
mod service;
mod sources;
mod syntax;
mod tokens;
mod versions;

pub use compare::{TooComplex, compare, compare_method};
pub use difference::{Change, Difference, Effect, Part};
pub use error::{Cause, Error, Position};
pub use model::{
    Constant, Enum, EnumId, Field, Idl, Requiredness, Struct, StructId, StructKind, Type, Types,
    Value,
};
pub use service::{ChoiceError, Method, Service};
pub use sources::Sources;
pub use versions::{Direction, Skew, Versions, VersionsError, compare_versions};
