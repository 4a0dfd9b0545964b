//! Thrift between bytes and values, with no I/O.
//!
//! A [`Decoder`] takes one direction of a connection as its bytes arrive, and gives messages or
//! the first [`Violation`]. It needs no IDL. An [`Encoder`] writes messages in the usual way, or in an
//! unusual [`Form`]. [`service`] holds messages to an IDL, and knows ThriftTest's right answers.
//!
//! A bystander who has both directions judges a conversation like this:
//!
//! ```
//! use thrift_cross_wire::service::Call;
//! use thrift_cross_wire::{Decoder, Direction, Decoded, Stack};
//!
//! let stack = Stack::named("compact", "buffered").unwrap();
//! let first_message = |direction, bytes: &[u8]| {
//!     let mut decoder = Decoder::new(stack, direction);
//!     decoder.push(bytes);
//!     match decoder.next_event() {
//!         Ok(Some(Decoded::Message(received))) => received,
//!         other => panic!("{other:?}"),
//!     }
//! };
//! let call = first_message(Direction::Calls, b"\x82\x21\x07\x07testI64\x16\x53\0");
//! let reply = first_message(Direction::Replies, b"\x82\x41\x07\x07testI64\x06\0\0\0");
//!
//! let asked = Call::read(&call, stack.multiplexed).unwrap();
//! assert_eq!(asked.to_string(), "testI64 {thing: -42}");
//! let violation = asked.judge(call.message.head.sequence, &reply).unwrap_err();
//! assert_eq!(violation.to_string(), "byte 13 of the message, in success: expected -42, found 0");
//! ```

mod decoder;
mod encoder;
mod form;
mod protocol;
pub mod service;
mod stack;
mod transport;
mod value;
mod violation;

pub use decoder::{Decoded, Decoder, Received, Unfinished};
pub use encoder::Encoder;
pub use form::{Doubles, Envelope, Escapes, Form, Header, HttpForm, NameCase};
pub use protocol::Encoding;
pub use stack::{Direction, Limits, MAX_DEPTH, MAX_ELEMENTS, MAX_MESSAGE_BYTES, Stack, Transport};
pub use transport::http::{HTTP_CONTINUE, HttpHead, HttpStart, http_refusal};
pub use uuid::Uuid;
pub use value::{Head, Kind, Message, Type, Value};
pub use violation::{InMessage, Violation, ViolationKind, hex};
