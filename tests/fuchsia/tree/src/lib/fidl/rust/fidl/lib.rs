//! Signatures from `src/lib/fidl/rust/fidl/src/`, by the file named above each.

// handle.rs
pub use fuchsia_async::OnSignalsRef;
pub use zx::Socket;

// error.rs
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Error {
    Invalid,
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        unreachable!()
    }
}

impl std::error::Error for Error {}

// marker.rs
pub mod marker {
    #[derive(Clone, Copy, Debug, Default, PartialEq)]
    pub struct SourceBreaking;
}

// endpoints.rs
pub mod endpoints {
    use futures::{Stream, TryStream};
    use std::marker::PhantomData;

    pub trait ProtocolMarker: Sized + Send + Sync + 'static {
        type Proxy: Proxy<Protocol = Self>;
        type RequestStream: RequestStream<Protocol = Self>;
    }

    pub trait DiscoverableProtocolMarker: ProtocolMarker {}

    pub trait Proxy: Sized + Send + Sync {
        type Protocol: ProtocolMarker<Proxy = Self>;

        fn is_closed(&self) -> bool {
            unreachable!()
        }
        fn on_closed(&self) -> crate::OnSignalsRef<'_> {
            unreachable!()
        }
    }

    pub trait RequestStream:
        Sized + Send + Stream + TryStream<Error = crate::Error> + Unpin
    {
        type Protocol: ProtocolMarker<RequestStream = Self>;
    }

    #[derive(Debug)]
    pub struct ClientEnd<T>(Box<PhantomData<T>>);

    impl<T: ProtocolMarker> ClientEnd<T> {
        pub fn into_proxy(self) -> T::Proxy {
            unreachable!()
        }
    }

    #[derive(Debug)]
    pub struct ServerEnd<T>(Box<PhantomData<T>>);

    impl<T: ProtocolMarker> ServerEnd<T> {
        pub fn into_stream(self) -> T::RequestStream {
            unreachable!()
        }
    }

    pub fn create_proxy<T: ProtocolMarker>() -> (T::Proxy, ServerEnd<T>) {
        unreachable!()
    }

    pub fn create_request_stream<T: ProtocolMarker>() -> (ClientEnd<T>, T::RequestStream) {
        unreachable!()
    }

    pub fn create_proxy_and_stream<T: ProtocolMarker>() -> (T::Proxy, T::RequestStream) {
        unreachable!()
    }
}
