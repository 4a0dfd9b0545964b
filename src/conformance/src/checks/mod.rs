//! Every check. A source that ends in `.md` is a file of Apache Thrift's `doc/specs`.

mod boundaries;
mod encodings;
mod fields;
mod foundations;
mod http;
mod leaving;
mod limits;
mod malformed;
mod messages;
mod sizes;
mod transports;
mod values;
mod wrong_replies;

use crate::Check;

pub(crate) const BY_TOPIC: [&[Check]; 13] = [
    foundations::CHECKS,
    values::CHECKS,
    fields::CHECKS,
    messages::CHECKS,
    encodings::CHECKS,
    transports::CHECKS,
    http::CHECKS,
    limits::CHECKS,
    boundaries::CHECKS,
    sizes::CHECKS,
    malformed::CHECKS,
    leaving::CHECKS,
    wrong_replies::CHECKS,
];
