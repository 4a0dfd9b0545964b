//! Where a Unix socket differs from a Zircon object, the runtime behaves like Zircon.

use rustix::io::{FdFlags, fcntl_getfd};
use std::time::Duration;
use thrift_cross_zx::{Channel, NullableHandle, Socket, Status, linux};

fn read(channel: &Channel) -> Result<(Vec<u8>, Vec<NullableHandle>), Status> {
    let mut bytes = Vec::new();
    let mut handles = Vec::new();
    loop {
        match channel.read_split(&mut bytes, &mut handles) {
            Err(Status::SHOULD_WAIT) => std::thread::sleep(Duration::from_millis(1)),
            result => return result.map(|()| (bytes, handles)),
        }
    }
}

fn sockets(count: usize) -> (Vec<Socket>, Vec<NullableHandle>) {
    (0..count).map(|_| Socket::create_stream()).map(|(ours, theirs)| (ours, theirs.into())).unzip()
}

#[test]
fn writes_never_block_and_outlive_the_writer() {
    let (writer, reader) = Channel::create();
    for index in 0..200u8 {
        writer.write(&[index; 65536], &mut sockets(1).1).unwrap();
    }
    drop(writer);
    for index in 0..200u8 {
        let (bytes, handles) = read(&reader).unwrap();
        assert!(bytes == [index; 65536] && handles.len() == 1, "message {index}");
    }
    assert_eq!(read(&reader), Err(Status::PEER_CLOSED));
}

#[test]
fn an_end_that_is_reported_ahead_of_the_last_message_is_not_believed() {
    let (writer, reader) = Channel::create();
    // This reads just as that early end does, which only a race can bring about.
    writer.write(b"", &mut []).unwrap();
    writer.write(b"last", &mut []).unwrap();
    drop(writer);
    assert_eq!(read(&reader), Ok((b"last".to_vec(), Vec::new())));
    assert_eq!(read(&reader), Err(Status::PEER_CLOSED));
}

#[test]
fn a_reader_that_never_reads_loses_its_channel() {
    let (writer, reader) = Channel::create();
    let accepted = (0..100_000).take_while(|_| writer.write(b"x", &mut []).is_ok()).count();
    assert!((3500..100_000).contains(&accepted), "{accepted}");
    assert!(linux::is_peer_closed(&reader));
}

#[test]
fn oversized_messages_are_refused_and_their_handles_closed() {
    let (writer, reader) = Channel::create();
    assert_eq!(writer.write(&[0; 65537], &mut []), Err(Status::OUT_OF_RANGE));
    let (ours, mut theirs) = sockets(65);
    assert_eq!(writer.write(b"x", &mut theirs), Err(Status::OUT_OF_RANGE));
    assert!(ours.iter().all(linux::is_peer_closed));
    writer.write(b"x", &mut sockets(64).1).unwrap();
    assert_eq!(read(&reader).unwrap().1.len(), 64);
}

#[test]
fn an_oversized_message_from_elsewhere_is_not_cut_to_size() {
    let (writer, reader) = Channel::create();
    rustix::io::write(linux::descriptor(&writer).unwrap(), &[0; 65537]).unwrap();
    assert_eq!(read(&reader), Err(Status::OUT_OF_RANGE));
}

#[test]
fn peer_closed_comes_after_the_last_message() {
    let (one, other) = Channel::create();
    one.write(b"never read", &mut []).unwrap();
    other.write(b"last words", &mut []).unwrap();
    drop(other);
    assert!(linux::is_peer_closed(&one));
    assert_eq!(read(&one).unwrap().0, b"last words");
    assert_eq!(read(&one), Err(Status::PEER_CLOSED));
    assert_eq!(one.write(b"x", &mut []), Err(Status::PEER_CLOSED));
}

#[test]
fn handles_move_and_stay_out_of_child_processes() {
    let (writer, reader) = Channel::create();
    let (ours, mut theirs) = sockets(1);
    writer.write(b"x", &mut theirs).unwrap();
    assert!(theirs[0].is_invalid());
    let received = read(&reader).unwrap().1.remove(0);
    for handle in [linux::share(&writer), linux::share(&ours[0]), linux::share(&received)] {
        assert_eq!(fcntl_getfd(linux::descriptor(&handle).unwrap()), Ok(FdFlags::CLOEXEC));
    }
    assert!(!linux::is_peer_closed(&ours[0]));
    drop(received);
    assert!(linux::is_peer_closed(&ours[0]));
}

#[test]
fn a_socket_is_bounded_and_readable_after_its_writer_closes() {
    let (writer, reader) = Socket::create_stream();
    let mut buffer = [0; 4096];
    assert_eq!(reader.read(&mut buffer), Err(Status::SHOULD_WAIT));
    let written: usize = std::iter::from_fn(|| writer.write(&buffer).ok()).sum();
    assert_eq!(writer.write(&buffer), Err(Status::SHOULD_WAIT));
    drop(writer);
    assert_eq!(std::iter::from_fn(|| reader.read(&mut buffer).ok()).sum::<usize>(), written);
    assert_eq!(reader.read(&mut buffer), Err(Status::PEER_CLOSED));
    assert_eq!(reader.write(b"x"), Err(Status::PEER_CLOSED));
}
