//! HTTP/1 messages, after RFC 9112. Fuchsia's tree offers no parser that works without I/O, and
//! none anywhere gives offsets or writes the unusual forms.

mod head;
mod read;
mod write;

pub use head::HttpHead;
pub use read::HttpStart;
pub(crate) use read::{Progress, Reader};
pub(crate) use write::write;
pub use write::{HTTP_CONTINUE, http_refusal};
