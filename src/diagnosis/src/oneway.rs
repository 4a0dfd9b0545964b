//! Whether a reply is owed. Older clients send a oneway call with the type Call, so without an
//! IDL only the rest of the conversation tells.

use crate::connection::{Asked, Connection};
use crate::conversation::{Conversation, Service};
use thrift_cross_matrix::Role::{Client, Server};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Owed {
    Surely,
    /// Nothing tells whether the method is oneway.
    UnlessOneway,
    /// The client has done without a reply to this call, or to an earlier one of its method.
    Doubtfully,
    /// The method has a reply, but the client has gone on, as it does beside a long poll or after a restart.
    ClientWentOn,
}

/// For the unanswered calls of `connection`.
pub(crate) fn reply_owed(conversation: &Conversation, connection: &Connection) -> Owed {
    let Conversation { service, connections, calls, answered_methods, oneway_methods, .. } =
        conversation;
    let Some(last) = connection.unanswered.back() else { return Owed::Doubtfully };
    let is_two_way = |asked: &Asked| {
        let idls = conversation.idls.as_ref().filter(|_| asked.is_declared);
        idls.and_then(|it| it.method(Client, &asked.method)).is_some_and(|it| !it.is_oneway)
    };
    if connection.unanswered.iter().any(is_two_way) {
        return if last.number == calls.len() { Owed::Surely } else { Owed::ClientWentOn };
    }
    // A client that has used the type Oneway uses it for every method that is.
    let has_result = |asked: &Asked| {
        answered_methods.contains(&asked.method)
            || (!oneway_methods.is_empty() && !oneway_methods.contains(&asked.method))
    };
    if *service == Service::ThriftTest
        || connection.unfinished(Server).is_some()
        || connection.unanswered.iter().any(has_result)
    {
        return Owed::Surely;
    }
    let mut without_reply =
        connections.values().flat_map(|it| it.overtaken.iter().chain(&it.unanswered));
    let went_on = last.number < calls.len()
        || oneway_methods.contains(&last.method)
        || without_reply.any(|asked| asked.number < last.number && asked.method == last.method);
    if went_on { Owed::Doubtfully } else { Owed::UnlessOneway }
}
