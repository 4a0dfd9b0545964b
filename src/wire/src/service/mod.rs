//! Messages held to a service's IDL.
//!
//! [`verify`], [`typed`] and [`show_as`] take any [`Service`]. ThriftTest is one such service whose
//! right answers are known too, and [`Call`] and [`Reply`] are its messages.

mod answers;
mod call;
mod compare;
mod methods;
mod mismatch;
mod show;
mod typed;
mod verify;

pub use answers::{Unset, xtruct, zero};
pub use call::{Call, Reply, show};
pub use methods::{Group, IDL, METHODS, Method, SECOND_SERVICE, thrift_test};
pub use show::show_as;
pub use typed::typed;
pub use verify::verify;

use crate::{Head, Kind, Type};
use std::sync::LazyLock;
use thrift_cross_idl::{self as idl, Field, Requiredness, Service, Struct, StructKind};

static APPLICATION_EXCEPTION: LazyLock<Struct> = LazyLock::new(|| {
    let field = |id, name: &str, ty| Field {
        id,
        name: name.into(),
        requiredness: Requiredness::Optional,
        ty,
        default: None,
    };
    Struct {
        name: "TApplicationException".into(),
        kind: StructKind::Exception,
        fields: vec![field(1, "message", idl::Type::String), field(2, "type", idl::Type::I32)],
    }
});

/// Whether a call of this name goes to `service`. A multiplexed call may go to another one on the
/// same connection, and its reply does not say so.
pub fn is_for(service: &Service, name: &str) -> bool {
    name.split_once(':')
        .is_none_or(|(prefix, _)| service.lineage().any(|it| it.short_name() == prefix))
}

/// The method that a message's name means, be it inherited or multiplexed.
pub fn method_of<'a>(service: &'a Service, name: &str) -> Option<&'a idl::Method> {
    let method = name.split_once(':').map_or(name, |(_, method)| method);
    service.method(method).filter(|_| is_for(service, name))
}

/// What the IDL declares for the struct of a message.
pub fn declared_body<'a>(service: &'a Service, head: &Head) -> Option<&'a Struct> {
    match head.kind {
        Kind::Exception => Some(&APPLICATION_EXCEPTION),
        Kind::Reply => Some(&method_of(service, &head.name)?.result),
        Kind::Call | Kind::Oneway => Some(&method_of(service, &head.name)?.arguments),
    }
}

/// How a type of the IDL is marked on the wire.
pub fn wire_type(declared: &idl::Type) -> Type {
    match declared {
        idl::Type::Bool => Type::Bool,
        idl::Type::I8 => Type::I8,
        idl::Type::I16 => Type::I16,
        idl::Type::I32 | idl::Type::Enum(_) => Type::I32,
        idl::Type::I64 => Type::I64,
        idl::Type::Double => Type::Double,
        idl::Type::String | idl::Type::Binary => Type::String,
        idl::Type::Uuid => Type::Uuid,
        idl::Type::Struct(_) => Type::Struct,
        idl::Type::List(_) => Type::List,
        idl::Type::Set(_) => Type::Set,
        idl::Type::Map(..) => Type::Map,
    }
}
