//! Every check. A source that ends in `.md` is a file of Apache Thrift's `doc/specs`.

mod encodings;
mod fields;
mod foundations;
mod limits;
mod messages;
mod transports;
mod values;
mod wrong_replies;

use crate::Check;

pub(crate) const BY_TOPIC: [&[Check]; 8] = [
    foundations::CHECKS,
    values::CHECKS,
    fields::CHECKS,
    messages::CHECKS,
    encodings::CHECKS,
    transports::CHECKS,
    limits::CHECKS,
    wrong_replies::CHECKS,
];
