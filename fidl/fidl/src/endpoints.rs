//! The two ends of a connection, typed by its protocol.

use crate::{AsHandleRef, AsyncChannel, Channel, Epitaph, HandleRef, NullableHandle, OnSignalsRef};
use futures::{Stream, TryStream};
use std::fmt;
use std::marker::PhantomData;

/// Stands for one protocol.
pub trait ProtocolMarker: Sized + Send + Sync + 'static {
    type Proxy: Proxy<Protocol = Self>;
    type RequestStream: RequestStream<Protocol = Self>;
    const DEBUG_NAME: &'static str;
}

/// A protocol that a component can offer by name.
pub trait DiscoverableProtocolMarker: ProtocolMarker {
    const PROTOCOL_NAME: &'static str = Self::DEBUG_NAME;
}

/// The calling side of a connection.
pub trait Proxy: Sized + Send + Sync {
    type Protocol: ProtocolMarker<Proxy = Self>;

    fn from_channel(inner: AsyncChannel) -> Self;

    fn as_channel(&self) -> &AsyncChannel;

    /// A one-way call to a server that has gone succeeds; only this and `on_closed` tell.
    fn is_closed(&self) -> bool {
        self.as_channel().is_closed()
    }

    fn on_closed(&self) -> OnSignalsRef<'_> {
        self.as_channel().on_closed()
    }
}

/// The serving side of a connection. It ends when the client closes.
pub trait RequestStream: Sized + Send + Stream + TryStream<Error = crate::Error> + Unpin {
    type Protocol: ProtocolMarker<RequestStream = Self>;
    type ControlHandle: ControlHandle;

    fn from_channel(inner: AsyncChannel) -> Self;

    fn control_handle(&self) -> Self::ControlHandle;
}

/// Lets a server end a connection from outside its request stream.
pub trait ControlHandle {
    fn shutdown(&self);

    fn shutdown_with_epitaph(&self, status: Epitaph);
}

macro_rules! endpoint {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        pub struct $name<T>(Channel, PhantomData<T>);

        impl<T> $name<T> {
            pub fn new(inner: Channel) -> Self {
                Self(inner, PhantomData)
            }

            pub fn into_channel(self) -> Channel {
                self.0
            }
        }

        impl<T> AsHandleRef for $name<T> {
            fn as_handle_ref(&self) -> HandleRef<'_> {
                self.0.as_handle_ref()
            }
        }

        impl<T> From<NullableHandle> for $name<T> {
            fn from(handle: NullableHandle) -> Self {
                Self::new(handle.into())
            }
        }

        impl<T: ProtocolMarker> fmt::Debug for $name<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}<{}>", stringify!($name), T::DEBUG_NAME)
            }
        }
    };
}

endpoint! {
    /// A channel whose other end serves `T`.
    ClientEnd
}

endpoint! {
    /// A channel on which `T` is to be served.
    ServerEnd
}

impl<T: ProtocolMarker> ClientEnd<T> {
    pub fn into_proxy(self) -> T::Proxy {
        T::Proxy::from_channel(AsyncChannel::from_channel(self.0))
    }
}

impl<T: ProtocolMarker> ServerEnd<T> {
    pub fn into_stream(self) -> T::RequestStream {
        T::RequestStream::from_channel(AsyncChannel::from_channel(self.0))
    }
}

pub fn create_endpoints<T: ProtocolMarker>() -> (ClientEnd<T>, ServerEnd<T>) {
    let (client, server) = Channel::create();
    (ClientEnd::new(client), ServerEnd::new(server))
}

pub fn create_proxy<T: ProtocolMarker>() -> (T::Proxy, ServerEnd<T>) {
    let (client, server) = create_endpoints::<T>();
    (client.into_proxy(), server)
}

pub fn create_request_stream<T: ProtocolMarker>() -> (ClientEnd<T>, T::RequestStream) {
    let (client, server) = create_endpoints::<T>();
    (client, server.into_stream())
}

pub fn create_proxy_and_stream<T: ProtocolMarker>() -> (T::Proxy, T::RequestStream) {
    let (proxy, server) = create_proxy::<T>();
    (proxy, server.into_stream())
}
