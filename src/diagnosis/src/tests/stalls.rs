//! A side that stops reading makes the other seem silent.

use super::planting::Pair;
use super::{decide, played};
use std::time::Duration;
use thrift_cross_matrix::Role::{self, Client};
use thrift_cross_relay::Traffic;
use thrift_cross_results::AtFault;

/// `receiver` stops reading just before the end of a message.
fn side_after_stall(receiver: Role, then: impl FnOnce(&mut Pair)) -> AtFault {
    let again = played("testString", |it| {
        if receiver == Client {
            it.send(Client);
        }
        it.send_raw(receiver.other(), |bytes| bytes.truncate(bytes.len() - 2));
        it.add(receiver, Traffic::Stalled);
        then(it);
    });
    decide(again, [None, None]).side
}

#[test]
fn the_side_that_has_stopped_reading_is_at_fault() {
    for receiver in Role::BOTH {
        assert_eq!(side_after_stall(receiver, Pair::time_out), receiver.into());
    }
}

#[test]
fn a_sender_that_is_silent_once_it_can_go_on_is_at_fault() {
    for receiver in Role::BOTH {
        let side = side_after_stall(receiver, |it| {
            it.add(receiver, Traffic::Resumed);
            it.time_out();
        });
        assert_eq!(side, receiver.other().into());
    }
}

#[test]
fn a_stall_names_nobody_where_it_is_short_or_mutual_or_may_have_another_cause() {
    let endings: [fn(&mut Pair, Role); 4] = [
        |it, _| it.wait(Duration::from_millis(300)),
        |it, receiver| {
            it.add(receiver.other(), Traffic::Stalled);
            it.time_out();
        },
        |it, _| {
            it.connection = 1;
            it.add(Client, Traffic::Connected);
            it.send(Client);
            it.time_out();
        },
        // The sender has given up in the meantime.
        |it, receiver| {
            it.wait(Duration::from_secs(2));
            it.add(receiver, Traffic::Resumed);
            it.add(receiver.other(), Traffic::Finished);
        },
    ];
    for receiver in Role::BOTH {
        for (number, end) in endings.iter().enumerate() {
            let side = side_after_stall(receiver, |it| end(it, receiver));
            assert_eq!(side, AtFault::Unknown, "{receiver}, ending {number}");
        }
    }
}
