use thrift_cross_wire::{Decoded, Decoder, Direction, Received, Stack, Violation};

/// `testVoid` with sequence id 1, in the binary protocol.
pub const VOID_CALL: &[u8] = b"\x80\x01\x00\x01\0\0\0\x08testVoid\0\0\0\x01\0";

/// From words such as `binary framed` or `json http zlib`.
pub fn stack(words: &str) -> Stack {
    let words: Vec<_> = words.split(' ').collect();
    let stack = Stack::named(words[0], words.get(1).unwrap_or(&"buffered")).unwrap();
    Stack { zlib: stack.zlib || words.len() > 2, ..stack }
}

/// All that a connection of these pieces gives, and the violation that ends it.
pub fn events<'a>(
    stack: Stack,
    direction: Direction,
    pieces: impl IntoIterator<Item = &'a [u8]>,
) -> (Vec<Decoded>, Option<Violation>) {
    let mut decoder = Decoder::new(stack, direction);
    let mut events = Vec::new();
    for piece in pieces.into_iter().map(Some).chain([None]) {
        match piece {
            Some(piece) => decoder.push(piece),
            None => decoder.close(),
        }
        while let Some(event) = decoder.next_event().transpose() {
            match event {
                Ok(event) => events.push(event),
                Err(violation) => return (events, Some(violation)),
            }
        }
    }
    (events, None)
}

pub fn messages(events: Vec<Decoded>) -> Vec<Received> {
    let message =
        |event| if let Decoded::Message(received) = event { Some(received) } else { None };
    events.into_iter().filter_map(message).collect()
}

#[track_caller]
pub fn only_message(stack: Stack, direction: Direction, bytes: &[u8]) -> Received {
    let (events, violation) = events(stack, direction, [bytes]);
    assert_eq!(violation, None);
    let [received] = messages(events).try_into().unwrap();
    received
}

pub fn framed(payload: &[u8]) -> Vec<u8> {
    [&(payload.len() as u32).to_be_bytes(), payload].concat()
}
