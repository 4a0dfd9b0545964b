use fidl::endpoints::{Proxy, create_proxy, create_proxy_and_stream};
use futures::{TryStreamExt, future};
use thrift_cross_fidl_fuchsia_test as ftest;

fn run<T>(test: impl Future<Output = T>) -> T {
    fuchsia_async::LocalExecutor::default().run_singlethreaded(test)
}

fn page(name: &str) -> Vec<ftest::Case> {
    vec![ftest::Case { name: Some(name.to_owned()), ..Default::default() }]
}

async fn next(
    stream: &mut ftest::CaseIteratorRequestStream,
) -> ftest::CaseIteratorGetNextResponder {
    let ftest::CaseIteratorRequest::GetNext { responder } =
        stream.try_next().await.unwrap().unwrap();
    responder
}

#[test]
fn replies_reach_their_callers_in_any_order() {
    let (proxy, mut stream) = create_proxy_and_stream::<ftest::CaseIteratorMarker>();
    let calls = future::try_join(proxy.get_next(), proxy.get_next());
    let serve = async {
        let first = next(&mut stream).await;
        let second = next(&mut stream).await;
        second.send(&page("second")).and_then(|()| first.send(&page("first")))
    };
    assert_eq!(run(future::try_join(calls, serve)).unwrap().0, (page("first"), page("second")));
}

#[test]
fn a_reply_that_is_too_large_ends_the_connection() {
    let (proxy, mut stream) = create_proxy_and_stream::<ftest::CaseIteratorMarker>();
    let reply = proxy.get_next();
    run(async {
        let cases = vec![page(&"a".repeat(2048)); 32].concat();
        let sent = next(&mut stream).await.send(&cases);
        assert!(matches!(sent, Err(fidl::Error::ServerResponseWrite(zx::Status::OUT_OF_RANGE))));
        assert!(stream.try_next().await.unwrap().is_none());
        drop(stream);
        assert!(reply.await.unwrap_err().is_closed());
    });
}

#[test]
fn a_one_way_call_to_a_closed_peer_succeeds() {
    let (proxy, server) = create_proxy::<ftest::RunListenerMarker>();
    assert!(!proxy.is_closed());
    drop(server);
    assert!(proxy.on_finished().is_ok() && proxy.is_closed());
}
