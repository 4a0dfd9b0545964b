//! Whatever arrives on a link, however it is cut up, gives frames or an error.

use crate::frame::{Frame, MOST_PAYLOAD_BYTES};
use crate::link::{Link, LinkError, WINDOW_BYTES};
use crate::messages::{ToAgent, ToRunner};
use crate::stream::LinkStream;
use crate::{GreetingError, await_runner, greet_agent};
use futures::executor::block_on;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use std::cell::RefCell;
use std::collections::VecDeque;
use std::io::{self, Read};
use std::rc::Rc;
use std::task::{Context, Poll};
use thrift_cross_relay::Connection;

/// Gives its bytes in pieces of this size, and then ends.
struct Played {
    unread: RefCell<VecDeque<u8>>,
    piece: usize,
    written: RefCell<Vec<u8>>,
}

fn played(bytes: &[u8], piece: usize) -> Played {
    Played { unread: RefCell::new(bytes.to_vec().into()), piece, written: RefCell::default() }
}

impl Connection for Played {
    fn poll_read(&self, _: &mut Context<'_>, into: &mut [u8]) -> Poll<io::Result<usize>> {
        let length = into.len().min(self.piece);
        Poll::Ready(self.unread.borrow_mut().read(&mut into[..length]))
    }

    fn poll_write(&self, _: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.written.borrow_mut().extend(bytes);
        Poll::Ready(Ok(bytes.len()))
    }

    fn finish(&self) {}

    fn reset(&self) {}
}

fn encoded<'a>(frames: impl IntoIterator<Item = Frame<'a>>) -> Vec<u8> {
    let mut bytes = Vec::new();
    frames.into_iter().for_each(|frame| frame.write(&mut bytes));
    bytes
}

/// How the link ends, and what stream 0 has received by then.
fn receive<M: serde::de::DeserializeOwned>(bytes: &[u8], piece: usize) -> (LinkError, Vec<u8>) {
    let link = Rc::<Link>::default();
    let stream: &dyn Connection = &LinkStream::open(&link, 0).unwrap();
    let ending = block_on(link.run(&played(bytes, piece), |_: M| Ok(())));
    link.close();
    let mut received = Vec::new();
    let mut buffer = [0; 1000];
    while let Ok(read @ 1..) = block_on(stream.read(&mut buffer)) {
        received.extend(&buffer[..read]);
    }
    (ending, received)
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_stream_gets_its_own_bytes_however_they_are_cut_up(
        sent in vec((0..3u32, vec(any::<u8>(), 0..40)), 0..20),
        piece in 1..50usize,
    ) {
        let frames = sent.iter().flat_map(|(id, bytes)| [Frame::Bytes(*id, bytes), Frame::Credit(*id, 7)]);
        let (ending, received) = receive::<ToRunner>(&encoded(frames), piece);
        let own = sent.iter().filter(|(id, _)| *id == 0).flat_map(|(_, bytes)| bytes.clone());
        prop_assert!(matches!(ending, LinkError::Closed));
        prop_assert_eq!(received, own.collect::<Vec<_>>());
    }

    #[test]
    fn damage_gives_an_error_and_no_more_bytes_than_were_sent(
        changes in vec((any::<prop::sample::Index>(), any::<u8>()), 1..4),
        piece in 1..50usize,
    ) {
        let call = br#"{"call":[2,{"connect":{"port":9090}}]}"#;
        let mut bytes = encoded([Frame::Bytes(0, b"abc"), Frame::Message(call), Frame::Finish(0)]);
        changes.into_iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = byte);
        prop_assert!(receive::<ToAgent>(&bytes, piece).1.len() < bytes.len());
    }

    #[test]
    fn no_line_without_the_token_gets_an_answer(line in "(thrift-cross runner )?(1 )?[a-c \r]{0,200}\n?") {
        let connection = played(line.as_bytes(), 7);
        prop_assert!(block_on(await_runner(&connection, "abcd")).is_err());
        prop_assert!(connection.written.take().is_empty());
    }

    #[test]
    fn no_noise_is_taken_for_an_agents_greeting(noise in vec(any::<u8>(), 0..60)) {
        for start in ["", "thrift-cross agent 2\n", "thrift-cross agent 2\n\0\0\0"] {
            let connection = played(&[start.as_bytes(), &noise].concat(), 7);
            prop_assert!(block_on(greet_agent(&connection, "")).is_err());
        }
    }
}

#[test]
fn sizes_have_limits() {
    let full = vec![0; MOST_PAYLOAD_BYTES + 1];
    let too_long = encoded([Frame::Message(&full)]);
    assert!(matches!(receive::<ToAgent>(&too_long[..9], 9).0, LinkError::Frame(_)));
    let beyond_window = encoded([Frame::Bytes(0, &full[1..]); 3]);
    let (ending, received) = receive::<ToAgent>(&beyond_window, 1 << 20);
    assert!(matches!(ending, LinkError::Stream) && received.len() == WINDOW_BYTES);
    let hello = played(b"thrift-cross agent 2\n\xff\xff\xff\xff", 7);
    assert!(matches!(block_on(greet_agent(&hello, "")), Err(GreetingError::TooLarge)));
}
