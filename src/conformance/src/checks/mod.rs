//! Every check. A source that ends in `.md` is a file of Apache Thrift's `doc/specs`.

mod encodings;
mod fields;
mod limits;
mod messages;
mod transports;
mod values;
mod wrong_replies;

use crate::Check;

pub(crate) const BY_TOPIC: [&[Check]; 7] = [
    values::CHECKS,
    messages::CHECKS,
    fields::CHECKS,
    encodings::CHECKS,
    transports::CHECKS,
    limits::CHECKS,
    wrong_replies::CHECKS,
];
