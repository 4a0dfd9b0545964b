//! Every check. A source that ends in `.md` is a file of Apache Thrift's `doc/specs`.

mod boundaries;
mod encodings;
mod fields;
mod foundations;
mod limits;
mod messages;
mod transports;
mod values;
mod wrong_replies;

use crate::Check;

pub(crate) const BY_TOPIC: [&[Check]; 9] = [
    foundations::CHECKS,
    values::CHECKS,
    fields::CHECKS,
    messages::CHECKS,
    encodings::CHECKS,
    transports::CHECKS,
    limits::CHECKS,
    boundaries::CHECKS,
    wrong_replies::CHECKS,
];
