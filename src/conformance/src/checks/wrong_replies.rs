//! Replies that a client has to notice.

use crate::variations::alter_value;
use crate::{Check, OfClient};
use thrift_cross_wire::service::Reply;
use thrift_cross_wire::{Kind, Value};

const RESPONSE: &str = "thrift-rpc.md, Response struct";

pub(super) const CHECKS: &[Check] = &[
    Check::must(
        "wrong-value",
        "A client fails when the values that come back are wrong.",
        "Apache's test/README.md, Test executable specification",
    )
    .varying(|out| {
        alter_value(&mut out.message);
    })
    .client(OfClient::Notices),
    // A library raises such an exception itself for most of the wrong replies below.
    Check::must(
        "unexpected-exception",
        "A client fails when it gets a TApplicationException in place of a result.",
        RESPONSE,
    )
    .also_multiplexed()
    .varying(|out| {
        let head = &out.message.head;
        if head.kind == Kind::Reply {
            let exception = Reply::exception(Reply::INTERNAL_ERROR, "wrong on purpose");
            out.message = exception.to_message(&head.name, head.sequence);
        }
    })
    .client(OfClient::Notices),
    Check::should(
        "wrong-method-name",
        "A client fails when a reply has the name of another method.",
        "thrift-rpc.md, Message, and the exception type 3",
    )
    .needs(&["unexpected-exception"])
    .also_multiplexed()
    .may_hang()
    .varying(|out| out.message.head.name += "Other")
    .client(OfClient::Notices),
    Check::should(
        "wrong-sequence-id",
        "A client fails when a reply has the sequence id of another call.",
        "thrift-rpc.md, Message, and the exception type 4; SequenceNumbers.md, rule 4",
    )
    .needs(&["unexpected-exception"])
    .also_multiplexed()
    .may_hang()
    .varying(|out| out.message.head.sequence = out.message.head.sequence.wrapping_add(1000))
    .client(OfClient::Notices),
    Check::should(
        "wrong-message-type",
        "A client fails when a reply has the type Call.",
        "thrift-rpc.md, Message",
    )
    .needs(&["unexpected-exception"])
    .may_hang()
    .varying(|out| {
        if out.message.head.kind == Kind::Reply {
            out.message.head.kind = Kind::Call;
        }
    })
    .client(OfClient::Notices),
    Check::must(
        "missing-result",
        "A client fails when a reply lacks the value that it should return.",
        RESPONSE,
    )
    .needs(&["unexpected-exception"])
    .varying(|out| {
        if out.message.body.field(0).is_some() {
            out.message.body = Value::record([]);
        }
    })
    .client(OfClient::Notices),
    Check::should(
        "two-results",
        "A client does not take the value from a reply that also has an exception.",
        RESPONSE,
    )
    .varying(|out| {
        if let ("testMultiException", Some(value)) =
            (&*out.message.head.name, out.message.body.field(0))
        {
            let exception =
                Value::record([(1, Value::I32(1001)), (2, Value::string("wrong on purpose"))]);
            out.message.body = Value::record([(0, value.clone()), (1, exception)]);
        }
    })
    .client(OfClient::Notices),
];
