//! ThriftTest's calls and replies, read and judged.

use super::methods::{Method, types};
use super::show::{Style, show_fields};
use super::typed::{Unknown, typed_fields};
use super::verify::{Rules, Strictness};
use super::{APPLICATION_EXCEPTION, Unset, answers, compare};
use crate::{Kind, Message, Received, Value, Violation};
use std::fmt::{self, Display, Formatter};
use thrift_cross_idl::Struct;

/// A call of one of the service's methods.
#[derive(Clone, Debug)]
pub struct Call {
    pub method: &'static Method,
    /// A struct of the fields that the method declares.
    pub arguments: Value,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Reply {
    /// A struct with the return value or a declared exception, or empty for void.
    Result(Value),
    /// A `TApplicationException`. Some libraries leave out its type.
    Exception { kind: Option<i32>, message: String },
}

impl Call {
    /// A call with the method's first arguments set, or `None` if the service has no such method.
    pub fn new(name: &str, arguments: impl IntoIterator<Item = Value>) -> Option<Self> {
        let method = Method::named(name)?;
        let ids = method.arguments.fields.iter().map(|field| field.id);
        Some(Self { method, arguments: Value::record(ids.zip(arguments)) })
    }

    /// Fails for an unknown method, and for arguments that are not as the IDL declares. Unknown
    /// fields are dropped. A name without a service means ThriftTest even when `multiplexed`.
    pub fn read(received: &Received, multiplexed: bool) -> Result<Self, Violation> {
        let name = &received.message.head.name;
        let Some(method) = Method::called(name, multiplexed) else {
            return Err(received.violation_of_name("a method of the service"));
        };
        Ok(Self { method, arguments: read_body(received, method.arguments)? })
    }

    pub fn to_message(&self, sequence: i32, multiplexed: bool) -> Message {
        let Method { name, service, is_oneway, .. } = *self.method;
        let name = if multiplexed { format!("{service}:{name}") } else { name.to_owned() };
        let kind = if is_oneway { Kind::Oneway } else { Kind::Call };
        Message::new(name, kind, sequence, self.arguments.clone())
    }

    /// The right answer, or `None` for a oneway method. An unset argument counts as zero or empty.
    pub fn answer(&self, unset: Unset) -> Option<Reply> {
        (!self.method.is_oneway).then(|| answers::answer(self, unset))
    }

    /// Whether every argument is set. If not, libraries differ in what they answer.
    pub fn is_complete(&self) -> bool {
        self.method.arguments.fields.iter().all(|field| self.arguments.field(field.id).is_some())
    }

    /// Checks that `received` is a right answer to this call, which was sent with `sequence`.
    ///
    /// Sets and maps have no order, and any NaN is as good as another. A field that the answer
    /// leaves unset may be unset or zero, since languages differ in which they send.
    pub fn judge(&self, sequence: i32, received: &Received) -> Result<(), Violation> {
        let reply = Reply::read(self.method.name, sequence, received)?;
        let at_kind = |expected: &dyn Display| {
            received.violation_of_kind(expected, reply.show(self.method.name))
        };
        match (self.answer(Unset::LeftOut), &reply) {
            (None, _) => Err(at_kind(&"no reply to a oneway call")),
            (Some(Reply::Exception { .. }), Reply::Exception { .. }) => Ok(()),
            (Some(Reply::Exception { .. }), _) => Err(at_kind(&"a TApplicationException")),
            (_, Reply::Exception { .. }) => Err(at_kind(&"a result")),
            (Some(Reply::Result(right)), Reply::Result(found)) => {
                if answers::is_same_text(self, &right, found) {
                    return Ok(());
                }
                let same = compare::same_fields(&right, found, self.method.result);
                same.map_err(|mismatch| mismatch.in_message(received))
            }
        }
    }
}

/// The method and its arguments, by the service's names.
impl Display for Call {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let declared = Some(self.method.arguments);
        let arguments = show_fields(&self.arguments, declared, types(), Style::Plain);
        write!(f, "{} {arguments}", self.method.name)
    }
}

impl Reply {
    pub const UNKNOWN_METHOD: i32 = 1;
    pub const INTERNAL_ERROR: i32 = 6;
    pub const PROTOCOL_ERROR: i32 = 7;

    pub fn exception(kind: i32, message: impl Display) -> Self {
        Self::Exception { kind: Some(kind), message: message.to_string() }
    }

    /// Checks that `received` replies to the call of `method` with `sequence`, and that its fields
    /// are as the IDL declares. Of a method that the service lacks, any result is taken.
    pub fn read(method: &str, sequence: i32, received: &Received) -> Result<Self, Violation> {
        let head = &received.message.head;
        if head.name != method {
            return Err(received.violation_of_name(format_args!("a reply to {method:?}")));
        }
        received.check_sequence(sequence)?;
        if head.kind != Kind::Exception {
            return Ok(Self::Result(match Method::named(method) {
                Some(method) => read_body(received, method.result)?,
                None => received.message.body.clone(),
            }));
        }
        let body = read_body(received, &APPLICATION_EXCEPTION)?;
        let kind = if let Some(Value::I32(kind)) = body.field(2) { Some(*kind) } else { None };
        let message = body.field(1).and_then(Value::as_str).unwrap_or_default().to_owned();
        Ok(Self::Exception { kind, message })
    }

    pub fn to_message(&self, method: &str, sequence: i32) -> Message {
        let (kind, body) = match self {
            Self::Result(result) => (Kind::Reply, result.clone()),
            Self::Exception { kind, message } => {
                let kind = kind.map(|kind| (2, Value::I32(kind)));
                let fields = [(1, Value::string(message))].into_iter().chain(kind);
                (Kind::Exception, Value::record(fields))
            }
        };
        Message::new(method, kind, sequence, body)
    }

    /// Node's library leaves out the exception's type, so that only its words tell.
    pub fn says_unknown_method(&self) -> bool {
        matches!(self, Self::Exception { kind, message }
            if *kind == Some(Self::UNKNOWN_METHOD) || message.starts_with("Unknown function"))
    }

    /// On one line, by the names that `method` has for its result.
    pub fn show(&self, method: &str) -> String {
        show(&self.to_message(method, 0))
    }
}

/// A message's values on one line: by ThriftTest's names as far as they fit, else by field ids.
pub fn show(message: &Message) -> String {
    let method =
        Method::called(&message.head.name, true).or_else(|| Method::named(&message.head.name));
    let (prefix, fields) = match message.head.kind {
        Kind::Exception => ("TApplicationException ", Some(&*APPLICATION_EXCEPTION)),
        Kind::Reply => ("", method.map(|method| method.result)),
        Kind::Call | Kind::Oneway => ("", method.map(|method| method.arguments)),
    };
    format!("{prefix}{}", show_fields(&message.body, fields, types(), Style::Plain))
}

/// The message's struct without unknown fields, and with binary told from strings.
fn read_body(received: &Received, declared: &Struct) -> Result<Value, Violation> {
    let body = &received.message.body;
    let rules = Rules { types: types(), received, strictness: Strictness::AnyReader };
    rules.of_fields(body, declared).map_err(|mismatch| mismatch.in_message(received))?;
    Ok(typed_fields(body, declared, types(), received.encoding, Unknown::Dropped))
}
