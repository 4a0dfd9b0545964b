use futures::channel::oneshot;
use futures::{AsyncReadExt, AsyncWriteExt, future};
use std::time::Duration;
use thrift_cross_fuchsia_async::{Channel, LocalExecutor, Socket, Task, TimeoutExt, Timer};

const MOMENT: Duration = Duration::from_millis(30);

fn run<T>(test: impl Future<Output = T>) -> T {
    LocalExecutor::default().run_singlethreaded(test)
}

#[test]
fn a_dropped_task_is_aborted_and_a_detached_one_is_not() {
    let send_later = |sender: oneshot::Sender<()>| {
        Task::local(async move {
            Timer::new(MOMENT).await;
            sender.send(()).unwrap();
        })
    };
    run(async {
        let dropped = oneshot::channel();
        let detached = oneshot::channel();
        drop(send_later(dropped.0));
        send_later(detached.0).detach();
        assert_eq!((dropped.1.await, detached.1.await), (Err(oneshot::Canceled), Ok(())));
    });
}

#[test]
fn a_time_limit_applies_only_to_a_future_that_has_not_ended() {
    assert_eq!(run(future::pending().on_timeout(MOMENT, || "late")), "late");
    assert_eq!(run(future::ready("done").on_timeout(Duration::ZERO, || "late")), "done");
}

#[test]
fn a_socket_carries_more_than_it_holds() {
    let (writer, reader) = zx::Socket::create_stream();
    let sent: Vec<u8> = (0..=250).cycle().take(2 << 20).collect();
    let mut received = Vec::new();
    let write = async { Socket::from_socket(writer).write_all(&sent).await };
    let read = async { Socket::from_socket(reader).read_to_end(&mut received).await };
    run(future::try_join(write, read)).unwrap();
    assert!(received == sent);
}

#[test]
fn an_unread_message_neither_is_nor_hides_a_closed_peer() {
    let (ours, theirs) = zx::Channel::create();
    let ours = Channel::from_channel(ours);
    theirs.write(b"unread", &mut []).unwrap();
    let close = async {
        Timer::new(MOMENT).await;
        drop(theirs);
    };
    let watch = async { (ours.on_closed().await, ours.is_closed()) };
    assert_eq!(run(future::join(watch, close)).0, (Ok(zx::Signals::CHANNEL_PEER_CLOSED), true));
}
